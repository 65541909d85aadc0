"""The size of the core that each Spec needs on the user's chip, without running a tool."""

import dataclasses
import math
from dataclasses import dataclass
from typing import NamedTuple

import rtl
from golden.spec import LIMITS, Spec
from rtl.core import MAX_LANES
from synth.sizing.cost import cost
from synth.sizing.estimate import estimate
from synth.sizing.lanes import Hardware, TooSlow, choose_lanes

_NOUNS = {"dsp": "DSP blocks", "ram": "RAM blocks", "lut": "LUTs"}
_LONGEST_PIPELINE = 64
"""No feedback loop takes this many clocks beyond its pass over the weights."""


@dataclass(frozen=True)
class Size:
    """``shortage`` says why the core does not fit the chip or keep up, and is empty if it does."""

    lanes: int
    cycles_per_sample: int
    resources: dict[str, int]
    cost: float
    shortage: str = ""


class Pipelining(NamedTuple):
    """The values of two Spec fields."""

    block: int
    delay: int


class Sizer:
    """The clock and the LUTs are estimates, until a tool has measured them."""

    def __init__(self, hardware: Hardware) -> None:
        self.hardware = hardware
        self._measured_mhz: float | None = None
        self._under_the_clock: dict[str, float] = {}
        self._lut_factor = 1.0
        self._sizes: dict[Spec, Size] = {}
        self._lanes: dict[tuple[object, ...], int] = {}

    def size(self, spec: Spec) -> Size:
        if spec not in self._sizes:
            core, too_slow = self._slowest_core(spec)
            resources = estimate(core, self.hardware.target)
            resources["lut"] = round(resources["lut"] * self._lut_factor)
            shortage = too_slow or self._lacking(resources)
            price = cost(resources, self.hardware.target)
            self._sizes[spec] = Size(core.lanes, core.cycles_per_sample, resources, price, shortage)
        return self._sizes[spec]

    def pipelining(self, spec: Spec) -> Pipelining:
        """Return the samples in a beat, and the delay, with which the feedback loop keeps up.

        They are the Spec's own wherever the sample rate leaves time for that.
        """
        hardware, clock = self.hardware, (self._measured_mhz or self.hardware.assumed_mhz) * 1e6
        if hardware.beat_rate(spec) > clock and spec.block == 1 and spec.kind.takes("block"):
            block = min(math.ceil(hardware.beat_rate(spec) / clock), int(LIMITS["block"][1]))
            spec = dataclasses.replace(spec, block=block, dc_block=False)
        clocks = max(1, int(clock / (hardware.beat_rate(spec) or 1.0)))
        if (
            clocks > spec.weight_count + _LONGEST_PIPELINE
            or hardware.core(spec, 1).cycles_per_sample <= clocks
        ):
            return Pipelining(spec.block, spec.delay)
        lanes = hardware.lanes or min(math.ceil(spec.weight_count / clocks), MAX_LANES)
        # The loop depends a little on the delay itself, so repeat until that settles.
        delay, needed = -1, spec.delay
        while needed > delay:
            delay = needed
            loop = hardware.core(dataclasses.replace(spec, delay=max(delay, 1)), lanes).full_rate_lag + 1
            needed = math.ceil(loop / clocks) - 1
        return Pipelining(spec.block, delay)

    def learn_clock(self, spec: Spec, fmax_mhz: float) -> None:
        """Plan no core for a faster clock than this one reached. Under the user's, rule its algorithm out."""
        if self.hardware.clock_mhz:
            self._under_the_clock[spec.algorithm] = fmax_mhz
        else:
            self._measured_mhz = fmax_mhz
        self._sizes.clear()

    def learn_luts(self, factor: float) -> None:
        """Assume from now on that many times the estimated LUTs."""
        self._lut_factor *= factor
        self._sizes.clear()

    def _slowest_core(self, spec: Spec) -> tuple[rtl.Core, str]:
        """Return the core of fewest lanes that keeps up, or else a core and why it does not."""
        hardware = self.hardware
        # Widths and tuning move the schedule by a clock or two at most, so the last lanes mostly still do.
        shape = spec.algorithm, spec.taps, spec.order, spec.lag, spec.block, spec.variable_step
        core = hardware.core(spec, self._lanes.get(shape, hardware.lanes or 1))
        if hardware.required_mhz(core) > (self._measured_mhz or hardware.assumed_mhz):
            choice = choose_lanes(spec, hardware, at_mhz=self._measured_mhz)
            if isinstance(choice, TooSlow):
                return core, choice.reason
            core = choice
        self._lanes[shape] = core.lanes
        if hardware.required_mhz(core) > (self._measured_mhz or hardware.hopeful_mhz):
            return core, f"with {core.lanes} lanes it needs a clock of {hardware.required_mhz(core):.0f} MHz"
        if fmax_mhz := self._under_the_clock.get(spec.algorithm):
            return core, f"it closes at {fmax_mhz:.1f} MHz, under --clock {hardware.clock_mhz:g}"
        return core, ""

    def _lacking(self, resources: dict[str, int]) -> str:
        capacity = self.hardware.target.capacity
        return "; ".join(
            f"it needs {resources[kind]} {noun} and the chip has {capacity[kind]}"
            for kind, noun in _NOUNS.items()
            if resources[kind] > capacity.get(kind, math.inf)
        )
