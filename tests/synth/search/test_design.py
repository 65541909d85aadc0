import json
import tomllib
from pathlib import Path

import numpy as np
import pytest
from scipy import signal

import golden
from golden.spec import Spec
from synth.errors import CheckError
from synth.flow import Implementation
from tests.synth.search.signals import PLANT, X, echo_of, noise


def test_a_line_echo_behind_a_hidden_delay_is_cancelled_in_rtl_on_the_up5k(
    design, command, shared_data, speech
):
    path = np.loadtxt(shared_data / "g168" / "d3.csv") * 1.44e-5 * 10 ** (-6 / 20)
    summary = design(speech, echo_of(speech, 1999, path), "--erle 30 --sample-rate 8000 --target ice40-up5k")
    assert summary["spec"]["taps"] <= 1.1 * len(path)
    assert summary["verification"]["samples"] == len(speech)
    assert summary["verification"]["erle_db"] >= 30
    assert summary["erle_quieter_db"] >= 14.75
    assert summary["fmax_mhz"] > summary["required_mhz"]
    estimate, used = summary["estimate"], summary["resources"]
    assert (estimate["dsp"], estimate["ram"]) == (used["dsp"], used["ram"])
    assert estimate["lut"] == pytest.approx(used["lut"], rel=0.25)


def test_build_takes_the_spec_as_it_is_and_gets_the_same_result(design, command):
    summary = design(X, echo_of(X), "--erle 25 --target none")
    assert summary["meets_goal"]
    assert summary["diagnosis"]["lag_samples"] == 42
    assert (summary["spec"]["x_delay"], summary["spec"]["taps"]) == (40, len(PLANT))
    assert summary["verification"] == {"samples": 4000, "mismatches": 0, "simulator": "cxxrtl"} | {
        "erle_db": pytest.approx(summary["erle_db"])
    }
    winner, *others = summary["candidates"]
    assert all(other["cost"] >= winner["cost"] for other in others if "% more" in other["reason"])
    assert {other["spec"]["algorithm"] for other in [winner, *others]} == set(golden.catalogue.HARDWARE)
    text = Path("design/spec.toml").read_text()
    assert all(f"{other['name']}: {other['reason']}" in text for other in others)

    command("build design/spec.toml --out core")
    report = json.loads(Path("core/report.json").read_text())
    assert report["spec"] == summary["spec"]
    assert report["erle_db"] == pytest.approx(summary["erle_db"], abs=0.01)

    for gain_db, key in ((12, "erle_louder_db"), (-20, "erle_quieter_db")):
        x, d = (np.clip(10 ** (gain_db / 20) * each, -1, 1) for each in (X, echo_of(X)))
        assert summary[key] == pytest.approx(golden.held_erle_db(Spec(**summary["spec"]), x, d), abs=0.1)
    assert summary["erle_quieter_db"] >= 12.25


@pytest.mark.usefixtures("no_tools")
class TestTheSearch:
    def test_foetal_ecg_in_the_files_own_units(self, command, shared_data):
        table = shared_data / "columns" / "daisy_foetal_ecg.dat"
        command(f"design --x '{table}:7' --d '{table}:2' --erle 5 --target ice40-up5k")
        summary = json.loads(Path("design/design.json").read_text())
        d = np.loadtxt(table)[:, 1]
        assert summary["erle_db"] >= 5
        assert summary["rms"]["d"] == pytest.approx(np.sqrt(np.mean(d[len(d) // 2 :] ** 2)), rel=1e-3)
        assert tomllib.loads(Path("design/spec.toml").read_text())["scale"] == 1024

    def test_options_that_are_given_are_held(self, design):
        held = {"taps": 12, "x_delay": 38, "data_width": 12, "weight_width": 22, "regularization": 0.01}
        typed = " ".join(f"--{name.replace('_', '-')} {value}" for name, value in held.items())
        summary = design(X, echo_of(X), f"--erle 25 --lanes 3 --algorithm nlms {typed}")
        assert summary["spec"].items() >= held.items()
        assert summary["lanes"] == 3

    def test_a_goal_in_time_buys_a_faster_filter(self, design):
        slow = design(X, echo_of(X), "--erle 35 --sample-rate 8000 --algorithm sign-error")
        fast = design(X, echo_of(X), "--erle 35 --sample-rate 8000 --algorithm nlms --convergence-time 0.02")
        assert fast["convergence_time"] <= 0.02 < slow["convergence_time"]
        missed = design(
            X, echo_of(X), "--erle 35 --sample-rate 8000 --algorithm nlms --convergence-time 0.002", status=1
        )
        assert missed["limited_by"] == "convergence"

    def test_an_offset_is_blocked_and_its_removal_is_not_counted_as_cancellation(self, design):
        summary = design(X, echo_of(X) + 0.05, "--erle 25 --algorithm lms")
        assert summary["spec"]["dc_block"]
        e = golden.run(Spec(**summary["spec"]), X, echo_of(X) + 0.05).e
        assert golden.erle_db(echo_of(X), e) >= 24.9

    def test_cancelling_a_converters_midscale_is_not_enough(self, design):
        x = noise(0.02, samples=12000)
        x, d = x + 0.4, echo_of(x) + 0.4 * PLANT.sum()
        summary = design(x, d, "--erle 20 --algorithm lms")
        assert golden.erle_db(d - d.mean(), golden.run(Spec(**summary["spec"]), x, d).e) >= 19.9

    def test_a_filter_that_cancels_only_while_it_adapts_is_warned_of(self, design):
        x = noise(0.1, samples=40000)
        summary = design(x, x * np.linspace(1, -0.5, len(x)), "--erle 10 --algorithm nlms --taps 4")
        assert summary["frozen_erle_db"] < 3
        assert "cancels only while it adapts" in summary["printed"]

    def test_a_fast_sample_rate_gets_more_lanes(self, design):
        summary = design(
            X, echo_of(X, 0, np.tile(PLANT, 8) / 4), "--erle 20 --algorithm clms --sample-rate 4e6"
        )
        assert summary["lanes"] > 1
        assert summary["required_mhz"] < 200

    def test_without_a_goal_it_aims_just_under_the_best(self, design):
        summary = design(X, echo_of(X), "--algorithm lms")
        assert 0 < summary["diagnosis"]["ceiling_db"] - summary["goal"]["erle_db"] < 2

    @pytest.mark.parametrize(
        ("d", "options", "limit", "best_db"),
        [
            (echo_of(X), "--erle 60", "noise", 45),
            (echo_of(X), "--erle 30 --taps 3", "length", 7),
            (np.roll(echo_of(X, 0), -10), "--erle 30 --d-delay 0", "late", -1),
            (echo_of(X), "--erle 40 --data-width 8", "width", 20),
            (9 * echo_of(X / 10, 0, [1.0]), "--erle 30 --weight-range 4", "gain", 3),
        ],
        ids=lambda value: value if isinstance(value, str) and value.isalpha() else "",
    )
    def test_a_missed_goal_names_its_limit_and_gives_the_best(self, design, d, options, limit, best_db):
        summary = design(X / 10 if limit == "gain" else X, d, f"--algorithm lms {options}", status=1)
        assert not summary["meets_goal"]
        assert summary["limited_by"] == limit
        assert f"limited by {limit}" in summary["printed"]
        assert summary["erle_db"] > best_db
        assert "SHORT of" in Path("design/spec.toml").read_text()

    def test_drift_is_a_limit_and_is_given_with_the_erle_of_frozen_weights(self, design):
        x = signal.resample(noise(0.1, samples=6000), 12000)
        d = signal.resample(x, 12006)[:12000]
        summary = design(x, np.roll(d, 20), "--erle 60 --algorithm lms --taps 32", status=1)
        assert summary["limited_by"] == "drift"
        assert summary["diagnosis"]["drift_ppm"] == pytest.approx(500, rel=0.05)
        assert f"frozen the ERLE is {summary['frozen_erle_db']:.1f} dB" in summary["printed"]
        assert summary["frozen_erle_db"] < summary["erle_db"] - 10

    def test_a_chip_that_holds_nothing_leaves_no_spec(self, design):
        design(X, echo_of(X), "--erle 20 --algorithm lms")
        summary = design(X, echo_of(X), "--erle 20 --algorithm rls --target ice40-up5k", status=1)
        assert summary["limited_by"] == "chip"
        assert not Path("design/spec.toml").exists()

    def test_a_core_that_routes_too_slowly_is_replaced(self, design, monkeypatch):
        slow_mhz = 60.0
        monkeypatch.setattr("synth.search.choice.implement", lambda *a, **k: Implementation({}, slow_mhz))
        summary = design(
            X, echo_of(X, 0, np.tile(PLANT, 8) / 4), "--erle 20 --algorithm lms --sample-rate 1.5e6"
        )
        assert "closes at 60.0 MHz" in summary["printed"]
        assert summary["required_mhz"] <= slow_mhz

    def test_a_mismatch_in_rtl_stops_the_design(self, command, monkeypatch):
        def mismatch(*arguments, **options):
            raise CheckError("e differs at sample 3")

        monkeypatch.setattr("synth.search.choice.cosim.verify", mismatch)
        assert "sample 3" in command("design --taps 4 --samples 2000 --algorithm lms --erle 10", 1).err
        assert not Path("design/spec.toml").exists()

    def test_a_long_recording_is_searched_in_part_and_judged_whole(self, design, monkeypatch):
        monkeypatch.setattr("synth.analysis.diagnosis.EXCERPT_SAMPLES", 2048)
        x = noise(0.1, samples=12000) * np.where(np.arange(12000) < 3000, 1, 0.3)
        summary = design(x, echo_of(x), "--erle 30 --algorithm sign-error")
        assert np.ptp(summary["samples_searched"]) == 2048
        assert golden.held_erle_db(Spec(**summary["spec"]), x, echo_of(x)) >= 30


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--algorithm mmax", "has no core"),
        ("--convergence-time 1", "needs --sample-rate"),
        ("--forgetting 0.99 --order 2", "no algorithm takes"),
        ("--algorithm lms --threshold 0.1", "does not apply"),
        ("--samples 10", "too few"),
        ("--tail 8", "needs --sample-rate"),
        ("--tail 8 --sample-rate 8000 --taps 32", "takes 64 taps"),
        ("--conditions call", "needs audio files"),
        ("--evm -20", "one goal"),
    ],
)
def test_a_wrong_request_is_refused(command, options, cause):
    assert cause in command(f"design --erle 20 {options}", 2).err
