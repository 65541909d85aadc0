"""Forms ``phi = x(n) - a x(n-1)`` in the lanes, and what depends on the input alone."""

from dataclasses import replace
from typing import NamedTuple

from amaranth import Mux, signed

from golden.families.variable_step.formats import VariableStepFormats
from golden.families.variable_step.options import PREDICTOR_LIMIT, PREDICTOR_RISE
from rtl.blocks.arith import magnitude, multiply, total
from rtl.blocks.history import History
from rtl.blocks.lanes import Vector
from rtl.blocks.numbers import Number, Ternary, ternary_bits
from rtl.blocks.products import real_product
from rtl.cells.dsp import DspBlock
from rtl.context import Context
from rtl.families.variable_step.scalars import is_less
from rtl.schedule.sequencer import Sweep
from rtl.schedule.state import State, delayed
from rtl.schedule.timed import Stream, Timed


class Whitened(NamedTuple):
    """``directions`` is ``phi`` or its clip, and ``energy`` their inner product. ``d`` is whitened too."""

    x: Vector
    phi: Vector
    directions: Vector
    d: Timed
    energy: Timed


class Whitener:
    """Takes from each input what the sample before predicts of it, so that speech adapts a filter evenly.

    ``phi`` is there by the cycle ``ready``, unless that is too soon after ``earliest``.
    """

    def __init__(
        self, context: Context, formats: VariableStepFormats, sweep: Sweep, earliest: int, ready: int
    ) -> None:
        self._context, self._pipe, self._formats, self._sweep = context, context.pipe, formats, sweep
        # Operands, product and difference. A wrong guess costs only the registers that make up for it.
        clocks = 1 + (DspBlock.latency if formats.options.predicts else 1) + 1
        self._cycle = max(earliest, ready - clocks)

    def whiten(self, adapts: Timed) -> Whitened:
        context, pipe, formats, sweep = self._context, self._pipe, self._formats, self._sweep
        inputs = context.spec.inputs
        with pipe.block("inputs", History):
            line = History(sweep, "input", context.x, pipe.is_sample, self._cycle, overhang=inputs).current
        current, previous = line[: sweep.lanes], line[inputs:]

        with pipe.block("whitening", Whitener):
            if formats.options.predicts:
                number = formats.held_predictor
                predictor = State(pipe, "predictor", signed(number.width), number.fraction, cycle=self._cycle)
                a = predictor.old.spread(self._cycle, sweep.count + 1).truncated(formats.predictor.fraction)
                phi, d = self._residuals(current, previous, a)
                predictor.write(self._refined(predictor.old, phi, previous), when=adapts)
            else:
                a = pipe.constant(
                    formats.predictor.code(formats.options.first_predictor), formats.predictor.fraction
                )
                phi, d = self._residuals(current, previous, a)
            directions, terms = self._clipped(phi) if formats.options.clips else self._unclipped(phi)
            return Whitened(current, phi, directions, d, self._sum(terms, "energy"))

    def _residuals(self, current: Vector, previous: Vector, a: Timed) -> tuple[Vector, Timed]:
        """Return ``phi`` and the whitened ``d``, which goes through the first lane a clock ahead of it."""
        sweep, d = self._sweep, self._context.d[0].real
        d_before = delayed(d.at(self._cycle - 1), 1, "d_before")
        first = self._residual(self._led_by(d, current[0].real), self._led_by(d_before, previous[0].real), a)
        phi = [replace(first, cycle=first.cycle + 1)]
        for now, before in zip(current[1:], previous[1:], strict=True):
            phi.append(self._residual(now.real, before.real, a))
        # A lane past the last tap must add nothing, and learn nothing.
        used = (sweep.length - 1) % sweep.lanes + 1
        phi[used:] = [spare.masked(~sweep.last(spare.cycle)).reg("phi_used") for spare in phi[used:]]
        cycle = max(each.cycle for each in phi)
        return [Number.of(each.at(cycle)) for each in phi], first.element(0)

    def _led_by(self, head: Timed, stream: Timed) -> Timed:
        """Return a stream of ``head`` and then the elements of ``stream``."""
        cycle = stream.cycle - 1
        chosen = Mux(self._pipe.strobe(cycle), head.at(cycle).value, stream.value)
        return Stream(self._pipe, chosen, stream.fraction, cycle).reg(f"{stream.name}_after_d")

    def _residual(self, now: Timed, before: Timed, a: Timed) -> Timed:
        """The two cuts err in opposite directions, and so leave no offset."""
        whitened = self._formats.whitened
        predicted = multiply(before, a, "predicted").truncated(whitened.fraction + 1)
        return (now - predicted).resized(whitened).reg("phi")

    def _refined(self, a: Timed, phi: Vector, previous: Vector) -> Timed:
        """Move ``a`` towards the value at which ``phi`` is unrelated to the sample before."""
        signs = [Ternary.sign_of(before).reg("sign_before") for before in previous]
        gradient = self._sum(
            [real_product(*pair, "slope") for pair in zip(phi, signs, strict=True)], "gradient"
        )
        towards = Ternary.sign_of(Number.of(gradient)).real.reg("towards")
        rise, limit = a.format.code(PREDICTOR_RISE), a.format.code(PREDICTOR_LIMIT)
        move = towards.map(lambda sign: Mux(sign == 1, rise, sign), fraction=a.fraction)
        moved = (a + move).resized(a.format).reg("moved_predictor")
        is_past = moved.flag(lambda code: (code > limit) | (code < -limit)).reg("is_past_limit")
        return moved.map(lambda new, old, past: Mux(past, old, new), a, is_past).reg("next_predictor")

    def _unclipped(self, phi: Vector) -> tuple[Vector, list[Timed]]:
        """Return the directions, and their products with ``phi``."""
        return phi, [real_product(each, each, "square") for each in phi]

    def _clipped(self, phi: Vector) -> tuple[Vector, list[Timed]]:
        """As ``_unclipped``. The clipping level comes from the ``phi`` of the sample before."""
        pipe, formats, count = self._pipe, self._formats, self._sweep.count
        sizes = [magnitude(each.real).resized(formats.whitened).reg("phi_size") for each in phi]
        cycle, whitened = sizes[0].cycle, formats.whitened
        threshold = State(
            pipe, "threshold", signed(whitened.width + 1), whitened.fraction, cycle=cycle, span=count
        )
        factor = pipe.constant(
            formats.clip_factor.code(formats.options.clip_factor), formats.clip_factor.fraction
        )
        threshold.write(multiply(self._sum(sizes, "level"), factor, "scaled_level"))

        actives = [is_less(threshold.old.spread(cycle, count), size, "is_active") for size in sizes]
        directions = [
            Ternary.of(active.flag(lambda on, value: ternary_bits(on, on & value[-1]), each.real))
            for active, each in zip(actives, phi, strict=True)
        ]
        return directions, [
            size.masked(on).reg("active_size") for size, on in zip(sizes, actives, strict=True)
        ]

    def _sum(self, terms: list[Timed], name: str) -> Timed:
        return self._sweep.total(total(terms, f"lane_{name}"), name)
