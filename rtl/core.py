# amaranth: UnusedElaboratable=no
"""A whole core: an algorithm's datapath between the stream ports."""

import functools
import importlib
import operator
from collections.abc import Callable
from typing import Any, NamedTuple

from amaranth import Cat, Const, Module, ResetInserter, signed
from amaranth.lib import wiring

from golden.formats import Format, Formats
from golden.spec import RequestError, Spec
from rtl.blocks.conditioning import condition_inputs, outputs
from rtl.blocks.lanes import WeightStore
from rtl.cells.dsp import FAMILIES, PRIMITIVES
from rtl.context import Context
from rtl.schedule.pipeline import DRAFT_PERIOD, Pipeline
from rtl.schedule.timed import Timed
from rtl.shell.control import RegisterPort
from rtl.shell.layout import BeatLayout
from rtl.shell.ports import half_width, members
from rtl.shell.streams import QUEUE_CLOCKS, build_streams

MAX_LANES = 1024

_COMPACT_LANES = 8

_SETTLE_CLOCKS = 16
"""Longer than any tree of registers that follows a pass's last strobe."""


class _Built(NamedTuple):
    module: Module
    memories: list[tuple[int, int]]
    weight_store: WeightStore


class Core(wiring.Component):
    """An adaptive filter with AXI4-Stream ports, in the ``sync`` domain.

    ``lanes`` taps are handled in each clock (for the RLS forms, elements of P). ``control`` adds the
    AXI4-Lite register port. ``dsp`` names the multiplier blocks to fit: ``portable``, ``ecp5`` or
    ``ice40``. None of the three changes an output bit.

    Attributes
    ----------
    cycles_per_sample
        The least number of clocks between two accepted samples.
    latency_cycles
        Clocks from an input handshake to the earliest handshake of its output.
    multipliers, product_bits, memories
        The number of DSP blocks, the partial-product bits in them, and each memory's depth and width.
    flush_samples
        After this many frozen samples, every earlier update has landed in the stored weights.
    full_rate_lag
        The delay or look-ahead that its feedback loop needs at one sample a clock.
    weight_store
        Where a simulator finds those weights.
    """

    def __init__(self, spec: Spec, lanes: int = 1, control: bool = False, dsp: str = "portable") -> None:
        # A core is often built only to read its attributes, which Amaranth would warn of.
        self._MustUse__silence = True
        self._formats = Formats(spec)
        most = min(spec.taps, MAX_LANES)
        if isinstance(lanes, bool) or not hasattr(lanes, "__index__") or not 1 <= lanes <= most:
            raise RequestError(
                f"--lanes must be a whole number from 1 to {most} for {spec.taps} taps, not {lanes!r}"
            )
        if dsp not in FAMILIES:
            raise RequestError(f"unknown DSP family {dsp!r}; choose from {', '.join(FAMILIES)}")
        self.spec, self.lanes, self.control, self.dsp = spec, int(lanes), control, dsp
        self.channels, self.tlast, self.startup_cycles, self.layout = 1, False, 0, BeatLayout(spec)
        self.flush_samples = spec.lag + (spec.order or 0) + 1
        super().__init__(members(spec, control))
        self._port = RegisterPort(self._formats) if control else None

        draft, result = self._datapath(DRAFT_PERIOD)
        self.cycles_per_sample, self.latency_cycles = draft.pipe.least_period, result.cycle + QUEUE_CLOCKS
        self.multipliers, self.product_bits = draft.pipe.multipliers, draft.pipe.product_bits
        self.full_rate_lag = draft.pipe.longest_loop - 1

    @property
    def memories(self) -> list[tuple[int, int]]:
        return self._built.memories

    @property
    def weight_store(self) -> WeightStore:
        return self._built.weight_store

    def elaborate(self, platform: Any) -> Module:
        return self._built.module

    @functools.cached_property
    def _built(self) -> _Built:
        """Put off until it is needed, because a search for lanes or delay asks only the draft."""
        context, result = self._datapath(self.cycles_per_sample)
        pipe, shell, m = context.pipe, Pipeline(1, self.dsp), Module()
        accepted = build_streams(shell, self, result, self._port.pause if self._port else Const(0))
        m.submodules.streams = shell.top
        m.submodules.datapath = ResetInserter(self._port.clear)(pipe.top) if self._port else pipe.top
        if self._port:
            m.submodules.registers = self._port.build(self, accepted, pipe.last_cycle + _SETTLE_CLOCKS)
        return _Built(m, pipe.memories + shell.memories, context.weight_store)

    def _is_roomy(self) -> bool:
        """A delay hides the extra clocks of a parallel core. With look-ahead, each would cost multipliers."""
        spec = self.spec
        is_hidden = self.lanes == spec.taps and spec.delay > 0
        return is_hidden or (self.lanes > _COMPACT_LANES and not spec.lookahead)

    def _datapath(self, period: int) -> tuple[Context, Timed]:
        """Return the datapath for samples ``period`` clocks apart, and its output word."""
        context = self._context(Pipeline(period, self.dsp, self._is_roomy()))
        pipe = context.pipe
        condition_inputs(context)
        error = importlib.import_module(f"rtl.families.{self.spec.kind.family}").build(context)
        e, y = outputs(context, error)
        saturated = pipe.signal(1, "has_saturated", resets=True)
        pipe.store(saturated, 1, functools.reduce(operator.or_, (alarm.value for alarm in pipe.alarms)))
        pipe.m.d.comb += self.saturated.eq(saturated)
        half = Const(0, signed(half_width(self.spec)))
        word = e.flag(lambda e, y: Cat(e | half, y | half), y)
        # No output may be offered before the saturation that it shows.
        cycle = max(word.cycle, *(alarm.cycle + 1 - QUEUE_CLOCKS for alarm in pipe.alarms))
        return context, word.at(cycle).wire("result")

    def _context(self, pipe: Pipeline) -> Context:
        formats, spec, port = self._formats, self.spec, self._port
        accepts = self.s_axis_tvalid & self.s_axis_tready
        pipe.m.d.comb += pipe.start.eq(accepts | port.serve if port else accepts)

        def taken(name: str, value: Any, fraction: int = 0) -> Timed:
            # Loading whenever the core is ready keeps tvalid out of a wide enable.
            register = pipe.signal(value.shape(), name)
            pipe.store(register, value, self.s_axis_tready | port.serve if port else self.s_axis_tready)
            return Timed(pipe, register, fraction, 1, pipe.period, name)

        def setting(names: tuple[str, ...], number: Format, code: int) -> Timed:
            registers = [port.settings[name] for name in names if name in port.settings] if port else []
            if not registers:
                return pipe.constant(code, number.fraction)
            return Timed(pipe, Cat(registers[0], 0).as_signed(), number.fraction)

        if port:
            pipe.is_sample = taken("is_sample", ~port.serve)
        halves = (self.s_axis_tdata[low : low + spec.data_width].as_signed() for low in (0, half_width(spec)))
        x, d = (taken(name, bits, formats.sample.fraction) for name, bits in zip("xd", halves, strict=True))
        inflation = formats.inflation if spec.forgetting else formats.factor
        return Context(
            pipe,
            formats,
            self.lanes,
            x,
            d,
            adapts=taken("adapts", ~(self.freeze | port.freeze | port.serve) if port else ~self.freeze),
            factor=setting(("STEP", "GAIN"), formats.factor, formats.factor.code(spec.factor)),
            threshold=setting(("THRESHOLD",), formats.sample, formats.threshold_code(spec.threshold)),
            inflation=setting(("FORGETTING",), inflation, inflation.code(spec.inflation)),
            access=port.access if port else None,
        )


def fill_pipeline(make_spec: Callable[[int], Spec]) -> Spec:
    """Return ``make_spec(n)`` for the least delay or look-ahead ``n`` that allows one sample a clock.

    It must do so on every target with a lane for each tap. The tuning may depend on ``n``.
    """
    spec = make_spec(1)
    if spec.taps > MAX_LANES:
        raise RequestError(f"auto is for a lane for each tap, so for at most {MAX_LANES} taps: give a number")
    while (
        needed := max(Core(spec, spec.taps, dsp=family).full_rate_lag for family in PRIMITIVES)
    ) > spec.lag:
        spec = make_spec(needed)
    return spec
