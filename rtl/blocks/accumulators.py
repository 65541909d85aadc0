# amaranth: UnusedElaboratable=no
"""Weights in flip-flops that do nothing but accumulate, in the shortest loop that can saturate."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from amaranth import Cat

from golden.formats import Format
from rtl.blocks.numbers import Number, NumberType
from rtl.blocks.storage import Initial, RegisterBank
from rtl.cells.adder import ZONE_BITS, ClampingAdder, as_sum, has_overflowed, value_of
from rtl.schedule.sequencer import Sweep
from rtl.schedule.timed import Timed


class Accumulators:
    """A vector of one word. Its registers hold each sum as the adder left it, and each reader clamps it."""

    def __init__(self, sweep: Sweep, name: str, element: NumberType, initial: Initial) -> None:
        self._pipe, self._name, self._format = sweep.pipe, name, element.format
        width = element.format.width
        first_sums = Initial(
            as_sum(initial.everywhere, width),
            {lane: as_sum(code, width) for lane, code in initial.real_parts.items()},
        )
        sum_type = replace(element, format=Format(width + ZONE_BITS, 0))
        self._sums = RegisterBank(sweep, f"{name}_sum", sum_type, first_sums, sweep.lanes)

    def add(self, increments: Sequence[Number]) -> tuple[list[Number], list[Timed]]:
        """Add these, rounded. Return the new values a clock later, and whether each part was clamped."""
        pairs = zip(self._sums.read(increments[0].cycle), increments, strict=True)
        totals = [last.each(self._total, increment) for last, increment in pairs]
        sums = self._sums.replace(totals, self._pipe.always)
        values = [each.each(self._value).wire(f"{self._name}{lane}") for lane, each in enumerate(sums)]
        return values, [part.flag(has_overflowed) for each in sums for part in each.parts]

    @property
    def bits(self) -> Any:
        return Cat(value_of(part.value) for each in self._sums.stored for part in each.parts)

    def _total(self, last: Timed, increment: Timed) -> Timed:
        m, adder = self._pipe.m, ClampingAdder(self._format.width, self._pipe.dsp)
        m.submodules[self._pipe.unique(f"{self._name}_adder")] = adder
        addend = increment.truncated(self._format.fraction + 1)
        if len(addend) > len(adder.addend):
            # An addend of the port's full range already takes any weight to its rail.
            addend, _ = addend.clamped(Format(len(adder.addend), addend.fraction), f"{self._name}_addend")
        m.d.comb += [adder.last.eq(last.value), adder.addend.eq(addend.value)]
        return last.with_bits(adder.total)

    def _value(self, total: Timed) -> Timed:
        return total.map(value_of, fraction=self._format.fraction)
