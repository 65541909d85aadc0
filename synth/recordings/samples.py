"""One signal's samples, held in four bytes each if there are many, and still exact."""

import math
import tempfile
import weakref
from collections.abc import Iterable
from pathlib import Path
from typing import IO

import numpy as np

from golden.spec import RequestError
from synth.cli.options import MAX_SAMPLES

BLOCK = 1 << 18
_COMPACT_ABOVE = 1 << 22
_SINGLE_PRECISION_PEAKS = (1e-25, 1e25)


def check_length(path: Path, length: int) -> None:
    if not length:
        raise RequestError(f"{path} holds no samples")
    if length > MAX_SAMPLES:
        raise RequestError(f"{path} has {length:,} samples, over the limit of {MAX_SAMPLES:,}")


class Samples:
    """``values`` is in single precision if the signal is long, which is enough to tune and diagnose.

    If that loses anything, the full precision goes to a temporary file, and ``exact`` reads it back.
    """

    def __init__(self, path: Path, blocks: Iterable[np.ndarray], length: int) -> None:
        check_length(path, length)
        self.values: np.ndarray = np.empty(length, np.float32 if length > _COMPACT_ABOVE else np.float64)
        self._spilled: IO[bytes] | None = None
        self._unit = 1.0
        self.peak = 0.0
        filled = 0
        for block in blocks:
            if not (finite := np.isfinite(block)).all():
                at = int(finite.argmin())
                raise RequestError(f"{path}, sample {filled + at + 1}: {block[at]} is not a finite number")
            self._store(filled, block.astype(np.float64, copy=False))
            filled += len(block)
        check_length(path, filled)
        self.values = self.values[:filled]
        low, high = _SINGLE_PRECISION_PEAKS
        if self._spilled and not low < self.peak < high:
            self.values = self.exact(slice(0, filled))
        self.cut(filled)

    def cut(self, length: int) -> None:
        """Keep the first ``length`` samples."""
        self.values = self.values[:length]
        self.peak = max(float(self.values.max()), -float(self.values.min()))

    def divide(self, unit: float) -> None:
        if math.frexp(unit)[0] != 0.5 and self.values.dtype == np.float32:
            self._spill(len(self.values))
        self.values /= unit
        self._unit *= unit

    def exact(self, stretch: slice) -> np.ndarray:
        if self._spilled is None:
            return self.values[stretch].astype(np.float64)
        block = np.empty(len(self.values[stretch]))
        self._spilled.seek(stretch.start * block.itemsize)
        self._spilled.readinto(block)  # type: ignore[attr-defined]
        return block / self._unit

    def _store(self, start: int, block: np.ndarray) -> None:
        place = self.values[start : start + len(block)]
        with np.errstate(over="ignore"):
            place[:] = block
        self.peak = max(self.peak, np.abs(block).max())
        if self._spilled or (place != block).any():
            self._spill(start).write(block.tobytes())

    def _spill(self, count: int) -> IO[bytes]:
        """Return the temporary file. A new one starts with the first ``count`` values."""
        if self._spilled is None:
            self._spilled = tempfile.TemporaryFile()  # noqa: SIM115
            weakref.finalize(self, self._spilled.close)
            for start in range(0, count, BLOCK):
                self._spilled.write(
                    self.values[start : min(start + BLOCK, count)].astype(np.float64).tobytes()
                )
        return self._spilled
