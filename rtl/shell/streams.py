"""The stream handshakes around a datapath that cannot stall.

A sample is accepted only when a place for its output is reserved, so back-pressure stops the input and
never the pipeline. Every output port is a register.
"""

from typing import Any

from amaranth import Signal

from rtl.schedule.memory import Ram
from rtl.schedule.pipeline import Pipeline
from rtl.schedule.timed import Timed

QUEUE_CLOCKS = 2
"""From a result to its offer on the output."""

_COUNT_CLOCKS = 3
"""From a handshake to its effect on ``s_axis_tready``."""


def build_streams(shell: Pipeline, core: Any, result: Timed, pause: Any) -> Signal:
    """Drive the handshakes from ``shell``'s module. Return a pulse one clock after each accepted sample."""
    pipe, m = result.pipe, shell.m
    places = -(-(result.cycle + QUEUE_CLOCKS + _COUNT_CLOCKS) // pipe.period)
    accepts = core.s_axis_tvalid & core.s_axis_tready
    accepted, delivered = Signal(name="accepted"), Signal(name="delivered")
    reserved = Signal(range(places + 1), name="reserved")
    # The count lags the handshakes, so leave room for the samples that it cannot have seen.
    has_room = reserved < places - (_COUNT_CLOCKS - 1) // pipe.period
    m.d.sync += [
        accepted.eq(accepts),
        delivered.eq(core.m_axis_tvalid & core.m_axis_tready),
        reserved.eq(reserved + accepted - delivered),
    ]
    may_start = 1
    if pipe.period > 1:
        rested = Signal(name="rested", init=1)
        may_start = ~accepts & (rested | pipe.strobe(pipe.period - 1))
        m.d.sync += rested.eq(may_start)
    m.d.sync += core.s_axis_tready.eq(may_start & has_room & ~pause)

    arrives = pipe.commit(result.cycle)
    if places <= 2:
        _queue_in_registers(shell, core, result.value, arrives)
    else:
        _queue_in_memory(shell, core, result.value, arrives, places)
    return accepted


def _queue_in_registers(shell: Pipeline, core: Any, word: Any, arrives: Any) -> None:
    waiting, offered = (shell.signal(len(word), name) for name in ("waiting_word", "offered_word"))
    is_waiting = Signal(name="is_waiting")
    moves = ~core.m_axis_tvalid | core.m_axis_tready
    shell.store(waiting, word, arrives)
    shell.store(offered, waiting, moves)
    shell.store(core.m_axis_tvalid, is_waiting, moves)
    shell.m.d.sync += is_waiting.eq(arrives | (is_waiting & ~moves))
    shell.m.d.comb += core.m_axis_tdata.eq(offered)


def _queue_in_memory(shell: Pipeline, core: Any, word: Any, arrives: Any, places: int) -> None:
    # The offered word is one of the places, so the pointers can never meet in a full memory.
    address_width = (places - 1).bit_length()
    ram = Ram(shell, "output_queue", 1 << address_width, len(word))
    head, tail = Signal(address_width, name="head"), Signal(address_width, name="tail")
    moves, is_waiting = ~core.m_axis_tvalid | core.m_axis_tready, head != tail
    ram.write(tail, word, arrives)
    shell.store(tail, tail + 1, arrives)
    shell.store(head, head + 1, moves & is_waiting)
    shell.store(core.m_axis_tvalid, is_waiting, moves)
    shell.m.d.comb += core.m_axis_tdata.eq(ram.read(Timed(shell, head, cycle=0), moves).value)
