"""``python -m synth simulate``: run a filter on signals, and write its outputs, a summary and plots."""

import dataclasses
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from golden.filter import Outputs
from golden.metrics import decibels
from golden.scenarios import CallScenario, MultipathScenario
from golden.spec import RequestError, Spec, flag
from synth.analysis.ensemble import Ensemble, run_ensemble
from synth.cli.printing import describe_filter, describe_simulation
from synth.errors import CheckError
from synth.recordings import results
from synth.recordings.signals import Recording
from synth.request.loading import scenario_name, scenario_of
from synth.request.options import WIDTH_NAMES, Options
from synth.request.training import training_of
from synth.request.tuning import draft_spec, load_and_tune
from synth.runs import harm
from synth.runs.outcome import Outcome, run_model
from synth.runs.summary import CoreSummary, EnsembleSummary, Summary
from synth.support.output import Content, check_destination, json_text, publish
from synth.support.progress import note, step, warn

if TYPE_CHECKING:
    from rtl import Core
    from synth.runs.rtl import Streamed

_HARDWARE_NAMES = {"lanes", "target", "control", "channels", "clock", "tlast"}
_ROUNDING_NAMES = {"data_width", "weight_range", *WIDTH_NAMES}


def run(options: Options) -> int:
    """Fail, once the files are written, if tuning that was chosen for the user did harm."""
    engine = _engine(options, draft_spec(options))
    recording, spec = load_and_tune(options)
    core = _core(options, spec, recording)
    bits = None if engine == "float" else spec.data_width
    names = [name for signal in "ey" for name in results.file_names(signal, recording, bits)]
    check_destination(options.out, [*names, "weights.csv", "summary.json"], inputs=options.inputs)
    print(describe_filter(options, spec), flush=True)

    with tempfile.TemporaryDirectory() as scratch:
        with _writer(Path(scratch), recording, bits) as write:
            if core and engine == "rtl":
                outcome, streamed = _run_rtl(options, core, recording, write)
            else:
                outcome, streamed = run_model(options, spec, recording, engine, write), None
        ensemble, problem = _ensemble(options, spec, engine), harm.harm(options, outcome)
        summary = _summary(options, outcome, problem, core, streamed, ensemble)
        files = {name: Path(scratch, name) for name in names} | _files(outcome, summary, ensemble)
        publish(options.out, files, inputs=options.inputs, command="simulate")

    print(describe_simulation(summary))
    print(f"Wrote {options.out}", flush=True)
    is_failure = harm.failed(outcome.trace) and harm.is_on_defaults(options)
    for warning in summary.warnings:
        if not (is_failure and warning == problem):
            warn(warning)
    if is_failure:
        raise CheckError(problem)
    return 0


def _engine(options: Options, spec: Spec) -> str:
    """Return the engine, and refuse the typed options that it would ignore."""
    engine = options.run.engine or ("fixed" if spec.kind.hardware else "float")
    if engine == "rtl" and options.run.runs:
        raise RequestError("--runs is for the float and fixed engines; rtl gives the same bits as fixed")
    scenario = scenario_of(options.signals)
    if options.run.runs and isinstance(scenario, CallScenario | MultipathScenario):
        raise RequestError(f"--runs is not for --scenario {options.signals.scenario}; vary --seed instead")
    if not spec.kind.hardware:
        if engine != "float":
            raise RequestError(f"{spec.algorithm} has only a float model: use --engine float")
        if idle := sorted((_HARDWARE_NAMES | _ROUNDING_NAMES) & options.typed):
            raise RequestError(f"{spec.algorithm} has only a float model, so {flag(idle[0])} does not apply")
    if engine == "float" and (idle := sorted(_ROUNDING_NAMES & options.typed)):
        note(f"The float engine neither rounds nor clamps, so {flag(idle[0])} needs --engine fixed or rtl")
    return engine


def _core(options: Options, spec: Spec, recording: Recording) -> Core | None:
    """Return a core only if one was asked about, since loading Amaranth takes longer than a short run."""
    if not (spec.kind.hardware and (options.run.engine == "rtl" or _HARDWARE_NAMES & options.given)):
        return None
    from synth.request.sizing import choose_core, hardware_of

    return choose_core(spec, hardware_of(options, recording))


@contextmanager
def _writer(folder: Path, recording: Recording, bits: int | None) -> Iterator[Callable[[Outputs], None]]:
    with (
        results.writer(folder, "e", recording, bits) as write_e,
        results.writer(folder, "y", recording, bits) as write_y,
    ):

        def write(outputs: Outputs) -> None:
            write_e(outputs.e)
            write_y(outputs.y)

        yield write


def _run_rtl(
    options: Options, core: Core, recording: Recording, write: Callable[[Outputs], None]
) -> tuple[Outcome, Streamed]:
    """The RTL writes the outputs. The figures come from the model, once the two have proved equal."""
    from synth.runs import rtl

    streamed = rtl.stream(core, recording, training_of(options, len(recording.d)), write)
    return run_model(options, core.spec, recording.head(streamed.samples)), streamed


def _ensemble(options: Options, spec: Spec, engine: str) -> Ensemble | None:
    runs, scenario = options.run.runs, scenario_of(options.signals)
    if runs is None or scenario is None:
        return None
    # A scenario's plant lies behind the bulk delays, so they only shift a run.
    undelayed = dataclasses.replace(spec, x_delay=0, d_delay=0)
    samples, seed = options.signals.samples, options.signals.seed
    with step(f"Averaging {runs} runs") as advance:
        ensemble = run_ensemble(
            undelayed, scenario, runs=runs, samples=samples, seed=seed, engine=engine, advance=advance
        )
    for remark in ensemble.notes:
        note(remark)
    return ensemble


def _summary(
    options: Options,
    outcome: Outcome,
    problem: str | None,
    core: Core | None,
    streamed: Streamed | None,
    ensemble: Ensemble | None,
) -> Summary:
    trace, recording, equalised = outcome.trace, outcome.recording, outcome.equalised
    return Summary(
        spec=outcome.spec.options(),
        engine="rtl" if streamed else outcome.engine,
        samples=trace.samples,
        erle_db=trace.erle_db,
        held_erle_db=trace.held_erle_db,
        saturations=trace.saturations,
        diverged=trace.diverged or bool(ensemble and ensemble.diverged),
        scenario=scenario_name(options.signals),
        sample_rate=options.sample_rate(recording),
        scale=recording.scale,
        misalignment_db=None if trace.misalignment is None else float(decibels(trace.misalignment[-1])),
        evm_db=equalised.evm_db if equalised else None,
        symbol_error_rate=equalised.symbol_error_rate if equalised else None,
        call=outcome.call.score() if outcome.call else None,
        core=CoreSummary.of(core) if core else None,
        verification=streamed,
        ensemble=EnsembleSummary.of(ensemble) if ensemble else None,
        warnings=[*([problem] if problem else []), *harm.warnings_about(options, outcome)],
    )


def _files(outcome: Outcome, summary: Summary, ensemble: Ensemble | None) -> dict[str, Content]:
    from synth.runs import plots  # Matplotlib loads slowly, and a refusal should not wait for it.

    files: dict[str, Content] = {
        **plots.draw(outcome, summary, ensemble),
        "weights.csv": results.column_text(outcome.user_weights),
        "summary.json": json_text(summary),
    }
    return files | {"ensemble.csv": ensemble.table()} if ensemble else files
