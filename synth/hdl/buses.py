"""The buses among a core's ports, and the attributes that show them to Vivado's IP integrator.

The attributes follow AMD's UG994, "List of Supported X_ Attributes". Other tools ignore them.
"""

import itertools
import re
from collections.abc import Sequence
from dataclasses import replace

from synth.hdl.netlist import Port

_BUS_PORT = re.compile(r"([sm]_axi[sl])_([a-z]+)")
_INTERFACES = {"axis": "xilinx.com:interface:axis:1.0", "axil": "xilinx.com:interface:aximm:1.0"}
_INFO, _PARAMETER = "X_INTERFACE_INFO", "X_INTERFACE_PARAMETER"


def bus_of(port: Port) -> str | None:
    match = _BUS_PORT.fullmatch(port.net.name)
    return match[1] if match else None


def by_bus(ports: Sequence[Port]) -> list[list[Port]]:
    """Cut a list of ports wherever a bus starts or ends."""
    return [list(group) for _, group in itertools.groupby(ports, bus_of)]


def with_vivado_attributes(ports: Sequence[Port]) -> tuple[Port, ...]:
    buses = list(dict.fromkeys(filter(None, map(bus_of, ports))))
    if not buses:
        return tuple(ports)
    return tuple(replace(port, attributes=tuple(_attributes(port, buses).items())) for port in ports)


def _attributes(port: Port, buses: Sequence[str]) -> dict[str, str]:
    name, bus = port.net.name, bus_of(port)
    if name == "clk":
        associated = f"ASSOCIATED_BUSIF {':'.join(buses)}, ASSOCIATED_RESET rst"
        return {_INFO: "xilinx.com:signal:clock:1.0 clk CLK", _PARAMETER: associated}
    if name == "rst":
        # Left to guess, Vivado connects its active-low aresetn, which holds the core in reset.
        return {_INFO: "xilinx.com:signal:reset:1.0 rst RST", _PARAMETER: "POLARITY ACTIVE_HIGH"}
    if bus is None:
        return {}
    _, protocol, signal = name.split("_")
    attributes = {_INFO: f"{_INTERFACES[protocol]} {bus} {signal.upper()}"}
    # A bus's parameters may stand on any one of its ports.
    return attributes | {_PARAMETER: "PROTOCOL AXI4LITE"} if signal == "awaddr" else attributes
