# amaranth: UnusedElaboratable=no
"""The self-test in hardware: the stimulus for a core, and the verdict on its outputs."""

from typing import Any

from amaranth import Module, Mux, Signal, Value, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from rtl import Core
from synth.board.experiment import XORSHIFT, Experiment, late_starts, plant_shifts, seed

_SPARE_SAMPLES = 16


class Tester(wiring.Component):
    """Run an experiment on a core after reset, and then raise ``passed`` or ``failed``.

    That takes at most ``clocks``.
    """

    def __init__(self, core: Core, experiment: Experiment) -> None:
        to_core = {"core_rst": Out(1, init=1), "s_axis_tdata": Out(len(core.s_axis_tdata))}
        to_core |= {"s_axis_tvalid": Out(1)}
        if core.channels > 1:
            to_core |= {"s_axis_tid": Out(len(core.s_axis_tid))}
        from_core = {
            "s_axis_tready": In(1),
            "m_axis_tdata": In(len(core.m_axis_tdata)),
            "m_axis_tvalid": In(1),
        }
        super().__init__(to_core | from_core | {"passed": Out(1), "failed": Out(1)})
        self._core, self._experiment = core, experiment
        self.samples = experiment.samples_a_channel * core.channels
        busy_clocks = (self.samples + _SPARE_SAMPLES) * core.cycles_per_sample
        self._patience = core.startup_cycles + busy_clocks + core.latency_cycles
        self.clocks = self._patience + 2

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        # A core that comes out of configuration at its initial values gets one clock of reset besides.
        m.d.sync += self.core_rst.eq(0)
        self._feed(m)
        self._judge(m)
        return m

    def _judge(self, m: Module) -> None:
        received = Signal(range(self.samples + 2))
        checksum = Signal(len(self.m_axis_tdata))
        with m.If(~self.core_rst & self.m_axis_tvalid & (received <= self.samples)):
            m.d.sync += [received.eq(received + 1), checksum.eq(checksum.rotate_left(1) + self.m_axis_tdata)]

        # The verdict waits out the time limit, so that a core which hangs, or gives too much, fails as well.
        clocks_left = Signal(range(self._patience + 1), init=self._patience)
        agrees = (received == self.samples) & (checksum == self._experiment.checksum)
        with m.If(clocks_left != 0):
            m.d.sync += clocks_left.eq(clocks_left - 1)
        with m.Else():
            m.d.sync += [self.passed.eq(agrees), self.failed.eq(~agrees)]

    def _feed(self, m: Module) -> None:
        spec = self._core.spec
        sent, advances = Signal(range(self.samples + 1)), Signal()
        has_room = self.s_axis_tready | ~self.s_axis_tvalid
        m.d.comb += advances.eq(~self.core_rst & (sent != self.samples) & has_room)
        with m.If(advances):
            m.d.sync += [self.s_axis_tvalid.eq(1), sent.eq(sent + 1)]
        with m.Elif(self.s_axis_tready):
            m.d.sync += self.s_axis_tvalid.eq(0)

        x_start, echo_start = late_starts(spec)
        numbers = range(spec.inputs * spec.parts)
        x = [self._noise(m, f"x{each}", seed(each), advances, sent >= x_start) for each in numbers]
        echoes = x[: spec.parts]
        if x_start != echo_start:
            # A second generator that starts at another time is the shifted noise, with no memory.
            has_started = sent >= echo_start
            echoes = [self._noise(m, f"echo{p}", seed(p), advances, has_started) for p in range(spec.parts)]
        d = [self._plant(m, f"d{part}", echo, advances) for part, echo in enumerate(echoes)]
        with m.If(advances):
            for field, value in zip(self._core.layout.input_fields, x + d, strict=True):
                m.d.sync += self.s_axis_tdata[field.offset : field.offset + field.width].eq(value)
        if self._core.channels > 1:
            self._count_channels(m)

    def _count_channels(self, m: Module) -> None:
        samples = self._experiment.samples_a_channel
        taken_on_channel = Signal(range(samples))
        with m.If(self.s_axis_tvalid & self.s_axis_tready):
            m.d.sync += taken_on_channel.eq(taken_on_channel + 1)
            with m.If(taken_on_channel == samples - 1):
                m.d.sync += [taken_on_channel.eq(0), self.s_axis_tid.eq(self.s_axis_tid + 1)]

    def _plant(self, m: Module, name: str, echo: Value, advances: Value) -> Value:
        first_shift, *later_shifts = plant_shifts(self._core.spec)
        total, newer = echo.shift_right(first_shift), echo
        for tap, shift in enumerate(later_shifts, start=1):
            older = Signal(signed(self._experiment.noise_bits), name=f"{name}_history_{tap}")
            with m.If(advances):
                m.d.sync += older.eq(newer)
            total = total - older.shift_right(shift) if tap % 2 else total + older.shift_right(shift)
            newer = older
        return total

    def _noise(self, m: Module, name: str, first_state: int, advances: Value, has_started: Value) -> Value:
        first, second, third = XORSHIFT
        state = Signal(32, name=f"{name}_generator", init=first_state)
        mixed = (state ^ state.shift_left(first))[:32]
        mixed ^= mixed.shift_right(second)
        with m.If(advances & has_started):
            m.d.sync += state.eq(mixed ^ mixed.shift_left(third))
        return Mux(has_started, state[32 - self._experiment.noise_bits :].as_signed(), 0)
