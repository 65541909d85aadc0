"""A core's ports, and what each means, for the benches, the HDL's header and the datasheet."""

from typing import NamedTuple

from amaranth.hdl import Shape
from amaranth.lib.wiring import In

from rtl import Core
from rtl.shell.layout import Field

_MEANINGS = {
    "clk": "The one clock; rising edge",
    "rst": "Synchronous reset, active high",
    "s_axis_tvalid": "AXI4-Stream: an input is offered",
    "s_axis_tready": "AXI4-Stream: the core can take it",
    "s_axis_tid": "The sample's channel. A number past the last meets a fresh filter, which is not kept",
    "s_axis_tlast": "The end of a frame. It is only carried through",
    "m_axis_tvalid": "AXI4-Stream: an output is offered",
    "m_axis_tready": "AXI4-Stream: the receiver can take it",
    "m_axis_tid": "The channel of this output. Outputs keep the order of inputs",
    "m_axis_tlast": "The s_axis_tlast that came with this output's input",
    "m_axis_tuser": "The index of the constellation's point nearest y",
    "freeze": "Taken with each input: it is filtered, but does not change the weights",
    "clear": "Taken with each sample: its channel starts again from reset, with this sample",
    "train": "Taken with each input: d is the symbol that was sent",
    "blind": "Taken with each input: unless train is high, adapt to a constant modulus",
    "saturated": "High from the first saturation until reset",
}


class Port(NamedTuple):
    name: str
    width: int
    is_input: bool
    meaning: str


def ports(core: Core) -> list[Port]:
    """Return ``clk``, ``rst`` and then the ports of the core's signature."""
    layout = core.layout
    is_padded = layout.field_width > core.spec.data_width
    meanings = _MEANINGS | {
        "s_axis_tdata": _places(core, layout.input_fields) + "; the other bits are ignored" * is_padded,
        "m_axis_tdata": _places(core, layout.output_fields) + "; each is sign-extended" * is_padded,
    }
    declared = [
        Port(name, Shape.cast(member.shape).width, member.flow == In, meanings.get(name, "AXI4-Lite"))
        for name, member in core.signature.members.items()
    ]
    return [*(Port(name, 1, True, meanings[name]) for name in ("clk", "rst")), *declared]


def _places(core: Core, fields: list[Field]) -> str:
    """Say where the numbers of one sample lie. The others of a beat follow in the same way."""
    block, width = core.spec.block, core.spec.data_width
    first_sample = fields[: len(fields) // block]
    places = ", ".join(f"{name} in bits {offset + width - 1}:{offset}" for name, offset, _ in first_sample)
    if block == 1:
        return places
    return (
        f"{places}, and so on every {fields[len(first_sample)].offset} bits for {block} samples, oldest first"
    )
