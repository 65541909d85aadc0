"""The ports of a core, bus by bus, each with a line on what it holds."""

from collections.abc import Iterator
from typing import NamedTuple

from amaranth.lib.wiring import Flow, In, Member, Out

from golden.constellations import CONSTELLATIONS
from golden.factors import ceil_log2
from golden.spec import Spec
from rtl.registers import address_width
from rtl.shell.layout import BeatLayout, Field


class Port(NamedTuple):
    name: str
    flow: Flow
    width: int
    note: str = ""

    @property
    def member(self) -> Member:
        return self.flow(self.width)


def ports(spec: Spec, control: bool, channels: int, tlast: bool) -> list[Port]:
    return [
        *_streams(spec, channels, tlast),
        *_flags(spec, channels),
        *(register_bus(spec) if control else ()),
    ]


def register_bus(spec: Spec) -> list[Port]:
    """Return the AXI4-Lite port."""
    address = address_width(spec)
    channels = {
        "aw": (In, {"addr": address, "prot": 3}),
        "w": (In, {"data": 32, "strb": 4}),
        "b": (Out, {"resp": 2}),
        "ar": (In, {"addr": address, "prot": 3}),
        "r": (Out, {"data": 32, "resp": 2}),
    }
    bus = []
    for channel, (flow, payload) in channels.items():
        bus += [Port(f"s_axil_{channel}{name}", flow, width) for name, width in payload.items()]
        bus += [Port(f"s_axil_{channel}valid", flow, 1), Port(f"s_axil_{channel}ready", flow.flip(), 1)]
    return bus


def _streams(spec: Spec, channels: int, tlast: bool) -> Iterator[Port]:
    layout = BeatLayout(spec)
    buses = (
        ("s_axis", In, layout.input.size, layout.input_fields),
        ("m_axis", Out, layout.output.size, layout.output_fields),
    )
    for bus, flow, width, fields in buses:
        yield Port(f"{bus}_tdata", flow, width, _describe(fields, spec))
        yield Port(f"{bus}_tvalid", flow, 1)
        yield Port(f"{bus}_tready", flow.flip(), 1)
        if channels > 1:
            yield Port(f"{bus}_tid", flow, ceil_log2(channels), f"The channel, from 0 to {channels - 1}.")
        if tlast:
            yield Port(f"{bus}_tlast", flow, 1, "Ends a frame. It is carried through and changes nothing.")
    if spec.constellation:
        width = CONSTELLATIONS[spec.constellation].index_bits
        yield Port("m_axis_tuser", Out, width, f"The index of the {spec.constellation} point nearest y.")


def _flags(spec: Spec, channels: int) -> Iterator[Port]:
    yield Port("freeze", In, 1, "Taken with a beat: it is filtered, but does not change the weights.")
    if channels > 1:
        yield Port("clear", In, 1, "Taken with a beat: its channel starts again from reset, with this beat.")
    if spec.constellation:
        yield Port("train", In, 1, "Taken with a sample: d is the symbol that was sent.")
        yield Port("blind", In, 1, "Taken with a sample: unless train is high, adapt to a constant modulus.")
    yield Port("saturated", Out, 1, "High from the first time that a value clamps until reset.")


def _describe(fields: list[Field], spec: Spec) -> str:
    places = ", ".join(f"{field.name} [{field.offset + field.width - 1}:{field.offset}]" for field in fields)
    return f"{places}. Each is signed, with {spec.data_width - 1} fraction bits."
