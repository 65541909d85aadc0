import numpy as np
import pytest

import golden
from benchmarks import design_search
from golden.spec import Spec
from synth.analysis.diagnosis import Diagnosis
from synth.flow.targets import TARGETS
from synth.request.options import FilterOptions
from synth.search.bench import Bench, Grade
from synth.search.brief import Brief
from synth.sizing.lanes import Hardware

X = np.random.default_rng(0).normal(0, 0.05, 4000)
D = np.convolve(X, [0.5, -0.25, 0.1])[: len(X)] + np.random.default_rng(1).normal(0, 1e-4, len(X))


def bench_for(x, d):
    return Bench(Brief(FilterOptions(), Hardware(TARGETS["none"])), Diagnosis(x, d))


def test_the_choice_is_near_the_best_of_an_exhaustive_search():
    assert design_search.compare(design_search.PROBLEMS[3])["excess %"] <= 15


@pytest.mark.parametrize(
    ("tuning", "grade", "fault"),
    [
        ({"algorithm": "nlms", "step": 0.25, "regularization": 1e-4}, Grade.HOLDS, ""),
        ({"algorithm": "lms", "step": 32.0}, Grade.UNSTABLE, "12 dB louder"),
        ({"algorithm": "lms", "step": 2.0}, Grade.FADES, "20 dB quieter"),
    ],
)
def test_other_levels_expose_a_step_that_suits_only_this_one(tuning, grade, fault):
    bench, spec = bench_for(X, D), Spec(taps=3, **tuning)
    assert bench.margin_db(spec, 30) > 0
    assert bench.mark(spec, 30).grade == grade
    assert fault in bench.mark(spec, 30).fault


def test_a_signed_update_that_would_run_away_later_is_unstable():
    x = np.resize([-0.08, 0.02, -0.17, 0.07, 0.11], 400_000)
    spec = Spec(algorithm="sign-data", taps=5, step=2**-6)
    assert golden.run(spec, x, x / 2).saturations > len(x) / 2
    bench = bench_for(x[:4000], x[:4000] / 2)
    assert bench.margin_db(spec, 10) > 0
    assert "longer run" in bench.mark(spec, 10).fault


def test_convergence_is_when_the_error_first_stays_at_the_goal():
    step = 2.0
    samples = bench_for(X, D).convergence_samples(Spec(algorithm="lms", taps=3, step=step), 30)
    # The error's power falls by 2 step rms^2 a sample, and is averaged over as long again.
    assert samples == pytest.approx(np.log(1000) / (2 * step * X.var()), rel=0.35)
