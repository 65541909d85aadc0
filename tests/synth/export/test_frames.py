# amaranth: UnusedElaboratable=no
"""The exported Verilog with --tlast, under cocotbext-axi, which shares no code with the cores."""

import json
from pathlib import Path

import pytest
from cocotb_tools.runner import get_results, get_runner

from synth.export import export_hdl
from tests.support import require
from tests.synth.export.support import make_core

CASES = {
    "folded": {"algorithm": "nlms", "taps": 3},
    "one a clock": {"algorithm": "clms", "taps": 2, "lanes": 2, "delay": 24},
    "channels": {"algorithm": "lms", "taps": 3, "channels": 3},
    "block": {"algorithm": "clms", "taps": 2, "block": 2},
}


@pytest.mark.parametrize("case", CASES)
def test_frames_of_random_lengths_come_back_under_stalls(case, tmp_path, monkeypatch):
    require("iverilog")
    core = make_core(tlast=True, **CASES[case])
    source = tmp_path / "core.v"
    source.write_text(export_hdl(core, "core").verilog)
    monkeypatch.syspath_prepend(Path(__file__).parents[3])
    runner = get_runner("icarus")
    runner.build(sources=[source], hdl_toplevel="core", build_dir=tmp_path, timescale=("1ns", "1ps"))
    settings = {"SPEC": json.dumps(core.spec.options()), "CHANNELS": str(core.channels)}
    assert get_results(runner.test("tests.synth.export.frames_client", "core", extra_env=settings)) == (1, 0)
