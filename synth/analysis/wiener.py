"""The best fixed filter of each length: where its taps should start, and what it cancels."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import linalg

from golden.spec import LIMITS
from synth.analysis.correlation import convolve, correlate, delayed, whitener

SAMPLES_PER_TAP = 8
"""A longer filter than the recording allows at this ratio would mostly fit its noise."""
_MARGIN = 64
"""How far from the response's peak a filter that does not cover it may still lie."""
_LOADING = 1e-7
"""Keeps the weights small in bands where the reference has nothing, and costs accuracy only past 75 dB."""
_CEILING_DB = 150.0


@dataclass(frozen=True)
class FixedFilter:
    """A least-squares filter. ``weights[0]`` multiplies ``x[n - x_delay]``."""

    x_delay: int
    erle_db: float
    weights: np.ndarray

    @property
    def taps(self) -> int:
        return len(self.weights)


class Wiener:
    """Least-squares fits of ``d`` by up to ``max_taps`` taps of ``x``, near the given lag.

    With ``causal`` false the taps may start before time zero, which no filter in hardware can do.
    """

    def __init__(self, x: np.ndarray, d: np.ndarray, lag: int, max_taps: int, *, causal: bool = True) -> None:
        self._x, self._d = x, d
        self._lag = max(lag, 0) if causal else lag
        self._earliest = 0 if causal else -len(x)
        self.max_taps = max(1, min(max_taps, (len(x) - abs(self._lag)) // SAMPLES_PER_TAP))
        shared = slice(max(self._lag, 0), len(x) + min(self._lag, 0))
        # Toeplitz equations take the signals to be zero outside the recording; a taper makes that true.
        count = shared.stop - shared.start
        edge = np.minimum(np.arange(count), np.arange(count)[::-1]) + 0.5
        taper = np.sin(np.pi / 2 * np.minimum(edge / (0.1 * count), 1)) ** 2
        x_tapered, d_tapered = delayed(x, self._lag)[shared] * taper, d[shared] * taper
        self._weighting = np.pad(taper**2, (shared.start, len(x) - shared.stop))
        self._reach = self.max_taps + _MARGIN
        self._auto = correlate(x_tapered, x_tapered, 0, self.max_taps)
        self._auto[0] = self._auto[0] * (1 + _LOADING) + np.finfo(float).tiny
        self._cross = correlate(d_tapered, x_tapered, -self._reach, self._reach)

    def best_delay(self, taps: int) -> int:
        """Return the ``x_delay`` at which that many taps explain most of ``d``."""
        taps = min(taps, self.max_taps)
        first = max(self._lag - taps - _MARGIN + 1, self._earliest)
        last = min(self._lag + _MARGIN, int(LIMITS["x_delay"][1]))
        cross = self._cross_from(first, last - first + taps)
        # Sliding the taps by one gains what the new sample adds to the others and loses what the dropped
        # one did. Those are the backward and forward prediction errors, so one solve serves every delay.
        forward = whitener(self._auto[: taps + 1])
        gained, lost = np.convolve(cross, forward, "valid"), np.convolve(cross, forward[::-1], "valid")
        return first + int(np.argmax(np.append(0.0, np.cumsum(gained**2 - lost**2))))

    def fit(self, taps: int, x_delay: int | None = None) -> FixedFilter:
        """Return the best filter of that length, at the best delay unless one is given."""
        taps = min(taps, self.max_taps)
        x_delay = self.best_delay(taps) if x_delay is None else x_delay
        weights = linalg.solve_toeplitz(self._auto[:taps], self._cross_from(x_delay, taps))
        # The taper itself leaves an error near -60 dB, which one step of refinement removes.
        tapered_error = self._error(weights, x_delay) * self._weighting
        gradient = correlate(tapered_error, self._x, x_delay, x_delay + taps - 1)
        weights += linalg.solve_toeplitz(self._auto[:taps], gradient)
        error = self._error(weights, x_delay)
        # Looking ahead, or a reference that was resampled, runs out of signal just before the end.
        half = slice(len(error) // 2, len(error) - len(error) // 200 + min(x_delay, 0))
        # A fit removes taps / samples of the noise as well, which it would not do on new data.
        unexplained = np.sum(error[half] ** 2) / (1 - taps / max(len(error), taps + 1))
        return FixedFilter(x_delay, ratio_db(np.sum(self._d[half] ** 2), unexplained), weights)

    def _error(self, weights: np.ndarray, x_delay: int) -> np.ndarray:
        return self._d - delayed(convolve(self._x, weights), x_delay)[: len(self._d)]

    def _cross_from(self, delay: int, count: int) -> np.ndarray:
        places = np.arange(count) + delay - self._lag
        return np.interp(places, np.arange(-self._reach, self._reach + 1), self._cross, left=0, right=0)


def ratio_db(power: float, reference: float) -> float:
    """Return a ratio of powers in decibels, finite even if either is zero."""
    tiny = max(power, reference, 1e-200) * 10 ** (-_CEILING_DB / 10)
    return 10 * math.log10(max(power, tiny) / max(reference, tiny))
