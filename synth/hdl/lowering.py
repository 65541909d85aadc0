"""From Yosys's JSON to the printers' netlist, with the hierarchy and the names that the designer gave."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, NamedTuple

from synth.errors import CheckError
from synth.hdl.gates import Bits, Gate, GateMaker, bits_of, drop_unused_top_bits, number
from synth.hdl.interface import Interface, Json, natural_order
from synth.hdl.memories import MemoryCell
from synth.hdl.names import Scope, stem
from synth.hdl.netlist import (
    Assign,
    DspBlock,
    If,
    Instance,
    Module,
    Net,
    Port,
    Process,
    Register,
    Statement,
    Value,
)
from synth.hdl.values import Label, Source, Values

_OTHER_UNITS = ("tb", "pkg", "harness", "tester", "selftest", "board")


def lower(modules: Json, name: str) -> list[Module]:
    """Return the modules of design ``name``, children first. Instances that print alike share one."""
    library = _Library(modules, name)
    top, _ = _Lowering(library, modules[name], Interface(modules[name]), is_top=True).module()
    return [replace(module, name=given) for module, given in (*library.names.items(), (top, name))]


class _Library:
    def __init__(self, modules: Json, core: str) -> None:
        self.modules, self.core = modules, core
        self.names: dict[Module, str] = {}
        self._scope = Scope([core, *(f"{core}_{ending}" for ending in _OTHER_UNITS)])

    def name_of(self, module: Module, instance: str) -> str:
        if module not in self.names:
            kind = "dsp" if module.dsp else re.sub(r"\d+", "", instance)
            self.names[module] = self._scope.claim(f"{self.core}_{kind}")
        return self.names[module]


class _Child(NamedTuple):
    """A lowered instance, with the parent's bits for each of its ports."""

    name: str
    module: str
    pins: list[tuple[Port, Bits]]


class _Lowering:
    """One module. Construction finds what drives each bit; ``module`` then works back from what is read."""

    def __init__(self, library: _Library, json: Json, interface: Interface, is_top: bool = False) -> None:
        self._interface, self._top_ports = interface, list(json["ports"]) if is_top else None
        self._scope = scope = Scope([library.core, f"{library.core}_pkg"])
        self._children, self._flip_flops, memories, maker = [], [], [], GateMaker()
        gates: list[Gate] = []
        for name, cell in sorted(json["cells"].items(), key=lambda item: natural_order(item[0])):
            if cell["type"] in library.modules:
                self._children.append(self._child(library, stem(name), cell))
            elif cell["type"] == "$dff":
                self._flip_flops.append(cell)
            elif cell["type"] == "$mem_v2":
                memories.append(cell)
            else:
                gates += maker.translate(cell)

        pins = [(child.name, port, bits) for child in self._children for port, bits in child.pins]
        pins.sort(key=lambda pin: pin[1].is_input)
        labels = interface.labels(
            (child, Label(port.net.name, port.net.signed), bits) for child, port, bits in pins
        )
        reads = [output.bits for output in interface.outputs] + [
            bits for _, port, bits in pins if port.is_input
        ]
        reads += [bits for cell in (*self._flip_flops, *memories) for bits in _inputs(cell)]
        drop_unused_top_bits(gates, {bit for bits in (*reads, *labels) for bit in bits})

        self._values = values = Values(scope, labels, [*reads, *(b for gate in gates for b in gate.operands)])
        self._outputs = [
            (Net(scope.claim(label.name), len(bits), label.signed and len(bits) > 1), bits)
            for label, bits, _ in interface.outputs
        ]
        self._inputs = [values.add_source(bits, label) for label, bits, _ in interface.inputs]
        if is_top:
            for source in self._inputs:
                values.net(source)
        for gate in gates:
            values.add_source(gate.output, gate=gate)
        self._memories = [MemoryCell(cell, scope, values, labels) for cell in memories]
        self._child_outputs = [
            values.add_source(bits, labels.get(bits, Label(f"{child}_{port.net.name}", port.net.signed)))
            for child, port, bits in pins
            if not port.is_input
        ]
        self._stored = [values.add_source(bits_of(cell["connections"]["Q"])) for cell in self._flip_flops]

    def module(self) -> tuple[Module, list[tuple[Port, Bits]]]:
        """Return the module, without a name, and the parent's bits for each of its ports."""
        values, exported = self._values, {bits: net for net, bits in self._outputs}
        for source in self._stored:
            values.net(source, exported.get(source.bits))
        driven = [Assign(net, values.driver(bits, net)) for net, bits in self._outputs]
        registers, processes = self._registers()
        memories = [memory.lower() for memory in self._memories]
        instances = tuple(map(self._instance, self._children))
        dsp = self._dsp_block()
        assigns = [*(assign for memory in memories for assign in memory.assigns), *values.definitions()]

        inputs = zip(self._inputs, self._interface.inputs, strict=True)
        outputs = zip(self._outputs, self._interface.outputs, strict=True)
        pins = [(Port(source.net, True), terminal.outside) for source, terminal in inputs if source.net]
        pins += [(Port(net, False), terminal.outside) for (net, _), terminal in outputs]
        pins.sort(key=lambda pin: self._port_order(pin[0]))
        module = Module(
            name="",
            ports=tuple(port for port, _ in pins),
            wires=(
                *map(values.net, self._child_outputs),
                *(assign.target for assign in assigns if isinstance(assign.target, Net)),
            ),
            registers=(*registers, *(register for memory in memories for register in memory.registers)),
            memories=tuple(cell.memory for cell in self._memories),
            assigns=(*assigns, *driven),
            processes=(*(process for memory in memories for process in memory.processes), *processes),
            instances=instances,
            dsp=dsp,
        )
        return module, pins

    def _child(self, library: _Library, name: str, cell: Json) -> _Child:
        json = library.modules[cell["type"]]
        module, pins = _Lowering(
            library, json, Interface(json, self._interface, cell["connections"])
        ).module()
        return _Child(name, library.name_of(module, name), pins)

    def _registers(self) -> tuple[list[Register], list[Process]]:
        images = self._interface.marked("init").items()
        levels = {
            bit: level
            for bits, image in images
            for bit, level in zip(bits, image[::-1], strict=False)
            if level == "1"
        }
        kept = {bit for bits in self._interface.marked("keep") for bit in bits}
        registers = []
        bodies: dict[tuple[Value, bool], list[Statement]] = defaultdict(list)
        for cell, source in zip(self._flip_flops, self._stored, strict=True):
            net, keep = self._values.net(source), source.bits[0] in kept
            if not number(cell, "CLK_POLARITY"):
                raise CheckError(f"the HDL printers cannot print {net.name}: it has a falling clock edge")
            initial = sum(1 << index for index, bit in enumerate(source.bits) if bit in levels)
            registers.append(Register(net, initial, keep))
            clock = self._values.value(bits_of(cell["connections"]["CLK"]), net)
            update = self._values.update(source, bits_of(cell["connections"]["D"]))
            bodies[clock, keep] += update or [Assign(net, net)]
        return registers, [Process(clock, _merged(body), keep) for (clock, keep), body in bodies.items()]

    def _instance(self, child: _Child) -> Instance:
        connections = tuple(
            (port, self._values.wire(bits, replace(port.net, name=f"{child.name}_{port.net.name}")))
            for port, bits in child.pins
        )
        return Instance(self._scope.claim(f"u_{child.name}"), child.module, connections)

    def _dsp_block(self) -> DspBlock | None:
        families = self._interface.marked("dsp_block")
        product = next((source for source in self._stored if source.bits in families), None)
        if product is None:
            return None
        pins: dict[str, Source] = {source.label.name: source for source in self._inputs[::-1] if source.label}
        clock, a, b = (self._values.net(pins[name]) for name in ("clk", "a", "b"))
        return DspBlock(families[product.bits], clock, a, b, self._values.net(product))

    def _port_order(self, port: Port) -> tuple[Any, ...]:
        name, declared = port.net.name, self._top_ports
        rest = declared.index(name) if declared and name in declared else not port.is_input
        return name != "clk", name != "rst", rest, natural_order(name)


def _inputs(cell: Json) -> Iterable[Bits]:
    pins = cell["connections"].items()
    return (bits_of(bits) for pin, bits in pins if cell["port_directions"][pin] == "input")


def _merged(statements: Iterable[Statement]) -> tuple[Statement, ...]:
    """Gather what happens under the same condition. Order is free: each register is assigned once."""
    plain: list[Statement] = []
    groups: dict[Value, list[If]] = defaultdict(list)
    for statement in statements:
        if isinstance(statement, If):
            groups[statement.condition].append(statement)
        else:
            plain.append(statement)
    branches = (
        If(condition, _merged(s for i in ifs for s in i.then), _merged(s for i in ifs for s in i.otherwise))
        for condition, ifs in groups.items()
    )
    return (*plain, *branches)
