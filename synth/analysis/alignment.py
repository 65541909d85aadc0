"""How two recordings line up in time: the lag between them, a jump in it, and the drift of their clocks."""

from dataclasses import dataclass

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
_MEDIAN_DEVIATION = 0.6745
"""The median magnitude of a Gaussian value, in standard deviations."""
_ALIAS_SHARE = 0.5
_PERIODIC = 0.8
"""A signal repeats if it has this correlation with itself, after having had a negative one."""
_DRIFT_BLOCKS = 64
_FINE_BINS = 8
_ENDS = (8, 4, 2)
"""The lag at each end of a recording is sought in these fractions of it, until one stands out."""


@dataclass(frozen=True)
class Jump:
    """At ``sample`` the lag changes from ``before`` to ``after``, as when a buffer is dropped."""

    sample: int
    before: int
    after: int

    def undone(self, x: np.ndarray) -> np.ndarray:
        """Return ``x`` shifted up to the jump, so that the lag is ``after`` throughout."""
        is_before = np.arange(x.shape[-1]) < self.sample - self.after
        return np.where(is_before, delayed(x, self.before - self.after), x)


class Alignment:
    """One reference and ``d``, filtered so that the reference is nearly white.

    Their correlation is then the impulse response. ``lag`` is by how many samples its peak in ``d`` follows
    the reference: negative if the reference is late, and None if no lag stands out, as with a tone.
    """

    def __init__(self, x: np.ndarray, d: np.ndarray) -> None:
        self._coloured = x = x - x.mean()
        autocorrelation = correlate(x, x, 0, min(_WHITENING_ORDER, len(x) // 8))
        autocorrelation[0] *= 1 + _WHITENING_FLOOR
        taps = whitener(autocorrelation)
        # The filter's start-up is a click common to both, which would pass for a lag of zero.
        self._skipped = len(taps)
        self._x, self._d = (convolve(signal, taps)[len(taps) : len(x)] for signal in (x, d - d.mean()))
        self.lag, self.distinctness = self._peak(self._d)

    def jump(self) -> Jump | None:
        """Return a change between the lags at the two ends. Drift shows as one too."""
        before, after = self._lag_at_end(first=True), self._lag_at_end(first=False)
        if before is None or after is None or before == after:
            return None
        evidence = self._agreement(before) - self._agreement(after)
        return Jump(self._skipped + int(np.argmax(np.cumsum(evidence))), before, after)

    def drift(self, lag: int, jump: Jump | None = None) -> float:
        """Return the growth of the lag per sample that best explains the signals, apart from a jump."""
        x = jump.undone(self._x) if jump else self._x
        # Turned to the phase of the response's peak, the real parts of complex signals show the same drift.
        in_phase = x * np.sign(np.vdot(delayed(x, lag), self._d))
        return _find_drift(in_phase.real, self._d.real, lag)

    def _peak(self, d: np.ndarray) -> tuple[int | None, float]:
        """Return the lag if it stands out, and by how many standard deviations it does."""
        reach = min(len(d) // 2, int(LIMITS["x_delay"][1]))
        response = np.abs(correlate(d, self._x, -reach, reach))
        peak = int(np.argmax(response))
        # Speech comes in bursts, so chance correlation is larger at the lags at which bursts coincide.
        variance = np.abs(d) ** 2 @ np.abs(delayed(self._x, peak - reach)) ** 2
        spread = max(np.sqrt(variance), np.median(response) / _MEDIAN_DEVIATION)
        if response[peak] <= _DISTINCT_PEAK * spread:
            return None, 0.0
        lags = [alias - reach for alias in _aliases(self._coloured, response, peak)]
        nearest = min(lags, key=lambda lag: lag if lag >= 0 else -2 * lag)
        return nearest, float(response[peak] / spread)

    def _lag_at_end(self, *, first: bool) -> int | None:
        from_end = np.arange(len(self._d))[:: 1 if first else -1]
        lags = (self._peak(self._d * (from_end < len(self._d) / parts))[0] for parts in _ENDS)
        return next((lag for lag in lags if lag is not None), None)

    def _agreement(self, lag: int) -> np.ndarray:
        """Return what each sample adds to the correlation at this lag."""
        products = self._d * delayed(self._x, lag).conj()
        return (products * np.sign(products.sum()).conjugate()).real


def _aliases(x: np.ndarray, response: np.ndarray, peak: int) -> list[int]:
    """Return the peak and its repeats. If ``x`` is periodic, as a pulse is, any may be the tallest."""
    repeats = correlate(x, x, 0, len(response) - 1).real
    is_period = (repeats >= _PERIODIC * repeats[0]) & (np.minimum.accumulate(repeats) < 0)
    is_summit = (response >= np.roll(response, 1)) & (response >= np.roll(response, -1))
    tall = np.flatnonzero(is_summit & (response >= _ALIAS_SHARE * response[peak]))
    return [peak, *tall[is_period[np.abs(tall - peak)]].tolist()]


def _find_drift(x: np.ndarray, d: np.ndarray, lag: int) -> float:
    """A lag that grows turns the cross-spectrum's phase from block to block, faster at high frequencies.

    The drift is the rate of growth at which the blocks add up most strongly.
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


def find_carrier_offset(x: np.ndarray, d: np.ndarray) -> float:
    """Return by how many cycles a sample the phase of a complex ``d`` turns against that of ``x``."""
    # The product of neighbouring samples does not turn, so it shows the lag even when d does.
    lag = Alignment(x[1:] * x[:-1].conj(), d[1:] * d[:-1].conj()).lag or 0
    size = fft.next_fast_len(_FINE_BINS * len(d))
    spectrum = np.abs(fft.fft(d * delayed(x, lag).conj(), size))
    peak = int(np.argmax(spectrum))
    # A parabola through the peak and its neighbours places it between the bins.
    below, top, above = spectrum[[peak - 1, peak, (peak + 1) % size]]
    between = (above - below) / (2 * (2 * top - below - above) + np.finfo(float).tiny)
    return float(fft.fftfreq(size)[peak] + between / size)


def turned(x: np.ndarray, cycles_a_sample: float) -> np.ndarray:
    return x * np.exp(2j * np.pi * cycles_a_sample * np.arange(x.shape[-1]))


def stretch(x: np.ndarray, drift: float) -> np.ndarray:
    """Return each row of ``x`` with a delay that is zero at its middle and grows by ``drift`` a sample."""
    from scipy import ndimage  # Few recordings drift, and the others need not pay for this import.

    if np.iscomplexobj(x):
        return stretch(x.real, drift) + 1j * stretch(x.imag, drift)
    samples = x.shape[1]
    oversampled = 2 * fft.irfft(fft.rfft(x), 2 * samples)
    times = np.arange(samples) - drift * (np.arange(samples) - samples / 2)
    return np.array([ndimage.map_coordinates(row, [2 * times], order=5) for row in oversampled])
