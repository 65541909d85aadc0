"""No goal is met by following the wanted signal, and the winner suits more than its one recording."""

import json
from pathlib import Path

import numpy as np
import pytest
import soundfile
from scipy import signal

import golden
from golden import voice
from golden.spec import Spec
from tests.synth.search.signals import PLANT, X, covers, echo_of, error_of, kept_share, late, noise

pytestmark = pytest.mark.usefixtures("no_tools")

SECONDS = np.arange(10000) / 1000
MAINS = 0.25 * np.sin(2 * np.pi * 50 * SECONDS)


def band_power(samples, low, high):
    hertz, power = signal.periodogram(late(samples), 1000, "hann")
    return power[(hertz > low) & (hertz < high)].sum()


def assert_hum_goes_and_heartbeat_stays(design, ecg):
    e = error_of(design(MAINS, ecg, "--sample-rate 1000"), MAINS, ecg)
    assert band_power(e, 49.3, 50.7) < 1e-3 * band_power(ecg, 49.3, 50.7)
    assert band_power(e, 2, 40) == pytest.approx(band_power(ecg, 2, 40), rel=0.1)


def test_a_recorded_heartbeat_survives_the_removal_of_hum(design, shared_data):
    assert_hum_goes_and_heartbeat_stays(
        design, np.loadtxt(shared_data / "noise" / "ecg_mains.dat")[1:] / 4096
    )


def test_a_synthetic_heartbeat_survives_the_removal_of_hum(design):
    since = (SECONDS % 0.83 - 0.3) / 0.012
    heartbeat = 0.2 * (1 - since**2) * np.exp(-(since**2) / 2)
    hum = 0.07 * np.sin(2 * np.pi * 49.96 * SECONDS + 1)
    assert_hum_goes_and_heartbeat_stays(design, 0.5 + heartbeat + hum + noise(1e-3, samples=10000))


def test_without_a_goal_a_coloured_wanted_signal_is_kept(design):
    x = signal.lfilter([1], [1, -0.8], noise(0.05, samples=20000))
    wanted = signal.lfilter([1], [1, -1.9, 0.93], noise(1e-3, 2, len(x)))
    d = echo_of(x, 0) + wanted
    summary = design(x, d, "")
    e = error_of(summary, x, d)
    assert summary["goal"]["erle_db"] <= summary["diagnosis"]["ceiling_db"]
    assert kept_share(e, wanted) == pytest.approx(1, abs=0.03)
    assert golden.erle_db(wanted, e - wanted) > 15


def test_a_goal_above_the_best_fixed_filter_is_not_met_by_following(design):
    x = signal.lfilter([1], [1, -0.99], noise(0.01, samples=12000))
    d = echo_of(x, 0) + signal.lfilter([1], [1, -1.9, 0.905], noise(1e-3, 2, len(x)))
    follower = Spec(taps=8, step=1.0, regularization=1e-4)
    goal_db = golden.erle_db(d, golden.run(follower, x, d).e) - 1
    summary = design(x, d, f"--algorithm nlms --erle {goal_db}", status=1)
    assert goal_db > summary["diagnosis"]["ceiling_db"] + 0.5
    assert summary["limited_by"] == "noise"
    assert summary["held_erle_db"] == pytest.approx(summary["diagnosis"]["ceiling_db"], abs=0.5)


@pytest.mark.parametrize("rate", [None, 21000], ids=["recorded", "call"])
def test_a_television_under_a_vacuum_cleaner_is_kept(design, shared_data, rate):
    x, d = soundfile.read(shared_data / "noise" / "vacuum.flac")[0].T
    e = error_of(design(x, d, "--algorithm nlms", rate=rate), x, d)
    # The path changes before sample 50,000. After that, least squares shows the television alone.
    rows = np.column_stack([np.roll(x, lag)[55000:] for lag in range(32)])
    television = d[55000:] - rows @ np.linalg.lstsq(rows, d[55000:])[0]
    assert kept_share(e[55000:], television) > 0.9


def test_without_a_goal_the_taps_cover_a_response_that_drifts(design):
    rng = np.random.default_rng(3)
    x = voice.talker(rng, 24000)
    room = rng.normal(0, 0.1, 150) * np.exp(-np.arange(150) / 60)
    d = signal.resample(echo_of(x, 300, room), 24003)[:24000]
    summary = design(x, d, "--algorithm nlms")
    assert summary["diagnosis"]["drift_ppm"] == pytest.approx(125, rel=0.1)
    assert covers(summary, 302, 430)


def test_without_a_goal_the_taps_cover_a_real_devices_response(design, shared_data):
    x, d = (soundfile.read(shared_data / "echo" / f"aec_farend_{name}.wav")[0][:173920] for name in "xd")
    assert covers(design(x, d, "--algorithm nlms --weight-width 30 --coefficient-width 18"), 560, 1500)


@pytest.mark.parametrize("source", ["synthetic", "shared"])
def test_the_taps_cover_an_echo_that_lies_far_under_the_near_talker(design, request, source):
    if source == "shared":
        x, d = soundfile.read(request.getfixturevalue("shared_data") / "echo" / "double_talk.flac")[0].T
    else:
        far, near = (voice.talker(np.random.default_rng(seed), 48000) for seed in (1, 2))
        x, d = far, echo_of(far, 1856, PLANT / 4) + near
    summary = design(x, d, "--algorithm nlms")
    assert covers(summary, 1858, 1858)
    assert golden.erle_db(d, error_of(summary, x, d) - d) > 10


@pytest.mark.parametrize("source", ["synthetic", "shared"])
def test_with_no_echo_there_is_no_search(design, request, source):
    if source == "shared":
        x, d = soundfile.read(request.getfixturevalue("shared_data") / "echo" / "near_only.flac")[0].T
    else:
        x, d = noise(4e-4, samples=32000), voice.talker(np.random.default_rng(0), 32000)
    summary = design(x, d, "", status=1, rate=16000)
    assert (summary["limited_by"], summary["candidates"], summary["spec"]) == ("unrelated", [], None)
    assert "no trace of x" in summary["printed"]
    assert not Path("design/spec.toml").exists()


@pytest.mark.parametrize(("goal_db", "status"), [(40, 0), (50, 1)])
def test_with_an_offset_the_goal_and_the_report_use_one_figure(design, goal_db, status):
    x = noise(0.1, samples=16000)
    d = echo_of(x) + 1 / 16
    summary = design(x, d, f"--erle {goal_db} --algorithm nlms", status)
    assert summary["spec"]["dc_block"]
    assert summary["meets_goal"] == (summary["held_erle_db"] >= goal_db)
    assert summary["held_erle_db"] <= summary["erle_db"] <= golden.erle_db(d, noise(3e-4, 1, len(d))) + 0.1


def test_one_file_as_both_signals_needs_a_delay_and_is_then_a_line_enhancer(command):
    tone = 0.2 * np.sin(0.3 * np.arange(8000))
    np.save("mix", mix := tone + noise(0.05, samples=8000))
    assert "give --x-delay" in command("design --x mix.npy --d mix.npy", 2).err
    command("design --x mix.npy --d mix.npy --x-delay 1 --algorithm nlms")
    summary = json.loads(Path("design/design.json").read_text())
    assert summary["erle_db"] < 10
    assert golden.erle_db(tone, golden.run(Spec(**summary["spec"]), mix, mix).y - tone) > 18


def test_the_winner_still_adapts_20_db_quieter_and_is_stable_12_db_louder(design):
    x = voice.talker(np.random.default_rng(4), 24000)
    d = echo_of(x, 0)
    spec = Spec(**design(x, d, "--erle 28")["spec"])
    for gain in (0.1, 4):
        quiet_or_loud = (np.clip(gain * signal, -1, 1) for signal in (x, d))
        assert golden.held_erle_db(spec, *quiet_or_loud) > (13.5 if gain < 1 else 8)


def test_both_lags_of_a_jump_are_covered_and_named(design):
    x = noise(0.1, samples=12000)
    d = np.where(np.arange(len(x)) < 3000, echo_of(x, 90), echo_of(x, 40))
    summary = design(x, d, "--erle 25 --algorithm nlms")
    assert "the lag jumps from 92 to 42 samples" in summary["printed"]
    assert covers(summary, 40, 97)


def test_d_is_delayed_where_it_is_ahead_of_x(design):
    d = np.roll(echo_of(X, 0), -10)
    summary = design(X, d, "--erle 30 --algorithm nlms")
    assert (summary["spec"]["d_delay"], summary["spec"]["x_delay"], summary["spec"]["taps"]) == (10, 0, 8)
    assert golden.erle_db(d, error_of(summary, X, d)) > 30
    assert "late" not in summary["printed"]


def test_the_weights_get_the_range_that_the_response_needs(design):
    x = X / 10
    d = echo_of(x, 0, 20 * PLANT)
    summary = design(x, d, "--erle 30 --algorithm nlms")
    assert summary["spec"]["weight_range"] == 16
    assert golden.erle_db(d, error_of(summary, x, d)) > 30
