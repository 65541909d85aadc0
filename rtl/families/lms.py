"""The LMS family: ``w += s g``, with the scalar ``s`` and the regressor ``g`` chosen at elaboration."""

from typing import NamedTuple

from amaranth import Cat, signed

from golden.factors import binade
from golden.formats import Format
from rtl.blocks.arith import magnitude, multiply, running_total, shift_right, sign
from rtl.blocks.conditioning import exact_error, regressor
from rtl.blocks.lanes import narrowed
from rtl.blocks.reciprocal import exponent_width, reciprocal, spare_bits
from rtl.blocks.transversal import Transversal
from rtl.context import Context
from rtl.families.lookahead import LookAhead
from rtl.schedule.state import delayed
from rtl.schedule.timed import Timed


class _Normaliser(NamedTuple):
    regressor: Timed
    gain: Timed
    exponent: Timed


def build(context: Context) -> Timed:
    """Return the exact error."""
    pipe, spec, kind = context.pipe, context.spec, context.spec.kind
    # A constant step times the sign of the error needs no multiplier if the step scales the input instead.
    step_in_lanes = kind.signed_error and not kind.ternary and context.factor.is_constant
    direction_factor = context.factor if step_in_lanes else None
    scalar_format = Format(2, 0) if step_in_lanes else _scalar_format(context)
    shifts_in_lanes = kind.normalised and not kind.ternary
    fir = Transversal(
        context,
        signed(scalar_format.width),
        scalar_format.fraction,
        delay=spec.lag,
        exponent_width=exponent_width(_divisor_width(context), context.formats.least_divisor)
        if shifts_in_lanes
        else 0,
        direction_factor=direction_factor,
    )
    normaliser = _normaliser(context, fir.departed()) if kind.normalised else None
    g = normaliser.regressor if normaliser else regressor(context)
    ahead = LookAhead(context, g, scalar_format, fir.output, direction_factor) if spec.lookahead else None
    error = ahead.limited_error if ahead else exact_error(context, fir.output)
    with pipe.block("feedback"), pipe.combinational(ahead is not None):
        scalar = sign(error) if step_in_lanes else _scalar(context, error, normaliser)
        scalar = scalar.fitted(scalar_format.magnitude_bits).masked(context.adapts).wire("next_scalar")
    if ahead:
        scalar, error = ahead.send(scalar), ahead.error.reg("exact_error")
    fir.send(g, scalar, context.adapts, normaliser.exponent if normaliser else None)
    return error


def _scalar_format(context: Context) -> Format:
    """Return the bits of the scalar that can differ from zero and from the sign."""
    formats, kind, factor = context.formats, context.spec.kind, context.factor
    error_fraction = 0 if kind.signed_error else formats.sample.fraction
    bits, fraction = formats.scalar.magnitude_bits + spare_bits(factor), formats.scalar.fraction
    if kind.normalised:
        return Format.spanning(formats.weight.magnitude_bits + 1 if kind.ternary else bits, fraction)
    # Rounding to fewer bits than the error has can carry into one more.
    carries = fraction < error_fraction - binade(context.spec.factor)
    return Format.spanning(
        bits + carries + kind.signed_error, min(fraction, error_fraction + factor.fraction)
    )


def _scalar(context: Context, exact: Timed, normaliser: _Normaliser | None) -> Timed:
    formats, kind = context.formats, context.spec.kind
    error = sign(exact) if kind.signed_error else exact.clamped(formats.sample, "error", exact.pipe.roomy)[0]
    gain = normaliser.gain if normaliser else context.factor
    is_shift = gain.is_constant and gain.value.value == 1
    product = multiply(error.reg_if_roomy("error") if is_shift else error.reg("error"), gain, "scaled_error")
    if not (normaliser and kind.ternary):
        return product.rounded(formats.scalar.fraction)
    shifted = shift_right(product, normaliser.exponent, formats.scalar.fraction, "normalised_error")
    rounded = shifted.rounded(formats.scalar.fraction).reg("rounded_error")
    return narrowed(rounded, formats.weight, formats.scalar.fraction, "scalar")


def _divisor_width(context: Context) -> int:
    formats = context.formats
    return ((context.spec.taps << formats.divisor_fraction) + formats.least_divisor).bit_length() + 1


def _normaliser(context: Context, departed: Timed) -> _Normaliser:
    """Keep ``g'x`` as an exact sliding sum, and invert it while the pass runs."""
    formats = context.formats
    with context.pipe.block("normaliser"):
        if context.spec.kind.ternary:
            g, change = _clipped_window(context, departed)
        else:
            g = context.x
            change = multiply(
                (g - departed).reg("x_difference"), (g + departed).reg("x_sum"), "energy_change"
            )
        divisor = running_total(change, _divisor_width(context), "divisor", start=formats.least_divisor)
        inverse = reciprocal(divisor, formats.least_divisor, formats.reciprocal_bits)
        return _Normaliser(g, inverse.gain(context.factor, formats), inverse.exponent)


def _clipped_window(context: Context, departed: Timed) -> tuple[Timed, Timed]:
    """Return the clipped input, and the change in the sum of the magnitudes that were not clipped to 0."""
    pipe, x, taps = context.pipe, context.x, context.spec.taps
    entering, leaving = magnitude(x).reg("entering"), magnitude(departed).reg("leaving")
    if context.spec.threshold is None:
        level = running_total((entering - leaving).reg("level_change"), len(entering) + binade(taps), "level")
        scaled = multiply(entering, pipe.constant(4 * taps), "scaled_magnitude")
        margin = (multiply(level, pipe.constant(3), "scaled_level") - scaled).reg("margin")
    else:
        margin = (context.threshold - entering).reg("margin")
    active = margin.flag(lambda bits: bits[-1])
    clipped = active.flag(lambda on, raw: Cat(on, on & raw[-1]).as_signed(), x)
    was_active = delayed(active, taps, "was_active")
    change = entering.masked(active).reg("counted") - leaving.masked(was_active).reg("uncounted")
    return clipped, change.reg("divisor_change")
