"""The small operations on scalars that steer the variable step. Each ends in a register."""

from amaranth import Cat, Mux, signed

from golden.families.variable_step.formats import LOG_BITS
from golden.formats import Format
from rtl.blocks.arith import multiply, shift_right
from rtl.blocks.reciprocal import exponent_width, normalise
from rtl.schedule.state import State
from rtl.schedule.timed import Timed


def state_in(number: Format, name: str, like: Timed, span: int | None = None) -> State:
    """Return a state in this format, whose old value is there when ``like`` is.

    Give a ``span`` if something made from the old value is still needed after the write.
    """
    return State(like.pipe, name, signed(number.width), number.fraction, cycle=like.cycle, span=span)


def times_power(value: Timed, octaves: int) -> Timed:
    """Return ``value * 2**octaves``, which moves only the binary point."""
    return value.with_bits(value.value, value.fraction - octaves)


def scaled(value: Timed, factor: float) -> Timed:
    """Multiply by a constant with few bits."""
    numerator, denominator = factor.as_integer_ratio()
    return multiply(
        value, value.pipe.constant(numerator, denominator.bit_length() - 1), f"{value.name}_scaled"
    )


def is_less(a: Timed, b: Timed, name: str) -> Timed:
    return (a - b).flag(lambda difference: difference[-1]).reg(name)


def either(condition: Timed, if_high: Timed, if_low: Timed) -> Timed:
    """Choose between two values, with no register."""
    fraction = max(if_high.fraction, if_low.fraction)
    return condition.map(Mux, if_high.truncated(fraction), if_low.truncated(fraction), fraction=fraction)


def lesser(a: Timed, b: Timed, name: str) -> Timed:
    return either(is_less(a, b, f"{name}_is_first"), a, b).reg(name)


def greater(a: Timed, b: Timed, name: str) -> Timed:
    return either(is_less(a, b, f"{name}_is_second"), b, a).reg(name)


def not_negative(value: Timed, name: str) -> Timed:
    return value.masked(value.flag(lambda bits: ~bits[-1])).reg(name)


def averaged(level: Timed, sample: Timed, name: str) -> Timed:
    """Move ``level`` towards ``sample``. Its bits below those of the sample set the time constant."""
    gap = (sample - level.truncated(sample.fraction)).reg(f"{name}_gap")
    return (level + gap.with_bits(gap.value, level.fraction)).resized(level.format).reg(name)


def logarithm(value: Timed, name: str) -> Timed:
    """Mitchell's logarithm of a value that is not negative: the place of its leading one, then the next bits.

    Zero counts as one bit.
    """
    pipe = value.pipe
    if value.is_constant:
        code, place = value.value.value, value.value.value.bit_length() - 1
        behind = (code << LOG_BITS >> place) - (1 << LOG_BITS)
        return pipe.constant((place - value.fraction << LOG_BITS) + behind, LOG_BITS)
    behind, octave = normalise(
        value.with_bits(value.value[:-1], 0), 1, exponent_width(len(value), 1), LOG_BITS
    )
    of_code = behind.map(lambda low, high: Cat(low, high, 0).as_signed(), octave, fraction=LOG_BITS)
    return (of_code - pipe.constant(value.fraction)).reg(name)


def antilogarithm(log: Timed, number: Format, name: str) -> Timed:
    """Return the value whose Mitchell's logarithm this is, rounded down. It must fit ``number``."""
    top = number.magnitude_bits - 1
    mantissa = log.map(lambda bits: Cat(bits[:LOG_BITS], 1, 0).as_signed(), fraction=LOG_BITS - top)
    exponent = (log.pipe.constant(top) - log.truncated(0)).reg(f"{name}_exponent")
    shifted = shift_right(mantissa, exponent.with_bits(exponent.value[:-1]), number.fraction, name)
    return shifted.resized(number)
