import json
import os
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
import soundfile
from numpy.testing import assert_array_equal

import golden
from golden.spec import flag
from synth.request.options import FILTER_NAMES


def output(name="e"):
    return np.loadtxt(f"run/{name}.csv")


def save(x, d):
    np.save("pair.npy", np.column_stack([x, d]))
    return "--x pair.npy:1 --d pair.npy:2"


@pytest.mark.parametrize(
    "options", ["", "--scenario drift --runs 3", "--step 9 --engine float", "--samples 1"]
)
def test_the_files_and_keys(command, options):
    printed = command(f"simulate {options}").out
    assert "--regularization" in printed and "ERLE" in printed
    summary = json.loads(Path("simulation/summary.json").read_text())
    assert summary.keys() >= {"spec", "samples", "erle_db", "held_erle_db", "saturations", "diverged"}
    assert set(os.listdir("simulation")) >= {"e.csv", "y.csv", "weights.csv"}
    for plot in ("learning_curve", "erle", "weights"):
        assert Path(f"simulation/{plot}.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("algorithm", golden.CATALOGUE)
def test_every_algorithm_cancels_on_defaults_and_equals_the_api(simulate, echo, algorithm):
    summary = simulate(f"--algorithm {algorithm} --taps 4 {save(*echo)}")
    run = golden.run(golden.Spec(**summary["spec"]), *echo, engine=summary["engine"])
    assert_array_equal([output("e"), output("y")], [run.e, run.y])
    assert_array_equal(output("weights"), run.weights)
    assert summary["erle_db"] == pytest.approx(golden.erle_db(echo[1], run.e))
    assert summary["erle_db"] > 25 and not summary["warnings"]


_CHANGES = {
    **{"taps": 5, "data_width": 12, "weight_width": 13, "coefficient_width": 9, "step": 5 * 2.0**-13},
    **{
        "threshold": 0.15,
        "forgetting": 0.999,
        "gain": 1,
        "order": 2,
        "regularization": 50,
        "p_limit": 2.0**-9,
    },
    **{"updates": 3, "stride": 2, "delay": 2, "lookahead": 8, "leakage": 0.01, "dc_block": "", "x_delay": 1},
    "d_delay": 1,
}
_FEATURES = (
    *("weight_range", "variable_step", "step_window", "complex", "references", "block"),
    *("constellation", "level", "decimation", "initial_tap"),
)
"""These need signals of their own, which test_harm.py and test_features.py give them."""


@pytest.mark.parametrize("algorithm", golden.CATALOGUE)
def test_each_option_changes_the_output_or_is_refused(simulate, command, echo, algorithm):
    assert {"algorithm", *_CHANGES, *_FEATURES} == set(FILTER_NAMES)
    kind, base = golden.CATALOGUE[algorithm], f"--algorithm {algorithm} --taps 4 {save(*echo)}"
    common = {"taps", "dc_block", "x_delay", "d_delay"} | {
        name for name in _CHANGES if "width" in name and kind.hardware
    }
    simulate(base)
    plain = output()
    for name, value in _CHANGES.items():
        options = f"{base.replace('--taps 4', '') if name == 'taps' else base} {flag(name)} {value}"
        if name in common or kind.takes(name):
            summary = simulate(options)
            # Look-ahead is built to leave the output alone, but for rounding.
            assert summary["spec"][name] == value if name == "lookahead" else (output() != plain).any(), name
        else:
            assert flag(name) in command(f"simulate {options}", 2).err


@pytest.mark.parametrize(("options", "subtype"), [("", "PCM_16"), ("--data-width 20", "PCM_24")])
def test_wav_in_gives_the_exact_bits_as_wav(simulate, echo, options, subtype):
    soundfile.write("pair.wav", np.column_stack(echo), 11025)
    summary = simulate(f"--x pair.wav:1 --d pair.wav:2 {options}")
    e, rate = soundfile.read("run/e.wav")
    assert (rate, soundfile.info("run/y.wav").subtype) == (11025, subtype)
    assert_array_equal(e, golden.run(golden.Spec(**summary["spec"]), *echo).e)


def test_results_come_back_in_the_users_units(simulate, echo):
    x, d = echo
    simulate(save(x, d))
    e, weights = output(), output("weights")
    simulate(f"{save(x * 4096, d * 4096)} --scale 4096")
    assert_array_equal(output(), e * 4096)
    assert_array_equal(output("weights"), weights)


def test_the_rtl_engine_writes_the_fixed_engines_files(simulate):
    simulate("--taps 6")
    fixed = [output(name).tolist() for name in ("e", "y", "weights")]
    summary = simulate("--taps 6 --lanes 2 --engine rtl")
    assert [output(name).tolist() for name in ("e", "y", "weights")] == fixed
    assert summary["verification"]["samples"] == summary["samples"] == len(fixed[0])


@pytest.mark.parametrize("engine", ["fixed", "float"])
def test_divergence_is_reported(simulate, engine):
    summary = simulate(f"--algorithm lms --step 20 --engine {engine}")
    assert summary["diverged"] and "diverged; use --step" in summary["warnings"][0]


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda x, d: (x, d + 0.01), "--dc-block"),
        (lambda x, d: (x, np.roll(d, -10)), "arrives late"),
        (lambda x, d: (x, np.roll(d, 100)), "--x-delay"),
        (lambda x, d: (0 * x, d), "x is zero"),
    ],
)
def test_a_poor_result_gets_its_cause(simulate, echo, spoil, message):
    assert message in " ".join(simulate(save(*spoil(*echo)))["warnings"])


@pytest.mark.parametrize("algorithm", golden.HARDWARE)
def test_narrow_weights_get_a_warning_that_names_a_width_that_is_enough(simulate, command, algorithm):
    kind = golden.CATALOGUE[algorithm]
    slow = "--forgetting 0.9995" if kind.family == "rls" else f"--step 2^-{14 if kind.signed_error else 7}"
    options = (
        f"--algorithm {algorithm} --taps 64 {slow} --samples {20_000 if kind.family == 'rls' else 150_000}"
    )
    narrow = simulate(f"{options} --weight-width 12")
    needed = int(narrow["warnings"][0].partition("needs --weight-width ")[2])
    enough, floating = simulate(f"{options} --weight-width {needed}"), simulate(f"{options} --engine float")
    assert not enough["warnings"] and enough["spec"] == floating["spec"]
    assert narrow["erle_db"] + 3 < floating["erle_db"] < enough["erle_db"] + 1


def test_a_small_step_does_not_stall_on_a_line_echo(simulate, echo_path):
    rng = np.random.default_rng(0)
    x = rng.normal(0, 0.1, 200_000)
    files = save(x, np.convolve(x, echo_path)[: len(x)] + rng.normal(0, 10**-3.5, len(x)))
    fixed, floating = (
        simulate(f"--algorithm lms --taps 64 --step 2^-7 {files} --engine {engine}")["erle_db"]
        for engine in ("fixed", "float")
    )
    assert fixed > floating - 1 > 35


def test_a_bulk_delay_moves_the_scenarios_plant_with_it(simulate):
    summary = simulate("--x-delay 40 --runs 2")
    assert summary["erle_db"] > 30
    assert summary["ensemble"]["mse_db"] == pytest.approx(summary["ensemble"]["predicted_mse_db"], abs=0.5)


def test_simulate_does_not_overwrite_its_input(simulate, command):
    simulate()
    before = Path("run/e.csv").read_bytes()
    assert "is an input" in command("simulate --x run/y.csv --d run/e.csv --out run", 2).err
    assert Path("run/e.csv").read_bytes() == before


def test_memory_grows_by_only_the_recordings_themselves(simulate, monkeypatch):
    monkeypatch.setattr("synth.recordings.samples._COMPACT_ABOVE", 1 << 19)

    def peak(samples):
        codes = np.random.default_rng(0).integers(-3000, 3000, samples, np.int16)
        soundfile.write("x.wav", codes, 16000)
        tracemalloc.start()
        simulate("--x x.wav --d x.wav --taps 2 --step 0.1 --regularization 0.01")
        try:
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    simulate("--taps 2")
    assert peak(3_000_000) - peak(1_500_000) < 9 * 1_500_000
