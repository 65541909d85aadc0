"""Grade a Spec with the bit-exact model: on the recordings, and under the conditions made from them."""

import enum
from dataclasses import dataclass

import numpy as np

from golden.spec import Spec
from golden.tuning.safety import long_run_warning
from synth.analysis.diagnosis import Diagnosis
from synth.search.brief import Brief
from synth.search.conditions import Condition, Reading, conditions_for
from synth.search.take import Take, Windows

BURST_DB = 6.0
"""An error this far above both the local and the average level of ``d`` is a burst."""
SLIP_DB = 3.0
"""How far under the goal a filter may dip once it has converged."""

_AMPLIFYING_DB = 0.5
_SET_UP_SAMPLES = 4000
_SECONDS_A_SAMPLE, _SECONDS_A_MULTIPLICATION = 300e-9, 0.1e-9
"""About what the model and its measurement take."""


class Grade(enum.IntEnum):
    """Worst first. The last two meet the goal."""

    UNSTABLE = enum.auto()
    SHORT = enum.auto()
    """It misses the goal on the recording itself."""
    FRAGILE = enum.auto()
    """It fails in double talk, or when the response moves."""
    FADES = enum.auto()
    """It keeps too little of the goal at another level."""
    HOLDS = enum.auto()


@dataclass(frozen=True)
class Outcome:
    """A run on the recording itself. ``curve_db`` is its ERLE in each of the bench's windows."""

    erle_db: float
    held_erle_db: float
    burst_db: float
    curve_db: np.ndarray


@dataclass(frozen=True)
class Mark:
    """A grade, ``gap_db`` from the next one, and the ``fault`` that keeps it from there.

    A fragile filter has ``passed`` that many of the required conditions.
    """

    grade: Grade
    gap_db: float
    fault: str = ""
    passed: int = 0

    @property
    def merit(self) -> tuple[Grade, int, float]:
        return self.grade, self.passed, -self.gap_db


class Bench:
    """Runs each Spec once under each condition, and only under those that its grade depends on.

    ``seconds`` is nominal time, so that a search ends alike on every machine.
    """

    def __init__(self, brief: Brief, diagnosis: Diagnosis) -> None:
        self.take = Take(diagnosis.x, diagnosis.d, brief.data_width, brief.training)
        self.conditions = conditions_for(brief, diagnosis)
        self.seconds = 0.0
        self._deadline, self._windows = brief.deadline, Windows(self.take.d, brief.deadline)
        self._outcomes: dict[Spec, Outcome] = {}
        self._readings: dict[tuple[Spec, int], list[Reading]] = {}
        self._runaways: dict[tuple[object, ...], bool] = {}

    def outcome(self, spec: Spec) -> Outcome:
        if spec not in self._outcomes:
            run = self.take.run(spec)
            # What following d earns must not pass for speed either.
            curve_db = self._windows.erle_db(run.e) - (run.erle_db - run.held_erle_db)
            self._outcomes[spec] = Outcome(run.erle_db, run.held_erle_db, run.burst_db, curve_db)
            self.seconds += self.seconds_for(spec)
        return self._outcomes[spec]

    def readings(self, spec: Spec, condition: Condition) -> list[Reading]:
        key = spec, id(condition)
        if key not in self._readings:
            self._readings[key] = condition.read(spec)
            self.seconds += self.seconds_for(spec) * len(condition.take.d) / len(self.take.d)
        return self._readings[key]

    def seconds_for(self, spec: Spec) -> float:
        """Return the nominal time of one run on the recording."""
        each_sample = _SECONDS_A_SAMPLE + _SECONDS_A_MULTIPLICATION * spec.multiplications
        return (len(self.take.d) + _SET_UP_SAMPLES) * each_sample

    def margin_db(self, spec: Spec, goal_db: float) -> float:
        """Return by how much the filter beats the goal on the recording, in time as well as in ERLE."""
        margin_db = self.outcome(spec).held_erle_db - goal_db
        if self._deadline:
            in_time = self._settled_db(spec)[self._windows.starts <= self._deadline]
            return min(margin_db, float(in_time.max()) - goal_db)
        return margin_db

    def convergence_samples(self, spec: Spec, goal_db: float) -> int | None:
        converged = self._windows.starts[self._settled_db(spec) >= goal_db]
        return int(converged[0]) if len(converged) else None

    def mark(self, spec: Spec, goal_db: float) -> Mark:
        outcome, margin_db = self.outcome(spec), self.margin_db(spec, goal_db)
        if unstable := _instability("at its own level", outcome.erle_db, outcome.burst_db):
            return unstable
        (louder,) = self.readings(spec, self.conditions.louder)
        if unstable := _instability(louder.when, louder.erle_db, louder.burst_db) or self._runaway(spec):
            return unstable
        if margin_db < 0:
            return Mark(Grade.SHORT, -margin_db)
        for passed, condition in enumerate(self.conditions.required):
            gap_db, fault = max(_shortfall(reading, goal_db) for reading in self.readings(spec, condition))
            if gap_db > 0:
                return Mark(Grade.FRAGILE, gap_db, fault, passed)
        (quieter,) = self.readings(spec, self.conditions.quieter)
        if unstable := _instability(quieter.when, quieter.erle_db, quieter.burst_db):
            return unstable
        gap_db, fault = max(_shortfall(reading, goal_db) for reading in (louder, quieter))
        return Mark(Grade.FADES, gap_db, fault) if gap_db > 0 else Mark(Grade.HOLDS, -margin_db)

    def _settled_db(self, spec: Spec) -> np.ndarray:
        """Return, for each window, the highest goal that has been reached by then and is held after."""
        curve_db = self.outcome(spec).curve_db
        held = np.minimum.accumulate(curve_db[::-1])[::-1] + SLIP_DB
        return np.minimum(np.maximum.accumulate(curve_db), held)

    def _runaway(self, spec: Spec) -> Mark | None:
        # Without leakage, the step and the widths, which are most of what a search changes, do not matter.
        step = spec.factor if spec.leakage else None
        key = spec.algorithm, spec.taps, spec.threshold, spec.dc_block, spec.variable_step, step
        if key not in self._runaways:
            self._runaways[key] = long_run_warning(spec, self.take.x) is not None
        fault = "on this input it can diverge in a longer run, at any step"
        return Mark(Grade.UNSTABLE, BURST_DB, fault) if self._runaways[key] else None


def _instability(when: str, erle_db: float, burst_db: float) -> Mark | None:
    if burst_db > BURST_DB:
        return Mark(Grade.UNSTABLE, burst_db - BURST_DB, f"its error bursts {when}")
    if erle_db < -_AMPLIFYING_DB:
        return Mark(Grade.UNSTABLE, -erle_db, f"its error is louder than d {when}")
    return None


def _shortfall(reading: Reading, goal_db: float) -> tuple[float, str]:
    """Return by how much a reading falls short, and the words for it."""
    gap_db = reading.demand.needed_db(goal_db) - reading.erle_db
    if reading.burst_db - BURST_DB > max(gap_db, 0):
        return reading.burst_db - BURST_DB, f"its error bursts {reading.when}"
    return gap_db, f"it removes only {reading.erle_db:.1f} dB {reading.when}"
