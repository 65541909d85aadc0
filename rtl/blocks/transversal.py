"""Lanes whose update direction is a history of samples, as in the LMS family and AP-DE."""

from collections.abc import Sequence
from functools import partial

from amaranth import Cat, unsigned

from rtl.blocks.history import History
from rtl.blocks.lanes import Lanes, Update, Vector, tap_sweep
from rtl.blocks.numbers import Number, NumberType
from rtl.blocks.products import scaled
from rtl.context import Context
from rtl.schedule.state import Queue, State, relay
from rtl.schedule.timed import Timed


class Taps:
    """The history of the input, and that of the regressor as it was when this pass's update was made.

    That is ``1 + delay + age`` passes ago. ``directions`` has its vector for each sample of the beat.
    A constant ``direction_factor`` multiplies those in each lane. Several filters may share one ``Taps``.
    """

    def __init__(
        self,
        context: Context,
        regressor: NumberType,
        *,
        delay: int = 0,
        age: int = 0,
        direction_factor: Timed | None = None,
    ) -> None:
        self._context, self._regressor_type, self.delay = context, regressor, delay
        self.sweep, cycle = tap_sweep(context, context.lanes)
        self._overhang = context.spec.block - 1
        self._inputs: History | None = None
        self._regressors: State | Queue | None = None
        # Then the direction is the input vector as the last pass left it, and one memory serves both.
        if self.sweep.depth > 1 and not (delay or age or self._overhang or regressor.is_ternary):
            directions = self._input_history(cycle, keep_previous=True).previous
        else:
            directions = self._regressor_history(cycle, passes=delay + age + 1)
        with context.pipe.block("inputs" if self._regressors is None else "directions"):
            if direction_factor is not None:
                directions = [scaled(each, direction_factor, "scaled_direction") for each in directions]
            self.directions = [self._without_spare_lanes(each) for each in self._windows(directions)]

    def inputs(self, cycle: int) -> Vector:
        """Return the input's history, with an overhang for a block, no later than ``cycle``."""
        return (self._inputs or self._input_history(cycle)).current

    def departed(self) -> list[Number]:
        """Return the input that each of ``context.x`` pushes out of the filter. Ask after ``inputs``."""
        assert self._inputs
        with self._context.pipe.block("inputs"):
            return self._inputs.departed()

    def send(self, regressors: Sequence[Number]) -> None:
        """Give the regressor of each of ``context.x``."""
        pipe = self._context.pipe
        if self._regressors:
            with pipe.block("directions"):
                word = self._regressor_type.pack(regressors)
                if self._context.access:
                    word = word.flag(Cat, pipe.is_sample)
                self._regressors.write(word, when=pipe.always)

    def _input_history(self, cycle: int, keep_previous: bool = False) -> History:
        pipe, x, overhang = self._context.pipe, self._context.x, self._overhang
        with pipe.block("inputs", History):
            self._inputs = History(
                self.sweep, "input", x, pipe.is_sample, cycle, overhang=overhang, keep_previous=keep_previous
            )
        return self._inputs

    def _regressor_history(self, cycle: int, passes: int) -> list[Number]:
        """The history of the regressor, as it was for the sample whose update this pass applies."""
        context, pipe, count = self._context, self._context.pipe, len(self._context.x)
        with pipe.block("directions", self._regressor_history):
            shape, fraction = self._regressor_type.word(count)
            if context.access:
                # One more bit says whether that pass carried a sample.
                shape, fraction = unsigned(shape.width + 1), 0
            self._regressors = relay(
                pipe, "regressor", shape, fraction, passes=passes, cycle=cycle - 2, span=1
            )
            word = self._regressors.old
            advances = word.with_bits(word.value[-1]) if context.access else pipe.always
            arriving = self._regressor_type.unpack(word, count)
            return History(
                self.sweep, "direction", arriving, advances, cycle, overhang=self._overhang
            ).current

    def _windows(self, line: Vector) -> list[Vector]:
        """Return each sample's part of a history, the oldest sample's first."""
        starts = range(self._overhang, -1, -1)
        return [line[start : start + self.sweep.lanes] for start in starts]

    def _without_spare_lanes(self, window: Vector) -> Vector:
        """A lane past the last tap must not adapt. An overhang keeps the history from zeroing it."""
        used = (self.sweep.length - 1) % self.sweep.lanes + 1
        if not self._overhang or used == len(window):
            return window
        return [*window[:used], *(spare.masked(~self.sweep.last(spare.cycle)) for spare in window[used:])]


class Transversal:
    """A filter on ``taps`` whose weights lack the updates of the last ``taps.delay`` beats.

    ``outputs``, a sum for each sample of the beat, can be used at once. ``send`` closes the loop afterwards.
    """

    def __init__(
        self, context: Context, taps: Taps, scalar: NumberType, *, exponent_width: int = 0, prefix: str = ""
    ) -> None:
        self._context, self._scalar_type, sweep = context, scalar, taps.sweep
        samples, cycle = len(context.d), taps.directions[0][0].cycle
        store = partial(relay, context.pipe, cycle=cycle, span=sweep.count, passes=taps.delay + 1)
        self._scalars = store(f"{prefix}scalar", *scalar.word(samples), lanes=sweep.lanes)
        self._exponent = store(f"{prefix}scalar_exponent", exponent_width) if exponent_width else None
        self._leaks = store(f"{prefix}leaks", 1)

        self.lanes = Lanes(context, sweep, prefix)
        by_sample = zip(*(scalar.unpack(copy, samples) for copy in self._scalars.copies), strict=True)
        updates = [Update(*pair) for pair in zip(by_sample, taps.directions, strict=True)]
        increments = self.lanes.increments(updates, self._exponent.old if self._exponent else None)
        self.weights = self.lanes.update(increments, self._leaks.old)
        self.outputs = self.lanes.filter_block(self.weights, taps.inputs(self.weights[0].cycle))[::-1]

    def send(self, scalars: Sequence[Number], leaks: Timed, exponent: Timed | None = None) -> None:
        """Carry the scaled error to the later pass that applies it to the weights.

        The update of each sample is ``scalar * conj(direction) * 2**-exponent``.
        """
        pipe = self._context.pipe
        with pipe.block("feedback", self.send):
            self._scalars.write(self._scalar_type.pack(scalars), when=pipe.always)
            if self._exponent and exponent is not None:
                self._exponent.write(exponent, when=pipe.always)
            if self._context.spec.leakage:
                self._leaks.write(leaks, when=pipe.always)
