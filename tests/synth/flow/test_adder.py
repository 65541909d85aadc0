# amaranth: UnusedElaboratable=no
"""Our chain of CCU2C cells against its portable twin, proved on Yosys's model of the cell."""

import pytest
from amaranth import Fragment
from amaranth.back import rtlil

from rtl.cells.adder import ClampingAdder
from synth.board import BOARDS
from synth.export import export_hdl
from synth.flow.tools import run_tool


def exported(folder, adder):
    (folder / "chain.v").write_text(export_hdl(adder, "chain").verilog)
    return "read_verilog chain.v"


def on_a_platform(folder, adder):
    fragment = Fragment.get(adder, BOARDS["ulx3s-25f"].platform())
    ports = [adder.last, adder.addend, adder.total]
    (folder / "chain.il").write_text(rtlil.convert(fragment, "chain", ports=ports))
    return "read_rtlil chain.il"


@pytest.mark.parametrize("width", [9, 30])
@pytest.mark.parametrize("form", [exported, on_a_platform])
def test_the_carry_cells_equal_the_twin_for_all_inputs(tmp_path, form, width):
    (tmp_path / "twin.il").write_text(rtlil.convert(ClampingAdder(width), "twin"))
    script = f"""
        {form(tmp_path, ClampingAdder(width, "ecp5"))}
        select -assert-count {(width + 3) // 2} t:CCU2C
        read_rtlil twin.il
        read_verilog -defer +/ecp5/cells_sim.v
        proc; miter -equiv twin chain both; hierarchy -top both; proc; flatten -wb; opt_clean
        tee -o verdict sat -prove trigger 0 both
    """
    (tmp_path / "proof.ys").write_text(script)
    run_tool("yosys", ["-q", "proof.ys"], cwd=tmp_path, timeout=300)
    assert "no model found: SUCCESS" in (tmp_path / "verdict").read_text()
