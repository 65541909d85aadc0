"""A core's ports as the exported HDL has them, with the clock and the reset."""

from typing import NamedTuple

from amaranth.lib.wiring import In

from rtl import Core


class HdlPort(NamedTuple):
    name: str
    width: int
    is_input: bool
    note: str


def hdl_ports(core: Core) -> list[HdlPort]:
    return [
        HdlPort("clk", 1, True, "The one clock. Everything happens on its rising edge."),
        HdlPort("rst", 1, True, "Synchronous reset, active high."),
        *(
            HdlPort(name, len(getattr(core, name)), member.flow == In, core.port_notes[name])
            for name, member in core.signature.members.items()
        ),
    ]
