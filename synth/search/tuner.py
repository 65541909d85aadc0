"""Tune one algorithm on the bench: climb until it meets the goal, then cut it down while it still does."""

import contextlib
import math
from dataclasses import dataclass

from golden.spec import RequestError, Spec
from synth.request.options import FilterOptions
from synth.search.bench import Bench, Grade, Mark
from synth.search.space import EXTRAS, Space
from synth.sizing.sizer import Sizer

WORTHWHILE = 0.01
"""A saving under this share of the cost is not worth any decibels."""

_CLIMBING_SECONDS, _CLIMBING_RUNS = 1.5, 16
_SHRINKING_SECONDS, _SHRINKING_RUNS = 4.0, 40
"""What one algorithm may take in each phase: the bench's nominal time, or these runs if they take longer."""

_SCAN_STRIDE, _SCAN_STEPS = 4, 4
"""The first look for the right speed goes two octaves at a time, and up to eight either way."""
_HOPELESS_DB = {4: 12.0, 2: 4.0, 1: 1.5}
"""By stride, in half octaves: moves of that size and finer do not close a wider gap than this."""
_LEAST_GAIN_DB = 0.002
_SIZES = ("weight_width", "taps", "coefficient_width")


@dataclass(frozen=True)
class Trial:
    """A filter that was run and graded. ``margin_db`` is by how much it beats the goal on the recording."""

    options: FilterOptions
    spec: Spec
    held_erle_db: float
    margin_db: float
    mark: Mark

    @property
    def grade(self) -> Grade:
        return self.mark.grade


class Tuner:
    def __init__(self, space: Space, bench: Bench, sizer: Sizer, goal_db: float) -> None:
        self._space, self._bench, self._sizer, self._goal_db = space, bench, sizer, goal_db
        self._deadline = 0.0

    def reach(self, options: FilterOptions) -> Trial:
        """Return the first filter near these options that holds the goal, or the nearest miss."""
        first = self._trial(options)
        self._allow(first, _CLIMBING_SECONDS, _CLIMBING_RUNS)
        best = self._climb(self._scan(first), Grade.HOLDS)
        return first if best is not first and self._sizer.size(best.spec).shortage else best

    def excel(self, trial: Trial, max_cost: float = math.inf) -> Trial:
        """Return the filter with the most margin near this one that costs no more than ``max_cost``."""
        self._allow(trial, 2 * _CLIMBING_SECONDS, 2 * _CLIMBING_RUNS)
        return self._climb(trial, None, max_cost=max_cost)

    def shrink(self, best: Trial) -> Trial:
        """Return the cheapest filter of the same grade that narrowing, shortening and retuning find."""
        self._allow(best, _SHRINKING_SECONDS, _SHRINKING_RUNS)
        start = self._plainer(best)
        best = self._cut(start, _SIZES)
        if self._has_time:
            # Whichever size is cut first spends the margin that the others could have used.
            best = self._cheaper(best, self._cut(start, _SIZES[::-1]))
        return self._plainer(best)

    @property
    def _has_time(self) -> bool:
        return self._bench.seconds < self._deadline

    def _allow(self, like: Trial, seconds: float, runs: int) -> None:
        self._deadline = self._bench.seconds + max(seconds, runs * self._bench.seconds_for(like.spec))

    def _scan(self, first: Trial) -> Trial:
        """Far from the right speed a filter diverges or stands still, and no small move shows the way."""
        best = first
        for stride in (-_SCAN_STRIDE,) if first.grade == Grade.UNSTABLE else (_SCAN_STRIDE, -_SCAN_STRIDE):
            for count in range(1, _SCAN_STEPS + 1):
                options = self._space.faster(first.options, count * stride)
                if options is None or best.grade == Grade.HOLDS:
                    return best
                better = self._improvement(best, options)
                if better is None and best.grade != Grade.UNSTABLE:
                    break
                best = better or best
        return best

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
        least = max(self._space.least(name, best.options), best.spec.taps // 4 if name == "taps" else 0)
        with contextlib.suppress(RequestError):
            return self._saves(best.spec, self._space.spec(self._space.changed(best.options, name, least)))
        return True

    def _least(self, best: Trial, name: str) -> Trial:
        """Bisect for the least value of a width or the length that keeps the grade."""
        too_small = self._space.least(name, best.options) - 1
        while (enough := getattr(best.spec, name)) - too_small > 1 + enough // 32:
            middle = (too_small + enough) // 2
            trial = self._retuned(self._space.changed(best.options, name, middle), name, best.grade)
            best, too_small = (trial, too_small) if trial else (best, middle)
        return best

    def _retuned(self, options: FilterOptions, keep: str, wanted: Grade) -> Trial | None:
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
        for stride, hopeless_db in _HOPELESS_DB.items():
            if wanted is not None and best.mark.gap_db > hopeless_db:
                break
            last_move = ""
            while wanted is None or best.grade < wanted:
                moves = self._space.neighbours(best.options, stride, keep)
                for move in sorted(moves, key=lambda move: move != last_move):
                    if better := self._improvement(best, moves[move], max_cost):
                        best, last_move = better, move
                        break
                else:
                    break
        return best

    def _improvement(
        self, best: Trial, options: FilterOptions, max_cost: float | None = None
    ) -> Trial | None:
        if not self._has_time:
            return None
        try:
            spec = self._space.spec(options)
            margin_db = self._bench.margin_db(spec, self._goal_db)
        except RequestError:
            return None
        # A longer filter costs more, so it must earn more than chance would give it.
        is_longer = spec.taps > best.spec.taps
        least_gain_db = max(_LEAST_GAIN_DB, abs(best.held_erle_db) / (250 if is_longer else 2500))
        needed_db = {Grade.UNSTABLE: -math.inf, Grade.FRAGILE: 0.0, Grade.FADES: 0.0}
        if margin_db < needed_db.get(best.grade, best.margin_db + least_gain_db):
            return None  # Most moves end here, which spares the runs under the other conditions.
        trial = self._trial(options)
        if trial.mark.merit <= best.mark.merit:
            return None
        # Sizing a core takes as long as many runs, so tuning alone is sized only against a budget.
        if (max_cost or math.inf) < math.inf or is_longer:
            return trial if self._affordable(spec, max_cost or math.inf) else None
        return trial

    def _trial(self, options: FilterOptions) -> Trial:
        spec, bench, goal_db = self._space.spec(options), self._bench, self._goal_db
        mark = bench.mark(spec, goal_db)
        return Trial(options, spec, bench.outcome(spec).held_erle_db, bench.margin_db(spec, goal_db), mark)
