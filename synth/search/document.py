"""``design.json`` in words: the table that ends the command, and the report to read."""

from typing import Any

from tabulate import tabulate

from golden.spec import flag
from synth.search.bench import LOUDER_DB, QUIETER_DB
from synth.support import markdown as md

Summary = dict[str, Any]

_TRACE_DB = 0.1


def describe(summary: Summary) -> str:
    rows = _outcome(summary)
    rivals = [candidate for candidate in summary["candidates"][1:] if candidate["erle_db"] is not None]
    rows += [("runner-up", f"{rival['name']}: {rival['reason']}") for rival in rivals[:3]]
    return tabulate(rows, tablefmt="plain")


def describe_response(findings: Summary) -> str:
    lag = "no lag stands out" if findings["lag_samples"] is None else f"lag {findings['lag_samples']} samples"
    drift = f"clock drift {findings['drift_ppm']:.0f} ppm" if findings["drift_ppm"] else "no clock drift"
    response = "response of length {response_taps} from lag {response_start}".format(**findings)
    response = response if findings["ceiling_db"] >= _TRACE_DB else "no response"
    proviso = " once the drift is undone" if findings["drift_ppm"] else ""
    return f"{lag}; {drift}; {response}; the best fixed filter gives {findings['ceiling_db']:.1f} dB{proviso}"


def shortfall(summary: Summary) -> str:
    """Return the message for a goal that was not met."""
    best = "" if summary["erle_db"] is None else f"; the best found gives {summary['erle_db']:.1f} dB"
    causes = "".join(f"\n  limited by {limit['kind']}: {limit['message']}" for limit in summary["limits"])
    return f"no filter meets the goal of {_goal(summary)}{best}{causes}"


def runners_up_comment(summary: Summary) -> str:
    heading = "Chosen for" if summary["meets_goal"] else "The best found, but SHORT of"
    lines = [f"{heading} {_goal(summary)}. The others:"]
    lines += [f"  {rival['name']}: {rival['reason']}" for rival in summary["candidates"][1:]]
    return "\n" + "".join(f"# {line}\n" for line in lines)


def markdown(summary: Summary) -> str:
    findings, (first, last) = summary["diagnosis"], summary["samples_searched"]
    parts = [
        f"# Design for {_goal(summary)}",
        "The goal is met." if summary["meets_goal"] else "**Not met.**",
    ]
    parts += [
        f"Limited by **{limit['kind']}**: {md.escaped(limit['message'])}." for limit in summary["limits"]
    ]
    if summary["spec"]:
        parts += [
            md.table(("result", "value"), _outcome(summary)),
            "To make the core, run `python -m synth build` on the `spec.toml` in this folder.",
            "![The response, the signals, and ERLE against length and cost](design.png)",
        ]
    parts += ["## The recordings", f"Found: {describe_response(findings)}."]
    if last - first < summary["samples"]:
        parts += [f"Samples {first} to {last} were searched. The first ERLE is of all {summary['samples']}."]
    parts += [
        f"- **{problem['kind']}**: {md.escaped(problem['message'])}." for problem in findings["problems"]
    ]
    parts += [
        _levels(findings),
        f"Colour of x: a prediction gain of {findings['prediction_gain_db']:.1f} dB and an eigenvalue spread "
        f"of {findings['eigenvalue_spread_db']:.0f} dB. White noise has neither.",
        "## The best fixed filter of each length",
        _fixed_filters(findings),
        "## Candidates",
        "Resources are estimates. Cost is in LUTs, with each DSP and RAM block counted as the LUTs in the "
        "same share of the chip. One that was not run is shown at the least that it could be.",
        _candidates(summary),
    ]
    return "\n\n".join(parts) + "\n"


def _goal(summary: Summary) -> str:
    erle_db, seconds = summary["goal"]["erle_db"], summary["goal"]["convergence_time"]
    chip = "" if summary["target"] == "none" else f" on {summary['target']}"
    return f"{erle_db:g} dB" + (f" within {seconds:g} s" if seconds else "") + chip


def _outcome(summary: Summary) -> list[tuple[str, str]]:
    spec = summary["spec"]
    if not spec:
        return [("filter", "none fits")]
    options = [
        flag(name) if value is True else f"{flag(name)} {value:{'.8g' if isinstance(value, float) else ''}}"
        for name, value in (spec | {"lanes": summary["lanes"]}).items()
        if value or name == "threshold"
    ]
    levels = f"{summary['erle_louder_db']:.1f} dB with the input {LOUDER_DB} dB louder, "
    levels += f"{summary['erle_quieter_db']:.1f} dB with it {-QUIETER_DB} dB quieter"
    samples, seconds = summary["convergence_samples"], summary["convergence_time"]
    converges = f"in {samples} samples" + (f", {seconds:.3g} s" if seconds else "")
    rows = [
        ("filter", " ".join(options)),
        (
            "ERLE",
            f"{summary['erle_db']:.1f} dB; {summary['frozen_erle_db']:.1f} dB with the final weights frozen",
        ),
        ("other levels", levels),
        ("converges", converges if samples else "not to the goal within the first half of the recording"),
        ("rms", "d {d:.4g}, e {e:.4g}, in the files' own units".format(**summary["rms"])),
        ("RTL", _simulated(summary)),
    ]
    counts = ", ".join(
        f"{n} {kind.upper()}" for kind, n in (summary["resources"] or summary["estimate"]).items()
    )
    rows.append(
        ("resources", f"{counts} " + (f"on {summary['target']}" if summary["resources"] else "(estimated)"))
    )
    speed = [f"{summary['cycles_per_sample']} clocks a sample"]
    speed += [f"needs {summary['required_mhz']:.3g} MHz"] if summary["required_mhz"] else []
    speed += [
        f"closes at {summary['fmax_mhz']:.1f} MHz" if summary["fmax_mhz"] else "not timed on this target"
    ]
    return [*rows, ("speed", "; ".join(speed))]


def _simulated(summary: Summary) -> str:
    verification = summary["verification"]
    if verification["samples"] < summary["samples"]:
        return "{samples} samples, {mismatches} mismatches; `build` runs them all".format(**verification)
    return "{samples} samples, {mismatches} mismatches, {erle_db:.1f} dB".format(**verification)


def _levels(findings: Summary) -> str:
    rows = [
        (name, f"{v['rms_dbfs']:.1f}", f"{v['peak']:.3f}", f"{v['offset']:.5f}", f"{100 * v['clipped']:.2f}")
        for name, v in findings["levels"].items()
    ]
    return md.table(("signal", "rms dBFS", "peak of full scale", "offset", "clipped %"), rows)


def _fixed_filters(findings: Summary) -> str:
    forms = {"taps": "d", "x_delay": "d", "erle_db": ".1f", "erle_without_drift_db": ".1f"}
    headings = ("taps", "x-delay", "ERLE dB", "once the drift is undone")[: 4 if findings["drift_ppm"] else 3]
    rows = ([format(point[key], form) for key, form in forms.items()] for point in findings["fixed_filters"])
    return md.table(headings, (row[: len(headings)] for row in rows))


def _candidates(summary: Summary) -> str:
    rows = [
        [
            candidate["name"],
            *(str(candidate["spec"][name]) for name in ("taps", "weight_width", "coefficient_width")),
            *map(str, (candidate["lanes"], *candidate["estimate"].values(), candidate["cost"])),
            "" if candidate["erle_db"] is None else f"{candidate['erle_db']:.1f}",
            candidate["reason"],
        ]
        for candidate in summary["candidates"]
    ]
    sizes = ("taps", "weight bits", "coeff. bits", "lanes", "LUT", "DSP", "RAM", "cost")
    return md.table(("algorithm", *sizes, "ERLE dB", "verdict"), rows)
