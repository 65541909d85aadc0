# amaranth: UnusedElaboratable=no
"""The stream handshakes around a datapath that cannot stall."""

from typing import Any

from amaranth import Module, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from golden.factors import ceil_div, ceil_log2
from rtl.schedule.memory import Ram
from rtl.schedule.pipeline import Pipeline
from rtl.schedule.timed import Stream

QUEUE_CLOCKS = 2
"""From a result to its offer on the output."""

_COUNT_CLOCKS = 3
"""From a handshake to its effect on ``in_ready``."""


class Streams(wiring.Component):
    """Accept a beat only when a place is reserved for its result, and queue the results.

    So back-pressure stops the input and never the pipeline. Beats are accepted at least ``period`` clocks
    apart, and ``period_ends`` must pulse a clock before that. ``arrives`` must bring each ``result`` in
    cycle ``latency``. ``accepted`` pulses a clock after each input. Every output is a register.
    """

    def __init__(self, width: int, period: int, latency: int, dsp: str) -> None:
        inputs = dict.fromkeys(("in_valid", "pause", "period_ends", "arrives", "out_ready"), In(1))
        outputs = dict.fromkeys(("in_ready", "accepted", "out_valid"), Out(1))
        super().__init__({**inputs, **outputs, "result": In(width), "out_word": Out(width)})
        self._period, self._places = period, ceil_div(latency + QUEUE_CLOCKS + _COUNT_CLOCKS, period)
        self._shell = Pipeline(1, dsp)
        self._admit()
        if self._places <= 2:
            self._queue_in_registers()
        else:
            self._queue_in_memory()
        self.memories = self._shell.memories

    def elaborate(self, platform: Any) -> Module:
        return self._shell.top

    def _admit(self) -> None:
        m, accepts = self._shell.m, self.in_valid & self.in_ready
        delivered, reserved = Signal(name="delivered"), Signal(range(self._places + 1), name="reserved")
        # The count lags the handshakes, so leave room for the beats that it cannot have seen.
        has_room = reserved < self._places - (_COUNT_CLOCKS - 1) // self._period
        m.d.sync += [
            self.accepted.eq(accepts),
            delivered.eq(self.out_valid & self.out_ready),
            reserved.eq(reserved + self.accepted - delivered),
        ]
        may_start = 1
        if self._period > 1:
            rested = Signal(name="rested", init=1)
            may_start = ~accepts & (rested | self.period_ends)
            m.d.sync += rested.eq(may_start)
        m.d.sync += self.in_ready.eq(may_start & has_room & ~self.pause)

    def _queue_in_registers(self) -> None:
        shell, moves = self._shell, ~self.out_valid | self.out_ready
        waiting, offered = (shell.signal(len(self.result), name) for name in ("waiting_word", "offered_word"))
        is_waiting = Signal(name="is_waiting")
        shell.store(waiting, self.result, self.arrives)
        shell.store(offered, waiting, moves)
        shell.store(self.out_valid, is_waiting, moves)
        shell.m.d.sync += is_waiting.eq(self.arrives | (is_waiting & ~moves))
        shell.m.d.comb += self.out_word.eq(offered)

    def _queue_in_memory(self) -> None:
        # The offered word is one of the places, so the pointers can never meet in a full memory.
        shell, address_width = self._shell, ceil_log2(self._places)
        ram = Ram(shell, "output_queue", 1 << address_width, len(self.result))
        head, tail = Signal(address_width, name="head"), Signal(address_width, name="tail")
        moves, is_waiting = ~self.out_valid | self.out_ready, head != tail
        ram.write(tail, self.result, self.arrives)
        shell.store(tail, tail + 1, self.arrives)
        shell.store(head, head + 1, moves & is_waiting)
        shell.store(self.out_valid, is_waiting, moves)
        shell.m.d.comb += self.out_word.eq(ram.read(Stream(shell, head), moves).value)
