"""Find the cheapest filter that meets a goal, taking the algorithms that could be cheapest first."""

import math
from dataclasses import dataclass, replace

from golden.spec import RequestError, Spec
from synth.request.options import FilterOptions
from synth.search.bench import Bench, Grade
from synth.search.space import Space
from synth.search.tuner import Trial, Tuner
from synth.sizing.sizer import Size, Sizer
from synth.support.progress import note

SPARE = 0.03
"""The share of its cost that the winner may spend on margin."""

_COMPARED = 1.5
"""An algorithm that cannot win is still tuned, for comparison, unless it must cost this many winners."""
_TRACKING_DB = 6.0
"""By tracking a change, an adaptive filter may beat the best fixed one of its length by about this."""
_EQUAL_DB = 0.25
_PROGRESS = {
    Grade.UNSTABLE: "unstable",
    Grade.SHORT: "misses the goal",
    Grade.FRAGILE: "meets the goal only as recorded",
    Grade.FADES: "meets the goal, but fades at another level",
    Grade.HOLDS: "meets the goal",
}


@dataclass(frozen=True)
class Candidate:
    """One variant's best. Without a ``trial`` it was never run, and is the least that it could be."""

    spec: Spec
    size: Size
    trial: Trial | None = None
    is_cut_down: bool = False
    lacking: str = ""
    """What the chip lacks for the length that the recordings call for, if that made this one shorter."""
    ruled_out: str = ""
    """Why it was not run, other than its size."""

    @property
    def grade(self) -> Grade | None:
        """None if it was not run, or the chip does not hold it."""
        return self.trial.grade if self.trial and not self.size.shortage else None

    @property
    def meets_goal(self) -> bool:
        return self.grade in (Grade.FADES, Grade.HOLDS)

    @property
    def label(self) -> str:
        spec = self.spec
        numbers = {"order": spec.order, "block": spec.block > 1 and spec.block, "delay": spec.delay}
        details = [f"{name} {value}" for name, value in numbers.items() if value]
        return ", ".join([spec.algorithm, *details, *["variable step"] * spec.variable_step])


@dataclass(frozen=True)
class Entrant:
    """A variant before any run: its ``outline``, and the ``least`` that it could shrink to.

    ``start`` is a tuning that is already known to be good.
    """

    outline: FilterOptions
    least: Candidate
    start: FilterOptions | None = None


def entrants_of(space: Space, sizer: Sizer) -> list[Entrant]:
    """Return each variant that can be built, and its pipelined form if that is needed, cheapest first."""
    entrants, refusals = [], []
    variants = space.variants()
    for variant in variants:
        try:
            outline = space.outline(variant)
            least = space.spec(space.skeleton(outline))
            entrants.append(Entrant(outline, Candidate(least, sizer.size(least))))
            is_open = variant.delay is None and variant.lookahead is None and not variant.variable_step
            if is_open and least.kind.takes("delay"):
                block, delay = sizer.pipelining(space.spec(outline))
                if delay and variant.block in (None, block):
                    variants.append(replace(variant, block=block, delay=delay))
        except RequestError as refusal:
            refusals.append(refusal)
    if not entrants:
        raise refusals[0]
    return sorted(entrants, key=lambda entrant: entrant.least.size.cost)


class Search:
    """One search of a space for one goal."""

    def __init__(self, space: Space, bench: Bench, sizer: Sizer, goal_db: float) -> None:
        self._space, self._sizer = space, sizer
        self._tuner = Tuner(space, bench, sizer, goal_db)

    def run(self, entrants: list[Entrant]) -> list[Candidate]:
        """Return each variant's best: by grade, then by cost if it meets the goal, and else by merit."""
        candidates: list[Candidate] = []
        cheapest = math.inf
        for entrant in entrants:
            least = replace(entrant.least, ruled_out=self._ruled_out(entrant.least.spec, candidates))
            # The default algorithm is what users would otherwise take, so it is always there to compare with.
            is_too_dear = least.size.cost > _COMPARED * cheapest and least.label != Spec.algorithm
            if least.size.shortage or is_too_dear or least.ruled_out:
                candidates.append(least)
                continue
            best = self.reach(entrant)
            if best.grade == Grade.HOLDS and least.size.cost < cheapest:
                best = self._cut_down(best)
                cheapest = min(cheapest, best.size.cost)
            _report(best)
            candidates.append(best)
        if math.isinf(cheapest):
            candidates = self._cut_down_fading(candidates, entrants)
        first, *others = _ranked(candidates)
        return [self._polished(first, others), *others]

    def reach(self, entrant: Entrant) -> Candidate:
        """Return the variant as first tuned to the goal, or as near as it gets."""
        options, lacking = self._fitted(entrant.start or self._space.tuned(entrant.outline))
        trial = self._tuner.reach(options)
        return Candidate(trial.spec, self._sizer.size(trial.spec), trial, lacking=lacking)

    def excel(self, candidate: Candidate, max_cost: float = math.inf) -> Candidate:
        return self._with(candidate, candidate.trial and self._tuner.excel(candidate.trial, max_cost))

    def _cut_down(self, candidate: Candidate) -> Candidate:
        trial = candidate.trial and self._tuner.shrink(candidate.trial)
        return replace(self._with(candidate, trial), is_cut_down=True)

    def _with(self, candidate: Candidate, trial: Trial | None) -> Candidate:
        if trial is None:
            return candidate
        return replace(candidate, spec=trial.spec, size=self._sizer.size(trial.spec), trial=trial)

    def _cut_down_fading(self, candidates: list[Candidate], entrants: list[Entrant]) -> list[Candidate]:
        """Nothing holds the goal at every level, so those that meet it at one compete after all."""
        finished, cheapest = [], math.inf
        for candidate, entrant in zip(candidates, entrants, strict=True):
            could_win = candidate.meets_goal and entrant.least.size.cost < cheapest
            finished.append(self._cut_down(candidate) if could_win else candidate)
            cheapest = min(cheapest, finished[-1].size.cost if could_win else math.inf)
        return finished

    def _polished(self, winner: Candidate, others: list[Candidate]) -> Candidate:
        """Spend a little more on margin. A filter that missed the goal may yet reach it this way."""
        if winner.grade is None:
            return winner
        if winner.meets_goal:
            rivals = [other.size.cost for other in others if other.grade == winner.grade]
            return self.excel(winner, min([winner.size.cost * (1 + SPARE), *rivals]))
        best = self.excel(winner)
        return self._cut_down(best) if best.meets_goal else best

    def _ruled_out(self, spec: Spec, tried: list[Candidate]) -> str:
        trials = [candidate.trial for candidate in tried if candidate.trial]
        reached_db = max((trial.held_erle_db for trial in trials), default=-math.inf)
        if self._space.length_limit_db(spec) < reached_db - _TRACKING_DB:
            return f"{spec.kind.max_taps} taps, its most, are too few"
        lower = [
            t
            for t in trials
            if t.spec.algorithm == spec.algorithm and (t.spec.order or 0) < (spec.order or 0)
        ]
        # A higher order only converges faster, which is no help in double talk.
        if any(
            trial.grade in (Grade.HOLDS, Grade.FRAGILE) for trial in lower if not trial.spec.variable_step
        ):
            return "a lower order meets the goal on the recording"
        return ""

    def _fitted(self, options: FilterOptions) -> tuple[FilterOptions, str]:
        """Pipeline, narrow and shorten a first try until the chip holds it. Also return why it is short."""
        space, lacking = self._space, ""
        while shortage := self._sizer.size(space.spec(options)).shortage:
            taps = options.taps or 1
            if options.delay and "delay" not in space.held and (deeper := self._deeper(options)):
                options = deeper
            elif narrower := next(space.without(options, "coefficient_width"), None):
                options = narrower
            elif (shorter := space.changed(options, "taps", taps * 2 // 3)) != options:
                options, lacking = shorter, lacking or f"at {taps} taps {shortage}"
            elif (narrowest := space.narrowed(options)) != options:
                options = narrowest
            else:
                break
        return options, lacking

    def _deeper(self, options: FilterOptions) -> FilterOptions | None:
        """Return the options with more delay, if their tuning has made the feedback loop longer."""
        spec = self._space.spec(options)
        delay = self._sizer.pipelining(spec).delay
        return replace(options, delay=delay) if delay > spec.delay else None


def _report(candidate: Candidate) -> None:
    if trial := candidate.trial:
        figures = f"taps {trial.spec.taps}, {trial.held_erle_db:.1f} dB, cost {candidate.size.cost:.0f}"
        note(f"  {candidate.label}: {figures}; {_PROGRESS[trial.grade]}")


def _ranked(candidates: list[Candidate]) -> list[Candidate]:
    """If all miss the goal, the cheapest of those that come equally near goes first."""
    ranked = sorted(candidates, key=_standing)
    grade, passed, gap_db = _standing(ranked[0])
    if ranked[0].grade != Grade.SHORT or not ranked[0].trial:
        return ranked
    equal_db = min(_EQUAL_DB, abs(ranked[0].trial.held_erle_db) / 50)
    level = [each for each in ranked if _standing(each) <= (grade, passed, gap_db + equal_db)]
    return sorted(level, key=lambda each: each.size.cost) + ranked[len(level) :]


def _standing(candidate: Candidate) -> tuple[int, int, float]:
    if candidate.trial and candidate.grade and not candidate.meets_goal:
        return -candidate.grade, -candidate.trial.mark.passed, candidate.trial.mark.gap_db
    return -(candidate.grade or 0), 0, candidate.size.cost
