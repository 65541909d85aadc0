"""What every model provides to ``golden.Filter``."""

from abc import ABC, abstractmethod
from enum import IntEnum
from typing import ClassVar, NamedTuple

import numpy as np

from golden.arrays import Array, as_parts, number_type
from golden.formats import Formats, NormalisedFormats
from golden.spec import Spec


class Mode(IntEnum):
    """What an equaliser takes the symbol to be."""

    TRAIN = 0
    BLIND = 1
    DECIDE = 2


class Batch(NamedTuple):
    """The samples of one call to a model, and the arrays that it fills.

    ``x`` has ``spec.inputs`` values for each sample. They are interleaved, so that the weights line up
    with one slice of the history, whatever the references or the decimation.
    """

    x: Array
    d: Array
    freeze: Array
    modes: Array
    e: Array
    y: Array
    saturated: Array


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


class Fir(NamedTuple):
    """Constants of the weight update and the filter. A shift is the number of fraction bits dropped."""

    sample_high: int
    weight_low: int
    weight_high: int
    update_shift: int
    coefficient_shift: int
    product_shift: int
    partial_shift: int
    output_shift: int
    leakage: int
    leakage_shift: int
    wide_product: bool

    @classmethod
    def of(cls, f: Formats) -> "Fir":
        return cls(
            sample_high=f.sample.high,
            weight_low=f.weight.low - f.weight_offset,
            weight_high=f.weight.high - f.weight_offset,
            update_shift=f.scalar.fraction + f.direction.fraction - f.weight.fraction,
            coefficient_shift=f.weight.fraction - f.coefficient.fraction,
            product_shift=f.coefficient.fraction + f.sample.fraction - f.product.fraction,
            partial_shift=f.product.fraction - f.partial.fraction,
            output_shift=f.partial.fraction - f.sample.fraction,
            leakage=f.leakage.code(f.spec.leakage),
            leakage_shift=f.leakage.fraction,
            wide_product=f.coefficient.width + f.sample.width + f.complex_bits > 64,
        )


class Divider(NamedTuple):
    """Constants of the reciprocal, and of the gain that is made from it. All are 0 where there is none."""

    bits: int = 0
    least_divisor: int = 0
    gain_shift: int = 0

    @classmethod
    def of(cls, f: Formats) -> "Divider":
        if not isinstance(f, NormalisedFormats):
            return cls()
        gain_shift = f.factor.fraction + f.mantissa.fraction - f.gain.fraction
        return cls(f.reciprocal_bits, f.least_divisor, gain_shift)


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
