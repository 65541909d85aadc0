"""What happens to the signals before they adapt anything: DC blocking and clipping."""

import numpy as np

from golden.algorithms.base import Array, Tail
from golden.algorithms.integer import clamp, rescale
from golden.algorithms.jit import allocating_kernel
from golden.spec import Spec


@allocating_kernel
def block_dc_float(samples: Array, state: Array, bits: int) -> Array:
    out = np.empty_like(samples)
    for n in range(len(samples)):
        out[n] = samples[n] - state[0] / (1 << bits)
        state[0] += out[n]
    return out


@allocating_kernel
def block_dc_fixed(samples: Array, state: Array, bits: int, high: int, saturated: Array) -> Array:
    out = np.empty_like(samples)
    for n in range(len(samples)):
        exact = samples[n] - rescale(state[0], bits)
        state[0] += exact
        out[n] = clamp(exact, high)
        saturated[n] |= out[n] != exact
    return out


class Clipper:
    """Turns the input into the regressor. Each sample is clipped once, on arrival."""

    def __init__(self, spec: Spec, dtype: type) -> None:
        self._spec = spec
        self._follows_level = spec.algorithm == "nclms" and spec.threshold is None
        self._window = Tail(spec.taps, dtype)

    def __call__(self, x: Array, threshold: float) -> Array:
        if not self._spec.kind.ternary:
            return x
        magnitude, taps = np.abs(x), self._spec.taps
        if not self._follows_level:
            return np.sign(x) * (magnitude > threshold)
        running = np.cumsum(self._window.extend(magnitude))
        # The threshold is three quarters of the window's mean magnitude; this form is exact in integers.
        return np.sign(x) * (4 * taps * magnitude > 3 * (running[taps:] - running[:-taps]))
