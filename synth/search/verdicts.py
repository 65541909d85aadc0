"""Why each candidate lost, and what limits the best one when it misses the goal."""

from collections.abc import Iterator, Mapping
from typing import Any

from golden.spec import WEIGHT_INTEGER_BITS, flag
from synth.analysis.diagnosis import Problem
from synth.search.bench import LOUDER_DB, QUIETER_DB, Grade
from synth.search.choice import Choice
from synth.search.search import Candidate

_CLEAR_DB = 3.0
_LARGEST_WEIGHT = 1 << WEIGHT_INTEGER_BITS - 1


def verdict(candidate: Candidate, choice: Choice) -> str:
    best, trial = choice.best, candidate.trial
    dearer = candidate.size.cost / best.size.cost
    if candidate.size.shortage:
        return f"not on this chip: {candidate.size.shortage}"
    if not trial:
        return "not run: " + (candidate.excuse or f"at its smallest it costs {dearer:.1f} times as much")
    if trial.steadiness.flaw:
        return f"unstable: {trial.steadiness.flaw}"
    if (missing := choice.goal.erle_db - trial.outcome.erle_db) > 0:
        return f"{missing:.1f} dB short of the goal"
    if not candidate.meets_goal:
        if choice.goal.convergence_samples:
            return "converges too slowly"
        return f"{-trial.outcome.margin_db:.1f} dB short, leaving out the offset in d"
    if candidate is best:
        return "chosen"
    if trial.grade == Grade.FADES and best.grade == Grade.HOLDS:
        return _fading(candidate, choice)
    return f"costs {100 * (dearer - 1):.1f} % more"


def cautions(choice: Choice, frozen_erle_db: float) -> Iterator[Problem]:
    """Yield each way in which the winner does less than its ERLE suggests."""
    best = choice.best
    if best.grade == Grade.FADES:
        yield Problem(
            "fading", f"the filter {_fading(best, choice)}; none found keeps half of the goal there"
        )
    erle_db = choice.bench.run(best.spec).erle_db
    if frozen_erle_db < min(erle_db / 2, erle_db - _CLEAR_DB) and not choice.diagnosis.drift:
        frozen = f"with its final weights frozen the filter gives only {frozen_erle_db:.1f} dB"
        risk = "it cancels by following d closely, and will distort a wanted signal in d too"
        yield Problem("tracking", f"{frozen}: {risk}; a lower --erle or a smaller --step is safer")


def _fading(candidate: Candidate, choice: Choice) -> str:
    erle_db, level = min(
        (choice.bench.run(candidate.spec, gain_db).erle_db, f"{abs(gain_db)} dB {word}")
        for gain_db, word in ((LOUDER_DB, "louder"), (QUIETER_DB, "quieter"))
    )
    return f"gives only {erle_db:.1f} dB with the input {level}"


def limits(choice: Choice, held: Mapping[str, Any]) -> list[Problem]:
    """Return what stands between the best filter and the goal, the tightest first.

    The kinds are late, drift, gain, width, chip, length, noise, stability and convergence.
    """
    if choice.meets_goal:
        return []
    if not choice.proof:
        return [Problem("chip", f"even {choice.best.label} is too much for it: {choice.best.size.shortage}")]
    return list(_obstacles(choice)) or [_last_obstacle(choice, choice.proof.erle_db, held)]


def _obstacles(choice: Choice) -> Iterator[Problem]:
    diagnosis, spec, goal_db = choice.diagnosis, choice.best.spec, choice.goal.erle_db
    if choice.goal.convergence_samples and choice.proof and choice.proof.erle_db >= goal_db:
        return
    problems = {problem.kind: problem for problem in diagnosis.problems()}
    yield from (problems[kind] for kind in ("late", "drift") if kind in problems)
    if (peak := float(abs(diagnosis.response.weights).max())) > _LARGEST_WEIGHT:
        advice = f"make x {peak / 2:.2g} times louder, or d that much quieter"
        yield Problem(
            "gain", f"the response peaks at {peak:.3g} and weights stop at {_LARGEST_WEIGHT}; {advice}"
        )

    if (fidelity_db := choice.bench.fidelity_db) < min(goal_db + _CLEAR_DB, diagnosis.ceiling_db):
        rounding = (
            f"rounding to {spec.data_width} bits leaves an error only {fidelity_db:.1f} dB under the signals"
        )
        yield Problem("width", f"{rounding}; raise --data-width or their level")

    ceiling_db, curve = diagnosis.ceiling_db, diagnosis.curve
    covered_db = diagnosis.steady.fit(spec.taps, spec.x_delay).erle_db
    if covered_db < min(goal_db, ceiling_db - _CLEAR_DB):
        enough = diagnosis.shortest(min(goal_db, ceiling_db - 1))
        span = (
            f"a fixed filter of {spec.taps} taps from a delay of {spec.x_delay} cancels {covered_db:.1f} dB; "
            f"{enough.erle_db:.1f} dB takes {enough.taps} from a delay of {enough.x_delay}"
        )
        if choice.best.cut_short:
            yield Problem("chip", f"{choice.best.cut_short}; use a larger or faster --target")
        yield Problem("length", span)
    if goal_db > ceiling_db and len(curve) > 2 and curve[-1].erle_db > curve[-3].erle_db + 1:
        longest = f"{curve[-1].taps} taps, the most that a core or this recording allows"
        yield Problem("length", f"the response outlasts {longest}; they can cancel {ceiling_db:.1f} dB")
    elif goal_db > ceiling_db and "late" not in problems:
        proviso = " even with the drift undone" if diagnosis.drift else ""
        rest = "the rest of d is noise, distortion or a change in the response"
        yield Problem("noise", f"no fixed filter of any length passes {ceiling_db:.1f} dB{proviso}: {rest}")


def _last_obstacle(choice: Choice, erle_db: float, held: Mapping[str, Any]) -> Problem:
    """The recordings and the length allow the goal, so it is the adaptation that falls short."""
    trial, ceiling_db = choice.best.trial, choice.diagnosis.ceiling_db
    if trial and trial.steadiness.flaw:
        kind, message = "stability", trial.steadiness.flaw
    elif erle_db >= choice.goal.erle_db and choice.goal.convergence_samples:
        kind, message = "convergence", "no filter that the chip holds gets there in the time allowed"
    elif erle_db > ceiling_db - _CLEAR_DB:
        kind, message = "noise", f"the best fixed filter gives {ceiling_db:.1f} dB, and adapting adds noise"
    else:
        kind, message = "convergence", f"a fixed filter gives {ceiling_db:.1f} dB, but none adapts that far"
    return Problem(kind, message + (f", with {', '.join(map(flag, held))} as given" if held else ""))
