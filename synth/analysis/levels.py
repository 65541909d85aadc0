"""What one recording shows by itself: its level, offset, clipping and colour."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import linalg

from golden.metrics import decibels
from synth.analysis.correlation import correlate, whitener

_COLOUR_TAPS = 32
_GREATEST_RATIO = 1e15
_FINEST_STEP = 2.0**-23
_FEW_VALUES = 32
"""A binary sequence or a short cycle has no more values than this, and sits at its extremes by nature."""


@dataclass(frozen=True)
class Levels:
    """In full-scale units. ``rms`` leaves the offset out, and ``clipped`` is a share of the samples.

    Of a complex signal, ``peak`` is that of either part, and ``offset`` is a magnitude.
    """

    rms: float
    rms_dbfs: float
    peak: float
    offset: float
    clipped: float

    @classmethod
    def of(cls, signal: np.ndarray) -> Levels:
        rms, mean = float(signal.std()), offset(signal)
        return cls(
            rms=rms,
            rms_dbfs=ratio_db(rms**2, 1.0),
            peak=float(max(np.abs(signal.real).max(), np.abs(signal.imag).max())),
            offset=abs(mean) if np.iscomplexobj(signal) else mean.real,
            clipped=float(is_clipped(signal).mean()),
        )


class Colour(NamedTuple):
    """Over 32 taps. White noise has 0 dB of each."""

    prediction_gain_db: float
    eigenvalue_spread_db: float


def colour(x: np.ndarray) -> Colour:
    autocorrelation = correlate(x, x, 0, min(_COLOUR_TAPS, len(x) // 8))
    autocorrelation[0] *= 1 + 1e-10
    eigenvalues = linalg.eigvalsh(linalg.toeplitz(autocorrelation[:-1]))
    unpredictable = np.vdot(whitener(autocorrelation), autocorrelation).real
    return Colour(ratio_db(autocorrelation[0].real, unpredictable), ratio_db(eigenvalues[-1], eigenvalues[0]))


def offset(signal: np.ndarray) -> complex:
    """Return the mean, or zero if it is no more than a zero-mean signal shows by chance."""
    means = np.array([part.mean() for part in np.array_split(signal, min(16, len(signal)))])
    standard_error = means.std() / np.sqrt(len(means))
    return signal.mean().item() if abs(means.mean()) > 4 * standard_error else 0.0


def is_clipped(signal: np.ndarray) -> np.ndarray:
    """Mark the samples past full scale, and those piled up at an extreme, even if it is not full scale."""
    if np.iscomplexobj(signal):
        return is_clipped(signal.real) | is_clipped(signal.imag)
    clipped = np.abs(signal) > 1
    # A computed sine repeats its values only to within rounding, which must not hide that they are few.
    signal = np.round(signal / _FINEST_STEP) * _FINEST_STEP
    values, counts = np.unique(signal, return_counts=True)
    if len(values) <= _FEW_VALUES:
        return clipped
    for value, (piled, *inside) in ((values[0], counts[:9]), (values[-1], counts[:-10:-1])):
        # Pulses rest at one of their extremes: at zero, or wherever they spend most of their time.
        is_rest = abs(value) < 0.01 * np.ptp(values) or piled > len(signal) / 2
        if piled >= max(8, 4 * max(inside)) and not is_rest:
            clipped |= signal == value
    return clipped


def ratio_db(power: float, reference: float) -> float:
    """Return a ratio of powers in decibels, within 150 dB either way even if one of them is zero."""
    least = max(power, reference, 1e-200) / _GREATEST_RATIO
    return float(decibels(max(power, least) / max(reference, least)))
