"""From Yosys's JSON to the printers' netlist, with the hierarchy and the names that the designer gave."""

import dataclasses
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from synth.errors import CheckError
from synth.export.gates import Bit, Bits, GateMaker, bits_of, drop_unused_top_bits, number
from synth.export.memories import MemoryCell
from synth.export.names import Scope, stem
from synth.export.netlist import (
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
)
from synth.export.values import Label, Source, Values

Json = Mapping[str, Any]


class Wiring(NamedTuple):
    """A lowered instance: its module's name and, for each port, the parent's bits."""

    module: str
    pins: list[tuple[Port, Bits]]


class Design:
    """The modules of a design, children first. Instances that print alike share one."""

    def __init__(self, modules: Json, name: str) -> None:
        self.json, self.name = modules, name
        self._scope = Scope([name, f"{name}_tb", f"{name}_pkg", f"{name}_harness"])
        self._names: dict[Module, str] = {}
        top = _Lowering(self, modules[name], None).module
        self.modules = [dataclasses.replace(module, name=name) for module, name in self._names.items()]
        self.modules.append(dataclasses.replace(top, name=name))

    def intern(self, module: Module, instance: str) -> str:
        if module not in self._names:
            kind = "dsp" if module.dsp else re.sub(r"(_?\d+)+$", "", instance)
            self._names[module] = self._scope.claim(f"{self.name}_{kind}")
        return self._names[module]


class _Context(NamedTuple):
    """How a parent sees a module: its connections, and its own names for lists of bits."""

    connections: Json
    names: Mapping[Bits, list[Label]]


class _Lowering:
    def __init__(self, design: Design, json: Json, parent: _Context | None) -> None:
        self._json, self._parent = json, parent
        self._scope = Scope([design.name, f"{design.name}_pkg"])
        self._names = _names_by_bits(json)
        self._outside: dict[Bit, Bit] = {"0": "0", "1": "1"}
        for name, port in json["ports"].items() if parent else ():
            self._outside |= zip(port["bits"], bits_of(parent.connections[name]), strict=True)  # type: ignore[union-attr]

        cells = sorted(json["cells"].items(), key=lambda item: _natural(item[0]))
        children = {
            name: self._lower_child(design, name, cell) for name, cell in cells if cell["type"] in design.json
        }
        inputs, outputs = self._choose_ports()
        output_nets = [
            Net(self._scope.claim(label.name), len(bits), label.signed and len(bits) > 1)
            for label, bits in outputs
        ]
        labels = self._own_labels(children, outputs)

        flip_flops = [cell for _, cell in cells if cell["type"] == "$dff"]
        memories = [MemoryCell(cell, self._scope) for _, cell in cells if cell["type"] == "$mem_v2"]
        maker = GateMaker()
        stateful = {"$dff", "$mem_v2", *design.json}
        gates = [gate for _, cell in cells if cell["type"] not in stateful for gate in maker.translate(cell)]
        reads = [bits for _, bits in outputs]
        reads += [bits for wiring in children.values() for port, bits in wiring.pins if port.is_input]
        reads += [bits for _, cell in cells if cell["type"] in ("$dff", "$mem_v2") for bits in _inputs(cell)]
        drop_unused_top_bits(gates, {bit for bits in (*reads, *labels) for bit in bits})

        values = Values(self._scope, labels, [*reads, *(bits for gate in gates for bits in gate.operands)])
        sources = [values.add_source(bits, label) for label, bits in inputs]
        for source in sources if not parent else ():
            values.net(source)
        for gate in gates:
            values.add_source(gate.output, gate=gate)
        for memory in memories:
            memory.add_sources(values, labels)
        child_outputs = [
            values.add_source(bits, labels.get(bits, Label(f"{name}_{port.net.name}", port.net.signed)))
            for name, wiring in children.items()
            for port, bits in wiring.pins
            if not port.is_input
        ]
        stored = [values.add_source(bits_of(cell["connections"]["Q"])) for cell in flip_flops]
        for source in stored:
            values.net(source, next((n for n, o in zip(output_nets, outputs) if o[1] == source.bits), None))

        driven = [
            Assign(net, values.driver(bits, net)) for net, (_, bits) in zip(output_nets, outputs, strict=True)
        ]
        registers, processes = self._lower_registers(values, flip_flops, stored)
        for memory in memories:
            memory.lower(values)
        instances = tuple(self._instance(values, name, wiring) for name, wiring in children.items())
        dsp = self._dsp_block(values, sources, stored)
        definitions = values.definitions()

        pins = [(Port(source.net, True), source.bits) for source in sources if source.net]
        pins += [(Port(net, False), bits) for net, (_, bits) in zip(output_nets, outputs, strict=True)]
        pins.sort(key=lambda pin: self._port_order(pin[0]))
        self.pins = [(port, tuple(self._outside.get(bit, bit) for bit in bits)) for port, bits in pins]
        self.module = Module(
            name="",
            ports=tuple(port for port, _ in pins),
            wires=(
                *(values.net(source) for source in child_outputs),
                *(net for memory in memories for net in memory.wires),
                *(assign.target for assign in definitions if isinstance(assign.target, Net)),
            ),
            registers=(*registers, *(register for memory in memories for register in memory.registers)),
            memories=tuple(memory.memory for memory in memories),
            assigns=(*(assign for memory in memories for assign in memory.assigns), *definitions, *driven),
            processes=(*(process for memory in memories for process in memory.processes), *processes),
            instances=instances,
            dsp=dsp,
        )

    def _lower_child(self, design: Design, name: str, cell: Json) -> Wiring:
        child = _Lowering(design, design.json[cell["type"]], _Context(cell["connections"], self._names))
        return Wiring(design.intern(child.module, stem(name)), child.pins)

    def _choose_ports(self) -> tuple[list[tuple[Label, Bits]], list[tuple[Label, Bits]]]:
        """Recover the interface that the designer wrote. Amaranth's ports are just the nets that cross."""
        ports: dict[str, list[tuple[Label, Bits]]] = {"input": [], "output": []}
        crossing = {
            bit for p in self._json["ports"].values() if p["direction"] == "input" for bit in p["bits"]
        }
        for bits, labels in self._names.items() if self._parent else ():
            if crossing.issuperset(set(bits) - {"0", "1"}):
                shared = [label for label in labels if self._is_shared(label, bits)]
                ports["input"] += [(label, bits) for label in shared]
        ports["input"].sort(key=lambda port: -len(set(port[1]) & crossing))
        for name, port in self._json["ports"].items():
            bits = bits_of(port["bits"])
            if bits and (port["direction"] == "output" or all(bits != known for _, known in ports["input"])):
                ports[port["direction"]].append((self._port_label(name, bits), bits))
        return ports["input"], ports["output"]

    def _names_outside(self, bits: Bits) -> list[Label]:
        outside = tuple(self._outside[bit] for bit in bits)
        return self._parent.names.get(outside, []) if self._parent else []

    def _is_shared(self, label: Label, bits: Bits) -> bool:
        is_dsp_operand = label.name in ("a", "b") and self._has("dsp_block")
        return bool(is_dsp_operand) or label in self._names_outside(bits)

    def _port_label(self, name: str, bits: Bits) -> Label:
        if not self._parent:
            return Label(name, bool(self._json["netnames"][name].get("signed")))
        exact = self._names.get(bits, [])
        overlapping = (labels[0] for other, labels in self._names.items() if bits[0] in other)
        shared = [label for label in exact if self._is_shared(label, bits)]
        return next(iter(shared or exact or self._names_outside(bits)), None) or next(
            overlapping, Label("value")
        )

    def _own_labels(
        self, children: Mapping[str, Wiring], outputs: list[tuple[Label, Bits]]
    ) -> dict[Bits, Label]:
        """Choose one name for each list of bits. The name of a child's port is prefixed with the child's."""
        own = {bits: list(labels) for bits, labels in self._names.items()}
        for label, bits in outputs:
            if label in own.get(bits, ()):
                own[bits].remove(label)
        borrowed: dict[Bits, Label] = {}
        for child, wiring in children.items():
            for port, bits in wiring.pins:
                if (label := Label(port.net.name, port.net.signed)) in own.get(bits, ()):
                    own[bits].remove(label)
                    if not port.is_input:
                        borrowed[bits] = Label(f"{stem(child)}_{label.name}", label.signed)
        return borrowed | {bits: labels[0] for bits, labels in own.items() if labels}

    def _has(self, attribute: str) -> dict[Bits, str]:
        nets = self._json["netnames"].values()
        return {
            bits_of(net["bits"]): net["attributes"][attribute]
            for net in nets
            if attribute in net["attributes"]
        }

    def _lower_registers(
        self, values: Values, cells: list[Json], stored: list[Source]
    ) -> tuple[list[Register], list[Process]]:
        ones = {
            bit
            for bits, image in self._has("init").items()
            for bit, level in zip(bits, reversed(image), strict=False)
            if level == "1"
        }
        kept = {bit for bits in self._has("keep") for bit in bits}
        registers = []
        bodies: dict[tuple[Any, bool], list[Statement]] = defaultdict(list)
        for cell, source in zip(cells, stored, strict=True):
            net, keep = values.net(source), source.bits[0] in kept
            if not number(cell, "CLK_POLARITY"):
                raise CheckError(f"the HDL printers cannot print {net.name}: it has a falling clock edge")
            initial = sum(1 << index for index, bit in enumerate(source.bits) if bit in ones)
            registers.append(Register(net, initial, keep))
            clock = values.value(bits_of(cell["connections"]["CLK"]), net)
            bodies[clock, keep] += values.update(source, bits_of(cell["connections"]["D"])) or [
                Assign(net, net)
            ]
        return registers, [Process(clock, _merged(body), keep) for (clock, keep), body in bodies.items()]

    def _instance(self, values: Values, name: str, wiring: Wiring) -> Instance:
        connections = []
        for port, bits in wiring.pins:
            reader = dataclasses.replace(port.net, name=f"{stem(name)}_{port.net.name}")
            connections.append((port, values.wire(bits, reader)))
        return Instance(self._scope.claim(f"u_{stem(name)}"), wiring.module, tuple(connections))

    def _dsp_block(self, values: Values, inputs: list[Source], stored: list[Source]) -> DspBlock | None:
        marked = self._has("dsp_block")
        for product in (source for source in stored if source.bits in marked):
            pins = {source.label.name: source for source in reversed(inputs) if source.label}
            clock, a, b = (values.net(pins[name]) for name in ("clk", "a", "b"))
            return DspBlock(marked[product.bits], clock, a, b, values.net(product))
        return None

    def _port_order(self, port: Port) -> tuple[Any, ...]:
        name = port.net.name
        given = (
            list(self._json["ports"]).index(name) if not self._parent and name in self._json["ports"] else 0
        )
        return name != "clk", name != "rst", given if not self._parent else not port.is_input, _natural(name)


def _names_by_bits(json: Json) -> dict[Bits, list[Label]]:
    """Every name of each list of bits, the most telling first."""
    names = defaultdict(list)
    nets = json["netnames"]
    for name in sorted(nets, key=lambda name: ("__" in name, -len(stem(name)), _natural(name))):
        if nets[name]["bits"] and "$" not in stem(name):
            bits = bits_of(nets[name]["bits"])
            names[bits].append(Label(stem(name), bool(nets[name].get("signed")) and len(bits) > 1))
    return dict(names)


def _inputs(cell: Json) -> Iterable[Bits]:
    pins = cell["connections"].items()
    return (bits_of(bits) for pin, bits in pins if cell["port_directions"][pin] == "input")


def _natural(name: str) -> list[Any]:
    return [int(part) if index % 2 else part for index, part in enumerate(re.split(r"(\d+)", name))]


def _merged(statements: Iterable[Statement]) -> tuple[Statement, ...]:
    """Gather what happens under the same condition. Order is free: each register is assigned once."""
    groups: dict[Any, list[Any]] = defaultdict(list)
    for statement in statements:
        groups[statement.condition if isinstance(statement, If) else None].append(statement)
    plain = groups.pop(None, [])
    branches = (
        If(condition, _merged(s for i in ifs for s in i.then), _merged(s for i in ifs for s in i.otherwise))
        for condition, ifs in groups.items()
    )
    return (*plain, *branches)
