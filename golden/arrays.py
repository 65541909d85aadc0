"""Arrays of the four kinds of number that the models compute with: real or complex, float or integer."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

Array = NDArray[Any]

COMPLEX_CODE = np.dtype([("real", np.int64), ("imag", np.int64)], align=True)
"""A complex integer, laid out like numpy's complex floats."""


def number_type(part: DTypeLike, is_complex: bool) -> np.dtype:
    """Return the dtype of a number whose parts are ``np.float64`` or ``np.int64``."""
    if not is_complex:
        return np.dtype(part)
    return COMPLEX_CODE if part == np.int64 else np.dtype(np.complex128)


def as_parts(numbers: Array) -> Array:
    """View numbers as real ones, with a new last axis: the one part, or real and imaginary."""
    part = np.float64 if numbers.dtype.kind in "fc" else np.int64
    return numbers[..., np.newaxis].view(part)


def as_numbers(parts: Array) -> Array:
    """The inverse of ``as_parts``."""
    return np.ascontiguousarray(parts).view(number_type(parts.dtype, parts.shape[-1] == 2))[..., 0]


class Tail:
    """The last ``length`` values of a signal that arrives in batches; zeros at first.

    Each value is one number, or an array of ``shape``.
    """

    def __init__(self, length: int, dtype: DTypeLike, shape: tuple[int, ...] = ()) -> None:
        self.values = np.zeros((length, *shape), dtype)

    def extend(self, batch: Array) -> Array:
        """Return the tail followed by ``batch``. What a kernel writes into it stays in the tail."""
        if batch.dtype == COMPLEX_CODE:  # numpy would copy these field by field, which is slow.
            joined = as_numbers(np.concatenate([as_parts(self.values), as_parts(batch)]))
        else:
            joined = np.concatenate([self.values, batch], dtype=self.values.dtype)
        self.values = joined[len(batch) :]
        return joined

    def grow(self, count: int) -> Array:
        """Return the tail followed by ``count`` zeros, for a kernel to fill."""
        return self.extend(np.zeros(count, self.values.dtype))

    def delay(self, batch: Array) -> Array:
        """Return the signal as it was ``length`` values earlier."""
        return self.extend(batch)[: len(batch)]
