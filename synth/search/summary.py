"""All that ``design`` found and chose, as records. Their fields are the keys of ``design.json``."""

import dataclasses
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

import golden
from golden.spec import Spec
from synth.analysis.alignment import Jump
from synth.analysis.diagnosis import Diagnosis
from synth.analysis.levels import Levels, colour
from synth.analysis.problems import Problem, frozen_erle_db, problems
from synth.flow.tools import tool_versions
from synth.recordings.signals import Recording
from synth.search.brief import Brief
from synth.search.choice import Choice, Proof
from synth.search.conditions import DoubleTalk
from synth.search.search import Candidate
from synth.search.verdicts import cautions, limits, recording_problems, verdict


@dataclass(frozen=True)
class FixedResult:
    taps: int
    x_delay: int
    erle_db: float
    erle_without_drift_db: float


@dataclass(frozen=True)
class Findings:
    """The diagnosis. A negative lag, start or ``x_delay`` means that ``d`` is ahead of ``x``.

    ``carrier_offset`` is in cycles a sample.
    """

    lag_samples: int | None
    lag_jump: Jump | None
    carrier_offset: float
    drift_ppm: float
    lag_trend: Literal["grows", "shrinks", "steady"]
    reference_late: bool
    dc_offset: bool
    levels: dict[str, Levels]
    prediction_gain_db: float
    eigenvalue_spread_db: float
    response_start: int
    response_taps: int
    ceiling_db: float
    fixed_filters: list[FixedResult]
    problems: list[Problem]

    @property
    def is_steadied(self) -> bool:
        return bool(self.drift_ppm or self.lag_jump or self.carrier_offset)

    @classmethod
    def of(cls, diagnosis: Diagnosis) -> Findings:
        drift, jump, input_colour = diagnosis.drift, diagnosis.jump, colour(diagnosis.steady_x[0])
        as_recorded = [
            diagnosis.as_recorded.fit(p.taps) if diagnosis.is_steadied else p for p in diagnosis.curve
        ]
        return cls(
            lag_samples=diagnosis.lag_samples,
            lag_jump=jump and dataclasses.replace(jump, sample=diagnosis.excerpt.start + jump.sample),
            carrier_offset=diagnosis.carrier_offset,
            drift_ppm=abs(drift) * 1e6,
            lag_trend="grows" if drift > 0 else "shrinks" if drift else "steady",
            reference_late=bool(diagnosis.lateness),
            dc_offset=diagnosis.has_offset,
            levels=diagnosis.levels,
            prediction_gain_db=input_colour.prediction_gain_db,
            eigenvalue_spread_db=input_colour.eigenvalue_spread_db,
            response_start=diagnosis.response.start,
            response_taps=diagnosis.response.taps,
            ceiling_db=diagnosis.ceiling_db,
            fixed_filters=[
                FixedResult(steady.taps, steady.start, plain.erle_db, steady.erle_db)
                for steady, plain in zip(diagnosis.curve, as_recorded, strict=True)
            ],
            problems=problems(diagnosis),
        )


@dataclass(frozen=True)
class Goal:
    erle_db: float | None
    evm_db: float | None
    convergence_time: float | None


@dataclass(frozen=True)
class ConditionResult:
    when: str
    erle_db: float
    needed_db: float


@dataclass(frozen=True)
class DoubleTalkResult:
    """``near_voice_db`` is the near voice over all that the canceller adds to it or leaves under it."""

    near_over_echo_db: int
    echo_removed_db: float
    near_voice_db: float


@dataclass(frozen=True)
class Simulated:
    samples: int
    mismatches: int | None
    simulator: str
    erle_db: float


@dataclass(frozen=True)
class Result:
    """The winner. The ERLEs at other levels are held ones."""

    spec: Spec
    lanes: int
    erle_db: float
    held_erle_db: float
    evm_db: float | None
    erle_louder_db: float
    erle_quieter_db: float
    frozen_erle_db: float
    under_conditions: list[ConditionResult]
    double_talk: list[DoubleTalkResult]
    convergence_samples: int | None
    convergence_time: float | None
    scale: float
    rms: dict[str, float]
    estimate: dict[str, int]
    resources: dict[str, int] | None
    fmax_mhz: float | None
    cycles_per_sample: int
    required_mhz: float | None
    verification: Simulated


@dataclass(frozen=True)
class Entry:
    """One candidate, and the ``reason`` that it won or lost."""

    name: str
    spec: Spec
    lanes: int
    estimate: dict[str, int]
    cost: int
    erle_db: float | None
    held_erle_db: float | None
    meets_goal: bool
    reason: str


@dataclass(frozen=True)
class Summary:
    """``result`` is None if there is no echo to cancel, or no candidate that the chip holds."""

    meets_goal: bool
    goal: Goal
    conditions: Literal["call", "recorded"]
    limits: list[Problem]
    target: str
    sample_rate: float | None
    channels: int
    held: dict[str, Any]
    samples: int
    samples_searched: tuple[int, int]
    result: Result | None
    diagnosis: Findings
    candidates: list[Entry]

    def as_json(self) -> dict[str, Any]:
        """Return ``design.json``, in which the result's fields stand at the top."""
        document = dataclasses.asdict(self)
        result = document.pop("result") or dict.fromkeys(("erle_db", "held_erle_db"))
        result["spec"] = self.result and self.result.spec.options()
        for entry, written in zip(self.candidates, document["candidates"], strict=True):
            written["spec"] = entry.spec.options()
        limited_by = self.limits[0].kind if self.limits else None
        return {**result, "limited_by": limited_by, **document, "tools": tool_versions()}


def unsearched(brief: Brief, recording: Recording, diagnosis: Diagnosis, findings: Findings) -> Summary:
    """Return the summary of recordings in which ``d`` holds nothing of ``x``."""
    rate = brief.hardware.sample_rate
    return Summary(
        meets_goal=False,
        goal=_goal(brief, brief.erle_db),
        conditions="call" if brief.is_call else "recorded",
        limits=[problem for problem in findings.problems if problem.kind == "unrelated"],
        target=brief.hardware.target.name,
        sample_rate=rate,
        channels=brief.hardware.channels,
        held=brief.held.given(),
        samples=len(recording.d),
        samples_searched=(diagnosis.excerpt.start, diagnosis.excerpt.stop),
        result=None,
        diagnosis=findings,
        candidates=[],
    )


def summarise(choice: Choice, recording: Recording, findings: Findings) -> Summary:
    result = _result(choice, choice.proof, recording) if choice.proof else None
    found = recording_problems(choice, result.frozen_erle_db if result else None)
    found += cautions(choice, result.frozen_erle_db) if result else []
    # These know the frozen weights' ERLE, and so have more to say of the same cause.
    fuller = {problem.kind: problem for problem in found}
    return dataclasses.replace(
        unsearched(choice.brief, recording, choice.diagnosis, findings),
        meets_goal=choice.meets_goal,
        goal=_goal(choice.brief, choice.goal_db),
        limits=[fuller.get(limit.kind, limit) for limit in limits(choice)],
        result=result,
        diagnosis=dataclasses.replace(findings, problems=found),
        candidates=[_entry(candidate, choice) for candidate in choice.candidates],
    )


def _goal(brief: Brief, erle_db: float | None) -> Goal:
    evm_db = -erle_db if erle_db is not None and brief.is_equaliser else None
    return Goal(erle_db, evm_db, _seconds(brief, brief.deadline))


def _seconds(brief: Brief, samples: int | None) -> float | None:
    rate = brief.hardware.sample_rate
    return samples / rate if samples and rate else None


def _result(choice: Choice, proof: Proof, recording: Recording) -> Result:
    spec, size, bench, brief = choice.best.spec, choice.best.size, choice.bench, choice.brief
    take, conditions, verification = bench.take, bench.conditions, proof.verification
    run, converged = take.run(spec), bench.convergence_samples(spec, choice.goal_db)
    readings = [reading for condition in conditions.every for reading in bench.readings(spec, condition)]
    talk = bench.readings(spec, conditions.double_talk) if conditions.double_talk else []
    in_units = {"x": take.x * recording.x_unit, "d": take.d * recording.d_unit, "e": run.e * recording.d_unit}
    return Result(
        spec=spec,
        lanes=size.lanes,
        erle_db=proof.whole.erle_db,
        held_erle_db=proof.whole.held_erle_db,
        evm_db=-proof.whole.erle_db if brief.is_equaliser else None,
        erle_louder_db=bench.readings(spec, conditions.louder)[0].erle_db,
        erle_quieter_db=bench.readings(spec, conditions.quieter)[0].erle_db,
        frozen_erle_db=frozen_erle_db(spec, run.weights, take.x, take.d),
        under_conditions=[
            ConditionResult(r.when, r.erle_db, r.demand.needed_db(choice.goal_db)) for r in readings
        ],
        double_talk=[
            DoubleTalkResult(over_db, reading.erle_db, reading.erle_db + over_db)
            for over_db, reading in zip(DoubleTalk.NEAR_OVER_ECHO_DB, talk, strict=False)
        ],
        convergence_samples=converged,
        convergence_time=_seconds(brief, converged),
        scale=recording.scale,
        rms={name: _late_rms(signal) for name, signal in in_units.items()},
        estimate=size.resources,
        resources=proof.implementation.resources or None,
        fmax_mhz=proof.implementation.fmax_mhz,
        cycles_per_sample=size.cycles_per_sample,
        required_mhz=brief.hardware.beat_rate(spec) * size.cycles_per_sample / 1e6 or None,
        verification=Simulated(
            verification.samples,
            verification.mismatches,
            verification.simulator,
            golden.erle_db(take.d[: len(verification.e)], verification.e),
        ),
    )


def _late_rms(signal: np.ndarray) -> float:
    return float(np.sqrt(np.mean(np.abs(signal[len(signal) // 2 :]) ** 2)))


def _entry(candidate: Candidate, choice: Choice) -> Entry:
    outcome = choice.bench.outcome(candidate.spec) if candidate.trial else None
    return Entry(
        name=candidate.label,
        spec=candidate.spec,
        lanes=candidate.size.lanes,
        estimate=candidate.size.resources,
        cost=round(candidate.size.cost),
        erle_db=outcome.erle_db if outcome else None,
        held_erle_db=outcome.held_erle_db if outcome else None,
        meets_goal=candidate.meets_goal,
        reason=verdict(candidate, choice),
    )
