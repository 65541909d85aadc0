"""Correlation and linear prediction of whole recordings, real or complex.

Time runs along the last axis, so several references go through as the rows of one array.
"""

from collections.abc import Callable

import numpy as np
from scipy import fft, linalg

Transform = Callable[[np.ndarray, int], np.ndarray]

_PIECES = 8
"""The busiest stretch starts on a multiple of its length over this."""


def convolve(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Return the full convolution. scipy.signal has one too, but takes longer to import than to use."""
    forward, inverse = _transforms(a, b)
    length = a.shape[-1] + b.shape[-1] - 1
    size = fft.next_fast_len(length, real=True)
    return inverse(forward(a, size) * forward(b, size), size)[..., :length]


def correlate(d: np.ndarray, x: np.ndarray, first: int, last: int) -> np.ndarray:
    """Return ``sum(d[n] conj(x[n - k]))`` for each ``k`` from ``first`` to ``last``."""
    forward, inverse = _transforms(d, x)
    size = fft.next_fast_len(max(d.shape[-1], x.shape[-1]) + max(abs(first), abs(last)), real=True)
    return inverse(forward(d, size) * forward(x, size).conj(), size)[..., np.arange(first, last + 1)]


def _transforms(*signals: np.ndarray) -> tuple[Transform, Transform]:
    return (fft.fft, fft.ifft) if any(map(np.iscomplexobj, signals)) else (fft.rfft, fft.irfft)


def delayed(x: np.ndarray, samples: int) -> np.ndarray:
    """Return ``x[n - samples]``, as long as ``x`` and zero outside it. A negative delay advances."""
    shifted = np.roll(x, samples, axis=-1)
    wrapped = slice(None, samples) if samples >= 0 else slice(samples, None)
    shifted[..., wrapped] = 0
    return shifted


def energy(signal: np.ndarray) -> float:
    return float(np.vdot(signal, signal).real)


def whitener(autocorrelation: np.ndarray) -> np.ndarray:
    """Return the prediction-error filter ``[1, -a1, -a2, ...]`` that is as long as its argument."""
    return np.append(1.0, -linalg.solve_toeplitz(autocorrelation[:-1], autocorrelation[1:]))


def busiest_stretch(x: np.ndarray, samples: int) -> slice:
    """Return the stretch of that many samples in which ``x`` has most energy, or all of a shorter ``x``.

    Here time runs along the first axis, as in a recording.
    """
    if len(x) <= samples:
        return slice(0, len(x))
    hop = max(samples // _PIECES, 1)
    count = len(x) // hop
    blocks = x[: count * hop].reshape(count, -1)
    energies = np.convolve(np.vecdot(blocks, blocks).real, np.ones(samples // hop), "valid")
    start = min(int(np.argmax(energies)) * hop, len(x) - samples)
    return slice(start, start + samples)
