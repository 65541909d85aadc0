"""From a Spec to the exported core of fewest lanes that fits the chip and keeps up, as routed."""

import shlex
from dataclasses import dataclass

from golden.formats import Formats
from golden.spec import Spec, flag
from rtl import Core
from synth.errors import CheckError
from synth.export.files import bundle
from synth.flow import Implementation, implement
from synth.flow.implementation import TIMEOUT
from synth.flow.targets import Target, check_fit
from synth.recordings.signals import Recording
from synth.request.options import Options
from synth.request.sizing import choose_core, hardware_of
from synth.request.tuning import settled_options
from synth.runs.rtl import excerpt
from synth.sizing.estimate import estimate
from synth.sizing.lanes import Hardware
from synth.support.output import Content
from synth.support.progress import note, step, warn

_HOPELESS = 1.5
"""A core estimated at this many times the chip is refused without the minutes that synthesis would take."""

_LEAST_CONSTRAINED_MHZ = 100.0

_CLOCK_SPREAD = 1.05
"""A core with more lanes may route this much faster, so none within it is passed over untried."""


@dataclass(frozen=True)
class Routed:
    core: Core
    files: dict[str, Content]
    implementation: Implementation
    notes: list[str]


def first_core(options: Options, spec: Spec, recording: Recording) -> Core:
    """Return the core of fewest lanes that might keep up. Fail now if no tool is needed to tell."""
    hardware = hardware_of(options, recording)
    core = choose_core(spec, hardware, at_mhz=hardware.hopeful_mhz)
    if hardware.clock_mhz and hardware.required_mhz(core) > hardware.clock_mhz:
        _fall_short(options, hardware, core, hardware.clock_mhz)
    _check_size(core, hardware.target)
    return core


def route(options: Options, core: Core, recording: Recording) -> Routed:
    """Export and implement the core, and then others with more lanes until one keeps up."""
    hardware, name = hardware_of(options, recording), options.hardware.name
    while True:
        files = _export(options, hardware, core, recording)
        implementation = implement(
            str(files[f"{name}.v"]),
            name,
            hardware.target,
            seed=options.hardware.place_seed,
            clock_mhz=hardware.clock_mhz,
            timeout=options.run.timeout or TIMEOUT,
        )
        faster = _faster_core(options, hardware, core, implementation.fmax_mhz)
        if faster is None:
            return Routed(core, files, implementation, [*implementation.notes, *_assumptions(hardware, core)])
        core = faster
        _check_size(core, hardware.target)


def build_command(options: Options, core: Core) -> str:
    """Return a command that makes this HDL. It names no file, so the same core has the same bytes."""
    hardware, spec = options.hardware, core.spec
    values = settled_options(spec) | {
        "lanes": core.lanes,
        "channels": hardware.channels > 1 and hardware.channels,
        "clock": hardware.clock,
        "target": hardware.target.name,
        "name": hardware.name,
        "control": hardware.control and "axi-lite",
        "tlast": hardware.tlast,
    }
    # Left out, these would be chosen again, and perhaps not as 0.
    meant_at_zero = {
        *spec.kind.tuning,
        "threshold",
        "initial_tap",
        *(["d_delay"] if spec.constellation else []),
    }
    words = ["python", "-m", "synth", "build"]
    for name, value in values.items():
        if value is True:
            words.append(flag(name))
        elif value or name in meant_at_zero:
            words += [flag(name), str(value)]
    return shlex.join(words)


def _assumptions(hardware: Hardware, core: Core) -> list[str]:
    if hardware.target.timed or hardware.lanes or hardware.clock_mhz or not hardware.sample_rate:
        return []
    remark = (
        f"This target is not timed, so the lanes were chosen for {hardware.assumed_mhz:g} MHz. "
        "If your clock differs, give --clock."
    )
    if core.lanes > 1:
        note(remark)
    return [remark]


def _constrained_mhz(hardware: Hardware, core: Core) -> float:
    """Return the clock for the exported constraints: the user's, or one that keeps up."""
    return hardware.clock_mhz or max(hardware.required_mhz(core), _LEAST_CONSTRAINED_MHZ)


def _export(options: Options, hardware: Hardware, core: Core, recording: Recording) -> dict[str, Content]:
    x, d, freeze = excerpt(core, recording)
    encode, command = Formats(core.spec).sample.encode, build_command(options, core)
    clock_mhz = _constrained_mhz(hardware, core)
    with step("Writing Verilog and VHDL"):
        name, target = options.hardware.name, hardware.target
        return dict(bundle(core, name, target, command, encode(x), encode(d), freeze, clock_mhz=clock_mhz))


def _check_size(core: Core, target: Target) -> None:
    if not target.capacity:
        return
    if target.has_dsp:
        check_fit({"dsp": core.multipliers}, target)
    expected = estimate(core, target)
    hopeless = {kind: count for kind, count in expected.items() if count > _HOPELESS * target.capacity[kind]}
    try:
        check_fit(hopeless, target)
    except CheckError as error:
        raise CheckError(f"by an estimate made before synthesis, {error}") from None


def _faster_core(options: Options, hardware: Hardware, core: Core, fmax_mhz: float | None) -> Core | None:
    """Return the core to try next, if this one does not keep up as routed and more lanes may."""
    if fmax_mhz is None:
        return None
    if hardware.clock_mhz:
        if fmax_mhz < hardware.clock_mhz:
            raise CheckError(
                f"the core closes at {fmax_mhz:.1f} MHz on {hardware.target.name}, short of --clock "
                f"{hardware.clock_mhz:g}; use a slower --clock, a faster --target, or another --place-seed"
            )
        return None
    if fmax_mhz >= hardware.required_mhz(core):
        return None
    if hardware.lanes:
        _fall_short(options, hardware, core, fmax_mhz)
        return None
    note(f"Trying more lanes: {_shortfall(hardware, core, fmax_mhz)}")
    at_mhz = fmax_mhz * _CLOCK_SPREAD
    return choose_core(core.spec, hardware, at_mhz=at_mhz, faster_than=core.cycles_per_sample)


def _fall_short(options: Options, hardware: Hardware, core: Core, clock_mhz: float) -> None:
    """The user's own lanes are too few. That is an error if the user also asked for the rate."""
    problem = _shortfall(hardware, core, clock_mhz)
    if options.hardware.sample_rate:
        raise CheckError(f"{problem}; leave out --lanes to get the fewest that keep up")
    warn(f"{problem}, the rate of the recordings")


def _shortfall(hardware: Hardware, core: Core, clock_mhz: float) -> str:
    rate = clock_mhz * 1e6 * core.spec.block / (core.cycles_per_sample * hardware.channels)
    each = " on each channel" if hardware.channels > 1 else ""
    return (
        f"with --lanes {core.lanes} the core reaches {rate:.0f} samples a second{each} "
        f"({clock_mhz:.1f} MHz), short of {hardware.sample_rate:.10g}"
    )
