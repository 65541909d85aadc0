"""The fixed-point formats of the variable step.

The step is worked out in logarithms, and each update's scalar is a power of two. So the recursion has
no divider, and no multiplier outside its inner products.
"""

import math
from dataclasses import dataclass
from functools import cached_property

from golden.families.variable_step.options import CERTAINTY_OCTAVES, PREDICTOR_RISE, VariableStepOptions
from golden.formats import Format, Formats
from golden.spec import Spec

LOG_BITS = 3
"""The fraction bits of a logarithm to base 2."""

_LEAST_WHITENED_WIDTH = 16
_LEAST_SNAPSHOT_WIDTH = 8


def log_code(value: float) -> int:
    """Return the logarithm of a constant, rounded to nearest."""
    return round(math.ldexp(math.log2(value), LOG_BITS))


@dataclass(frozen=True)
class VariableStepFormats(Formats):
    def table(self) -> dict[str, Format]:
        shared = self._named("sample", "weight", "coefficient", "product", "factor")
        shadow = {"shadow": self.shadow.weight, "snapshot": self.shadow.coefficient}
        return shared | shadow | self._named("predictor", "whitened", "certainty", "present_step")

    @cached_property
    def shadow(self) -> ShadowFormats:
        return ShadowFormats(self.spec)

    @cached_property
    def options(self) -> VariableStepOptions:
        return VariableStepOptions.of(self.spec)

    @cached_property
    def predictor(self) -> Format:
        """``a`` as it multiplies. It rises by one bit a sample."""
        return Format.spanning(0, round(-math.log2(PREDICTOR_RISE)))

    @cached_property
    def held_predictor(self) -> Format:
        """``a`` as it is kept. It falls by one bit a sample."""
        return Format.spanning(0, round(-math.log2(self.options.predictor_fall)))

    @cached_property
    def whitened(self) -> Format:
        """``phi``, the whitened ``d`` and the errors between them. As ``|a| < 1``, the first two fit."""
        return Format.spanning(1, max(self.sample.width, _LEAST_WHITENED_WIDTH) - 2)

    @cached_property
    def regressor(self) -> Format:
        """``phi`` or its clip."""
        return Format(2, 0) if self.options.clips else self.whitened

    @cached_property
    def scalar(self) -> Format:
        """The sign of an update, in units of the greatest scalar. An exponent then shifts it down."""
        greatest = self.weight.magnitude_bits + (-1 if self.options.clips else 2)
        return Format(2, -greatest)

    @property
    def last_exponent(self) -> int:
        """Past this exponent an update is dropped: each weight would move by under a bit."""
        return self.weight.fraction - self.scalar.fraction + (0 if self.options.clips else 1)

    @property
    def energy_fraction(self) -> int:
        return self.regressor.fraction + self.whitened.fraction

    @cached_property
    def least_log_energy(self) -> int:
        """The logarithm of the regularisation. Under it, ``x`` counts as silent."""
        return log_code(max(self.options.regularization, 2.0**-self.energy_fraction))

    @cached_property
    def clip_factor(self) -> Format:
        """Holds the option of that name exactly."""
        return Format(10, self.sum_bits + 7)

    @cached_property
    def certainty(self) -> Format:
        """The octaves by which ``p`` has fallen. A step of ``2**-12`` still adds a bit to it."""
        return Format.spanning(CERTAINTY_OCTAVES.bit_length(), self.sum_bits + 12)

    @cached_property
    def present_step(self) -> Format:
        """The step as the register port shows it."""
        return Format.spanning(5, 20)


@dataclass(frozen=True)
class ShadowFormats(VariableStepFormats):
    """The shadow filter's. Its step is never small and its error is never heard, so it needs fewer bits."""

    @cached_property
    def coefficient(self) -> Format:
        """The snapshot holds these. By default they fit a 16-bit multiplier."""
        return self._weight_of(max(self.spec.coefficient_width - 2, _LEAST_SNAPSHOT_WIDTH))

    @cached_property
    def weight(self) -> Format:
        return self._weight_of(max(self.spec.weight_width - 4, self.coefficient.width))

    def _weight_of(self, width: int) -> Format:
        return Format(width, width - self.spec.weight_integer_bits)


def variant(spec: Spec) -> type[VariableStepFormats]:
    return VariableStepFormats
