import numpy as np
import padasip
import pytest
from numpy.lib.stride_tricks import sliding_window_view

import golden
from golden.scenarios import SCENARIOS

RIVALS = [name for name, row in golden.CATALOGUE.items() if not row.hardware]


def regressors(x, taps):
    return sliding_window_view(np.concatenate([np.zeros(taps - 1), x]), taps)[:, ::-1]


def by_definition(spec, x, d, freeze):
    taps, order = spec.taps, spec.order or 0
    rows = regressors(np.concatenate([np.zeros(order), x]), taps)
    d = np.concatenate([np.zeros(order), d])
    w, errors = np.zeros(taps), []
    for n in range(len(x)):
        vectors, wanted = rows[n : n + order + 1][::-1], d[n : n + order + 1][::-1]
        now, past, e = vectors[0], vectors[1:], wanted - vectors @ w
        errors.append(e[0])
        if spec.algorithm == "mmax":
            update = e[0] * now * np.isin(range(taps), np.argsort(-abs(now), kind="stable")[: spec.updates])
        elif spec.algorithm == "sequential":
            update = e[0] * now * (np.arange(taps) % spec.stride == n % spec.stride)
        elif spec.algorithm == "periodic":
            update = e[0] * now * (n % spec.stride == 0)
        elif spec.algorithm == "ap":
            update = (
                np.linalg.solve(vectors @ vectors.T + spec.regularization * np.eye(order + 1), e) @ vectors
            )
        else:
            phi = (
                now - np.linalg.solve(past @ past.T + spec.regularization * np.eye(order), past @ now) @ past
            )
            update = e[0] * phi / (phi @ phi + spec.regularization)
        w = w + spec.step * update * (not freeze[n])
    return errors, w


@pytest.mark.parametrize("algorithm", RIVALS)
@pytest.mark.parametrize(("taps", "order"), [(1, 1), (3, 2), (13, 4)])
def test_blocks_with_freeze_match_the_definition(algorithm, taps, order):
    x, d, *_ = SCENARIOS["arma"].generate(taps, 300)
    x = np.round(x * 32) / 32  # Coarse, so that M-max meets equal magnitudes.
    freeze = np.random.default_rng(0).random(300) < 0.1
    takes_order = golden.CATALOGUE[algorithm].takes("order")
    spec = golden.tune(x, algorithm=algorithm, taps=taps, order=order if takes_order else None)
    model = golden.Filter(spec, "float")
    blocks = [slice(0, 1), slice(1, 1), slice(1, 102), slice(102, 300)]
    e = np.concatenate([model.process(x[block], d[block], freeze[block]).e for block in blocks])
    expected, weights = by_definition(spec, x, d, freeze)
    np.testing.assert_allclose(e, expected, atol=1e-11)
    np.testing.assert_allclose(model.weights, weights, atol=1e-11)


def test_affine_projection_equals_padasip():
    x, d, *_ = SCENARIOS["ar"].generate(12, 500)
    spec = golden.Spec(algorithm="ap", taps=12, step=0.5, order=2, regularization=1e-3)
    _, e, _ = padasip.filters.FilterAP(12, order=3, mu=0.5, ifc=1e-3, w="zeros").run(d, regressors(x, 12))
    np.testing.assert_allclose(golden.run(spec, x, d, engine="float").e, e, atol=1e-10)


@pytest.mark.parametrize("algorithm", ["ap", "pap"])
def test_projections_survive_silence_and_dc_without_regularization(algorithm):
    x = np.repeat([0.0, 0.5, 0.0], 100)
    spec = golden.Spec(algorithm=algorithm, taps=8, step=0.5, order=3, regularization=0.0)
    assert np.abs(golden.run(spec, x, 0.3 * x, engine="float").e).max() <= 0.15
