"""The formulas for complex signals, several references and blocks, against seeded runs."""

from dataclasses import replace

import numpy as np
import pytest

from golden import Filter, tune
from golden.scenarios import Scenario, autoregressive
from golden.theory.conditions import decibels
from golden.theory.forecast import forecast

RMS, SAMPLES = 0.07, 100_000
FIXED = Scenario(input_rms=RMS, noise_rms=3e-3)
DRIFTING = replace(FIXED, drift_rms=2e-4)
SHAPES = [{"complex": True}, {"references": 2}, {"complex": True, "references": 3}]
BLOCKS = [{"block": 8}, {"block": 4, "delay": 3}, {"block": 2, "complex": True}]


def spec_of(algorithm, scenario, share, **options):
    """The Spec whose step is this share of its bound; for the RLS forms, of about 2 / taps."""
    spec = tune(input_rms=RMS, algorithm=algorithm, taps=12, **options)
    if spec.forgetting:
        options |= {"forgetting": 1 - share / spec.weight_count, "p_limit": 1000.0}
    elif not spec.kind.signed_error:
        options["step"] = share * forecast(spec, scenario.conditions(spec)).max_step
    return tune(input_rms=RMS, algorithm=algorithm, taps=12, **options)


def settled(spec, scenario, engine="float"):
    """The misalignment and the error, in decibels, of a run that starts at the plant."""
    x, d, _, checkpoints, path = scenario.for_spec(spec, SAMPLES, seed=7)
    model, errors, misalignments = Filter(spec, engine), [], []
    model.load_weights(path[0])
    for start, stop, plant in zip([0, *checkpoints], checkpoints, path, strict=False):
        errors.append(np.mean(abs(model.process(x[start:stop], d[start:stop]).e) ** 2))
        misalignments.append(np.sum(abs(plant - model.weights) ** 2))
    return decibels(np.mean([misalignments[16:], errors[16:]], axis=1))


def assert_as_predicted(spec, scenario, tolerance=0.5):
    result = forecast(spec, scenario.conditions(spec))
    assert result.valid, result.limits
    predicted = decibels(np.array([result.refined_misalignment or result.misalignment, result.mse]))
    np.testing.assert_allclose(predicted, settled(spec, scenario), atol=tolerance)


@pytest.mark.parametrize("scenario", [FIXED, DRIFTING], ids=["fixed", "drifting"])
@pytest.mark.parametrize("shape", SHAPES, ids=str)
@pytest.mark.parametrize(
    "algorithm", ["lms", "clms", "nlms", "nclms", "sign-error", "sign-sign", "rls", "crls"]
)
def test_complex_and_references(algorithm, shape, scenario):
    options = {"step": 2e-3 if algorithm == "sign-error" else 1e-4} if algorithm.startswith("sign") else {}
    assert_as_predicted(spec_of(algorithm, scenario, 0.15, **shape, **options), scenario)


@pytest.mark.parametrize("shape", SHAPES, ids=str)
@pytest.mark.parametrize("algorithm", ["lms", "clms", "nlms", "rls", "crls"])
def test_coloured_input(algorithm, shape):
    scenario = replace(FIXED, process=autoregressive(0.7))
    assert_as_predicted(spec_of(algorithm, scenario, 0.1, **shape), scenario, 0.8)


@pytest.mark.parametrize("shape", BLOCKS, ids=str)
@pytest.mark.parametrize("algorithm", ["lms", "clms", "sign-data"])
def test_blocks(algorithm, shape):
    assert_as_predicted(spec_of(algorithm, FIXED, 0.3, **shape), FIXED)
    assert_as_predicted(spec_of(algorithm, DRIFTING, 0.05, **shape), DRIFTING)


@pytest.mark.parametrize("shape", [*SHAPES, *BLOCKS], ids=str)
@pytest.mark.parametrize("algorithm", ["lms", "clms"])
@pytest.mark.parametrize(("share", "diverges"), [(0.6, False), (1.4, True)])
def test_stability_bound(algorithm, shape, share, diverges):
    spec = spec_of(algorithm, FIXED, share, **shape)
    x, d, *_ = FIXED.for_spec(spec, 20_000)
    assert forecast(spec, FIXED.conditions(spec)).stable != diverges
    assert (abs(Filter(spec, "float").process(x, d).e[-1000:]).max() < d.std()) != diverges


@pytest.mark.parametrize("shape", [{"complex": True}, {"block": 8}], ids=str)
def test_learning_curve(shape):
    spec = spec_of("clms", FIXED, 0.01, **shape)
    predicted = forecast(spec, FIXED.conditions(spec)).learning_curves(2000, 0.25)[1]
    runs = (FIXED.for_spec(spec, 2000, seed)[:2] for seed in range(20))
    measured = np.mean([abs(Filter(spec, "float").process(x, d).e) ** 2 for x, d in runs], axis=0)
    np.testing.assert_allclose(
        *(decibels(c.reshape(5, -1).mean(axis=1)) for c in (predicted, measured)), atol=0.5
    )


@pytest.mark.parametrize(
    "widths", [{"weight_width": 18}, {"coefficient_width": 12}, {"data_width": 9}], ids=str
)
@pytest.mark.parametrize("algorithm", ["lms", "clms"])
def test_complex_rounding(algorithm, widths):
    spec = spec_of(algorithm, FIXED, 0.1, complex=True, **widths)
    expected = decibels(forecast(spec, FIXED.conditions(spec)).fixed_mse)
    assert expected == pytest.approx(settled(spec, FIXED, "fixed")[1], abs=0.25)


@pytest.mark.parametrize(("algorithm", "share"), [("clms", 0.1), ("crls", 0.2)])
def test_the_best_complex_threshold_is_the_least_of_the_formula(algorithm, share):
    spec, conditions = (
        spec_of(algorithm, DRIFTING, share, complex=True),
        replace(FIXED, drift_rms=5e-5).conditions(),
    )
    thresholds = np.linspace(0.01, 2, 200) * RMS
    settles = [
        forecast(replace(spec, threshold=level), conditions).misalignment or np.inf for level in thresholds
    ]
    assert forecast(spec, conditions).best_threshold == pytest.approx(
        thresholds[np.argmin(settles)], abs=0.03 * RMS
    )
