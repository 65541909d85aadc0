"""The error stage of an equaliser, with the bits of the hardware."""

from typing import NamedTuple

import numpy as np

from golden.arrays import Array
from golden.families.lms.formats import EqualiserFormats
from golden.formats import Formats
from golden.kernels.integer import clamp, compare, rescale, truncate_wide
from golden.kernels.jit import inline
from golden.kernels.numbers import Number, partwise
from golden.kernels.records import Fir, Mode
from golden.kernels.wide import widen


class Equaliser(NamedTuple):
    points: Array
    thresholds: Array
    modulus: int
    output_shift: int
    gap_shift: int
    gap_high: int
    error_shift: int

    @classmethod
    def of(cls, formats: Formats) -> Equaliser:
        f = EqualiserFormats.of(formats)
        return cls(
            points=np.array(f.points, np.int64),
            thresholds=np.array(f.thresholds, np.int64),
            modulus=f.modulus,
            output_shift=f.sample.fraction - f.blind_output.fraction,
            gap_shift=2 * f.blind_output.fraction - f.options.gap_exponent - f.modulus_gap.fraction,
            gap_high=f.modulus_gap.high,
            error_shift=f.blind_output.fraction + f.modulus_gap.fraction - f.sample.fraction,
        )


@partwise
def _nearest_point(y: Number, equaliser: Equaliser) -> Number:
    index = 0
    for threshold in equaliser.thresholds:
        index += y >= threshold
    return equaliser.points[index]


@partwise
def _blind_error(y: Number, equaliser: Equaliser) -> Number:
    short = y >> equaliser.output_shift
    gap = truncate_wide(widen(equaliser.modulus - short * short), equaliser.gap_shift)
    return rescale(short * clamp(gap, equaliser.gap_high), equaliser.error_shift)


@inline
def error_stage(
    output: Number, d: Number, mode: int, equaliser: Equaliser | None, fir: Fir
) -> tuple[Number, Number, Number, bool]:
    """As ``compare``, but an equaliser that is not training compares with the nearest point."""
    if equaliser is None:
        return compare(output, d, fir)
    if mode == Mode.TRAIN:
        return compare(output, d, fir)
    e, y, error, clamped = compare(output, _nearest_point(output, equaliser), fir)
    if mode == Mode.BLIND:
        error = clamp(_blind_error(y, equaliser), fir.sample_high)
    return e, y, error, clamped
