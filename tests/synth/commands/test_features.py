"""Each kind of core through ``simulate``, ``build`` and ``spec.toml``."""

import json
import os
import tomllib
from pathlib import Path

import numpy as np
import pytest
import soundfile
from numpy.testing import assert_array_equal

import golden
from golden.constellations import CONSTELLATIONS
from synth.cli.merge import read_command_line
from synth.request.tuning import choose_spec
from tests.golden.signals import echo, on_grid, random_plant


@pytest.fixture
def rng():
    return np.random.default_rng(3)


@pytest.fixture
def plotted(command):
    """Run ``simulate`` whole. Return its summary, the names of its plots, and what it printed."""

    def run(options):
        printed = command(f"simulate {options} --out plotted").out
        plots = {name.removesuffix(".png") for name in os.listdir("plotted") if name.endswith(".png")}
        return json.loads(Path("plotted/summary.json").read_text()), plots, printed

    return run


def iq_noise(rng, *shape):
    return on_grid(rng.normal(0, 0.1, (*shape, 2))).view(complex)[..., 0]


def assert_repeats(built):
    """Both the stored file and the quoted command must give the same filter."""
    spec = golden.Spec(**built["spec"])
    for line in (["build", "out/spec.toml"], built["command"].split()[3:]):
        options = read_command_line(line)
        assert choose_spec(options) == spec
        assert (options.hardware.channels, options.hardware.tlast) == (built["channels"], built["tlast"])


def test_the_variable_step_keeps_cancelling_in_double_talk(plotted):
    fixed = plotted("--scenario call --taps 128 --step 0.25")[0]["call"]
    summary, plots, printed = plotted("--scenario call --taps 128 --variable-step")
    assert np.subtract(summary["call"]["double_talk_db"], fixed["double_talk_db"]).min() > 15
    assert min(summary["call"]["near_voice_db"]) > 20 and "double talk" in printed
    assert plots >= {"call", "step"} and soundfile.info("plotted/e.wav").duration == 40


def test_the_call_is_scored_behind_bulk_delays_and_as_far_as_it_ran(simulate):
    call = simulate("--scenario call --variable-step --x-delay 30 --d-delay 7 --samples 170000")["call"]
    assert call["single_talk_db"] > 25 and call["double_talk_db"][0] > 20
    assert call["double_talk_db"][1] is None


def test_the_variable_steps_time_constants_follow_the_files_rate(build, echo):
    soundfile.write("pair.wav", np.column_stack(echo), 16000)
    built = build("--variable-step --taps 4 --x pair.wav:1 --d pair.wav:2")
    assert built["spec"]["step_window"] == 512 and built["erle_db"] > 25
    assert_repeats(built)


def test_a_trunk_is_checked_on_every_channel(build):
    built = build("--taps 4 --channels 5 --tlast --samples 1000")
    assert built["verification"]["samples_over_channels"] >= 5 * 256
    assert {"s_axis_tid", "clear", "m_axis_tlast"} <= set(
        Path("out/adaptive_fir.v").read_text().replace(",", " ").split()
    )
    assert_repeats(built)


def test_iq_files_imply_complex_and_get_iq_results(plotted, rng):
    x = iq_noise(rng, 6000)
    d = np.convolve(x, [0.2j, 0.5 - 0.1j])[: len(x)] + iq_noise(rng, len(x)) / 300
    np.save("x.npy", x), np.save("d.npy", d)
    summary, plots, _ = plotted("--taps 3 --x x.npy --d d.npy")
    run = golden.run(golden.Spec(**summary["spec"]), x, d)
    assert summary["spec"]["complex"] and summary["erle_db"] > 35 and "spectra" in plots
    assert_array_equal(np.load("plotted/e.npy"), run.e)
    assert_array_equal(np.loadtxt("plotted/weights.csv", delimiter=",") @ [1, 1j], run.weights)


def test_repeating_x_gives_references_and_is_stored_as_a_list(build, simulate, rng):
    x = iq_noise(rng, 4000, 2)
    np.savez("radio.npz", a=x[:, 0], b=x[:, 1], d=0.5j * x[:, 0] + 0.3 * np.roll(x[:, 1], 1))
    built = build("--algorithm clms --taps 2 --x radio.npz:a --x radio.npz:b --d radio.npz:d")
    assert built["spec"]["references"] == 2 and built["erle_db"] > 20
    assert tomllib.loads(Path("out/spec.toml").read_text())["x"] == ["../radio.npz:a", "../radio.npz:b"]
    assert simulate("out/spec.toml --engine rtl")["erle_db"] == built["erle_db"]
    assert_array_equal(
        np.load("run/e.npz")["e"], golden.run(golden.Spec(**built["spec"]), x, np.load("radio.npz")["d"]).e
    )
    assert_repeats(built)


@pytest.mark.parametrize(
    "options", ["--complex", "--references 3", "--algorithm lms --block 4", "--decimation 2", "--d-delay 9"]
)
def test_a_scenario_and_its_ensemble_take_the_filters_shape(simulate, options):
    summary = simulate(f"--taps 6 {options} --x-delay 4 --runs 2")
    assert summary["erle_db"] > 25 and summary["misalignment_db"] < -40
    assert summary["ensemble"]["misalignment_db"] == pytest.approx(summary["misalignment_db"], abs=8)


def test_a_recording_need_not_be_whole_beats(build, simulate, rng):
    x = on_grid(rng.normal(0, 0.1, 4003))
    d = on_grid(echo(x, random_plant(rng, 3), rng))
    np.save("pair.npy", np.column_stack([x, d]))
    built = build("--algorithm clms --taps 3 --block 4 --x pair.npy:1 --d pair.npy:2")
    assert built["verification"]["samples"] == simulate("out/spec.toml --engine rtl")["samples"] == len(d)
    assert_array_equal(np.loadtxt("run/e.csv"), golden.run(golden.Spec(**built["spec"]), x, d).e)


class TestEqualiser:
    @pytest.fixture
    def link(self, rng):
        """Symbols of PAM4 in ``sent.npy``, and in ``received.npy`` after a channel that closes the eye."""
        sent = rng.choice(CONSTELLATIONS["pam4"].points(0.5), 12_000)
        np.save("received.npy", echo(sent, [0.2, 0.7, -0.25], rng, 0.003)), np.save("sent.npy", sent)
        return sent

    def test_it_tracks_a_drifting_channel_on_its_own_decisions(self, plotted):
        summary, plots, printed = plotted(
            "--complex --constellation 16qam --decimation 2 --taps 16 --train 4000"
        )
        assert summary["symbol_error_rate"] < 1e-3 and summary["evm_db"] < -20 and summary["erle_db"] is None
        assert plots >= {"constellation", "evm"} and "EVM" in printed

    def test_it_starts_blind(self, simulate):
        summary = simulate(
            "--complex --constellation qpsk --taps 11 --scenario fixed-multipath --blind 15000"
        )
        assert summary["symbol_error_rate"] < 1e-3 and "initial_tap" in summary["spec"]

    def test_its_figures_are_those_of_its_output_against_what_was_sent(self, build, simulate, link):
        built = build("--constellation pam4 --taps 9 --x received.npy --d sent.npy --train 3000")
        summary = simulate("out/spec.toml")
        y, sent = np.loadtxt("run/y.csv")[6000:], np.roll(link, built["spec"]["d_delay"])[6000:]
        assert built["evm_db"] == summary["evm_db"] < -25 and built["symbol_error_rate"] == 0
        assert summary["evm_db"] == pytest.approx(10 * np.log10(np.mean((y - sent) ** 2) / np.mean(sent**2)))
        assert_repeats(built)

    def test_d_may_hold_only_the_preamble(self, simulate, link):
        np.save("preamble.npy", link[:3000])
        summary = simulate("--constellation pam4 --taps 9 --x received.npy --d preamble.npy --train 3000")
        assert summary["samples"] == len(link) and summary["evm_db"] < -25
        assert summary["symbol_error_rate"] is None

    def test_a_closed_eye_is_not_taken_for_an_open_one(self, simulate, link):
        summary = simulate("--constellation pam4 --taps 1 --x received.npy --d sent.npy")
        assert summary["symbol_error_rate"] > 0.1 and "symbols are wrong" in " ".join(summary["warnings"])

    def test_symbols_at_another_level_are_refused(self, command, link):
        np.save("sent.npy", 1.5 * link)
        assert "reach 0.75" in command("simulate --constellation pam4 --x received.npy --d sent.npy", 2).err
