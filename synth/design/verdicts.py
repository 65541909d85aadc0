"""Why each candidate lost, and what limits the best one when it misses the goal."""

from collections.abc import Iterator, Mapping
from typing import Any

from golden.spec import flag
from synth.design.choice import Choice
from synth.design.diagnosis import Problem
from synth.design.search import Candidate

_CLEAR_DB = 3.0


def verdict(candidate: Candidate, choice: Choice) -> str:
    best, trial = choice.best, candidate.trial
    dearer = candidate.size.cost / best.size.cost
    if candidate.size.shortage:
        return f"not on this chip: {candidate.size.shortage}"
    if not trial:
        return f"not run: at its smallest it costs {dearer:.1f} times as much"
    if trial.flaw:
        return f"unstable: {trial.flaw}"
    if (missing := choice.goal.erle_db - trial.outcome.erle_db) > 0:
        return f"{missing:.1f} dB short of the goal"
    if not trial.meets_goal:
        return "converges too slowly" if choice.goal.convergence_samples else "has too little margin"
    if candidate.least_cost:
        return f"costs {100 * (candidate.least_cost / best.size.cost - 1):.1f} % more even at its smallest"
    return "chosen" if candidate is best else f"costs {100 * (dearer - 1):.1f} % more"


def limits(choice: Choice, held: Mapping[str, Any]) -> list[Problem]:
    """Return what stands between the best filter and the goal, the tightest first.

    The kinds are late, drift, chip, length, noise, stability and convergence.
    """
    if choice.meets_goal:
        return []
    if not choice.proof:
        return [Problem("chip", f"even {choice.best.label} is too much for it: {choice.best.size.shortage}")]
    return list(_obstacles(choice)) or [_last_obstacle(choice, choice.proof.erle_db, held)]


def _obstacles(choice: Choice) -> Iterator[Problem]:
    diagnosis, spec, goal_db = choice.diagnosis, choice.best.spec, choice.goal.erle_db
    if choice.proof and choice.proof.erle_db >= goal_db:
        return
    problems = {problem.kind: problem for problem in diagnosis.problems()}
    yield from (problems[kind] for kind in ("late", "drift") if kind in problems)

    ceiling_db, curve = diagnosis.ceiling_db, diagnosis.curve
    covered_db = diagnosis.steady.fit(spec.taps, spec.x_delay).erle_db
    if covered_db < min(goal_db, ceiling_db - _CLEAR_DB):
        enough = diagnosis.shortest(min(goal_db, ceiling_db - 1))
        span = (
            f"{spec.taps} taps from a delay of {spec.x_delay} can cancel {covered_db:.1f} dB; "
            f"{enough.erle_db:.1f} dB takes {enough.taps} from a delay of {enough.x_delay}"
        )
        if choice.best.cut_short:
            yield Problem("chip", f"{choice.best.cut_short}; use a larger or faster --target")
        yield Problem("length", span)
    if goal_db > ceiling_db and len(curve) > 2 and curve[-1].erle_db > curve[-3].erle_db + 1:
        longest = f"{curve[-1].taps} taps, the most that a core or this recording allows"
        yield Problem("length", f"the response outlasts {longest}; they can cancel {ceiling_db:.1f} dB")
    elif goal_db > ceiling_db and "late" not in problems:
        rest = "the rest of d is noise or distortion that x does not explain"
        yield Problem("noise", f"no fixed filter of any length passes {ceiling_db:.1f} dB: {rest}")


def _last_obstacle(choice: Choice, erle_db: float, held: Mapping[str, Any]) -> Problem:
    """The recordings and the length allow the goal, so it is the adaptation that falls short."""
    trial, ceiling_db = choice.best.trial, choice.diagnosis.ceiling_db
    if trial and trial.flaw:
        kind, message = "stability", trial.flaw
    elif erle_db >= choice.goal.erle_db and choice.goal.convergence_samples:
        kind, message = "convergence", "no filter that the chip holds gets there in the time allowed"
    elif erle_db > ceiling_db - _CLEAR_DB:
        kind, message = "noise", f"the best fixed filter gives {ceiling_db:.1f} dB, and adapting adds noise"
    else:
        kind, message = "convergence", f"a fixed filter gives {ceiling_db:.1f} dB, but none adapts that far"
    return Problem(kind, message + (f", with {', '.join(map(flag, held))} as given" if held else ""))
