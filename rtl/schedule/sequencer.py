"""Counters that walk a pass over the words of a memory."""

from dataclasses import replace
from typing import NamedTuple

from amaranth import Const, Mux, signed

from golden.factors import ceil_div
from rtl.schedule.pipeline import Pipeline
from rtl.schedule.timed import Scalar, Stream, Timed


class Sweep:
    """The counter that walks a pass over the elements of a vector, a word of lanes each clock.

    From ``cycle`` it takes ``count`` clocks. The streams ``index`` and ``active`` count them and mark them.
    ``address`` is where each word lies in a memory of ``depth`` words, whose channels are interleaved.
    """

    def __init__(self, pipe: Pipeline, name: str, cycle: int, length: int, lanes: int = 1) -> None:
        self.pipe, self.name, self.cycle, self.length, self.lanes = pipe, name, cycle, length, lanes
        self.count = ceil_div(length, lanes)
        self.depth = self.count * pipe.channels
        pipe.require_period(self.count)
        if self.count > 1:
            with pipe.block("schedule", Sweep):
                self.index, self.active, self.address = self._counters()
        else:
            self.index, self.active = Stream(pipe, Const(0), cycle=cycle), pipe.pulse(cycle)
            self.address = pipe.channel.number.spread(cycle, 1) if pipe.channel else self.index

    def _counters(self) -> tuple[Timed, Timed, Timed]:
        pipe, begins = self.pipe, self.pipe.strobe(self.cycle - 1)
        address = index = pipe.signal(range(self.count), f"{self.name}_index", resets=True)
        active, last = (pipe.signal(1, f"{self.name}_{role}", resets=True) for role in ("active", "last"))
        goes_on = pipe.named(active & ~last, f"{self.name}_goes_on")
        pipe.m.d.sync += [
            index.eq(Mux(goes_on, index + 1, 0)),
            active.eq(begins | goes_on),
            last.eq(active & (index == self.count - 2)),
        ]
        if pipe.channel:
            address = pipe.signal(range(self.depth), f"{self.name}_address", resets=True)
            first = pipe.channel.number.at(self.cycle - 1).value
            pipe.store(address, Mux(goes_on, address + pipe.channels, first), begins | goes_on)
        pipe.offer_strobe(self.cycle + self.count - 1, last)
        return (
            Stream(pipe, index, cycle=self.cycle, name=index.name),
            Stream(pipe, active, cycle=self.cycle, name=active.name, resets=True),
            Stream(pipe, address, cycle=self.cycle, name=address.name),
        )

    def last(self, cycle: int) -> Timed:
        """Return a stream from ``cycle`` that is high for the last element."""
        return replace(self.pipe.pulse(cycle + self.count - 1), cycle=cycle)

    def enable(self, cycle: int, condition: Timed) -> Timed:
        """Return a stream from ``cycle`` that is high throughout the passes for which ``condition`` holds."""
        if self.count == 1:
            return self.pipe.pulse(cycle, condition)
        active = self.active.at(cycle)
        return active if condition.is_constant else active & condition.spread(cycle, self.count)

    def total(self, stream: Timed, name: str) -> Timed:
        """Return the sum of a stream over the sweep, as a scalar."""
        pipe = self.pipe
        if self.count == 1:
            return stream.element(0)
        if pipe.period == self.count:
            return accumulate(stream, pipe.pulse(stream.cycle), self.count, name).element(self.count - 1)
        # With a clock to spare, the flip-flops' own reset clears the sum and no multiplexer is needed.
        register = pipe.signal(
            signed(len(stream) + (self.count - 1).bit_length()), name, fraction=stream.fraction
        )
        pipe.m.d.sync += register.eq(Mux(pipe.strobe(stream.cycle - 1), 0, register + stream.value))
        return Scalar(pipe, register, stream.fraction, stream.cycle + self.count, name)

    def any(self, flags: Timed, name: str) -> Timed:
        """Return whether a stream of flags is ever high during the sweep, as a scalar."""
        register = self.pipe.signal(1, name)
        self.pipe.m.d.sync += register.eq(flags.value | (register & ~self.pipe.strobe(flags.cycle)))
        return Scalar(self.pipe, register, 0, flags.cycle + self.count, name)

    def rows(self, length: int) -> Rows:
        """See the sweep as rows of ``length`` elements."""
        pipe, cycle, rows = self.pipe, self.cycle, ceil_div(self.count, length)
        if length == 1:
            always = Stream(pipe, Const(1), cycle=cycle)
            return Rows(self.index, Stream(pipe, Const(0), cycle=cycle), always, always)
        row = pipe.signal(range(max(rows, 2)), f"{self.name}_row")
        column = pipe.signal(range(length), f"{self.name}_column")
        first, last = (pipe.signal(1, f"{self.name}_row_{role}") for role in ("first", "last"))
        begin = pipe.strobe(cycle - 1)
        with pipe.block("schedule", Sweep):
            pipe.m.d.sync += [
                first.eq(begin | last),
                last.eq(~begin & (column == length - 2)),
                column.eq(Mux(begin | last, 0, column + 1)),
                row.eq(Mux(begin | ~self.active.value, 0, row + last)),
            ]
        return Rows(
            *(Stream(pipe, signal, cycle=cycle, name=signal.name) for signal in (row, column, first, last))
        )


class Rows(NamedTuple):
    row: Timed
    column: Timed
    first: Timed
    last: Timed


def accumulate(stream: Timed, first: Timed, count: int, name: str) -> Timed:
    """Return the running sum of a stream, started again at ``first`` and at most ``count`` terms long."""
    if count == 1:
        return stream
    stream, first = stream.pipe.align(stream, first)
    register = stream.pipe.signal(
        signed(len(stream) + (count - 1).bit_length()), name, fraction=stream.fraction
    )
    stream.pipe.m.d.sync += register.eq(Mux(first.value, 0, register) + stream.value)
    return Stream(stream.pipe, register, stream.fraction, stream.cycle + 1, name=name)
