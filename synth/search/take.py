"""One pair of signals as the converters would deliver it, and how a filter does on it."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

import golden
from golden.formats import Format
from golden.metrics import Meter, Variance, decibels
from golden.spec import Spec
from synth.analysis.correlation import delayed, energy
from synth.analysis.levels import ratio_db
from synth.request.training import Training

_BLOCK = 1 << 16
_BURST_BLOCK = 256
_SHORTEST_WINDOW = 64
_WINDOWS_AN_OCTAVE = 12
_GREATEST_DB = 150.0


class Erle(NamedTuple):
    """The held figure is the one that counts. For an equaliser both are minus the EVM."""

    erle_db: float
    held_erle_db: float


@dataclass(frozen=True)
class Run:
    """``burst_db`` is the most by which ``e`` exceeds both the local and the average level of ``d``."""

    e: np.ndarray
    weights: np.ndarray
    erle_db: float
    held_erle_db: float
    burst_db: float


class Take:
    """The signals, rounded and clipped to ``data_width``. Only an equaliser has a ``training``.

    ``fidelity_db`` is how far that rounding and clipping lie under them, which no filter can pass.
    """

    def __init__(
        self, x: np.ndarray, d: np.ndarray, data_width: int, training: Training | None = None
    ) -> None:
        self.x, self.d = converted(x, data_width), converted(d, data_width)
        self.training, self._last_bit = training, 2.0 ** (1 - data_width)
        self.fidelity_db = min(
            ratio_db(float(exact.var()), energy(exact - rounded) / exact.size)
            for exact, rounded in ((x, self.x), (d, self.d))
        )

    def run(self, spec: Spec) -> Run:
        scorer = _Scorer(spec, len(self.d), self.training)
        e = scorer.error(self.x, self.d, slice(0, len(self.d)))
        return Run(e, scorer.model.weights, *scorer.erle, self._burst_db(delayed(self.d, spec.d_delay), e))

    def _burst_db(self, wanted: np.ndarray, e: np.ndarray) -> float:
        starts = np.arange(0, len(e), min(_BURST_BLOCK, len(e) // 2))
        d_energy, e_energy = (np.add.reduceat(np.abs(signal) ** 2, starts) for signal in (wanted, e))
        envelope = np.maximum(d_energy, max(d_energy.mean(), self._last_bit**2))
        return ratio_db(float(np.max(e_energy / envelope)), 1.0)


def whole_erle(
    spec: Spec, x: np.ndarray, d: np.ndarray, training: Training | None, progress: Callable[[float], None]
) -> Erle:
    """Return what ``Take.run`` would, for a recording of any length and in bounded memory."""
    scorer = _Scorer(spec, len(d), training)
    for start in range(0, len(d), _BLOCK):
        scorer.error(x, d, slice(start, min(start + _BLOCK, len(d))))
        progress(start / len(d))
    return scorer.erle


class _Scorer:
    """Runs a filter from reset over one block after another, and keeps its ERLE."""

    def __init__(self, spec: Spec, samples: int, training: Training | None) -> None:
        self.model = golden.Filter(spec)
        self._meter = Meter(self.model, samples)
        self._half, self._training = samples // 2, training
        self._symbols, self._symbol_errors = Variance(), Variance()

    def error(self, x: np.ndarray, d: np.ndarray, block: slice) -> np.ndarray:
        spec = self.model.spec
        inputs = converted(x[block.start * spec.decimation : block.stop * spec.decimation], spec.data_width)
        desired = converted(d[block], spec.data_width)
        if self._training is None:
            return self._meter.process(inputs, desired).e
        # An equaliser's own e is measured from its decisions, and is small even when they are wrong.
        times = np.arange(block.start, block.stop)
        sent = np.where(times >= spec.d_delay, d[np.maximum(times - spec.d_delay, 0)], 0)
        e = sent - self.model.process(inputs, desired, **self._training.ports(block)).y
        self._symbols.add(sent[times >= self._half])
        self._symbol_errors.add(e[times >= self._half])
        return e

    @property
    def erle(self) -> Erle:
        if self._training:
            figure_db = ratio_db(self._symbols.value, self._symbol_errors.value)
            return Erle(figure_db, figure_db)
        return Erle(_finite(self._meter.erle_db), _finite(self._meter.held_erle_db))


def converted(signal: np.ndarray, data_width: int) -> np.ndarray:
    """Return the signal rounded and clipped as a converter of that width would."""
    if np.iscomplexobj(signal):
        return converted(signal.real, data_width) + 1j * converted(signal.imag, data_width)
    sample = Format(data_width, data_width - 1)
    return sample.decode(sample.encode(signal))


class Windows:
    """Stretches from ``n`` to ``2n`` that follow a filter's convergence. One starts at the ``deadline``."""

    def __init__(self, d: np.ndarray, deadline: int | None) -> None:
        self._d_energy = running = _running_energy(d)
        half = max((len(d) - 1) // 2, 1)
        starts = np.geomspace(1, half, int(_WINDOWS_AN_OCTAVE * math.log2(half)) + 1).round().astype(int)
        self.starts = starts = np.union1d(starts, [min(deadline or 1, half)])
        lengths = np.maximum(starts, _SHORTEST_WINDOW)
        # One that falls in a pause runs on until it holds half of the average energy.
        filled = np.searchsorted(running, running[starts] + lengths * running[-1] / len(d) / 2)
        self._stops = np.minimum(np.maximum(starts + lengths, filled), len(d) - 1)

    def erle_db(self, e: np.ndarray) -> np.ndarray:
        wanted, left = (
            np.maximum(running[self._stops] - running[self.starts], 1e-20)
            for running in (self._d_energy, _running_energy(e))
        )
        return decibels(wanted / left)


def _running_energy(signal: np.ndarray) -> np.ndarray:
    """Leaves out the offset at which the signal settles, which is no echo."""
    return np.cumsum(np.abs(signal - signal[len(signal) // 2 :].mean()) ** 2)


def _finite(erle_db: float) -> float:
    """A perfect filter gets a large figure, and a silent ``d`` none."""
    return float(np.clip(np.nan_to_num(erle_db), -_GREATEST_DB, _GREATEST_DB))
