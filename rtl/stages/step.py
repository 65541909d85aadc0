"""The step stage: what scales an error on its way to the weights."""

from typing import NamedTuple

from golden.formats import Format
from rtl.blocks.arith import shift_right
from rtl.blocks.lanes import narrowed
from rtl.blocks.numbers import Number
from rtl.blocks.products import scaled
from rtl.schedule.timed import Timed


class Step(NamedTuple):
    """``gain * 2**-exponent``. A fixed step is a setting with no exponent; any other is a scalar."""

    gain: Timed
    exponent: Timed | None = None

    def times(self, error: Number, fraction: int) -> Number:
        """Return ``error * gain``, rounded to ``fraction`` bits. The lanes are left to apply the exponent."""
        return self._product(error).rounded(fraction)

    def applied_to(self, error: Number, fraction: int, weight: Format) -> Number:
        """Return the error times the whole step, for lanes that only add it to a weight or subtract it."""
        exponent = self.exponent
        if exponent is None:
            return self.times(error, fraction)
        shifted = self._product(error).each(
            lambda part: shift_right(part, exponent, fraction, "normalised_error")
        )
        rounded = shifted.rounded(fraction).reg("rounded_error")
        return rounded.each(lambda part: narrowed(part, weight, fraction, "scalar"))

    def _product(self, error: Number) -> Number:
        is_shift = self.gain.is_constant and self.gain.value.value == 1
        operand = error.reg_if_spread_out("error") if is_shift else error.reg("error")
        return scaled(operand, self.gain, "scaled_error")
