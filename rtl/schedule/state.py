"""Values that one pass leaves for a later one. They wait by passes, so gaps never change a bit.

``State`` is the only register that outlives a pass. With channels it is a word of RAM for each, so a
datapath that keeps all its state here, and its vectors in ``rtl.blocks.storage``, can serve a whole trunk.
"""

from dataclasses import replace
from typing import Any

from amaranth import Const, Mux, Shape, Signal

from golden.factors import ceil_div
from rtl.schedule.memory import BankedRam, read_clocks
from rtl.schedule.pipeline import Channel, Pipeline
from rtl.schedule.timed import Scalar, Timed

LANES_PER_COPY = 4
"""A signal that goes to every lane gets a register of its own for each this many."""


class State:
    """A scalar that each pass reads and then replaces. After reset it is ``init``.

    ``old`` is what the last pass wrote, valid from ``cycle``. It is read before the new value exists,
    which is how a loop is closed. With a ``span`` it stays valid that many clocks, and the write waits
    for them. Without, it is valid until the write. ``copies`` has it for each of ``lanes`` lanes.
    """

    def __init__(
        self,
        pipe: Pipeline,
        name: str,
        shape: Any,
        fraction: int = 0,
        *,
        cycle: int,
        span: int | None = None,
        init: int = 0,
        lanes: int = 1,
    ) -> None:
        self._pipe, self._name, self._init = pipe, name, Const(init, Shape.cast(shape))
        self._last_use = cycle + (span or 1) - 1
        self._registers = _lane_registers(
            pipe, name, shape, lanes, fraction=fraction, resets=not pipe.channel, init=init
        )
        self.copies = _lane_copies(pipe, self._registers, lanes, fraction, cycle, span or pipe.period)
        self.old = self.copies[0]

    def write(self, value: Timed, *, after: int = 0, when: Timed | None = None) -> Scalar:
        """Store ``value``, no earlier than the cycle ``after``, and return it from the clock that follows.

        It is stored in the passes for which ``when`` holds: left out, those that carry a sample.
        """
        pipe = self._pipe
        condition = pipe.is_sample if when is None else when
        cycle = max(value.cycle, after, self._last_use)
        new = value.truncated(self.old.fraction).at(cycle)
        if pipe.channel:
            return self._write_channel(pipe.channel, new.value, cycle, condition)
        if len(self._registers) > 1:
            new = new.wire(f"{self._name}_next")
        for register in self._registers:
            pipe.store(register, new.value, pipe.pulse(cycle, condition).value)
        pipe.require_period(cycle + 1 - self.old.cycle)
        return replace(self.old, cycle=cycle + 1, hold=pipe.period)

    def _write_channel(self, channel: Channel, value: Any, cycle: int, condition: Timed) -> Scalar:
        pipe = self._pipe
        ram = BankedRam(pipe, f"{self._name}_by_channel", channel.count, len(self.old))
        read_cycle = self.old.cycle - 1 - ram.clocks
        word = ram.read(channel.number.spread(read_cycle, 1))
        old = Mux(channel.is_new.at(word.cycle).value, self._init, word.value)
        for register in self._registers:
            pipe.store(register, old, pipe.strobe(word.cycle))

        new = pipe.signal(self._init.shape(), f"{self._name}_next")
        if condition.is_constant:
            pipe.store(new, value, pipe.strobe(cycle))
        else:
            # A new channel's word still holds the last call's value, so it is written whatever happens.
            pipe.store(new, Mux(condition.at(cycle).value, value, self._init), pipe.strobe(cycle))
            condition = condition.at(cycle + 1) | channel.is_new
        enable = pipe.pulse(cycle + 1, pipe.storing(condition))
        ram.write(channel.number.at(cycle + 1).value, new, enable.value)
        pipe.require_period(cycle + 2 - read_cycle)
        return replace(self.old, value=new, cycle=cycle + 1, hold=pipe.period)


class Queue:
    """A ``State`` whose value comes back ``passes`` passes later, through a RAM. Until then it is zero.

    Only the passes that write it move it on.
    """

    def __init__(
        self,
        pipe: Pipeline,
        name: str,
        shape: Any,
        fraction: int = 0,
        *,
        cycle: int,
        passes: int,
        span: int = 1,
        lanes: int = 1,
    ) -> None:
        self._pipe, self._name, self._passes, self._span = pipe, name, passes, span
        self._registers = _lane_registers(pipe, name, shape, lanes, fraction=fraction)
        self.copies = _lane_copies(pipe, self._registers, lanes, fraction, cycle, span)
        self.old = self.copies[0]

    def write(self, value: Timed, *, when: Timed | None = None) -> None:
        pipe, name = self._pipe, self._name
        counts = pipe.is_sample if when is None else when
        ram = BankedRam(pipe, f"{name}_queue", self._passes * pipe.channels, len(self.old))
        read_cycle = self.old.cycle - 1 - ram.clocks
        write_cycle = max(value.cycle, read_cycle + 1)
        pipe.require_period(write_cycle + 1 - read_cycle, self._passes)

        tail, _ = self._pointer("tail", write_cycle, counts)
        new = value.truncated(self.old.fraction).at(write_cycle)
        ram.write(tail.value, new.value, pipe.pulse(write_cycle, pipe.storing(counts)).value)

        head, wraps = self._pointer("head", read_cycle, counts)
        filled = State(pipe, f"{name}_filled", 1, cycle=read_cycle, span=1)
        filled.write(filled.old | wraps, when=counts)
        word = ram.read(head).masked(filled.old.spread(read_cycle, 1))
        enable = pipe.strobe(word.cycle) if self._span > 1 else 1
        for register in self._registers:
            pipe.store(register, word.value, enable)

    def _pointer(self, role: str, cycle: int, counts: Timed) -> tuple[Timed, Timed]:
        """Return an address, and whether it is the last. The channels' words are interleaved."""
        pipe, stride = self._pipe, self._pipe.channels
        pointer = State(pipe, f"{self._name}_{role}", range(self._passes * stride), cycle=cycle, span=1)
        at_end = pointer.old.flag(lambda place: place == (self._passes - 1) * stride)
        pointer.write(pointer.old.map(lambda place, end: Mux(end, 0, place + stride), at_end), when=counts)
        address = pointer.old + pipe.channel.number if pipe.channel else pointer.old
        return address.spread(cycle, 1), at_end


def relay(
    pipe: Pipeline, name: str, shape: Any, fraction: int = 0, *, passes: int, **timing: int
) -> State | Queue:
    """Return the store that hands a value to the pass ``passes`` later."""
    if passes == 1:
        return State(pipe, name, shape, fraction, **timing)
    return Queue(pipe, name, shape, fraction, passes=passes, **timing)


def delayed(value: Timed, samples: int, name: str) -> Timed:
    """Return what ``value`` was ``samples`` passes ago."""
    pipe, cycle = value.pipe, value.cycle
    if samples > 1:
        # A memory is read ahead, and nothing is known of a pass before its cycle 1.
        cycle = max(cycle + 1, 2 + read_clocks(pipe, samples * pipe.channels))
    line = relay(pipe, name, value.value.shape(), value.fraction, passes=samples, cycle=cycle, span=1)
    line.write(value)
    return line.old


def recent(value: Timed, count: int, name: str) -> list[Timed]:
    """Return ``value`` and what it was in each of the ``count`` passes before, a clock later."""
    shape, fraction = value.value.shape(), value.fraction
    line = [
        State(value.pipe, f"{name}_age{age}", shape, fraction, cycle=value.cycle) for age in range(count + 1)
    ]
    newer = [value, *(state.old for state in line[:-1])]
    return [state.write(source) for state, source in zip(line, newer, strict=True)]


def running_total(change: Timed, shape: Shape, name: str, *, start: int = 0) -> Timed:
    """Add ``change`` to a sum once a sample. The caller knows that the sum fits ``shape``."""
    total = State(change.pipe, name, shape, change.fraction, cycle=change.cycle, init=start)
    return total.write(total.old + change)


def _lane_registers(pipe: Pipeline, name: str, shape: Any, lanes: int, **options: Any) -> list[Signal]:
    count = ceil_div(lanes, LANES_PER_COPY)
    return [pipe.signal(shape, name, keep=count > 1, **options) for _ in range(count)]


def _lane_copies(
    pipe: Pipeline, registers: list[Signal], lanes: int, fraction: int, cycle: int, hold: int
) -> list[Scalar]:
    return [
        Scalar(pipe, registers[lane // LANES_PER_COPY], fraction, cycle, registers[0].name, hold=hold)
        for lane in range(lanes)
    ]
