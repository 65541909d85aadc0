"""What the commands print: a filter's options as the user would type them, and the results."""

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from golden.spec import Spec, flag
from synth.request.options import AUTO, Options
from synth.request.tuning import chosen_names, settled_options

if TYPE_CHECKING:
    from synth.export.report import BuildReport
    from synth.runs.summary import Summary


def describe_filter(options: Options, spec: Spec) -> str:
    """Return the options that the user set on one line, and on another those that were chosen."""
    asked = options.filter.given()
    shown_at_zero = {*options.typed, *spec.kind.tuning, *options.filter.automatic, "initial_tap"}
    values = {name: value for name, value in settled_options(spec).items() if value or name in shown_at_zero}
    chosen = [
        name for name in chosen_names(options, spec) if name in values and asked.get(name, AUTO) == AUTO
    ]

    def words(names: list[str]) -> str:
        return " ".join(_as_typed(name, values[name], asked.get(name)) for name in names)

    own = f"Filter: {words([name for name in values if name not in chosen])}"
    return f"{own}\nChosen: {words(chosen)}" if chosen else own


def _as_typed(name: str, value: object, asked: object) -> str:
    if isinstance(value, bool):
        return flag(name if value else f"no_{name}")
    if not isinstance(value, float):
        return f"{flag(name)} {value}"
    if isinstance(asked, float) and not math.isclose(asked, value, rel_tol=1e-9):
        return f"{flag(name)} {value:.8g} (as realised; {asked:.8g} was asked)"
    return f"{flag(name)} {value:.8g}"


def describe_simulation(summary: Summary) -> str:
    """Return the lines that end a simulation."""
    if summary.evm_db is None:
        figures = f"ERLE: {_in_db(summary.erle_db)} over the second half of {summary.samples} samples"
        lines = [f"{figures}; with held weights {_in_db(summary.held_erle_db)}"]
    else:
        lines = [f"EVM: {_symbols(summary)} over the second half of {summary.samples} symbols"]
    if call := summary.call:
        removed, kept = (
            " and ".join(map(_in_db, each)) for each in (call.double_talk_db, call.near_voice_db)
        )
        lines += [
            "The near voice belongs in e, so the ERLE of a call says little.",
            f"Echo removed: {_in_db(call.single_talk_db)} in single talk; {removed} in double talk",
            f"Near voice in double talk: {kept} above the damage to it",
        ]
    if ensemble := summary.ensemble:
        theory = ensemble.predicted_mse_db
        against = "" if theory is None else f"; theory gives {theory:.1f} dB"
        lines.append(f"Mean of {ensemble.runs} runs: the error ends at {ensemble.mse_db:.1f} dB{against}")
    if core := summary.core:
        clocks = _clocks(core.cycles_per_sample, summary.spec)
        lines.append(f"Core: --lanes {core.lanes}, {clocks}, {core.dsp} multipliers")
    if summary.verification:
        lines.append(f"The RTL equals the bit-exact model ({summary.verification.simulator})")
    return "\n".join(lines)


def describe_build(report: BuildReport) -> str:
    """Return the short table that ends a build."""
    checked, has_channels = report.verification, report.channels > 1
    rows = {"core": "{algorithm}, {taps} taps".format(**report.spec), "lanes": str(report.lanes)}
    rows["verified"] = f"{checked.samples} samples, {checked.mismatches} mismatches ({checked.simulator})"
    if has_channels:
        rows["channels"] = f"{report.channels}, verified on {checked.samples_over_channels} more samples"
    if report.evm_db is None:
        fixed, held, floating = map(_in_db, (report.erle_db, report.held_erle_db, report.float_erle_db))
        rows["ERLE"] = f"{fixed}; with held weights {held}; float model {floating}"
    else:
        rows["EVM"] = _symbols(report)
    rows["timing"] = (
        f"{_clocks(report.cycles_per_sample, report.spec)}, latency {report.latency_cycles} clocks"
    )
    rows["target"] = report.target
    if counts := [f"{count} {kind.upper()}" for kind, count in report.resources.items() if count is not None]:
        rows["resources"] = ", ".join(counts)
    if report.fmax_mhz:
        rows["speed"] = f"{report.fmax_mhz:.1f} MHz, {report.msps:.4g} MS/s"
    if clock := _clock(report):
        rows["clock"] = clock
    if report.board:
        rows["board"] = f"a self-test for {report.board.board}; load it with: {report.board.load}"
    width = max(map(len, rows))
    return "\n".join(f"{label:{width}}  {text}" for label, text in rows.items())


def _symbols(result: Summary | BuildReport) -> str:
    rate = result.symbol_error_rate
    errors = "" if rate is None or math.isnan(rate) else f", and {100 * rate:.3g} % of the symbols wrong"
    return f"{_in_db(result.evm_db)}{errors}"


def _clocks(cycles: int, spec: Mapping[str, Any]) -> str:
    unit = f"beat of {spec['block']} samples" if "block" in spec else "sample"
    return f"{cycles} {'clock' if cycles == 1 else 'clocks'} a {unit}"


def _clock(report: BuildReport) -> str:
    clauses = [f"built for {report.clock_mhz:g} MHz"] if report.clock_mhz else []
    if report.sample_rate:
        each = " on each channel" if report.channels > 1 else ""
        clauses.append(f"{report.required_mhz:.5g} MHz keeps up with {report.sample_rate:.10g} Hz{each}")
    return "; ".join(clauses)


def _in_db(figure: float | None) -> str:
    return "undefined" if figure is None or math.isnan(figure) else f"{figure:.1f} dB"
