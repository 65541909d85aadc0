"""A recording cut into short passages, to find its level and the passage that limits the step."""

from collections.abc import Iterator

import numpy as np

from golden.spec import RequestError, Spec

_CHUNK = 1 << 18
_SHORTEST_PASSAGE = 256
_PAUSE = 0.01
"""A passage whose power is under this share of the mean is a pause."""


def active_rms(signal: np.ndarray, *, without_dc: bool = False) -> float:
    """Return the rms outside pauses, so that long silences do not dilute it."""
    mean = float(np.mean(signal, dtype=np.float64)) if without_dc and len(signal) else 0.0
    length = max(1, min(_SHORTEST_PASSAGE, len(signal)))
    sums = [np.zeros(0)]
    for start in range(0, len(signal), _CHUNK):
        chunk = np.asarray(signal[start : start + _CHUNK], dtype=np.float64) - mean
        sums.append(np.add.reduceat(chunk * chunk, np.arange(0, len(chunk), length)))
    powers = np.concatenate(sums) / length
    if not np.isfinite(powers).all():
        raise RequestError("the signals hold a value that is not a finite number")
    return float(np.sqrt(powers[powers > _PAUSE * powers.mean()].mean())) if powers.any() else 0.0


def max_step(spec: Spec, x: np.ndarray) -> float:
    """Return a step that is stable on the loudest and most coloured passage of ``x``. Derived.

    An update changes the error on its own input by ``step g'x``, so it overshoots once that passes 2.
    This is ``lms.safe_step`` with the passage's peak ``g'x`` in place of the mean, and the passage's colour.
    For clipped RLS the step is the gain times P.
    """
    worst = 0.0
    for passages, loads in _passages(spec, x):
        load = loads.max(axis=1)
        if spec.kind.normalised and spec.kind.family != "rls":
            load = load / (load + (spec.regularization or np.finfo(float).tiny))
        if spec.delay:
            load = load * (1 + 2 * spec.delay * _strongest_share(passages, spec.taps))
        worst = max(worst, float(load.max()))
    return 2 / worst if worst else np.inf


def _passages(spec: Spec, x: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield x and the sliding ``g'x``, one passage to a row."""
    taps = spec.taps
    length = taps * -(-max(_SHORTEST_PASSAGE, 4 * spec.delay) // taps)
    span = _CHUNK // length * length
    for start in range(0, len(x), span):
        first, stop = max(start - taps, 0), min(start + span, len(x))
        padding = taps - (start - first), (start - stop) % length
        chunk = np.pad(np.asarray(x[first:stop], dtype=np.float64), padding)
        products = np.abs(chunk)
        products *= (products > (spec.threshold or 0.0)) if spec.kind.ternary else products
        sums = np.cumsum(products)
        yield chunk[taps:].reshape(-1, length), (sums[taps:] - sums[:-taps]).reshape(-1, length)


def _strongest_share(passages: np.ndarray, taps: int) -> np.ndarray:
    """Estimate each passage's largest eigenvalue over its trace: 1 for DC, and 1 / taps for white noise."""
    spectra = np.fft.rfft(passages.reshape(len(passages), -1, taps), 2 * taps)
    peaks = (spectra.real**2 + spectra.imag**2).sum(axis=1).max(axis=1)
    return peaks / np.maximum(taps * np.einsum("ps,ps->p", passages, passages), np.finfo(float).tiny)
