"""From the options and a Spec to a core with enough lanes."""

import math

from golden.spec import Spec
from rtl import Core
from synth.errors import CheckError
from synth.recordings.signals import Recording
from synth.request.options import Options
from synth.sizing.lanes import Hardware, TooSlow, choose_lanes


def hardware_of(options: Options, recording: Recording | None = None) -> Hardware:
    """Return what sizing needs, with the recording's sample rate if none was given."""
    given = options.hardware
    return Hardware(
        target=given.target,
        sample_rate=options.sample_rate(recording) if recording else given.sample_rate,
        clock_mhz=given.clock,
        lanes=given.lanes,
        channels=given.channels,
        control=given.control,
        tlast=given.tlast,
    )


def choose_core(
    spec: Spec, hardware: Hardware, *, at_mhz: float | None = None, faster_than: float = math.inf
) -> Core:
    """Return the core that ``choose_lanes`` finds, or fail with its advice."""
    choice = choose_lanes(spec, hardware, at_mhz=at_mhz, faster_than=faster_than)
    if isinstance(choice, TooSlow):
        raise CheckError(f"{choice}; or give --lanes and no --sample-rate to build it regardless")
    return choice
