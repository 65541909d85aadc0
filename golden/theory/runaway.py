"""Input on which a clipped or signed update pushes the weights away from the plant. All derived.

For Gaussian input ``E[c x']`` is a positive multiple of R. A sawtooth, a few harmonics or a heartbeat can
give it an eigenvalue of negative real part. The mean weight error then grows along that mode at any step,
and only leakage stops it.
"""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from golden.spec import Spec
from golden.theory import passages

_STRETCHES = 6
_SHORTEST_STRETCH = 8192
_LONGEST_STRETCH = 1 << 16
_KRYLOV_SIZE = 64
_RECORD_LENGTHS = 20
_SIGNIFICANT = 1e-3
_GROWTH = 2.0
"""A mode has run away once the logarithm of its amplitude has grown by this much."""


class Modes(NamedTuple):
    """Eigenvalues of the mean update per unit step, and the number of samples for which each acts."""

    eigenvalues: np.ndarray
    samples: np.ndarray

    def max_step(self, delay: int = 0) -> float:
        """Return the step at which some mode runs away before the recording ends."""
        # A sample changes the logarithm by -step Re + (delay + 1/2) (step Im)^2.
        push = -self.samples * self.eigenvalues.real
        spiral = self.samples * (delay + 0.5) * self.eigenvalues.imag**2
        worst = np.max(push + np.sqrt(push**2 + 4 * _GROWTH * spiral), initial=0)
        return float(2 * _GROWTH / worst) if worst else np.inf


def threatens(spec: Spec, x: np.ndarray) -> bool:
    """Whether the recording as a whole has a growing mode that is too strong to be chance."""
    if len(x) < _RECORD_LENGTHS * spec.taps:
        return False
    real = _eigenvalues(spec, *np.mean(_stretches(spec, x)[0], axis=0)).real
    chance = 0.1 * spec.taps / min(len(x), _STRETCHES * _LONGEST_STRETCH)
    return bool(real.min(initial=0) < -(_SIGNIFICANT + chance) * real.max(initial=0))


def modes(spec: Spec, x: np.ndarray) -> Modes:
    """Return the modes of the recording and of its parts. For clipped RLS a step is the gain times P."""
    parts, lengths = _stretches(spec, x)
    if len(parts) > 1:
        parts, lengths = [*parts, np.mean(parts, axis=0)], [*lengths, len(x)]
    found = [_eigenvalues(spec, *part) for part in parts]
    return Modes(np.concatenate([[], *found]), np.repeat(lengths, [len(values) for values in found]))


def _stretches(spec: Spec, x: np.ndarray) -> tuple[list[np.ndarray], list[int]]:
    """Return the correlations and the length of each part of the recording."""
    count = int(np.clip(len(x) // max(_SHORTEST_STRETCH, 8 * spec.taps), 1, _STRETCHES))
    stretches = [part for part in np.array_split(x, count) if len(part)]
    parts = [_correlations(spec, part[:_LONGEST_STRETCH].astype(np.float64)) for part in stretches]
    lengths = [len(part) for part in stretches]
    return parts, lengths


def _correlations(spec: Spec, x: np.ndarray) -> np.ndarray:
    """Return ``E[c(n) x(n-k)]`` and ``E[c(n) c(n-k)]``, for k from ``1 - taps`` to ``taps - 1``."""
    taps = spec.taps
    x = x - x.mean() if spec.dc_block else x
    clipped, scales = passages.direction(spec, x)
    # A sample meets the divisor of each of the windows that it passes through.
    clipped *= passages.sliding_sum(scales[::-1], taps)[::-1] / taps if scales.std() else 1.0
    size = 1 << (len(x) + 2 * taps).bit_length()
    spectra = np.fft.rfft([x, clipped], size)
    return np.fft.irfft(spectra[1] * spectra.conj())[:, np.arange(1 - taps, taps)] / len(x)


def _eigenvalues(spec: Spec, cross: np.ndarray, own: np.ndarray) -> np.ndarray:
    taps = spec.taps
    if not cross.any():
        return np.zeros(0)
    pull, size = (sliding_window_view(lags, taps)[::-1] for lags in (cross, own))
    if spec.kind.family == "rls":
        # The cap on P keeps it from following the weakest modes of the clipped input.
        return np.linalg.eigvals(np.linalg.solve(size / size[0, 0] + np.eye(taps) / 16, pull))
    return np.linalg.eigvals(pull if taps <= _KRYLOV_SIZE else _projected(cross))


def _projected(lags: np.ndarray) -> np.ndarray:
    """Return a small matrix with the outermost eigenvalues of this Toeplitz matrix, by Arnoldi's method."""
    taps, size = (len(lags) + 1) // 2, 1 << len(lags).bit_length()
    spectrum = np.fft.rfft(lags, size)
    basis, images = np.zeros((2, _KRYLOV_SIZE, taps))
    vector = np.random.default_rng(0).standard_normal(taps)
    for k in range(_KRYLOV_SIZE):
        for _ in range(2):  # Once leaves too much rounding error where the matrix has a low rank.
            vector = vector - basis[:k] @ vector @ basis[:k]
            vector /= np.linalg.norm(vector) or 1.0
        basis[k] = vector
        vector = images[k] = np.fft.irfft(spectrum * np.fft.rfft(vector, size))[taps - 1 : 2 * taps - 1]
    return basis @ images.T
