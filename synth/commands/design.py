"""The ``design`` command: diagnose, choose, and write the choice down."""

import dataclasses
from typing import Any

import numpy as np

import golden
from golden.catalogue import HARDWARE
from golden.spec import RequestError
from synth.analysis.diagnosis import Diagnosis, frozen_erle_db
from synth.cli.request import Request
from synth.export import check_name
from synth.flow.tools import tool_versions
from synth.search import document
from synth.search.bench import LOUDER_DB, QUIETER_DB
from synth.search.choice import Choice, Proof, choose, held_options
from synth.search.plot import overview
from synth.search.search import Candidate
from synth.search.verdicts import cautions, limits, verdict
from synth.support.output import Content, check_destination, json_text, publish
from synth.support.progress import note, step, warn

_FILES = ("spec.toml", "design.json", "design.md", "design.png")


def run(request: Request) -> int:
    summary = design(request)
    print(document.describe(summary))
    print(f"Wrote {request.out}: start with design.md")
    if not summary["meets_goal"]:
        note(f"error: {document.shortfall(summary)}")
    return 0 if summary["meets_goal"] else 1


def design(request: Request) -> dict[str, Any]:
    """Write the files of ``design`` and return its ``design.json``, whether or not the goal was met."""
    check_name(request.name)
    check_destination(request.out, _FILES, inputs=request.inputs)
    if request.given.get("algorithm", HARDWARE[0]) not in HARDWARE:
        raise RequestError(f"{request.given['algorithm']} has no core; choose from {', '.join(HARDWARE)}")
    recording = request.recording
    with step("Studying the recordings"):
        diagnosis = Diagnosis(recording.x, recording.d)
        findings = diagnosis.summary()
        note(f"  {document.describe_response(findings)}")
    choice = choose(request, diagnosis)
    summary = _summary(request, choice, findings)
    files: dict[str, Content] = {"design.json": json_text(summary), "design.md": document.markdown(summary)}
    if choice.proof:
        files["spec.toml"] = _spec_file(request, choice.best) + document.runners_up_comment(summary)
        files["design.png"] = overview(choice, recording, request.sample_rate, request.target.name)
    publish(request.out, files, inputs=request.inputs, command="design")
    limiting = {limit["kind"] for limit in summary["limits"]}
    for problem in summary["diagnosis"]["problems"]:
        if problem["kind"] not in limiting:
            warn(problem["message"])
    return summary


def _spec_file(request: Request, best: Candidate) -> str:
    chosen = {*best.spec.kind.tuning, "weight_width", "coefficient_width"} - request.given.keys()
    settled = Request(request.given | best.spec.options(), "design", chosen=chosen)
    settled.recording = request.recording
    return settled.spec_file(best.size.lanes)


def _summary(request: Request, choice: Choice, findings: dict[str, Any]) -> dict[str, Any]:
    held = held_options(request)
    result = _result(request, choice, choice.proof) if choice.proof else {}
    spec, excerpt = choice.best.spec, choice.diagnosis.excerpt
    problems = choice.diagnosis.problems(spec.data_width, result.get("frozen_erle_db"))
    problems = [problem for problem in problems if not (problem.kind == "offset" and spec.dc_block)]
    problems += cautions(choice, result["frozen_erle_db"]) if result else []
    # The diagnosis now knows the frozen weights' ERLE, and so has more to say of the same cause.
    fuller = {problem.kind: problem for problem in problems}
    obstacles = [fuller.get(obstacle.kind, obstacle) for obstacle in limits(choice, held)]
    return {
        "spec": None,
        "erle_db": None,
        "meets_goal": choice.meets_goal,
        "goal": {"erle_db": choice.goal.erle_db, "convergence_time": request.given.get("convergence_time")},
        "limited_by": obstacles[0].kind if obstacles else None,
        "limits": [dataclasses.asdict(obstacle) for obstacle in obstacles],
        "target": request.target.name,
        "sample_rate": request.sample_rate,
        "held": held,
        "samples": len(request.recording.x),
        "samples_searched": [excerpt.start, excerpt.stop],
        **result,
        "diagnosis": findings | {"problems": [dataclasses.asdict(problem) for problem in problems]},
        "candidates": [_candidate(candidate, choice) for candidate in choice.candidates],
        "tools": tool_versions(),
    }


def _result(request: Request, choice: Choice, proof: Proof) -> dict[str, Any]:
    spec, size, bench, recording = choice.best.spec, choice.best.size, choice.bench, request.recording
    x, d, verification = bench.x, bench.d, proof.verification
    run, converged, rate = golden.run(spec, x, d), bench.run(spec).convergence_samples, request.sample_rate
    late = slice(len(x) // 2, None)
    in_units = {"x": x * recording.x_unit, "d": d * recording.d_unit, "e": run.e * recording.d_unit}
    return {
        "spec": spec.options(),
        "lanes": size.lanes,
        "erle_db": proof.erle_db,
        "erle_louder_db": bench.run(spec, LOUDER_DB).erle_db,
        "erle_quieter_db": bench.run(spec, QUIETER_DB).erle_db,
        "frozen_erle_db": frozen_erle_db(spec, run.weights, x, d),
        "convergence_samples": converged,
        "convergence_time": converged / rate if converged and rate else None,
        "scale": recording.scale,
        "rms": {name: float(np.sqrt(np.mean(signal[late] ** 2))) for name, signal in in_units.items()},
        "estimate": size.resources,
        "resources": proof.implementation.resources or None,
        "fmax_mhz": proof.implementation.fmax_mhz,
        "cycles_per_sample": size.cycles_per_sample,
        "required_mhz": rate and rate * size.cycles_per_sample / 1e6,
        "verification": {
            "samples": verification.samples,
            "mismatches": verification.mismatches,
            "simulator": verification.simulator,
            "erle_db": golden.erle_db(d[: verification.samples], verification.e),
        },
    }


def _candidate(candidate: Candidate, choice: Choice) -> dict[str, Any]:
    trial = candidate.trial
    return {
        "name": candidate.label,
        "spec": candidate.spec.options(),
        "lanes": candidate.size.lanes,
        "estimate": candidate.size.resources,
        "cost": round(candidate.size.cost),
        "erle_db": trial.outcome.erle_db if trial else None,
        "meets_goal": candidate.meets_goal,
        "reason": verdict(candidate, choice),
    }
