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
    "complex references": ({"taps": 2, "complex": True, "references": 3}, 4),
    "complex clipped": ({"algorithm": "nclms", "taps": 3, "complex": True}, 3),
    "complex rls": ({"algorithm": "rls", "taps": 2, "complex": True}, 1),
    "block": ({"algorithm": "clms", "taps": 5, "block": 3, "delay": 2}, 3),
    "trunk": ({"algorithm": "nclms", "taps": 5, "x_delay": 2, "dc_block": True, "delay": 1}, 2, 3),
    "trunk of apde": ({"algorithm": "apde", "taps": 3, "order": 2}, 3, 2),
}


def run_client(test, folder, monkeypatch, options, lanes, channels=1):
    """Run one test of ``axi_client`` on a core in Icarus, and return the numbers of tests and failures."""
    require("iverilog")
    spec, source = golden.tune(**options), folder / "core.v"
    source.write_text(export_hdl(rtl.Core(spec, lanes, control=True, channels=channels), "core").verilog)
    monkeypatch.syspath_prepend(Path(__file__).parents[2])
    runner = get_runner("icarus")
    runner.build(sources=[source], hdl_toplevel="core", build_dir=folder, timescale=("1ns", "1ps"))
    environment = {"SPEC": json.dumps(spec.options()), "CHANNELS": str(channels)}
    return get_results(runner.test("tests.rtl.axi_client", "core", testcase=test, extra_env=environment))


@pytest.mark.parametrize("case", CASES)
def test_streams_and_registers_equal_the_model_under_random_pauses(case, tmp_path, monkeypatch):
    assert run_client("streams_and_registers", tmp_path, monkeypatch, *CASES[case]) == (1, 0)


def test_a_weight_of_a_long_filter_is_read_in_a_few_clocks(tmp_path, monkeypatch):
    options = {"taps": 1024, "weight_width": 30}
    assert run_client("weights_are_read_in_a_few_clocks", tmp_path, monkeypatch, options, 1) == (1, 0)


def test_a_core_without_the_option_has_none_of_its_logic():
    plain, controlled = (rtl.Core(golden.tune(algorithm="lms"), control=on) for on in (False, True))
    verilog = export_hdl(plain, "core").verilog
    assert not any(word in verilog for word in ("s_axil", "access", "is_sample"))
    assert plain.multipliers < controlled.multipliers
