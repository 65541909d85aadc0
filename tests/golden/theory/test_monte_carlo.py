"""The formulas against seeded runs, at other parameters than the reference values use."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from golden import Spec, tune
from golden.scenarios import WHITE, Process, Scenario, autoregressive
from golden.theory import lms, rls
from golden.theory.conditions import decibels
from golden.theory.forecast import forecast
from synth.analysis.ensemble import drift_in_flight, run_ensemble, trace
from synth.sweep.experiments.projection import measured_curves, predicted_curves

TAPS, RMS, NOISE, DRIFT = 24, 0.07, 3e-3, 2e-4
FIXED = Scenario(input_rms=RMS, noise_rms=NOISE)
DRIFTING = replace(FIXED, drift_rms=DRIFT)
AR2 = Process(denominator=(1.0, -1.1, 0.3))
WITH_BOUND = ["lms", "clms", "nlms", "nclms", "sign-data", "mmax", "sequential", "periodic", "apde"]


@cache
def signals(scenario):
    return scenario.generate(TAPS, 240_000, seed=7)


def spec_of(algorithm, step=None, **options):
    """For the RLS forms, ``step`` is 1 - forgetting."""
    setting = {"forgetting": 1 - step} if step and algorithm.endswith("rls") else {"step": step}
    return tune(input_rms=RMS, algorithm=algorithm, taps=TAPS, **setting, **options)


def settled(spec, scenario, engine="float"):
    measured = trace(spec, engine, signals(scenario), converged=True)
    return decibels(np.array([measured.misalignment[8:].mean(), measured.squared_error[15_000:].mean()]))


def assert_settles_as_predicted(spec, scenario, tolerance=0.5):
    result = forecast(spec, scenario.conditions())
    assert result.valid
    predicted = decibels(np.array([result.misalignment - drift_in_flight(spec, scenario), result.mse]))
    np.testing.assert_allclose(predicted, settled(spec, scenario), atol=tolerance)


@pytest.mark.parametrize("scenario", [FIXED, DRIFTING], ids=["fixed", "drifting"])
@pytest.mark.parametrize("share", [0.03, 0.2])
@pytest.mark.parametrize("algorithm", WITH_BOUND)
def test_steady_state(algorithm, share, scenario):
    bound = forecast(spec_of(algorithm), scenario.conditions()).max_step
    assert_settles_as_predicted(spec_of(algorithm, share * bound), scenario)


@pytest.mark.parametrize("scenario", [FIXED, DRIFTING], ids=["fixed", "drifting"])
@pytest.mark.parametrize("share", [0.03, 0.1, 0.2])
@pytest.mark.parametrize("algorithm", ["rls", "crls"])
def test_steady_state_of_the_rls_forms(algorithm, share, scenario):
    clipped = algorithm == "crls"
    direction = rls.clipped(TAPS, RMS, 0.612, 12.0) if clipped else rls.plain(TAPS, RMS)
    spec = spec_of(algorithm, share * lms.max_step(direction), gain=12.0 if clipped else None)
    result, (misalignment, mse) = forecast(spec, scenario.conditions()), settled(spec, scenario)
    assert decibels(result.refined_misalignment) == pytest.approx(misalignment, abs=0.3)
    assert decibels(result.mse) == pytest.approx(mse, abs=0.5)
    # The published form's pessimism passes 0.5 dB near 0.2 of the bound.
    if share < 0.2:
        assert decibels(result.misalignment) == pytest.approx(misalignment, abs=0.5)


@pytest.mark.parametrize("scenario", [FIXED, DRIFTING], ids=["fixed", "drifting"])
@pytest.mark.parametrize("algorithm", ["sign-error", "sign-sign"])
def test_steady_state_of_the_sign_error_forms(algorithm, scenario):
    assert_settles_as_predicted(spec_of(algorithm), scenario)


@pytest.mark.parametrize("algorithm", ["lms", "clms", "nlms"])
def test_adaptation_delay(algorithm):
    bound = forecast(spec_of(algorithm, delay=45), DRIFTING.conditions()).max_step
    assert_settles_as_predicted(spec_of(algorithm, 0.45 * bound, delay=45), DRIFTING, 0.25)


def test_markov_drift():
    assert_settles_as_predicted(spec_of("clms"), replace(FIXED, drift_rms=1e-3, retention=0.995), 0.25)


def test_heavy_regularization():
    assert_settles_as_predicted(spec_of("nlms", 0.5, regularization=0.2), DRIFTING, 0.25)


@pytest.mark.parametrize("algorithm", ["lms", "clms", "sign-data", "nlms", "rls", "crls"])
def test_coloured_input(algorithm):
    scenario = replace(DRIFTING, process=autoregressive(0.8))
    assert_settles_as_predicted(spec_of(algorithm, 0.004 if algorithm.endswith("rls") else None), scenario)


@pytest.mark.parametrize(("process", "order"), [(autoregressive(0.8), 1), (AR2, 2), (AR2, 4)])
@pytest.mark.parametrize("step", [0.06, 0.25])
def test_apde_on_coloured_input(process, order, step):
    assert_settles_as_predicted(spec_of("apde", step, order=order), replace(DRIFTING, process=process), 1.0)


@pytest.mark.parametrize(("algorithm", "step"), [("lms", 1.5), ("clms", 0.125), ("nlms", 0.1875)])
@pytest.mark.parametrize("widths", [{"weight_width": 18}, {"coefficient_width": 12}, {"data_width": 9}])
def test_rounding(algorithm, step, widths):
    spec = spec_of(algorithm, step, **widths)
    result = forecast(spec, FIXED.conditions())
    expected = decibels(result.fixed_mse)
    assert expected == pytest.approx(settled(spec, FIXED, "fixed")[1], abs=0.25)


@pytest.mark.parametrize("algorithm", ["lms", "clms", "nlms", "apde"])
@pytest.mark.parametrize(("factor", "diverges"), [(0.7, False), (1.3, True)])
def test_stability_bound(algorithm, factor, diverges):
    bound = forecast(spec_of(algorithm), FIXED.conditions()).max_step
    spec = spec_of(algorithm, factor * bound)
    assert forecast(spec, FIXED.conditions()).stable != diverges
    assert run_ensemble(spec, FIXED, runs=1, engine="float").diverged == diverges


@pytest.mark.parametrize(
    ("algorithm", "step", "tolerance"),
    [
        ("lms", 0.25, 0.25),
        ("clms", 0.03, 0.25),
        ("nlms", 0.04, 0.25),
        ("sign-error", 0.004, 0.5),
        ("crls", 0.004, 2.5),
    ],
)
def test_learning_curves(algorithm, step, tolerance):
    ensemble = run_ensemble(spec_of(algorithm, step), DRIFTING, runs=200, samples=3840, engine="float")
    assert ensemble.misalignment[-1] < ensemble.misalignment[0] / 300
    assert np.abs(decibels(ensemble.predicted_misalignment / ensemble.misalignment)).max() < tolerance


@pytest.mark.parametrize(("process", "order", "tolerance"), [(autoregressive(0.8), 1, 0.3), (AR2, 2, 0.7)])
def test_apde_learning_curves(process, order, tolerance):
    scenario = replace(DRIFTING, process=process)
    spec = spec_of("apde", 0.0625, order=order, regularization=1e-6)
    runs = [scenario.generate(TAPS, 3840, seed) for seed in range(200)]
    measured = measured_curves(spec, "float", runs)
    predicted = predicted_curves(spec, scenario, runs[0].checkpoints)
    np.testing.assert_allclose(predicted[0], measured[0], atol=0.02)
    np.testing.assert_allclose(decibels(predicted[1]), decibels(measured[1]), atol=1.6)
    pooled = [curve[2, 4:].reshape(-1, 4).mean(axis=1) for curve in (predicted, measured)]
    np.testing.assert_allclose(*decibels(np.array(pooled)), atol=tolerance)


@pytest.mark.parametrize(
    ("algorithm", "options", "process"),
    [(name, {}, WHITE) for name in (*WITH_BOUND, "sign-error", "sign-sign", "rls", "crls")]
    + [("clms", {"delay": 45}, WHITE), ("clms", {}, autoregressive(0.8)), ("apde", {}, autoregressive(0.8))],
)
def test_best_step_against_a_search(algorithm, options, process):
    scenario = replace(DRIFTING, process=process)
    best = forecast(spec_of(algorithm, **options), scenario.conditions()).best_step
    found = [settled(spec_of(algorithm, best * k, **options), scenario)[0] for k in (0.5, 0.7, 1, 1.4, 2)]
    assert found[2] - min(found) < 0.2
    assert min(found[0], found[-1]) > min(found)


@pytest.mark.parametrize("noise_rms", [1e-3, 1e-2])
@pytest.mark.parametrize(
    ("algorithm", "step", "options"), [("clms", 0.0625, {}), ("crls", 0.004, {"gain": 12.0})]
)
def test_best_threshold_against_a_search(algorithm, step, options, noise_rms):
    scenario = replace(DRIFTING, noise_rms=noise_rms)
    best = forecast(spec_of(algorithm, step, **options), scenario.conditions()).best_threshold
    candidates = best, *(RMS * np.arange(0, 2.1, 0.25))
    found = [
        settled(spec_of(algorithm, step, threshold=level, **options), scenario)[0] for level in candidates
    ]
    assert found[0] - min(found) < 0.2


def test_best_free_threshold_against_a_search():
    def least(threshold):
        best = forecast(
            Spec(algorithm="clms", taps=TAPS, step=1e-3, threshold=threshold), DRIFTING.conditions()
        )
        return settled(spec_of("clms", best.best_step, threshold=threshold), DRIFTING)[0]

    assert (
        least(spec_of("clms").threshold) - min(least(RMS * delta) for delta in (0, 0.3, 0.9, 1.2, 1.6)) < 0.2
    )
