"""The integer arithmetic that every bit-exact model shares."""

from typing import Any, NamedTuple

import numpy as np

from golden.algorithms.base import Array, Recursion
from golden.algorithms.jit import inline, kernel
from golden.algorithms.wide import LIMIT, bit_length, floor_shift, multiply_add, narrow, wide_round, widen
from golden.formats import Formats
from golden.spec import Spec


class Fir(NamedTuple):
    """Constants of the weight update and the filter. A shift is the number of fraction bits dropped."""

    sample_high: int
    weight_low: int
    weight_high: int
    update_shift: int
    coefficient_shift: int
    product_shift: int
    partial_shift: int
    output_shift: int
    leakage: int
    leakage_shift: int
    wide_product: bool


class Normaliser(NamedTuple):
    bits: int
    least_divisor: int
    gain_shift: int


class FixedRecursion(Recursion):
    """A model on integer codes."""

    dtype = np.int64

    def __init__(self, spec: Spec) -> None:
        super().__init__(spec)
        self.formats = f = Formats(spec)
        self.fir = Fir(
            sample_high=f.sample.high,
            weight_low=f.weight.low - f.weight_offset,
            weight_high=f.weight.high - f.weight_offset,
            update_shift=f.scalar.fraction + f.direction.fraction - f.weight.fraction,
            coefficient_shift=f.weight.fraction - f.coefficient.fraction,
            product_shift=f.coefficient.fraction + f.sample.fraction - f.product.fraction,
            partial_shift=f.product.fraction - f.partial.fraction,
            output_shift=f.partial.fraction - f.sample.fraction,
            leakage=f.leakage.code(spec.leakage),
            leakage_shift=f.leakage.fraction,
            wide_product=f.coefficient.width + f.sample.width > 64,
        )
        self.normaliser = Normaliser(0, 0, 0)
        if spec.kind.normalised:
            gain_shift = f.factor.fraction + f.mantissa.fraction - f.gain.fraction
            self.normaliser = Normaliser(f.reciprocal_bits, f.least_divisor, gain_shift)


@inline
def rescale(value: int, shift: int) -> int:
    """Return ``value / 2**shift`` rounded to nearest, ties upward."""
    if shift > 0:
        return ((value >> min(shift - 1, 63)) + 1) >> 1
    left = min(-shift, 61)
    return min(max(value, -(LIMIT >> left)), LIMIT >> left) << left


@inline
def rescale_wide(value: Any, shift: int) -> int:
    return narrow(wide_round(value, shift)) if shift > 0 else rescale(narrow(value), shift)


@inline
def truncate_wide(value: Any, shift: int) -> int:
    """Return ``value / 2**shift`` rounded down."""
    return narrow(floor_shift(value, min(shift, 127))) if shift > 0 else rescale(narrow(value), shift)


@inline
def clamp(value: int, high: int) -> int:
    return min(max(value, -high - 1), high)


@inline
def dot(a: Array, b: Array) -> Any:
    """Return the exact inner product, as a wide integer."""
    total = widen(0)
    for i in range(len(a)):
        total = multiply_add(total, a[i], b[i])
    return total


@kernel
def update_weights(w: Array, direction: Array, scalar: int, exponent: int, leak: bool, fir: Fir) -> bool:
    """Add ``scalar * direction * 2**-exponent`` to the weights, and return whether any clamped."""
    shift, low, high = fir.update_shift + exponent, fir.weight_low, fir.weight_high
    if leak and fir.leakage:
        for i in range(len(w)):
            w[i] -= rescale(w[i] * fir.leakage, fir.leakage_shift)
    lost = 0
    if 0 <= shift < 62:
        half = (1 << shift) >> 1
        for i in range(len(w)):
            exact = w[i] + ((scalar * direction[i] + half) >> shift)
            w[i] = kept = min(max(exact, low), high)
            lost |= exact ^ kept
    else:
        for i in range(len(w)):
            exact = w[i] + rescale(scalar * direction[i], shift)
            w[i] = kept = min(max(exact, low), high)
            lost |= exact ^ kept
    return lost != 0


@inline
def filter_sample(w: Array, x: Array, correction: int, d: int, fir: Fir) -> tuple[int, int, int, bool]:
    """Return ``e``, ``y``, the error to adapt on, and whether an output clamped.

    The error to adapt on is taken before ``y`` is clamped, which pulls an overdriven filter back.
    """
    shift, total = fir.coefficient_shift, 0
    half = (1 << shift) >> 1
    if fir.wide_product:
        for i in range(len(w)):
            total += truncate_wide(multiply_add(0, (w[i] + half) >> shift, x[i]), fir.product_shift)
    else:
        for i in range(len(w)):
            total += (((w[i] + half) >> shift) * x[i]) >> fir.product_shift
    partial = truncate_wide(widen(total), fir.partial_shift)
    exact = rescale(partial + correction, fir.output_shift)
    y = clamp(exact, fir.sample_high)
    e = clamp(d - y, fir.sample_high)
    return e, y, clamp(d - exact, fir.sample_high), y != exact or e != d - y


@inline
def reciprocal(divisor: Any, normaliser: Normaliser) -> tuple[int, int]:
    """Return the mantissa and exponent of a value just under ``1 / divisor``."""
    length = bit_length(divisor)
    leading = truncate_wide(divisor, length - normaliser.bits - 1)
    return (2 << 2 * normaliser.bits) // (leading + 1), length - bit_length(normaliser.least_divisor)
