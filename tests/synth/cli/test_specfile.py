import shutil
from pathlib import Path

import numpy as np
import pytest

import golden
from synth.cli import specfile
from synth.cli.merge import read_command_line
from synth.request.tuning import choose_spec

STORED = Path(__file__).with_name("data") / "format1.toml"
"""Never edit this file: users keep theirs."""


def merged(*options, path=STORED):
    return read_command_line(["build", str(path), *options])


def spec_of(*options, path=STORED):
    return choose_spec(merged(*options, path=path))


def test_a_stored_file_of_format_1_means_what_it_did():
    hardware = merged().hardware
    widths = {"data_width": 14, "weight_width": 23, "coefficient_width": 17}
    tuning = {"step": 3 / 128, "threshold": 0.0612, "delay": 3, "dc_block": True, "x_delay": 2}
    assert spec_of() == golden.Spec(algorithm="clms", taps=12, **widths, **tuning)
    assert (hardware.name, hardware.target.name, hardware.control) == ("canceller", "ice40-up5k", True)
    assert (hardware.lanes, hardware.sample_rate, merged().signals.scenario) == (3, 48000, "sparse")


@pytest.mark.parametrize("algorithm", golden.CATALOGUE)
def test_every_spec_survives_the_file(tmp_path, algorithm):
    spec = golden.tune(algorithm=algorithm, taps=21, input_rms=0.037)
    (tmp_path / "spec.toml").write_text(specfile.dumps(spec))
    assert spec_of(path=tmp_path / "spec.toml") == spec


@pytest.mark.parametrize("options", ["--lanes 12", "--target xc7", "--scenario ar", "--sample-rate 1e6"])
def test_hardware_and_signals_leave_a_stored_filter_alone(options):
    assert spec_of(*options.split()) == spec_of()


def test_chosen_values_follow_a_typed_option_and_the_users_own_stay(tmp_path):
    longer = spec_of("--taps", "512")
    assert longer.step < spec_of().step / 4
    assert (longer.coefficient_width, longer.delay) == (17, 3)
    assert spec_of("--step", "2^-14").weight_width > 23
    (tmp_path / "edited.toml").write_text(STORED.read_text().replace("\nstep = 0.0234375", "\nstep = 0.125"))
    assert spec_of("--taps", "512", path=tmp_path / "edited.toml").step == 0.125


def test_a_step_that_is_edited_in_the_file_gets_the_width_that_it_needs(tmp_path):
    (tmp_path / "edited.toml").write_text(STORED.read_text().replace("\nstep = 0.0234375", "\nstep = 1e-4"))
    spec = spec_of(path=tmp_path / "edited.toml")
    assert (spec.weight_width, spec.coefficient_width) == (spec.needed_weight_width, 17)


def test_a_narrow_width_is_a_warning_only_if_the_user_set_it(simulate):
    Path("spec.toml").write_text("weight_width = 18\n")
    assert "needs --weight-width" in simulate("spec.toml")["warnings"][0]
    Path("spec.toml").write_text("weight_width = 18\nchosen = { weight_width = 18 }\n")
    assert not simulate("spec.toml")["warnings"]


def test_another_algorithm_drops_what_it_cannot_take(capsys):
    assert spec_of("--algorithm", "rls").delay == 0
    assert "delay = 3 is left out" in capsys.readouterr().err


def test_another_clock_chooses_the_lanes_again():
    assert (merged("--clock", "12").hardware.lanes, merged("--tlast").hardware.lanes) == (None, 3)


def test_a_chosen_step_window_follows_a_typed_sample_rate(tmp_path):
    spec = golden.tune(variable_step=True, sample_rate=8000)
    path = tmp_path / "spec.toml"
    path.write_text(specfile.dumps(spec, chosen=["step_window"]))
    assert spec_of(path=path) == spec
    assert spec_of("--sample-rate", "48000", path=path).step_window == 6 * spec.step_window


def test_an_equalisers_plain_values_are_stored_and_not_chosen_again(tmp_path):
    spec = golden.tune(constellation="pam4", taps=9, d_delay=0, weight_range=4)
    (tmp_path / "spec.toml").write_text(specfile.dumps(spec))
    assert spec_of(path=tmp_path / "spec.toml") == spec


def test_a_file_as_windows_saves_it(tmp_path):
    (tmp_path / "spec.toml").write_bytes('\ufefftaps = "5"\r\ndata-width = 12\r\nstep = 1\r\n'.encode())
    spec = spec_of(path=tmp_path / "spec.toml")
    assert (spec.taps, spec.data_width, spec.step) == (5, 12, 1.0)


def test_paths_start_from_the_file_and_move_with_it(command, simulate, echo):
    Path("old/out").mkdir(parents=True)
    np.save("old/pair é.npy", np.column_stack(echo))
    files = {"x": "old/pair é.npy:1", "d": "old/pair é.npy:2"}
    Path("old/out/spec.toml").write_text(specfile.dumps(golden.tune(), folder=Path("old/out"), **files))
    shutil.move("old", "new")
    assert simulate("new/out/spec.toml")["samples"] == len(echo[0])
    Path("new/pair é.npy").unlink()
    assert "--scenario white" in command("simulate new/out/spec.toml", 2).err
    assert simulate("new/out/spec.toml --scenario white")["erle_db"] > 30


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "holds no options"),
        ('dc_block = "false"', "true or false"),
        ("format = 2", "reads format = 1"),
        ("tapz = 4", "unknown key 'tapz'; did you mean taps?"),
        ("[filter]\ntaps = 4", "outside any [table]"),
        ("taps = 4.5", "key taps: --taps must be a whole number"),
        ("taps = true", "key taps"),
        ("step = nan", "key step"),
        ("taps = 4\nstep = 0,5", "line 2"),
        ("x_delay = 1\nx-delay = 2", "the same option"),
        ("chosen = 3", "chosen must be a table"),
        ("#" * (specfile.MAX_BYTES + 1), "too large"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_file_gets_the_cause(command, text, message):
    Path("spec.toml").write_text(text)
    assert message in command("simulate spec.toml", 2).err
