"""Tune one algorithm on the bench: climb until it meets the goal, then cut it down while it still does."""

import contextlib
import math
from dataclasses import dataclass

from golden.spec import RequestError, Spec
from synth.search.bench import Bench, Grade, Outcome, Steadiness
from synth.search.space import EXTRAS, Options, Space
from synth.sizing.sizing import Sizer

CLIMBING_SECONDS = 2.5
SHRINKING_SECONDS = 6.0
"""The bench's nominal time that one algorithm may take in each phase."""
WORTHWHILE = 0.01
"""A saving under this share of the cost is not worth any decibels."""

_LEAST_RUNS_A_SECOND = 6
"""A long filter on a long recording gets the time for this many runs, which is more than the nominal."""
_MOST_STRETCH = 3.0
_LEAST_GAIN_DB = 0.02
_HOPELESS_DB = {4: 20.0, 2: 4.0, 1: 0.0}
"""Once moves of each stride stop helping, finer ones do not close a wider gap than this."""
_SIZES = ("weight_width", "taps", "coefficient_width")


@dataclass(frozen=True)
class Trial:
    """A filter that was run at all three levels."""

    options: Options
    spec: Spec
    outcome: Outcome
    steadiness: Steadiness

    @property
    def grade(self) -> Grade:
        if self.steadiness.flaw:
            return Grade.UNSTABLE
        if self.outcome.margin_db < 0:
            return Grade.SHORT
        return Grade.FADES if self.steadiness.fading_db > 0 else Grade.HOLDS

    @property
    def merit(self) -> tuple[Grade, float]:
        """The grade, then how near the next one is."""
        gaps = {Grade.UNSTABLE: self.steadiness.flaw_db, Grade.FADES: self.steadiness.fading_db}
        return self.grade, -gaps.get(self.grade, -self.outcome.margin_db)


class Tuner:
    def __init__(self, space: Space, bench: Bench, sizer: Sizer) -> None:
        self._space, self._bench, self._sizer = space, bench, sizer
        self._deadline = 0.0

    def reach(self, options: Options) -> Trial:
        """Return the first filter near these options that holds the goal, or the nearest miss."""
        first = best = self._trial(options)
        self._allow(CLIMBING_SECONDS, first)
        # Far from the right step a filter diverges or stands still, and no small move shows the way.
        for scanned in self._space.scan(options):
            if best.grade < Grade.HOLDS:
                best = self._improvement(best, scanned) or best
        best = self._climb(best, Grade.HOLDS)
        return first if self._sizer.size(best.spec).shortage else best

    def excel(self, trial: Trial, max_cost: float = math.inf) -> Trial:
        """Return the filter with the most margin near this one that costs no more than ``max_cost``."""
        self._allow(2 * CLIMBING_SECONDS, trial)
        return self._climb(trial, None, max_cost=max_cost)

    def shrink(self, best: Trial) -> Trial:
        """Return the cheapest filter of the same grade that narrowing, shortening and retuning find."""
        self._allow(SHRINKING_SECONDS, best)
        start = self._plainer(best)
        # Whichever size is cut first spends the margin that the others could have used.
        first, second = (self._cut(start, order) for order in (_SIZES, _SIZES[::-1]))
        return self._plainer(self._cheaper(first, second))

    def _allow(self, seconds: float, like: Trial) -> None:
        stretched = min(max(1.0, _LEAST_RUNS_A_SECOND * self._bench.seconds_for(like.spec)), _MOST_STRETCH)
        self._deadline = self._bench.seconds + seconds * stretched

    def _plainer(self, best: Trial) -> Trial:
        for extra in EXTRAS:
            for options in self._space.without(best.options, extra):
                best = self._cheaper(best, self._retuned(options, extra, best.grade))
        return best

    def _cut(self, best: Trial, order: tuple[str, ...]) -> Trial:
        for name in order:
            if name not in self._space.held and self._could_save(best, name):
                best = self._cheaper(best, self._least(best, name))
        return best

    def _could_save(self, best: Trial, name: str) -> bool:
        least = max(self._space.least(name), best.spec.taps // 4 if name == "taps" else 0)
        with contextlib.suppress(RequestError):
            return self._saves(best.spec, self._space.spec(self._space.changed(best.options, name, least)))
        return True

    def _least(self, best: Trial, name: str) -> Trial:
        """Bisect for the least value of a width or the length that keeps the grade."""
        too_small = self._space.least(name) - 1
        while (enough := getattr(best.spec, name)) - too_small > 1 + enough // 32:
            middle = (too_small + enough) // 2
            trial = self._retuned(self._space.changed(best.options, name, middle), name, best.grade)
            best, too_small = (trial, too_small) if trial else (best, middle)
        return best

    def _retuned(self, options: Options, keep: str, wanted: Grade) -> Trial | None:
        try:
            trial = self._climb(self._trial(options), wanted, keep=keep)
        except RequestError:
            return None
        return trial if trial.grade >= wanted else None

    def _cheaper(self, best: Trial, other: Trial | None) -> Trial:
        return other if other and self._saves(best.spec, other.spec) else best

    def _saves(self, spec: Spec, other: Spec) -> bool:
        return self._affordable(other, self._sizer.size(spec).cost * (1 - WORTHWHILE))

    def _affordable(self, spec: Spec, max_cost: float) -> bool:
        size = self._sizer.size(spec)
        return not size.shortage and size.cost <= max_cost

    def _climb(
        self, best: Trial, wanted: Grade | None, *, keep: str = "", max_cost: float | None = None
    ) -> Trial:
        """Move uphill in ever finer strides: as far as the ``wanted`` grade, or without one to the top."""
        for stride, hopeless in _HOPELESS_DB.items():
            last_move = ""
            while wanted is None or best.grade < wanted:
                moves = dict(self._space.neighbours(best.options, stride, keep))
                for move in sorted(moves, key=last_move.__ne__):
                    if better := self._improvement(best, moves[move], max_cost):
                        best, last_move = better, move
                        break
                else:
                    break
            if wanted is not None and best.outcome.margin_db < -hopeless:
                break
        return best

    def _improvement(self, best: Trial, options: Options, max_cost: float | None = None) -> Trial | None:
        if self._bench.seconds >= self._deadline:
            return None
        try:
            spec = self._space.spec(options)
            margin_db = self._bench.run(spec).margin_db
        except RequestError:
            return None
        needed = {Grade.UNSTABLE: -math.inf, Grade.FADES: 0.0}
        if margin_db < needed.get(best.grade, best.outcome.margin_db + _LEAST_GAIN_DB):
            return None  # Most moves end here, which spares the runs at the other two levels.
        trial = self._trial(options)
        if trial.merit <= best.merit:
            return None
        # Sizing a core takes as long as many runs, so tuning alone is sized only against a budget.
        must_size = max_cost is not None or spec.taps > best.spec.taps
        return trial if not must_size or self._affordable(spec, max_cost or math.inf) else None

    def _trial(self, options: Options) -> Trial:
        spec = self._space.spec(options)
        return Trial(options, spec, self._bench.run(spec), self._bench.steadiness(spec))
