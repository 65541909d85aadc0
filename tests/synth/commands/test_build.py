# amaranth: UnusedElaboratable=no
import json
import re
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile

import golden
from rtl import Core
from synth.cli.merge import read_command_line
from synth.export.report import Checked
from synth.flow import Implementation
from synth.request.tuning import choose_spec
from synth.runs import routing, rtl
from tests.support import require

SMALL = "build --taps 6 --lanes 2 --samples 500 --out out"


@pytest.fixture(autouse=True)
def compiler():
    require("c++")


def files(folder="out"):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def report(folder="out"):
    return json.loads(Path(folder, "report.json").read_text())


def test_a_routed_build_has_every_file_and_key(command):
    printed = command("build --algorithm clms --taps 4 --target ice40-up5k --name tiny --out 'é out'").out
    built = report("é out")
    assert files("é out").keys() >= {
        "tiny.v",
        "tiny.vhd",
        "tiny_tb.v",
        "tiny_tb.vhd",
        "spec.toml",
        "report.md",
    }
    assert (built["spec"]["algorithm"], built["target"]) == ("clms", "ice40-up5k")
    assert built["resources"].keys() == {"lut", "ff", "dsp", "ram"} and built["resources"]["lut"] > 50
    assert 20 < built["fmax_mhz"] < 100 and f"{built['fmax_mhz']:.1f} MHz" in printed
    assert built["msps"] == pytest.approx(built["fmax_mhz"] / built["cycles_per_sample"])
    assert built["latency_cycles"] > 0 and "yosys" in built["tools"]
    assert (built["verification"]["samples"], built["verification"]["mismatches"]) == (20_000, 0)


@pytest.mark.parametrize("algorithm", golden.HARDWARE)
def test_every_algorithm_builds_on_a_whole_recording(command, echo, algorithm):
    soundfile.write("pair.wav", np.column_stack(echo), 16000)
    command(f"build --algorithm {algorithm} --taps 3 --x pair.wav:1 --d pair.wav:2 --target none --out out")
    built = report()
    assert built["verification"]["samples"] == len(echo[0])
    assert built["erle_db"] >= built["held_erle_db"] > 20
    assert built["fmax_mhz"] is None and built["erle_db"] == pytest.approx(built["float_erle_db"], abs=1)
    assert choose_spec(read_command_line(built["command"].split()[3:])) == golden.Spec(**built["spec"])


def test_the_spec_file_repeats_the_build_byte_for_byte(command):
    command(f"{SMALL} --target none")
    first = files()
    command("build out/spec.toml --out again")
    assert files("again") == first
    command("build out/spec.toml --out out --name other")
    assert files()["spec.toml"] == first["spec.toml"] and b"other" in files()["spec.built.toml"]
    assert "other.v" in files() and "adaptive_fir.v" not in files()


def test_auto_is_stored_as_the_number_that_gives_one_sample_a_clock(command):
    command(
        "build --algorithm sign-sign --taps 2 --lanes 2 --delay auto --samples 500 --target none --out out"
    )
    assert report()["cycles_per_sample"] == 1
    assert f"\ndelay = {report()['spec']['delay']}\n" in Path("out/spec.toml").read_text()


def test_a_mismatch_stops_the_build_and_keeps_the_previous_output(command, monkeypatch):
    command(f"{SMALL} --target none")
    before, right = files(), golden.Filter.process_codes

    def wrong(model, *signals, **ports):
        e, y = right(model, *signals, **ports)
        return e + (np.arange(len(e)) == 17), y

    monkeypatch.setattr(golden.Filter, "process_codes", wrong)
    assert "mismatch at sample 17: e is" in command(f"{SMALL} --target none --name other", 1).err
    assert files() == before


def test_an_interrupted_build_keeps_the_previous_output(command, monkeypatch):
    command(f"{SMALL} --target none")
    before = files()
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[3]))
    line = [sys.executable, "-m", "synth", *SMALL.replace("500", "3000000").split(), "--target", "none"]
    with subprocess.Popen(line, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as child:
        next(text for text in child.stderr if text.startswith("Co-simulating"))
        child.send_signal(signal.SIGTERM)
        assert child.stderr.read().splitlines()[-1] == "interrupted"
    assert child.returncode == 130 and files() == before


@pytest.mark.parametrize(
    ("options", "message"),
    [("--lanes 16", "DSP blocks.*fewer --lanes"), ("--taps 8192", "RAM blocks.*--taps")],
)
def test_a_core_that_cannot_fit_names_the_resource_before_any_tool_runs(command, options, message):
    (error,) = command(f"build {options} --target ice40-up5k", 1).err.splitlines()
    assert re.search(message, error) and not Path("build").exists()


class TestSampleRate:
    """Every core is taken to route at 100 MHz."""

    @pytest.fixture(autouse=True)
    def goals(self, monkeypatch):
        """The clock that each run of place and route was given as its goal."""
        goals = []

        def implement(*core, clock_mhz, **limits):
            goals.append(clock_mhz)
            return Implementation({}, 100.0)

        monkeypatch.setattr(routing, "implement", implement)
        monkeypatch.setattr(routing, "_export", lambda *core: {"adaptive_fir.v": ""})
        monkeypatch.setattr(rtl, "verify", lambda *core: Checked(1, 0, "none", "none", 0, 0))
        monkeypatch.setattr("synth.commands.build.datasheet", lambda *core: "")
        return goals

    @staticmethod
    def fewest_lanes(built, clocks):
        spec = golden.Spec(**built["spec"])
        cores = (Core(spec, lanes, dsp="ecp5", channels=built["channels"]) for lanes in range(1, 65))
        return next(core.lanes for core in cores if core.cycles_per_sample <= clocks)

    @pytest.mark.parametrize("rate", [1e5, 2e6, 4e6])
    def test_the_lanes_are_the_fewest_that_keep_up_as_routed(self, build, rate):
        built = build(f"--algorithm lms --taps 64 --sample-rate {rate} --target ecp5-85k")
        assert built["lanes"] == self.fewest_lanes(built, 100e6 / rate)

    def test_the_users_clock_sets_the_lanes_and_the_goal(self, build, goals):
        built = build("--algorithm lms --taps 64 --sample-rate 1e6 --clock 30 --target ecp5-85k")
        assert built["lanes"] == self.fewest_lanes(built, 30) > 1
        assert goals == [30] and built["required_mhz"] <= built["clock_mhz"] == 30

    def test_the_rate_is_that_of_each_channel(self, build):
        built = build("--algorithm lms --taps 64 --sample-rate 5e5 --channels 4 --target ecp5-85k")
        assert built["lanes"] == self.fewest_lanes(built, 50) > 1
        assert built["required_mhz"] == 2 * built["cycles_per_sample"]

    def test_the_throughput_counts_every_sample_of_a_beat(self, build):
        built = build("--algorithm clms --taps 4 --block 4 --sample-rate 8e6 --target ecp5-85k")
        assert built["msps"] == pytest.approx(400 / built["cycles_per_sample"])
        assert built["required_mhz"] == 2 * built["cycles_per_sample"]

    @pytest.mark.parametrize(
        ("options", "advice"),
        [
            ("--lanes 1 --sample-rate 5e6", "leave out --lanes"),
            ("--lanes 1 --sample-rate 1e6 --clock 20 --target none", "leave out --lanes"),
            ("--algorithm lms --taps 4 --sample-rate 9e7", "--delay auto"),
            ("--clock 120", "closes at 100.0 MHz"),
        ],
    )
    def test_a_core_that_does_not_keep_up_fails(self, command, options, advice):
        assert advice in command(f"build {options}", 1).err and not Path("build").exists()


def test_on_a_target_that_is_not_timed_the_advice_and_the_constraints_agree(command, build):
    line = "--algorithm sign-sign --taps 2 --delay auto --samples 500 --sample-rate 125e6"
    advice = command(f"build {line} --target xc7", 1).err
    assert "--clock 125" in advice and "fewer --taps" not in advice
    for clock in ("--clock 125", "--lanes 2"):
        assert build(f"{line} {clock}")["required_mhz"] == 125
        assert float(re.search(r"-period (\S+)", Path("out/adaptive_fir.sdc").read_text())[1]) == 8


@pytest.mark.parametrize(("algorithm", "least_db"), [("nlms", 39), ("lms", 25), ("clms", 25)])
def test_default_tuning_on_the_line_case(simulate, line_case, algorithm, least_db):
    soundfile.write("line.wav", np.column_stack(line_case), 8000)
    options = f"--algorithm {algorithm} --taps 128 --x line.wav:1 --d line.wav:2"
    fixed = simulate(options)
    assert fixed["erle_db"] > least_db
    assert fixed["erle_db"] == pytest.approx(simulate(f"{options} --engine float")["erle_db"], abs=0.5)
    doubled = simulate(f"{options} --step {2 * fixed['spec']['step']}")
    assert not doubled["diverged"] and doubled["erle_db"] > least_db
