"""Turn one module's lists of bits back into named nets and expressions."""

import operator
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple, cast

from synth.hdl.gates import Bit, Bits, Gate, constant
from synth.hdl.names import Scope
from synth.hdl.netlist import (
    BITWISE,
    ORDERINGS,
    Assign,
    Choice,
    Concat,
    Const,
    Extend,
    If,
    Net,
    Operation,
    Operator,
    Slice,
    Statement,
    Value,
)

_DEEPEST_EXPRESSION = 3
_DEEPEST_CHOICE = 24
_NOUNS = {"add": "sum", "sub": "diff", "mul": "product", "mux": "choice", "shl": "shifted", "shr": "shifted"}
_OPPOSITES: dict[Operator, Operator] = {
    "eq": "ne",
    "ne": "eq",
    "lt": "ge",
    "ge": "lt",
    "gt": "le",
    "le": "gt",
}


class Label(NamedTuple):
    """What the designer called some bits."""

    name: str
    signed: bool = False


@dataclass(eq=False)
class Source:
    """Bits with one driver. They get a net when first read; without a label it is named after the reader."""

    bits: Bits
    label: Label | None = None
    gate: Gate | None = None
    net: Net | None = None


class Values:
    """``labels`` and ``fractions`` hold the designer's names and binary points.

    ``reads`` has every list of bits that something reads.
    """

    def __init__(
        self, scope: Scope, labels: Mapping[Bits, Label], fractions: Mapping[Bits, int], reads: Iterable[Bits]
    ) -> None:
        self._scope, self._labels, self._fractions = scope, labels, fractions
        self._reads = Counter(bit for bits in reads for bit in bits)
        self._exact: dict[Bits, Source] = {}
        self._home: dict[Bit, tuple[Source, int]] = {}
        self._undefined: list[Source] = []
        self._owners: dict[str, str] = {}

    def add_source(self, bits: Bits, label: Label | None = None, gate: Gate | None = None) -> Source:
        source = Source(bits, label or self._labels.get(bits), gate)
        self._exact.setdefault(bits, source)
        for index, bit in enumerate(bits):
            self._home.setdefault(bit, (source, index))
        return source

    def net(self, source: Source, reader: Net | None = None) -> Net:
        if source.net is None:
            owner = self._owners.get(reader.name, reader.name) if reader else "value"
            name, signed = source.label or _label_after(source, owner, bool(reader and reader.signed))
            width, fraction = len(source.bits), self._fractions.get(source.bits)
            source.net = Net(self._scope.claim(name), width, signed and width > 1, fraction)
            if not source.label:
                self._owners[source.net.name] = owner
            if source.gate:
                self._undefined.append(source)
        return source.net

    def definitions(self) -> list[Assign]:
        """Define every combinational net that has been read, and those that it reads, inputs first."""
        assigns: list[Assign] = []
        waiting: list[Source | Assign] = []
        while True:
            waiting += reversed(self._undefined)
            self._undefined.clear()
            if not waiting:
                return assigns
            match waiting.pop():
                case Assign() as assign:
                    assigns.append(assign)
                case Source(gate=Gate() as gate, net=Net() as net):
                    waiting.append(Assign(net, self._expand(gate, net, 0)))

    def driver(self, bits: Bits, reader: Net) -> Value:
        """Return the whole right-hand side of a continuous assignment."""
        gate = self._lone_gate(bits)
        return self._expand(gate, reader, 0) if gate else self.value(bits, reader)

    def wire(self, bits: Bits, reader: Net) -> Value:
        """Return a net or a slice of one, since VHDL-93 allows no expression in a port map."""
        if constant(bits) is None and not self._lone_gate(bits):
            value = self.value(bits, reader, _DEEPEST_EXPRESSION)
            if isinstance(value, Net | Slice):
                return value
        label = Label(reader.name, reader.signed)
        if source := self._exact.get(bits) if constant(bits) is None else None:
            source.label = label
            return self.net(source)
        return self.net(Source(bits, label, Gate("alias", [bits], bits)))

    def update(self, register: Source, bits: Bits, depth: int = 0) -> tuple[Statement, ...]:
        """Return the statements that load ``bits`` into a register, with its multiplexers as ``if``."""
        net, gate = self.net(register), self._lone_gate(bits) or self._shared_reset(bits)
        if bits == register.bits:
            return ()
        # A product gets a net, so that simulators work it out only when an operand changes.
        if not gate or gate.operator != "mux" or depth > _DEEPEST_CHOICE:
            return (Assign(net, self.value(bits, net)),)
        condition = self.value(gate.operands[2], net)
        then, otherwise = (self.update(register, arm, depth + 1) for arm in gate.operands[:2])
        return (If(condition, then, otherwise),) if then or otherwise else ()

    def value(self, bits: Bits, reader: Net, depth: int = 0) -> Value:
        """Return an operand. A net that has to be added for it is named after ``reader``."""
        whole = self._whole(bits, reader, depth) if constant(bits) is None else None
        return whole or self._composed(bits, reader, depth)

    def _composed(self, bits: Bits, reader: Net, depth: int) -> Value:
        if (number := constant(bits)) is not None:
            return Const(number, len(bits))
        top = bits[-1]
        shortest = 1 + max((index for index, bit in enumerate(bits) if bit != top), default=-1) + (top != "0")
        if top != "1" and shortest < len(bits):
            widths = range(len(bits) - 1, shortest, -1)
            width = next((width for width in widths if self._is_named(bits[:width])), shortest)
            return Extend(self.value(bits[:width], reader, depth), len(bits), top != "0")
        return self._pieces(bits, reader, depth)

    def _is_named(self, bits: Bits) -> bool:
        return bits in self._exact or bits in self._labels

    def _whole(self, bits: Bits, reader: Net, depth: int) -> Value | None:
        gate = self._lone_gate(bits)
        # A signed product or shift would turn unsigned inside a larger Verilog expression.
        if gate and gate.operator not in ("mux", "mul", "shr") and depth < _DEEPEST_EXPRESSION:
            return self._expand(gate, reader, depth + 1)
        if bits not in self._exact and bits in self._labels:
            self._exact[bits] = Source(bits, self._labels[bits], Gate("alias", [bits], bits))
        return self.net(self._exact[bits], reader) if bits in self._exact else None

    def _pieces(self, bits: Bits, reader: Net, depth: int) -> Value:
        parts: list[Value] = []
        start = 0
        while start < len(bits):
            end = start + 1
            if isinstance(bits[start], str):
                while end < len(bits) and isinstance(bits[end], str):
                    end += 1
                parts.append(self.value(bits[start:end], reader))
            else:
                source, low = self._home[bits[start]]
                end = start + _common_length(bits[start:], source.bits[low:])
                run = bits[start:end]
                whole = self._whole(run, reader, depth) if run != bits else None
                part = whole or Slice(self.net(source, reader), low, len(run))
                while end < len(bits) and bits[end] == run[-1]:
                    end += 1
                parts.append(Extend(part, end - start, True) if end - start > len(run) else part)
            start = end
        return parts[0] if len(parts) == 1 else Concat(tuple(reversed(parts)), len(bits))

    def _lone_gate(self, bits: Bits) -> Gate | None:
        """The gate behind ``bits`` if it has no name and no other reader, so that it can stand in line."""
        source = self._exact.get(bits)
        if source and not source.label and all(self._reads[bit] == 1 for bit in bits):
            return source.gate
        return None

    def _shared_reset(self, bits: Bits) -> Gate | None:
        """The gate behind ``bits`` if it is a nameless reset, which Yosys shares among like registers."""
        source = self._exact.get(bits)
        gate = source.gate if source and not source.label else None
        return gate if gate and gate.operator == "mux" and constant(gate.operands[0]) is not None else None

    def _expand(self, gate: Gate, reader: Net, depth: int) -> Value:
        width = len(gate.output)
        if gate.operator == "alias":
            return self._composed(gate.output, reader, depth)
        if gate.operator == "mux":
            then, otherwise, condition = gate.operands
            chained = self._lone_gate(otherwise)
            if chained and chained.operator == "mux" and depth < _DEEPEST_CHOICE:
                rest = self._expand(chained, reader, depth + 1)
            else:
                rest = self.value(otherwise, reader)
            return Choice(self.value(condition, reader), self.value(then, reader), rest, width)
        if (outcome := _foregone(gate)) is not None:
            return Const(outcome, 1)
        first = self._lone_gate(gate.operands[0])
        # A row of the same bitwise operator reads as one level.
        is_row = gate.operator in BITWISE and first is not None and first.operator == gate.operator
        operands = tuple(self.value(bits, reader, max(depth - is_row, 0)) for bits in gate.operands)
        if (
            gate.operator == "not"
            and isinstance(test := operands[0], Operation)
            and test.operator in _OPPOSITES
        ):
            return replace(test, operator=_OPPOSITES[test.operator])
        return Operation(cast(Operator, gate.operator), operands, width, gate.signed)


def _common_length(first: Bits, second: Bits) -> int:
    differences = (index for index, (a, b) in enumerate(zip(first, second, strict=False)) if a != b)
    return next(differences, min(len(first), len(second)))


def _label_after(source: Source, owner: str, owner_is_signed: bool) -> Label:
    if source.gate is None:
        return Label(f"{owner}_reg", owner_is_signed)
    kind = source.gate.operator
    noun = _NOUNS.get(kind, "term" if len(source.bits) > 1 else "flag")
    noun = "next" if owner.endswith(noun) else noun
    return Label(f"{owner}_{noun}", owner_is_signed if kind == "mux" else source.gate.signed)


def _foregone(gate: Gate) -> int | None:
    """The result of an unsigned comparison that can only go one way, which linters complain of."""
    if gate.operator not in ORDERINGS or gate.signed:
        return None
    (a_least, a_most), (b_least, b_most) = (
        [constant(tuple(bit if isinstance(bit, str) else fill for bit in bits)) for fill in "01"]
        for bits in gate.operands
    )
    compare = getattr(operator, gate.operator)
    outcome = compare(a_least, b_most)
    return int(outcome) if outcome == compare(a_most, b_least) else None
