"""Run a filter over a recording in bounded memory, and keep what says how well it did."""

import math
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

import golden
from golden.filter import Outputs
from golden.metrics import Meter, decibels
from synth.recordings.signals import Recording
from synth.request.training import Training

LOUDER_DB = 0.5
"""``e`` counts as louder than ``d`` from here. With nothing to cancel, default tuning adds 0.4 dB."""

_STRETCHES = 250
_STEP_READINGS = 2000
_BLOCK = 1 << 16
_DIVERGED_RATIO = 10.0
_ENDING_SHARE = 0.1


class Levels:
    """The length, sum and energy of each stretch of a signal."""

    def __init__(self, edges: np.ndarray) -> None:
        self.edges, self.lengths = edges, np.diff(edges)
        self._sums = np.zeros(len(self.lengths), complex)
        self._energies = np.zeros(len(self.lengths))

    def add(self, stretch: int, samples: np.ndarray) -> None:
        self._sums[stretch] += samples.sum()
        self._energies[stretch] += np.vdot(samples, samples).real

    def power(self, start: int = 0) -> float:
        """Return the mean square, from the stretch that holds sample ``start`` to the end."""
        counted = self.edges[1:] > start
        return float(self._energies[counted].sum() / self.lengths[counted].sum())

    def variance(self, start: int = 0) -> float:
        """As ``power``, without the offset."""
        counted = self.edges[1:] > start
        return float(np.average(self.variances[counted], weights=self.lengths[counted]))

    @property
    def variances(self) -> np.ndarray:
        """The power of each stretch, without the offset that the second half of the run has."""
        late = self.edges[1:] > self.edges[-1] // 2
        with np.errstate(all="ignore"):
            offset = self._sums[late].sum() / self.lengths[late].sum()
            if not np.isfinite(offset):
                offset = 0j
            means, powers = self._sums / self.lengths, self._energies / self.lengths
            return np.maximum(powers - 2 * (means * np.conj(offset)).real + abs(offset) ** 2, 0)


@dataclass(frozen=True)
class Trace:
    """A run, cut into stretches. For an equaliser, ``d`` is the symbol that it took each ``y`` for."""

    d: Levels
    e: Levels
    erle_db: float
    """Infinite for a perfect filter. NaN for a silent ``d``, an overflow or an equaliser."""
    held_erle_db: float
    misalignment: np.ndarray | None
    """``|h - w|^2`` at the end of each stretch, where the plant is known."""
    steps: dict[int, float]
    """A variable step, by the number of samples after which it was read."""
    last_outputs: Outputs
    """As many of the last outputs as ``measure`` was asked to keep."""
    weights: np.ndarray
    saturations: int
    first_saturation: int | None

    @property
    def edges(self) -> np.ndarray:
        return self.d.edges

    @property
    def samples(self) -> int:
        return int(self.edges[-1])

    @property
    def diverged(self) -> bool:
        """Whether the error ran away: to ten times the power of ``d``, or past it and into saturation."""
        starts = 0, self.samples // 2
        desired = max(self.d.power(start) for start in starts)
        limit = desired * (1 if self.saturations else _DIVERGED_RATIO)
        is_bounded = all(self.e.power(start) <= limit for start in starts)
        return not (is_bounded and np.isfinite(self.weights).all())

    @property
    def excess_db(self) -> float:
        """By how much ``e`` is louder than ``d`` at the end: over the second half, or over the last tenth."""
        half, ending = self.samples // 2, int((1 - _ENDING_SHARE) * self.samples)
        # A d that falls silent at the very end does not make the rest of an echo's estimate loud.
        ending_d = max(self.d.variance(ending), self.d.variance(half))
        with np.errstate(all="ignore"):
            ratios = np.divide(
                [self.e.variance(half), self.e.variance(ending)], [self.d.variance(half), ending_d]
            )
        return float(decibels(ratios.max()))

    @property
    def ends_louder(self) -> bool:
        return self.excess_db > LOUDER_DB


def measure(
    model: golden.Filter,
    recording: Recording,
    *,
    training: Training | None = None,
    keep: int = 0,
    write: Callable[[Outputs], None] = lambda outputs: None,
    progress: Callable[[float], None] = lambda share: None,
) -> Trace:
    """Run ``model`` from power-up. ``write`` gets every output, and the last ``keep`` stay in the Trace."""
    samples, edges = len(recording.d), _edges(recording)
    meter, last_outputs = Meter(model, samples), _LastOutputs(keep)
    d_levels, e_levels = Levels(edges), Levels(edges)
    misalignments, steps = [], {}
    block_size = min(math.ceil(samples / _STEP_READINGS), _BLOCK) if model.spec.variable_step else _BLOCK
    with np.errstate(over="ignore", invalid="ignore"):
        for stretch, (start, stop) in enumerate(pairwise(edges)):
            for block in blocks(start, stop, block_size):
                x, d = recording.exact(block)
                if model.engine == "fixed":
                    x, d = clamped(x), clamped(d)
                outputs = model.process(x, d, **training.ports(block)) if training else meter.process(x, d)
                d_levels.add(stretch, outputs.e + outputs.y if training else d)
                e_levels.add(stretch, outputs.e)
                last_outputs.add(outputs)
                if model.spec.variable_step:
                    steps[block.stop] = model.present_step
                write(outputs)
                progress(block.stop / samples)
            if (plant := _plant_after(recording, stop)) is not None:
                misalignments.append(np.sum(np.abs(plant - model.weights) ** 2))
    return Trace(
        d=d_levels,
        e=e_levels,
        erle_db=math.nan if training else meter.erle_db,
        held_erle_db=math.nan if training else meter.held_erle_db,
        misalignment=np.array(misalignments) if misalignments else None,
        steps=steps,
        last_outputs=last_outputs.joined(),
        weights=model.weights,
        saturations=model.saturations,
        first_saturation=model.first_saturation,
    )


def blocks(start: int, stop: int, size: int) -> Iterator[slice]:
    return (slice(first, min(first + size, stop)) for first in range(start, stop, size))


def clamped(signal: np.ndarray) -> np.ndarray:
    """Return the signal as a converter would take it: with no part beyond full scale."""
    if np.iscomplexobj(signal):
        return clamped(signal.real) + 1j * clamped(signal.imag)
    return np.clip(signal, -1, 1)


class _LastOutputs:
    """The last ``count`` outputs of a run."""

    def __init__(self, count: int) -> None:
        self._count, self._held = count, 0
        self._blocks: deque[Outputs] = deque()

    def add(self, outputs: Outputs) -> None:
        self._blocks.append(outputs)
        self._held += len(outputs.e)
        while len(self._blocks) > 1 and self._held - len(self._blocks[0].e) >= self._count:
            self._held -= len(self._blocks.popleft().e)

    def joined(self) -> Outputs:
        surplus = max(self._held - self._count, 0)
        return Outputs(*(np.concatenate(signal)[surplus:] for signal in zip(*self._blocks, strict=True)))


def _edges(recording: Recording) -> np.ndarray:
    """Return where to cut the run: in the middle, and wherever the plant is known or else evenly."""
    samples, known = len(recording.d), recording.checkpoints
    points = np.linspace(0, samples, _STRETCHES + 1).astype(int) if known is None else known[known <= samples]
    return np.unique([0, samples // 2, samples, *points])


def _plant_after(recording: Recording, samples: int) -> np.ndarray | None:
    if recording.checkpoints is None or recording.plant_path is None:
        return None
    return recording.plant_path[np.searchsorted(recording.checkpoints, samples)]
