"""Try a step on the loudest stretches of a recording.

On slow, far-from-Gaussian input a clipped or delayed update can burst well under the step that the formulas
allow. This runs the recursion a block at a time in numpy, because loading a compiled model would take
longer than a whole prediction.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from golden.spec import Spec
from golden.theory import passages

_BLOCK = 32
_STRETCH = 4096
_SAMPLES = 1 << 16
_NOISE = 0.03
"""Noise in d, as a share of its rms. It gives a burst something to grow from."""

_RETREAT = 0.6


def surviving_step(spec: Spec, x: np.ndarray, step: float) -> float:
    """Return this step, lowered until the error stays under twice the power of d's loudest block."""
    x = _loudest(spec, x)
    g, scales = passages.direction(spec, x)
    rng, taps = np.random.default_rng(0), spec.taps
    size = 1 << (len(x) + taps).bit_length()
    d = np.fft.irfft(np.fft.rfft(x, size) * np.fft.rfft(rng.standard_normal(taps), size))[: len(x)]
    d += rng.normal(0, _NOISE * np.sqrt(np.mean(d**2)), len(d))
    x, g = np.pad(x, (taps - 1, 0)), np.pad(g, (taps - 1 + spec.delay, 0))
    overlaps = _overlaps(x, g, taps)
    while _bursts(x, g, d, overlaps, step * scales, spec.delay):
        step *= _RETREAT
    return step


def _loudest(spec: Spec, x: np.ndarray) -> np.ndarray:
    """Return the loudest stretches, joined in their order and padded to whole blocks."""
    if len(x) > _SAMPLES:
        chosen = np.sort(np.argsort(passages.powers(x, _STRETCH, spec.dc_block))[-_SAMPLES // _STRETCH :])
        x = x[np.add.outer(chosen * _STRETCH, np.arange(_STRETCH)).ravel()]
    return np.pad(x - (x.mean() if spec.dc_block else 0.0), (0, -len(x) % _BLOCK)).astype(np.float64)


def _overlaps(x: np.ndarray, g: np.ndarray, taps: int) -> np.ndarray:
    """Return ``[b, i, j]``: the product of a block's input vector i and the direction that lands at j < i."""
    samples = len(x) - taps + 1
    overlaps = np.zeros((samples // _BLOCK, _BLOCK * _BLOCK))
    for lag in range(1, _BLOCK):
        sums = passages.sliding_sum(x[lag:] * g[: len(x) - lag], taps)[taps - 1 :]
        overlaps[:, lag * _BLOCK :: _BLOCK + 1] = np.pad(sums, (0, lag)).reshape(-1, _BLOCK)[:, :-lag]
    return overlaps.reshape(-1, _BLOCK, _BLOCK)


def _bursts(
    x: np.ndarray, g: np.ndarray, d: np.ndarray, overlaps: np.ndarray, steps: np.ndarray, delay: int
) -> bool:
    taps = len(x) - len(d) + 1
    ceiling = 2 * np.square(d).reshape(-1, _BLOCK).sum(axis=1).max()
    w, scalars = np.zeros(taps), np.zeros(delay + len(d))
    inputs, directions = (sliding_window_view(s, taps + _BLOCK - 1)[::_BLOCK] for s in (x, g))
    identity, own = np.eye(_BLOCK), max(_BLOCK - delay, 0)
    for n, window, direction, overlap in zip(
        range(0, len(d), _BLOCK), inputs, directions, overlaps, strict=False
    ):
        landing, step = scalars[n : n + _BLOCK], steps[n : n + _BLOCK]
        # Each error depends on the earlier ones in its block, which makes a triangular system.
        system = identity.copy()
        system[:, :own] += overlap[:, delay:] * step[:own]
        e = np.linalg.solve(system, d[n : n + _BLOCK] - np.correlate(window, w) - overlap @ landing)
        if e @ e > ceiling:
            return True
        scalars[n + delay : n + delay + _BLOCK] = step * e
        w += np.correlate(direction, landing)
    return False
