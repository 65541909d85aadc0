"""Bounds on the step for recordings, against the float model."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from scipy import signal

from golden import Spec, run, tune
from golden.families.lms.update import modes
from golden.metrics import decibels
from golden.scenarios import SCENARIOS
from golden.theory import stability
from golden.tuning.safety import long_run_warning

n = np.arange(20_000)
PULSES = np.resize([0.6, -0.2, -0.2], len(n))


def erle_at(spec, x, step):
    rng = np.random.default_rng(5)
    d = signal.lfilter(rng.standard_normal(spec.taps), 1, x)
    d += rng.normal(0, 0.01 * d.std(), len(x))
    e, late = run(replace(spec, step=step), x, d, engine="float").e, slice(len(x) // 2, None)
    # By power and not by variance, because some of these inputs are DC.
    with np.errstate(over="ignore"):
        return np.nan_to_num(decibels(np.sum(d[late] ** 2) / np.sum(e[late] ** 2)), nan=-np.inf)


def test_the_pulse_train_diverges_at_any_step_but_not_with_leakage():
    spec = Spec(algorithm="sign-data", taps=3, step=0.01)
    assert modes(spec, PULSES).whole.real.min() == pytest.approx(-0.2 / 3, rel=0.01)
    assert "diverge" in long_run_warning(spec, PULSES)
    assert erle_at(spec, PULSES, 0.01) < -20
    assert erle_at(replace(spec, leakage=2**-9), PULSES, 0.01) > 3


def test_the_default_threshold_avoids_a_growing_mode():
    x = np.resize([0.6, -0.27, -0.27], len(n))
    assert modes(Spec(algorithm="clms", taps=3, step=0.01, threshold=0.612 * x.std()), x).growth
    assert not modes(tune(x, algorithm="clms", taps=3), x).growth


@pytest.mark.parametrize("scenario", ["white", "ar", "arma"])
@pytest.mark.parametrize("algorithm", ["clms", "nclms", "crls", "sign-data"])
def test_gaussian_input_raises_no_alarm(algorithm, scenario):
    x = SCENARIOS[scenario].generate(1, 5000).x
    assert long_run_warning(tune(algorithm=algorithm, taps=100), x) is None


def test_a_long_filter_keeps_its_worst_mode_through_the_projection():
    spec = Spec(algorithm="clms", taps=200, step=0.01, threshold=0.2)
    x = np.resize(np.random.default_rng(0).normal(0, 0.2, 50), 8000)
    rows = sliding_window_view(np.pad(x, 199), 200)
    exact = np.linalg.eigvals((np.sign(rows) * (abs(rows) > 0.2)).T @ rows / len(x)).real.min()
    assert exact < 0
    assert modes(spec, x).whole.real.min() == pytest.approx(exact, rel=0.05)


@pytest.mark.parametrize("delay", [0, 5, 20])
@pytest.mark.parametrize("algorithm", ["lms", "nlms", "clms", "nclms", "sign-data"])
def test_the_bound_on_coloured_noise_is_safe_and_within_a_decade(algorithm, delay):
    x = SCENARIOS["ar"].generate(1).x
    spec = tune(algorithm=algorithm, taps=24, delay=delay)
    step = stability.max_step(spec, x)
    assert erle_at(spec, x, 0.9 * step) > 10
    assert erle_at(spec, x, 12 * step) < 0


@pytest.mark.parametrize("taps", [5, 40])
def test_the_modes_of_several_complex_references_are_those_of_their_matrix(taps):
    spec = Spec(algorithm="clms", taps=taps, step=0.01, threshold=0.1, complex=True, references=2)
    x = np.resize(np.random.default_rng(0).normal(0, 0.2, (25, 2, 2)) @ [1, 1j], (8000, 2))
    rows = sliding_window_view(np.pad(x, ((taps - 1, 0), (0, 0))), taps, axis=0).reshape(-1, 2 * taps)
    clipped = np.sign(rows.real) * (abs(rows.real) > 0.1) + 1j * np.sign(rows.imag) * (abs(rows.imag) > 0.1)
    exact, found = np.linalg.eigvals(clipped.conj().T @ rows / len(x)), modes(spec, x).whole
    for part in (np.real, np.imag):
        np.testing.assert_allclose(np.ptp(part(found)), np.ptp(part(exact)), rtol=0.02)
    assert found.imag.max() == pytest.approx(exact.imag.max(), rel=0.02)


@pytest.mark.parametrize(
    "shape",
    [{"block": 8}, {"block": 4, "delay": 6}, {"complex": True, "delay": 10}, {"references": 3, "delay": 10}],
)
def test_the_passage_bound_is_safe_and_close_in_every_shape(shape):
    spec = Spec(algorithm="lms", taps=8, step=0.01, **shape)
    x = 0.3 * np.exp(0.4j * n) if spec.complex else np.full(len(n), 0.3)
    x, d = np.squeeze(np.tile(x[:, None], spec.references)), 0.5 * x
    bound = stability.max_step(spec, x)
    for share, settles in ((0.9, True), (1.8, False)):
        e = run(replace(spec, step=share * bound), x, d, engine="float").e
        assert (abs(e[-1]) < 1e-6) == settles


@pytest.mark.parametrize("delay", [0, 20])
def test_the_passage_bound_is_safe_and_close_for_lms_on_dc(delay):
    x, spec = np.full(len(n), 0.5), Spec(algorithm="lms", taps=8, step=0.01, delay=delay)
    bound = stability.max_step(spec, x)
    assert erle_at(spec, x, 0.9 * bound) > 10
    assert erle_at(spec, x, 1.8 * bound) < 0
