"""Bounds on the step for recordings, against the float model."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from scipy import signal

from golden import Spec, erle_db, run, tune
from golden.scenarios import SCENARIOS
from golden.theory import passages, rehearsal, runaway, stability

n = np.arange(20_000)
PULSES = np.resize([0.6, -0.2, -0.2], len(n))


def erle_at(spec, x, step):
    rng = np.random.default_rng(5)
    d = signal.lfilter(rng.standard_normal(spec.taps), 1, x)
    d += rng.normal(0, 0.01 * d.std(), len(x))
    return np.nan_to_num(erle_db(d, run(replace(spec, step=step), x, d, engine="float").e), nan=-np.inf)


def test_the_pulse_train_diverges_at_any_step_but_not_with_leakage():
    spec = Spec(algorithm="sign-data", taps=3, step=0.01)
    assert runaway.modes(spec, PULSES).eigenvalues.real.min() == pytest.approx(-0.2 / 3, rel=0.01)
    assert "diverge" in stability.runaway_warning(spec, PULSES)
    assert erle_at(spec, PULSES, 0.01) < -20
    assert erle_at(replace(spec, leakage=2**-9), PULSES, 0.01) > 3


def test_the_default_threshold_avoids_a_growing_mode():
    x = np.resize([0.6, -0.27, -0.27], len(n))
    assert runaway.threatens(Spec(algorithm="clms", taps=3, step=0.01, threshold=0.612 * x.std()), x)
    assert not runaway.threatens(tune(x, algorithm="clms", taps=3), x)


@pytest.mark.parametrize("scenario", ["white", "ar", "arma"])
@pytest.mark.parametrize("algorithm", ["clms", "nclms", "crls", "sign-data"])
def test_gaussian_input_raises_no_alarm(algorithm, scenario):
    x = SCENARIOS[scenario].generate(1, 5000).x
    assert stability.runaway_warning(tune(algorithm=algorithm, taps=100), x) is None


def test_a_long_filter_keeps_its_worst_mode_through_the_projection():
    spec = Spec(algorithm="clms", taps=200, step=0.01, threshold=0.2)
    x = np.resize(np.random.default_rng(0).normal(0, 0.2, 50), 8000)
    rows = sliding_window_view(np.pad(x, 199), 200)
    exact = np.linalg.eigvals((np.sign(rows) * (abs(rows) > 0.2)).T @ rows / len(x)).real.min()
    assert exact < 0
    assert runaway.modes(spec, x).eigenvalues.real.min() == pytest.approx(exact, rel=0.05)


@pytest.mark.parametrize("delay", [0, 5, 50])
@pytest.mark.parametrize("algorithm", ["lms", "nlms", "clms", "nclms", "sign-data"])
def test_a_rehearsal_finds_where_the_model_diverges(algorithm, delay):
    x = SCENARIOS["ar"].generate(1).x
    spec = tune(algorithm=algorithm, taps=24, delay=delay)
    step = rehearsal.surviving_step(spec, x, 10.0)
    assert erle_at(spec, x, step) > 10
    assert erle_at(spec, x, 2.5 * step) < 0


@pytest.mark.parametrize("delay", [0, 20])
def test_the_passage_bound_is_safe_and_close_for_lms_on_dc(delay):
    x, spec = np.full(len(n), 0.5), Spec(algorithm="lms", taps=8, step=0.01, delay=delay)
    bound = passages.max_step(spec, x)
    assert erle_at(spec, x, 0.9 * bound) > 10
    assert erle_at(spec, x, 1.8 * bound) < 0
