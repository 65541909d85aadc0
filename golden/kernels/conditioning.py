"""What happens to the signals before they adapt anything: DC blocking and clipping."""

import numpy as np

from golden.arrays import Array, Tail, as_numbers, as_parts
from golden.catalogue import Direction
from golden.factors import ceil_div
from golden.kernels.integer import clamp, rescale
from golden.kernels.jit import allocating_kernel
from golden.spec import Spec


@allocating_kernel
def block_dc_float(samples: Array, levels: Array, bits: int) -> Array:
    """Return each column of ``samples`` less its mean, of which ``levels`` holds ``2**bits`` times."""
    out = np.empty_like(samples)
    for column in range(len(levels)):
        for n in range(len(samples)):
            out[n, column] = samples[n, column] - levels[column] / (1 << bits)
            levels[column] += out[n, column]
    return out


@allocating_kernel
def block_dc_fixed(samples: Array, levels: Array, bits: int, high: int, saturated: Array) -> Array:
    out = np.empty_like(samples)
    for column in range(len(levels)):
        for n in range(len(samples)):
            exact = samples[n, column] - rescale(levels[column], bits)
            levels[column] += exact
            out[n, column] = clamp(exact, high)
            saturated[n] |= out[n, column] != exact
    return out


class Clipper:
    """Turns the interleaved input into the regressor: the conjugate of the input, its clip or its sign.

    Each value is clipped once, on arrival.
    """

    def __init__(self, spec: Spec, direction: Direction, part_type: type) -> None:
        self._direction = direction
        self._shape = spec.inputs, spec.parts
        # A sample's last value meets tap 0, and the one before it tap 1.
        first_taps = reversed(range(spec.inputs))
        self._lengths = [ceil_div(spec.weight_count - tap, spec.inputs) for tap in first_taps]
        self._magnitudes = Tail(max(self._lengths), part_type, self._shape)

    def __call__(self, x: Array, threshold: float) -> Array:
        if self._direction is Direction.INPUT and x.dtype.kind in "if":
            return x
        parts = as_parts(x).reshape(-1, *self._shape)
        if self._direction is Direction.FOLLOWING_CLIP:
            parts = np.sign(parts) * self._above_own_level(np.abs(parts))
        elif self._direction.ternary:
            parts = np.sign(parts) * (np.abs(parts) > threshold)
        if parts.shape[-1] == 2:
            parts = parts.copy()
            parts[..., 1] *= -1
        return as_numbers(parts).reshape(-1)

    def _above_own_level(self, magnitudes: Array) -> Array:
        """Compare each value with three quarters of the mean magnitude of its input and part."""
        running = np.cumsum(self._magnitudes.extend(magnitudes), axis=0)
        past = len(running) - len(magnitudes)
        above = np.empty(magnitudes.shape, np.bool_)
        for column, length in enumerate(self._lengths):
            window_sums = running[past:, column] - running[past - length : -length, column]
            # Cleared of divisions, so that it is exact in integers.
            above[:, column] = 4 * length * magnitudes[:, column] > 3 * window_sums
        return above
