# amaranth: UnusedElaboratable=no
"""One hardware multiplier with its own input and output registers, and its portable twin.

Yosys leaves those registers in the fabric, which costs about a third of the clock rate on ECP5.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from amaranth import Cat, ClockSignal, Instance, Module, Signal, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out
from amaranth.vendor import LatticePlatform, SiliconBluePlatform

Pins = dict[str, Any]


@dataclass(frozen=True)
class Primitive:
    """A vendor cell set up as a signed ``width`` by ``width`` multiplier.

    Unless it is ``registered``, its registers are described around it, for synthesis to move inside.
    """

    cell: str
    width: int
    registered: bool
    parameters: dict[str, str | int]
    connect: Callable[[Any, Sequence[Any], Sequence[Any], Sequence[Any]], Pins]


def _connect_ecp5(clk: Any, a: Sequence[Any], b: Sequence[Any], p: Sequence[Any]) -> Pins:
    pins = {
        f"{port}{index}": bit
        for port, bits in (("A", a), ("B", b), ("P", p))
        for index, bit in enumerate(bits)
    }
    return pins | {"CLK0": clk, "CE0": 1, "RST0": 0, "SIGNEDA": 1, "SIGNEDB": 1, "SOURCEA": 0, "SOURCEB": 0}


def _connect_ice40(clk: Any, a: Sequence[Any], b: Sequence[Any], p: Sequence[Any]) -> Pins:
    idle = (
        *("AHOLD", "BHOLD", "CHOLD", "DHOLD", "IRSTTOP", "IRSTBOT", "ORSTTOP", "ORSTBOT"),
        *("OLOADTOP", "OLOADBOT", "ADDSUBTOP", "ADDSUBBOT", "OHOLDTOP", "OHOLDBOT"),
    )
    return {"CLK": clk, "CE": 1, "A": list(a), "B": list(b), "O": list(p)} | dict.fromkeys(idle, 0)


_ECP5_REGISTERS: dict[str, str | int] = {
    f"REG_{register}_{control}": f"{control}0"
    for register in ("INPUTA", "INPUTB", "OUTPUT")
    for control in ("CLK", "CE", "RST")
}

PRIMITIVES = {
    "ecp5": Primitive("MULT18X18D", 18, True, _ECP5_REGISTERS | {"GSR": "DISABLED"}, _connect_ecp5),
    # synth_ice40 -dsp silently switches off every register that is set on an SB_MAC16.
    "ice40": Primitive(
        "SB_MAC16",
        16,
        False,
        {"A_SIGNED": 1, "B_SIGNED": 1, "TOPOUTPUT_SELECT": 3, "BOTOUTPUT_SELECT": 3},
        _connect_ice40,
    ),
}

FAMILIES = ("portable", *PRIMITIVES)


def operand_width(family: str) -> int:
    return PRIMITIVES[family].width if family in PRIMITIVES else 18


class DspBlock(wiring.Component):
    """``p`` is ``a * b`` of two clocks ago.

    On an Amaranth platform of its ``family`` it is the vendor's cell. Anywhere else it is the twin,
    marked so that the Verilog export can offer both.
    """

    latency = 2

    def __init__(self, family: str = "portable") -> None:
        self.family = family
        width = operand_width(family)
        super().__init__({"a": In(signed(width)), "b": In(signed(width)), "p": Out(signed(2 * width))})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        primitive = PRIMITIVES[self.family] if self.family == _family_of(platform) else None
        if primitive and primitive.registered:
            m.submodules.cell = _instance(primitive, self.a, self.b, self.p)
            return m
        attrs = {"dsp_block": self.family} if self.family in PRIMITIVES else None
        a, b = (Signal(self.a.shape(), name=name, reset_less=True) for name in ("a_held", "b_held"))
        product = Signal(self.p.shape(), reset_less=True, attrs=attrs)
        m.d.sync += [a.eq(self.a), b.eq(self.b)]
        m.d.comb += self.p.eq(product)
        if not primitive:
            m.d.sync += product.eq(a * b)
            return m
        multiplied, started = Signal(self.p.shape()), Signal(reset_less=True)
        m.submodules.cell = _instance(primitive, a, b, multiplied)
        m.d.sync += started.eq(1)
        # With an enable Yosys takes the block's output register, and not those in mid-multiply.
        with m.If(started):
            m.d.sync += product.eq(multiplied)
        return m


def _instance(primitive: Primitive, a: Signal, b: Signal, p: Signal) -> Instance:
    pins = primitive.connect(ClockSignal(), list(a), list(b), list(p))
    return Instance(
        primitive.cell,
        *(("p", name, value) for name, value in primitive.parameters.items()),
        *(("o" if name[0] == "P" or name == "O" else "i", name, Cat(bits)) for name, bits in pins.items()),
    )


def _family_of(platform: Any) -> str | None:
    if isinstance(platform, SiliconBluePlatform):
        return "ice40" if platform.device.startswith(("iCE40UP", "iCE5LP")) else None
    return platform.family if isinstance(platform, LatticePlatform) else None
