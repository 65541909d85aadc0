"""How two recordings line up in time: the lag between them, and the drift between their clocks."""

import numpy as np
from scipy import fft

from golden.spec import LIMITS
from synth.analysis.correlation import convolve, correlate, delayed, whitener

MAX_DRIFT = 1e-3
_WHITENING_ORDER = 32
_WHITENING_FLOOR = 1e-4
"""Bands more than 40 dB under the reference's power hold mostly noise, and are not lifted."""
_DISTINCT_PEAK = 6.0
"""In standard deviations. The largest of a million Gaussian values is about 5."""
_ALIAS_SHARE = 0.5
_PERIODIC = 0.8
"""A signal repeats if it has this correlation with itself, after having had a negative one."""
_DRIFT_BLOCKS = 64


def whiten(x: np.ndarray, d: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Filter both so that ``x`` is nearly white. Their correlation is then the impulse response."""
    autocorrelation = correlate(x, x, 0, min(_WHITENING_ORDER, len(x) // 8))
    autocorrelation[0] *= 1 + _WHITENING_FLOOR
    taps = whitener(autocorrelation)
    # The filter's start-up is a click common to both, which would pass for a lag of zero.
    return convolve(x, taps)[len(taps) : len(x)], convolve(d, taps)[len(taps) : len(d)]


def find_lag(x: np.ndarray, d: np.ndarray, unwhitened: np.ndarray) -> int | None:
    """Return by how many samples the response's peak in ``d`` follows ``x``, given whitened signals.

    It is negative if the reference is late, and None if no lag stands out, as with a tone.
    """
    reach = min(len(x) // 2, int(LIMITS["x_delay"][1]))
    response = correlate(d, x, -reach, reach)
    # Speech comes in bursts, so chance correlation is larger at the lags at which bursts coincide.
    variance = correlate(d**2, x**2, -reach, reach)
    peak = int(np.argmax(np.abs(response)))
    spread = max(np.sqrt(max(variance[peak], 0.0)), np.median(np.abs(response)) / 0.6745)
    if abs(response[peak]) <= _DISTINCT_PEAK * spread:
        return None
    return min(
        (alias - reach for alias in _aliases(unwhitened, np.abs(response), peak)),
        key=lambda n: max(n, -2 * n),
    )


def _aliases(x: np.ndarray, response: np.ndarray, peak: int) -> list[int]:
    """Return the peak and its repeats. If ``x`` is periodic, as a pulse is, any may be the tallest."""
    repeats = correlate(x, x, 0, len(response) - 1)
    is_period = (repeats >= _PERIODIC * repeats[0]) & (np.minimum.accumulate(repeats) < 0)
    is_summit = (response >= np.roll(response, 1)) & (response >= np.roll(response, -1))
    tall = np.flatnonzero(is_summit & (response >= _ALIAS_SHARE * response[peak]))
    return [peak, *tall[is_period[np.abs(tall - peak)]].tolist()]


def find_drift(x: np.ndarray, d: np.ndarray, lag: int) -> float:
    """Return the growth of the lag per sample that best explains the whitened signals.

    A lag that grows turns the cross-spectrum's phase from block to block, at a rate proportional to
    frequency. The drift is the rate at which the blocks add up most strongly.
    """
    block = len(x) // _DRIFT_BLOCKS
    if block < 16:
        return 0.0
    window = np.hanning(2 * block)

    def spectra(signal: np.ndarray) -> np.ndarray:
        frames = np.lib.stride_tricks.sliding_window_view(signal, 2 * block)[::block]
        return fft.rfft(frames * window)

    responses = fft.irfft(spectra(d) * spectra(delayed(x, lag)).conj())
    reach = min(block // 2, 64 + int(MAX_DRIFT * len(x)))
    cross = fft.rfft(responses[:, np.arange(-reach, reach)])
    bins = 32 * _DRIFT_BLOCKS
    # A row for each frequency, and a column for each rate, from none to a whole turn a block.
    strength = np.pad(np.abs(fft.fft(cross.T, bins)) ** 2, ((0, 0), (0, 1)), "wrap")
    turns = np.linspace(0, 1, bins + 1)

    def strongest(drifts: np.ndarray) -> float:
        total = sum(
            np.interp(-frequency * block * drifts % 1, turns, row)
            for frequency, row in zip(fft.rfftfreq(2 * reach), strength, strict=True)
        )
        return float(drifts[np.argmax(total)])

    one_sample = 1 / len(x)
    coarse = strongest(np.arange(-MAX_DRIFT, MAX_DRIFT, one_sample / 2))
    return strongest(coarse + one_sample * np.linspace(-0.5, 0.5, 101))


def stretch(x: np.ndarray, drift: float) -> np.ndarray:
    """Return ``x`` with a delay that is zero at its middle and grows by ``drift`` each sample."""
    from scipy import ndimage  # Few recordings drift, and the others need not pay for this import.

    oversampled = 2 * fft.irfft(fft.rfft(x), 2 * len(x))
    times = np.arange(len(x))
    return ndimage.map_coordinates(oversampled, [2 * (times - drift * (times - len(x) / 2))], order=5)
