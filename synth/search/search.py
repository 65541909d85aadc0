"""Find the cheapest filter that meets a goal, taking the algorithms that could be cheapest first."""

import dataclasses
import math
from dataclasses import dataclass

from golden.spec import RequestError, Spec
from synth.search.bench import Bench, Grade
from synth.search.space import Options, Space
from synth.search.tuner import Trial, Tuner
from synth.sizing.sizing import Size, Sizer
from synth.support.progress import note

SPARE = 0.03
"""The share of its cost that the winner may spend on margin."""

_COMPARED = 1.5
"""An algorithm that cannot win is still tuned, for comparison, unless it must cost this many winners."""
_WORTH_OF_HOLDING = 2.0
"""While the best so far fades at another level, the search goes on as if it cost this many times more."""
_TRACKING_DB = 6.0
"""By following the signals, an adaptive filter may beat the best fixed one of its length by about this."""
_EQUAL_DB = 0.25
_PROGRESS = {
    Grade.UNSTABLE: "unstable",
    Grade.SHORT: "misses the goal",
    Grade.FADES: "meets the goal, but fades at another level",
    Grade.HOLDS: "meets the goal",
}


@dataclass(frozen=True)
class Candidate:
    """One algorithm's best. Without a ``trial`` it was never run, and is the least that it could be."""

    spec: Spec
    size: Size
    trial: Trial | None = None
    cut_short: str = ""
    """What the chip lacks for the length that the recordings call for, if that made this one shorter."""
    excuse: str = ""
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
        details = [f"{name} {value}" for name in ("order", "delay") if (value := getattr(spec, name))]
        return ", ".join([spec.algorithm, *details])


def search(space: Space, bench: Bench, sizer: Sizer) -> list[Candidate]:
    """Return each algorithm's best: by grade, then by cost if it meets the goal, and else by merit."""
    tuner = Tuner(space, bench, sizer)
    candidates: list[Candidate] = []
    cheapest = math.inf
    for options, least in _entrants(space, sizer):
        excuse = _excuse(least, candidates, space)
        # The default algorithm is what users would otherwise take, so it is always there to compare with.
        is_too_dear = least.size.cost > _COMPARED * cheapest and least.label != Spec.algorithm
        if least.size.shortage or is_too_dear or excuse:
            candidates.append(dataclasses.replace(least, excuse=excuse))
            continue
        options, lacking = _fitted(options, space, sizer)
        trial = tuner.reach(options)
        if trial.grade >= Grade.FADES:
            trial = tuner.shrink(trial)
        best = Candidate(trial.spec, sizer.size(trial.spec), trial, lacking)
        if best.meets_goal:
            cheapest = min(cheapest, best.size.cost * (1 if best.grade == Grade.HOLDS else _WORTH_OF_HOLDING))
        figures = f"taps {trial.spec.taps}, {trial.outcome.erle_db:.1f} dB, cost {best.size.cost:.0f}"
        note(f"  {best.label}: {figures}; {_PROGRESS[trial.grade]}")
        candidates.append(best)

    first, *others = _ranked(candidates)
    if first.trial and first.grade:
        rivals = [other.size.cost for other in others if other.grade == first.grade]
        budget = min([first.size.cost * (1 + SPARE), *rivals]) if first.meets_goal else math.inf
        trial = tuner.excel(first.trial, budget)
        if trial.grade >= Grade.FADES and not first.meets_goal:
            trial = tuner.shrink(trial)
        first = Candidate(trial.spec, sizer.size(trial.spec), trial, first.cut_short)
    return [first, *others]


def _excuse(entrant: Candidate, tried: list[Candidate], space: Space) -> str:
    spec = entrant.spec
    reached_db = max((each.trial.outcome.erle_db for each in tried if each.trial), default=-math.inf)
    if space.length_limit_db(spec.algorithm) < reached_db - _TRACKING_DB:
        return f"{spec.kind.max_taps} taps, its most, are too few"
    orders = [each.spec.order for each in tried if each.grade == Grade.HOLDS and each.spec.order]
    return "a lower order meets the goal" if spec.order and orders and min(orders) < spec.order else ""


def _ranked(candidates: list[Candidate]) -> list[Candidate]:
    """If all miss the goal, the cheapest of those that come equally near goes first."""
    ranked = sorted(candidates, key=_standing)
    grade, gap_db = _standing(ranked[0])
    if ranked[0].grade != Grade.SHORT:
        return ranked
    level = [each for each in ranked if _standing(each) <= (grade, gap_db + _EQUAL_DB)]
    return sorted(level, key=lambda each: each.size.cost) + ranked[len(level) :]


def _standing(candidate: Candidate) -> tuple[int, float]:
    if candidate.trial and candidate.grade and not candidate.meets_goal:
        return -candidate.grade, -candidate.trial.merit[1]
    return -(candidate.grade or 0), candidate.size.cost


def _entrants(space: Space, sizer: Sizer) -> list[tuple[Options, Candidate]]:
    """Return each variant's first try, with the smallest core that it could shrink to, cheapest first."""
    entrants, refusals = [], []
    variants = space.variants()
    for variant in variants:
        try:
            options = space.start(variant)
            spec = space.spec(space.skeleton(options))
            size = sizer.size(spec)
        except RequestError as refusal:
            refusals.append(refusal)
            continue
        entrants.append((options, Candidate(spec, size)))
        may_delay = spec.kind.takes("delay") and not {"delay", "lookahead"} & {*space.held, *variant}
        if may_delay and (delay := sizer.useful_delay(space.spec(options))):
            variants.append(variant | {"delay": delay})
    if not entrants:
        raise refusals[0]
    return sorted(entrants, key=lambda entrant: entrant[1].size.cost)


def _fitted(options: Options, space: Space, sizer: Sizer) -> tuple[Options, str]:
    """Narrow and shorten a first try until the chip holds it. Also return what it lacked, if shortened."""
    lacking = ""
    while shortage := sizer.size(space.spec(options)).shortage:
        if narrower := next(space.without(options, "coefficient_width"), None):
            options = narrower
        elif "taps" in space.held or options["taps"] == space.least("taps"):
            break
        else:
            lacking = lacking or f"at {options['taps']} taps {shortage}"
            options = space.changed(options, "taps", options["taps"] * 2 // 3)
    return options, lacking
