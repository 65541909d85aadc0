"""A summary in words: the table that ends the command, and the report to read."""

from tabulate import tabulate

from golden.spec import Spec, flag
from synth.search.summary import Entry, Findings, Result, Summary
from synth.support import markdown as md

Rows = list[tuple[str, str]]

_RUNNERS_UP = 3


def describe(summary: Summary) -> str:
    rivals = [entry for entry in summary.candidates[1:] if entry.erle_db is not None]
    rows = [("runner-up", f"{rival.name}: {rival.reason}") for rival in rivals[:_RUNNERS_UP]]
    return tabulate(_outcome(summary) + rows, tablefmt="plain")


def describe_response(findings: Findings) -> str:
    lag = "no lag stands out" if findings.lag_samples is None else f"lag {findings.lag_samples} samples"
    if findings.lag_jump:
        lag += f", after a jump from {findings.lag_jump.before}"
    drift = f"clock drift {findings.drift_ppm:.0f} ppm" if findings.drift_ppm else "no clock drift"
    if any(problem.kind == "unrelated" for problem in findings.problems):
        return f"{lag}; no response"
    response = f"response of length {findings.response_taps} from lag {findings.response_start}"
    proviso = " once x is realigned" if findings.is_steadied else ""
    return f"{lag}; {drift}; {response}; the best fixed filter gives {_db(findings.ceiling_db)}{proviso}"


def shortfall(summary: Summary) -> str:
    """Return the message for a goal that was not met."""
    if not summary.candidates:
        return f"there is nothing to cancel: {summary.limits[0].message}"
    best = f"; the best found gives {_figure(summary.result)}" if summary.result else ""
    causes = "".join(f"\n  limited by {limit.kind}: {limit.message}" for limit in summary.limits)
    return f"no filter meets the goal of {_goal(summary)}{best}{causes}"


def runners_up_comment(summary: Summary) -> str:
    heading = "Chosen for" if summary.meets_goal else "The best found, but SHORT of"
    lines = [f"{heading} {_goal(summary)}. The others:"]
    lines += [f"  {rival.name}: {rival.reason}" for rival in summary.candidates[1:]]
    return "\n" + "".join(f"# {line}\n" for line in lines)


def markdown(summary: Summary) -> str:
    parts = [f"# Design for {_goal(summary)}", "The goal is met." if summary.meets_goal else "**Not met.**"]
    parts += [f"Limited by **{limit.kind}**: {md.escaped(limit.message)}." for limit in summary.limits]
    if summary.result:
        parts += [
            md.table(("result", "value"), _outcome(summary)),
            "To make the core, run `python -m synth build` on the `spec.toml` in this folder.",
            "![The response, the signals, and ERLE against length and cost](design.png)",
            "## Other conditions",
            "Each is made from the recordings. In double talk the figure is the true attenuation of the "
            "echo; elsewhere it is the held ERLE.",
            _conditions(summary.result),
        ]
    parts += _recordings(summary)
    if summary.candidates:
        parts += [
            "## Candidates",
            "Resources are estimates. Cost is in LUTs, with each DSP and RAM block counted as the LUTs in "
            "the same share of the chip. One that was not run is shown at the least that it could be.",
            _candidates(summary.candidates),
        ]
    return "\n\n".join(parts) + "\n"


def _db(figure_db: float) -> str:
    """A faint echo under a loud wanted signal leaves only hundredths of a decibel to gain."""
    return f"{figure_db:.{2 if abs(figure_db) < 1 else 1}f} dB"


def _figure(result: Result) -> str:
    return _db(result.held_erle_db) if result.evm_db is None else f"an EVM of {_db(result.evm_db)}"


def _goal(summary: Summary) -> str:
    goal = summary.goal
    words = ["any cancellation" if goal.erle_db is None else f"{goal.erle_db:g} dB"]
    if goal.evm_db is not None:
        words = [f"an EVM of {goal.evm_db:g} dB"]
    if goal.convergence_time:
        words.append(f"within {goal.convergence_time:g} s")
    if summary.conditions == "call":
        words.append("in a call")
    if summary.target != "none":
        words.append(f"on {summary.target}")
    return " ".join(words)


def _outcome(summary: Summary) -> Rows:
    result = summary.result
    if result is None:
        return [("filter", "none fits" if summary.candidates else "none")]
    return [
        ("filter", _options(result.spec, result.lanes)),
        *_quality(result),
        ("converges", _convergence(result)),
        ("rms", f"d {result.rms['d']:.4g}, e {result.rms['e']:.4g}, in the files' own units"),
        ("RTL", _simulated(result, summary.samples)),
        ("resources", _resources(result, summary.target)),
        ("speed", _speed(result, summary.channels)),
    ]


def _options(spec: Spec, lanes: int) -> str:
    return " ".join(
        flag(name) if value is True else f"{flag(name)} {value:{'.8g' if isinstance(value, float) else ''}}"
        for name, value in (spec.options() | {"lanes": lanes}).items()
        if value or name in ("threshold", "initial_tap")
    )


def _quality(result: Result) -> Rows:
    sign = 1 if result.evm_db is None else -1
    louder, quieter, *_ = result.under_conditions
    levels = ", ".join(f"{_db(sign * level.erle_db)} {level.when}" for level in (louder, quieter))
    if result.evm_db is not None:
        return [("EVM", _db(result.evm_db)), ("other levels", levels)]
    frozen = f"{_db(result.frozen_erle_db)} with the final weights frozen"
    rows = [("ERLE", f"{_db(result.held_erle_db)} held; {_db(result.erle_db)} live; {frozen}")]
    rows.append(("other levels", levels))
    for talk in result.double_talk:
        near = f"{talk.near_over_echo_db} dB over" if talk.near_over_echo_db else "as loud as"
        damage = f"the near voice is {_db(talk.near_voice_db)} over what is added to it"
        rows.append(
            ("double talk", f"{near} the echo: {_db(talk.echo_removed_db)} of echo removed; {damage}")
        )
    return rows


def _convergence(result: Result) -> str:
    if not result.convergence_samples:
        return "not to the goal within the first half of the recording"
    seconds = f", {result.convergence_time:.3g} s" if result.convergence_time else ""
    return f"in {result.convergence_samples} samples{seconds}"


def _simulated(result: Result, recorded_samples: int) -> str:
    simulated = result.verification
    compared = f"{simulated.samples} samples, {simulated.mismatches} mismatches"
    if simulated.samples < recorded_samples:
        return f"{compared}; `build` runs them all"
    return compared if result.evm_db is not None else f"{compared}, {_db(simulated.erle_db)}"


def _resources(result: Result, target: str) -> str:
    counts = ", ".join(f"{n} {kind.upper()}" for kind, n in (result.resources or result.estimate).items())
    return f"{counts} on {target}" if result.resources else f"{counts} (estimated)"


def _speed(result: Result, channels: int) -> str:
    parts = [f"{result.cycles_per_sample} clocks a {'beat' if result.spec.block > 1 else 'sample'}"]
    if result.required_mhz:
        parts.append(f"needs {result.required_mhz:.3g} MHz" + f" for {channels} channels" * (channels > 1))
    parts.append(f"closes at {result.fmax_mhz:.1f} MHz" if result.fmax_mhz else "not timed on this target")
    return "; ".join(parts)


def _conditions(result: Result) -> str:
    rows = [(each.when, f"{each.erle_db:.1f}", f"{each.needed_db:.1f}") for each in result.under_conditions]
    return md.table(("condition", "dB", "needed"), rows)


def _recordings(summary: Summary) -> list[str]:
    findings, (first, last) = summary.diagnosis, summary.samples_searched
    parts = ["## The recordings", f"Found: {describe_response(findings)}."]
    if last - first < summary.samples:
        parts.append(f"Samples {first} to {last} were searched. The ERLE is of all {summary.samples}.")
    return [
        *parts,
        *(f"- **{problem.kind}**: {md.escaped(problem.message)}." for problem in findings.problems),
        _levels(findings),
        f"Colour of x: a prediction gain of {findings.prediction_gain_db:.1f} dB and an eigenvalue spread "
        f"of {findings.eigenvalue_spread_db:.0f} dB. White noise has neither.",
        "## The best fixed filter of each length",
        _fixed_filters(findings),
    ]


def _levels(findings: Findings) -> str:
    rows = [
        (name, f"{v.rms_dbfs:.1f}", f"{v.peak:.3f}", f"{v.offset:.5f}", f"{100 * v.clipped:.2f}")
        for name, v in findings.levels.items()
    ]
    return md.table(("signal", "rms dBFS", "peak of full scale", "offset", "clipped %"), rows)


def _fixed_filters(findings: Findings) -> str:
    columns = 4 if findings.is_steadied else 3
    rows = [
        (str(fit.taps), str(fit.x_delay), f"{fit.erle_db:.1f}", f"{fit.erle_without_drift_db:.1f}")[:columns]
        for fit in findings.fixed_filters
    ]
    return md.table(("taps", "first lag", "ERLE dB", "once x is realigned")[:columns], rows)


def _candidates(entries: list[Entry]) -> str:
    rows = [
        [
            entry.name,
            *map(str, (entry.spec.taps, entry.spec.weight_width, entry.spec.coefficient_width, entry.lanes)),
            *map(str, (*entry.estimate.values(), entry.cost)),
            "" if entry.held_erle_db is None else f"{entry.held_erle_db:.1f}",
            entry.reason,
        ]
        for entry in entries
    ]
    sizes = ("taps", "weight bits", "coeff. bits", "lanes", "LUT", "DSP", "RAM", "cost")
    return md.table(("algorithm", *sizes, "held ERLE dB", "verdict"), rows)
