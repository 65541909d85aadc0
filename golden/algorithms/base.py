"""What every model provides to ``golden.Filter``."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

from golden.spec import Spec

Array = NDArray[Any]


class Tail:
    """The last ``length`` values of a signal that arrives in blocks; zeros at first."""

    def __init__(self, length: int, dtype: DTypeLike) -> None:
        self.values = np.zeros(length, dtype)

    def extend(self, block: Array) -> Array:
        """Return the tail followed by ``block``. What a kernel writes into it stays in the tail."""
        joined = np.concatenate([self.values, block], dtype=self.values.dtype)
        self.values = joined[len(block) :]
        return joined

    def grow(self, count: int) -> Array:
        """Return the tail followed by ``count`` zeros, for a kernel to fill."""
        return self.extend(np.zeros(count, self.values.dtype))


class Recursion(ABC):
    """One algorithm in one arithmetic, run block after block.

    ``w`` is stored oldest tap first, so that it lines up with a slice of the input.
    ``step``, ``threshold`` and ``inflation`` may be changed between blocks.
    """

    dtype: ClassVar[type] = np.float64

    def __init__(self, spec: Spec) -> None:
        self.spec = spec
        self.w: Array = np.zeros(spec.taps, self.dtype)
        self.step = spec.factor
        self.threshold = spec.threshold or 0.0
        self.inflation = spec.inflation

    @abstractmethod
    def run(self, x: Array, d: Array, freeze: Array, e: Array, y: Array, saturated: Array) -> None:
        """Fill ``e`` and ``y`` for one block, and set ``saturated`` at each sample where a value clamps."""

    def land(self, w: Array) -> bool:
        """Apply the updates in flight to ``w``, and return whether a weight clamped."""
        return False

    def landed(self) -> Array:
        """Return what ``w`` will be once the updates in flight have landed, and change nothing."""
        w = self.w.copy()
        self.land(w)
        return w

    def forget_updates(self) -> None:  # noqa: B027  Not every model has any in flight.
        """Drop the updates in flight."""
