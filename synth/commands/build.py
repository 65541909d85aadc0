"""``python -m synth build``: from a request to a verified, exported, placed and routed core."""

import dataclasses
import math
import shlex
from typing import Any

import numpy as np
from tabulate import tabulate

import golden
from golden.catalogue import HARDWARE
from golden.formats import Formats
from golden.spec import RequestError, flag
from rtl import Core
from synth import cosim
from synth.analysis.correlation import busiest_stretch
from synth.analysis.measure import describe_erle, measure, warnings_about
from synth.cli.request import UNTIMED_CLOCK_MHZ, Request
from synth.errors import CheckError
from synth.export import bundle, check_name
from synth.export.datasheet import datasheet
from synth.flow import Implementation, implement
from synth.flow.implementation import TIMEOUT
from synth.flow.targets import Target, check_fit
from synth.flow.tools import tool_versions
from synth.sizing.estimate import estimate
from synth.support.output import Content, check_destination, is_input, json_text, publish
from synth.support.progress import note, step, warn

_STALL = 0.05
_SCENARIO_CLOCKS = 30_000_000
"""A scenario is cut to about this in co-simulation, once every tap has adapted. A recording never is."""

_BENCH_LANE_CLOCKS = 100_000
"""The exported benches run in interpreting simulators, so their vectors are short."""

_HOPELESS = 1.5
"""A core estimated at this many times the chip is refused without the minutes that synthesis would take."""

_CLOCK_SPREAD = 1.05
"""A core with more lanes may route this much faster, so none within it is passed over untried."""


def run(request: Request) -> int:
    print(describe(build(request)))
    print(f"Wrote {request.out}: start with report.md")
    return 0


def build(request: Request) -> dict[str, Any]:
    """Write the files of ``build`` and return its ``report.json``. On failure nothing is written."""
    _check(request)
    print(request.describe_filter(), flush=True)
    core, timeout = request.core(), request.given.get("timeout", TIMEOUT)
    while True:
        _check_size(core, request.target)
        files, verification = _export(request, core), _verify(request, core)
        implementation = implement(
            str(files[f"{request.name}.v"]),
            request.name,
            request.target,
            seed=request.given.get("place_seed", 1),
            timeout=timeout,
        )
        if (faster := _faster_core(request, core, implementation.fmax_mhz)) is None:
            break
        core = faster

    report = _report(request, core, verification, implementation)
    if "board" in request.given:
        from synth.board import build_bitstream

        bitstream, report["board"] = build_bitstream(
            core.spec, core.lanes, request.name, request.given["board"], control=core.control, timeout=timeout
        )
        files |= bitstream
    files |= _spec_file(request, core)
    files |= {"report.md": datasheet(core, request.name, report), "report.json": json_text(report)}
    publish(request.out, files, inputs=request.inputs, command="build")
    for warning in report["warnings"]:
        warn(warning)
    return report


def describe(report: dict[str, Any]) -> str:
    """Return the short table that ends a build."""
    verification, resources = report["verification"], report["resources"]
    rows = [
        ("core", "{algorithm}, {taps} taps".format(**report["spec"])),
        ("lanes", str(report["lanes"])),
        ("verified", "{samples} samples, {mismatches} mismatches ({simulator})".format(**verification)),
        ("ERLE", f"{describe_erle(report['erle_db'])}; float model {describe_erle(report['float_erle_db'])}"),
        ("timing", "{cycles_per_sample} clocks a sample, latency {latency_cycles} clocks".format(**report)),
        ("target", report["target"]),
    ]
    if counts := [f"{count} {kind.upper()}" for kind, count in resources.items() if count is not None]:
        rows.append(("resources", ", ".join(counts)))
    if report["fmax_mhz"]:
        rows.append(("speed", "{fmax_mhz:.1f} MHz, {msps:.4g} MS/s".format(**report)))
    if report["sample_rate"]:
        rows.append(("clock", "{required_mhz:.4g} MHz keeps up with {sample_rate:.10g} Hz".format(**report)))
    if "board" in report:
        rows.append(("board", "a self-test for {board}; load it with: {load}".format(**report["board"])))
    return tabulate(rows, tablefmt="plain", disable_numparse=True)


def _check(request: Request) -> None:
    """Refuse all that can be refused before the slow steps."""
    check_name(request.name)
    given, target = request.given, request.target
    if given.get("algorithm", HARDWARE[0]) not in HARDWARE:
        raise RequestError(
            f"{given['algorithm']} has only a float model, which `simulate` runs; "
            f"the cores are {', '.join(HARDWARE)}"
        )
    if "place_seed" in request.typed and not target.timed:
        raise RequestError(f"--place-seed does not apply to --target {target.name}, which is not routed")
    if "timeout" in request.typed and not target.synthesis:
        raise RequestError("--timeout does not apply to --target none, which is not synthesised")
    names = [f"{request.name}.v", f"{request.name}.vhd", "report.json", "report.md", _spec_name(request)]
    check_destination(request.out, names, inputs=request.inputs)


def _check_size(core: Core, target: Target) -> None:
    if not target.capacity:
        return
    check_fit({"dsp": core.multipliers} if target.dsp != "portable" else {}, target)
    expected = estimate(core, target)
    try:
        check_fit(
            {k: count for k, count in expected.items() if count > _HOPELESS * target.capacity[k]}, target
        )
    except CheckError as error:
        raise CheckError(f"by an estimate made before synthesis, {error}") from None


def _spec_name(request: Request) -> str:
    return "spec.built.toml" if is_input(request.out / "spec.toml", request.inputs) else "spec.toml"


def _spec_file(request: Request, core: Core) -> dict[str, Content]:
    text, name = request.spec_file(core.lanes), _spec_name(request)
    if name == "spec.toml":
        return {name: text}
    if (request.out / "spec.toml").read_bytes() == text.encode():
        return {}
    note(f"{request.out / 'spec.toml'} is an input and stays as it is; this build's spec is {name}")
    return {name: text}


def _command(request: Request, core: Core) -> str:
    """Return a command that makes this HDL. It names no file, so the same core has the same bytes."""
    values = core.spec.options() | {"lanes": core.lanes, "target": request.target.name, "name": request.name}
    words = ["python", "-m", "synth", "build"]
    for name, value in (values | {"control": request.control and "axi-lite"}).items():
        if value is True:
            words.append(flag(name))
        elif value or name in (*core.spec.kind.tuning, "threshold"):
            words += [flag(name), str(value)]
    return shlex.join(words)


def _excerpt(request: Request, core: Core) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return a short, loud stretch of the signals, and ``freeze`` high for a part of it."""
    recording, spec = request.recording, core.spec
    count = min(max(_BENCH_LANE_CLOCKS // (core.cycles_per_sample * core.lanes), 64), 1000) + spec.lag
    stretch = busiest_stretch(recording.x, count + spec.x_delay)
    x, d = recording.x[stretch], recording.d[stretch]
    from_end = np.arange(len(x))[::-1]
    return x, d, (from_end >= count // 4) & (from_end < count // 3)


def _export(request: Request, core: Core) -> dict[str, Content]:
    x, d, freeze = _excerpt(request, core)
    encode = Formats(core.spec).sample.encode
    with step("Writing Verilog and VHDL"):
        return dict(
            bundle(core, request.name, request.target, _command(request, core), encode(x), encode(d), freeze)
        )


def _verify(request: Request, core: Core) -> dict[str, Any]:
    x, d = request.recording.x, request.recording.d
    if request.scenario and "samples" not in request.given:
        count = max(_SCENARIO_CLOCKS // core.cycles_per_sample, core.spec.taps + 256) + core.spec.x_delay
        x, d = x[:count], d[:count]
    with step(f"Co-simulating {len(x)} samples") as advance:
        whole = cosim.verify(core, x, d, stall=_STALL, progress=advance)
    x, d, freeze = (signal[-whole.samples :] for signal in _excerpt(request, core))
    steady = cosim.verify(core, x, d, freeze=freeze, resets=[len(x) // 2], simulator=whole.simulator)
    if (steady.cycles_per_sample or 0) > core.cycles_per_sample:
        raise CheckError(
            f"the core takes {steady.cycles_per_sample} clocks a sample, not the {core.cycles_per_sample} "
            "that its speed would be worked out from"
        )
    return {
        "samples": whole.samples,
        "mismatches": whole.mismatches,
        "simulator": whole.simulator,
        "signals": f"the scenario {request.scenario_name}" if request.scenario else "the user's recordings",
        "stall": _STALL,
        "samples_with_freeze_and_reset": steady.samples,
    }


def _faster_core(request: Request, core: Core, fmax_mhz: float | None) -> Core | None:
    """Return the core to try next if this one, as routed, does not keep up with the sample rate."""
    rate = request.sample_rate
    if not (rate and fmax_mhz) or fmax_mhz * 1e6 >= rate * core.cycles_per_sample:
        return None
    problem = (
        f"with --lanes {core.lanes} the core reaches {fmax_mhz * 1e6 / core.cycles_per_sample:.0f} samples a "
        f"second ({fmax_mhz:.1f} MHz), short of {rate:.10g}"
    )
    if "lanes" not in request.given:
        note(f"Trying more lanes: {problem}")
        return request.core_for_clock(fmax_mhz * _CLOCK_SPREAD, faster_than=core.cycles_per_sample)
    if "sample_rate" in request.given:
        raise CheckError(f"{problem}; leave out --lanes to get the fewest that keep up")
    warn(f"{problem}, the rate of the recordings")
    return None


def _report(
    request: Request, core: Core, verification: dict[str, Any], implementation: Implementation
) -> dict[str, Any]:
    spec, recording, rate, fmax_mhz = (
        core.spec,
        request.recording,
        request.sample_rate,
        implementation.fmax_mhz,
    )
    fixed, floating = (measure(golden.Filter(spec, engine), recording) for engine in ("fixed", "float"))
    notes = list(implementation.notes)
    if rate and not fmax_mhz and "lanes" not in request.given:
        notes.append(f"This target is not timed, so the lanes were chosen for {UNTIMED_CLOCK_MHZ:g} MHz.")
        if core.lanes > 1:
            note(notes[-1])
    return {
        "name": request.name,
        "spec": spec.options(),
        "formats": {name: dataclasses.asdict(format) for name, format in Formats(spec).table().items()},
        "lanes": core.lanes,
        "control": "axi-lite" if request.control else None,
        "target": request.target.name,
        "resources": dict.fromkeys(("lut", "ff", "dsp", "ram")) | implementation.resources,
        "fmax_mhz": fmax_mhz,
        "critical_path": implementation.critical_path,
        "cycles_per_sample": core.cycles_per_sample,
        "latency_cycles": core.latency_cycles,
        "msps": fmax_mhz and fmax_mhz / core.cycles_per_sample,
        "sample_rate": rate,
        "required_mhz": rate and math.ceil(rate * core.cycles_per_sample) / 1e6,
        "verification": verification,
        "erle_db": fixed.erle_db,
        "float_erle_db": floating.erle_db,
        "saturations": fixed.saturations,
        "diverged": fixed.diverged,
        "scale": recording.scale,
        "notes": notes,
        "warnings": warnings_about(fixed, request),
        "command": _command(request, core),
        "tools": tool_versions(),
    }
