"""The formulas against seeded runs, at other parameters than the reference values use."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

from golden import Spec, run, tune
from golden.scenarios import WHITE, Process, Scenario, autoregressive
from golden.theory import lms, projection, rls, rounding
from golden.theory.conditions import decibels
from golden.theory.forecast import forecast
from synth.ensemble import run_ensemble, trace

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
    predicted = decibels(np.array([result.misalignment, result.mse]))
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
    refined = lms.misalignment(rls.refined(direction), 1 - spec.forgetting, NOISE, scenario.drift_rms)
    assert decibels(refined) == pytest.approx(settled(spec, scenario)[0], abs=0.25)
    # The plain formula's pessimism reaches 0.5 dB at 0.2 of the bound, and the forecast then says so.
    if share < 0.2:
        assert_settles_as_predicted(spec, scenario)
    else:
        assert "pessimistic" in forecast(spec, scenario.conditions()).notes[0]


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


@pytest.mark.parametrize("algorithm", ["lms", "clms", "nlms"])
@pytest.mark.parametrize("widths", [{"weight_width": 18}, {"coefficient_width": 12}, {"data_width": 9}])
def test_rounding(algorithm, widths):
    spec, conditions = spec_of(algorithm, **widths), FIXED.conditions()
    assert rounding.stall(spec, conditions) is None
    expected = decibels(rounding.steady_state(spec, conditions)[1])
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
        ("lms", 0.25, 0.5),
        ("clms", 0.03, 0.5),
        ("nlms", 0.04, 0.5),
        ("sign-error", 0.004, 1.0),
        ("crls", 0.004, 2.5),
    ],
)
def test_learning_curves(algorithm, step, tolerance):
    ensemble = run_ensemble(spec_of(algorithm, step), DRIFTING, runs=200, samples=3840, engine="float")
    assert ensemble.misalignment[-1] < ensemble.misalignment[0] / 300
    assert np.abs(decibels(ensemble.predicted_misalignment / ensemble.misalignment)).max() < tolerance


def direction_errors(spec, x, e):
    """Recover eps of order 1 from e: the previous error after its update is ``e - step eps``."""
    rows = sliding_window_view(np.concatenate([np.zeros(TAPS), x]), TAPS)
    a = np.einsum("nt,nt->n", rows[1:], rows[:-1]) / (np.square(rows[:-1]).sum(axis=1) + spec.regularization)
    eps, left = [], 0.0
    for error, coefficient in zip(e.tolist(), a.tolist(), strict=True):
        eps.append(error - coefficient * left)
        left = error - spec.step * eps[-1]
    return np.array(eps)


def test_apde_mean_error_and_direction_error_curve():
    scenario = replace(DRIFTING, process=autoregressive(0.8))
    spec = spec_of("apde", 0.0625, regularization=1e-6)
    statistics = projection.measure(signals(scenario).x, TAPS, 1)
    power, missing = np.zeros(3000), []
    for seed in range(200):
        x, d, *_ = drawn = scenario.generate(TAPS, 3000, seed)
        power += direction_errors(spec, x, run(spec, x, d, engine="float").e) ** 2 / 200
        missing.append(1 - run(spec, x[:400], d[:400], engine="float").weights @ drawn.path[0] / 0.25)
    assert projection.mean_error(statistics, spec.step, 400).mean() == pytest.approx(
        np.mean(missing), abs=0.02
    )
    _, curve = projection.learning_curve(
        statistics, spec.step, NOISE, DRIFT, samples=np.arange(3000), initial=0.25
    )
    ratio = curve[100:].reshape(-1, 100).mean(axis=1) / power[100:].reshape(-1, 100).mean(axis=1)
    assert np.abs(decibels(ratio)).max() < 0.7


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
