import re

import numpy as np
import pytest
import soundfile
from scipy import linalg, signal

import golden
from golden import voice
from golden.spec import RequestError, Spec
from synth.analysis.diagnosis import EXCERPT_SAMPLES, Diagnosis
from synth.analysis.levels import colour
from synth.analysis.problems import problems, warnings_for
from synth.analysis.wiener import Wiener
from synth.search.summary import Findings

PLANT = np.array([0.1, -0.2, 0.5, 0.3, -0.15, 0.1, -0.08, 0.05])
NLMS = Spec(taps=32, step=0.5, regularization=3e-3)


def pair(delay=0, samples=12000, pole=0.8, noise=1e-4):
    rng = np.random.default_rng(delay % 7)
    x = signal.lfilter([1], [1, -pole], rng.normal(0, 0.05, samples))
    return x, np.roll(signal.lfilter(PLANT, 1, x), delay) + rng.normal(0, noise, samples)


def kinds(x, d):
    return [problem.kind for problem in problems(Diagnosis(x, d))]


@pytest.mark.parametrize("delay", [0, 37, 2000])
def test_finds_the_lag_and_extent_of_a_clean_response(delay):
    x, d = pair(delay)
    d[:delay] = 0
    diagnosis = Diagnosis(x, d)
    assert diagnosis.lag_samples == delay + 2
    assert (diagnosis.response.start, diagnosis.response.taps) == (delay, len(PLANT))
    assert diagnosis.ceiling_db == pytest.approx(20 * np.log10(d[6000:].std() / 1e-4), abs=0.3)
    assert problems(diagnosis) == []


@pytest.mark.parametrize("taps", [1, 3, 6])
def test_a_fixed_filter_is_the_least_squares_one_at_the_best_delay(taps):
    x, d = pair(delay=5)

    def brute_force(delay):
        rows = linalg.toeplitz(np.pad(x, (delay, 0))[: len(x)], np.zeros(taps))
        return golden.erle_db(d, d - rows @ np.linalg.lstsq(rows, d)[0])

    best = max(range(20), key=brute_force)
    fit = Wiener(x[np.newaxis], d, lag=7, max_taps=64).fit(taps)
    assert fit.start == best
    assert fit.erle_db == pytest.approx(brute_force(best), abs=0.1)


def test_a_late_reference_is_named_with_a_delay_that_cures_it():
    x, d = pair(delay=-10)
    diagnosis = Diagnosis(x, d)
    assert diagnosis.lag_samples == -8
    assert kinds(x, d) == ["late"]
    assert 10 <= diagnosis.lateness <= 20
    assert kinds(x, np.roll(d, diagnosis.lateness)) == []


def test_a_response_that_only_starts_early_is_late_too():
    assert kinds(*pair(delay=-1)) == ["late"]


@pytest.mark.parametrize(("ppm", "trend"), [(40, "grows"), (-300, "shrinks")])
def test_measures_clock_drift(ppm, trend):
    rng = np.random.default_rng(1)
    frequencies, phases = rng.uniform(0.05, 2.5, (200, 1)), rng.uniform(0, 2 * np.pi, (200, 1))
    times = np.arange(30000)
    x, d = (
        0.005 * np.sin(frequencies * t + phases).sum(axis=0) for t in (times, times * (1 - ppm / 1e6) - 30)
    )
    findings = Findings.of(Diagnosis(x, d))
    assert findings.drift_ppm == pytest.approx(abs(ppm), rel=0.03)
    assert (findings.lag_trend, findings.lag_jump) == (trend, None)
    assert findings.fixed_filters[-1].erle_without_drift_db > findings.fixed_filters[-1].erle_db + 10


def test_a_real_device_drifts_and_its_frozen_weights_cancel_nothing(shared_data):
    x, d = (soundfile.read(shared_data / "echo" / f"aec_farend_{name}.wav")[0][:173920] for name in "xd")
    diagnosis = Diagnosis(x, d)
    assert diagnosis.lag_samples == 566
    assert 110 <= abs(diagnosis.drift) * 1e6 <= 140
    spec = Spec(taps=1024, x_delay=502, step=0.5, regularization=0.1024)
    run = golden.run(spec, x, d, engine="float")
    (warning,) = warnings_for(x, d, spec, golden.erle_db(d, run.e), run.weights)
    assert "126 ppm" in warning
    assert "frozen the ERLE is -1.6 dB" in warning


def test_an_offset_is_named_unless_it_is_blocked(line_case):
    x, d = line_case
    assert warnings_for(x, d, NLMS, 20.0) == []
    (warning,) = warnings_for(x, d + 0.01, NLMS, 9.2)
    assert "0.01 in d" in warning
    assert warnings_for(x, d + 0.01, Spec(**NLMS.options() | {"dc_block": True}), 20.0) == []


def test_an_offset_that_passes_through_the_response_is_no_problem():
    x, d = pair()
    assert kinds(x + 0.1, d + 0.1 * PLANT.sum()) == []
    assert kinds(x + 0.1, d) == ["offset"]


def test_clipping_is_found_below_full_scale_but_not_in_a_binary_sequence():
    x, d = pair()
    assert kinds(x, d.clip(-0.12, 0.12)) == ["clipping"]
    binary = np.sign(pair(pole=0)[0]) / 2
    assert kinds(binary, signal.lfilter(PLANT, 1, binary)) == []


def test_low_level_unrelated_signals_and_tones():
    x, d = pair()
    assert kinds(x / 300, d / 300) == ["level", "level"]
    assert kinds(x, pair(delay=1)[1]) == ["unrelated"]
    tone = 0.3 * np.sin(0.3 * np.arange(len(x)))
    assert kinds(tone, np.roll(tone, 3) + x / 10) == []


@pytest.mark.parametrize("period", [97.3, 200, 394.7])
def test_a_periodic_reference_gets_the_nearest_of_its_lags(period):
    pulses = np.exp(-(((np.arange(10000) % period - 30) / 4) ** 2)) / 2
    x_noise, d_noise = np.random.default_rng(0).normal(0, 2e-3, (2, len(pulses)))
    diagnosis = Diagnosis(pulses + x_noise, np.roll(pulses, 5) / 2 + d_noise)
    assert diagnosis.lag_samples == pytest.approx(5, abs=1)
    assert problems(diagnosis) == []


def test_a_second_echo_far_behind_the_first_counts():
    x, d = pair(samples=24000)
    response = Diagnosis(x, d + np.pad(d, (1500, 0))[: len(d)] / 2).response
    assert response.start + response.taps == pytest.approx(1500 + len(PLANT), abs=20)


def test_the_dc_blocker_restores_what_an_offset_takes(line_case):
    x, d = line_case
    options = {"taps": 128, "step": 0.5, "regularization": 0.0128}

    def left_db(offset, **more):
        return golden.erle_db(d, golden.run(Spec(**options, **more), x, d + offset).e)

    assert left_db(0.01) < left_db(0) - 15
    assert left_db(0.01, dc_block=True) > left_db(0) - 1


def test_colour_is_that_of_the_input_model():
    white, coloured = (colour(pair(pole=pole)[0]) for pole in (0, 0.9))
    assert coloured.prediction_gain_db == pytest.approx(-10 * np.log10(1 - 0.9**2), abs=0.5)
    assert white.eigenvalue_spread_db < 2 < 20 < coloured.eigenvalue_spread_db


def test_a_lag_outside_the_taps_is_named_with_the_delay_to_use():
    (warning,) = warnings_for(*pair(delay=500), Spec(taps=8, step=0.5, regularization=1e-3), 0.0)
    assert "--x-delay 500" in warning


def test_a_long_recording_is_studied_where_its_reference_is_active():
    x, d = (np.pad(signal, (2 * EXCERPT_SAMPLES, EXCERPT_SAMPLES)) for signal in pair(delay=9))
    assert Diagnosis(x, d).lag_samples == 11


@pytest.mark.parametrize("x", [np.zeros(1000), np.arange(10) / 10])
def test_too_little_signal_is_refused_but_is_no_warning(x):
    with pytest.raises(RequestError, match=r"constant|too few"):
        Diagnosis(x, x)
    assert warnings_for(x, x + 0.1, NLMS, None) == []


@pytest.mark.parametrize("cycles_a_sample", [50 / 48000, 50 / 8000, 0.05, 0.125, 0.25, 0.3333, 0.49])
@pytest.mark.parametrize("noise", [0, 3e-4])
def test_a_pure_tone_draws_no_warning(cycles_a_sample, noise):
    phases = 2 * np.pi * cycles_a_sample * np.arange(8000)
    d = 0.2 * np.sin(phases + 1) + np.random.default_rng(0).normal(0, noise, len(phases))
    assert warnings_for(0.3 * np.sin(phases), d, NLMS, 51.0) == []


def test_a_hum_far_under_a_voice_is_still_a_trace():
    hum = np.sin(2 * np.pi * 50 / 8000 * np.arange(32000))
    speech = voice.talker(np.random.default_rng(0), len(hum))
    assert kinds(0.3 * hum, speech + 0.004 * np.roll(hum, 20)) == []
    assert kinds(0.3 * hum, speech) == ["unrelated"]


@pytest.mark.parametrize(("rest", "sign"), [(0.0, 1), (0.0, -1), (-0.3, 1)])
@pytest.mark.parametrize("has_flat_top", [False, True])
def test_pulses_that_rest_at_an_extreme_are_not_clipped(rest, sign, has_flat_top):
    rng = np.random.default_rng(0)
    clicks = (rng.random(12000) < 0.005) * rng.uniform(0.2, 0.5, 12000)
    pulses = np.convolve(clicks, np.hanning(15), "same").clip(max=0.3 if has_flat_top else None)
    x = rest + sign * pulses
    assert "clipping" not in kinds(x, signal.lfilter(PLANT, 1, x) + rng.normal(0, 1e-4, len(x)))


def test_a_reference_that_was_clipped_after_its_echo_left_is_named():
    x, d = pair()
    assert kinds(x.clip(-0.2, 0.2), d) == ["clipping"]


@pytest.mark.parametrize(("sample", "before", "after"), [(6000, 40, 200), (2500, 300, 20), (9500, 50, 53)])
def test_a_jump_in_the_lag_is_named_and_not_taken_for_drift(sample, before, after):
    x, d = pair()
    d = np.where(np.arange(len(d)) < sample, np.roll(d, before), np.roll(d, after))
    diagnosis = Diagnosis(x, d)
    assert [problem.kind for problem in problems(diagnosis)] == ["jump"]
    assert (diagnosis.jump.before, diagnosis.jump.after) == (before + 2, after + 2)
    assert diagnosis.jump.sample == pytest.approx(sample, abs=20)


def test_two_echoes_of_one_strength_are_no_jump():
    x, d = pair()
    assert kinds(x, d + np.pad(d, (70, 0))[: len(d)]) == []


def test_the_advice_for_a_late_reference_silences_the_warning():
    x, d = pair(delay=-10)
    (warning,) = warnings_for(x, d, NLMS, 0.0)
    d_delay = int(re.search(r"--d-delay (\d+)", warning)[1])
    assert warnings_for(x, d, Spec(**NLMS.options() | {"d_delay": d_delay}), 40.0) == []


def test_one_signal_as_both_is_named_unless_it_is_delayed():
    x, _ = pair()
    assert "--x-delay" in warnings_for(x, x, NLMS, 90.0)[0]
    assert warnings_for(x, x, Spec(**NLMS.options() | {"x_delay": 1}), 4.0) == []


@pytest.mark.parametrize("is_complex", [False, True])
@pytest.mark.parametrize("references", [1, 3])
def test_finds_the_response_of_complex_signals_and_of_several_references(is_complex, references):
    rng = np.random.default_rng(references)

    def draw(*shape):
        return rng.normal(size=shape) + (1j * rng.normal(size=shape) if is_complex else 0)

    sources = signal.lfilter([0.02], [1, -0.5j if is_complex else -0.5], draw(references, 8000))
    x, plant = (np.eye(references) + 0.4) @ sources, draw(references, 6) / 4 + 0.2
    d = sum(signal.lfilter(np.pad(h, (30, 0)), 1, row) for h, row in zip(plant, x, strict=True))
    diagnosis = Diagnosis(x.T.squeeze(), d + 1e-4 * draw(8000))
    assert (diagnosis.response.start, diagnosis.response.taps) == (30, 6)
    np.testing.assert_allclose(diagnosis.response.weights, plant, atol=1e-3)
    assert problems(diagnosis) == []


@pytest.mark.parametrize("cycles_a_sample", [2e-5, -0.013])
def test_a_carrier_offset_is_named(cycles_a_sample):
    x = np.exp(2j * np.pi * np.random.default_rng(0).random(8000)) / 4
    turning = np.exp(2j * np.pi * cycles_a_sample * np.arange(len(x)))
    diagnosis = Diagnosis(x, signal.lfilter(np.pad(PLANT, (20, 0)), 1, x) * turning)
    assert [problem.kind for problem in problems(diagnosis)] == ["carrier"]
    assert diagnosis.carrier_offset == pytest.approx(cycles_a_sample, abs=1e-6)
    assert diagnosis.lag_samples == 22
