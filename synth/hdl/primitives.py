"""The Verilog that gives Yosys a multiplier as the target's own DSP block."""

from typing import Any

from rtl.cells.dsp import PRIMITIVES
from synth.hdl.layout import indented, listed
from synth.hdl.netlist import DspBlock, Net


def yosys_form(block: DspBlock) -> list[str]:
    """Return lines that declare and drive ``block.product``."""
    if not PRIMITIVES[block.family].registered:
        return _with_registers_outside(block)
    return [
        "// Yosys does not move registers into this block. Every other tool reads the equivalent below.",
        f"wire {_declared(block.product)};",
        *_instance(block, block.a, block.b, block.product),
    ]


def _with_registers_outside(block: DspBlock) -> list[str]:
    a, b = (Net(f"{net.name}_held", net.width) for net in (block.a, block.b))
    product = Net("multiplied", block.product.width)
    return [
        "// synth_ice40 -dsp moves these registers into the block, but would drop any that were set on it.",
        "// The enable steers the product to the output register. Other tools read the equivalent below.",
        # An initial value would keep a register in the fabric wherever only part of it is read.
        *(f"reg {_declared(net)};" for net in (a, b, block.product)),
        "reg started = 1'b0;",
        f"wire {_declared(product)};",
        *_instance(block, a, b, product),
        f"always @(posedge {block.clock.name}) begin",
        f"  {a.name} <= {block.a.name};",
        f"  {b.name} <= {block.b.name};",
        "  started <= 1'b1;",
        f"  if (started) {block.product.name} <= {product.name};",
        "end",
    ]


def _declared(net: Net) -> str:
    return f"signed [{net.width - 1}:0] {net.name}"


def _instance(block: DspBlock, *nets: Net) -> list[str]:
    primitive = PRIMITIVES[block.family]
    a, b, p = ([f"{net.name}[{index}]" for index in range(net.width)] for net in nets)
    buses = {tuple(bits): net.name for bits, net in zip((a, b, p), nets, strict=True)}

    def signal(value: Any) -> str:
        if isinstance(value, list):
            return buses[tuple(value)]
        return f"1'b{value}" if isinstance(value, int) else str(value)

    settings = [
        f'.{key}("{value}")' if isinstance(value, str) else f".{key}({value})"
        for key, value in primitive.parameters.items()
    ]
    pins = [f".{pin}({signal(value)})" for pin, value in primitive.connect(block.clock.name, a, b, p).items()]
    opening = [f"{primitive.cell} #(", *indented(listed(settings)), ") u_block ("]
    return [*opening, *indented([", ".join(pins)]), ");"]
