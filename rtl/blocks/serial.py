"""Wide sums of products on one DSP block, a pair of digits each clock.

Digit pairs are taken in order of weight, so the accumulator is only as wide as one product: each time
the weight rises, its lowest digit is final and moves out into a shift register.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from amaranth import Cat, Const, Mux, signed

from golden.factors import ceil_div
from rtl.blocks.arith import multiply
from rtl.cells.dsp import DspBlock, operand_width
from rtl.schedule.pipeline import Pipeline
from rtl.schedule.timed import Scalar, Stream, Timed

_GROUP = 6
_GUARD_BITS = 6
_MOST_DIGITS = 10


class Term(NamedTuple):
    """A product in a sum. Each operand has its own selector, so keep the wide ones on one side."""

    wide: Timed
    narrow: Timed
    negative: bool = False


class _Digit(NamedTuple):
    """One digit of an operand, and the cycles in which it goes to the multiplier."""

    name: str
    bits: Any
    cycles: list[int]


class SerialMultiplier:
    """Runs the sums that are asked of it in that order, from ``cycle``. ``finish`` builds the hardware.

    ``free`` is the first cycle at which no operand given so far is still to be read.
    """

    def __init__(self, pipe: Pipeline, cycle: int) -> None:
        self._pipe, self.first_cycle, self.free = pipe, cycle, cycle
        self._width = operand_width(pipe.dsp)
        self._digit = self._width - 1
        # Two ranks of operand selection, the block with any registers around it, and the negation.
        self._to_accumulator = 2 + DspBlock.latency + 2 * pipe.is_spread_out + 1
        self._sum = pipe.signal(signed(2 * self._width + _GUARD_BITS), "column_sum")
        self._finished = pipe.signal(_MOST_DIGITS * self._digit, "finished_digits")
        self._operands: tuple[dict[tuple[int, int], _Digit], ...] = {}, {}
        self._cycles: dict[str, list[int]] = defaultdict(list)

    def sum(self, name: str, terms: Sequence[Term]) -> Timed:
        """Return the exact sum. All the products must have the same fraction."""
        pairs = sorted(
            (
                (i + j, i, j, term)
                for term in terms
                for i in self._digits(term.wide)
                for j in self._digits(term.narrow)
            ),
            key=lambda pair: pair[0],
        )
        start = max(self.free, *(operand.cycle for term in terms for operand in term[:2]))
        self._cycles["begins"].append(start)
        for slot, (column, i, j, term) in enumerate(pairs):
            self._use(0, term.wide, i, start + slot)
            self._use(1, term.narrow, j, start + slot)
            if slot and column != pairs[slot - 1][0]:
                self._cycles["rises"].append(start + slot)
            if term.negative:
                self._cycles["negates"].append(start + slot)
        self.free = start + len(pairs)
        low = self._finished[len(self._finished) - pairs[-1][0] * self._digit :]
        width = max(len(term.wide) + len(term.narrow) for term in terms) + (len(terms) - 1).bit_length()
        fraction = terms[0].wide.fraction + terms[0].narrow.fraction
        bits = Cat(low, self._sum)[:width].as_signed()
        return Scalar(self._pipe, bits, fraction, self.free + self._to_accumulator, name)

    def finish(self) -> None:
        pipe = self._pipe
        pipe.require_period(self.free - self.first_cycle)
        product = multiply(self._operand(0, "wide"), self._operand(1, "narrow"), "digit_product")
        negates = self._during("negates", self._to_accumulator - 1)
        term = product.map(lambda bits: Mux(negates, ~bits, bits)).reg("digit_term").value
        begins, rises = (self._during(role, self._to_accumulator) for role in ("begins", "rises"))
        carry = self._during("negates", self._to_accumulator, "completes_negation")
        kept = pipe.named(
            Mux(begins, 0, Mux(rises, self._sum.shift_right(self._digit), self._sum)), "kept_sum"
        )
        pipe.m.d.sync += self._sum.eq((Cat(1, kept).as_signed() + Cat(carry, term).as_signed())[1:])
        pipe.store(self._finished, Cat(self._finished[self._digit :], self._sum[: self._digit]), rises)

    def _digits(self, operand: Timed) -> range:
        return range(max(ceil_div(len(operand) - 1, self._digit), 1))

    def _use(self, side: int, operand: Timed, index: int, cycle: int) -> None:
        source = operand.at(cycle).value
        bits = source[index * self._digit :]
        digit = bits.as_signed() if index == self._digits(operand)[-1] else bits[: self._digit]
        use = _Digit(f"{operand.name}_digit{index}", digit, [])
        self._operands[side].setdefault((id(source), index), use).cycles.append(cycle)

    def _pulses(self, cycles: list[int], name: str) -> Any:
        pulses = self._pipe.signal(1, name, resets=True)
        self._pipe.m.d.sync += pulses.eq(Cat(self._pipe.strobe(cycle - 1) for cycle in cycles).any())
        return pulses

    def _during(self, role: str, offset: int, name: str = "") -> Any:
        return self._pulses([cycle + offset for cycle in self._cycles[role]], name or role)

    def _operand(self, side: int, name: str) -> Timed:
        pipe, shape = self._pipe, signed(self._width)
        for cycle in sorted(cycle for digit in self._operands[side].values() for cycle in digit.cycles):
            pipe.strobe(cycle - 1)
        choices = []
        for digit in self._operands[side].values():
            is_taken = self._pulses(digit.cycles, f"{name}_takes_{digit.name}")
            choices.append(pipe.named(Mux(is_taken, digit.bits, Const(0, shape)), f"{name}_{digit.name}"))
        stream = Stream(pipe, Const(0, shape), cycle=0)
        groups = [_union(choices[start : start + _GROUP], shape) for start in range(0, len(choices), _GROUP)]
        registered = [replace(stream, value=group).reg(f"{name}_group") for group in groups]
        return (
            registered[0].with_bits(_union([group.value for group in registered], shape)).reg(f"{name}_digit")
        )


def _union(values: list[Any], shape: Any) -> Any:
    result = values[0]
    for value in values[1:]:
        result = result | value
    return result[: shape.width].as_signed()
