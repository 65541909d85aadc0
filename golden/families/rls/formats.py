"""The fixed-point formats of the RLS forms."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

from golden.factors import ceil_div, ceil_log2
from golden.families.rls.options import RlsOptions
from golden.formats import DSP_WIDTH, Format, Formats, NormalisedFormats, factor_format
from golden.spec import RequestError, Spec

_TWO_BLOCKS = 2 * DSP_WIDTH - 1
_WIDEST_P = 58
_WIDEST_DIRECTION = 34


@dataclass(frozen=True)
class RlsFormats(NormalisedFormats):
    reciprocal_bits: ClassVar[int] = 14
    """An error in the reciprocal underweights a sample ``x'P x`` times as much, which is large at first."""

    def __post_init__(self) -> None:
        if max(self.p.width, self.p_product.width) > _WIDEST_P or self.direction.width > _WIDEST_DIRECTION:
            raise RequestError(
                "P spans too many bits for fixed point: raise --regularization, "
                "or lower --p-limit or --forgetting"
            )
        # The divisor is summed in wide integers, so only the checks that all families share apply.
        Formats.__post_init__(self)

    def table(self) -> dict[str, Format]:
        return super().table() | self._named("p", "p_product", "direction", "inflation")

    @cached_property
    def options(self) -> RlsOptions:
        return RlsOptions.of(self.spec)

    @property
    def first_p(self) -> float:
        return self.options.first_p

    @cached_property
    def p(self) -> Format:
        """An element of Q. It settles near ``1 - forgetting``, and a sample moves it by that share."""
        magnitude_bits = max(ceil_log2(2 * self.options.p_limit), ceil_log2(1.01 * self.first_p))
        return _widened(Format.spanning(magnitude_bits, 2 * self.options.memory_bits + 6), _TWO_BLOCKS)

    @cached_property
    def p_product(self) -> Format:
        """An element of ``u = Q g``."""
        least = Format.spanning(self.p.magnitude_bits + self.sum_bits, self.direction.fraction + 4)
        return _widened(least, _TWO_BLOCKS)

    @cached_property
    def direction(self) -> Format:
        """``u`` over about the root of the divisor, which bounds it by the root of Q's diagonal."""
        least = Format.spanning(ceil_div(self.p.magnitude_bits, 2), self.options.memory_bits + 3)
        return _widened(least, DSP_WIDTH)

    @cached_property
    def inflation(self) -> Format:
        return factor_format(self.options.inflation or 2.0**-self.options.memory_bits)

    @property
    def divisor_fraction(self) -> int:
        return self.regressor.fraction + self.p_product.fraction

    @cached_property
    def least_divisor(self) -> int:
        """The 1 of ``1 + g'u``."""
        return 1 << self.divisor_fraction


def variant(spec: Spec) -> type[RlsFormats]:
    return RlsFormats


def _widened(least: Format, width: int) -> Format:
    """Spend the bits that a multiplier has anyway on precision."""
    spare = max(0, width - least.width)
    return Format(least.width + spare, least.fraction + spare)
