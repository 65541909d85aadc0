# amaranth: UnusedElaboratable=no
"""The fewest lanes that keep up with a sample rate. Nothing here runs a tool or prints."""

import bisect
import functools
import math
from dataclasses import dataclass

import rtl
from golden.factors import ceil_div
from golden.spec import Spec
from rtl.core import MAX_LANES
from synth.flow.targets import Target
from synth.sizing.estimate import ram_blocks

_FASTEST_OVER_USUAL = 1.3
"""The fastest cores close at about this many times their target's usual clock."""

_NEARBY_RAM_BLOCKS = 48
"""Past this many, wires to the RAM blocks set the clock: 46 closed at 207 MHz, 101 at 144 and 172 at 118."""


@dataclass(frozen=True)
class Hardware:
    """The user's wishes that change a core's timing and area, and no output bit.

    ``sample_rate`` is that of ``d`` on each channel, in Hz. ``clock_mhz`` and ``lanes`` are None
    unless the user fixed them.
    """

    target: Target
    sample_rate: float | None = None
    clock_mhz: float | None = None
    lanes: int | None = None
    channels: int = 1
    control: bool = False
    tlast: bool = False

    @property
    def assumed_mhz(self) -> float:
        """The clock to plan for, until place and route has measured one."""
        return self.clock_mhz or self.target.clock_mhz

    @property
    def hopeful_mhz(self) -> float:
        """The fastest clock worth trying: above the usual one only where place and route will tell."""
        is_guess = self.target.timed and not self.clock_mhz
        return self.assumed_mhz * (_FASTEST_OVER_USUAL if is_guess else 1)

    def core(self, spec: Spec, lanes: int) -> rtl.Core:
        return rtl.Core(spec, lanes, self.control, self.target.dsp, self.channels, self.tlast)

    def beat_rate(self, spec: Spec) -> float:
        """Return the beats a second over all channels, or 0 where no sample rate is known."""
        return (self.sample_rate or 0.0) * self.channels / spec.block

    def required_mhz(self, core: rtl.Core) -> float:
        """Return the slowest clock at which ``core`` keeps up."""
        return math.ceil(self.beat_rate(core.spec) * core.cycles_per_sample) / 1e6


@dataclass(frozen=True)
class TooSlow:
    """Why no number of lanes keeps up, and the options that would help."""

    reason: str
    advice: str

    def __str__(self) -> str:
        return f"{self.reason}; use {self.advice}"


def choose_lanes(
    spec: Spec, hardware: Hardware, *, at_mhz: float | None = None, faster_than: float = math.inf
) -> rtl.Core | TooSlow:
    """Return the core with the user's lanes, or else with the fewest that keep up.

    After a core has been routed and found too slow, ``at_mhz`` is the clock that it reached, and
    ``faster_than`` its clocks a beat. Until then, a trunk with many RAM blocks gets a slower clock.
    """
    if hardware.lanes or not hardware.sample_rate:
        return hardware.core(spec, hardware.lanes or 1)
    if faster_than == math.inf and (cautious_mhz := _trunk_mhz(spec, hardware)):
        cautious = _fewest_lanes(spec, hardware, cautious_mhz, faster_than)
        if not isinstance(cautious, TooSlow):
            return cautious
    choice = _fewest_lanes(spec, hardware, at_mhz or hardware.assumed_mhz, faster_than)
    if isinstance(choice, TooSlow) and not at_mhz and hardware.hopeful_mhz > hardware.assumed_mhz:
        return _fewest_lanes(spec, hardware, hardware.hopeful_mhz, faster_than)
    return choice


def _trunk_mhz(spec: Spec, hardware: Hardware) -> float | None:
    """Return the clock to plan for if a trunk's RAM covers much of the chip, where a retry takes minutes."""
    target = hardware.target
    if hardware.channels == 1 or hardware.clock_mhz or not target.timed:
        return None
    blocks = ram_blocks(hardware.core(spec, 1), target)
    return target.clock_mhz * math.sqrt(_NEARBY_RAM_BLOCKS / blocks) if blocks > _NEARBY_RAM_BLOCKS else None


def _fewest_lanes(spec: Spec, hardware: Hardware, clock_mhz: float, faster_than: float) -> rtl.Core | TooSlow:
    core = functools.cache(functools.partial(hardware.core, spec))

    def keeps_up(lanes: int) -> bool:
        return hardware.required_mhz(core(lanes)) <= clock_mhz and core(lanes).cycles_per_sample < faster_than

    # Wide cores are slow to lay out, so search upward in doubling strides before bisecting.
    options, low, high = _useful_lanes(spec.weight_count), 0, 1
    while not keeps_up(options[high - 1]):
        if high == len(options):
            return _too_slow(core(options[-1]), hardware, clock_mhz)
        low, high = high, min(2 * high, len(options))
    return core(options[bisect.bisect_left(options, True, low, high, key=keeps_up)])


def _useful_lanes(weights: int) -> list[int]:
    """Return each number of lanes that makes the pass over the weights shorter than one lane fewer does."""
    return sorted({min(ceil_div(weights, rows), MAX_LANES) for rows in range(1, weights + 1)})


def _too_slow(quickest: rtl.Core, hardware: Hardware, clock_mhz: float) -> TooSlow:
    spec, clocks = quickest.spec, quickest.cycles_per_sample
    load = f"{hardware.sample_rate:.10g} Hz"
    if hardware.channels > 1:
        load = f"{hardware.channels} channels of {load}"
    reason = (
        f"no number of lanes keeps up with {load} at {clock_mhz:.0f} MHz: the quickest takes "
        f"{clocks} {'clock' if clocks == 1 else 'clocks'} a {'beat' if spec.block > 1 else 'sample'}"
    )
    remedies = []
    if clocks > 1 and spec.kind.takes("lookahead") and not spec.lag and hardware.channels == 1:
        remedies.append("--delay auto")
    if hardware.beat_rate(spec) > clock_mhz * 1e6:
        # Even a beat in every clock is too few, so shortening the filter cannot help.
        block = math.ceil(hardware.beat_rate(spec) * spec.block / (clock_mhz * 1e6))
        if hardware.channels == 1:
            remedies.append(f"--block {block} (for lms, clms and the sign forms)")
    elif clocks > 1:
        remedies.append("fewer --taps")
    if hardware.channels > 1:
        remedies.append("fewer --channels")
    if hardware.clock_mhz or not hardware.target.timed:
        remedies.append(f"--clock {math.ceil(hardware.required_mhz(quickest))}")
    else:
        remedies.append("a faster --target")
    return TooSlow(reason, ", or ".join(remedies))
