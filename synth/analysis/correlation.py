"""Correlation and linear prediction of whole recordings."""

import numpy as np
from scipy import fft, linalg


def convolve(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Return the full convolution. scipy.signal has one too, but takes longer to import than to use."""
    length = len(a) + len(b) - 1
    size = fft.next_fast_len(length, real=True)
    return fft.irfft(fft.rfft(a, size) * fft.rfft(b, size), size)[:length]


def correlate(d: np.ndarray, x: np.ndarray, first: int, last: int) -> np.ndarray:
    """Return ``sum(d[n] x[n - k])`` for each ``k`` from ``first`` to ``last``."""
    size = fft.next_fast_len(max(len(d), len(x)) + max(abs(first), abs(last)), real=True)
    return fft.irfft(fft.rfft(d, size) * fft.rfft(x, size).conj(), size)[np.arange(first, last + 1)]


def delayed(x: np.ndarray, samples: int) -> np.ndarray:
    """Return ``x[n - samples]``, as long as ``x`` and zero outside it. A negative delay advances."""
    padded = np.pad(x, (max(samples, 0), max(-samples, 0)))
    return padded[max(-samples, 0) :][: len(x)]


def whitener(autocorrelation: np.ndarray) -> np.ndarray:
    """Return the prediction-error filter ``[1, -a1, -a2, ...]`` that is as long as its argument."""
    return np.append(1.0, -linalg.solve_toeplitz(autocorrelation[:-1], autocorrelation[1:]))


def busiest_stretch(x: np.ndarray, samples: int) -> slice:
    """Return the stretch of that many samples in which ``x`` has most energy, or all of a shorter ``x``."""
    if len(x) <= samples:
        return slice(0, len(x))
    pieces = 8
    hop = samples // pieces
    blocks = x[: len(x) // hop * hop].reshape(-1, hop)
    energy = np.convolve(np.einsum("ij,ij->i", blocks, blocks), np.ones(pieces), "valid")
    start = int(np.argmax(energy)) * hop
    return slice(start, start + samples)
