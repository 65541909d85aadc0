"""Input vectors sampled from a recording, from which the coloured-input formulas take their statistics."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

_BUDGET = 1 << 21
"""Samples examined, however long the recording and the filter."""

_EXACT_TAPS = 128
_SEGMENT = 64


def vectors(record: np.ndarray, length: int) -> np.ndarray:
    """Return input vectors from all over the record, one to a row, newest sample first."""
    windows = sliding_window_view(record, length)[:, ::-1]
    count = min(len(windows), _BUDGET // max(length, 32))
    # Random starts, because even ones would lock onto a periodic input.
    starts = np.random.default_rng(0).choice(len(windows), count, replace=False)
    return windows[np.sort(starts)].astype(np.float64, copy=False)


def covariance(rows: np.ndarray) -> np.ndarray:
    """Return ``E[v v']``, kept positive definite.

    Past 128 taps it is that of a 64-tap segment. Traces per tap hardly depend on the length by then.
    """
    taps = rows.shape[1]
    size = taps if taps <= _EXACT_TAPS else _SEGMENT
    segments = rows[:, : taps // size * size].reshape(-1, size)
    matrix = segments.T @ segments / len(segments)
    return matrix + np.eye(size) * max(1e-12 * np.trace(matrix), 1e-100)


def flatness(matrix: np.ndarray) -> float:
    """Return the harmonic over the arithmetic mean of a covariance's eigenvalues: 1 for white input."""
    return float(len(matrix) ** 2 / (np.trace(matrix) * np.trace(np.linalg.inv(matrix))))


def looks_gaussian(rows: np.ndarray) -> bool:
    """Whether the kurtosis is near 3. Pauses and changes of level raise it, and tones and DC lower it."""
    squares = np.square(rows)
    return bool(
        abs(np.vdot(squares, squares) / squares.size - 3 * squares.mean() ** 2) < 0.5 * squares.mean() ** 2
    )
