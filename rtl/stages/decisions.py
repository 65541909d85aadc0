"""The error stage of an equaliser: trained, blind, or on its own decisions."""

from collections.abc import Sequence
from typing import Any

from amaranth import Cat, Const, Mux, Shape, signed, unsigned

from golden.families.lms.formats import EqualiserFormats
from rtl.blocks.arith import multiply
from rtl.blocks.conditioning import saturate_parts
from rtl.blocks.numbers import Number
from rtl.context import Context, Outcome
from rtl.schedule.timed import Timed


def equalise(context: Context, d: Number, output: Number) -> Outcome:
    """Take y from the symbol: d while train is high, else the point nearest y.

    That difference is e. It is also the error to adapt on, unless blind is high and train is low.
    The blind error's two multiplications set the time of this stage, in every mode.
    """
    pipe, formats = context.pipe, EqualiserFormats.of(context.formats)
    train, blind = context.flags["train"], context.flags["blind"]
    with pipe.block("error", equalise):
        exact_y = output.rounded(formats.sample.fraction).reg("exact_y")
        y = saturate_parts(exact_y, formats.sample, "y", staged=True)
    with pipe.block("slicer", _slice):
        nearest, index = _slice(y, formats)
    with pipe.block("blind_error", _blind_error):
        blind_error = y.each(lambda part: _blind_error(part, formats))
    with pipe.block("error", equalise):
        symbol = _choose(train, d, nearest).reg("symbol")
        e = saturate_parts((symbol - y).reg("exact_e"), formats.sample, "e")
        # Clamping here gives what the step stage would, and shortens the words that wait for the blind error.
        symbol_error, _ = (symbol - exact_y).reg("exact_error").clamped(formats.sample, "symbol_error")
        error = _choose(blind & ~train, blind_error, symbol_error.reg("symbol_error"))
        return Outcome(error.reg("chosen_error"), e, y, index)


def _slice(y: Number, formats: EqualiserFormats) -> tuple[Number, Timed]:
    """Find the point nearest y, and its index, by comparing each axis with the midpoints between points."""
    axis = formats.options.constellation
    points, indices = [], []
    for part in y.parts:
        reached = [part.flag(lambda bits, at=at: bits >= at).reg("reached") for at in formats.thresholds]
        points.append(
            _look_up(reached, formats.points, signed(formats.sample.width), formats.sample.fraction)
        )
        indices.append(_look_up(reached, range(axis.levels), unsigned(axis.axis_bits)))
    return Number.of(*points).reg("nearest"), indices[0].flag(Cat, *indices[1:]).reg("point_index")


def _look_up(reached: Sequence[Timed], table: Sequence[int], shape: Shape, fraction: int = 0) -> Timed:
    """Return the entry of ``table`` that follows the last midpoint that was reached."""

    def entry(*flags: Any) -> Any:
        result = Const(table[0], shape)
        for flag, value in zip(flags, table[1:], strict=True):
            result = Mux(flag, Const(value, shape), result)
        return result

    return reached[0].map(entry, *reached[1:], fraction=fraction)


def _blind_error(y: Timed, formats: EqualiserFormats) -> Timed:
    """The multi-modulus error of one axis: y times the scaled gap between the modulus and y squared.

    The gap is cut and clamped to ``modulus_gap``, and the result is rounded to the bits of a sample.
    """
    short = y.truncated(formats.blind_output.fraction)
    square = multiply(short, short, "square")
    difference = square.map(lambda bits: formats.modulus - bits).reg("modulus_difference")
    scaled = difference.with_bits(difference.value, difference.fraction - formats.options.gap_exponent)
    gap, _ = scaled.clamped(formats.modulus_gap, "modulus_gap")
    product = multiply(short, gap.reg("modulus_gap"), "blind_product")
    return product.rounded(y.fraction).truncated(y.fraction).reg("blind_error")


def _choose(condition: Timed, if_high: Number, if_low: Number) -> Number:
    """Select between two numbers of one binary point."""
    return if_high.each(lambda high, low: high.map(lambda a, b, on: Mux(on, a, b), low, condition), if_low)
