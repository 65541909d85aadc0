"""What both arithmetics of the LMS family remember: the input, and the updates in flight."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from golden.arrays import Array, Tail
from golden.families.lms.options import LmsOptions
from golden.families.recursion import Recursion
from golden.kernels.conditioning import Clipper
from golden.kernels.jit import inline
from golden.kernels.records import Batch
from golden.spec import Spec


class History(NamedTuple):
    """A batch, behind the ``past`` samples whose updates may be in flight.

    The last three arrays have an element for each of those samples, and ``window`` gives the slice of
    ``x`` or ``g`` that goes with it. ``phase`` is the place of the batch's first sample in its beat.
    """

    past: int
    inputs: int
    block: int
    phase: int
    x: Array
    g: Array
    scalars: Array
    exponents: Array
    adapts: Array


@inline
def window(history: History, sample: int, taps: int) -> slice:
    """Return the part of ``x`` or ``g`` that meets the weights at this sample."""
    start = sample * history.inputs
    return slice(start, start + taps)


class LmsRecursion(Recursion):
    def __init__(self, spec: Spec) -> None:
        super().__init__(spec)
        self.options = LmsOptions.of(spec)
        self._clip = Clipper(spec, self.options.direction, self.part_type)
        self._past = (spec.lag + 1) * spec.block
        values = spec.weight_count + (self._past - 1) * spec.inputs
        self._x, self._g = Tail(values, self.dtype), Tail(values, self.dtype)
        self._scalars, self._exponents = Tail(self._past, self.dtype), Tail(self._past, np.int64)
        self._adapts = Tail(self._past, np.bool_)
        self._phase, self._beat_adapts = 0, False
        # Element k is g(n-k)'x(n).
        self.correlations: Array = np.zeros(spec.lookahead + 1, self.dtype)

    def remember(self, batch: Batch, threshold: float) -> History:
        """Append the batch to the history."""
        samples = len(batch.d)
        history = History(
            self._past,
            self.spec.inputs,
            self.spec.block,
            self._phase,
            self._x.extend(batch.x),
            self._g.extend(self._clip(batch.x, threshold)),
            self._scalars.grow(samples),
            self._exponents.grow(samples),
            self._adapts.extend(self._by_beat(~batch.freeze)),
        )
        self._phase = (self._phase + samples) % self.spec.block
        return history

    def in_flight(self) -> Iterator[tuple[History, int, int]]:
        """Yield each beat that has yet to land, as a History and the start and end of its samples there."""
        block = self.spec.block
        tails = self._x, self._g, self._scalars, self._exponents, self._adapts
        history = History(self._past, self.spec.inputs, block, self._phase, *(tail.values for tail in tails))
        for start in range(-self._phase % block, self._past, block):
            stop = min(start + block, self._past)
            if history.adapts[stop - 1]:
                yield history, start, stop

    def forget_updates(self) -> None:
        self._scalars.values[:] = 0
        self._adapts.values[:] = False

    def _by_beat(self, adapts: Array) -> Array:
        """Give every sample the flag of the first sample of its beat, which may be in an earlier batch."""
        block = self.spec.block
        if block == 1:
            return adapts
        firsts = np.concatenate([np.full(self._phase, self._beat_adapts), adapts])[::block]
        self._beat_adapts = bool(firsts[-1])
        return np.repeat(firsts, block)[self._phase : self._phase + len(adapts)]
