"""What every model provides to ``golden.Filter``."""

from abc import ABC, abstractmethod
from typing import ClassVar

import numpy as np

from golden.arrays import Array, as_parts, number_type
from golden.formats import Formats
from golden.kernels.records import Batch, Divider, Fir
from golden.spec import Spec


class Recursion(ABC):
    """One algorithm in one arithmetic, run batch after batch.

    ``w`` is stored oldest tap first, so that it lines up with a slice of the input.
    ``step``, ``threshold`` and ``inflation`` may be changed between batches.
    """

    part_type: ClassVar[type] = np.float64

    def __init__(self, spec: Spec) -> None:
        self.spec = spec
        self.dtype = number_type(self.part_type, spec.complex)
        self.w: Array = np.zeros(spec.weight_count, self.dtype)
        if spec.initial_tap is not None:
            as_parts(self.w)[-1 - spec.initial_tap, 0] = self.unit_weight
        self.step = spec.factor
        self.threshold = spec.threshold or 0.0
        self.inflation = spec.inflation

    @property
    def unit_weight(self) -> float:
        """A weight of 1, as it is stored."""
        return 1.0

    @property
    def present_step(self) -> float:
        """The step of the last sample. A model that sets its own step overrides this."""
        return self.step

    @abstractmethod
    def run(self, batch: Batch) -> None:
        """Fill ``e`` and ``y``, and set ``saturated`` at each sample where a value clamps."""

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


class FixedRecursion(Recursion):
    """A model on integer codes."""

    part_type = np.int64

    def __init__(self, spec: Spec) -> None:
        self.formats = Formats(spec)
        self.fir, self.divider = Fir.of(self.formats), Divider.of(self.formats)
        super().__init__(spec)

    @property
    def unit_weight(self) -> int:
        return self.formats.weight.code(1)
