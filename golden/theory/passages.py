"""A recording cut into short passages, to find its level and the passage that limits the step.

A recording is real or complex, and has a column for each value that arrives with a sample of d.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from golden.factors import ceil_div
from golden.spec import Spec

_CHUNK = 1 << 18
_SHORTEST_PASSAGE = 256
_PAUSE = 0.01
"""A passage whose power is under this share of the mean is a pause."""

_EVEN = 0.25
"""A stretch is steady if its quietest passage has this share of the power of its loudest."""

_STEADY_PASSAGES = 32


class Load(IntEnum):
    """What an update's ``g'x`` sums over the taps. The value is the power of x that it grows by."""

    MAGNITUDE = 1
    ENERGY = 2


@dataclass(frozen=True)
class Passages:
    """Each passage's greatest ``g'x``, and the share of its power that lies in its strongest mode."""

    peaks: np.ndarray
    tonal_shares: np.ndarray

    def normalised(self, regularization: float) -> Passages:
        """Return the passages as an update meets them that divides by ``g'x + regularization``.

        A late update was divided for an earlier input. At an onset it then overshoots, as on a purer tone.
        """
        peaks = self.peaks / (self.peaks + (regularization or np.finfo(float).tiny))
        return Passages(peaks, np.minimum(2 * self.tonal_shares, 1))

    def max_step(self, delay: float = 0, allowance: float = 1.0) -> float:
        """Return a step that is stable on every passage. Derived.

        An update changes the error on its own input by ``step g'x``, so it overshoots once that passes 2.
        This is ``lms.safe_step`` with each passage's peak and colour. ``allowance`` multiplies the peak.
        """
        worst = float(np.max(self.peaks * (allowance + 2 * delay * self.tonal_shares), initial=0))
        return 2 / worst if worst else np.inf


def mean_delay(spec: Spec) -> float:
    """Return by how many samples an update is late, on average. In a beat it also waits for the others."""
    return spec.delay * spec.block + (spec.block - 1) / 2


def columns(spec: Spec, x: np.ndarray) -> np.ndarray:
    """Return x with a row for each sample of d."""
    return x[: len(x) // spec.decimation * spec.decimation].reshape(-1, spec.inputs)


def span(spec: Spec) -> int:
    """Return the number of rows of ``columns`` that the filter sees at once."""
    return ceil_div(spec.taps, spec.decimation)


def measure(spec: Spec, x: np.ndarray, load: Load, gain: float = 1.0) -> Passages:
    """Return the passages of x at this gain, as the filter sees them. Colour matters only with a delay."""
    taps, delay = span(spec), mean_delay(spec)
    length = taps * ceil_div(max(_SHORTEST_PASSAGE, round(4 * delay)), taps)
    peaks, shares = [np.zeros(0)], [np.zeros(0)]
    for chunk in _chunks(columns(spec, x), length, taps):
        loads = sliding_sum((np.abs(real_parts(amplified(chunk, gain))) ** int(load)).sum(axis=1), taps)
        peaks.append(loads[taps:].reshape(-1, length).max(axis=1))
        count = len(peaks[-1])
        shares.append(_tonal_shares(chunk[taps:], count, taps) if delay else np.zeros(count))
    return Passages(np.concatenate(peaks), np.concatenate(shares))


def measure_steady(spec: Spec, x: np.ndarray, load: Load, gain: float = 1.0) -> Passages:
    """Return x as one passage of its mean load and colour. On steady noise, no more limits a step."""
    taps = span(spec)
    rows = columns(spec, x)[:_CHUNK]
    rows = np.pad(rows.astype(_exact(rows)), ((0, -len(rows) % taps), (0, 0)))
    mean_load = taps * (np.abs(real_parts(amplified(rows, gain))) ** int(load)).sum(axis=1).mean()
    return Passages(np.array([mean_load]), _tonal_shares(rows, 1, taps))


def amplified(signal: np.ndarray, gain: float) -> np.ndarray:
    """Return the signal as a converter delivers it at this gain, which clips at full scale."""
    if gain == 1:
        return signal
    parts = real_parts(signal)
    limits = np.maximum(np.abs(parts), 1)
    return np.clip(gain * parts, -limits, limits).view(_exact(signal))


def rms(signal: np.ndarray) -> float:
    """Return the rms over all columns, in double precision and with no copy of a long signal."""
    values = signal.reshape(-1)
    parts = (values.real, values.imag) if np.iscomplexobj(values) else (values,)
    energy = sum(np.einsum("n,n->", part, part, dtype=np.float64) for part in parts)
    return float(np.sqrt(energy / max(len(values), 1)))


def active_rms(signal: np.ndarray, *, without_dc: bool = False) -> float:
    """Return the rms outside pauses, so that long silences do not dilute it."""
    # A length that nearly divides the signal's, so that the end of a short one counts too.
    length = len(signal) // (len(signal) // _SHORTEST_PASSAGE + 1)
    levels = powers(signal, max(length, 1), without_dc=without_dc)
    return float(np.sqrt(levels[levels > _PAUSE * levels.mean()].mean())) if levels.any() else 0.0


def quietest_steady_rms(signal: np.ndarray, *, without_dc: bool = False) -> float:
    """Return the rms of the quietest long stretch of even level that is not a pause, or infinity."""
    levels = powers(signal, _SHORTEST_PASSAGE, without_dc=without_dc)
    stretches = levels[: len(levels) // _STEADY_PASSAGES * _STEADY_PASSAGES].reshape(-1, _STEADY_PASSAGES)
    least, most = stretches.min(axis=1), stretches.max(axis=1)
    steady = (least > _EVEN * most) & (least > _PAUSE * levels.sum() / max(len(levels), 1))
    return float(np.sqrt(stretches[steady].mean(axis=1).min(initial=np.inf)))


def powers(signal: np.ndarray, length: int, *, without_dc: bool = False) -> np.ndarray:
    """Return the mean power of each whole passage of this length."""
    offset = signal.mean(axis=0, dtype=_exact(signal)) if without_dc and len(signal) else 0.0
    levels, per_chunk = np.empty(len(signal) // length), max(_CHUNK // length, 1)
    for start in range(0, len(levels), per_chunk):
        count = min(per_chunk, len(levels) - start)
        chunk = signal[start * length : (start + count) * length].astype(_exact(signal)) - offset
        rows = chunk.reshape(count, -1)
        levels[start : start + count] = np.einsum("ps,ps->p", rows, rows.conj()).real / rows.shape[1]
    return levels


def real_parts(rows: np.ndarray) -> np.ndarray:
    """Return the rows with each complex value as two real ones."""
    return np.ascontiguousarray(rows, _exact(rows)).view(np.float64)


def sliding_sum(values: np.ndarray, length: int) -> np.ndarray:
    """Return the sum of each row and the ``length - 1`` before it."""
    sums = np.cumsum(values, axis=0)
    sums[length:] -= sums[:-length].copy()
    return sums


def _exact(signal: np.ndarray) -> np.dtype:
    return np.result_type(signal, np.float64)


def _chunks(x: np.ndarray, length: int, past: int) -> Iterator[np.ndarray]:
    """Yield x as whole passages of this length, each chunk behind the ``past`` rows before it."""
    size = max(_CHUNK // length, 1) * length
    for start in range(0, len(x), size):
        first, stop = max(start - past, 0), min(start + size, len(x))
        padding = past - (start - first), (start - stop) % length
        yield np.pad(x[first:stop].astype(_exact(x)), (padding, (0, 0)))


def _tonal_shares(x: np.ndarray, count: int, taps: int) -> np.ndarray:
    """Estimate each passage's largest eigenvalue over its trace: 1 for DC, and 1 / taps for white noise."""
    windows = x.T.reshape(x.shape[1], count, -1, taps)
    transform = np.fft.fft if np.iscomplexobj(x) else np.fft.rfft
    spectra = (np.abs(transform(windows, 2 * taps)) ** 2).sum(axis=2)
    # The columns may all carry one tone, so their peaks add.
    strongest = spectra.max(axis=2).sum(axis=0)
    energies = (np.abs(windows) ** 2).sum(axis=(0, 2, 3))
    return strongest / np.maximum(taps * energies, np.finfo(float).tiny)
