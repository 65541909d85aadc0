"""``python -m synth simulate``: run a filter on signals, and write its outputs, a summary and plots."""

import dataclasses
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

import golden
from golden.formats import Formats
from golden.spec import RequestError, flag
from synth.analysis.measure import Process, Trace, decibels, describe_erle, measure, warnings_about
from synth.cli.request import Request
from synth.recordings import signals
from synth.recordings.signals import Recording
from synth.support.output import Content, check_destination, json_text, publish
from synth.support.progress import note, step, warn

if TYPE_CHECKING:
    from rtl import Core
    from synth.analysis.ensemble import Ensemble

_HARDWARE_OPTIONS = {"lanes", "target", "control"}
_WIDTHS = {"data_width", "weight_width", "coefficient_width"}


def run(request: Request) -> int:
    summary = simulate(request)
    print(f"ERLE: {describe_erle(summary['erle_db'])} over the second half of {summary['samples']} samples")
    if ensemble := summary.get("ensemble"):
        theory = ensemble["predicted_mse_db"]
        against = "" if theory is None else f"; theory gives {theory:.1f} dB"
        print(f"Mean of {ensemble['runs']} runs: the error ends at {ensemble['mse_db']:.1f} dB{against}")
    if core := summary.get("core"):
        print("Core: --lanes {lanes}, {cycles_per_sample} clocks a sample, {dsp} multipliers".format(**core))
    if verification := summary.get("verification"):
        print(f"The RTL equals the bit-exact model ({verification['simulator']})")
    print(f"Wrote {request.out}")
    return 0


def simulate(request: Request) -> dict[str, Any]:
    """Write the files of ``simulate`` and return its ``summary.json``."""
    engine = request.given.get("engine", "fixed" if request.spec.kind.hardware else "float")
    if engine == "rtl" and "runs" in request.given:
        raise RequestError("--runs is for the float and fixed engines; rtl gives the same bits as fixed")
    spec, recording = request.spec, request.recording
    model = golden.Filter(spec, "float" if engine == "float" else "fixed")
    wants_core = engine == "rtl" or (spec.kind.hardware and _HARDWARE_OPTIONS & request.given.keys())
    if not spec.kind.hardware and (idle := sorted((_HARDWARE_OPTIONS | _WIDTHS) & request.typed)):
        raise RequestError(f"{spec.algorithm} has only a float model, so {flag(idle[0])} does not apply")
    core = request.core() if wants_core else None
    names = [f"{signal}.{'wav' if recording.is_audio else 'csv'}" for signal in "ey"]
    check_destination(request.out, [*names, "weights.csv", "summary.json"], inputs=request.inputs)
    print(request.describe_filter(), flush=True)
    if engine == "float" and _WIDTHS & request.typed:
        note("The float engine does not round, so the widths take effect only with --engine fixed or rtl")

    summary: dict[str, Any] = {"spec": spec.options(), "engine": engine}
    with tempfile.TemporaryDirectory() as scratch:
        paths = [Path(scratch, name) for name in names]
        if core and engine == "rtl":
            trace, summary["verification"] = _run_rtl(core, recording, paths)
        else:
            trace = _record(model, model.process, recording, paths)
        ensemble = _ensemble(request, engine)
        summary |= _summary(request, trace, core, ensemble)
        summary["warnings"] = warnings_about(trace, request, engine)

        from synth.analysis import curves

        title = f"{spec.algorithm}, {spec.taps} taps, {engine}"
        files: dict[str, Content] = {
            **dict(zip(names, paths, strict=True)),
            **curves.draw(trace, recording, title, recording.sample_rate or request.sample_rate, ensemble),
            "weights.csv": signals.column_text(trace.weights * (recording.d_unit / recording.x_unit)),
            "summary.json": json_text(summary),
        }
        if ensemble:
            files["ensemble.csv"] = _ensemble_table(ensemble)
        publish(request.out, files, inputs=request.inputs, command="simulate")
    for warning in summary["warnings"]:
        warn(warning)
    return summary


def _record(
    model: golden.Filter, process: Process, recording: Recording, paths: list[Path], **options: Any
) -> Trace:
    """Measure a run, and stream its ``e`` and ``y`` into files as it goes."""
    bits = model.spec.data_width if model.engine == "fixed" else None
    with (
        signals.writer(paths[0], recording, bits) as write_e,
        signals.writer(paths[1], recording, bits) as write_y,
        step(f"Filtering {len(recording.x)} samples") as advance,
    ):

        def process_and_write(x: np.ndarray, d: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            e, y = process(x, d)
            write_e(e)
            write_y(y)
            return e, y

        return measure(model, recording, process=process_and_write, progress=advance, **options)


def _run_rtl(core: "Core", recording: Recording, paths: list[Path]) -> tuple[Trace, dict[str, Any]]:
    from synth.cosim import Session

    session, sample = Session(core), Formats(core.spec).sample
    count = session.affordable(len(recording.x))
    recording = dataclasses.replace(recording, x=recording.x[:count], d=recording.d[:count])

    def process(x: np.ndarray, d: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        e, y = session.process(sample.encode(x), sample.encode(d))
        return sample.decode(e), sample.decode(y)

    trace = _record(session.model, process, recording, paths, block=session.block)
    session.finish()
    return trace, {"samples": count, "mismatches": 0, "simulator": session.simulator}


def _ensemble(request: Request, engine: str) -> "Ensemble | None":
    given = request.given
    if "runs" not in given or request.scenario is None:
        return None
    from synth.analysis.ensemble import run_ensemble

    with step(f"Averaging {given['runs']} runs") as advance:
        ensemble = run_ensemble(
            # A scenario's plant lies behind the bulk delay, so the delay only shifts a run.
            dataclasses.replace(request.spec, x_delay=0),
            request.scenario,
            runs=given["runs"],
            samples=given.get("samples"),
            seed=given.get("seed", 0),
            engine=engine,
            advance=advance,
        )
    for remark in ensemble.notes:
        note(remark)
    return ensemble


def _summary(
    request: Request, trace: Trace, core: "Core | None", ensemble: "Ensemble | None"
) -> dict[str, Any]:
    summary: dict[str, Any] = {
        "samples": trace.samples,
        "erle_db": trace.erle_db,
        "saturations": trace.saturations,
        "diverged": trace.diverged or bool(ensemble and ensemble.diverged),
        "scenario": request.scenario_name,
        "sample_rate": request.sample_rate,
        "scale": request.recording.scale,
    }
    if trace.misalignment is not None:
        summary["misalignment_db"] = float(decibels(trace.misalignment[-1]))
    if core:
        summary["core"] = {
            "lanes": core.lanes,
            "cycles_per_sample": core.cycles_per_sample,
            "latency_cycles": core.latency_cycles,
            "dsp": core.multipliers,
            "control": request.control,
        }
    if ensemble:
        summary["ensemble"] = {"runs": ensemble.runs, "diverged": ensemble.diverged} | {
            f"{name}_db": None if power is None else float(decibels(power[-len(power) // 4 :].mean()))
            for name, power in _ensemble_curves(ensemble).items()
        }
    return summary


def _ensemble_curves(ensemble: "Ensemble") -> dict[str, np.ndarray | None]:
    names = ("mse", "misalignment", "predicted_mse", "predicted_misalignment")
    return {name: getattr(ensemble, name) for name in names}


def _ensemble_table(ensemble: "Ensemble") -> str:
    columns = {name: power for name, power in _ensemble_curves(ensemble).items() if power is not None}
    rows = (",".join(f"{value:.6g}" for value in row) for row in zip(*columns.values(), strict=True))
    return "\n".join([",".join(columns), *rows]) + "\n"
