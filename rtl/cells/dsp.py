# amaranth: UnusedElaboratable=no
"""One hardware multiplier with its own input and output registers, and its portable twin.

Yosys leaves those registers in the fabric, which costs about a third of the clock rate on ECP5.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from amaranth import ClockSignal, Instance, Module, Signal, signed
from amaranth.build import Platform
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from rtl.cells.vendor import Cell, Inputs, family_of, instantiate, numbered


@dataclass(frozen=True)
class Primitive:
    """A vendor's cell that multiplies signed operands of ``width`` bits.

    Unless it is ``registered``, its registers are described around it, for synthesis to move inside.
    """

    cell: str
    width: int
    registered: bool


PRIMITIVES = {
    "ecp5": Primitive("MULT18X18D", 18, registered=True),
    # synth_ice40 -dsp silently switches off every register that is set on an SB_MAC16.
    "ice40": Primitive("SB_MAC16", 16, registered=False),
}

FAMILIES = ("portable", *PRIMITIVES)

_PORTABLE_WIDTH = 18
_MAC16_PRODUCT = 3
"""The output selection that gives the 16 by 16 product, past the accumulator."""
_MAC16_IDLE_PINS = (
    *("AHOLD", "BHOLD", "CHOLD", "DHOLD", "IRSTTOP", "IRSTBOT", "ORSTTOP", "ORSTBOT"),
    *("OLOADTOP", "OLOADBOT", "ADDSUBTOP", "ADDSUBBOT", "OHOLDTOP", "OHOLDBOT"),
)


def operand_width(family: str) -> int:
    return PRIMITIVES[family].width if family in PRIMITIVES else _PORTABLE_WIDTH


class DspBlock(wiring.Component):
    """A multiplier: ``p`` is ``a * b`` of two clocks ago.

    On an Amaranth platform of its ``family`` it is the vendor's cell, and anywhere else it is the twin.
    The Verilog export offers both.
    """

    latency = 2

    def __init__(self, family: str = "portable") -> None:
        self.family = family
        width = operand_width(family)
        super().__init__({"a": In(signed(width)), "b": In(signed(width)), "p": Out(signed(2 * width))})

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        primitive = PRIMITIVES.get(self.family) if self.family == family_of(platform) else None
        if primitive and primitive.registered:
            m.submodules.cell = self._instance(self.a, self.b, self.p)
            return m
        a, b = (Signal(self.a.shape(), name=name, reset_less=True) for name in ("a_held", "b_held"))
        # Trimmed to the bits that are read, a register with an initial value would stay in the fabric.
        product = Signal(self.p.shape(), reset_less=True, attrs={"keep": 1} if primitive else None)
        m.d.sync += [a.eq(self.a), b.eq(self.b)]
        m.d.comb += self.p.eq(product)
        if not primitive:
            m.d.sync += product.eq(a * b)
            return m
        multiplied, started = Signal(self.p.shape()), Signal(reset_less=True)
        m.submodules.cell = self._instance(a, b, multiplied)
        m.d.sync += started.eq(1)
        # With an enable Yosys takes the block's output register, and not those in mid-multiply.
        with m.If(started):
            m.d.sync += product.eq(multiplied)
        return m

    def _instance(self, a: Signal, b: Signal, p: Signal) -> Instance:
        return instantiate(multiplier_cell(self.family, ClockSignal(), list(a), list(b), list(p)))


def multiplier_cell[Bit](
    family: str, clk: Bit, a: Sequence[Bit], b: Sequence[Bit], p: Sequence[Bit]
) -> Cell[Bit]:
    """Return that family's primitive, wired to give ``p = a * b``."""
    return {"ecp5": _mult18x18d, "ice40": _sb_mac16}[family](clk, a, b, p)


def _mult18x18d[Bit](clk: Bit, a: Sequence[Bit], b: Sequence[Bit], p: Sequence[Bit]) -> Cell[Bit]:
    registers = {
        f"REG_{register}_{control}": f"{control}0"
        for register in ("INPUTA", "INPUTB", "OUTPUT")
        for control in ("CLK", "CE", "RST")
    }
    levels = {"CE0": [1], "RST0": [0], "SIGNEDA": [1], "SIGNEDB": [1], "SOURCEA": [0], "SOURCEB": [0]}
    inputs: Inputs[Bit] = {"CLK0": [clk], **levels, **numbered("A", a), **numbered("B", b)}
    return Cell(PRIMITIVES["ecp5"].cell, {**registers, "GSR": "DISABLED"}, inputs, numbered("P", p))


def _sb_mac16[Bit](clk: Bit, a: Sequence[Bit], b: Sequence[Bit], p: Sequence[Bit]) -> Cell[Bit]:
    parameters = {
        "A_SIGNED": 1,
        "B_SIGNED": 1,
        "TOPOUTPUT_SELECT": _MAC16_PRODUCT,
        "BOTOUTPUT_SELECT": _MAC16_PRODUCT,
    }
    idle = {pin: [0] for pin in _MAC16_IDLE_PINS}
    return Cell(
        PRIMITIVES["ice40"].cell, parameters, {"CLK": [clk], "CE": [1], **idle, "A": a, "B": b}, {"O": p}
    )
