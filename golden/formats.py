"""The fixed-point format of every point at which bits are lost.

Sums and products between these points are exact. The integer model and the RTL share this table and
no arithmetic.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from golden import families
from golden.arrays import as_numbers, as_parts
from golden.factors import ceil_log2
from golden.spec import RequestError, Spec

DC_BLOCK_BITS = 9
"""The DC blocker's pole is ``1 - 2**-DC_BLOCK_BITS``."""

FACTOR_BITS = 10
"""A factor's code is at most ``2**FACTOR_BITS`` as built."""

RETUNE_BITS = 4
"""At run time a factor's code may grow by this many bits."""

DSP_WIDTH = 18
"""The operand width of the multiplier blocks that the formats are fitted to."""

_GAIN_BITS = 15


@dataclass(frozen=True)
class Format:
    """A two's complement number of ``width`` bits whose least significant bit is ``2**-fraction``."""

    width: int
    fraction: int

    @classmethod
    def spanning(cls, magnitude_bits: int, fraction: int) -> Format:
        """The format that holds ``-2**magnitude_bits`` up to just under ``2**magnitude_bits``."""
        return cls(magnitude_bits + fraction + 1, fraction)

    @property
    def magnitude_bits(self) -> int:
        return self.width - self.fraction - 1

    @property
    def low(self) -> int:
        return -(1 << self.width - 1)

    @property
    def high(self) -> int:
        return (1 << self.width - 1) - 1

    def code(self, value: float) -> int:
        """Round one constant to nearest, without clamping it."""
        return math.floor(math.ldexp(value, self.fraction) + 0.5)

    def encode(self, values: ArrayLike) -> NDArray[np.int64]:
        """Round to nearest, ties upward, and clamp. Complex values get a last axis: real, then imaginary."""
        if np.iscomplexobj(values):
            values = as_parts(np.asarray(values, np.complex128))
        # In place, because new arrays of a recording's length take longer than a short filter.
        scaled = np.array(values, dtype=np.float64)
        scaled *= 2.0**self.fraction
        scaled += 0.5
        return np.floor(scaled, out=scaled).clip(self.low, self.high, out=scaled).astype(np.int64)

    def decode(self, codes: ArrayLike) -> NDArray[np.float64]:
        return np.asarray(codes) * 2.0**-self.fraction

    def decode_complex(self, codes: ArrayLike) -> NDArray[np.complex128]:
        """Decode pairs of codes along the last axis."""
        return as_numbers(self.decode(codes))


def factor_format(value: float) -> Format:
    """Return the format of a step or a like factor, with room to retune it."""
    return Format(FACTOR_BITS + RETUNE_BITS + 1, FACTOR_BITS - ceil_log2(value))


@dataclass(frozen=True)
class Formats:
    """The formats that follow from a Spec. Those of a complex value are the formats of each part.

    This class has the formats that all families share. ``Formats(spec)`` returns the subclass of the
    Spec's family, as ``pathlib.Path`` returns that of the system.
    """

    spec: Spec

    def __new__(cls, spec: Spec) -> Self:
        if not spec.kind.hardware:
            raise RequestError(f"{spec.algorithm} has only a float model: use --engine float")
        return super().__new__(families.part(spec, "formats").variant(spec) if cls is Formats else cls)

    def __getnewargs__(self) -> tuple[Spec]:
        return (self.spec,)

    def __post_init__(self) -> None:
        threshold = self.spec.threshold
        if threshold is not None and threshold >= 1:
            raise RequestError(f"--threshold {threshold:g} is at or above full scale: nothing would adapt")

    def table(self) -> dict[str, Format]:
        """Return the formats that this algorithm uses, by name."""
        return self._named("sample", "weight", "coefficient", "product", "factor", "scalar")

    def _named(self, *names: str) -> dict[str, Format]:
        return {name: getattr(self, name) for name in names}

    @cached_property
    def sample(self) -> Format:
        """``x``, ``d``, ``y`` and ``e``."""
        return Format(self.spec.data_width, self.spec.data_width - 1)

    @cached_property
    def weight(self) -> Format:
        return Format(self.spec.weight_width, self.spec.weight_width - self.spec.weight_integer_bits)

    @cached_property
    def coefficient(self) -> Format:
        """A weight, rounded to the bits that filter."""
        width = self.spec.coefficient_width
        return Format(width, width - self.spec.weight_integer_bits)

    @cached_property
    def regressor(self) -> Format:
        """The input, its clip or its sign."""
        return Format(2, 0) if self.spec.kind.ternary else self.sample

    @cached_property
    def direction(self) -> Format:
        """What the scalar multiplies in each tap's update."""
        return self.regressor

    @cached_property
    def factor(self) -> Format:
        """The step, or the gain of an RLS form."""
        return factor_format(self.spec.factor)

    @cached_property
    def leakage(self) -> Format:
        return Format(8, 6 - ceil_log2(self.spec.leakage or 1))

    @cached_property
    def product(self) -> Format:
        """Each tap's product is cut to this. Together they lose under an eighth of a sample bit."""
        kept = max(self.partial.fraction, self.sample.fraction + ceil_log2(self.spec.weight_count) + 3)
        exact = self.coefficient.fraction + self.sample.fraction
        # A fast FIR structure never forms a single tap's product, so where one fits, none may be cut.
        suits_fast_fir = self.spec.block > 1 and max(self.coefficient.width, self.sample.width) < DSP_WIDTH
        fraction = exact if suits_fast_fir else min(kept, exact)
        return Format.spanning(self.spec.weight_integer_bits + self.complex_bits, fraction)

    @cached_property
    def partial(self) -> Format:
        """The filter's sum, and the corrections to it, are cut to this before they are added."""
        return Format.spanning(self.sum_bits + self.spec.weight_integer_bits, self.sample.fraction + 8)

    @cached_property
    def scalar(self) -> Format:
        """The number that multiplies the direction in every tap: the error, scaled or normalised."""
        return Format.spanning(self._scale_bits, self.sample.fraction + 2 - self._scale_bits)

    @property
    def _scale_bits(self) -> int:
        """The magnitude bits of what scales the error."""
        return ceil_log2(self.spec.factor)

    @property
    def complex_bits(self) -> int:
        """The bit by which a part of a complex product, which is a sum of two, outgrows a real one."""
        return int(self.spec.complex)

    @property
    def sum_bits(self) -> int:
        """The bits by which a sum over all weights outgrows one real product."""
        return ceil_log2(self.spec.weight_count) + self.complex_bits

    @property
    def weight_offset(self) -> int:
        """Half a coefficient bit, in weight bits. Weights clamp this much below their format's limits.

        Those are the extremes that still round to a coefficient, and hardware rounds for free by
        storing each weight plus this offset.
        """
        return (1 << self.weight.fraction - self.coefficient.fraction) >> 1

    def threshold_code(self, threshold: float | None) -> int:
        """The greatest sample magnitude that clips to zero."""
        return math.floor(math.ldexp(threshold or 0.0, self.sample.fraction))


@dataclass(frozen=True)
class NormalisedFormats(Formats):
    """The formats of an algorithm that divides. ``1 / divisor`` is ``mantissa * 2**-exponent``."""

    reciprocal_bits: ClassVar[int] = 7
    """The bits of the divisor, after its leading one, that the reciprocal depends on."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.least_divisor >> 60:
            raise RequestError(f"--regularization {self.spec.regularization:g} is too large for fixed point")

    def table(self) -> dict[str, Format]:
        return super().table() | self._named("mantissa", "gain")

    @property
    def divisor_fraction(self) -> int:
        return self.regressor.fraction + self.sample.fraction

    @cached_property
    def least_divisor(self) -> int:
        """The code of the divisor in silence."""
        return max(1, round(math.ldexp(self.spec.regularization or 0.0, self.divisor_fraction)))

    @cached_property
    def mantissa(self) -> Format:
        fraction = self.reciprocal_bits + self.least_divisor.bit_length() - self.divisor_fraction
        return Format(self.reciprocal_bits + 2, fraction)

    @cached_property
    def gain(self) -> Format:
        """The factor times the mantissa."""
        magnitude_bits = self.mantissa.magnitude_bits + ceil_log2(self.spec.factor)
        return Format.spanning(magnitude_bits, _GAIN_BITS - magnitude_bits)

    @property
    def _scale_bits(self) -> int:
        return self.gain.magnitude_bits
