import json

import numpy as np
import pytest
from scipy import signal

from golden import CATALOGUE, RequestError, run, tune
from golden.scenarios import SCENARIOS
from golden.theory.conditions import decibels
from synth.__main__ import main
from synth.commands.predict import describe, predict

UNIT_LEVELS = "--input-rms 1 --noise-rms 0.0316228"
TONE = 0.5 * np.sin(0.3 * np.arange(8000))


def printed(capsys, options):
    assert main(["predict", "--json", *options.split()]) == 0
    return json.loads(capsys.readouterr().out)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("--algorithm clms --step 0.00390625 --threshold 0.612", -42.69),
        ("--algorithm clms --step 0.015625 --threshold 0.612 --delay 32", -33.94),
        ("--algorithm lms --step 0.00390625 --drift-rms 1e-4", -39.55),
        ("--algorithm nlms --step 0.125", -41.48),
        ("--algorithm mmax --step 0.00390625 --updates 8 --drift-rms 1e-4", -38.90),
        ("--algorithm sequential --step 0.00390625 --stride 4 --drift-rms 1e-4", -36.15),
        ("--algorithm sign-sign --step 0.0001220703125", -39.92),
        ("--algorithm rls --forgetting 0.99609375", -41.74),
        ("--algorithm crls --taps 16 --forgetting 0.998046875 --gain 1 --threshold 0.612", -46.16),
    ],
)
def test_the_command_prints_the_reference_values(capsys, options, expected):
    assert printed(capsys, f"{UNIT_LEVELS} {options}")["misalignment_db"] == pytest.approx(expected, abs=0.05)


def test_the_command_takes_a_complex_filter_and_says_what_a_call_leaves_out(capsys):
    # 32 mu sz^2 / (2 - 33 mu), where a real filter would have 34.
    expected = decibels(32 * 2**-6 * 1e-3 / (2 - 33 * 2**-6))
    result = printed(capsys, f"{UNIT_LEVELS} --algorithm lms --complex --step 0.015625")
    assert result["misalignment_db"] == pytest.approx(expected, abs=0.01)
    assert (
        "not the near voice" in printed(capsys, "--scenario call --step 0.5 --regularization 1")["notes"][-1]
    )


def test_best_settings_appear_only_with_drift(capsys):
    clipped_rls = f"{UNIT_LEVELS} --algorithm crls --taps 16 --gain 1"
    assert 1 - printed(capsys, f"{clipped_rls} --drift-rms 1e-4")["best_forgetting"] == pytest.approx(
        0.00226, rel=0.01
    )
    assert "best_forgetting" not in printed(capsys, clipped_rls)


@pytest.mark.parametrize(
    ("options", "x", "stable", "reason"),
    [
        ({"algorithm": "lms", "step": 8.0}, None, False, "diverges"),
        ({"algorithm": "clms", "step": 0.625}, None, True, "hold only"),
        ({"algorithm": "clms", "threshold": 0.4}, None, True, "pass the threshold"),
        ({"algorithm": "nlms", "taps": 2}, None, True, "more than 2 taps"),
        ({"algorithm": "nlms", "leakage": 0.001}, None, True, "leakage"),
        ({"algorithm": "rls", "forgetting": 1.0}, None, True, "no steady state"),
        ({"variable_step": True}, None, True, "sets the step from the signals"),
        ({"constellation": "pam4"}, None, True, "an equaliser's error"),
        ({"constellation": "pam4", "algorithm": "lms", "step": 8.0}, None, False, "an equaliser's error"),
        ({"algorithm": "ap"}, None, True, "no closed form"),
        ({"algorithm": "rls"}, TONE, True, "p-limit"),
        ({"algorithm": "sign-error"}, SCENARIOS["ar"].generate(1).x, True, "white Gaussian"),
        ({"algorithm": "sign-data", "step": 1e-4}, np.resize([0.6, -0.2, -0.2], 3000), False, "at any step"),
    ],
)
def test_outside_the_range_there_is_a_reason_and_no_figure(options, x, stable, reason):
    result = predict(tune(x, **options), x=x)
    assert (result["valid"], result["stable"]) == (False, stable)
    assert reason in result["notes"][0]
    assert "dB" not in describe(result)


def test_a_tone_has_an_error_but_no_misalignment():
    result = predict(tune(TONE, algorithm="lms"), x=TONE)
    assert result["misalignment_db"] is None
    assert "about -60 dB" in describe(result)


@pytest.mark.parametrize("algorithm", ["lms", "clms", "nlms", "apde", "rls", "crls"])
def test_the_error_on_speech_is_close_and_marked_approximate(speech, echo_path, algorithm):
    x = np.tile(speech, 4)
    d = signal.lfilter(echo_path, 1, x) + np.random.default_rng(0).normal(0, 1e-3, len(x))
    spec = tune(speech, algorithm=algorithm, taps=64)
    result, e = predict(spec, x=speech), run(spec, x, d, engine="float").e
    assert result["approximate"]
    assert result["mse_db"] == pytest.approx(decibels(np.mean(e[-len(speech) :] ** 2)), abs=1.5)


def test_too_narrow_a_weight_is_named_with_the_width_needed():
    result = predict(tune(algorithm="lms", step=2**-7, weight_width=16))
    assert result["fixed_mse_db"] is None
    assert "--weight-width 16" in result["notes"][0]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("algorithm", CATALOGUE)
def test_extreme_requests_give_valid_json(algorithm):
    rng = np.random.default_rng(0)
    for taps in (1, 2, 7, 128):
        for input_rms in (1e-12, 0.1, 1e6):
            spec = tune(input_rms=input_rms, algorithm=algorithm, taps=taps)
            noise_rms, drift_rms = rng.choice([0, 1e-12, 1e-3, 1e6], 2)
            result = predict(spec, input_rms=input_rms, noise_rms=noise_rms, drift_rms=drift_rms)
            assert json.loads(json.dumps(result, allow_nan=False))["spec"]["taps"] == taps


@pytest.mark.parametrize(
    ("levels", "cause"),
    [
        ({"x": np.zeros(5000)}, "silent"),
        ({"x": TONE[:100]}, "100 samples"),
        ({"noise_rms": -1.0}, "noise-rms"),
    ],
)
def test_refusals(levels, cause):
    with pytest.raises(RequestError, match=cause):
        predict(tune(), **levels)
