"""What one recording shows by itself: its level, offset, clipping and colour."""

from dataclasses import dataclass

import numpy as np
from scipy import linalg

from synth.analysis.correlation import correlate, whitener
from synth.analysis.wiener import ratio_db

_COLOUR_TAPS = 32


@dataclass(frozen=True)
class Levels:
    """In full-scale units. ``rms`` leaves the offset out, and ``clipped`` is a share of the samples."""

    rms: float
    peak: float
    offset: float
    clipped: float

    @classmethod
    def of(cls, signal: np.ndarray) -> "Levels":
        return cls(float(signal.std()), float(np.abs(signal).max()), _offset(signal), _clipped_share(signal))

    @property
    def rms_dbfs(self) -> float:
        return ratio_db(self.rms**2, 1.0)


def colour(x: np.ndarray) -> tuple[float, float]:
    """Return the prediction gain and the eigenvalue spread over 32 taps, in dB. White input has none."""
    autocorrelation = correlate(x, x, 0, min(_COLOUR_TAPS, len(x) // 8))
    autocorrelation[0] *= 1 + 1e-10
    eigenvalues = linalg.eigvalsh(linalg.toeplitz(autocorrelation[:-1]))
    unpredictable = whitener(autocorrelation) @ autocorrelation
    return ratio_db(autocorrelation[0], unpredictable), ratio_db(eigenvalues[-1], eigenvalues[0])


def _offset(signal: np.ndarray) -> float:
    """Return the mean, or zero if it is no more than a zero-mean signal shows by chance."""
    means = np.array([part.mean() for part in np.array_split(signal, min(16, len(signal)))])
    return float(signal.mean()) if abs(means.mean()) > 4 * means.std() / np.sqrt(len(means)) else 0.0


def _clipped_share(signal: np.ndarray) -> float:
    """Samples that pile up at an extreme were clipped there, even if it is not full scale."""
    values, counts = np.unique(signal, return_counts=True)
    piled = counts[np.abs(values) > 1].sum()
    # A binary sequence or a short cycle has few values, and sits at its extremes by nature.
    if len(values) > 32:
        for value, (extreme, *inside) in ((values[0], counts[:9]), (values[-1], counts[:-10:-1])):
            piled += extreme if abs(value) <= 1 and extreme >= max(8, 4 * max(inside)) else 0
    return float(piled / len(signal))
