# amaranth: UnusedElaboratable=no
"""The self-test in hardware: the stimulus for a core, and the verdict on its outputs."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from rtl import Core
from rtl.shell.ports import half_width
from synth.board.experiment import PLANT_SHIFTS, SEED, XORSHIFT, Experiment

_SPARE_SAMPLES = 16


class Tester(wiring.Component):
    """Run ``experiment`` on ``core`` after reset. Within ``clocks``, ``passed`` or ``failed`` goes high."""

    def __init__(self, core: Core, experiment: Experiment) -> None:
        word = 2 * half_width(core.spec)
        to_core = {"core_rst": Out(1, init=1), "s_axis_tdata": Out(word), "s_axis_tvalid": Out(1)}
        from_core = {"s_axis_tready": In(1), "m_axis_tdata": In(word), "m_axis_tvalid": In(1)}
        super().__init__(to_core | from_core | {"passed": Out(1), "failed": Out(1)})
        self._spec, self._experiment = core.spec, experiment
        self._patience = (experiment.samples + _SPARE_SAMPLES) * core.cycles_per_sample + core.latency_cycles
        self.clocks = self._patience + 2

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        experiment, running = self._experiment, ~self.core_rst
        # A core that comes out of configuration at its initial values gets one clock of reset besides.
        m.d.sync += self.core_rst.eq(0)
        self._feed(m, running)

        received = Signal(range(experiment.samples + 2))
        checksum = Signal(len(self.m_axis_tdata))
        with m.If(running & self.m_axis_tvalid & (received <= experiment.samples)):
            m.d.sync += [received.eq(received + 1), checksum.eq(checksum.rotate_left(1) + self.m_axis_tdata)]

        # The verdict waits out the time limit, so that a core which hangs, or gives too much, fails as well.
        clocks_left = Signal(range(self._patience + 1), init=self._patience)
        agrees = (received == experiment.samples) & (checksum == experiment.checksum)
        with m.If(clocks_left != 0):
            m.d.sync += clocks_left.eq(clocks_left - 1)
        with m.Else():
            m.d.sync += [self.passed.eq(agrees), self.failed.eq(~agrees)]
        return m

    def _feed(self, m: Module, running: Any) -> None:
        spec, experiment = self._spec, self._experiment
        sent = Signal(range(experiment.samples + 1))
        advances = Signal()
        has_room = self.s_axis_tready | ~self.s_axis_tvalid
        m.d.comb += advances.eq(running & (sent != experiment.samples) & has_room)
        x = self._noise(m, "x", advances)
        echo = x
        if spec.x_delay:
            # A second generator that starts late is the delayed noise, with no memory.
            has_started = sent >= spec.x_delay
            echo = Mux(has_started, self._noise(m, "echo", advances & has_started), 0)
        shifts = PLANT_SHIFTS[: spec.taps]
        earlier = [Signal(signed(experiment.noise_bits), name=f"echo_{tap}") for tap in range(1, len(shifts))]
        history = [echo, *earlier]
        d = 0
        for tap, (sample, shift) in enumerate(zip(history, shifts, strict=True)):
            d = d - sample.shift_right(shift) if tap % 2 else d + sample.shift_right(shift)

        x_word, d_word = (Signal(signed(half_width(spec)), name=name) for name in ("x_word", "d_word"))
        m.d.comb += self.s_axis_tdata.eq(Cat(x_word, d_word))
        with m.If(advances):
            m.d.sync += [x_word.eq(x), d_word.eq(d), self.s_axis_tvalid.eq(1), sent.eq(sent + 1)]
            m.d.sync += [older.eq(newer) for older, newer in zip(earlier, history, strict=False)]
        with m.Elif(self.s_axis_tready):
            m.d.sync += self.s_axis_tvalid.eq(0)

    def _noise(self, m: Module, name: str, advances: Any) -> Any:
        first, second, third = XORSHIFT
        state = Signal(32, name=f"{name}_generator", init=SEED)
        mixed = (state ^ state.shift_left(first))[:32]
        mixed ^= mixed.shift_right(second)
        with m.If(advances):
            m.d.sync += state.eq(mixed ^ mixed.shift_left(third))
        return state[32 - self._experiment.noise_bits :].as_signed()
