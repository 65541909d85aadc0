# amaranth: UnusedElaboratable=no
"""A whole core: a family's datapath between the stream ports."""

import functools
import importlib
import operator
from collections.abc import Callable
from typing import Any, NamedTuple

from amaranth import Cat, Module, ResetInserter
from amaranth.lib import wiring

from golden.formats import Format, Formats
from golden.spec import RequestError, Spec
from rtl.blocks.arith import any_of
from rtl.cells.dsp import FAMILIES, PRIMITIVES
from rtl.context import Datapath, WeightStore
from rtl.schedule.channels import MAX_CHANNELS, read_out
from rtl.schedule.pipeline import DRAFT_PERIOD, Pipeline, summary
from rtl.schedule.timed import Timed
from rtl.shell.control import RegisterPort
from rtl.shell.intake import Intake
from rtl.shell.layout import BeatLayout
from rtl.shell.ports import ports, register_bus
from rtl.shell.streams import QUEUE_CLOCKS, Streams, queue_clocks

MAX_LANES = 1024

_COMPACT_PRODUCTS = 8
"""A core with more products a clock than this cannot keep its DSP blocks near its lanes."""

_SETTLE_CLOCKS = 16
"""Longer than any tree of registers that follows a pass's last strobe."""


class _Scheduled(NamedTuple):
    """The work of one beat: every register of it is timed from the clock that accepted the beat.

    ``result`` is a scalar that holds the output ports named in ``carried``, end to end.
    """

    intake: Intake
    datapath: Datapath
    result: Timed
    carried: list[str]


class _Built(NamedTuple):
    module: Module
    memories: list[tuple[int, int]]
    weight_store: WeightStore
    module_notes: dict[str, str]


class Core(wiring.Component):
    """An adaptive filter with AXI4-Stream ports.

    It runs in the ``sync`` domain. ``lanes`` weights are handled in each clock (for the RLS forms, elements
    of P). ``control`` adds the AXI4-Lite register port. ``dsp`` names the multiplier blocks to fit:
    ``portable``, ``ecp5`` or ``ice40``. ``channels`` independent filters share the datapath. ``tlast``
    carries the ends of frames through. None of these changes an output bit.

    Attributes
    ----------
    cycles_per_sample
        The least number of clocks between two accepted beats. A beat holds ``spec.block`` samples.
    latency_cycles
        Clocks from an input handshake to the earliest handshake of its output.
    startup_cycles
        Clocks after reset for which a core with channels accepts nothing.
    multipliers, product_bits, memories
        The number of DSP blocks, the partial-product bits in them, and each memory's depth and width.
    flush_samples
        After this many frozen beats, every earlier update has reached the stored weights.
    full_rate_lag
        The delay or look-ahead that its feedback loop needs at one beat a clock.
    layout, weight_store
        Where each sample sits in ``tdata``, and where a simulator finds the weights.
    port_notes, module_notes
        A line on each port, in their order, and on each submodule, for the exported HDL.
    """

    def __init__(
        self,
        spec: Spec,
        lanes: int = 1,
        control: bool = False,
        dsp: str = "portable",
        channels: int = 1,
        tlast: bool = False,
    ) -> None:
        self._formats = Formats(spec)
        self.lanes = _counted(
            "lanes", lanes, min(spec.weight_count, MAX_LANES), f" for {spec.weight_count} taps"
        )
        self.channels = _counted("channels", channels, MAX_CHANNELS)
        if dsp not in FAMILIES:
            raise RequestError(f"unknown DSP family {dsp!r}; choose from {', '.join(FAMILIES)}")
        self.spec, self.control, self.dsp, self.tlast = spec, control, dsp, tlast
        self.layout = BeatLayout(spec)
        self.flush_samples = spec.lag + (spec.order or 0) + 1
        self.startup_cycles = self.channels if self.channels > 1 else 0
        own_ports = ports(spec, control, self.channels, tlast)
        self.port_notes = {port.name: port.note for port in own_ports}
        super().__init__({port.name: port.member for port in own_ports})
        self._port = RegisterPort(self._formats, self.channels, self.flush_samples) if control else None

        draft = self._schedule(DRAFT_PERIOD).result
        self.cycles_per_sample = draft.pipe.least_period
        self.latency_cycles = draft.cycle + queue_clocks(draft.pipe, self.cycles_per_sample, draft.cycle)
        self.multipliers, self.product_bits = draft.pipe.multipliers, draft.pipe.product_bits
        self.full_rate_lag = draft.pipe.longest_loop - 1

    def __new__(cls, *arguments: Any, **options: Any) -> Core:
        # A core is often made only to read its attributes. Amaranth warns of an unused one unless the file
        # that made it opts out, as this one does in its first line.
        return super().__new__(cls)

    @property
    def memories(self) -> list[tuple[int, int]]:
        return self._built.memories

    @property
    def weight_store(self) -> WeightStore:
        return self._built.weight_store

    @property
    def module_notes(self) -> dict[str, str]:
        return self._built.module_notes

    def elaborate(self, platform: Any) -> Module:
        return self._built.module

    def _is_spread_out(self) -> bool:
        """A delay hides the extra clocks of a parallel core. With look-ahead, each would cost multipliers."""
        spec = self.spec
        is_hidden = self.lanes == spec.weight_count and spec.delay > 0
        products = self.lanes * spec.block * spec.parts**2
        return is_hidden or (products > _COMPACT_PRODUCTS and not spec.lookahead)

    def _schedule(self, period: int) -> _Scheduled:
        """Lay out the datapath for beats that are ``period`` clocks apart."""
        pipe = Pipeline(period, self.dsp, self._is_spread_out())
        intake = Intake(pipe, self, self._formats, self._port)
        datapath: Datapath = importlib.import_module(f"rtl.families.{self.spec.family}").build(intake.context)

        has_saturated = pipe.signal(1, "has_saturated", resets=True)
        pipe.store(has_saturated, 1, functools.reduce(operator.or_, (alarm.value for alarm in pipe.alarms)))
        pipe.m.d.comb += self.saturated.eq(has_saturated)

        field = intake.context.type_of(Format(self.layout.field_width, self._formats.sample.fraction))
        flags = intake.context.flags
        outputs = {
            "m_axis_tdata": field.pack([number for each in datapath.outcomes for number in (each.e, each.y)]),
            "m_axis_tid": flags.get("s_axis_tid"),
            "m_axis_tlast": flags.get("s_axis_tlast"),
            "m_axis_tuser": datapath.outcomes[0].point,
        }
        carried = {name: value for name, value in outputs.items() if value is not None}
        first, *others = carried.values()
        word = first.flag(Cat, *others).wire("result")
        # No output may be offered before the saturation that it shows.
        cycle = max(word.cycle, *(alarm.cycle + 1 - QUEUE_CLOCKS for alarm in pipe.alarms))
        return _Scheduled(intake, datapath, word.at(cycle), list(carried))

    @functools.cached_property
    def _built(self) -> _Built:
        """Put off until it is needed, because a search for lanes or delay asks only the draft."""
        scheduled, m, port = self._schedule(self.cycles_per_sample), Module(), self._port
        result, pipe, wiper = scheduled.result, scheduled.result.pipe, scheduled.intake.wiper
        m.submodules.streams = streams = Streams(len(result), pipe.period, result.cycle, self.dsp)
        is_wiping = wiper.is_busy if wiper else 0
        m.d.comb += [
            streams.in_valid.eq(self.s_axis_tvalid),
            self.s_axis_tready.eq(streams.in_ready),
            streams.pause.eq(port.pause | is_wiping if port else is_wiping),
            streams.period_ends.eq(pipe.strobe(pipe.period - 1) if pipe.period > 1 else 0),
            streams.result.eq(result.value),
            streams.arrives.eq(pipe.commit(result.cycle)),
            Cat(getattr(self, name) for name in scheduled.carried).eq(streams.out_word),
            self.m_axis_tvalid.eq(streams.out_valid),
            streams.out_ready.eq(self.m_axis_tready),
        ]
        m.submodules.datapath = ResetInserter(port.clear)(pipe.top) if port else pipe.top
        notes = {"streams": summary(Streams), "datapath": summary(_Scheduled)}
        if port:
            m.submodules.registers, notes["registers"] = port, summary(RegisterPort)
            m.d.comb += [port.accepted.eq(streams.accepted), port.is_wiping.eq(is_wiping)]
            self._connect_port(m, port, scheduled)
        return _Built(
            m, pipe.memories + streams.memories, scheduled.datapath.weights, notes | pipe.block_notes
        )

    def _connect_port(self, m: Module, port: RegisterPort, scheduled: _Scheduled) -> None:
        for each in register_bus(self.spec):
            outer, inner = getattr(self, each.name), getattr(port, each.name)
            m.d.comb += inner.eq(outer) if each.flow == wiring.In else outer.eq(inner)
        pipe, wiper, selected = scheduled.result.pipe, scheduled.intake.wiper, port.access.channel
        saturated = self.saturated
        if wiper:
            clamped = any_of(pipe.alarms, "pass_clamped")
            saturated = read_out(clamped, "saturated_by_channel", clamped, wiper, selected)
        m.d.comb += [port.is_ready.eq(self.s_axis_tready), port.saturated.eq(saturated)]
        if (step := scheduled.datapath.present_step) is not None:
            m.d.comb += port.present_step.eq(read_out(step, "present_step", pipe.is_sample, wiper, selected))
        port.set_timing(pipe.last_cycle + _SETTLE_CLOCKS, scheduled.datapath.weights.access_clocks)


def _counted(name: str, value: Any, most: int, scope: str = "") -> int:
    if isinstance(value, bool) or not hasattr(value, "__index__") or not 1 <= value <= most:
        raise RequestError(f"--{name} must be a whole number from 1 to {most}{scope}, not {value!r}")
    return int(value)


def fill_pipeline(make_spec: Callable[[int], Spec]) -> Spec:
    """Return ``make_spec(n)`` for the least delay or look-ahead ``n`` that allows one beat a clock.

    It must do so on every target with a lane for each tap. The tuning may depend on ``n``.
    """
    spec = make_spec(1)
    if spec.weight_count > MAX_LANES:
        raise RequestError(f"auto is for a lane for each tap, so for at most {MAX_LANES} taps: give a number")
    while True:
        needed = max(Core(spec, spec.weight_count, dsp=family).full_rate_lag for family in PRIMITIVES)
        if needed <= spec.lag:
            return spec
        spec = make_spec(needed)
