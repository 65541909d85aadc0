"""A module as its designer wrote it: its ports and the names of its signals.

Amaranth's own ports are just the nets that cross a boundary, often nameless and cut to pieces. A port of the
design shows as a signal that has the same name, for the same nets, on both sides.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from typing import NamedTuple

from synth.hdl.gates import Bit, Bits, Json, bits_of, constant
from synth.hdl.names import stem
from synth.hdl.netlist import Const
from synth.hdl.values import Label

_ATTRIBUTE_BITS = 32
_MEMORY_PORT = re.compile(r"__(addr|data|en)$")
"""Amaranth names these after whichever Python variable held the port, which tells a reader nothing."""


class Terminal(NamedTuple):
    """A port: its bits in the module, and in the parent."""

    label: Label
    bits: Bits
    outside: Bits


class ChildPort(NamedTuple):
    """A port of a submodule, with the parent's bits. ``is_declared`` if it is in a component's signature."""

    child: str
    label: Label
    bits: Bits
    is_declared: bool


def natural_order(name: str) -> list[int | str]:
    return [int(part) if index % 2 else part for index, part in enumerate(re.split(r"(\d+)", name))]


class Interface:
    """``inputs`` may overlap. They are candidates, best first, and only those that get read become ports.

    ``declared`` names the ports of a component. They keep those names, and are whole even where constant.
    """

    def __init__(
        self,
        module: Json,
        declared: Collection[str],
        parent: Interface | None = None,
        connections: Json | None = None,
    ) -> None:
        self._module, self._declared, self._parent = module, declared, parent
        self._names = _names_by_bits(module)
        ports = [
            (
                name,
                port["direction"] == "input",
                bits_of(port["bits"]),
                bits_of((connections or {}).get(name, ())),
            )
            for name, port in module["ports"].items()
            if port["bits"]
        ]
        # Of inputs only: an output may repeat an input, a constant or another output.
        self._entering: dict[Bit, Bit] = {
            bit: outer
            for _, is_input, bits, outside in ports
            if is_input
            for bit, outer in zip(bits, outside, strict=False)
        }
        self.inputs = self._shared_inputs() if parent else []
        self.outputs: list[Terminal] = []
        for name, is_input, bits, outside in ports:
            terminal = Terminal(self._port_label(name, bits, outside), bits, outside)
            if not is_input:
                self.outputs.append(terminal)
            elif all(bits != known.bits for known in self.inputs):
                self.inputs.append(terminal)

    def marked(self, attribute: str) -> dict[Bits, str]:
        """Return the value of ``attribute`` on each signal that has it."""
        nets = (net for net in self._module["netnames"].values() if attribute in net["attributes"])
        return {bits_of(net["bits"]): net["attributes"][attribute] for net in nets}

    def fractions(self) -> dict[Bits, int]:
        """Return the binary point of each signal that has the attribute ``fraction``."""
        codes = {bits: int(text, 2) for bits, text in self.marked("fraction").items()}
        return {bits: Const(code, _ATTRIBUTE_BITS).as_signed() for bits, code in codes.items()}

    def named_constants(self) -> dict[int, str]:
        """Return the upper-case name of each constant signal, by its value, unless two share that value."""
        names = defaultdict(set)
        for bits, labels in self._names.items():
            if (code := constant(bits)) is not None:
                for label in (label for label in labels if label.name.isupper()):
                    names[Const(code, len(bits)).as_signed() if label.signed else code].add(label.name)
        return {value: shared.pop() for value, shared in names.items() if len(shared) == 1}

    def labels(self, child_ports: Iterable[ChildPort]) -> dict[Bits, Label]:
        """Choose one name for each list of bits: the module's own, else that of a child's port."""
        own = {
            bits: [label for label in labels if not _MEMORY_PORT.search(label.name)]
            for bits, labels in self._names.items()
        }
        meanings = Counter(name for labels in own.values() for name in {label.name for label in labels})
        for label, bits, _ in self.outputs:
            if label in own.get(bits, ()):
                own[bits] = [other for other in own[bits] if other != label]
        exported = {output.bits for output in self.outputs}
        borrowed: dict[Bits, Label] = {}
        for child, label, bits, is_declared in sorted(child_ports, key=lambda port: port.is_declared):
            if label in own.get(bits, ()):
                own[bits].remove(label)
                if is_declared and bits in exported:
                    continue  # It is better named after this module's output.
                is_clear = meanings[label.name] == 1 and not is_declared
                borrowed.setdefault(bits, label if is_clear else label._replace(name=f"{child}_{label.name}"))
        return borrowed | {bits: labels[0] for bits, labels in own.items() if labels}

    def _shared_inputs(self) -> list[Terminal]:
        shared = []
        for bits, labels in self._names.items():
            if all(bit in self._entering or isinstance(bit, str) for bit in bits):
                outside = tuple(self._entering.get(bit, bit) for bit in bits)
                known = self._names_outside(outside)
                declared = [label for label in labels if label.name in self._declared]
                chosen = declared or [label for label in labels if label in known]
                shared += [Terminal(label, bits, outside) for label in chosen]
        return sorted(shared, key=lambda terminal: -len(self._entering.keys() & terminal.bits))

    def _names_outside(self, bits: Bits) -> list[Label]:
        return self._parent._names.get(bits, []) if self._parent else []

    def _port_label(self, name: str, bits: Bits, outer_bits: Bits) -> Label:
        if not self._parent:
            return _label(name, self._module["netnames"][name])
        inside, outside = self._names.get(bits, []), self._names_outside(outer_bits)
        overlapping = (labels[0] for other, labels in self._names.items() if bits[0] in other)
        declared = [label for label in inside if label.name in self._declared]
        best = declared or [label for label in inside if label in outside] or inside or outside
        return best[0] if best else next(overlapping, Label("value"))


def _label(name: str, net: Json) -> Label:
    return Label(stem(name), bool(net.get("signed")) and len(net["bits"]) > 1)


def _names_by_bits(module: Json) -> dict[Bits, list[Label]]:
    """Every name of each list of bits, the most telling first."""
    names, nets = defaultdict(list), module["netnames"]
    for name in sorted(nets, key=lambda name: ("__" in name, -len(stem(name)), natural_order(name))):
        if nets[name]["bits"] and "$" not in stem(name):
            names[bits_of(nets[name]["bits"])].append(_label(name, nets[name]))
    return dict(names)
