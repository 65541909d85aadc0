"""The slowest paths of a routed design, DSP and RAM blocks included, in the designer's own names."""

import re
from collections import defaultdict
from dataclasses import dataclass

from synth.errors import CheckError
from synth.flow.block_timing import period_inside, retime_mac16
from synth.flow.harness import Json
from synth.flow.sdf import Pin, Route, TimingGraph

_ENDPOINTS_EXAMINED = 2000
_PATHS_KEPT = 10
_BLOCK_PIN = re.compile(r"\.([abp]|din|dout|(padded_)?(read|write)_(data|address|enable))$")
_PACKER_SUFFIX = re.compile(r"(\$CCU2_COMB\d|\$DPRAM_COMB\d|\$RAMW_SLICE|\$CARRY|_(DFFLC|LC|DSP|RAM))$")


@dataclass(frozen=True)
class TimedPath:
    """A path between two registers. ``through`` lists the named signals on the way."""

    start: str
    end: str
    delay_ns: float
    routing_ns: float = 0.0
    cells: int = 0
    through: tuple[str, ...] = ()

    def __str__(self) -> str:
        stops = " -> ".join((self.start, *self.through, self.end))
        return f"{stops}: {self.delay_ns:.2f} ns, {self.routing_ns:.2f} of it routing, {self.cells} cells"


def slowest_paths(sdf: str, module: Json) -> list[TimedPath]:
    """Return the worst path into each of the slowest registers. ``module`` is the netlist that was routed."""
    graph, cells = TimingGraph.parse(sdf), module["cells"]
    pins = defaultdict(list)
    for pin in {*graph.wires, *(source for source, _ in graph.wires.values())}:
        pins[pin.cell].append(pin)
    for name, cell in cells.items():
        if cell["type"] == "SB_MAC16":
            if f"{name}_DSP" not in pins:
                raise CheckError(f"nextpnr's delays lack the DSP block {name}, so no true Fmax can be given")
            retime_mac16(graph, sorted(pins[f"{name}_DSP"]), cell["parameters"])

    labels = _Labels(module)
    paths = [_named(route, labels) for route in graph.slowest_routes(_ENDPOINTS_EXAMINED)]
    block = max(cells, key=lambda name: period_inside(cells[name]))
    if period := period_inside(cells[block]):
        paths.append(TimedPath(f"inside {cells[block]['type']}", labels.of(block), period, cells=1))
    worst: dict[str, TimedPath] = {}
    for path in sorted(paths, key=lambda path: -path.delay_ns):
        # The same register in another lane tells nothing new.
        worst.setdefault(re.sub(r"\d+", "", path.end), path)
    return list(worst.values())[:_PATHS_KEPT]


def _named(route: Route, labels: _Labels) -> TimedPath:
    def original(pin: Pin) -> str:
        return _PACKER_SUFFIX.sub("", pin.cell)

    start, end = labels.of(original(route.pins[0])), labels.of(original(route.pins[-1]))
    between = dict.fromkeys(map(original, route.pins[1:-1]))
    through = dict.fromkeys(labels.output_of(cell) for cell in between)
    named = tuple(name for name in through if name and name not in (start, end))
    return TimedPath(start, end, round(route.delay, 3), round(route.routing, 3), len(between), named)


def _aptness(name: str) -> tuple[bool, int, int, str]:
    """The name in the deepest module says most, unless it is that of any multiplier's or memory's pin."""
    return not _BLOCK_PIN.search(name), name.count("."), len(name), name


class _Labels:
    """Names for mapped cells, taken from the signals that they drive."""

    def __init__(self, module: Json) -> None:
        self._cells = module["cells"]
        # Yosys names the nets that it adds after a neighbouring cell: `sum_LUT4_Z_A`, `weights.0.0_DOA0`.
        types = "|".join({re.escape(cell["type"]) for cell in self._cells.values()})
        self._generated = re.compile(rf"(_({types})_|\$|\.\d+\.\d+|\.?\bu_block).*")
        written = [name for name in module["netnames"] if not self._generated.search(name)]
        # Of a bit's several names the last wins.
        self._signal = {
            bit: name for name in sorted(written, key=_aptness) for bit in module["netnames"][name]["bits"]
        }
        self._register_fed_by = {
            bit: self._signal.get(pins["Q"][0])
            for pins in (cell["connections"] for cell in self._cells.values())
            if "Q" in pins
            for bit in pins.get("D", ())
        }

    def output_of(self, cell: str) -> str | None:
        return next((self._signal[bit] for bit in self._outputs(cell) if bit in self._signal), None)

    def of(self, cell: str) -> str:
        """Name a path's end. An iCE40 flip-flop goes by the name of the LUT that it is packed with."""
        kind = self._cells.get(cell, {}).get("type")
        packed = self._register_fed_by.get(self._outputs(cell)[0]) if kind == "SB_LUT4" else None
        return packed or self.output_of(cell) or self._generated.sub("", cell) or cell

    def _outputs(self, name: str) -> list[int]:
        cell = self._cells.get(name, {"connections": {}})
        return [
            bit
            for port, bits in cell["connections"].items()
            if cell["port_directions"][port] == "output"
            for bit in bits
        ]
