"""The formulas against values that were worked out apart from this code.

Unless a test says otherwise: 32 taps, input of rms 1, noise of power 1e-3 and a threshold of 0.612.
"""

import numpy as np
import pytest

from golden.scenarios import ARMA, autoregressive
from golden.theory import clipper, coloured, lms, moments, projection, rls, rounding, sign_error, thresholds
from golden.theory.conditions import decibels

NOISE, DRIFT = 1e-3**0.5, 1e-4
CLIPPED, PLAIN, SIGNED = moments.clipped(32, 1.0), moments.plain(32, 1.0), moments.clipped(32, 1.0, 0.0)
SHARE = clipper.active_share(0.612)


def assert_db(powers, expected, tolerance=0.05):
    np.testing.assert_allclose(decibels(np.array(powers)), expected, rtol=0, atol=tolerance)


def test_clipper():
    delta = np.array([0, 0.612, 1, 2])
    np.testing.assert_allclose(clipper.active_share(delta), [1, 0.5405, 0.3173, 0.0455], atol=1e-4)
    np.testing.assert_allclose(clipper.correlation(delta), [0.7979, 0.6616, 0.4839, 0.1080], atol=1e-4)
    assert clipper.covariance(np.array([-1, 0, 1]), 0.612) == pytest.approx([-SHARE, 0, SHARE], abs=1e-6)
    assert moments.largest(32, 1.0, 8).pull == pytest.approx(0.7076, abs=1e-4)
    assert moments.largest(4096, 1.0, 4096).pull == pytest.approx(1)


@pytest.mark.parametrize(
    ("taps", "rms", "delta", "step", "of_bound", "published", "derived"),
    [
        (32, 1, 0.612, 2**-8, 0.05, -42.69, -42.69),
        (32, 1, 1.5, 2**-8, 0.04, -44.77, -44.76),
        (32, 0.25, 0.612, 2**-6, 0.05, -30.65, -30.64),
        (8, 1, 2, 2**-3, 0.34, -35.74, -34.99),
        (32, 1, 0.612, 2**-5, 0.42, -31.61, -31.54),
        (32, 1, 0.612, 2**-4, 0.84, -23.50, -23.02),
    ],
)
def test_clipped_lms(taps, rms, delta, step, of_bound, published, derived):
    direction = moments.clipped(taps, rms, delta)
    share, alpha = clipper.active_share(delta), clipper.correlation(delta)
    assert_db(lms.published_misalignment(taps * step, rms, NOISE, share, alpha), published)
    assert_db(lms.misalignment(direction, step, NOISE), derived)
    assert step / lms.max_step(direction) == pytest.approx(of_bound, abs=0.005)


def test_learning_curve_bounds_and_markov_drift():
    curve = lms.learning_curve(CLIPPED, 2**-8, NOISE, samples=np.array([500, 1000, 2000]))
    assert_db(curve, [-10.66, -21.30, -39.66])
    bounds = lms.max_step(moments.clipped(32, 1.0, np.array([0, 0.612, 1.5])))
    np.testing.assert_allclose(bounds, [0.0499, 0.0748, 0.111], rtol=5e-3)
    assert lms.misalignment(PLAIN, np.array([0.0589, 3.0]), NOISE).tolist() == [np.inf, np.inf]
    markov = lms.misalignment(CLIPPED, 2**-8, NOISE, 1e-3, retention=np.array([0.9999, 0.999, 0.99]))
    assert_db(markov, [-21.98, -23.22, -28.52])


@pytest.mark.parametrize(
    ("direction", "step", "expected"),
    [
        (PLAIN, 2**-8, [-41.74, -39.55, -39.72]),
        (moments.normalised(32, 1.0), 2**-3, [-41.48, -39.40, -39.60]),
        (CLIPPED, 2**-8, [-42.69, -39.24, -39.24]),
        (moments.largest(32, 1.0, 8), 2**-8, [-41.74, -38.90, -38.92]),
        (SIGNED, 2**-8, [-40.71, -38.52, -38.69]),
        (PLAIN.thinned(1 / 4), 2**-8, [-41.74, -36.15, -36.47]),
    ],
)
def test_rivals(direction, step, expected):
    steady = lms.misalignment(direction, step, NOISE, np.array([0, DRIFT]))
    assert_db([*steady, lms.least_misalignment(direction, NOISE, DRIFT)], expected)


@pytest.mark.parametrize(
    ("direction", "expected"),
    [
        (PLAIN, [-40.94, -38.60, -38.69]),
        (CLIPPED, [-41.85, -38.18, -38.20]),
        (SIGNED, [-39.92, -37.55, -37.64]),
    ],
)
def test_sign_error_forms(direction, expected):
    steps = np.array([2**-13, 2**-13, sign_error.best_step(direction, DRIFT)])
    assert_db(sign_error.misalignment(direction, steps, NOISE, np.array([0, DRIFT, DRIFT])), expected)


def test_thresholds_of_clipped_lms():
    free = lms.least_misalignment(
        moments.clipped(32, 1.0, np.array([0, 0.3, 0.612, 1, 1.5, 2])), NOISE, DRIFT
    )
    assert_db(free, [-38.69, -39.10, -39.24, -39.02, -38.11, -36.49])
    noise = np.sqrt([1e-5, 1e-3, 1e-2, 1e-1])
    delta = thresholds.for_step(32, 1.0, 2**-7, noise, DRIFT)
    np.testing.assert_allclose(delta, [0.16, 1.05, 1.81, 2.51], atol=0.01)
    settled = lms.misalignment(moments.clipped(32, 1.0, delta), 2**-7, noise, DRIFT)
    assert_db(settled, [-44.97, -38.67, -31.27, -22.76])
    # These four were simulated, not predicted.
    assert_db(lms.least_misalignment(CLIPPED, noise, DRIFT), [-47.34, -39.24, -34.46, -29.62], 0.25)
    online = thresholds.from_error(32, 1.0, 2**-7, noise, lms.mse(CLIPPED, settled, noise))
    np.testing.assert_allclose(online, delta, rtol=0.02)
    assert thresholds.for_misalignment(32, 1.0, 2**-8, NOISE, 10**-4.477) == pytest.approx(1.5, abs=0.01)


@pytest.mark.parametrize(
    ("direction", "delay", "expected", "bounds"),
    [
        (PLAIN, 8, -33.93, [0.0400, 0.0420]),
        (PLAIN, 32, -31.21, [0.0204, 0.0246]),
        (CLIPPED, 8, -35.42, [0.0536, 0.0557]),
        (CLIPPED, 32, -33.94, [0.0289, 0.0341]),
    ],
)
def test_adaptation_delay(direction, delay, expected, bounds):
    assert_db(lms.misalignment(direction, 2**-6, NOISE, delay=delay), expected)
    assert [lms.safe_step(direction, delay), lms.max_step(direction, delay)] == pytest.approx(
        bounds, abs=1e-4
    )


def test_rounding():
    def settle(noise=NOISE, drift=0.0):
        return lms.misalignment(CLIPPED, 2**-8, noise, drift)

    units = np.exp2([-14, -12])
    assert_db(settle(drift=rounding.drift_with_rounding(0.0, units, SHARE)), [-42.60, -41.46])
    assert_db(settle(drift=rounding.drift_with_shared_floor(0.0, units, SHARE)), [-42.35, -39.06])
    assert_db(settle() + rounding.truncation_bias(CLIPPED, 2**-8, units / 4, SHARE), [-38.68, -28.67])
    assert_db(settle(rounding.noise_with_rounding(NOISE, np.exp2([-5, -4]))), [-42.35, -41.46])
    assert_db(
        rounding.coefficient_misalignment(settle(), 32, np.exp2([-9, -8, -6])), [-41.93, -40.24, -28.85]
    )


def test_clipped_rls():
    rms, nu = np.array([1, 0.25, 4, 1, 1]), np.exp2([-9, -9, -9, -6, -4])
    assert_db(lms.misalignment(rls.clipped(16, rms), nu, NOISE), [-46.16, -40.22, -51.86, -36.33, -25.10])
    matched = rls.clipped(16, rms, gain=rls.matched_gain(rms))
    assert_db(lms.misalignment(matched, nu, NOISE), [-47.06, -35.02, -59.10, -37.39, -27.92])
    bounds = lms.max_step(rls.clipped(16, np.array([1, 4, 16])))
    np.testing.assert_allclose(bounds, [0.083, 0.021, 0.0052], rtol=0.02)
    forms = rls.plain(32, 1.0), rls.clipped(32, 1.0, 0.0), rls.clipped(32, 1.0)
    settled = [lms.misalignment(form, 2**-8, NOISE, np.array([0, DRIFT])) for form in forms]
    assert_db(settled, [[-41.74, -39.55], [-40.71, -38.52], [-39.82, -38.50]])


def test_best_settings_of_clipped_rls():
    assert lms.best_step(rls.clipped(16, 1.0), NOISE, DRIFT) == pytest.approx(0.00226, abs=1e-5)
    assert_db(lms.least_misalignment(rls.clipped(16, 1.0), NOISE, DRIFT), -42.38)
    noise = np.sqrt([1e-5, 1e-3, 1e-2])
    delta = thresholds.for_forgetting(16, 1.0, 2**-8, noise, DRIFT)
    np.testing.assert_allclose(delta, [1.53, 0.32, 0.05], atol=0.01)
    assert_db(lms.misalignment(rls.clipped(16, 1.0, delta), 2**-8, noise, DRIFT), [-48.74, -41.93, -33.63])


@pytest.mark.parametrize(
    ("pole", "drift", "expected"),
    [(0.5, 0, [-48.48, -44.16]), (0.9, 0, [-45.79, -36.73]), (0.9, DRIFT, [-32.34, -35.50])],
)
def test_coloured_input(pole, drift, expected):
    update = coloured.clipped(coloured.autoregressive_covariance(16, pole), 0.612)
    forms = update, update.decorrelated()
    assert_db([np.trace(coloured.weight_covariance(form, 2**-9, NOISE, drift)) for form in forms], expected)


def test_coloured_mode_spread_and_delay_bound():
    update = coloured.clipped(coloured.autoregressive_covariance(16, 0.9), 0.612)
    rates = [coloured.modes(form)[0] for form in (update, update.decorrelated())]
    assert [rate.max() / rate.min() for rate in rates] == pytest.approx([187, 3.7], rel=0.02)
    colour = np.linalg.eigvalsh(coloured.autoregressive_covariance(32, 0.9)).max()
    assert lms.safe_step(CLIPPED, np.array([8, 32]), colour) == pytest.approx([0.0114, 0.0032], rel=0.02)


@pytest.mark.parametrize(
    ("process", "order", "inputs", "left", "curve", "steady", "best"),
    [
        (
            autoregressive(0.95),
            1,
            [30.87, 0.0346, 0.830],
            0.154,
            [-12.87, -23.36],
            [-27.02, -37.94, -24.20, -27.80],
            [0.478, -23.78],
        ),
        (
            ARMA,
            2,
            [33.68, 0.0322, 2.437],
            0.204,
            [-11.78, -18.41],
            [-24.33, -35.93, -21.44, -28.42],
            [0.399, -21.90],
        ),
    ],
)
def test_apde_from_a_record(process, order, inputs, left, curve, steady, best):
    record = process.generate(np.random.default_rng(0), 1_000_000, process.gain)
    found = projection.measure(record, 32, order)
    assert [found.energy, found.inverse_energy, found.noise_gain - 1] == pytest.approx(inputs, rel=0.02)
    assert projection.mean_error(found, 0.1, 600).mean() == pytest.approx(left, abs=0.003)
    assert_db(
        projection.learning_curve(found, 0.1, NOISE, DRIFT, samples=np.array([500, 1000]))[1], curve, 0.2
    )
    powers = [
        projection.direction_error(found, 0.1, NOISE, DRIFT),
        projection.misalignment(found, 0.1, NOISE, DRIFT),
        projection.direction_error(found, 1.0, NOISE, DRIFT),
        projection.mse(found, 0.1, NOISE, DRIFT),
    ]
    assert_db(powers, steady, 0.2)
    step = projection.best_step(found, NOISE, 1e-3)
    assert step == pytest.approx(best[0], abs=0.005)
    assert_db(projection.direction_error(found, step, NOISE, 1e-3), best[1], 0.2)


def test_apde_without_a_record():
    statistics = projection.autoregressive(32, 1, 1.0, (0.95,))
    assert_db(projection.direction_error(statistics, 0.1, NOISE, DRIFT), -26.98, 0.4)
