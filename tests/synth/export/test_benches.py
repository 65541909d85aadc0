"""The exported files themselves, in other people's simulators."""

import re

import pytest

from tests.synth.export.support import (
    CASES,
    exported,
    flip,
    ghdl,
    icarus,
    name_of,
    run,
    run_bench,
    verilator,
    with_colliding_reads_inverted,
    write,
)


@pytest.fixture(params=CASES)
def name(request, tmp_path):
    write(tmp_path, exported(request.param))
    return name_of(request.param)


@pytest.mark.parametrize("standard", ["2005", "2012"])
def test_verilog_gives_the_models_bits_and_no_unknown_in_icarus(name, tmp_path, standard):
    assert "PASS" in icarus(tmp_path, f"-g{standard}", f"{name}_tb.v", f"{name}.v").stdout


def test_no_result_depends_on_reading_a_ram_word_as_it_is_written(name, tmp_path):
    write(tmp_path, {"spoilt.v": with_colliding_reads_inverted((tmp_path / f"{name}.v").read_text())})
    assert "PASS" in icarus(tmp_path, f"{name}_tb.v", "spoilt.v").stdout


def test_verilog_passes_lint(name, tmp_path):
    lint = run(
        tmp_path, "verilator", "--lint-only", "-Wall", "-Wno-DECLFILENAME", "-Wno-UNUSEDSIGNAL", f"{name}.v"
    )
    assert lint.stderr == ""


@pytest.mark.parametrize("standard", ["93", "08"])
def test_vhdl_gives_the_models_bits_without_a_warning(name, tmp_path, standard):
    output = ghdl(tmp_path, f"{name}_tb", f"{name}.vhd", f"{name}_tb.vhd", standard=standard).stdout
    assert "PASS" in output
    assert "warning" not in output


def test_all_cores_give_the_models_bits_in_one_verilator_design(tmp_path):
    names = list(map(name_of, CASES))
    for case, name in zip(CASES, names, strict=True):
        files = exported(case)
        # The first bench to finish would end the others.
        patient = re.sub(
            r"(\$display\(\"PASS.*)\s*\$finish;", r"\1 busy = 1; waited = -100000;", files[f"{name}_tb.v"]
        )
        write(tmp_path, files | {f"{name}_tb.v": patient})
    instances = "".join(f"{name}_tb {name}_bench ();\n" for name in names)
    write(
        tmp_path,
        {"both.v": f"`timescale 1ns / 1ps\nmodule both;\n{instances}initial #200000 $finish;\nendmodule\n"},
    )
    sources = [f"{name}{ending}" for name in names for ending in (".v", "_tb.v")]
    assert run(tmp_path, verilator(tmp_path, "both", "both.v", *sources)).stdout.count("PASS") == len(names)


def test_two_cores_work_in_one_vhdl_design(tmp_path):
    cases = ["nlms", "lms"]
    names = list(map(name_of, cases))
    for case in cases:
        write(tmp_path, exported(case))
    instances = "".join(f"u_{name} : entity work.{name}_tb;\n" for name in names)
    write(tmp_path, {"both.vhd": f"entity both is end;\narchitecture a of both is begin\n{instances}end;\n"})
    sources = [f"{name}{ending}" for name in names for ending in (".vhd", "_tb.vhd")]
    assert ghdl(tmp_path, "both", *sources, "both.vhd").stdout.count("PASS") == 2


DAMAGES = {
    "an expected output": (flip(20, 2, 0), "mismatch at output 19"),
    "an input": (flip(8, 1, 16), "mismatch at output 7"),
    "the saturated flag": (flip(-1, 2, 0), "saturated"),
    "a register's value": (flip(25, 2, 0), "mismatch in register"),
    "a bit that no output depends on": (flip(8, 1, 39), "not the file that was exported"),
    "a lost line": (list.pop, "cannot read all"),
}


@pytest.mark.parametrize("language", ["v", "vhd"])
@pytest.mark.parametrize("where", DAMAGES)
def test_one_flipped_bit_fails_the_bench(tmp_path, language, where):
    name, files = name_of("control"), exported("control")
    damage, message = DAMAGES[where]
    rows = files[f"{name}_vectors.hex"].splitlines()
    damage(rows)
    write(tmp_path, files | {f"{name}_vectors.hex": "\n".join(rows) + "\n"})
    done = run_bench(tmp_path, name, language, check=False)
    assert done.returncode != 0
    assert message in done.stdout + done.stderr
    assert "PASS" not in done.stdout


def test_a_core_that_hangs_fails_the_bench(tmp_path):
    name, files = name_of("lms"), exported("lms")
    stuck, count = re.subn(r"assign m_axis_tvalid = .*;", "assign m_axis_tvalid = 1'b0;", files[f"{name}.v"])
    write(tmp_path, files | {f"{name}.v": stuck})
    done = icarus(tmp_path, f"{name}.v", f"{name}_tb.v", check=False)
    assert count
    assert done.returncode != 0
    assert "stopped answering" in done.stdout
