"""The core that a Spec needs on the user's chip at the user's sample rate, without running a tool."""

import dataclasses
import math
from dataclasses import dataclass
from typing import Any

import rtl
from golden.spec import Spec
from synth.cli.request import Request
from synth.errors import CheckError
from synth.sizing.cost import cost
from synth.sizing.estimate import estimate, usual_clock_mhz

_LUCK = 1.2
"""The fastest cores close at about this many times the usual clock."""
_NOUNS = {"dsp": "DSP blocks", "ram": "RAM blocks", "lut": "LUTs"}


@dataclass(frozen=True)
class Size:
    """``shortage`` says why the core does not fit the chip or keep up, and is empty if it does."""

    lanes: int
    cycles_per_sample: int
    resources: dict[str, int]
    cost: float
    shortage: str = ""


class Sizer:
    """The clock and the LUTs are estimates, until ``correct`` brings in what a tool measured."""

    def __init__(self, request: Request) -> None:
        self._target, self._sample_rate = request.target, request.sample_rate
        hardware = {name: request.given.get(name) for name in ("lanes", "control")}
        self._hardware: dict[str, Any] = hardware | {
            "target": request.target.name,
            "sample_rate": request.sample_rate,
        }
        self._measured_mhz: float | None = None
        self._lut_factor = 1.0
        self._sizes: dict[Spec, Size] = {}
        self._lanes: dict[tuple[object, ...], int] = {}

    def core(self, spec: Spec, lanes: int | None = None) -> rtl.Core:
        return Request(spec.options() | self._hardware).core(lanes)

    def size(self, spec: Spec) -> Size:
        if spec not in self._sizes:
            core, too_slow = self._slowest_core(spec)
            resources = estimate(core, self._target)
            resources["lut"] = round(resources["lut"] * self._lut_factor)
            shortage = too_slow or self._lacking(resources)
            price = cost(resources, self._target)
            self._sizes[spec] = Size(core.lanes, core.cycles_per_sample, resources, price, shortage)
        return self._sizes[spec]

    def useful_delay(self, spec: Spec) -> int:
        """Return the adaptation delay that hides the pipeline, or 0 if the sample rate leaves time for it."""
        clocks = max(1, int(self._clock_mhz * 1e6 / (self._sample_rate or 1.0)))
        if clocks > spec.taps + 64 or self.core(spec, 1).cycles_per_sample <= clocks:
            return 0
        lanes = self._hardware["lanes"] or math.ceil(spec.taps / clocks)
        loop = self.core(dataclasses.replace(spec, delay=1), lanes).full_rate_lag + 1
        return math.ceil(loop / clocks) - 1

    def correct(self, *, fmax_mhz: float | None = None, lut_factor: float = 1.0) -> None:
        """Assume from now on no faster a clock than was measured, and that many times the estimated LUTs."""
        self._measured_mhz = fmax_mhz or self._measured_mhz
        self._lut_factor *= lut_factor
        self._sizes.clear()

    @property
    def _clock_mhz(self) -> float:
        return self._measured_mhz or usual_clock_mhz(self._target)

    def _slowest_core(self, spec: Spec) -> tuple[rtl.Core, str]:
        """Return the core of fewest lanes that keeps up, or else one lane and why none does."""
        request, lanes = Request(spec.options() | self._hardware), self._hardware["lanes"]
        if lanes or not self._sample_rate:
            core = request.core(lanes or 1)
            needed_mhz = core.cycles_per_sample * (self._sample_rate or 0) / 1e6
            if needed_mhz > (self._measured_mhz or _LUCK * self._clock_mhz):
                return core, f"with {lanes} lanes it needs a clock of {needed_mhz:.0f} MHz"
            return core, ""
        # Widths and tuning move the schedule by a clock or two at most, so the last lanes mostly still do.
        shape = spec.algorithm, spec.taps, spec.order, spec.lag
        if shape in self._lanes:
            core = request.core(self._lanes[shape])
            if core.cycles_per_sample * self._sample_rate <= self._clock_mhz * 1e6:
                return core, ""
        # Where the usual clock is too slow a lucky one may do, and place and route will tell.
        for clock_mhz in (
            [self._measured_mhz] if self._measured_mhz else (self._clock_mhz, _LUCK * self._clock_mhz)
        ):
            try:
                core = request.core_for_clock(clock_mhz)
            except CheckError:
                continue
            self._lanes[shape] = core.lanes
            return core, ""
        return request.core(1), f"no number of lanes keeps up with {self._sample_rate:.10g} Hz"

    def _lacking(self, resources: dict[str, int]) -> str:
        capacity = self._target.capacity
        return "; ".join(
            f"it needs {resources[kind]} {noun} and the chip has {capacity[kind]}"
            for kind, noun in _NOUNS.items()
            if resources[kind] > capacity.get(kind, math.inf)
        )
