"""Find the cheapest filter that meets a goal, taking the algorithms that could be cheapest first."""

import math
from dataclasses import dataclass

from golden.spec import RequestError, Spec
from synth.design.bench import Bench
from synth.design.sizing import Size, Sizer
from synth.design.space import Options, Space
from synth.design.tuner import Trial, Tuner
from synth.progress import note

SPARE = 0.02
"""The share of its cost that the winner may spend on margin."""

_COMPARED = 1.5
"""An algorithm that cannot win is still tuned, for comparison, unless it must cost this many winners."""


@dataclass(frozen=True)
class Candidate:
    """One algorithm's best. Without a ``trial`` it was never run, and is the least that it could be."""

    spec: Spec
    size: Size
    trial: Trial | None = None
    least_cost: float | None = None
    """Set if it was not cut down, because even at this cost it could not have won."""
    cut_short: str = ""
    """What the chip lacks for the length that the recordings call for, if that made this one shorter."""

    @property
    def meets_goal(self) -> bool:
        return bool(self.trial and self.trial.meets_goal and not self.size.shortage)

    @property
    def label(self) -> str:
        spec = self.spec
        details = [f"{name} {value}" for name in ("order", "delay") if (value := getattr(spec, name))]
        return ", ".join([spec.algorithm, *details])


def search(space: Space, bench: Bench, sizer: Sizer) -> list[Candidate]:
    """Return each algorithm's best: those that meet the goal by cost, then the rest by merit."""
    tuner = Tuner(space, bench, sizer)
    candidates, cheapest = [], math.inf
    for options, least in _entrants(space, sizer):
        if least.size.shortage or least.size.cost > _COMPARED * cheapest:
            candidates.append(least)
            continue
        options, lacking = _fitted(options, space, sizer)
        trial = tuner.reach(options)
        may_win = least.size.cost < cheapest
        if trial.meets_goal and may_win:
            trial = tuner.shrink(trial)
        best = Candidate(
            trial.spec, sizer.size(trial.spec), trial, None if may_win else least.size.cost, lacking
        )
        cheapest = min(cheapest, best.size.cost) if best.meets_goal else cheapest
        verdict = "meets the goal" if best.meets_goal else trial.flaw or "misses the goal"
        figures = f"{trial.spec.taps} taps, {trial.outcome.erle_db:.1f} dB, cost {best.size.cost:.0f}"
        note(f"  {best.label}: {figures}; {verdict}")
        candidates.append(best)

    first, *others = sorted(candidates, key=_standing)
    if first.trial and not first.size.shortage:
        rivals = [other.size.cost for other in others if other.meets_goal]
        budget = min([first.size.cost * (1 + SPARE), *rivals]) if first.meets_goal else math.inf
        trial = tuner.excel(first.trial, budget)
        if trial.meets_goal and not first.meets_goal:
            trial = tuner.shrink(trial)
        first = Candidate(trial.spec, sizer.size(trial.spec), trial, cut_short=first.cut_short)
    return [first, *others]


def _standing(candidate: Candidate) -> tuple[int, float]:
    if candidate.meets_goal:
        return 0, candidate.size.cost
    if candidate.trial and not candidate.size.shortage:
        stable, merit = candidate.trial.merit
        return 2 - stable, -merit
    return 3, candidate.size.cost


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
