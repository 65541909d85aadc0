"""A core's RTL on the user's signals, beside its bit-exact model."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from golden.filter import Outputs
from golden.formats import Formats
from rtl import Core
from synth import cosim
from synth.analysis.correlation import busiest_stretch
from synth.analysis.measure import blocks, clamped
from synth.errors import CheckError
from synth.export.report import Checked
from synth.recordings.signals import Recording
from synth.request.loading import scenario_name
from synth.request.options import Options
from synth.request.training import Training, training_of
from synth.support.progress import step

_STALL = 0.05

_SCENARIO_CLOCKS = 30_000_000
"""A scenario is cut to about this in co-simulation, once every tap has adapted. A recording never is."""

_EXCERPT_LANE_CLOCKS = 100_000
"""The exported benches run in interpreting simulators, so their vectors are short."""
_EXCERPT_SAMPLES = 64, 1000

_SETTLING_SAMPLES = 256
"""A run that is cut short goes on for this long after its delay line has filled."""

_TRUNK_CLOCKS = 200_000_000
"""The run over all channels fills each delay line, unless that takes more than this."""
_FEWEST_ON_A_CHANNEL = 16


@dataclass(frozen=True)
class Streamed:
    """How many of the RTL's outputs were compared with the model's, and in which simulator."""

    samples: int
    mismatches: int
    simulator: str


class Excerpt(NamedTuple):
    x: np.ndarray
    d: np.ndarray
    freeze: np.ndarray


def stream(
    core: Core, recording: Recording, training: Training | None, write: Callable[[Outputs], None]
) -> Streamed:
    """Run the RTL over the recording in bounded memory, and hand its outputs to ``write``."""
    session, sample = cosim.Session(core), Formats(core.spec).sample
    decode = sample.decode_complex if core.spec.complex else sample.decode
    count = session.affordable(len(recording.d))
    with step(f"Co-simulating {count} samples") as advance:
        for block in blocks(0, count, session.block):
            x, d = map(sample.encode, recording.exact(block))
            e, y = session.process(x, d, **_ports(training, block))
            write(Outputs(decode(e), decode(y)))
            advance(block.stop / count)
    session.finish()
    return Streamed(samples=count, mismatches=0, simulator=session.simulator)


def verify(options: Options, core: Core, recording: Recording) -> Checked:
    """Check the core on the signals with stalls, then through a freeze and a reset, then on every channel."""
    scenario = scenario_name(options.signals)
    training = training_of(options, len(recording.d))
    is_cut = scenario and options.signals.samples is None
    signals = recording.head(_scenario_samples(core)) if is_cut else recording
    with step(f"Co-simulating {len(signals.d)} samples") as advance:
        ports = _ports(training, slice(0, len(signals.d)))
        whole = cosim.verify(core, signals.x, signals.d, stall=_STALL, progress=advance, **ports)
    return Checked(
        samples=whole.samples,
        mismatches=0,
        simulator=whole.simulator,
        signals=f"the scenario {scenario}" if scenario else "the user's recordings",
        stall=_STALL,
        samples_with_freeze_and_reset=_verify_without_stalls(core, recording, whole),
        samples_over_channels=_verify_channels(core, recording) if core.channels > 1 else None,
    )


def excerpt(core: Core, recording: Recording, most_samples: int | None = None) -> Excerpt:
    """Return a short, loud stretch of the signals, and ``freeze`` high for a part of it."""
    spec = core.spec
    beats = np.clip(_EXCERPT_LANE_CLOCKS // (core.cycles_per_sample * core.lanes), *_EXCERPT_SAMPLES)
    adapting = int(beats) + spec.lag * spec.block
    count = min(adapting + max(spec.x_delay, spec.d_delay), most_samples or len(recording.d))
    x, d = recording.exact(busiest_stretch(recording.x[:: spec.decimation], count))
    from_end = np.arange(len(d))[::-1]
    return Excerpt(clamped(x), clamped(d), (from_end >= adapting // 4) & (from_end < adapting // 3))


def _scenario_samples(core: Core) -> int:
    spec = core.spec
    affordable = spec.block * _SCENARIO_CLOCKS // core.cycles_per_sample
    return max(affordable, spec.taps + _SETTLING_SAMPLES) + spec.x_delay + spec.d_delay


def _verify_without_stalls(core: Core, recording: Recording, whole: cosim.Verification) -> int:
    """Run through a freeze, a reset and each mode of an equaliser. Also hold the core to its stated speed."""
    x, d, freeze = excerpt(core, recording, whole.samples)
    every_mode = Training(train=len(d) // 3, blind=2 * len(d) // 3) if core.spec.constellation else None
    ports = _ports(every_mode, slice(0, len(d)))
    middle = len(d) // 2 // core.spec.block * core.spec.block
    steady = cosim.verify(core, x, d, freeze=freeze, resets=[middle], simulator=whole.simulator, **ports)
    if (steady.cycles_per_sample or 0) > core.cycles_per_sample:
        raise CheckError(
            f"the core takes {steady.cycles_per_sample} clocks a sample, not the {core.cycles_per_sample} "
            "that its speed would be worked out from"
        )
    return steady.samples


def _verify_channels(core: Core, recording: Recording) -> int:
    filling = core.channels * (core.spec.taps + core.spec.x_delay + _SETTLING_SAMPLES)
    affordable = _TRUNK_CLOCKS // core.cycles_per_sample
    samples = max(min(filling, affordable), core.channels * _FEWEST_ON_A_CHANNEL)
    signals = recording.exact(busiest_stretch(recording.x, samples))
    traffic = cosim.trunk_traffic(core, *map(clamped, signals), samples=samples)
    with step(f"Co-simulating {len(traffic.d)} samples over {core.channels} channels") as advance:
        x, d, channel, clear = traffic.x, traffic.d, traffic.channel, traffic.clear
        return cosim.verify(core, x, d, channel=channel, clear=clear, stall=_STALL, progress=advance).samples


def _ports(training: Training | None, stretch: slice) -> dict[str, Any]:
    return training.ports(stretch) if training else {}
