"""Look-ahead: correct the error for the updates that the pipeline has not yet landed.

    y(n) = w(n-D)'x(n) + sum of s(n-k) r_k(n) for k = 1..D,   r_k(n) = g(n-k)'x(n)

Each ``r_k`` is a sliding sum that does not depend on the error. Only the term ``k = 1`` must close in one
clock. Term ``k`` has ``k`` clocks, so the later ones are formed earlier and summed in a pipeline.
"""

import functools
import operator
from dataclasses import replace

from amaranth import Cat, Const, Mux, signed

from golden.factors import binade
from golden.formats import Format
from rtl.blocks.arith import multiply, running_total
from rtl.blocks.conditioning import saturate
from rtl.context import Context
from rtl.schedule.state import delayed, recent
from rtl.schedule.timed import Timed

_FAN_IN = 4
_LAST_FAN_IN = 3
"""Each clock of lead puts one more selector before a multiplier, so the sums are wide and few."""


class LookAhead:
    """``error`` is exact, and ``limited_error`` is its sign or its clamped value, whichever adapts.

    Both are combinational. ``send`` takes the scalar made from the second in the same clock.
    """

    def __init__(
        self, context: Context, regressor: Timed, scalar: Format, output: Timed, factor: Timed | None
    ) -> None:
        self._context, pipe, formats = context, context.pipe, context.formats
        with pipe.block("correlations"):
            correlations = _correlations(context, regressor)
            if factor is not None:
                correlations = [multiply(r, factor, "scaled_correlation") for r in correlations]
        leads = _leads(len(correlations))
        self._cycle = max(output.cycle + 1, correlations[0].cycle + leads[-1])
        with pipe.block("lookahead"):
            self._latest = pipe.signal(signed(scalar.width), "latest_scalar", resets=True)
            scalars = self._scalars(Timed(pipe, self._latest, scalar.fraction, self._cycle, 1), leads)
            with pipe.combinational():
                pairs = zip(scalars, correlations, strict=True)
                terms = [multiply(s, r, "correction").truncated(formats.partial.fraction) for s, r in pairs]
            # d - round(y) is (d + half - 1 - y) rounded down, which needs no adder for the rounding.
            guard = formats.partial.fraction - formats.sample.fraction
            desired = context.d + pipe.constant((1 << guard - 1) - 1, formats.partial.fraction)
            self._rest = desired.at(self._cycle - 1) - _sum([output, *self._early_sums(terms[2:])])
            self._first, self._second = terms[0], [term.reg("second_correction") for term in terms[1:2]]
            self.error = self._error_less(0, "corrected_error")
            self.limited_error = self._limited()

    def _error_less(self, code: int, name: str) -> Timed:
        pipe, fraction = self._context.pipe, self._context.formats.sample.fraction
        rest = (self._rest - pipe.constant(code, fraction) if code else self._rest).reg(f"{name}_early")
        for second in self._second:
            # An adder that synthesis will not merge with the next, which would put a gate in the loop.
            rest = rest.minus_rounded(second)
        return (rest - self._first).truncated(fraction).wire(name)

    def _limited(self) -> Timed:
        """Each limit has its own adder beside the error's, which leaves one gate after them in the loop."""
        sample = self._context.formats.sample

        def is_under(code: int, name: str) -> Timed:
            return self._error_less(code, name).flag(lambda bits: bits[-1])

        if self._context.spec.kind.signed_error:
            return self.error.flag(
                lambda bits, small: Cat(bits[-1] | ~small, bits[-1]).as_signed(), is_under(1, "past_zero")
            )
        low, high = (Const(code, signed(sample.width)) for code in (sample.low, sample.high))
        return self.error.fitted(sample.magnitude_bits).map(
            lambda bits, under, fits: Mux(under, low, Mux(fits, bits, high)),
            is_under(sample.low, "past_low"),
            is_under(sample.high + 1, "past_high"),
        )

    def send(self, scalar: Timed) -> Timed:
        """Return the scalar from its register."""
        pipe = self._context.pipe
        with pipe.block("lookahead"):
            pipe.store(self._latest, scalar.value, pipe.strobe(self._cycle))
        return Timed(pipe, self._latest, scalar.fraction, self._cycle + 1, pipe.period, self._latest.name)

    def _scalars(self, latest: Timed, leads: list[int]) -> list[Timed]:
        """Return ``s(n-k)`` for each term: what the term before it used for the sample before."""
        pipe, scalars = latest.pipe, [latest]
        for lead in leads[1:]:
            before, cycle = scalars[-1], self._cycle - lead
            held = pipe.signal(latest.value.shape(), "earlier_scalar", resets=True)
            pipe.store(held, before.value, pipe.strobe(before.cycle))
            # One clock ahead of that term, the sample before may be using its value in this very clock.
            racing = cycle < before.cycle and pipe.period == 1
            value = Mux(pipe.strobe(before.cycle), before.value, held) if racing else held
            scalars.append(replace(latest, value=value, cycle=cycle).wire("past_scalar"))
        return scalars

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


def _correlations(context: Context, regressor: Timed) -> list[Timed]:
    spec, formats = context.spec, context.formats
    x, g = context.pipe.align(context.x, regressor)
    leaving = delayed(x.flag(Cat, g) if spec.kind.ternary else x, spec.taps, "leaving")
    x_out = leaving.holding(leaving.value[: len(x)].as_signed(), x.fraction)
    g_out = leaving.holding(leaving.value[-len(g) :].as_signed(), g.fraction)
    pairs = zip(
        recent(g.at(leaving.cycle), spec.lookahead, "g"), recent(g_out, spec.lookahead, "g_out"), strict=True
    )
    correlations = []
    for k, (entering, left) in list(enumerate(pairs))[1:]:
        change = (multiply(entering, x, "entered") - multiply(left, x_out, "left")).reg(f"r{k}_change")
        exact = running_total(change, change.fraction + binade(spec.taps) + 2, f"r{k}_exact")
        rounded = exact.rounded(formats.correlation.fraction).reg(f"r{k}_rounded")
        correlations.append(saturate(rounded, formats.correlation, f"r{k}"))
    return correlations
