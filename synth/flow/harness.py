"""Put a register on every port of a mapped core, so that the paths through its ports are timed.

The harness is added to the mapped netlist, so the core is synthesised once and is timed exactly as counted.
"""

import itertools
from typing import Any

Json = dict[str, Any]
"""A module or a cell in the netlist that Yosys writes and nextpnr reads."""
Bit = int | str
"""A net's number in a Yosys netlist, or the constant "0", "1" or "x"."""

_FLIP_FLOPS = {
    "nextpnr-ecp5": ("TRELLIS_FF", "CLK", "DI", {"CEMUX": "1 ", "GSR": "DISABLED"}),
    "nextpnr-ice40": ("SB_DFF", "C", "D", {}),
}


def register_ports(module: Json, router: str) -> None:
    """Change a Yosys JSON module in place, leaving it two pins: ``clk`` and one that shifts the inputs in.

    The output registers drive nothing. nextpnr keeps and times them all the same.
    """
    cell_type, clock_pin, data_pin, parameters = _FLIP_FLOPS[router]
    nets = (bit for net in module["netnames"].values() for bit in net["bits"] if isinstance(bit, int))
    fresh = itertools.count(max(nets) + 1)
    ports = module["ports"]
    clock = ports.pop("clk")
    serial = previous = next(fresh)

    def add_register(name: str, d: Bit, q: Bit) -> None:
        module["cells"][f"harness.{name}"] = {
            "type": cell_type,
            "parameters": parameters,
            "attributes": {},
            "port_directions": {clock_pin: "input", data_pin: "input", "Q": "output"},
            "connections": {clock_pin: clock["bits"], data_pin: [d], "Q": [q]},
        }

    for name, port in ports.items():
        if port["direction"] == "input":
            for index, bit in enumerate(port["bits"]):
                add_register(f"{name}.{index}", previous, bit)
                previous = bit
        else:
            captured = [next(fresh) for _ in port["bits"]]
            module["netnames"][f"harness.{name}"] = {"bits": captured, "attributes": {}}
            for index, (bit, q) in enumerate(zip(port["bits"], captured, strict=True)):
                add_register(f"{name}.{index}", bit, q)
    module["ports"] = {"clk": clock, "harness.serial": {"direction": "input", "bits": [serial]}}
