"""A vendor's cell, described once for an Amaranth platform and for the exported Verilog."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from amaranth import Cat, Instance, Value
from amaranth.build import Platform
from amaranth.vendor import LatticePlatform, SiliconBluePlatform

type Inputs[Bit] = dict[str, Sequence[Bit | int]]


@dataclass(frozen=True)
class Cell[Bit]:
    """Each pin has its bits, the least significant first. An input's bit may be the level 0 or 1.

    A ``Bit`` is an Amaranth value on a platform, and a piece of Verilog in the export.
    """

    type: str
    parameters: Mapping[str, str | int]
    inputs: Mapping[str, Sequence[Bit | int]]
    outputs: Mapping[str, Sequence[Bit]]


def numbered[Bit](bus: str, bits: Sequence[Bit]) -> dict[str, list[Bit]]:
    """Return a pin for each bit, which is how the ECP5's cells take a bus."""
    return {f"{bus}{index}": [bit] for index, bit in enumerate(bits)}


def instantiate(cell: Cell[Value]) -> Instance:
    return Instance(
        cell.type,
        *(("p", name, value) for name, value in cell.parameters.items()),
        *(("i", pin, Cat(bits)) for pin, bits in cell.inputs.items()),
        *(("o", pin, Cat(bits)) for pin, bits in cell.outputs.items()),
    )


def family_of(platform: Platform | None) -> str | None:
    """Return the family whose cells an Amaranth platform has. Of the iCE40s, only some have multipliers."""
    if isinstance(platform, SiliconBluePlatform):
        return "ice40" if platform.device.startswith(("iCE40UP", "iCE5LP")) else None
    return platform.family if isinstance(platform, LatticePlatform) else None
