"""System identification: ``d`` is a known plant applied to Gaussian ``x``, plus noise."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from golden.scenarios.processes import WHITE, Process, gaussian
from golden.spec import RequestError, Spec
from golden.theory.conditions import NOMINAL_INPUT_RMS, NOMINAL_NOISE_RMS, Conditions
from golden.theory.forecast import forecast

Seed = int | Sequence[int]

_CHECKPOINTS = 128
_DRIFT_BLOCK = 256
_RECORD = 1 << 18
_SHORTEST_RUN, _LONGEST_RUN = 20_000, 100_000
_TIME_CONSTANTS = 16
"""The first half of a run this long takes the error down by 35 dB, to the noise."""


class Shape(NamedTuple):
    """What the signals of a run must follow of a Spec."""

    taps: int
    references: int = 1
    complex: bool = False
    decimation: int = 1
    constellation: str | None = None
    level: float | None = None
    sample_rate: float | None = None

    @classmethod
    def of(cls, spec: Spec, sample_rate: float | None = None) -> Shape:
        return cls(
            spec.taps,
            spec.references,
            spec.complex,
            spec.decimation,
            spec.constellation,
            spec.level,
            sample_rate,
        )


class Signals(NamedTuple):
    """One run. ``path[k]`` is the plant after ``checkpoints[k]`` samples, and ``plant`` the last of them.

    A plant has the shape of the weights. Where no weights are the true ones, all three are empty.
    """

    x: np.ndarray
    d: np.ndarray
    plant: np.ndarray
    checkpoints: np.ndarray
    path: np.ndarray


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


@dataclass(frozen=True)
class Scenario:
    """``d = h'x + noise``. Each sample, every tap of h is scaled by ``retention`` and drifts.

    References are independent. The rms of a complex signal is that of both parts together.
    """

    description: str = ""
    process: Process = WHITE
    make_plant: Callable[[np.random.Generator, int], np.ndarray] = random_plant
    plant_norm: float = 0.5
    input_rms: float = NOMINAL_INPUT_RMS
    noise_rms: float = NOMINAL_NOISE_RMS
    drift_rms: float = 0.0
    retention: float = 1.0

    @property
    def has_own_input(self) -> bool:
        """Whether the input is other than white noise, so that tuning should be shown it."""
        return self.process != WHITE

    def generate(self, taps: int, samples: int | None = None, seed: Seed = 0) -> Signals:
        """Return the signals for a real filter of ``taps``. The same arguments give the same signals."""
        return self._run(Shape(taps), samples, seed)

    def for_spec(
        self, spec: Spec, samples: int | None = None, seed: Seed = 0, sample_rate: float | None = None
    ) -> Signals:
        """Return the signals in the shape that this filter takes."""
        samples = self.length(spec, sample_rate) if samples is None else samples
        return self._run(Shape.of(spec, sample_rate), samples, seed)

    def length(self, spec: Spec, sample_rate: float | None = None) -> int:
        """Return the number of samples of d in a run of this filter: more than usual if it is slow."""
        usual = self._usual_length(Shape.of(spec, sample_rate))
        decays = None if self.has_own_input else forecast(spec, Conditions(self.input_rms)).decays
        if decays is None or decays.min() * usual > _TIME_CONSTANTS / 1.2:
            return usual
        return int(round(_TIME_CONSTANTS / max(decays.min(), _TIME_CONSTANTS / _LONGEST_RUN), -3))

    def conditions(self, spec: Spec | None = None) -> Conditions:
        """Return what the theory needs to know of this scenario, for a real filter or for ``spec``."""
        shape = Shape.of(spec) if spec else Shape(1)
        record = self._input(np.random.default_rng(0), shape, _RECORD) if self.has_own_input else None
        return Conditions(self.input_rms, self.noise_rms, self.drift_rms, self.retention, record)

    def _usual_length(self, shape: Shape) -> int:
        return default_samples(shape.taps * shape.references)

    def _run(self, shape: Shape, samples: int | None, seed: Seed) -> Signals:
        samples = self._usual_length(shape) if samples is None else samples
        if shape.taps < 1 or samples < 1 or np.min(seed) < 0:
            raise RequestError("a scenario needs at least one tap and one sample, and a seed of 0 or more")
        return self._signals(shape, samples, seed)

    def _signals(self, shape: Shape, samples: int, seed: Seed) -> Signals:
        if shape.constellation:
            raise RequestError("this scenario sends no symbols: for an equaliser use --scenario multipath")
        plant_rng, input_rng, noise_rng, drift_rng = np.random.default_rng(seed).spawn(4)
        plant, x = self._plant(plant_rng, shape), self._input(input_rng, shape, samples)
        columns, checkpoints = x.reshape(len(x), -1), checkpoints_of(samples)
        if self.drift_rms:
            d, path = self._drifting_response(drift_rng, shape, columns, plant, checkpoints)
        else:
            echo = sum(np.convolve(column, h)[: len(x)] for column, h in zip(columns.T, plant, strict=True))
            d = np.asarray(echo)[shape.decimation - 1 :: shape.decimation]
            path = np.broadcast_to(plant, (len(checkpoints), *plant.shape))
        d = d + self.noise_rms * gaussian(noise_rng, samples, complex=shape.complex)
        path = path if shape.references > 1 else path[:, 0]
        return Signals(x, d, path[-1].copy(), checkpoints, path)

    def _plant(self, rng: np.random.Generator, shape: Shape) -> np.ndarray:
        """Return a row for each reference."""
        plant = np.array([self.make_plant(rng, shape.taps) for _ in range(shape.references)])
        if shape.complex:
            plant = plant * np.exp(2j * np.pi * rng.random(plant.shape))
        return self.plant_norm / math.sqrt(shape.references) * plant

    def _input(self, rng: np.random.Generator, shape: Shape, samples: int) -> np.ndarray:
        def part(rms: float) -> np.ndarray:
            return self.process.generate(rng, samples * shape.decimation, rms)

        def reference() -> np.ndarray:
            part_rms = self.input_rms / math.sqrt(2)
            return part(part_rms) + 1j * part(part_rms) if shape.complex else part(self.input_rms)

        return (
            np.stack([reference() for _ in range(shape.references)], 1)
            if shape.references > 1
            else reference()
        )

    def _drifting_response(
        self,
        rng: np.random.Generator,
        shape: Shape,
        x: np.ndarray,
        plant: np.ndarray,
        checkpoints: np.ndarray,
    ) -> tuple[np.ndarray, np.ndarray]:
        """Filter ``x`` while ``h <- retention h + drift``; return the output and h at each checkpoint."""
        windows = sliding_window_view(np.pad(x, ((shape.taps - 1, 0), (0, 0))), shape.taps, axis=0)
        regressors = windows[shape.decimation - 1 :: shape.decimation, :, ::-1]
        output = np.empty(len(regressors), plant.dtype)
        path = np.empty((len(checkpoints), *plant.shape), plant.dtype)
        for start in range(0, len(output), _DRIFT_BLOCK):
            block = regressors[start : start + _DRIFT_BLOCK]
            decay = self.retention ** np.arange(1, len(block) + 1)[:, None, None]
            moves = gaussian(rng, block.shape, complex=shape.complex) * (self.drift_rms / decay)
            after = decay * (plant + np.cumsum(moves, axis=0))
            output[start] = np.dot(plant.ravel(), block[0].ravel())
            output[start + 1 : start + len(block)] = np.einsum("nrt,nrt->n", after[:-1], block[1:])
            inside = (checkpoints > start) & (checkpoints <= start + len(block))
            path[inside] = after[checkpoints[inside] - start - 1]
            plant = after[-1]
        return output, path


def default_samples(taps: int) -> int:
    """Return a length in which the default tuning converges, short of the very longest filters."""
    return min(max(_SHORTEST_RUN, 48 * taps), _LONGEST_RUN)


def checkpoints_of(samples: int) -> np.ndarray:
    """Return the evenly spaced counts of samples after which a run records its plant."""
    return np.unique(np.ceil(np.linspace(0, samples, _CHECKPOINTS + 1)[1:]).astype(np.int64))
