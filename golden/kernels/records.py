"""The records that the kernels of every family take. Importing them does not load numba."""

from enum import IntEnum
from typing import NamedTuple

from golden.arrays import Array
from golden.formats import Formats, NormalisedFormats


class Mode(IntEnum):
    """What an equaliser takes the symbol to be."""

    TRAIN = 0
    BLIND = 1
    DECIDE = 2


class Batch(NamedTuple):
    """The samples of one call to a model, and the arrays that it fills.

    ``x`` has ``spec.inputs`` values for each sample. They are interleaved, so that the weights line up
    with one slice of the history, whatever the references or the decimation.
    """

    x: Array
    d: Array
    freeze: Array
    modes: Array
    e: Array
    y: Array
    saturated: Array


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

    @classmethod
    def of(cls, f: Formats) -> Fir:
        return cls(
            sample_high=f.sample.high,
            weight_low=f.weight.low - f.weight_offset,
            weight_high=f.weight.high - f.weight_offset,
            update_shift=f.scalar.fraction + f.direction.fraction - f.weight.fraction,
            coefficient_shift=f.weight.fraction - f.coefficient.fraction,
            product_shift=f.coefficient.fraction + f.sample.fraction - f.product.fraction,
            partial_shift=f.product.fraction - f.partial.fraction,
            output_shift=f.partial.fraction - f.sample.fraction,
            leakage=f.leakage.code(f.spec.leakage),
            leakage_shift=f.leakage.fraction,
            wide_product=f.coefficient.width + f.sample.width + f.complex_bits > 64,
        )


class Divider(NamedTuple):
    """Constants of the reciprocal, and of the gain that is made from it. All are 0 where there is none."""

    bits: int = 0
    least_divisor: int = 0
    gain_shift: int = 0

    @classmethod
    def of(cls, f: Formats) -> Divider:
        if not isinstance(f, NormalisedFormats):
            return cls()
        gain_shift = f.factor.fraction + f.mantissa.fraction - f.gain.fraction
        return cls(f.reciprocal_bits, f.least_divisor, gain_shift)
