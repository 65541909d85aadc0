"""What tuning knows of an equaliser's signals, and the defaults that only an equaliser has."""

import math
from typing import Any

import numpy as np

from golden.constellations import CONSTELLATIONS
from golden.factors import ceil_log2
from golden.spec import LIMITS, Spec
from golden.theory import passages
from golden.theory.passages import Load, Passages
from golden.tuning.evidence import Evidence

_ASSUMED_SHARE_OF_LEVEL = 0.5
_ASSUMED_COLOUR = 3.0
"""The peak of a usable channel's spectrum over its mean, at one sample a symbol."""

_PEAK_WEIGHT = 2.0
"""The largest weight that inverts a usable channel, over the gain that restores the symbols' level."""

_STRETCH = 4096
_STRETCHES = 16
_ABOVE_CHANCE = 4.0
_SIGNIFICANT_PATH = 0.05


class EqualiserEvidence(Evidence):
    """A receiver's input is like steady noise, and a gain control holds its level.

    Without ``x``, each of its parts is taken to have half the rms of the outermost point.
    """

    assumed_signals = "symbols through a channel of a few paths"
    steady = True
    noise_share = 0.2

    def __init__(
        self, spec: Spec, x: np.ndarray | None, d: np.ndarray | None, assumed_rms: float | None
    ) -> None:
        usual_rms = _ASSUMED_SHARE_OF_LEVEL * (spec.level or 0.0) * math.sqrt(spec.parts)
        super().__init__(spec, x, d, assumed_rms or usual_rms)
        points = CONSTELLATIONS[str(spec.constellation)].points(spec.level or 0.0)
        self.desired_rms = self.active_desired_rms = float(np.std(points))

    @property
    def misadjustment(self) -> float:
        """A blind error is noisy, so aim low; but a long filter must still converge while it is trained."""
        return float(np.clip(self._spec.taps / 640, 0.05, 0.1))

    @property
    def headroom(self) -> float:
        return 2.0

    def passages(self, load: Load, gain: float) -> Passages:
        spec = self._spec
        if self.x is not None:
            return passages.measure_steady(spec, self.x, load, gain)
        tonal_share = min(_ASSUMED_COLOUR * spec.decimation / spec.taps, 1)
        mean_load = spec.taps * spec.parts * (gain * self.part_rms) ** load
        return Passages(np.array([mean_load]), np.array([tonal_share]))


def defaults(spec: Spec, evidence: Evidence, given: dict[str, Any], *, blind: bool) -> dict[str, Any]:
    """Return the options with the equaliser's own defaults added."""
    chosen: dict[str, Any] = {"d_delay": _centring_delay(spec, evidence)}
    if blind:
        chosen["initial_tap"] = (spec.taps - 1) // 2
    if "weight_range" not in given:
        # A weak x calls for larger weights and none finer, so the multipliers need not grow.
        chosen |= {"weight_range": _weight_range(spec, evidence), "coefficient_width": spec.coefficient_width}
    return chosen | given


def _weight_range(spec: Spec, evidence: Evidence) -> int:
    gain = evidence.desired_rms / evidence.input_rms
    widest = min(int(LIMITS["weight_range"][1]), 2 ** (spec.coefficient_width // 2))
    return int(np.clip(2.0 ** ceil_log2(_PEAK_WEIGHT * gain), spec.weight_range, widest))


def _centring_delay(spec: Spec, evidence: Evidence) -> int:
    """Return the delay of d that has a symbol arrive at the middle tap just as it is wanted."""
    arrival = float(spec.x_delay)
    if evidence.x is not None and evidence.d is not None:
        arrival += _channel_delay(passages.columns(spec, evidence.x), evidence.d, passages.span(spec))
    return int(np.clip(round(arrival) + (passages.span(spec) - 1) // 2, *LIMITS["d_delay"]))


def _channel_delay(x: np.ndarray, d: np.ndarray, span: int) -> float:
    """Return the mean delay of the channel's energy in symbols, or 0 if x shows no trace of d."""
    samples = min(len(x), len(d))
    if not samples:
        return 0.0
    starts = range(0, samples, max(_STRETCH, samples // _STRETCHES))
    # Stretch by stretch, because a drifting path cancels itself in one long correlation.
    energies = np.zeros(2 * _STRETCH)
    for stretch in (slice(start, start + _STRETCH) for start in starts):
        received, sent = (np.fft.fft(s[stretch].T - s[stretch].mean(), 2 * _STRETCH) for s in (x, d))
        energies += (np.abs(np.fft.ifft(received * sent.conj())) ** 2).sum(axis=0)
    delays = np.fft.fftfreq(len(energies), 1 / len(energies))
    chance = energies.sum() / min(samples, _STRETCH)
    if not energies.max() > _ABOVE_CHANCE * np.log(samples + 1) * chance:
        return 0.0
    near = np.abs(delays - delays[energies.argmax()]) <= span
    paths = near & (energies > _SIGNIFICANT_PATH * energies.max())
    return float(np.average(delays[paths], weights=energies[paths]))
