import numpy as np
import pytest

import golden
from benchmarks import design_search
from golden.spec import Spec
from synth.search.bench import Bench, Goal

X = np.random.default_rng(0).normal(0, 0.1, 4000)
D = np.convolve(X, [0.5, -0.25, 0.1])[: len(X)] + np.random.default_rng(1).normal(0, 3e-4, len(X))


def test_the_choice_is_near_the_best_of_an_exhaustive_search():
    assert design_search.compare(design_search.PROBLEMS[3])["excess %"] <= 15


@pytest.mark.parametrize(
    ("step", "flaw", "fades"), [(1.0, "", False), (16.0, "6 dB up", False), (0.25, "", True)], ids=str
)
def test_other_levels_expose_a_step_that_suits_only_this_one(step, flaw, fades):
    bench, spec = Bench(X, D, 16, Goal(30)), Spec(algorithm="lms", taps=3, step=step)
    assert bench.run(spec).margin_db > 0
    steadiness = bench.steadiness(spec)
    assert flaw in steadiness.flaw
    assert bool(steadiness.flaw) == bool(flaw)
    assert (steadiness.fading_db > 0) == fades


def test_a_signed_update_that_would_run_away_later_is_unstable():
    x = np.resize([-0.08, 0.02, -0.17, 0.07, 0.11], 400_000)
    spec = Spec(algorithm="sign-data", taps=5, step=2**-6)
    assert golden.erle_db(x / 2, golden.run(spec, x, x / 2).e) < -10
    bench = Bench(x[:4000], x[:4000] / 2, 16, Goal(10))
    assert bench.run(spec).margin_db > 0
    assert "longer run" in bench.steadiness(spec).flaw


def test_convergence_is_when_the_error_first_stays_at_the_goal():
    step = 0.5
    outcome = Bench(X, D, 16, Goal(30)).run(Spec(algorithm="lms", taps=3, step=step))
    # The error's power falls by 2 step rms^2 a sample, and is averaged over as long again.
    assert outcome.convergence_samples == pytest.approx(np.log(1000) / (2 * step * 0.01), rel=0.35)
