"""``python -m synth build``: from the options to a verified, exported, placed and routed core."""

import dataclasses

import golden
from golden.catalogue import HARDWARE
from golden.formats import Formats
from golden.spec import RequestError
from golden.tuning.safety import safe_levels
from synth.analysis.measure import measure
from synth.board import build_selftest, check_supported
from synth.cli.printing import describe_build, describe_filter
from synth.cli.specfile import spec_text
from synth.errors import CheckError
from synth.export.datasheet import datasheet
from synth.export.report import BuildReport, Checked
from synth.flow.implementation import TIMEOUT
from synth.flow.tools import tool_versions
from synth.hdl.names import check_name
from synth.request.options import Options
from synth.request.sizing import hardware_of
from synth.request.training import training_of
from synth.request.tuning import draft_spec, load_and_tune
from synth.runs import harm, routing, rtl
from synth.runs.outcome import Outcome, run_model
from synth.support.output import Content, check_destination, is_input, json_text, publish
from synth.support.progress import note, warn

_RESOURCES = ("lut", "ff", "dsp", "ram")


def run(options: Options) -> int:
    print(describe_build(build(options)))
    print(f"Wrote {options.out}: start with report.md")
    return 0


def build(options: Options) -> BuildReport:
    """Write the files of ``build`` and return its report. On failure nothing is written."""
    _check(options)
    recording, spec = load_and_tune(options)
    print(describe_filter(options, spec), flush=True)
    core = routing.first_core(options, spec, recording)
    outcome = run_model(options, spec, recording)
    warnings = _vet(options, outcome)

    routed = routing.route(options, core, recording)
    core, name = routed.core, options.hardware.name
    report = _report(options, outcome, routed, rtl.verify(options, core, recording), warnings)
    files = dict(routed.files)
    if options.hardware.board:
        timeout = options.run.timeout or TIMEOUT
        bitstream, board = build_selftest(core, name, options.hardware.board, timeout=timeout)
        files |= bitstream
        report = dataclasses.replace(report, board=board)
    files |= _spec_file(options, spec_text(options, spec, recording, core.lanes))
    files |= {"report.md": datasheet(core, name, report), "report.json": json_text(report)}
    publish(options.out, files, inputs=options.inputs, command="build")
    for warning in warnings:
        warn(warning)
    return report


def _check(options: Options) -> None:
    """Refuse what can be refused before any file is read."""
    name, target, algorithm = options.hardware.name, options.hardware.target, options.filter.algorithm
    check_name(name)
    if algorithm and algorithm not in HARDWARE:
        raise RequestError(
            f"{algorithm} has only a float model, which `simulate` runs; the cores are {', '.join(HARDWARE)}"
        )
    if "place_seed" in options.typed and not target.timed:
        raise RequestError(f"--place-seed does not apply to --target {target.name}, which is not routed")
    if "timeout" in options.typed and not target.synthesis:
        raise RequestError("--timeout does not apply to --target none, which is not synthesised")
    draft = draft_spec(options)
    if options.hardware.board:
        check_supported(draft)
    names = [f"{name}.v", f"{name}.vhd", "report.json", "report.md", _spec_name(options)]
    check_destination(options.out, names, inputs=options.inputs)


def _vet(options: Options, outcome: Outcome) -> list[str]:
    """Refuse a filter that does harm. Return the warnings about one that does not."""
    warnings, problem = harm.warnings_about(options, outcome), harm.harm(options, outcome)
    if problem is None:
        return warnings
    if harm.may_suit_quieter_signals(options, outcome):
        advice = "the core suits only quieter signals, so give yours with --x and --d to check it"
        return [f"on white noise of rms 0.1 {problem}. As it is, {advice}", *warnings]
    for warning in warnings:
        warn(warning)
    raise CheckError(f"nothing was built: {problem}")


def _spec_name(options: Options) -> str:
    return "spec.built.toml" if is_input(options.out / "spec.toml", options.inputs) else "spec.toml"


def _spec_file(options: Options, text: str) -> dict[str, Content]:
    name = _spec_name(options)
    if name == "spec.toml":
        return {name: text}
    if (options.out / "spec.toml").read_bytes() == text.encode():
        return {}
    note(f"{options.out / 'spec.toml'} is an input and stays as it is; this build's spec is {name}")
    return {name: text}


def _report(
    options: Options, outcome: Outcome, routed: routing.Routed, checked: Checked, warnings: list[str]
) -> BuildReport:
    spec, recording, trace, equalised = outcome.spec, outcome.recording, outcome.trace, outcome.equalised
    core, implementation, fmax_mhz = routed.core, routed.implementation, routed.implementation.fmax_mhz
    hardware = hardware_of(options, recording)
    training = training_of(options, trace.samples)
    own_signals = (recording.x, recording.d) if options.signals.x else ()
    return BuildReport(
        name=options.hardware.name,
        spec=spec.options(),
        formats=Formats(spec).table(),
        lanes=core.lanes,
        channels=hardware.channels,
        control="axi-lite" if hardware.control else None,
        tlast=hardware.tlast,
        target=hardware.target.name,
        resources=dict.fromkeys(_RESOURCES) | implementation.resources,
        fmax_mhz=fmax_mhz,
        critical_path=implementation.critical_path,
        cycles_per_sample=core.cycles_per_sample,
        latency_cycles=core.latency_cycles,
        msps=fmax_mhz and spec.block * fmax_mhz / core.cycles_per_sample,
        sample_rate=hardware.sample_rate,
        required_mhz=hardware.required_mhz(core) or None,
        clock_mhz=hardware.clock_mhz,
        verification=checked,
        erle_db=trace.erle_db,
        held_erle_db=trace.held_erle_db,
        float_erle_db=measure(golden.Filter(spec, "float"), recording, training=training).erle_db,
        evm_db=equalised.evm_db if equalised else None,
        symbol_error_rate=equalised.symbol_error_rate if equalised else None,
        saturations=trace.saturations,
        diverged=trace.diverged,
        scale=recording.scale,
        safe_levels=safe_levels(spec, *own_signals).sentences(),
        notes=routed.notes,
        warnings=warnings,
        command=routing.build_command(options, core),
        tools=tool_versions(),
    )
