"""Look-ahead: correct the error for the updates that are still on their way to the weights.

    y(n) = w(n-D)'x(n) + sum of s(n-k) r_k(n) for k = 1..D,   r_k(n) = g(n-k)'x(n)

Each ``r_k`` is a sliding sum that does not depend on the error. Only the term ``k = 1`` must close in one
clock. Term ``k`` has ``k`` clocks, so the later ones are formed earlier and summed in a pipeline.
"""

import functools
import operator
from dataclasses import replace

from amaranth import Cat, Const, Mux, signed

from golden.factors import ceil_log2
from golden.families.lms.formats import LookAheadFormats
from golden.spec import RequestError
from rtl.blocks.arith import multiply
from rtl.blocks.conditioning import saturate
from rtl.blocks.numbers import Number, NumberType, Ternary, ternary_bits
from rtl.blocks.products import real_product, selected_sum
from rtl.context import Context
from rtl.schedule.state import State, delayed, recent
from rtl.schedule.timed import Timed

_FAN_IN = 4
_LAST_FAN_IN = 3
"""Each clock of lead puts one more selector before a multiplier, so the sums are wide and few."""


class LookAhead:
    """Correct the error for the updates that have not yet reached the weights, in a loop of one clock.

    ``error`` is exact. It, ``sign()`` and ``clamped_error()`` are combinational, and ``send`` takes the
    scalar made from them in the same clock. All are real.
    """

    def __init__(
        self, context: Context, regressor: Number, scalar: NumberType, output: Number, factor: Timed | None
    ) -> None:
        self._pipe, self._sample, pipe, formats = (
            context.pipe,
            context.formats.sample,
            context.pipe,
            context.formats,
        )
        if pipe.channel:
            raise RequestError("--lookahead closes a loop in one clock, which --channels cannot: use --delay")
        with pipe.block("correlations", _correlations):
            correlations = _correlations(context, regressor)
            if factor is not None:
                correlations = [multiply(r, factor, "scaled_correlation") for r in correlations]
        leads = _leads(len(correlations))
        self._cycle = max(output.cycle + 1, correlations[0].cycle + leads[-1])
        with pipe.block("lookahead", LookAhead):
            self._latest = self._state("latest_scalar", scalar, self._cycle)
            with pipe.combinational():
                pairs = zip(self._scalars(scalar, leads), correlations, strict=True)
                exact = [real_product(scalar.of([s]), Number.of(r), "correction") for s, r in pairs]
                terms = [term.truncated(formats.partial.fraction) for term in exact]
            # d - round(y) is (d + half - 1 - y) rounded down, which needs no adder for the rounding.
            guard = formats.partial.fraction - formats.sample.fraction
            desired = context.d[0].real + pipe.constant((1 << guard - 1) - 1, formats.partial.fraction)
            self._rest = desired.at(self._cycle - 1) - _sum([output.real, *self._early_sums(terms[2:])])
            self._first, self._second = terms[0], [term.reg("second_correction") for term in terms[1:2]]
            self.error = Number.of(self._error_less(0, "corrected_error"))

    def sign(self) -> Ternary:
        is_positive = ~self._is_under(1, "past_zero")
        return Ternary.of(self.error.real.flag(lambda e, up: ternary_bits(e[-1] | up, e[-1]), is_positive))

    def clamped_error(self) -> Number:
        sample = self._sample
        low, high = (Const(code, signed(sample.width)) for code in (sample.low, sample.high))
        clamped = self.error.real.fitted(sample.magnitude_bits).map(
            lambda bits, under, fits: Mux(under, low, Mux(fits, bits, high)),
            self._is_under(sample.low, "past_low"),
            self._is_under(sample.high + 1, "past_high"),
        )
        return Number.of(clamped)

    def send(self, scalar: Number) -> Number:
        """Return the scalar from its register."""
        with self._pipe.block("lookahead"):
            return scalar.of(self._latest.write(scalar.real, when=self._pipe.always))

    def _is_under(self, code: int, name: str) -> Timed:
        """Each limit has its own adder beside the error's, which leaves one gate after them in the loop."""
        with self._pipe.block("lookahead"):
            return self._error_less(code, name).flag(lambda bits: bits[-1])

    def _error_less(self, code: int, name: str) -> Timed:
        fraction = self._sample.fraction
        rest = (self._rest - self._pipe.constant(code, fraction) if code else self._rest).reg(f"{name}_early")
        for second in self._second:
            # An adder that synthesis will not merge with the next, which would put a gate in the loop.
            rest = rest.minus_rounded(second)
        return (rest - self._first).truncated(fraction).wire(name)

    def _state(self, name: str, scalar: NumberType, cycle: int) -> State:
        return State(self._pipe, name, signed(scalar.width), scalar.format.fraction, cycle=cycle, span=1)

    def _scalars(self, scalar: NumberType, leads: list[int]) -> list[Timed]:
        """Return ``s(n-k)`` for each term: what the term before it used for the sample before."""
        pipe, scalars = self._pipe, [self._latest.old]
        for lead in leads[1:]:
            before, cycle = scalars[-1], self._cycle - lead
            held = self._state("earlier_scalar", scalar, before.cycle)
            held.write(before, when=pipe.always)
            # One clock ahead of that term, the sample before may be using its value in this very clock.
            racing = cycle < before.cycle and pipe.period == 1
            value = Mux(pipe.strobe(before.cycle), before.value, held.old.value) if racing else held.old.value
            scalars.append(replace(held.old, value=value, cycle=cycle).wire("past_scalar"))
        return list(scalars)

    def _early_sums(self, terms: list[Timed]) -> list[Timed]:
        pending: list[Timed] = []
        for cycle in range(min((term.cycle for term in terms), default=self._cycle), self._cycle - 1):
            groups = [pending[start : start + _FAN_IN] for start in range(0, len(pending), _FAN_IN)]
            fresh = [term.reg("early_correction") for term in terms if term.cycle == cycle]
            pending = [_sum(group).reg("early_sum") for group in groups] + fresh
        return pending


def _sum(terms: list[Timed]) -> Timed:
    return functools.reduce(operator.add, terms)


def _leads(count: int) -> list[int]:
    """Return how many clocks before the loop each term is formed."""
    deepest = 2
    while count - deepest > _LAST_FAN_IN * _FAN_IN ** (deepest - 2):
        deepest += 1
    return [min(k, deepest) for k in range(count)]


def _correlations(context: Context, regressor: Number) -> list[Timed]:
    """Keep the product of the input vector with each recent direction, as an exact sliding sum."""
    spec, correlation, g_type = context.spec, LookAheadFormats(context.spec).correlation, regressor.type
    x, g = context.pipe.align(context.x[0].real, regressor.real)
    leaving = delayed(x.flag(Cat, g) if g_type.is_ternary else x, spec.taps, "leaving")
    x_out = leaving.with_bits(leaving.value[: len(x)].as_signed(), x.fraction)
    g_out = leaving.with_bits(leaving.value[-len(g) :].as_signed(), g.fraction)
    newest, oldest = recent(g.at(leaving.cycle), spec.lookahead, "g"), recent(g_out, spec.lookahead, "g_out")
    correlations = []
    for k in range(1, spec.lookahead + 1):
        change = _change(x, g_type.of([newest[k]]), x_out, g_type.of([oldest[k]]), f"r{k}_change")
        fraction = x.fraction + g.fraction
        # Starting at half of the bit that is kept makes the cut below round to nearest.
        half = (1 << max(fraction - correlation.fraction, 0)) >> 1
        shape = signed(fraction + ceil_log2(spec.taps) + 2)
        total = State(context.pipe, f"r{k}_exact", shape, fraction, cycle=change.cycle, init=half)
        rounded = total.write(total.old.plus_rounded(change)).truncated(correlation.fraction)
        correlations.append(saturate(rounded, correlation, f"r{k}"))
    return correlations


def _change(x: Timed, g: Number, x_out: Timed, g_out: Number, name: str) -> Timed:
    """Return ``g x - g_out x_out``, which is exact once rounded to the bits of its products."""
    if isinstance(g, Ternary) and isinstance(g_out, Ternary):
        entering, leaving = (Number.of(value.at(g.cycle)) for value in (x, x_out))
        return selected_sum([(entering, g), (leaving, -g_out)], x.fraction, name).real
    return (multiply(g.real, x, "entered") - multiply(g_out.real, x_out, "left")).reg(name)
