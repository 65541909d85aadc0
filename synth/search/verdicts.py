"""Why each candidate lost, and what limits the best one when it misses the goal."""

from collections.abc import Iterator

from golden.spec import flag
from synth.analysis.problems import Problem, problems, weight_range_for
from synth.search.bench import Grade
from synth.search.choice import Choice
from synth.search.search import Candidate

_CLEAR_DB = 3.0
_OF_THE_SIGNALS = ("complex", "references", "decimation", "constellation", "level")
"""Options that only describe the signals, and so cannot be blamed for a miss."""


def verdict(candidate: Candidate, choice: Choice) -> str:
    best, trial = choice.best, candidate.trial
    dearer = candidate.size.cost / best.size.cost
    if candidate.size.shortage:
        return f"not on this chip: {candidate.size.shortage}"
    if not trial:
        return "not run: " + (candidate.ruled_out or f"at its smallest it costs {dearer:.1f} times as much")
    if trial.grade == Grade.UNSTABLE:
        return f"unstable: {trial.mark.fault}"
    if (missing_db := choice.goal_db - trial.held_erle_db) > 0:
        return f"{missing_db:.{1 if missing_db >= 0.1 else 3}f} dB short of the goal"
    if trial.grade == Grade.SHORT:
        return (
            "converges too slowly" if choice.brief.deadline else "too little margin for the whole recording"
        )
    if candidate is best and candidate.meets_goal:
        return "chosen"
    if trial.grade < Grade.HOLDS and (trial.grade < Grade.FADES or best.grade == Grade.HOLDS):
        return trial.mark.fault
    return f"costs {100 * (dearer - 1):.1f} % more" + ("" if candidate.is_cut_down else ", as first tuned")


def cautions(choice: Choice, frozen_erle_db: float) -> Iterator[Problem]:
    """Yield each way in which the winner does less than its ERLE suggests."""
    trial, diagnosis = choice.best.trial, choice.diagnosis
    if trial is None:
        return
    if trial.grade == Grade.FADES:
        remedy = "none found keeps half of the goal there; a normalised algorithm, such as nlms, does best"
        yield Problem("fading", f"the filter fades: {trial.mark.fault}; {remedy}")
    is_lost = frozen_erle_db < min(trial.held_erle_db / 2, trial.held_erle_db - _CLEAR_DB)
    if is_lost and not (diagnosis.is_steadied or choice.brief.is_equaliser):
        frozen = f"with its final weights frozen the filter gives only {frozen_erle_db:.1f} dB"
        yield Problem("tracking", f"{frozen}: the response changes, so it cancels only while it adapts")


def limits(choice: Choice) -> list[Problem]:
    """Return what stands between the best filter and the goal, the tightest first.

    ``docs/design.md`` lists the kinds.
    """
    best = choice.best
    if choice.meets_goal:
        return []
    if not (choice.proof and best.trial):
        return [Problem("chip", f"even {best.label} is too much for it: {best.size.shortage}")]
    if best.grade == Grade.FRAGILE:
        return list(_fragility(choice, best.trial.mark.fault))
    held_erle_db = choice.proof.whole.held_erle_db
    obstacles = list(_obstacles(choice)) if held_erle_db < choice.goal_db else []
    return obstacles or [_last_obstacle(choice, held_erle_db)]


def _fragility(choice: Choice, fault: str) -> Iterator[Problem]:
    remedy = "lower the goal" + (", or use --conditions recorded" if choice.brief.is_call else "")
    yield Problem("conditions", f"the goal is met as recorded, but {fault}{_as_given(choice)}; {remedy}")
    variable = next((each for each in choice.candidates if each.spec.variable_step), None)
    if variable is None:
        return
    if shortage := variable.size.shortage or variable.lacking:
        yield Problem("chip", f"{variable.label} is too much for it: {shortage}")
    elif variable.trial and variable.grade == Grade.SHORT:
        reached = f"{variable.label} reaches only {variable.trial.held_erle_db:.1f} dB on this recording"
        yield Problem("convergence", f"{reached}; a longer one gives it more time")


def _obstacles(choice: Choice) -> Iterator[Problem]:
    diagnosis, spec, goal_db = choice.diagnosis, choice.best.spec, choice.goal_db
    timing = [p for p in recording_problems(choice) if p.kind in ("late", "jump", "drift", "carrier")]
    yield from timing

    if (peak := diagnosis.response.peak) > spec.weight_range:
        needed = weight_range_for(diagnosis.response)
        remedy = f"use --weight-range {needed}" if peak <= needed else "make x louder, or d quieter"
        yield Problem(
            "gain", f"the response peaks at {peak:.3g}, past the weights' {spec.weight_range}; {remedy}"
        )

    if (fidelity_db := choice.bench.take.fidelity_db) < min(goal_db + _CLEAR_DB, diagnosis.ceiling_db):
        rounding = f"rounding to {spec.data_width} bits leaves an error only {fidelity_db:.1f} dB under them"
        yield Problem("width", f"the signals are too coarse: {rounding}; raise --data-width or their level")

    if not any(problem.kind == "late" for problem in timing):
        yield from _coverage(choice)
        yield from _ceiling(choice)


def _coverage(choice: Choice) -> Iterator[Problem]:
    diagnosis, spec = choice.diagnosis, choice.best.spec
    start = spec.x_delay // spec.decimation - spec.d_delay
    covered_db = diagnosis.steady.fit(max(spec.taps // spec.decimation, 1), start).erle_db
    if covered_db >= min(choice.goal_db, diagnosis.ceiling_db - _CLEAR_DB):
        return
    if choice.best.lacking:
        yield Problem("chip", f"{choice.best.lacking}; use a larger or faster --target")
    enough = diagnosis.shortest(min(choice.goal_db, diagnosis.ceiling_db - 1))
    yield Problem(
        "length",
        f"a fixed filter of {spec.taps} taps from a lag of {start} cancels {covered_db:.1f} dB; "
        f"{enough.erle_db:.1f} dB takes {enough.taps * spec.decimation} from a lag of {enough.start}",
    )


def _ceiling(choice: Choice) -> Iterator[Problem]:
    ceiling_db, curve = choice.diagnosis.ceiling_db, choice.diagnosis.curve
    if choice.goal_db <= ceiling_db:
        return
    if len(curve) > 2 and curve[-1].erle_db > curve[-3].erle_db + 1:
        longest = f"{curve[-1].taps} taps, the most that a core or this recording allows"
        yield Problem("length", f"the response outlasts {longest}; they can cancel {ceiling_db:.1f} dB")
    else:
        proviso = " even with x realigned" if choice.diagnosis.is_steadied else ""
        rest = "the rest of d is a wanted signal, noise, distortion or a change in the response"
        yield Problem("noise", f"no fixed filter of any length passes {ceiling_db:.1f} dB{proviso}: {rest}")


def _last_obstacle(choice: Choice, held_erle_db: float) -> Problem:
    """The recordings and the length allow the goal, so it is the adaptation that falls short."""
    trial, ceiling_db = choice.best.trial, choice.diagnosis.ceiling_db
    if trial and trial.grade == Grade.UNSTABLE:
        kind, message = "stability", trial.mark.fault
    elif held_erle_db >= choice.goal_db and choice.brief.deadline:
        kind, message = "convergence", "no filter that the chip holds gets there in the time allowed"
    elif held_erle_db > ceiling_db - _CLEAR_DB:
        kind, message = "noise", f"the best fixed filter gives {ceiling_db:.1f} dB, and adapting adds noise"
    else:
        kind, message = "convergence", f"a fixed filter gives {ceiling_db:.1f} dB, but none adapts that far"
    return Problem(kind, message + _as_given(choice))


def _as_given(choice: Choice) -> str:
    held = [name for name in choice.brief.held.given() if name not in _OF_THE_SIGNALS]
    return f", with {', '.join(map(flag, held))} as given" if held else ""


def recording_problems(choice: Choice, frozen_erle_db: float | None = None) -> list[Problem]:
    """Return what is wrong with the recordings, and was not mended by the choice."""
    found = problems(choice.diagnosis, choice.best.spec, frozen_erle_db)
    mended = {"late"} if choice.brief.held.d_delay is None else set()
    if choice.brief.is_equaliser and choice.meets_goal:
        # Following a changing channel is an equaliser's job, and such a change can look like either of these.
        mended |= {"drift", "carrier"}
    return [problem for problem in found if problem.kind not in mended]
