# amaranth: UnusedElaboratable=no
"""Our DP16KD against the one that Yosys maps for the same memory. No model of the block is public."""

import json

import pytest
from amaranth import Fragment, Shape
from amaranth.back import rtlil
from amaranth.lib.wiring import In

from rtl.cells.placement import BLOCK_WIDTHS, place
from rtl.cells.ram import RamBlock
from synth.board import BOARDS
from synth.export import export_hdl
from synth.flow.tools import run_tool

SHAPES = [*BLOCK_WIDTHS.items(), (300, 18)]
BANKS = [(67, 81), (1024, 45), (2048, 27), (4096, 16), (8192, 6)]


def ram(shape):
    """A third item says whether it has a read enable."""
    depth, width, *has_enable = shape
    return RamBlock(depth, width, "ecp5", True, *has_enable)


def name_of(shape):
    return "ram{}x{}".format(*shape)


def blocks(folder, reads, shapes):
    """Map one memory of each shape. Return each one's blocks, as their parameters and their pins' wires."""
    (folder / "top.v").write_text(side_by_side(shapes))
    script = f"{reads}; read_verilog top.v; synth_ecp5 -top top -json netlist.json"
    run_tool("yosys", ["-q", "-p", script], cwd=folder, timeout=300)
    top = json.loads((folder / "netlist.json").read_bytes())["modules"]["top"]
    wires = wire_names(top)
    cells = [(name, cell) for name, cell in sorted(top["cells"].items()) if cell["type"] == "DP16KD"]
    return {
        shape: [described(cell, wires) for name, cell in cells if name.startswith(f"{name_of(shape)}.")]
        for shape in shapes
    }


def side_by_side(shapes):
    ports, instances = ["input clk"], []
    for shape in shapes:
        name, members = name_of(shape), ram(shape).signature.members
        for port, member in members.items():
            direction = "input" if member.flow == In else "output"
            ports.append(f"{direction} [{Shape.cast(member.shape).width - 1}:0] {port}_{name}")
        instances.append(f"{name} {name} (.clk(clk), {', '.join(f'.{p}({p}_{name})' for p in members)});")
    return f"module top ({', '.join(ports)}); {' '.join(instances)} endmodule"


def wire_names(module):
    ports = module["ports"].items()
    wires = {bit: f"{name}[{index}]" for name, port in ports for index, bit in enumerate(port["bits"])}
    # Where Yosys leaves the output register in the fabric, look through it.
    registers = (cell["connections"] for cell in module["cells"].values() if cell["type"] == "TRELLIS_FF")
    return wires | {pins["DI"][0]: wires[pins["Q"][0]] for pins in registers} | {"0": 0, "x": 0, "1": 1}


def described(cell, wires):
    parameters = {key: value for key, value in cell["parameters"].items() if not is_zero_contents(key, value)}
    pins = cell["connections"].items()
    return parameters, {pin: wires[bits[0]] for pin, bits in pins if bits and bits[0] in wires}


def is_zero_contents(key, value):
    return key.startswith("INITVAL") and "1" not in value


def from_verilog(folder, shapes, options=""):
    (folder / "rams.v").write_text("".join(export_hdl(ram(s), name_of(s)).verilog for s in shapes))
    return blocks(folder, f"read_verilog {options} rams.v", shapes)


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    return from_verilog(tmp_path_factory.mktemp("exported"), SHAPES + BANKS)


def test_each_shape_equals_yosyss_own_block_pin_for_pin(exported, tmp_path):
    for shape, [(parameters, pins)] in from_verilog(tmp_path, SHAPES, "-DADAPTIVE_FIR_PORTABLE").items():
        assert parameters["REGMODE_B"] == "NOREG"
        assert sum(str(wire).startswith("read_data") for wire in pins.values()) == shape[1]
        assert exported[shape] == [(parameters | {"REGMODE_A": "OUTREG", "REGMODE_B": "OUTREG"}, pins)]


def test_an_amaranth_platform_gets_the_same_blocks(exported, tmp_path):
    for shape in exported:
        block = ram(shape)
        ports = [value for _, _, value in block.signature.flatten(block)]
        fragment = Fragment.get(block, BOARDS["ulx3s-25f"].platform())
        (tmp_path / f"{name_of(shape)}.il").write_text(rtlil.convert(fragment, name_of(shape), ports=ports))
    reads = "; ".join(f"read_rtlil {name_of(shape)}.il" for shape in exported)
    assert blocks(tmp_path, reads, list(exported)) == exported


def test_a_read_enable_holds_the_block_and_its_output_register(tmp_path):
    shapes = [(512, 36, True), (1024, 18, True)]
    ours = from_verilog(tmp_path, shapes)
    for shape, [(_, pins)] in from_verilog(tmp_path, shapes, "-DADAPTIVE_FIR_PORTABLE").items():
        assert pins["CEB"] == f"read_enable_{name_of(shape)}[0]"
        assert ours[shape][0][1] == pins | {"OCEB": pins["CEB"]}


def test_a_wide_memory_takes_no_more_blocks_than_yosys_would(exported):
    assert [len(exported[shape]) for shape in BANKS] == [place(*shape, "ecp5").blocks for shape in BANKS]


def test_a_memory_that_is_cheaper_in_luts_is_left_to_synthesis():
    assert "DP16KD" not in export_hdl(ram((40, 16)), "shallow").verilog
