"""Longest paths between registers, from the delays that nextpnr writes as SDF."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from graphlib import TopologicalSorter
from typing import NamedTuple

_DELAY = r"\(\S+:(\S+)\)"  # The last of minimum, typical and maximum, in picoseconds.
_ENTRY = re.compile(
    rf"\(INSTANCE (.*)\)|\((INTERCONNECT|IOPATH) (\S+) (\S+) {_DELAY}"
    rf"|\(SETUPHOLD \(posedge (\S+)\) \(\w+ \S+\) {_DELAY}"
)
_CLOCK_PINS = {"CLK", "CLK0", "CLKA", "CLKB", "RCLK", "WCLK", "WCK"}


class Pin(NamedTuple):
    cell: str
    name: str


class Route(NamedTuple):
    """A path from one register to another: its pins in order, its delay and the wires' share, in ns."""

    pins: list[Pin]
    delay: float
    routing: float


@dataclass
class TimingGraph:
    """Delays in ns. ``wires`` and ``arcs`` are keyed by the pin at which they end."""

    wires: dict[Pin, tuple[Pin, float]] = field(default_factory=dict)
    arcs: dict[Pin, dict[Pin, float]] = field(default_factory=lambda: defaultdict(dict))
    clock_to_out: dict[Pin, float] = field(default_factory=dict)
    setup: dict[Pin, float] = field(default_factory=dict)

    @classmethod
    def parse(cls, sdf: str) -> TimingGraph:
        graph, cell = cls(), ""
        for instance, kind, source, sink, delay, checked, setup in _ENTRY.findall(sdf.replace("\\", "")):
            if kind == "INTERCONNECT":
                graph.wires[Pin(*sink.rsplit("/", 1))] = Pin(*source.rsplit("/", 1)), float(delay) / 1000
            elif kind and source in _CLOCK_PINS:
                graph.clock_to_out[Pin(cell, sink)] = float(delay) / 1000
            elif kind:
                graph.arcs[Pin(cell, sink)][Pin(cell, source)] = float(delay) / 1000
            elif checked:
                graph.setup[Pin(cell, checked)] = float(setup) / 1000
            else:
                cell = instance
        return graph

    def slowest_routes(self, count: int) -> list[Route]:
        """Return the longest path into each of the ``count`` latest register inputs, slowest first."""
        fan_in = {**self.arcs, **{sink: dict([wire]) for sink, wire in self.wires.items()}}
        arrival, latest_input = dict(self.clock_to_out), {}
        for pin in TopologicalSorter(fan_in).static_order():
            for source, delay in fan_in.get(pin, {}).items():
                if source in arrival and arrival[source] + delay > arrival.get(pin, -1):
                    arrival[pin], latest_input[pin] = arrival[source] + delay, source
        ends = sorted(((arrival[pin] + setup, pin) for pin, setup in self.setup.items() if pin in arrival))
        routes = []
        for delay, pin in reversed(ends[-count:]):
            pins = [pin]
            while pins[-1] in latest_input:
                pins.append(latest_input[pins[-1]])
            routes.append(Route(pins[::-1], delay, sum(self.wires[p][1] for p in pins if p in self.wires)))
        return routes
