"""Judge a Spec on the user's recordings with the bit-exact model, at their own level and two others."""

import enum
import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

import golden
from golden.formats import Format
from golden.spec import Spec
from golden.theory.stability import runaway_warning
from synth.analysis.wiener import ratio_db

LOUDER_DB, QUIETER_DB = 6, -12
KEPT_SHARE = 1 / 2
"""At the other levels, a filter that holds its goal keeps this share of the goal's decibels."""
BURST_DB = 6.0
"""An error this far above both the local and the average level of ``d`` is a burst."""
SLIP_DB = 3.0
"""How far under the goal a filter may dip once it has converged."""

_BURST_BLOCK = 256
_SHORTEST_WINDOW = 64
_AMPLIFYING_DB = 0.5
_SET_UP_SAMPLES = 4000
_NANOSECONDS = {"sample": 110.0, "tap": 0.14, "element": 0.35}
"""About what the model takes for each sample, and in it for each tap and each element of P."""


class Grade(enum.IntEnum):
    """Worst first. The last two meet the goal and are stable at all three levels."""

    UNSTABLE = enum.auto()
    SHORT = enum.auto()
    FADES = enum.auto()
    HOLDS = enum.auto()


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


@dataclass(frozen=True)
class Steadiness:
    """``flaw`` says how a filter is unstable, if it is, and ``flaw_db`` by how much.

    ``fading_db`` is how far it falls under its share of the goal at the worse of the other levels.
    """

    flaw: str = ""
    flaw_db: float = 0.0
    fading_db: float = 0.0


class Bench:
    """Runs each Spec once. ``seconds`` is nominal time, so that a search ends alike on every machine."""

    def __init__(self, x: np.ndarray, d: np.ndarray, data_width: int, goal: Goal) -> None:
        self.x, self.d, self.goal = x, d, goal
        self.seconds = 0.0
        self._sample = Format(data_width, data_width - 1)
        self._levels: dict[int, _Level] = {}
        self._runaways: dict[tuple[object, ...], bool] = {}
        self._outcomes: dict[tuple[Spec, int], Outcome] = {}

    def run(self, spec: Spec, gain_db: int = 0) -> Outcome:
        if (spec, gain_db) not in self._outcomes:
            self._outcomes[spec, gain_db] = self._measure(spec, self._level(gain_db))
            self.seconds += self.seconds_for(spec)
        return self._outcomes[spec, gain_db]

    def seconds_for(self, spec: Spec) -> float:
        counts = {"sample": 1 + (spec.order or 0) / 4, "tap": spec.taps}
        counts["element"] = spec.taps**2 if spec.kind.family == "rls" else 0
        return (len(self.x) + _SET_UP_SAMPLES) * sum(_NANOSECONDS[k] * n for k, n in counts.items()) / 1e9

    def steadiness(self, spec: Spec) -> Steadiness:
        fading_db = 0.0
        for gain_db, level in ((0, "at its own level"), (LOUDER_DB, "6 dB up"), (QUIETER_DB, "12 dB down")):
            outcome = self.run(spec, gain_db)
            if outcome.burst_db > BURST_DB:
                return Steadiness(f"its error bursts with the input {level}", outcome.burst_db - BURST_DB)
            if outcome.erle_db < -_AMPLIFYING_DB:
                return Steadiness(f"its error is louder than d with the input {level}", -outcome.erle_db)
            attainable = min(self.goal.erle_db, self._level(gain_db).fidelity_db)
            fading_db = max(fading_db, KEPT_SHARE * attainable - outcome.erle_db)
        if self._runs_away(spec):
            return Steadiness("on this input it can diverge in a longer run, at any step", BURST_DB)
        return Steadiness(fading_db=fading_db)

    @property
    def fidelity_db(self) -> float:
        """How far the rounding of the samples lies under them, which no filter can pass."""
        return self._level(0).fidelity_db

    def _runs_away(self, spec: Spec) -> bool:
        # The answer does not depend on the step or the widths, which are most of what a search changes.
        key = spec.algorithm, spec.taps, spec.threshold, spec.dc_block
        if key not in self._runaways:
            self._runaways[key] = runaway_warning(spec, self.x) is not None
        return self._runaways[key]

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
        # Removing an offset raises the ERLE without cancelling any signal, so that is no progress.
        margin = ratio_db(level.second_half_varying, residue) - self.goal.erle_db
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
        self._energy = np.cumsum((wanted - wanted.mean()) ** 2)
        blocks = _blocks(np.cumsum(wanted**2))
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
