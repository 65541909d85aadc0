"""Input vectors sampled from a recording, from which the coloured-input formulas take their statistics."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from golden.theory.passages import real_parts

_BUDGET = 1 << 21
"""Samples examined, however long the recording and the filter."""

_EXACT_TAPS = 128
_SEGMENT = 64


def vectors(record: np.ndarray, length: int) -> np.ndarray:
    """Return real input vectors from all over the record, one to a row, newest sample first.

    The columns of a record are interleaved. A complex vector gives two real ones of twice the length: those
    that meet the weights' parts in the real and in the imaginary part of the output.
    """
    columns = record.reshape(len(record), -1)
    windows = sliding_window_view(columns, length, axis=0).transpose(0, 2, 1)[:, ::-1]
    count = min(len(windows), _BUDGET // max(windows[0].size, 32))
    # Random starts, because even ones would lock onto a periodic input.
    starts = np.random.default_rng(0).choice(len(windows), count, replace=False)
    rows = windows[np.sort(starts)].reshape(count, -1)
    return real_parts(np.concatenate([rows, 1j * rows]) if np.iscomplexobj(rows) else rows)


def spans_whole_taps(weights: int, values_per_tap: int) -> bool:
    """Whether ``covariance`` can be taken of vectors of this many real values."""
    return weights <= _EXACT_TAPS or _SEGMENT % values_per_tap == 0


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
