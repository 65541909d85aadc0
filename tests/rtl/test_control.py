"""The exported Verilog under cocotbext-axi, an AXI client that shares no code with the cores."""

import json
from pathlib import Path

import pytest
from cocotb_tools.runner import get_results, get_runner

import golden
import rtl
from synth.export import export_hdl
from tests.support import require

CASES = {
    **{algorithm: ({"algorithm": algorithm, "taps": 3}, 2) for algorithm in golden.HARDWARE},
    "one a clock": ({"algorithm": "clms", "taps": 5, "delay": 24, "leakage": 2**-6}, 5),
    "look-ahead": ({"algorithm": "lms", "taps": 3, "lookahead": 5}, 3),
    "two-word weights": (
        {"taps": 7, "weight_width": 40, "data_width": 20, "dc_block": True, "x_delay": 3},
        3,
    ),
    "order 3": ({"algorithm": "apde", "taps": 5, "order": 3, "leakage": 2**-6}, 1),
}


@pytest.mark.parametrize("case", CASES)
def test_streams_and_registers_equal_the_model_under_random_pauses(case, tmp_path, monkeypatch):
    require("iverilog")
    options, lanes = CASES[case]
    spec = golden.tune(**options)
    source = tmp_path / "core.v"
    source.write_text(export_hdl(rtl.Core(spec, lanes, control=True), "core").verilog)
    monkeypatch.syspath_prepend(Path(__file__).parents[2])
    runner = get_runner("icarus")
    runner.build(sources=[source], hdl_toplevel="core", build_dir=tmp_path, timescale=("1ns", "1ps"))
    results = runner.test("tests.rtl.axi_client", "core", extra_env={"SPEC": json.dumps(spec.options())})
    assert get_results(results) == (1, 0)


def test_a_core_without_the_option_has_none_of_its_logic():
    plain, controlled = (rtl.Core(golden.tune(algorithm="lms"), control=on) for on in (False, True))
    verilog = export_hdl(plain, "core").verilog
    assert not any(word in verilog for word in ("s_axil", "access", "is_sample"))
    assert plain.multipliers < controlled.multipliers
