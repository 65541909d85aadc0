"""The fixed-point formats of AP-DE."""

from dataclasses import dataclass
from functools import cached_property

from golden.families.apde.options import ApdeOptions
from golden.formats import Format, NormalisedFormats
from golden.spec import Spec


@dataclass(frozen=True)
class ApdeFormats(NormalisedFormats):
    def table(self) -> dict[str, Format]:
        return super().table() | self._named("predictor", "past_error", "partial")

    @cached_property
    def options(self) -> ApdeOptions:
        return ApdeOptions.of(self.spec)

    @cached_property
    def predictor(self) -> Format:
        """An element of ``a``."""
        return Format.spanning(2, 10)

    @cached_property
    def past_error(self) -> Format:
        """The error of an earlier sample with the present weights."""
        return Format.spanning(2, self.sample.fraction + 2)

    @cached_property
    def scalar(self) -> Format:
        """It is largest when the divisor is at its floor. Its products with a sample must fit 62 bits."""
        magnitude_bits = min(max(self.gain.magnitude_bits + 1, 2), 14)
        fraction = min(self.weight.fraction, 61 - self.sample.width - magnitude_bits)
        return Format.spanning(magnitude_bits, fraction)


def variant(spec: Spec) -> type[ApdeFormats]:
    return ApdeFormats
