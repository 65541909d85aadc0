"""The mapped netlist against the golden model."""

import dataclasses
import json
import shutil

import pytest
from amaranth import Fragment
from amaranth.back import rtlil

from synth.board import BOARDS
from synth.export import export_hdl
from synth.flow import implement
from synth.flow.implementation import count_resources, synthesise
from synth.flow.targets import TARGETS
from synth.flow.tools import run_tool
from tests.synth.export.support import export, make_core, write
from tests.synth.flow.support import simulate_gates

UP5K, ECP5 = TARGETS["ice40-up5k"], TARGETS["ecp5-25k"]
ICE40_CELLS, ECP5_CELLS = {"SB_MAC16", "SB_RAM40_4K", "SB_CARRY"}, {"MULT18X18D", "TRELLIS_DPR16X4", "CCU2C"}

# The target, the options, and the cells that the netlist must hold for the run to mean anything.
CORES = {
    "ice40 nlms": (UP5K, {"algorithm": "nlms", "taps": 9, "step": 1.0}, ICE40_CELLS),
    "ice40 24 bits": (UP5K, {"algorithm": "clms", "taps": 2, "data_width": 24, "step": 2.0}, {"SB_MAC16"}),
    "ice40 crls": (UP5K, {"algorithm": "crls", "taps": 2, "data_width": 8}, {"SB_MAC16"}),
    "ice40 apde": (UP5K, {"algorithm": "apde", "taps": 2, "order": 1, "data_width": 8}, {"SB_MAC16"}),
    "ice40 without -dsp": (
        dataclasses.replace(UP5K, synthesis="synth_ice40"),
        {"algorithm": "lms", "taps": 9, "step": 1.0},
        ICE40_CELLS,
    ),
    "ecp5 lms": (ECP5, {"algorithm": "lms", "taps": 17, "lanes": 2, "step": 1.0}, ECP5_CELLS),
    "ecp5 with clamping adders": (
        ECP5,
        {"algorithm": "lms", "taps": 2, "lanes": 2, "delay": 3, "step": 4.0, "weight_width": 19},
        {"CCU2C"},
    ),
    "ecp5 in RAM blocks": (
        ECP5,
        {"algorithm": "sign-error", "taps": 66, "lanes": 2, "samples": 70},
        {"DP16KD"},
    ),
}


def run_mapped(folder, files, target):
    """Play the exported bench on the mapped core. Return the run, and the types of its cells."""
    shutil.copy(synthesise(files["mapped.v"], "mapped", target) / "netlist.json", folder)
    write(folder, files)
    cells = json.loads((folder / "netlist.json").read_bytes())["modules"]["mapped"]["cells"]
    done = simulate_gates(folder, target.dsp, "mapped_tb", files["mapped_tb.v"])
    return done, {cell["type"] for cell in cells.values()}


@pytest.mark.parametrize("case", CORES)
def test_mapping_keeps_every_bit_of_extreme_signed_values(case, tmp_path):
    target, options, expected_cells = CORES[case]
    files = export("mapped", target, **options)
    done, cells = run_mapped(tmp_path, files, target)
    assert expected_cells <= cells
    assert "PASS" in done.stdout
    assert files["mapped_vectors.hex"].endswith("1\n"), "the stimulus must reach saturation"


def synthesise_on_board(folder, core, board):
    """Map ``core`` as part of an Amaranth design would be, to ``folder/netlist.json``."""
    ports = [value for _, _, value in core.signature.flatten(core)]
    fragment = Fragment.get(core, BOARDS[board].platform())
    write(folder, {"core.il": rtlil.convert(fragment, name="mapped", ports=ports)})
    script = f"read_rtlil core.il; {TARGETS[BOARDS[board].target].synthesis} -top mapped -json netlist.json"
    run_tool("yosys", ["-q", "-p", script], cwd=folder, timeout=300)


@pytest.mark.parametrize(("board", "cell"), [("icebreaker", "SB_MAC16"), ("ulx3s-25f", "MULT18X18D")])
def test_a_core_in_an_amaranth_design_maps_to_the_same_bits(board, cell, tmp_path):
    target, options = TARGETS[BOARDS[board].target], {"algorithm": "lms", "taps": 2, "step": 1.0}
    core = make_core(target=target, **options)
    files = export("mapped", target, **options)
    write(tmp_path, files)
    synthesise_on_board(tmp_path, core, board)
    assert (tmp_path / "core.il").read_text().count(f"cell \\{cell} ") == core.multipliers
    assert "PASS" in simulate_gates(tmp_path, target.dsp, "mapped_tb", files["mapped_tb.v"]).stdout


@pytest.mark.parametrize("board", ["icebreaker", "ulx3s-25f"])
def test_a_core_in_an_amaranth_design_has_the_cells_of_its_datasheet(board, tmp_path):
    target = TARGETS[BOARDS[board].target]
    core = make_core(target=target, algorithm="lms", taps=256)
    stated = implement(export_hdl(core, "mapped").verilog, "mapped", target, route=False).resources
    synthesise_on_board(tmp_path, core, board)
    counted = count_resources(tmp_path, "mapped", target, (), 300)
    assert stated["ram"] > 0
    # The LUTs vary a little with the order in which ABC meets the gates.
    assert counted == stated | {"lut": pytest.approx(stated["lut"], rel=0.03)}
