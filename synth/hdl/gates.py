"""Yosys's word-level cells, restated as a few operators whose operands have exact widths."""

import itertools
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from synth.errors import CheckError

Json = Mapping[str, Any]
"""A module or a cell in the JSON that Yosys writes."""
Bit = int | str
"""A net's number, or the constant "0" or "1". Bits that Yosys did not name are negative."""
Bits = tuple[Bit, ...]

_SAME_WIDTH = {"$add", "$sub", "$neg", "$and", "$or", "$xor", "$not"}
_COMPARISONS = {"$eq", "$ne", "$lt", "$le", "$gt", "$ge"}
_LOW_BITS_STAND_ALONE = {"add", "sub", "neg", "and", "or", "xor", "not", "mux"}
_LONGEST_CHAIN = 4
"""More exclusive choices than this become an AND-OR, whose depth does not grow with their number."""


@dataclass
class Gate:
    """``operator`` is one of the netlist's, or ``mux`` with the operands (then, otherwise, condition)."""

    operator: str
    operands: list[Bits]
    output: Bits
    signed: bool = False


def bits_of(bits: Iterable[Bit]) -> Bits:
    """An undefined bit becomes 0, so that no simulator sees an X."""
    return tuple("0" if bit in ("x", "z") else bit for bit in bits)


def constant(bits: Bits) -> int | None:
    if all(isinstance(bit, str) for bit in bits):
        return sum(1 << index for index, bit in enumerate(bits) if bit == "1")
    return None


def number(cell: Json, parameter: str) -> int:
    return int(cell["parameters"].get(parameter, "0").replace("x", "0") or "0", 2)


def resized(bits: Bits, width: int, signed: bool = False) -> Bits:
    padding = bits[-1] if signed and bits else "0"
    return (bits + (padding,) * width)[:width]


class GateMaker:
    """Translates the combinational cells of one module."""

    def __init__(self) -> None:
        self._spare = itertools.count(-1, -1)

    def translate(self, cell: Json) -> Iterator[Gate]:
        kind = cell["type"]
        a, b, s, y = (bits_of(cell["connections"].get(pin, ())) for pin in "ABSY")
        signed = bool(number(cell, "A_SIGNED"))
        operands = [a, b] if "B" in cell["connections"] else [a]
        if kind in _SAME_WIDTH:
            yield Gate(kind[1:], [resized(bits, len(y), signed) for bits in operands], y, signed)
        elif kind == "$mul":
            yield Gate("mul", [a or ("0",), b or ("0",)], self._padded(y, len(a) + len(b)), signed)
        elif kind == "$mux":
            yield Gate("mux", [b, a, s], y)
        elif kind == "$pmux":
            yield from self._one_hot(a, b, s, y)
        elif kind in ("$shl", "$shr", "$sshr", "$shift") and not number(cell, "B_SIGNED"):
            y = self._padded(y, len(a))
            operator = "shl" if kind == "$shl" else "shr"
            yield Gate(operator, [resized(a, len(y), signed), b], y, signed and kind == "$sshr")
        elif len(y) == 1 and (test := _test(kind, a, b, y, signed)):
            yield test
        else:
            raise CheckError(f"the HDL printers do not know the cell {kind}")

    def _padded(self, output: Bits, width: int) -> Bits:
        return output + tuple(itertools.islice(self._spare, max(0, width - len(output))))

    def _one_hot(self, default: Bits, arms: Bits, selects: Bits, output: Bits) -> Iterator[Gate]:
        width = len(output)
        choices = [(arms[i * width : (i + 1) * width], selects[i : i + 1]) for i in range(len(selects))]
        if len(choices) <= _LONGEST_CHAIN:
            for remaining, (arm, select) in enumerate(reversed(choices), start=1 - len(choices)):
                chosen = self._padded((), width) if remaining else output
                yield Gate("mux", [arm, default, select], chosen)
                default = chosen
            return
        none = self._padded((), 1)
        yield Gate("eq", [selects, ("0",) * len(selects)], none)
        terms = []
        for arm, select in (*choices, (default, none)):
            terms.append(self._padded((), width))
            yield Gate("mux", [arm, ("0",) * width, select], terms[-1])
        while len(terms) > 1:
            pair, terms = terms[:2], terms[2:]
            terms.append(self._padded((), width) if terms else output)
            yield Gate("or", pair, terms[-1])


def _test(kind: str, a: Bits, b: Bits, y: Bits, signed: bool) -> Gate | None:
    """The cells that answer with one bit."""
    width = max(len(a), len(b), 1)
    if kind in _COMPARISONS:
        return Gate(kind[1:], [resized(a, width, signed), resized(b, width, signed)], y, signed)
    if kind == "$logic_not" and width == 1:
        return Gate("not", [a], y)
    if kind == "$reduce_xor":
        return Gate("parity", [a], y)
    reductions = {
        "$logic_not": ("eq", "0"),
        "$reduce_or": ("ne", "0"),
        "$reduce_bool": ("ne", "0"),
        "$reduce_and": ("eq", "1"),
    }
    if kind in reductions:
        operator, bit = reductions[kind]
        return Gate(operator, [a, (bit,) * width], y)
    return None


def drop_unused_top_bits(gates: list[Gate], needed: set[Bit]) -> None:
    """Narrow each gate to the bits that are read: Amaranth computes every sum one bit wider than it keeps."""
    narrowed = True
    while narrowed:
        narrowed = False
        used = needed.union(*(bits for gate in gates for bits in gate.operands))
        for gate in gates:
            if (
                gate.operator in _LOW_BITS_STAND_ALONE
                and len(gate.output) > 1
                and gate.output[-1] not in used
            ):
                width = max((index + 1 for index, bit in enumerate(gate.output) if bit in used), default=1)
                gate.output = gate.output[:width]
                gate.operands[:2] = [bits[:width] for bits in gate.operands[:2]]
                narrowed = True
