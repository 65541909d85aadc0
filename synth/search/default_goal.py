"""The goal when none is given: one that a well-tuned filter was seen to meet, with the response covered."""

import math
from dataclasses import dataclass, replace

import numpy as np

from golden.metrics import decibels
from golden.spec import Spec
from synth.analysis.diagnosis import Diagnosis
from synth.search.bench import Bench
from synth.search.brief import Brief
from synth.search.search import Entrant, Search, entrants_of
from synth.search.space import Space
from synth.search.span import Span
from synth.sizing.sizer import Sizer
from synth.support.progress import step

_LEAST_GOAL_DB = 0.01

_NEGLIGIBLE_ECHO_DB = 35.0
"""A cheaper filter may leave a little more echo than the best one: this far under ``d``, within limits."""
_EXCESS_LIMITS = (0.005, 0.25)
"""The limits, as shares of what the best filter leaves. Where that is much, it is the wanted signal."""


@dataclass(frozen=True)
class Contest:
    """A goal, and the filters that compete for it."""

    goal_db: float
    space: Space
    entrants: list[Entrant]


def default_contest(brief: Brief, diagnosis: Diagnosis, bench: Bench, sizer: Sizer) -> Contest:
    """Tune the most robust variant that the chip holds, and set the goal a little under what it reaches."""
    for is_whole in (True, False):
        space = Space(brief, diagnosis, Span(brief, diagnosis, diagnosis.ceiling_db, is_whole=is_whole))
        entrants = entrants_of(space, sizer)
        # A recording in which both ends talk allows only a tiny goal, and any fixed step would pass for that.
        entrants = [entrant for entrant in entrants if entrant.least.spec.variable_step] or entrants
        if pacer := _most_robust(entrants):
            break
    else:
        return Contest(_LEAST_GOAL_DB, space, entrants)

    with step(f"No goal was given: finding what {pacer.least.label} can reach"):
        # Under a goal that is out of reach, the search cares for nothing but a stable, high ERLE.
        search = Search(space, bench, sizer, goal_db=max(diagnosis.ceiling_db, 0) + 100)
        best = search.excel(search.reach(pacer))
    if best.trial is None:
        return Contest(_LEAST_GOAL_DB, space, entrants)
    readings = [r for condition in bench.conditions.required for r in bench.readings(best.spec, condition)]
    reached_db = bench.margin_db(best.spec, 0.0)
    goal_db = min([_a_little_under(reached_db), *(r.demand.highest_goal_db(r.erle_db) for r in readings)])
    start = best.trial.options
    entrants = [replace(entrant, start=start) if entrant is pacer else entrant for entrant in entrants]
    return Contest(rounded_goal(goal_db), space, entrants)


def rounded_goal(erle_db: float) -> float:
    """A filter that removes nothing meets no goal."""
    return max(math.floor(100 * erle_db) / 100, _LEAST_GOAL_DB)


def _most_robust(entrants: list[Entrant]) -> Entrant | None:
    """Return the default algorithm if it fits, and else the dearest that does."""
    fitting = [entrant for entrant in entrants if not entrant.least.size.shortage]
    usual = [entrant for entrant in fitting if entrant.least.spec.algorithm == Spec.algorithm]
    return usual[0] if usual else fitting[-1] if fitting else None


def _a_little_under(erle_db: float) -> float:
    excess = np.clip(10 ** ((erle_db - _NEGLIGIBLE_ECHO_DB) / 10), *_EXCESS_LIMITS)
    return erle_db - min(float(decibels(1 + excess)), abs(erle_db) / 10)
