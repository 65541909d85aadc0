"""The bit-exact models against the float ones, and under inputs meant to break them."""

import numpy as np
import pytest
from scipy import ndimage

import golden
import rtl
from golden import Spec
from golden.theory.conditions import Conditions
from golden.theory.forecast import forecast
from tests.golden.signals import (
    NOISE_RMS,
    echo,
    hostile_mix,
    identification,
    on_grid,
    power_db,
    random_plant,
)

TAPS = 32
LEVELS = (0.02, 0.1, 0.25)


def both_engines(spec, x, d):
    return [golden.run(spec, x, d, engine=engine).e for engine in ("float", "fixed")]


def samples_to_reach(level, e):
    """When the error power, smoothed, first falls to ``level`` after its peak."""
    curve = ndimage.uniform_filter1d(e**2, 200)
    peak = curve[: len(e) // 2].argmax()
    return peak + np.flatnonzero(curve[peak:] <= level)[0]


def assert_tracks_float(algorithm, x):
    rng = np.random.default_rng(1)
    x = on_grid(x)
    d = on_grid(echo(x, random_plant(rng, TAPS), rng))
    exact, fixed = both_engines(golden.tune(x, d, algorithm=algorithm, taps=TAPS), x, d)
    half = len(x) // 2
    assert power_db(fixed[half:]) == pytest.approx(power_db(exact[half:]), abs=0.5)
    assert power_db(fixed[half:]) < power_db(d) - 15
    settled = 2 * np.mean(exact[half:] ** 2)
    assert samples_to_reach(settled, fixed) == pytest.approx(samples_to_reach(settled, exact), rel=0.2)


@pytest.mark.parametrize("rms", LEVELS)
@pytest.mark.parametrize("pole", [0, 0.95])
@pytest.mark.parametrize("algorithm", golden.HARDWARE)
def test_default_widths_track_float_on_noise(algorithm, pole, rms):
    assert_tracks_float(algorithm, identification(TAPS, 60_000, pole=pole, rms=rms)[0])


@pytest.mark.parametrize("rms", LEVELS)
@pytest.mark.parametrize("algorithm", golden.HARDWARE)
def test_default_widths_track_float_on_speech(speech, algorithm, rms):
    assert_tracks_float(algorithm, speech * rms / speech.std())


@pytest.mark.parametrize("algorithm", ["lms", "clms"])
def test_wide_words_close_in_on_float(algorithm):
    x, d = (on_grid(signal, 24) for signal in identification(8, 3000)[:2])
    spec = golden.tune(algorithm=algorithm, taps=8, data_width=24, weight_width=56, coefficient_width=48)
    exact, fixed = both_engines(spec, x, d)
    assert np.abs(fixed - exact).max() < 2 * 2.0**-23


@pytest.mark.parametrize("algorithm", golden.HARDWARE)
def test_defaults_recover_from_ten_million_hostile_samples(algorithm):
    model = golden.Filter(golden.tune(algorithm=algorithm, taps=TAPS))
    for name, x, d in hostile_mix(TAPS, passage=90_000, recovery=30_000, rounds=14):
        e = model.process(x, d).e
        assert power_db(e[-3000:]) < 20 * np.log10(NOISE_RMS) + 3, f"after {name}, at {model.samples}"
    assert model.samples >= 1e7


@pytest.mark.parametrize("algorithm", ["lms", "clms"])
def test_lookahead_core_learns_like_the_undelayed_algorithm_at_half_the_bound(algorithm):
    plain = golden.tune(algorithm=algorithm, taps=TAPS)
    step = forecast(plain, Conditions(0.1, NOISE_RMS)).max_step / 2
    options = {"algorithm": algorithm, "taps": TAPS, "threshold": plain.threshold, "step": step}
    ahead = rtl.fill_pipeline(lambda lookahead: Spec(**options, lookahead=lookahead))
    curves = np.zeros((2, 1200))
    for seed in range(40):
        x, d = map(on_grid, identification(TAPS, 1200, seed=seed)[:2])
        curves[0] += golden.run(Spec(**options), x, d, engine="float").e ** 2
        curves[1] += golden.run(ahead, x, d).e ** 2
    undelayed, core = 10 * np.log10(curves.reshape(2, -1, 20).mean(axis=2))
    assert np.abs(core - undelayed).max() < 0.3
    assert core[-1] < core[1] - 35


def test_line_case_defaults(line_case):
    x, d = map(on_grid, line_case)
    for algorithm, goal in {"nlms": 39, "lms": 25, "clms": 25}.items():
        spec = golden.tune(x, d, algorithm=algorithm, taps=128)
        exact, fixed = (golden.erle_db(d, e) for e in both_engines(spec, x, d))
        assert fixed >= goal and fixed == pytest.approx(exact, abs=0.5), algorithm


def median_over_noise(speech, echo_path, rms, measure):
    x = on_grid(speech * rms / speech.std())
    return np.median(
        [measure(x, on_grid(echo(x, echo_path, np.random.default_rng(seed)))) for seed in range(5)]
    )


def test_apde_cancels_line_echo_within_a_second(speech, echo_path):
    spec = Spec(algorithm="apde", taps=128, order=1, step=0.5, regularization=128e-4)

    def early_erle(x, d):
        return golden.erle_db(d[:8000], golden.run(spec, x[:8000], d[:8000]).e)

    assert median_over_noise(speech, echo_path, 0.088, early_erle) > 37


@pytest.mark.parametrize("rms", [0.132, 0.088, 0.022])
def test_nclms_follows_the_level_like_nlms(speech, echo_path, rms):
    def erle(algorithm, regularization):
        spec = Spec(algorithm=algorithm, taps=128, step=0.5, regularization=128 * regularization)
        return median_over_noise(
            speech, echo_path, rms, lambda x, d: golden.erle_db(d, golden.run(spec, x, d).e)
        )

    assert erle("nclms", 1e-2) > erle("nlms", 1e-4) - 3
