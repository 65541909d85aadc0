# amaranth: UnusedElaboratable=no
"""The stream handshakes around a datapath that cannot stall."""

from typing import Any

from amaranth import Module, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from golden.factors import ceil_div, ceil_log2
from rtl.schedule.memory import Ram, read_clocks
from rtl.schedule.pipeline import Pipeline
from rtl.schedule.timed import Stream

QUEUE_CLOCKS = 2
"""From a result to its offer on the output, unless the queue is deep."""

_COUNT_CLOCKS = 3
"""From a handshake to its effect on ``in_ready``."""


def queue_clocks(pipe: Pipeline, period: int, latency: int) -> int:
    """Return ``QUEUE_CLOCKS``, or one more if the queue is so deep that its RAM has an output register."""
    return QUEUE_CLOCKS - 1 + read_clocks(pipe, _places(period, latency + QUEUE_CLOCKS))


def _places(period: int, clocks_to_offer: int) -> int:
    return ceil_div(clocks_to_offer + _COUNT_CLOCKS, period)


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
        self._shell = Pipeline(1, dsp)
        self._clocks = queue_clocks(self._shell, period, latency)
        self._period, self._places = period, _places(period, latency + self._clocks)
        self._admit()
        moves = self._shell.named(~self.out_valid | self.out_ready, "moves_on")
        if self._places <= 2:
            self._queue_in_registers(moves)
        else:
            self._queue_in_memory(moves)
        self.memories = self._shell.memories

    def elaborate(self, platform: Any) -> Module:
        return self._shell.top

    def _admit(self) -> None:
        m, accepts = self._shell.m, self._shell.named(self.in_valid & self.in_ready, "accepts")
        delivered, reserved = Signal(name="delivered"), Signal(range(self._places + 1), name="reserved")
        # The count lags the handshakes, so leave room for the beats that it cannot have seen.
        has_room = reserved < self._places - (_COUNT_CLOCKS - 1) // self._period
        m.d.sync += [
            self.accepted.eq(accepts),
            delivered.eq(self.out_valid & self.out_ready),
            reserved.eq(reserved + self.accepted - delivered),
        ]
        may_start: Signal | int = 1
        if self._period > 1:
            rested = Signal(name="rested", init=1)
            may_start = self._shell.named(~accepts & (rested | self.period_ends), "may_start")
            m.d.sync += rested.eq(may_start)
        m.d.sync += self.in_ready.eq(may_start & has_room & ~self.pause)

    def _queue_in_registers(self, moves: Signal) -> None:
        shell = self._shell
        waiting, offered = (shell.signal(len(self.result), name) for name in ("waiting_word", "offered_word"))
        is_waiting = Signal(name="is_waiting")
        shell.store(waiting, self.result, self.arrives)
        shell.store(offered, waiting, moves)
        shell.store(self.out_valid, is_waiting, moves)
        shell.m.d.sync += is_waiting.eq(self.arrives | (is_waiting & ~moves))
        shell.m.d.comb += self.out_word.eq(offered)

    def _queue_in_memory(self, moves: Signal) -> None:
        # The offered word is one of the places, so the pointers can never meet in a full memory.
        shell, address_width = self._shell, ceil_log2(self._places)
        head, tail = Signal(address_width, name="head"), Signal(address_width, name="tail")
        is_waiting = shell.named(head != tail, "is_waiting")
        has_register = self._clocks > QUEUE_CLOCKS
        ram = Ram(shell, "output_queue", 1 << address_width, len(self.result), has_register, moves)
        ram.write(tail, self.result, self.arrives)
        shell.store(tail, tail + 1, self.arrives)
        shell.store(head, head + 1, moves & is_waiting)
        is_next = is_waiting
        if has_register:
            is_next = Signal(name="is_fetched")
            shell.store(is_next, is_waiting, moves)
        shell.store(self.out_valid, is_next, moves)
        shell.m.d.comb += self.out_word.eq(ram.read(Stream(shell, head)).value)
