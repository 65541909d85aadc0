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

    def clamp(self, exact: Number, sample: Format, favours_speed: bool) -> Number:
        """Return the error as a sample, with the registers that suit the multiplication to come."""
        is_spread_out = exact.real.pipe.is_spread_out
        # A DSP block registers its operands, so the clock can go to finding the overflow, for some LUTs.
        goes_straight_in = favours_speed and not (self.gain.is_constant or is_spread_out)
        error, _ = exact.clamped(sample, "error", staged=is_spread_out or goes_straight_in)
        return error if goes_straight_in else self.hold(error)

    def hold(self, error: Number) -> Number:
        """Register an error before it is multiplied. A gain that is only a shift needs no clock."""
        is_shift = self.gain.is_constant and self.gain.value.value == 1
        return error.reg_if_spread_out("error") if is_shift else error.reg("error")

    def times(self, error: Number, fraction: int) -> Number:
        """Return ``error * gain``, rounded to ``fraction`` bits. The lanes are left to apply the exponent."""
        return scaled(error, self.gain, "scaled_error").rounded(fraction)

    def applied_to(self, error: Number, fraction: int, weight: Format) -> Number:
        """Return the error times the whole step, for lanes that only add it to a weight or subtract it."""
        exponent = self.exponent
        if exponent is None:
            return self.times(error, fraction)
        shifted = scaled(error, self.gain, "scaled_error").each(
            lambda part: shift_right(part, exponent, fraction, "normalised_error")
        )
        rounded = shifted.rounded(fraction).reg("rounded_error")
        return rounded.each(lambda part: narrowed(part, weight, fraction, "scalar"))
