"""The Gaussian inputs of the scenarios."""

import math
from dataclasses import dataclass

import numpy as np

_SETTLING = 4096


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


def gaussian(rng: np.random.Generator, shape: int | tuple[int, ...], *, complex: bool = False) -> np.ndarray:
    """Return white noise of rms 1. A complex value's two parts share that power evenly."""
    if not complex:
        return rng.standard_normal(shape)
    return (rng.standard_normal(shape) + 1j * rng.standard_normal(shape)) / math.sqrt(2)
