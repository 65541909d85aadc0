"""A signal in memory: in single precision if it is long, and still exact on request."""

import math

import numpy as np

from synth.recordings.contents import Series

_COMPACT_ABOVE = 1 << 22
_SINGLE_PRECISION_PEAKS = (1e-25, 1e25)
"""Within these, single precision neither overflows nor loses the quiet samples."""


class Samples:
    """``values`` is in single precision if the signal is long, which is enough to tune and diagnose.

    If that loses anything, ``exact`` goes back to the file for the stretch that it is asked for.
    """

    def __init__(self, series: Series, *, references: int = 1, is_complex: bool = False) -> None:
        self._precise = np.dtype(np.complex128 if is_complex else np.float64)
        self._row_shape = () if references == 1 else (references,)
        self._unit = 1.0
        self._series: Series | None = series
        is_long = series.length * references > _COMPACT_ABOVE
        compact = np.dtype(np.complex64 if is_complex else np.float32)
        self._load(series, compact if is_long else self._precise)
        low, high = _SINGLE_PRECISION_PEAKS
        if not self._is_exact and not low < self.peak < high:
            self._load(series, self._precise)

    @property
    def parts(self) -> np.ndarray:
        """Every real and imaginary part, as a view of ``values``."""
        return self.values.view(self.values.real.dtype)

    @property
    def peak(self) -> float:
        return max(float(self.parts.max(initial=0)), -float(self.parts.min(initial=0)))

    def cut(self, length: int) -> None:
        """Keep the first ``length`` samples."""
        self.values: np.ndarray = self.values[:length]

    def rescale(self, unit: float) -> None:
        """Divide by the value of full scale. It is the last change, and is made once."""
        is_power_of_two = math.frexp(unit)[0] == 0.5
        if not is_power_of_two and self.values.dtype != self._precise:
            self._is_exact = False
        if self._is_exact:
            self._series = None  # It may hold a whole table, which is of no more use.
        if unit != 1:
            np.divide(self.parts, unit, out=self.parts)
        self._unit = unit

    def exact(self, start: int, stop: int) -> np.ndarray:
        stop = min(stop, len(self.values))
        if self._series is None or start >= stop:
            return self.values[start:stop].astype(self._precise)
        stretch = np.concatenate(list(self._series.blocks(start, stop)), dtype=self._precise)
        return (stretch.view(np.float64) / self._unit).view(self._precise)

    def _load(self, series: Series, dtype: np.dtype) -> None:
        self.values = np.empty((series.length, *self._row_shape), dtype)
        self._is_exact = True
        filled = 0
        for block in series.blocks(0, series.length):
            place = self.values[filled : filled + len(block)]
            with np.errstate(over="ignore"):
                place[:] = block
            self._is_exact &= dtype == self._precise or np.array_equal(place, block)
            filled += len(block)
        # A compressed file may hold fewer samples than its header says.
        self.cut(filled)
