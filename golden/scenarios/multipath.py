"""Symbols through a channel of several paths, for an equaliser."""

import math
from dataclasses import dataclass

import numpy as np

from golden.constellations import CONSTELLATIONS
from golden.scenarios.identification import Scenario, Seed, Shape, Signals
from golden.scenarios.processes import gaussian
from golden.spec import RequestError

_ECHO_DELAYS = (-1.0, 1.1, 2.2)
"""Of each path but the main one, in symbols."""

_MAIN_DELAY = 4
"""In symbols. It leaves room for the early echo and for the rise of its pulse."""

_ROLL_OFF = 0.35
_CHANNEL_SYMBOLS = 10
_RUN_SYMBOLS = 40_000


@dataclass(frozen=True)
class MultipathScenario(Scenario):
    """``d`` holds random symbols as they were sent, and ``x`` is what arrives through raised-cosine pulses.

    If it ``drifts``, each echo turns into its opposite over 40,000 symbols, and the main path of a complex
    channel turns by a quarter. The noise is in ``x``. Both levels are those of each part of a complex value.
    """

    input_rms: float = 0.25
    noise_rms: float = 0.25 * 10 ** (-32 / 20)
    echo_gains: tuple[float, float, float] = (0.12, 0.35, 0.15)
    drifts: bool = True

    @property
    def has_own_input(self) -> bool:
        return True

    def generate(self, taps: int, samples: int | None = None, seed: Seed = 0) -> Signals:
        """Return PAM4 at one sample a symbol."""
        return self._run(Shape(taps, constellation="pam4", level=0.5), samples, seed)

    def _usual_length(self, shape: Shape) -> int:
        return _RUN_SYMBOLS

    def _signals(self, shape: Shape, samples: int, seed: Seed) -> Signals:
        x, symbols = self._transmission(np.random.default_rng(seed), shape, samples)
        return Signals(x, symbols, np.zeros(0), np.zeros(0, np.int64), np.zeros((0, shape.taps)))

    def _input(self, rng: np.random.Generator, shape: Shape, samples: int) -> np.ndarray:
        return self._transmission(rng, shape, samples)[0]

    def _transmission(
        self, rng: np.random.Generator, shape: Shape, samples: int
    ) -> tuple[np.ndarray, np.ndarray]:
        if not (shape.constellation and shape.level):
            raise RequestError("this scenario is for an equaliser: give --constellation")
        channel_rng, symbol_rng, noise_rng = rng.spawn(3)
        points = np.array(CONSTELLATIONS[shape.constellation].points(shape.level))
        symbols = symbol_rng.choice(points, samples)
        impulses = np.kron(symbols, np.eye(shape.decimation)[0])
        progress = np.arange(len(impulses)) / (shape.decimation * _RUN_SYMBOLS) * self.drifts

        x = np.zeros_like(impulses)
        for delay, gain in zip((0.0, *_ECHO_DELAYS), (1.0, *self.echo_gains), strict=True):
            pulse = _pulse(_MAIN_DELAY + delay, shape.decimation)
            arriving = np.convolve(impulses, pulse)[: len(impulses)]
            if shape.complex:
                turn = 0.5 if delay else 0.25
                x += gain * np.exp(2j * np.pi * (channel_rng.random() + turn * progress)) * arriving
            else:
                x += (
                    gain * (channel_rng.choice([-1, 1]) * np.cos(np.pi * progress) if delay else 1) * arriving
                )

        root_parts = math.sqrt(2 if shape.complex else 1)
        channel_norm = math.hypot(1, *self.echo_gains)
        x *= root_parts * self.input_rms / (channel_norm * np.std(points))
        return x + root_parts * self.noise_rms * gaussian(noise_rng, len(x), complex=shape.complex), symbols


def _pulse(delay: float, samples_per_symbol: int) -> np.ndarray:
    """Return a raised-cosine pulse that peaks this many symbols after its start."""
    time = np.arange(_CHANNEL_SYMBOLS * samples_per_symbol) / samples_per_symbol - delay
    # This form of the roll-off has no point at which it divides by zero.
    taper = np.pi / 4 * (np.sinc(_ROLL_OFF * time + 0.5) + np.sinc(_ROLL_OFF * time - 0.5))
    return np.sinc(time) * taper
