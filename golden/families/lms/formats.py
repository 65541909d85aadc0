"""The fixed-point formats of the LMS family."""

import math
from dataclasses import dataclass
from functools import cached_property

from golden.factors import ceil_log2
from golden.families.lms.options import GAP_LIMIT, EqualiserOptions, LmsOptions
from golden.formats import DSP_WIDTH, FACTOR_BITS, Format, Formats, NormalisedFormats
from golden.spec import Spec

_GAP_FRACTION = 11


@dataclass(frozen=True)
class LmsFormats(Formats):
    @cached_property
    def options(self) -> LmsOptions:
        return LmsOptions.of(self.spec)

    def table(self) -> dict[str, Format]:
        own = super().table()
        return own | EqualiserFormats.of(self).table() if self.spec.constellation else own

    @cached_property
    def scalar(self) -> Format:
        signed = Format(FACTOR_BITS + 2, self.factor.fraction)
        scalar = signed if self.options.signed_error else super().scalar
        return self._as_increment(scalar) if self.options.direction.ternary else scalar

    def _as_increment(self, scalar: Format) -> Format:
        """A ternary direction adds or subtracts the scalar as it is, so one rounding serves all taps."""
        fraction = min(scalar.fraction, self.weight.fraction)
        return Format.spanning(max(scalar.magnitude_bits, 1 - fraction), fraction)


@dataclass(frozen=True)
class NormalisedLmsFormats(LmsFormats, NormalisedFormats):
    @property
    def clamps_scalar(self) -> bool:
        """Whether the scalar is clamped at twice the weights' range.

        A real increment of that size ends on a rail however large it is, but two parts could cancel.
        """
        return self.spec.complex and self.options.direction.ternary

    def _as_increment(self, scalar: Format) -> Format:
        """The reciprocal's exponent is applied before the rounding, so every weight bit is needed."""
        magnitude_bits = self.weight.magnitude_bits + 1 if self.clamps_scalar else scalar.magnitude_bits
        return Format.spanning(max(magnitude_bits, 1 - self.weight.fraction), self.weight.fraction)


@dataclass(frozen=True)
class LookAheadFormats(LmsFormats):
    def table(self) -> dict[str, Format]:
        return super().table() | self._named("correlation", "partial")

    @cached_property
    def correlation(self) -> Format:
        """``g(n-k)'x(n)``, as it multiplies a scalar in flight."""
        magnitude_bits = ceil_log2(self.spec.taps) + 1
        if not self.options.signed_error:
            # The filter diverges long before the step times a correlation reaches 8.
            magnitude_bits = min(magnitude_bits, 3 - ceil_log2(self.options.step))
        fraction = min(self.regressor.fraction + self.sample.fraction, DSP_WIDTH - 1 - magnitude_bits)
        return Format.spanning(max(magnitude_bits, 1 - fraction), fraction)


def variant(spec: Spec) -> type[LmsFormats]:
    if spec.kind.normalised:
        return NormalisedLmsFormats
    return LookAheadFormats if spec.lookahead else LmsFormats


@dataclass(frozen=True)
class EqualiserFormats:
    """The formats and constants of an equaliser's error stage, on one axis."""

    options: EqualiserOptions
    sample: Format

    @classmethod
    def of(cls, formats: Formats) -> EqualiserFormats:
        return cls(EqualiserOptions.of(formats.spec), formats.sample)

    def table(self) -> dict[str, Format]:
        return {"blind_output": self.blind_output, "modulus_gap": self.modulus_gap}

    @property
    def blind_output(self) -> Format:
        """``y`` is cut to this for the blind error, so that each of its two products takes one DSP block."""
        return Format.spanning(0, min(self.sample.fraction, 15))

    @property
    def modulus_gap(self) -> Format:
        """The gap is cut to this, and clamped."""
        return Format.spanning(ceil_log2(GAP_LIMIT), _GAP_FRACTION)

    @property
    def modulus(self) -> int:
        """The modulus, in the bits of the square of ``blind_output``."""
        return round(math.ldexp(self.options.modulus, 2 * self.blind_output.fraction))

    @property
    def points(self) -> list[int]:
        return [self.sample.code(point) for point in self.options.points]

    @property
    def thresholds(self) -> list[int]:
        """The least sample that goes to each point but the first."""
        return [math.ceil(math.ldexp(midpoint, self.sample.fraction)) for midpoint in self.options.thresholds]
