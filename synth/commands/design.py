"""``python -m synth design``: diagnose the recordings, choose a filter, and write the choice down."""

import numpy as np

import golden
from golden.spec import RequestError
from synth.analysis.diagnosis import Diagnosis
from synth.cli.specfile import spec_text
from synth.hdl.names import check_name
from synth.recordings.signals import Recording
from synth.request.loading import load_recording
from synth.request.options import Options
from synth.request.training import Training
from synth.runs.equaliser import check_training_symbols
from synth.search import document
from synth.search.brief import read_brief
from synth.search.choice import choose
from synth.search.plot import overview
from synth.search.summary import Findings, Summary, summarise, unsearched
from synth.support.output import Content, check_destination, json_text, publish
from synth.support.progress import note, step, warn

_FILES = ("spec.toml", "design.json", "design.md", "design.png")


def run(options: Options) -> int:
    summary = design(options)
    print(document.describe(summary))
    print(f"Wrote {options.out}: start with design.md")
    limiting = {limit.kind for limit in summary.limits}
    for problem in summary.diagnosis.problems:
        if problem.kind not in limiting:
            warn(problem.message)
    if not summary.meets_goal:
        note(f"error: {document.shortfall(summary)}")
    return 0 if summary.meets_goal else 1


def design(options: Options) -> Summary:
    """Write the files of ``design`` and return their summary, whether or not the goal was met."""
    check_name(options.hardware.name)
    check_destination(options.out, _FILES, inputs=options.inputs)
    recording = load_recording(options)
    if options.filter.constellation:
        recording = _with_known_symbols(options, recording)
    brief = read_brief(options, recording)
    with step("Studying the recordings"):
        diagnosis = Diagnosis(recording.x, recording.d, brief.least_lag)
        findings = Findings.of(diagnosis)
        note(f"  {document.describe_response(findings)}")

    files: dict[str, Content] = {}
    if diagnosis.is_related:
        choice = choose(brief, recording, diagnosis, options.hardware.name)
        summary = summarise(choice, recording, findings)
        if result := summary.result:
            text = spec_text(options, result.spec, recording, result.lanes)
            files["spec.toml"] = text + document.runners_up_comment(summary)
            files["design.png"] = overview(choice, recording.d_unit)
    else:
        summary = unsearched(brief, recording, diagnosis, findings)
    files |= {"design.json": json_text(summary.as_json()), "design.md": document.markdown(summary)}
    publish(options.out, files, inputs=options.inputs, command="design")
    return summary


def _with_known_symbols(options: Options, recording: Recording) -> Recording:
    """Return the part of an equaliser's recording that can be judged. Zeros in ``d`` stand for the rest."""
    known = len(np.trim_zeros(recording.d, "b"))
    if not known:
        raise RequestError("design judges an equaliser against the symbols that were sent: give them as --d")
    asked = options.filter
    slicer = golden.tune(constellation=asked.constellation, level=asked.level, complex=recording.is_complex)
    check_training_symbols(slicer, recording, Training(train=known))
    return recording.head(known)
