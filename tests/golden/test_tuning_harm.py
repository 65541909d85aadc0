"""The defaults do no harm: on mixes whose parts are known, at other levels, and in long runs."""

import re
from dataclasses import replace

import numpy as np
import pytest
import soundfile

from golden import CATALOGUE, HARDWARE, Spec, erle_db, run, tune
from golden.metrics import decibels
from golden.theory.passages import powers
from golden.tuning.safety import long_run_warning, remedy, safe_levels
from golden.voice import talker
from tests.golden.signals import (
    clicks,
    coloured,
    echo,
    heartbeat,
    ordinary_inputs,
    random_plant,
    under_hum,
)

INPUTS = ordinary_inputs(24_000)
PERIODIC = ("chord", "hum with harmonics", "ECG")
"""The ordinary inputs that the datasheet of a clipped or signed form names."""

CLIPPED = [name for name in HARDWARE if CATALOGUE[name].ternary]
PIPELINED = [(name, 20) for name in HARDWARE if CATALOGUE[name].takes("delay")]
ALL_CORES = [(name, None) for name in HARDWARE] + PIPELINED


def pair(x, taps=32, noise_rms=3e-4):
    rng, x = np.random.default_rng(1), np.clip(x, -1, 1)
    return x, np.clip(echo(x, random_plant(rng, taps), rng, noise_rms), -1, 1)


def ends_louder(spec, x, d):
    e, ending = run(spec, x, d).e, slice(-len(d) // 5, None)
    return not min(erle_db(d, e), erle_db(d[ending], e[ending])) > -0.1


def kept_db(spec, x, d, wanted):
    """The wanted signal over all that is added to it or taken from it."""
    return erle_db(wanted, run(spec, x, d).e - wanted)


def best_kept_db(x, d, wanted):
    return max(kept_db(tune(x, step=2.0**-k), x, d, wanted) for k in range(4, 14))


def wanted_mixes():
    rng = np.random.default_rng(0)
    voice, pulse, rumble = talker(rng, 60_000), heartbeat(rng, 30_000), coloured(rng, 60_000, 0.98, 0.03)
    noise = coloured(rng, 60_000, 0.5, 0.1)
    return {
        "speech under hum": (*under_hum(voice, 8000), voice),
        "ECG under hum": (*under_hum(pulse, 1000), pulse),
        "rumble under noise": (noise, echo(noise, random_plant(rng, 32), rng, 0) + rumble, rumble),
    }


@pytest.mark.parametrize("name", ["speech under hum", "ECG under hum", "rumble under noise"])
def test_the_wanted_signal_is_kept_nearly_as_well_as_by_the_best_step(name):
    x, d, wanted = wanted_mixes()[name]
    assert kept_db(tune(x, d), x, d, wanted) > max(best_kept_db(x, d, wanted) - 5, 15)


@pytest.mark.parametrize("algorithm", HARDWARE)
def test_every_algorithm_keeps_speech_under_hum(algorithm):
    x, d, wanted = wanted_mixes()["speech under hum"]
    assert kept_db(tune(x, d, algorithm=algorithm), x, d, wanted) > 23


def test_recorded_speech_under_hum(speech):
    x, d = under_hum(speech, 8000)
    assert kept_db(tune(x, d), x, d, speech) > best_kept_db(x, d, speech) - 5


def loudest_window_db(spec, x, d, length):
    e = run(spec, x, d).e
    return decibels(np.max(powers(e, length) / powers(d, length)))


@pytest.mark.parametrize("algorithm", HARDWARE)
def test_a_near_talker_alone_is_never_made_louder(algorithm):
    rng = np.random.default_rng(0)
    x, d = coloured(rng, 40_000, 0.9, 4e-4), talker(rng, 40_000, rms=0.1) + rng.normal(0, 2e-4, 40_000)
    assert loudest_window_db(tune(x, d, algorithm=algorithm, taps=64), x, d, 800) < 3


def test_a_recorded_near_talker_alone_is_never_made_louder(shared_data):
    x, d = soundfile.read(shared_data / "echo/near_only.flac")[0].T
    assert loudest_window_db(tune(x, d, taps=2048), x, d, 1600) < 3


@pytest.mark.parametrize(("algorithm", "delay"), ALL_CORES)
def test_with_no_recordings_every_colour_is_stable_to_an_rms_of_a_fifth(algorithm, delay):
    for taps in (5, 48):
        spec = tune(algorithm=algorithm, taps=taps, delay=delay)
        levels = safe_levels(spec)
        assert (levels.loudest_rms or 1) >= 0.2
        names = [name for name in INPUTS if not (levels.unstable_inputs and name in PERIODIC)]
        runs = [(name, rms) for name in names for rms in (0.05, 0.2)]
        assert not [(name, rms) for name, rms in runs if ends_louder(spec, *pair(rms * INPUTS[name], taps))]


@pytest.mark.parametrize(("algorithm", "delay"), PIPELINED)
def test_with_no_recordings_loud_recorded_speech_is_stable(speech, algorithm, delay):
    assert not ends_louder(tune(algorithm=algorithm, delay=delay), *pair(0.2 * speech / speech.std()))


@pytest.mark.parametrize(("algorithm", "delay"), ALL_CORES)
def test_with_recordings_every_colour_is_stable_12_db_up(algorithm, delay):
    for name, unit in INPUTS.items():
        x, d = pair(unit * min(0.05, 0.24 / np.abs(unit).max()), 24)
        spec = tune(x, d, algorithm=algorithm, taps=24, delay=delay)
        assert erle_db(d, run(spec, x, d).e) > 0.2, name
        assert not ends_louder(spec, 4 * x, 4 * d), name
        assert (safe_levels(spec, x, d).loudest_rms or 1) > 3.9 * x.std(), name


@pytest.mark.parametrize("algorithm", CLIPPED)
def test_clipped_forms_still_cancel_speech_12_db_up(algorithm):
    x, d = pair(talker(np.random.default_rng(7), 60_000, rms=0.02), 24, noise_rms=1e-4)
    assert erle_db(4 * d, run(tune(x, d, algorithm=algorithm, taps=24), 4 * x, 4 * d).e) > 14


@pytest.mark.parametrize("algorithm", ["lms", "clms", "sign-data", "crls"])
def test_the_line_is_stable_12_db_up_where_it_clips(line_case, algorithm):
    spec = tune(*line_case, algorithm=algorithm, taps=128)
    assert not ends_louder(spec, *np.clip(4 * np.array(line_case), -1, 1))


@pytest.mark.parametrize("recorded", [False, True])
@pytest.mark.parametrize("noise_rms", [1e-3, 3e-3, 1e-2])
def test_rls_does_not_fit_the_noise_between_clicks(recorded, noise_rms):
    x, d = pair(clicks(np.random.default_rng(0), 40_000), noise_rms=noise_rms)
    assert erle_db(d, run(tune(*[x, d] * recorded, algorithm="rls"), x, d).e) > 0.5


def assert_holds_when_looped(algorithm, lead, taps):
    x, d = pair(np.resize(lead, 600_000), taps)
    spec = tune(x[:20_000], d[:20_000], algorithm=algorithm, taps=taps)
    assert long_run_warning(spec, x[:20_000], d[:20_000]) is None
    assert erle_db(d, run(spec, x, d).e) > 3
    return spec


@pytest.mark.parametrize("algorithm", CLIPPED)
def test_clipped_forms_hold_on_a_looped_heartbeat(algorithm):
    assert_holds_when_looped(algorithm, heartbeat(np.random.default_rng(0), 2500, 250), 48)


@pytest.mark.parametrize("algorithm", CLIPPED)
def test_clipped_forms_hold_on_a_looped_recorded_lead(shared_data, algorithm):
    lead = np.loadtxt(shared_data / "columns/daisy_foetal_ecg.dat")[:, 6]
    assert_holds_when_looped(algorithm, lead / (2 * np.abs(lead).max()), 32)


PULSES = np.resize([0.6, -0.2, -0.2], 6000)


def test_leakage_is_added_only_against_a_growing_mode_and_only_to_a_default_step():
    assert assert_holds_when_looped("sign-data", PULSES, 3).leakage
    assert not tune(PULSES, algorithm="sign-data", taps=3, step=0.001).leakage
    assert not tune(0.1 * INPUTS["speech"], algorithm="sign-data").leakage


def followed(advice, spec):
    """The Spec that a user gets who types the advice over the options that they had."""
    used, _, dropped = advice.removeprefix("use ").partition(", without")
    options = {name: value for name, value in spec.options().items() if not name.endswith("width")}
    for name, value in re.findall(r"--([a-z-]+) (\S+)", used):
        options[name.replace("-", "_")] = (
            value if name == "algorithm" else float(value) if "." in value or "e" in value else int(value)
        )
    for name in re.findall(r"--([a-z-]+)", dropped):
        del options[name.replace("-", "_")]
    return Spec(**options)


@pytest.mark.parametrize(
    ("spec", "x", "says"),
    [
        (Spec(algorithm="lms", step=8.0), 0.1 * INPUTS["speech"], "--step"),
        (Spec(algorithm="nlms", step=1.0, regularization=1e-3, delay=20), 0.1 * INPUTS["hum"], "--step"),
        (Spec(algorithm="sign-data", taps=3, step=0.001), PULSES, "--leakage"),
        (Spec(algorithm="sign-data", taps=3, step=0.001, lookahead=4), PULSES, "--algorithm nlms"),
    ],
)
def test_a_remedy_works_when_it_is_typed(spec, x, says):
    x, d = pair(x, spec.taps)
    assert ends_louder(spec, x, d) or long_run_warning(spec, x, d)
    advice = remedy(spec, x, d)
    assert says in advice
    assert not ends_louder(followed(advice, spec), *pair(np.resize(x, 300_000), spec.taps))


def test_a_step_just_past_the_bound_is_found_by_looping_a_short_recording():
    x, d = pair(np.full(1000, 0.5), 1)
    spec = Spec(algorithm="lms", taps=1, step=0.125, delay=50)
    assert erle_db(d - d.mean(), run(spec, x, d).e) < 0 and np.abs(run(spec, x, d).e).max() < 2 * d.max()
    assert "over and over" in long_run_warning(spec, x, d)
    assert long_run_warning(replace(spec, step=0.0625), x, d) is None


def test_the_datasheet_names_the_level_at_which_the_filter_fails():
    spec = tune(algorithm="lms", delay=8)
    loudest = safe_levels(spec).loudest_rms
    assert f"rms of {loudest:.2g}" in safe_levels(spec).sentences()[0]
    assert not ends_louder(spec, *pair(loudest * INPUTS["hum"]))
    assert ends_louder(spec, *pair(4 * loudest * INPUTS["hum"]))
    assert safe_levels(tune()).loudest_rms is None
    assert "heartbeat" in safe_levels(tune(algorithm="clms")).sentences()[-1]
