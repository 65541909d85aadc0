"""The best fixed filter of each length: where its taps should start, and what it cancels."""

from dataclasses import dataclass

import numpy as np
from scipy import linalg

from golden.spec import LIMITS
from synth.analysis.correlation import convolve, correlate, delayed, energy, whitener
from synth.analysis.levels import ratio_db

SAMPLES_PER_WEIGHT = 8
"""A longer filter than the recording allows at this ratio would mostly fit its noise."""

_MOST_JOINT_WEIGHTS = 4096
"""Several references are solved for as one dense matrix, whose work goes with the cube of this."""
_MARGIN = 64
"""How far from the response's peak a filter that does not cover it may still lie."""
_LOADING = 1e-7
"""Keeps the weights small in bands where the reference has nothing, and costs accuracy only past 75 dB."""


@dataclass(frozen=True)
class FixedFilter:
    """A least-squares filter. ``weights[r, 0]`` multiplies reference ``r`` at a lag of ``start``."""

    start: int
    erle_db: float
    weights: np.ndarray

    @property
    def taps(self) -> int:
        return self.weights.shape[1]

    @property
    def stop(self) -> int:
        """The first lag past the taps."""
        return self.start + self.taps

    @property
    def peak(self) -> float:
        """The largest weight, or part of a complex one."""
        return float(max(np.abs(self.weights.real).max(), np.abs(self.weights.imag).max()))

    def output(self, x: np.ndarray) -> np.ndarray:
        return _filtered(x, self.weights, self.start)


class Wiener:
    """Least-squares fits of ``d`` by up to ``max_taps`` taps of each row of ``x``, near the given lag.

    No tap lies before the lag ``earliest``. Hardware reaches a negative lag by delaying ``d``.
    Without a ``lag``, as for a tone, one start is as good as another, and the taps start undelayed.
    """

    def __init__(
        self, x: np.ndarray, d: np.ndarray, lag: int | None, max_taps: int, earliest: int = 0
    ) -> None:
        self._x, self._d, self._earliest, self._has_lag = x, d, earliest, lag is not None
        self._lag = lag = max(lag or 0, earliest)
        references, samples = x.shape
        most_weights = (samples - abs(lag)) // SAMPLES_PER_WEIGHT
        if references > 1:
            most_weights = min(most_weights, _MOST_JOINT_WEIGHTS)
        self.max_taps = max(1, min(max_taps, most_weights // references))
        self._reach = self.max_taps + _MARGIN

        # Toeplitz equations take the signals to be zero outside the recording; a taper makes that true.
        shared = slice(max(lag, 0), samples + min(lag, 0))
        taper = _taper(shared.stop - shared.start)
        x_tapered, d_tapered = delayed(x, lag)[:, shared] * taper, d[shared] * taper
        self._weighting = np.pad(taper**2, (shared.start, samples - shared.stop))
        self._cross = correlate(d_tapered, x_tapered, -self._reach, self._reach)
        # Element [r, s, k] is the correlation of reference s with reference r delayed by k.
        self._auto = np.array([correlate(x_tapered, row, 0, self.max_taps) for row in x_tapered])
        for r in range(references):
            self._auto[r, r, 0] = self._auto[r, r, 0].real * (1 + _LOADING) + np.finfo(float).tiny

    def best_start(self, taps: int) -> int:
        """Return the lag from which that many taps explain most of ``d``."""
        if not self._has_lag:
            return self._lag
        taps = min(taps, self.max_taps)
        first = max(self._lag - taps - _MARGIN + 1, self._earliest)
        last = max(min(self._lag + _MARGIN, int(LIMITS["x_delay"][1])), first + 1)
        # Sliding the taps by one gains what the new sample adds to the others and loses what the dropped
        # one did. Those are the backward and forward prediction errors, so one solve serves every start.
        changes = np.zeros(last - first)
        for r, cross in enumerate(self._cross_from(first, last - first + taps)):
            auto = self._auto[r, r, : taps + 1]
            forward = whitener(auto)
            gained = np.convolve(cross, forward, "valid")
            lost = np.convolve(cross, forward[::-1].conj(), "valid")
            changes += (np.abs(gained) ** 2 - np.abs(lost) ** 2) / abs(np.vdot(forward, auto))
        return first + int(np.argmax(np.append(0.0, np.cumsum(changes))))

    def fit(self, taps: int, start: int | None = None) -> FixedFilter:
        """Return the best filter of that length, from the best lag unless one is given."""
        taps = min(taps, self.max_taps)
        start = self.best_start(taps) if start is None else start
        weights = self._solve(self._cross_from(start, taps))
        # The taper itself leaves an error near -60 dB, which one step of refinement removes.
        tapered_error = (self._d - _filtered(self._x, weights, start)) * self._weighting
        refined = weights + self._solve(correlate(tapered_error, self._x, start, start + taps - 1))
        return self._judged(refined, start)

    def _judged(self, weights: np.ndarray, start: int) -> FixedFilter:
        error, samples = self._d - _filtered(self._x, weights, start), len(self._d)
        # Looking ahead, or a reference that was resampled, runs out of signal just before the end.
        half = slice(samples // 2, samples - samples // 200 + min(start, 0))
        # A fit removes weights / samples of the noise as well, which it would not do on new data.
        unexplained = energy(error[half]) / (1 - weights.size / max(samples, weights.size + 1))
        return FixedFilter(start, ratio_db(energy(self._d[half]), unexplained), weights)

    def _solve(self, cross: np.ndarray) -> np.ndarray:
        """Solve the normal equations for a correlation with a row for each reference."""
        references, taps = cross.shape
        auto = self._auto[..., :taps]
        if references == 1:
            return linalg.solve_toeplitz(auto[0, 0], cross[0])[np.newaxis]
        rows = range(references)
        matrix = np.block([[linalg.toeplitz(auto[r, s], auto[s, r].conj()) for s in rows] for r in rows])
        return linalg.cho_solve(linalg.cho_factor(matrix), cross.ravel()).reshape(cross.shape)

    def _cross_from(self, start: int, count: int) -> np.ndarray:
        lags, known = np.arange(count) + start - self._lag, np.arange(-self._reach, self._reach + 1)
        return np.array([np.interp(lags, known, row, left=0, right=0) for row in self._cross])


def _filtered(x: np.ndarray, weights: np.ndarray, start: int) -> np.ndarray:
    return delayed(convolve(x, weights).sum(axis=0), start)[: x.shape[1]]


def _taper(samples: int) -> np.ndarray:
    """Return a window that rises over its first tenth and falls over its last."""
    from_edge = np.minimum(np.arange(samples), np.arange(samples)[::-1]) + 0.5
    return np.sin(np.pi / 2 * np.minimum(from_edge / (0.1 * samples), 1)) ** 2
