"""Tune one algorithm on the bench: climb until it meets the goal, then cut it down while it still does."""

import math
from dataclasses import dataclass

from golden.spec import RequestError, Spec
from synth.design.bench import Bench, Outcome
from synth.design.sizing import Sizer
from synth.design.space import EXTRAS, Options, Space

CLIMBING_WORK = 5e9
SHRINKING_WORK = 12e9
"""Taps that the model may process for one algorithm in each phase: some seconds."""
WORTHWHILE = 0.01
"""A saving under this share of the cost is not worth any decibels."""

_LEAST_GAIN_DB = 0.02
_HOPELESS_DB = {4: 20.0, 2: 4.0, 1: 0.0}
"""Once moves of each stride stop helping, finer ones do not close a wider gap than this."""


@dataclass(frozen=True)
class Trial:
    """A filter that was run. ``flaw`` says how it is unstable, if it is, and ``shortfall_db`` by how much."""

    options: Options
    spec: Spec
    outcome: Outcome
    shortfall_db: float = 0.0
    flaw: str = ""

    @property
    def meets_goal(self) -> bool:
        return not self.flaw and self.outcome.margin_db >= 0

    @property
    def merit(self) -> tuple[bool, float]:
        return (False, -self.shortfall_db) if self.flaw else (True, self.outcome.margin_db)


class Tuner:
    def __init__(self, space: Space, bench: Bench, sizer: Sizer) -> None:
        self._space, self._bench, self._sizer = space, bench, sizer
        self._deadline = 0.0

    def reach(self, options: Options) -> Trial:
        """Return the first filter near these options that meets the goal, or the nearest miss."""
        self._deadline = self._bench.work + CLIMBING_WORK
        first = self._trial(options)
        best = self._climb(first)
        return first if self._sizer.size(best.spec).shortage else best

    def excel(self, trial: Trial, max_cost: float = math.inf) -> Trial:
        """Return the filter with the most margin near this one that costs no more than ``max_cost``."""
        self._deadline = self._bench.work + CLIMBING_WORK
        return self._climb(trial, max_cost=max_cost)

    def shrink(self, best: Trial) -> Trial:
        """Return the cheapest filter that still meets the goal after narrowing, shortening and retuning."""
        self._deadline = self._bench.work + SHRINKING_WORK
        best = self._plainer(best)
        for name in ("weight_width", "taps", "coefficient_width"):
            if name not in self._space.held:
                best = self._cheaper(best, self._least(best, name))
        return self._plainer(best)

    def _plainer(self, best: Trial) -> Trial:
        for extra in EXTRAS:
            for options in self._space.without(best.options, extra):
                best = self._cheaper(best, self._retuned(options, extra))
        return best

    def _least(self, best: Trial, name: str) -> Trial:
        """Bisect for the least value of a width or the length at which the goal is still met."""
        too_small = self._space.least(name) - 1
        while (enough := getattr(best.spec, name)) - too_small > 1 + enough // 32:
            middle = (too_small + enough) // 2
            trial = self._retuned(self._space.changed(best.options, name, middle), name)
            best, too_small = (trial, too_small) if trial else (best, middle)
        return best

    def _retuned(self, options: Options, keep: str) -> Trial | None:
        try:
            trial = self._climb(self._trial(options), keep=keep)
        except RequestError:
            return None
        return trial if trial.meets_goal else None

    def _cheaper(self, best: Trial, other: Trial | None) -> Trial:
        limit = self._sizer.size(best.spec).cost * (1 - WORTHWHILE)
        return other if other and self._affordable(other, limit) else best

    def _affordable(self, trial: Trial, max_cost: float) -> bool:
        size = self._sizer.size(trial.spec)
        return not size.shortage and size.cost <= max_cost

    def _climb(self, best: Trial, *, keep: str = "", max_cost: float | None = None) -> Trial:
        """Move uphill in ever finer strides: as far as the goal, or with ``max_cost`` to the top."""
        for stride, hopeless in _HOPELESS_DB.items():
            last_move = ""
            while self._bench.work < self._deadline and not (max_cost is None and best.meets_goal):
                moves = dict(self._space.neighbours(best.options, stride, keep))
                for move in sorted(moves, key=last_move.__ne__):
                    if better := self._improvement(best, moves[move], max_cost):
                        best, last_move = better, move
                        break
                else:
                    break
            if max_cost is None and best.outcome.margin_db < -hopeless:
                break
        return best

    def _improvement(self, best: Trial, options: Options, max_cost: float | None) -> Trial | None:
        if self._bench.work >= self._deadline:
            return None
        try:
            margin_db = self._bench.run(self._space.spec(options)).margin_db
        except RequestError:
            return None
        if not best.flaw and margin_db < best.outcome.margin_db + _LEAST_GAIN_DB:
            return None  # Most moves end here, which spares the runs at the other two levels.
        trial = self._trial(options)
        if trial.merit <= best.merit:
            return None
        # Sizing a core takes as long as many runs, so tuning alone is sized only against a budget.
        must_size = max_cost is not None or trial.spec.taps > best.spec.taps
        return trial if not must_size or self._affordable(trial, max_cost or math.inf) else None

    def _trial(self, options: Options) -> Trial:
        spec = self._space.spec(options)
        return Trial(options, spec, self._bench.run(spec), *self._bench.instability(spec) or ())
