"""The float models against an outside library, and against each other where the algebra says they agree."""

import numpy as np
import padasip
import pytest
from numpy.lib.stride_tricks import sliding_window_view

import golden
from golden import Spec
from tests.golden.signals import identification

TAPS = 12


@pytest.fixture(scope="module")
def signals():
    return identification(TAPS, 1500, pole=0.8, rms=0.2, noise_rms=1e-2)[:2]


def regressors(x, taps=TAPS):
    return sliding_window_view(np.concatenate([np.zeros(taps - 1), x]), taps)[:, ::-1]


def assert_equals_padasip(spec, reference, signals, tolerance):
    x, d = signals
    y, e, _ = reference.run(d, regressors(x))
    ours = golden.run(spec, x, d, engine="float")
    for mine, theirs in ((ours.y, y), (ours.e, e), (ours.weights, reference.w)):
        np.testing.assert_allclose(mine, theirs, rtol=0, atol=tolerance)


def test_lms_equals_padasip(signals):
    spec = Spec(algorithm="lms", taps=TAPS, step=0.3)
    assert_equals_padasip(spec, padasip.filters.FilterLMS(TAPS, mu=spec.step, w="zeros"), signals, 1e-9)


def test_nlms_equals_padasip(signals):
    spec = Spec(algorithm="nlms", taps=TAPS, step=0.7, regularization=1e-3)
    reference = padasip.filters.FilterNLMS(TAPS, mu=spec.step, eps=1e-3, w="zeros")
    assert_equals_padasip(spec, reference, signals, 1e-9)


@pytest.mark.parametrize("forgetting", [0.98, 0.999, 1.0])
def test_rls_equals_padasip(signals, forgetting):
    spec = golden.tune(algorithm="rls", taps=TAPS, forgetting=forgetting, regularization=0.01)
    reference = padasip.filters.FilterRLS(TAPS, mu=spec.forgetting, eps=0.01, w="zeros")
    assert_equals_padasip(spec, reference, signals, 1e-8)


@pytest.mark.parametrize("order", [1, 2, 4])
def test_apde_at_step_one_is_affine_projection(signals, order):
    options = {"taps": TAPS, "step": 1, "regularization": 0, "order": order}
    apde, ap = (
        golden.run(Spec(algorithm=name, **options), *signals, engine="float") for name in ("apde", "ap")
    )
    np.testing.assert_allclose(apde.e, ap.e, rtol=0, atol=1e-8)


def textbook(spec, x, d):
    """The catalogue's equations for the LMS family, one line each."""
    kind, w, errors, pending = spec.kind, np.zeros(spec.taps), [], [None] * spec.delay
    threshold = spec.threshold or 0
    if spec.algorithm == "nclms" and spec.threshold is None:
        threshold = 0.75 * np.abs(regressors(x)).mean(axis=1)
    g = np.sign(x) * (np.abs(x) > threshold) if kind.ternary else x
    for vector, direction, desired in zip(regressors(x), regressors(g), d, strict=True):
        errors.append(desired - w @ vector)
        scalar = spec.step * (np.sign(errors[-1]) if kind.signed_error else errors[-1])
        pending.append(
            scalar * direction / (direction @ vector + spec.regularization if kind.normalised else 1)
        )
        if (update := pending.pop(0)) is not None:
            w = (1 - spec.leakage) * w + update
    return np.array(errors)


@pytest.mark.parametrize("options", [{}, {"delay": 3}, {"leakage": 2**-8}], ids=str)
@pytest.mark.parametrize("algorithm", [name for name, row in golden.CATALOGUE.items() if row.family == "lms"])
def test_lms_family_follows_its_equations(signals, algorithm, options):
    spec = golden.tune(*signals, algorithm=algorithm, taps=TAPS, **options)
    ours = golden.run(spec, *signals, engine="float").e
    np.testing.assert_allclose(ours, textbook(spec, *signals), rtol=0, atol=1e-9)


def test_clipped_rls_follows_its_equation(signals):
    x, d = signals
    spec = golden.tune(x, d, algorithm="crls", taps=TAPS, p_limit=2**20)
    w, p, errors = np.zeros(TAPS), np.eye(TAPS) / spec.regularization, []
    clipped = np.sign(x) * (np.abs(x) > spec.threshold)
    for vector, c, desired in zip(regressors(x), regressors(clipped), d, strict=True):
        errors.append(desired - w @ vector)
        k = p @ c / (spec.forgetting + c @ p @ c)
        w, p = w + spec.gain * k * errors[-1], (p - np.outer(k, c @ p)) / spec.forgetting
    np.testing.assert_allclose(golden.run(spec, x, d, engine="float").e, errors, rtol=0, atol=1e-8)


@pytest.mark.parametrize("lookahead", [1, 5, 20])
@pytest.mark.parametrize(
    "algorithm", [name for name, row in golden.CATALOGUE.items() if row.takes("lookahead")]
)
def test_lookahead_equals_the_undelayed_algorithm(signals, algorithm, lookahead):
    plain = golden.tune(*signals, algorithm=algorithm, taps=TAPS)
    ahead = Spec(**plain.options() | {"lookahead": lookahead})
    expected, got = (golden.run(spec, *signals, engine="float") for spec in (plain, ahead))
    np.testing.assert_allclose(got.e, expected.e, rtol=0, atol=1e-9)
    np.testing.assert_allclose(got.weights, expected.weights, rtol=0, atol=1e-9)
