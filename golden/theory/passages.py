"""A recording cut into short passages, to find its level and the passage that limits the step."""

from collections.abc import Iterator

import numpy as np

from golden.spec import Spec
from golden.theory import clipper

_CHUNK = 1 << 18
_SHORTEST_PASSAGE = 256
_PAUSE = 0.01
"""A passage whose power is under this share of the mean is a pause."""

_QUIET = 0.25
_STEADY_PASSAGES = 32
_CLIPPING_ALLOWANCE = {"lms": 3.0, "rls": 2.0}
"""A clipped update points away from the input, so on real signals it can diverge this much sooner."""


def active_rms(signal: np.ndarray, *, without_dc: bool = False) -> float:
    """Return the rms outside pauses, so that long silences do not dilute it."""
    # A length that nearly divides the signal's, so that the end of a short one counts too.
    length = len(signal) // (len(signal) // _SHORTEST_PASSAGE + 1)
    levels = powers(signal, max(length, 1), without_dc)
    return float(np.sqrt(levels[levels > _PAUSE * levels.mean()].mean())) if levels.any() else 0.0


def quietest_steady_rms(signal: np.ndarray, *, without_dc: bool = False) -> float:
    """Return the rms of the quietest long stretch of even level that is not a pause, or infinity."""
    levels = powers(signal, _SHORTEST_PASSAGE, without_dc)
    stretches = levels[: len(levels) // _STEADY_PASSAGES * _STEADY_PASSAGES].reshape(-1, _STEADY_PASSAGES)
    least, most = stretches.min(axis=1), stretches.max(axis=1)
    steady = (least > _QUIET * most) & (least > _PAUSE * levels.sum() / max(len(levels), 1))
    return float(np.sqrt(stretches[steady].mean(axis=1).min(initial=np.inf)))


def noise_share(spec: Spec, x: np.ndarray, d: np.ndarray) -> float:
    """Return the share of d's power that stays when x falls quiet, or 0 if x hardly ever does."""
    d = d[spec.x_delay :]
    samples, length = min(len(x), len(d)), max(spec.taps, 16)
    heard, wanted = (powers(signal[:samples], length, spec.dc_block) for signal in (x, d))
    # An echo reaches one passage past its cause.
    quiet = np.flatnonzero(np.maximum(heard[1:], heard[:-1]) < _QUIET * heard.sum() / max(len(heard), 1)) + 1
    if len(quiet) <= len(heard) // 20 or not wanted.any():
        return 0.0
    return float(np.clip(wanted[quiet].mean() / wanted.mean() - heard[quiet].mean() / heard.mean(), 0, 1))


def max_step(spec: Spec, x: np.ndarray, *, gaussian: bool = False) -> float:
    """Return a step that is stable on the loudest and most coloured passage of ``x``. Derived.

    An update changes the error on its own input by ``step g'x``, so it overshoots once that passes 2.
    This is ``lms.safe_step`` with the passage's peak ``g'x`` in place of the mean, and the passage's colour.
    For clipped RLS the step is the gain times P.
    """
    allowance = _CLIPPING_ALLOWANCE[spec.kind.family] if spec.kind.ternary and not gaussian else 1.0
    worst = 0.0
    for passages, loads in _passages(spec, x):
        load = loads.max(axis=1)
        share = _strongest_share(passages, spec.taps) if spec.delay else 0.0
        if spec.kind.normalised and spec.kind.family != "rls":
            load = load / (load + (spec.regularization or np.finfo(float).tiny))
        worst = max(worst, float(np.max(load * (allowance + 2 * spec.delay * share))))
    return 2 / worst if worst else np.inf


def powers(signal: np.ndarray, length: int, without_dc: bool) -> np.ndarray:
    """Return the power of each whole passage of this length."""
    mean = float(np.mean(signal, dtype=np.float64)) if without_dc and len(signal) else 0.0
    rows = signal[: len(signal) // length * length].reshape(-1, length)
    levels, span = np.empty(len(rows)), _CHUNK // length
    for start in range(0, len(rows), span):
        chunk = rows[start : start + span].astype(np.float64) - mean
        levels[start : start + span] = np.einsum("ps,ps->p", chunk, chunk) / length
    return levels


def sliding_sum(values: np.ndarray, length: int) -> np.ndarray:
    """Return the sum of each value and the ``length - 1`` before it."""
    sums = np.cumsum(values)
    sums[length:] -= sums[:-length].copy()
    return sums


def direction(spec: Spec, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return ``x``, its clip or its sign, and the factor that normalisation puts on each sample's step."""
    magnitudes, threshold = np.abs(x), np.asarray(spec.threshold or 0.0)
    if spec.kind.direction == "clip" and spec.threshold is None:
        threshold = clipper.TRACKING_THRESHOLD * sliding_sum(magnitudes, spec.taps) / spec.taps
    g = np.sign(x) * (magnitudes > threshold) if spec.kind.ternary else x
    if not spec.kind.normalised or spec.kind.family == "rls":
        return g, np.ones(len(x))
    divisors = sliding_sum(g * x, spec.taps) + (spec.regularization or 0.0)
    return g, np.divide(1, divisors, out=np.zeros(len(x)), where=divisors > 0)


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
        yield chunk[taps:].reshape(-1, length), sliding_sum(products, taps)[taps:].reshape(-1, length)


def _strongest_share(passages: np.ndarray, taps: int) -> np.ndarray:
    """Estimate each passage's largest eigenvalue over its trace: 1 for DC, and 1 / taps for white noise."""
    spectra = np.fft.rfft(passages.reshape(len(passages), -1, taps), 2 * taps)
    peaks = (spectra.real**2 + spectra.imag**2).sum(axis=1).max(axis=1)
    return peaks / np.maximum(taps * np.einsum("ps,ps->p", passages, passages), np.finfo(float).tiny)
