"""The Verilog that gives Yosys a multiplier, a memory or a clamping adder as the target's own blocks."""

from collections.abc import Sequence

from golden.factors import ceil_div
from rtl.cells.adder import WITHIN, ZONE_BITS, carry_cell, chain_bits
from rtl.cells.dsp import PRIMITIVES, multiplier_cell
from rtl.cells.ram import BlockWires, ram_cell
from rtl.cells.vendor import Cell
from synth.hdl.lines import filled, indented, listed
from synth.hdl.netlist import CarryCells, RamCells, VendorCell


def vendor_form(cell: VendorCell) -> list[str]:
    """Return the whole body of the module, whose ports are those of its component in ``rtl.cells``."""
    if isinstance(cell, RamCells):
        return _ram(cell)
    if isinstance(cell, CarryCells):
        return _carry_chain(cell.width)
    if not PRIMITIVES[cell.family].registered:
        return _multiplier_between_registers(cell.family)
    return [
        "// Yosys does not move registers into this block. Every other tool reads the equivalent below.",
        *_multiplier(cell.family, "a", "b", "p"),
    ]


def _multiplier_between_registers(family: str) -> list[str]:
    width = PRIMITIVES[family].width
    return [
        "// synth_ice40 -dsp moves these registers into the block, but would drop any that were set on it.",
        "// The enable steers the product to the output register. Other tools read the equivalent below.",
        # An initial value would keep a register in the fabric wherever only part of it is read.
        f"reg signed [{width - 1}:0] a_held;",
        f"reg signed [{width - 1}:0] b_held;",
        f"reg signed [{2 * width - 1}:0] product;",
        "reg started = 1'b0;",
        f"wire signed [{2 * width - 1}:0] multiplied;",
        *_multiplier(family, "a_held", "b_held", "multiplied"),
        "always @(posedge clk) begin",
        "  a_held <= a;",
        "  b_held <= b;",
        "  started <= 1'b1;",
        "  if (started) product <= multiplied;",
        "end",
        "assign p = product;",
    ]


def _multiplier(family: str, a: str, b: str, p: str) -> list[str]:
    width = PRIMITIVES[family].width
    return _instance(multiplier_cell(family, "clk", _bits(a, width), _bits(b, width), _bits(p, 2 * width)))


def _ram(ram: RamCells) -> list[str]:
    width, count = ram.block_width, ceil_div(ram.width, ram.block_width)
    wires = BlockWires(
        "clk",
        "write_enable",
        _bits("write_address", ram.address_width),
        _bits("din", width),
        _bits("read_address", ram.address_width),
        _bits("dout", width),
        "read_enable" if ram.has_enable else 1,
    )
    block = [
        f"wire [{width - 1}:0] din = padded_write_data[{width} * block +: {width}];",
        f"wire [{width - 1}:0] dout;",
        f"assign padded_read_data[{width} * block +: {width}] = dout;",
        *_instance(ram_cell(wires)),
    ]
    return [
        "// Yosys never uses these blocks' output register. Every other tool reads the equivalent below.",
        f"wire [{count * width - 1}:0] padded_write_data = write_data;",
        f"wire [{count * width - 1}:0] padded_read_data;",
        f"assign read_data = padded_read_data[{ram.width - 1}:0];",
        *_repeated("block", count, block),
    ]


def _carry_chain(width: int) -> list[str]:
    bits, buses = chain_bits(width), ("chain_addend", "chain_last", "is_within", "is_above")
    spare, places = bits - width, ("2 * pair", "2 * pair + 1")
    operands = [tuple(f"{bus}[{place}]" for bus in buses) for place in places]
    cell = carry_cell(operands, "carries[pair]", [f"sums[{place}]" for place in places], "carries[pair + 1]")
    values = (
        f"{{{{{spare - 1}{{addend[{width + 1}]}}}}, addend[{width + 1}:1]}}",
        f"{{{spare}'d{WITHIN}, last[{width - 1}:0]}}",
        f"{{{{{spare}{{1'b1}}}}, {{{width}{{last[{width}]}}}}}}",
        f"{{{spare}'d0, {{{width}{{last[{width + 1}]}}}}}}",
    )
    return [
        "// Yosys puts no other logic into a carry chain. Every other tool reads the equivalent below.",
        *(f"wire [{bits - 1}:0] {bus} = {value};" for bus, value in zip(buses, values, strict=True)),
        f"wire [{bits - 1}:0] sums;",
        f"wire [{bits // 2}:0] carries;",
        "assign carries[0] = addend[0];",
        f"assign total = sums[{width + ZONE_BITS - 1}:0];",
        *_repeated("pair", bits // 2, _instance(cell)),
    ]


def _repeated(index: str, count: int, body: list[str]) -> list[str]:
    return [
        f"genvar {index};",
        f"generate for ({index} = 0; {index} < {count}; {index} = {index} + 1) begin : {index}s",
        *indented(body),
        "end endgenerate",
    ]


def _bits(bus: str, width: int) -> list[str]:
    return [f"{bus}[{index}]" for index in range(width)]


def _instance(cell: Cell[str]) -> list[str]:
    settings = [
        f'.{key}("{value}")' if isinstance(value, str) else f".{key}({value})"
        for key, value in cell.parameters.items()
    ]
    pins = [f".{pin}({_connection(bits)})" for pin, bits in {**cell.inputs, **cell.outputs}.items()]
    return [
        f"{cell.type} #(",
        *indented(listed(settings)),
        ") u_block (",
        *indented(filled(listed(pins))),
        ");",
    ]


def _connection(bits: Sequence[str | int]) -> str:
    """A pin takes a level, one wire, or the whole of a bus."""
    first = bits[0]
    if isinstance(first, int):
        return f"1'b{first}"
    return first if len(bits) == 1 else first.removesuffix("[0]")
