"""What a family's datapath is given, and what it hands back."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from amaranth import Cat, Signal
from amaranth.hdl import MemoryData

from golden.formats import Format, Formats
from golden.spec import Spec
from rtl.blocks.numbers import Number, NumberType
from rtl.schedule.pipeline import Pipeline
from rtl.schedule.timed import Setting, Timed


@dataclass(frozen=True)
class WeightAccess:
    """The register port's request for one part of one weight of one channel, steady while it is served.

    With ``writes``, a pass that serves the port stores ``written``. While ``reads``, no pass runs.
    """

    channel: Signal
    index: Signal
    writes: Signal
    written: Signal
    reads: Signal
    read: Signal


@dataclass(frozen=True)
class Context:
    """One beat's scalars, and the core's settings.

    ``x`` holds what enters the history, in its order: the newest sample first, and within a sample the
    first reference first. ``d`` holds a number for each sample of the beat, the oldest first.
    ``flags`` holds the side inputs that came with the beat, such as ``train``, by port name.
    """

    pipe: Pipeline
    formats: Formats
    lanes: int
    x: tuple[Number, ...]
    d: tuple[Number, ...]
    adapts: Timed
    flags: Mapping[str, Timed]
    registers: Mapping[str, Signal]
    access: WeightAccess | None

    @property
    def spec(self) -> Spec:
        return self.formats.spec

    @property
    def x_cycle(self) -> int:
        return max(value.cycle for value in self.x)

    def type_of(self, number: Format, is_ternary: bool = False) -> NumberType:
        """Return the type of this core's numbers in that format: real or complex, as its signals are."""
        return NumberType(number, self.spec.parts, is_ternary)

    def setting(self, register: str, number: Format, code: int) -> Setting:
        """Return that register of the port, or without one the constant ``code``."""
        if register in self.registers:
            return Setting(self.pipe, Cat(self.registers[register], 0).as_signed(), number.fraction)
        return self.pipe.constant(code, number.fraction)


class Outcome(NamedTuple):
    """One sample's scalars. ``error`` is the one to adapt on: exact, and taken before ``y`` is clamped.

    ``point`` is the index of an equaliser's decision.
    """

    error: Number
    e: Number
    y: Number
    point: Timed | None = None


@dataclass(frozen=True)
class WeightStore:
    """Where the weights are: in the rows of ``memories`` laid end to end, or else in ``register``.

    ``memories`` is keyed by the path of submodules to each. The register port has a weight
    ``access_clocks`` after it starts to read.
    """

    memories: dict[tuple[str, ...], MemoryData]
    register: Any
    formats: Formats
    lanes: int
    channels: int
    access_clocks: int
    has_clamping_adders: bool

    def decode(self, rows: list[int], channel: int = 0) -> list[int]:
        """Return the codes of one channel's weights, part after part, given the stored words."""
        weight, spec = self.formats.weight, self.formats.spec
        offsets = range(0, self.lanes * spec.parts * weight.width, weight.width)
        fields = (row >> offset for row in rows[channel :: self.channels] for offset in offsets)
        stored = [(field - weight.low) % (1 << weight.width) + weight.low for field in fields]
        return [code - self.formats.weight_offset for code in stored[: spec.weight_count * spec.parts]]


class Datapath(NamedTuple):
    """What a family's ``build`` returns. ``present_step`` is for a core that sets its own step."""

    outcomes: list[Outcome]
    weights: WeightStore
    present_step: Timed | None = None
