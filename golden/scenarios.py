"""Seeded system-identification experiments, and the inputs and plants that they are built from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from golden.spec import RequestError
from golden.theory.conditions import NOMINAL_INPUT_RMS, NOMINAL_NOISE_RMS, Conditions

Seed = int | Sequence[int]

_CHECKPOINTS = 128
_SETTLING = 4096
_DRIFT_BLOCK = 256
_RECORD = 1 << 18


@dataclass(frozen=True)
class Process:
    """Gaussian noise through ``numerator / denominator``: white, AR or ARMA."""

    numerator: tuple[float, ...] = (1.0,)
    denominator: tuple[float, ...] = (1.0,)

    @property
    def gain(self) -> float:
        """The rms of the process when the noise that drives it has an rms of 1."""
        return float(np.sqrt(np.sum(np.fft.irfft(self._response(_SETTLING)) ** 2)))

    def generate(self, rng: np.random.Generator, samples: int, rms: float) -> np.ndarray:
        """Return a stretch that is stationary from its first sample."""
        if self == WHITE:
            return rng.normal(0, rms, samples)
        # Circular filtering has no start-up transient; the surplus keeps the two ends unrelated.
        length = (samples // _SETTLING + 2) * _SETTLING
        spectrum = np.fft.rfft(rng.normal(0, rms / self.gain, length))
        return np.fft.irfft(spectrum * self._response(length))[:samples]

    def _response(self, length: int) -> np.ndarray:
        return np.fft.rfft(self.numerator, length) / np.fft.rfft(self.denominator, length)


def autoregressive(pole: float) -> Process:
    """Return ``x[n] = pole x[n-1] + noise``."""
    return Process(denominator=(1.0, -pole))


WHITE = Process()
ARMA = Process((1.0, 0.5), (1.0, -1.2, 0.5))


def random_plant(rng: np.random.Generator, taps: int) -> np.ndarray:
    """Return a response of unit norm whose taps are all alike."""
    plant = rng.standard_normal(taps)
    return plant / np.linalg.norm(plant)


def sparse_plant(rng: np.random.Generator, taps: int) -> np.ndarray:
    """Return a response of unit norm in which one tap in eight is not zero."""
    active = rng.choice(taps, max(1, taps // 8), replace=False)
    plant = np.zeros(taps)
    plant[active] = random_plant(rng, len(active))
    return plant


def drifting_response(
    rng: np.random.Generator,
    x: np.ndarray,
    plant: np.ndarray,
    checkpoints: np.ndarray,
    drift_rms: float,
    retention: float = 1.0,
) -> tuple[np.ndarray, np.ndarray]:
    """Filter ``x`` while ``h <- retention h + noise``; return the output and h at each checkpoint."""
    taps = len(plant)
    regressors = sliding_window_view(np.concatenate([np.zeros(taps - 1), x]), taps)[:, ::-1]
    output, path = np.empty(len(x)), np.empty((len(checkpoints), taps))
    for start in range(0, len(x), _DRIFT_BLOCK):
        block = regressors[start : start + _DRIFT_BLOCK]
        decay = retention ** np.arange(1, len(block) + 1)[:, None]
        after = decay * (plant + np.cumsum(rng.standard_normal(block.shape) * (drift_rms / decay), axis=0))
        output[start] = plant @ block[0]
        output[start + 1 : start + len(block)] = np.einsum("nt,nt->n", after[:-1], block[1:])
        inside = (checkpoints > start) & (checkpoints <= start + len(block))
        path[inside] = after[checkpoints[inside] - start - 1]
        plant = after[-1]
    return output, path


class Signals(NamedTuple):
    """One run. ``path[k]`` is the plant after ``checkpoints[k]`` samples, and ``plant`` the last of them."""

    x: np.ndarray
    d: np.ndarray
    plant: np.ndarray
    checkpoints: np.ndarray
    path: np.ndarray


@dataclass(frozen=True)
class Scenario:
    """``d = h'x + noise``. Each sample, every tap of h is scaled by ``retention`` and drifts."""

    description: str = ""
    process: Process = WHITE
    make_plant: Callable[[np.random.Generator, int], np.ndarray] = random_plant
    plant_norm: float = 0.5
    input_rms: float = NOMINAL_INPUT_RMS
    noise_rms: float = NOMINAL_NOISE_RMS
    drift_rms: float = 0.0
    retention: float = 1.0

    def conditions(self) -> Conditions:
        """Return what the theory needs to know of this scenario."""
        rng = np.random.default_rng(0)
        record = None if self.process == WHITE else self.process.generate(rng, _RECORD, self.input_rms)
        return Conditions(self.input_rms, self.noise_rms, self.drift_rms, self.retention, record)

    def generate(self, taps: int, samples: int | None = None, seed: Seed = 0) -> Signals:
        """Return the signals for a plant of ``taps``. The same arguments give the same signals."""
        samples = default_samples(taps) if samples is None else samples
        if taps < 1 or samples < 1 or np.min(seed) < 0:
            raise RequestError("a scenario needs at least one tap and one sample, and a seed of 0 or more")
        plant_rng, input_rng, noise_rng, drift_rng = np.random.default_rng(seed).spawn(4)
        plant = self.plant_norm * self.make_plant(plant_rng, taps)
        x = self.process.generate(input_rng, samples, self.input_rms)
        checkpoints = np.unique(np.ceil(np.linspace(0, samples, _CHECKPOINTS + 1)[1:]).astype(np.int64))
        if self.drift_rms:
            d, path = drifting_response(drift_rng, x, plant, checkpoints, self.drift_rms, self.retention)
        else:
            d, path = np.convolve(x, plant)[:samples], np.broadcast_to(plant, (len(checkpoints), taps))
        d += noise_rng.normal(0, self.noise_rms, samples)
        return Signals(x, d, path[-1].copy(), checkpoints, path)


def default_samples(taps: int) -> int:
    """Return a length in which the default tuning converges, short of the very longest filters."""
    return min(max(20_000, 48 * taps), 100_000)


SCENARIOS: dict[str, Scenario] = {
    "white": Scenario("white noise through a fixed random plant"),
    "ar": Scenario("AR(1) noise with a pole at 0.95 through a fixed random plant", autoregressive(0.95)),
    "arma": Scenario("ARMA(2,1) noise through a fixed random plant", ARMA),
    "sparse": Scenario("white noise through a plant with one tap in eight active", make_plant=sparse_plant),
    "drift": Scenario("white noise through a plant whose taps take a random walk", drift_rms=5e-5),
}
DEFAULT_SCENARIO = "white"
