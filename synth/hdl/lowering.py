"""From Yosys's JSON to the printers' netlist, with the hierarchy and the names that the designer gave."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from rtl.cells.adder import ClampingAdder
from rtl.cells.dsp import PRIMITIVES, DspBlock
from rtl.cells.ram import RamBlock
from synth.errors import CheckError
from synth.hdl.buses import with_vivado_attributes
from synth.hdl.constants import name_constants
from synth.hdl.gates import Bits, Gate, GateMaker, Json, bits_of, drop_unused_top_bits, number
from synth.hdl.interface import ChildPort, Interface, natural_order
from synth.hdl.memories import MemoryCell
from synth.hdl.names import Scope, package_name, private_name, stem
from synth.hdl.netlist import (
    Assign,
    CarryCells,
    Const,
    DspCell,
    If,
    Instance,
    Module,
    Net,
    Port,
    Process,
    RamCells,
    Register,
    Statement,
    Value,
    VendorCell,
)
from synth.hdl.outline import Outline
from synth.hdl.values import Label, Values


def lower(modules: Json, name: str, outline: Outline) -> list[Module]:
    """Return the modules of design ``name``, children first. Instances that print alike share one."""
    library = _Library(modules, name, outline.ports)
    top, _ = _Lowering(library, modules[name], Interface(modules[name], outline.ports), outline).module()
    top = replace(top, ports=with_vivado_attributes(top.ports))
    return [replace(module, name=given) for module, given in (*library.names.items(), (top, name))]


class _Library:
    """The modules of one design: as Yosys has them, and the names of those that are lowered."""

    def __init__(self, modules: Json, core: str, core_ports: list[str]) -> None:
        self.modules, self.core, self.core_ports = modules, core, core_ports
        self.names: dict[Module, str] = {}
        self._scope = Scope([package_name(core)])

    def name_of(self, module: Module, kind: str) -> str:
        if module not in self.names:
            self.names[module] = self._scope.claim(private_name(self.core, kind))
        return self.names[module]


class _Child(NamedTuple):
    """A lowered instance, with the parent's bits for each of its ports."""

    name: str
    module: str
    pins: list[tuple[Port, Bits]]
    declared: list[str]


class _Lowering:
    """One module. Construction finds what drives each bit; ``module`` then works back from what is read."""

    def __init__(self, library: _Library, json: Json, interface: Interface, outline: Outline) -> None:
        self._library, self._interface, self._outline = library, interface, outline
        self._declared = outline.ports
        self._scope = scope = Scope([library.core, package_name(library.core)])
        self._children, self._flip_flops, memories, maker = [], [], [], GateMaker()
        gates: list[Gate] = []
        added = {name: position for position, name in enumerate(outline.children)}
        for name in sorted(json["cells"], key=lambda name: (added.get(stem(name), 0), natural_order(name))):
            cell = json["cells"][name]
            if cell["type"] in library.modules:
                self._children.append(self._child(stem(name), cell))
            elif cell["type"] == "$dff":
                self._flip_flops.append(cell)
            elif cell["type"] == "$mem_v2":
                memories.append(cell)
            else:
                gates += maker.translate(cell)

        pins = [(child, port, bits) for child in self._children for port, bits in child.pins]
        pins.sort(key=lambda pin: pin[1].is_input)
        labels = interface.labels(
            ChildPort(
                child.name, Label(port.net.name, port.net.signed), bits, port.net.name in child.declared
            )
            for child, port, bits in pins
        )
        reads = [output.bits for output in interface.outputs]
        reads += [bits for _, port, bits in pins if port.is_input]
        reads += [bits for cell in (*self._flip_flops, *memories) for bits in _inputs(cell)]
        drop_unused_top_bits(gates, {bit for bits in (*reads, *labels) for bit in bits})
        reads += [bits for gate in gates for bits in gate.operands]

        fractions = interface.fractions()
        self._values = values = Values(scope, labels, fractions, reads)
        self._outputs = [
            (
                Net(scope.claim(label.name), len(bits), label.signed and len(bits) > 1, fractions.get(bits)),
                bits,
            )
            for label, bits, _ in interface.outputs
        ]
        self._inputs = [values.add_source(bits, label) for label, bits, _ in interface.inputs]
        is_top = json is library.modules[library.core]
        unclaimed = set(self._declared)
        for source, terminal in zip(self._inputs, interface.inputs, strict=True):
            # A declared input is a port even if nothing reads it. Later namesakes are only its pieces.
            if is_top or terminal.label.name in unclaimed:
                unclaimed.discard(terminal.label.name)
                values.net(source)
        for gate in gates:
            values.add_source(gate.output, gate=gate)
        self._memories = [MemoryCell(cell, scope, values, labels) for cell in memories]
        self._child_outputs = [
            values.add_source(bits, labels.get(bits, Label(f"{child.name}_{port.net.name}", port.net.signed)))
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
        assigns = [*(assign for memory in memories for assign in memory.assigns), *values.definitions()]

        inputs = zip(self._inputs, self._interface.inputs, strict=True)
        outputs = zip(self._outputs, self._interface.outputs, strict=True)
        pins = [(self._port(source.net, True), terminal.outside) for source, terminal in inputs if source.net]
        pins += [(self._port(net, False), terminal.outside) for (net, _), terminal in outputs]
        pins.sort(key=lambda pin: self._port_order(pin[0]))
        module = Module(
            name="",
            note=self._outline.note,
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
            vendor_cell=self._vendor_cell({port.net.name for port, _ in pins}),
        )
        return name_constants(module, self._scope, self._interface.named_constants()), pins

    def _child(self, name: str, cell: Json) -> _Child:
        json, outline = self._library.modules[cell["type"]], self._outline.children.get(name, Outline())
        interface = Interface(json, outline.ports, self._interface, cell["connections"])
        module, pins = _Lowering(self._library, json, interface, outline).module()
        return _Child(name, self._library.name_of(module, _kind(name, outline)), pins, outline.ports)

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
            registers.append(Register(net, Const(initial, net.width), keep))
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

    def _vendor_cell(self, ports: set[str]) -> VendorCell | None:
        if not ports >= set(self._declared):
            return None
        match block := self._outline.component:
            case DspBlock(family=family) if family in PRIMITIVES and "clk" in ports:
                return DspCell(family)
            case RamBlock(block_width=int(block_width)) if "clk" in ports:
                return RamCells(len(block.read_address), block.width, block_width, block.has_enable)
            case ClampingAdder(has_cells=True, width=width):
                return CarryCells(width)
        return None

    def _port(self, net: Net, is_input: bool) -> Port:
        return Port(net, is_input, self._outline.port_notes.get(net.name, ""))

    def _port_order(self, port: Port) -> tuple[int, bool, list[int | str]]:
        """The signature's ports in its order, then those shared with the core, then inputs, then outputs."""
        name, known = port.net.name, ["clk", "rst", *self._declared, *self._library.core_ports]
        return known.index(name) if name in known else len(known), not port.is_input, natural_order(name)


def _kind(instance: str, outline: Outline) -> str:
    """Return what to call a module, which other instances may come to share."""
    match outline.component:
        case DspBlock():
            return "dsp"
        case ClampingAdder():
            return "clamping_adder"
        case RamBlock(depth=depth, width=width):
            return f"ram{depth}x{width}"
    return re.sub(r"\d+", "", instance)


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
