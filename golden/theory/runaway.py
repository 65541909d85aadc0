"""Input on which a clipped or signed update pushes the weights away from the plant. All derived.

For Gaussian input ``E[c x']`` is a positive multiple of R. A sawtooth, a few harmonics or a heartbeat can
give it an eigenvalue of negative real part. The mean weight error then grows along that mode at any step,
and only leakage stops it.
"""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from golden.spec import Spec
from golden.theory import passages

Clip = Callable[[np.ndarray], np.ndarray]
"""Turns rows of real numbers into the direction that they give an update."""

PERIODIC_INPUTS = ("a sawtooth", "a pulse train", "hum with harmonics", "a chord", "a heartbeat")
"""Waveforms that are known to have such a mode at some lengths and thresholds."""

_STRETCHES = 6
_SHORTEST_STRETCH = 8192
_LONGEST_STRETCH = 1 << 16
_KRYLOV_SIZE = 64
_RECORD_LENGTHS = 20
_SIGNIFICANT = 1e-3
_RUN_AWAY = 2.0
"""A mode has run away once the logarithm of its amplitude has grown by this much."""

_P_FLOOR = 1 / 16
"""The cap on P keeps it from following modes of the clipped input that are weaker than this."""


class Modes:
    """The eigenvalues of the mean update per unit step, over a recording and over its parts.

    With ``whitened`` the update is also multiplied by the inverse of its own covariance, as in RLS.
    """

    def __init__(self, spec: Spec, x: np.ndarray, clip: Clip, *, whitened: bool = False) -> None:
        rows = passages.columns(spec, x)
        self._taps, self._weights, self._samples = passages.span(spec), spec.weight_count, len(rows)
        self._whitened = whitened
        count = int(np.clip(len(rows) // max(_SHORTEST_STRETCH, 8 * self._taps), 1, _STRETCHES))
        parts = [part for part in np.array_split(rows, count) if len(part)]
        self._part_lengths = [len(part) for part in parts]
        self._parts = [self._correlations(part[:_LONGEST_STRETCH], clip, spec.dc_block) for part in parts]

    @cached_property
    def whole(self) -> np.ndarray:
        """The eigenvalues for the recording as a whole."""
        return self._eigenvalues(np.mean(self._parts, axis=0)) if self._parts else np.zeros(0)

    @property
    def growth(self) -> float:
        """How fast the worst mode grows per unit step; 0 unless it is too strong to be chance."""
        if self._samples < _RECORD_LENGTHS * self._taps:
            return 0.0
        worst, strongest = -self.whole.real.min(initial=0), self.whole.real.max(initial=0)
        chance = 0.1 * self._weights / min(self._samples, _STRETCHES * _LONGEST_STRETCH)
        return float(worst) if worst > (_SIGNIFICANT + chance) * strongest else 0.0

    def max_step(self, delay: float = 0) -> float:
        """Return the step at which some mode runs away before the recording ends."""
        eigenvalues, samples = self._all
        # A sample changes the logarithm by -step Re + (delay + 1/2) (step Im)^2.
        push = -samples * eigenvalues.real
        spiral = samples * (delay + 0.5) * eigenvalues.imag**2
        worst = np.max(push + np.sqrt(push**2 + 4 * _RUN_AWAY * spiral), initial=0)
        return float(2 * _RUN_AWAY / worst) if worst else np.inf

    @cached_property
    def _all(self) -> tuple[np.ndarray, np.ndarray]:
        """Every eigenvalue, and the number of samples for which it acts."""
        found, lengths = [self.whole], [self._samples]
        if len(self._parts) > 1:
            found += [self._eigenvalues(part) for part in self._parts]
            lengths += self._part_lengths
        return np.concatenate(found), np.repeat(lengths, [len(values) for values in found])

    def _correlations(self, x: np.ndarray, clip: Clip, without_dc: bool) -> np.ndarray:
        """Return ``E[conj(c_r(n)) x_s(n-k)]``, and for a whitened update the same with c for x.

        The axes are that choice, r, s and k. The lags k run from ``1 - taps`` to ``taps - 1``.
        """
        x = x.astype(np.result_type(x, np.float64))
        x = x - x.mean(axis=0) if without_dc else x
        clipped = np.ascontiguousarray(clip(passages.real_parts(x))).view(x.dtype)
        size = 1 << (len(x) + 2 * self._taps).bit_length()
        forward, inverse = (np.fft.fft, np.fft.ifft) if np.iscomplexobj(x) else (np.fft.rfft, np.fft.irfft)
        spectrum = forward(clipped.T, size)
        partners = [forward(x.T, size), spectrum] if self._whitened else [forward(x.T, size)]
        lags = np.arange(1 - self._taps, self._taps)
        sums = [[inverse(column * other.conj())[:, lags] for column in spectrum] for other in partners]
        return np.conj(sums) / len(x)

    def _eigenvalues(self, correlations: np.ndarray) -> np.ndarray:
        cross = correlations[0]
        if not cross.any():
            return np.zeros(0)
        if self._whitened:
            own = _matrix(correlations[1])
            shaping = own / own.diagonal().real.mean() + _P_FLOOR * np.eye(len(own))
            return np.linalg.eigvals(np.linalg.solve(shaping, _matrix(cross)))
        return np.linalg.eigvals(_matrix(cross) if self._weights <= _KRYLOV_SIZE else _projected(cross))


def growth_warning(spec: Spec) -> str:
    return (
        f"on this input the update of {spec.algorithm} pushes some weights away from the plant, "
        "so it will diverge in a longer run at any step"
    )


def _matrix(lags: np.ndarray) -> np.ndarray:
    """Return the matrix that has a Toeplitz block for each pair of columns."""
    taps = (lags.shape[-1] + 1) // 2
    index = taps - 1 + np.subtract.outer(np.arange(taps), np.arange(taps))
    return np.block([[pair[index] for pair in row] for row in lags])


def _projected(lags: np.ndarray) -> np.ndarray:
    """Return a small matrix with the outermost eigenvalues of ``_matrix(lags)``, by Arnoldi's method."""
    inputs, taps, size = len(lags), (lags.shape[-1] + 1) // 2, 1 << lags.shape[-1].bit_length()
    spectra = np.fft.fft(lags, size)

    def times(vector: np.ndarray) -> np.ndarray:
        spectrum = np.einsum("rsf,sf->rf", spectra, np.fft.fft(vector.reshape(inputs, taps), size))
        image = np.fft.ifft(spectrum)[:, taps - 1 : 2 * taps - 1].ravel()
        return image if np.iscomplexobj(lags) else image.real

    basis, images = np.zeros((2, _KRYLOV_SIZE, inputs * taps), lags.dtype)
    vector = np.random.default_rng(0).standard_normal(inputs * taps)
    for k in range(_KRYLOV_SIZE):
        for _ in range(2):  # Once leaves too much rounding error where the matrix has a low rank.
            vector = vector - (basis[:k] @ vector.conj()).conj() @ basis[:k]
            vector /= np.linalg.norm(vector) or 1.0
        basis[k] = vector
        vector = images[k] = times(vector)
    return basis.conj() @ images.T
