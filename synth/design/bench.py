"""Judge a Spec on the user's recordings with the bit-exact model, at their own level and two others."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

import golden
from golden.formats import Format
from golden.spec import Spec
from synth.design.wiener import ratio_db

LOUDER_DB, QUIETER_DB = 6, -12
KEPT_SHARE = 1 / 3
"""At another level, a stable filter keeps this share of the goal's decibels."""
BURST_DB = 6.0
"""An error this far above both the local and the average level of ``d`` is a burst."""
SLIP_DB = 3.0
"""How far under the goal a filter may dip once it has converged."""

_BURST_BLOCK = 256
_SHORTEST_WINDOW = 64
_SAMPLE_OVERHEAD = 40
"""The model's work for each sample besides its taps, in taps."""


@dataclass(frozen=True)
class Goal:
    erle_db: float
    convergence_samples: int | None = None


@dataclass(frozen=True)
class Outcome:
    """One run. ``margin_db`` is by how much it beats the goal, in time as well as ERLE."""

    erle_db: float
    margin_db: float
    burst_db: float
    convergence_samples: int | None


class Bench:
    """Runs each Spec once. ``work`` counts the taps processed, so that effort is bounded repeatably."""

    def __init__(self, x: np.ndarray, d: np.ndarray, data_width: int, goal: Goal) -> None:
        self.x, self.d, self.goal = x, d, goal
        self.work = 0
        self._sample = Format(data_width, data_width - 1)
        self._levels: dict[int, _Level] = {}
        self._outcomes: dict[tuple[Spec, int], Outcome] = {}

    def run(self, spec: Spec, gain_db: int = 0) -> Outcome:
        if (spec, gain_db) not in self._outcomes:
            self._outcomes[spec, gain_db] = self._measure(spec, self._level(gain_db))
            taps = spec.taps**2 if spec.kind.family == "rls" else spec.taps
            self.work += len(self.x) * (taps + _SAMPLE_OVERHEAD)
        return self._outcomes[spec, gain_db]

    def instability(self, spec: Spec) -> tuple[float, str] | None:
        """Return by how many decibels the filter fails at some level, and how; None if it is stable."""
        for gain_db, level in ((0, "at its own level"), (LOUDER_DB, "6 dB up"), (QUIETER_DB, "12 dB down")):
            outcome = self.run(spec, gain_db)
            if outcome.burst_db > BURST_DB:
                return outcome.burst_db - BURST_DB, f"its error bursts with the input {level}"
            attainable = min(self.goal.erle_db, self.run(spec).erle_db, self._level(gain_db).fidelity_db)
            if gain_db and (shortfall := KEPT_SHARE * max(attainable, 0) - outcome.erle_db) > 0:
                return shortfall, f"it gives only {outcome.erle_db:.1f} dB with the input {level}"
        return None

    def _level(self, gain_db: int) -> "_Level":
        if gain_db not in self._levels:
            gain = 2.0 ** (gain_db / 6)
            self._levels[gain_db] = _Level(self.x * gain, self.d * gain, self._sample, self.goal)
        return self._levels[gain_db]

    def _measure(self, spec: Spec, level: "_Level") -> Outcome:
        error = level.error(spec)
        energy = np.cumsum(error**2)
        half = len(error) // 2
        residue = float(error[half:] @ error[half:])
        erle_db = ratio_db(level.second_half, residue)
        # Blocking an offset raises the ERLE without cancelling anything, so that does not count as progress.
        margin = (
            ratio_db(level.second_half_varying, residue) if spec.dc_block else erle_db
        ) - self.goal.erle_db
        burst = ratio_db(float(np.max(_blocks(energy) / level.envelope)), 1.0)

        starts, curve = level.windows[0], level.windowed_erle(energy) - self.goal.erle_db
        reached = np.maximum.accumulate(curve)
        held = np.minimum.accumulate(curve[::-1])[::-1] + SLIP_DB
        settled = np.minimum(reached, held)
        if self.goal.convergence_samples:
            margin = min(margin, float(settled[starts <= self.goal.convergence_samples].max()))
        converged = starts[settled >= 0]
        return Outcome(erle_db, margin, burst, int(converged[0]) if len(converged) else None)


class _Level:
    """The recordings at one gain, as the codes that the hardware would see."""

    def __init__(self, x: np.ndarray, d: np.ndarray, sample: Format, goal: Goal) -> None:
        self._x, self._d, self._goal = sample.encode(x), sample.encode(d), goal
        # Clipping or rounding at this gain caps what any filter can reach.
        self.fidelity_db = min(
            ratio_db(exact @ exact, np.sum((exact - sample.decode(codes)) ** 2))
            for exact, codes in ((x, self._x), (d, self._d))
        )
        wanted = self._d.astype(float)
        late = wanted[len(d) // 2 :]
        self.second_half, self.second_half_varying = float(late @ late), float(late.var() * len(late))
        self._energy = np.cumsum(wanted**2)
        blocks = _blocks(self._energy)
        self.envelope = np.maximum(blocks, max(blocks.mean(), 1.0))

    def error(self, spec: Spec) -> np.ndarray:
        return golden.Filter(spec).process_codes(self._x, self._d).e.astype(float)

    @cached_property
    def windows(self) -> tuple[np.ndarray, np.ndarray]:
        """First and last sample of each. One that falls in a pause runs on until it holds enough signal."""
        energy, last = self._energy, len(self._energy) - 1
        octaves = math.log2(max(last // 2, 1))
        starts = np.geomspace(1, max(last // 2, 1), int(12 * octaves) + 1).round().astype(int)
        starts = np.union1d(starts, [min(self._goal.convergence_samples or 1, last // 2)])
        lengths = np.maximum(starts, _SHORTEST_WINDOW)
        filled = np.searchsorted(energy, energy[starts] + lengths * energy[-1] / len(energy) / 2)
        return starts, np.minimum(np.maximum(starts + lengths, filled), last)

    def windowed_erle(self, error_energy: np.ndarray) -> np.ndarray:
        starts, stops = self.windows
        wanted, left = (
            np.maximum(total[stops] - total[starts], 0.1) for total in (self._energy, error_energy)
        )
        return 10 * np.log10(wanted / left)


def _blocks(running_energy: np.ndarray) -> np.ndarray:
    block = min(_BURST_BLOCK, len(running_energy) // 2)
    return np.diff(running_energy[block - 1 :: block], prepend=0.0)
