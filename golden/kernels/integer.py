"""The integer arithmetic that every bit-exact model shares. All of it takes real or complex numbers."""

from golden.arrays import Array
from golden.kernels.jit import inline, kernel
from golden.kernels.numbers import Number, partwise
from golden.kernels.records import Divider, Fir
from golden.kernels.wide import LIMIT, bit_length, floor_shift, multiply_add, narrow, wide_round, widen


@partwise
def rescale(value: Number, shift: int) -> Number:
    """Return ``value / 2**shift`` rounded to nearest, ties upward, for any shift."""
    if shift > 0:
        return ((value >> min(shift - 1, 63)) + 1) >> 1
    left = min(-shift, 61)
    return min(max(value, -(LIMIT >> left)), LIMIT >> left) << left


@partwise
def round_off(value: Number, shift: int) -> Number:
    """As ``rescale``, for a shift of 0 to 61. It has no branch, so loops over it vectorise."""
    return (value + ((1 << shift) >> 1)) >> shift


@partwise
def rescale_wide(value: Number, shift: int) -> Number:
    return narrow(wide_round(value, shift)) if shift > 0 else rescale(narrow(value), shift)


@partwise
def truncate_wide(value: Number, shift: int) -> Number:
    """Return ``value / 2**shift`` rounded down."""
    return narrow(floor_shift(value, min(shift, 127))) if shift > 0 else rescale(narrow(value), shift)


@partwise
def clamp(value: Number, high: int) -> Number:
    """Clamp to the two's complement range whose greatest value is ``high``."""
    return min(max(value, -high - 1), high)


@partwise
def _clamp_weight(value: Number, fir: Fir) -> Number:
    return min(max(value, fir.weight_low), fir.weight_high)


@inline
def dot(a: Array, b: Array) -> Number:
    """Return the exact sum of products, as a wide integer."""
    total = widen(0)
    for i in range(len(a)):
        total = multiply_add(total, a[i], b[i])
    return total


@kernel
def update_weights(w: Array, direction: Array, scalar: Number, exponent: int, leak: bool, fir: Fir) -> bool:
    """Add ``scalar * direction * 2**-exponent`` to the weights, and return whether any clamped."""
    shift = fir.update_shift + exponent
    if leak and fir.leakage:
        for i in range(len(w)):
            w[i] -= rescale(w[i] * fir.leakage, fir.leakage_shift)
    clamped = False
    if 0 <= shift < 62:
        for i in range(len(w)):
            exact = w[i] + round_off(scalar * direction[i], shift)
            w[i] = kept = _clamp_weight(exact, fir)
            clamped |= exact != kept
    else:
        for i in range(len(w)):
            exact = w[i] + rescale(scalar * direction[i], shift)
            w[i] = kept = _clamp_weight(exact, fir)
            clamped |= exact != kept
    return clamped


@inline
def filter_output(w: Array, x: Array, correction: Number, fir: Fir) -> Number:
    """Return the filter's sum plus ``correction``, rounded to the bits of a sample but not yet clamped."""
    total = 0
    if fir.wide_product:
        for i in range(len(w)):
            product = multiply_add(0, round_off(w[i], fir.coefficient_shift), x[i])
            total += truncate_wide(product, fir.product_shift)
    else:
        for i in range(len(w)):
            total += (round_off(w[i], fir.coefficient_shift) * x[i]) >> fir.product_shift
    partial = truncate_wide(widen(total), fir.partial_shift)
    return rescale(partial + correction, fir.output_shift)


@inline
def compare(output: Number, d: Number, fir: Fir) -> tuple[Number, Number, Number, bool]:
    """Return ``e``, ``y``, the error to adapt on, and whether ``e`` or ``y`` clamped.

    The error to adapt on is taken before ``y`` is clamped, which pulls an overdriven filter back.
    """
    y = clamp(output, fir.sample_high)
    e = clamp(d - y, fir.sample_high)
    return e, y, clamp(d - output, fir.sample_high), y != output or e != d - y


@inline
def reciprocal(divisor: Number, divider: Divider) -> tuple[int, int]:
    """Return the mantissa and exponent of a value just under ``1 / divisor``, for a real divisor."""
    length = bit_length(divisor)
    leading = truncate_wide(divisor, length - divider.bits - 1)
    return (2 << 2 * divider.bits) // (leading + 1), length - bit_length(divider.least_divisor)
