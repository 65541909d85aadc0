"""The fixed-point format of every point at which bits are lost.

Sums and products between these points are exact. The integer model and the RTL share this table and
no arithmetic.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from golden.factors import ceil_log2
from golden.spec import RequestError, Spec

DC_BLOCK_BITS = 9
"""The DC blocker's pole is ``1 - 2**-DC_BLOCK_BITS``."""

FACTOR_BITS = 10
"""A factor's code is at most ``2**FACTOR_BITS`` as built."""

RETUNE_BITS = 4
"""At run time a factor's code may grow by this many bits."""

_GAIN_BITS = 15
_DSP_WIDTH = 18
_WIDEST = 58


@dataclass(frozen=True)
class Format:
    """A two's complement number of ``width`` bits whose least significant bit is ``2**-fraction``."""

    width: int
    fraction: int

    @classmethod
    def spanning(cls, magnitude_bits: int, fraction: int) -> "Format":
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
        """Round to nearest, ties upward, and clamp."""
        scaled = np.asarray(values, dtype=np.float64) * 2.0**self.fraction
        return np.clip(np.floor(scaled + 0.5), self.low, self.high).astype(np.int64)

    def decode(self, codes: ArrayLike) -> NDArray[np.float64]:
        return np.asarray(codes) * 2.0**-self.fraction


def _factor_format(value: float) -> Format:
    return Format(FACTOR_BITS + RETUNE_BITS + 1, FACTOR_BITS - ceil_log2(value))


class Formats:
    """The formats that follow from a Spec, and its constants as codes."""

    def __init__(self, spec: Spec) -> None:
        kind = spec.kind
        if not kind.hardware:
            raise RequestError(f"{spec.algorithm} has only a float model: use --engine float")
        if (spec.threshold or 0) >= 1:
            raise RequestError(
                f"--threshold {spec.threshold:g} is at or above full scale: nothing would adapt"
            )
        self.spec = spec
        self.sample = Format(spec.data_width, spec.data_width - 1)
        self.weight = Format(spec.weight_width, spec.weight_width - spec.weight_integer_bits)
        self.coefficient = Format(spec.coefficient_width, spec.coefficient_width - spec.weight_integer_bits)
        self.regressor = Format(2, 0) if kind.ternary else self.sample
        self.factor = _factor_format(spec.factor)
        self.leakage = Format(8, 6 - ceil_log2(spec.leakage or 1))
        # The filter's sum and the corrections to it are cut to this before they are added.
        self.partial = Format.spanning(
            ceil_log2(spec.taps) + spec.weight_integer_bits, self.sample.fraction + 8
        )
        # Each tap's product is cut to this. Together they lose under an eighth of a sample bit.
        kept = max(self.partial.fraction, self.sample.fraction + ceil_log2(spec.taps) + 3)
        exact = self.coefficient.fraction + self.sample.fraction
        self.product = Format.spanning(spec.weight_integer_bits, min(kept, exact))
        self._names = ["sample", "weight", "coefficient", "product", "factor", "scalar"]
        self.direction = self.regressor
        if kind.family == "rls":
            self._derive_rls()
        if kind.normalised:
            self._derive_normaliser()
        self.scalar = self._scalar()
        if kind.family == "apde":
            self._derive_projection()
        if spec.lookahead:
            self._derive_lookahead()

    def table(self) -> dict[str, Format]:
        """Return the formats that this algorithm uses, by name."""
        return {name: getattr(self, name) for name in self._names}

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

    def _scalar(self) -> Format:
        """The number that multiplies the direction in every tap: a scaled, signed or normalised error."""
        kind = self.spec.kind
        if kind.signed_error:
            scalar = Format(FACTOR_BITS + 2, self.factor.fraction)
        else:
            factor_bits = self.gain.magnitude_bits if kind.normalised else ceil_log2(self.spec.factor)
            scalar = Format.spanning(factor_bits, self.sample.fraction + 2 - factor_bits)
        if kind.family == "lms" and kind.ternary:
            # Added or subtracted as it stands, so it is rounded once for all taps.
            fraction = self.weight.fraction if kind.normalised else min(scalar.fraction, self.weight.fraction)
            return Format.spanning(max(scalar.magnitude_bits, 1 - fraction), fraction)
        return scalar

    def _derive_normaliser(self) -> None:
        """``1 / divisor`` is ``mantissa * 2**-exponent``, and ``gain`` is the factor times the mantissa."""
        spec = self.spec
        if spec.kind.family == "rls":
            # An error in the reciprocal underweights a sample x'P x times as much, which is large at first.
            self.reciprocal_bits = 14
            self.divisor_fraction = self.regressor.fraction + self.p_product.fraction
            self.least_divisor = 1 << self.divisor_fraction
        else:
            self.reciprocal_bits = 7
            self.divisor_fraction = self.regressor.fraction + self.sample.fraction
            self.least_divisor = max(1, round(math.ldexp(spec.regularization or 0.0, self.divisor_fraction)))
            if self.least_divisor >> 60:
                raise RequestError(f"--regularization {spec.regularization:g} is too large for fixed point")
        fraction = self.reciprocal_bits + self.least_divisor.bit_length() - self.divisor_fraction
        self.mantissa = Format(self.reciprocal_bits + 2, fraction)
        magnitude_bits = self.mantissa.magnitude_bits + ceil_log2(spec.factor)
        self.gain = Format.spanning(magnitude_bits, _GAIN_BITS - magnitude_bits)
        self._names += ["mantissa", "gain"]

    def _derive_rls(self) -> None:
        """P is kept as ``P / forgetting``. The direction is ``P g`` over about the root of the divisor."""
        spec = self.spec
        self.first_p = (1 + spec.inflation) / (spec.regularization or 1.0)
        top = max(ceil_log2(2 * (spec.p_limit or 1.0)), ceil_log2(1.01 * self.first_p))
        # P settles near 1 - forgetting at full scale, and each sample moves it by that share of itself.
        needed = Format.spanning(top, 2 * spec.memory_bits + 6)
        self.p = _widened(needed, 2 * _DSP_WIDTH - 1)
        self.direction = _widened(Format.spanning((top + 1) // 2, spec.memory_bits + 3), _DSP_WIDTH)
        product_bits = top + ceil_log2(spec.taps)
        self.p_product = _widened(
            Format.spanning(product_bits, self.direction.fraction + 4), 2 * _DSP_WIDTH - 1
        )
        if max(self.p.width, self.p_product.width) > _WIDEST or self.direction.width > 34:
            raise RequestError(
                "P spans too many bits for fixed point: raise --regularization, "
                "or lower --p-limit or --forgetting"
            )
        self.inflation = _factor_format(spec.inflation or 2.0**-spec.memory_bits)
        self._names += ["p", "p_product", "direction", "inflation"]

    def _derive_projection(self) -> None:
        spec = self.spec
        self.predictor = Format.spanning(2, 10)
        self.past_error = Format.spanning(2, self.sample.fraction + 2)
        # A step is largest when the divisor is at its floor. Products with a sample must fit 62 bits.
        magnitude_bits = min(max(self.gain.magnitude_bits + 1, 2), 14)
        fraction = min(self.weight.fraction, 61 - spec.data_width - magnitude_bits)
        self.scalar = Format.spanning(magnitude_bits, fraction)
        self._names += ["predictor", "past_error", "partial"]

    def _derive_lookahead(self) -> None:
        spec = self.spec
        magnitude_bits = ceil_log2(spec.taps) + 1
        if not spec.kind.signed_error:
            # The filter diverges long before the step times a correlation reaches 8.
            magnitude_bits = min(magnitude_bits, 3 - ceil_log2(spec.factor))
        fraction = min(self.regressor.fraction + self.sample.fraction, _DSP_WIDTH - 1 - magnitude_bits)
        self.correlation = Format.spanning(max(magnitude_bits, 1 - fraction), fraction)
        self._names += ["correlation", "partial"]


def _widened(least: Format, width: int) -> Format:
    """Spend the bits that a multiplier has anyway on precision."""
    spare = max(0, width - least.width)
    return Format(least.width + spare, least.fraction + spare)
