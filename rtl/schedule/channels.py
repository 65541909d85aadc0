"""Telling the channels of a trunk apart: which one a pass belongs to, and whether it has started."""

from typing import Any

from amaranth import Const, Mux, Signal

from rtl.schedule.memory import Ram
from rtl.schedule.pipeline import Channel, Pipeline
from rtl.schedule.timed import Stream, Timed

MAX_CHANNELS = 1024

LOOK_UP_CLOCKS = 8
"""A sample waits this long, so that the earliest state that it meets can be fetched for its channel."""


class Wiper:
    """Counts through the channels after reset, to clear what reset cannot. No pass may start meanwhile."""

    def __init__(self, pipe: Pipeline, channels: int) -> None:
        self.channels = channels
        self.is_busy = pipe.signal(1, "wiping", resets=True, init=1)
        self.channel = pipe.signal(range(channels), "wiped_channel", resets=True)
        is_last = self.channel == channels - 1
        pipe.store(self.channel, self.channel + 1, ~is_last)
        pipe.store(self.is_busy, 0, is_last)


class ChannelTable:
    """A word for each channel, zero after reset."""

    def __init__(self, pipe: Pipeline, name: str, width: int, wiper: Wiper) -> None:
        self._pipe, self._wiper, self._ram = pipe, wiper, Ram(pipe, name, wiper.channels, width)

    def read(self, channel: Timed) -> Timed:
        return self._ram.read(channel)

    def write(self, number: Timed, value: Timed, condition: Timed) -> None:
        """Store the scalar ``value`` for channel ``number``, in the passes where ``condition`` holds."""
        wiping, cycle = self._wiper.is_busy, value.cycle
        address = Mux(wiping, self._wiper.channel, number.at(cycle).value)
        self._ram.write(
            address, Mux(wiping, 0, value.value), wiping | self._pipe.pulse(cycle, condition).value
        )


def identify(requested: Timed, clear: Timed, wiper: Wiper) -> Channel:
    """Find a pass's channel, and whether it starts from reset: on ``clear``, or on its first sample."""
    pipe, count = requested.pipe, wiper.channels
    exists: Timed = pipe.always
    number = requested
    if count < 1 << len(requested):
        exists = requested.flag(lambda bits: bits < count).wire("channel_exists")
        number = requested.masked(exists).wire("channel")
    started = ChannelTable(pipe, "started", 1, wiper)
    has_started = started.read(number.spread(number.cycle, 1)).element(0)
    started.write(number, has_started.with_bits(Const(1)), exists)
    pipe.require_period(2)
    return Channel(count, number, (clear | ~(has_started & exists)).reg("is_new"), exists)


def read_out(value: Timed, name: str, when: Timed, wiper: Wiper | None, selected: Signal) -> Any:
    """Return, for the register port, the last ``value`` of a pass for which ``when`` held; zero at first.

    With channels it is that of the ``selected`` one, a clock after it is selected, and ``clear`` zeroes it.
    """
    pipe = value.pipe
    if pipe.channel is None or wiper is None:
        register = pipe.signal(len(value), name, resets=True)
        pipe.store(register, value.value, pipe.pulse(value.cycle, when).value)
        return register
    table = ChannelTable(pipe, name, len(value), wiper)
    table.write(pipe.channel.number, value.masked(when), pipe.storing(when | pipe.channel.is_new))
    return table.read(Stream(pipe, selected)).value
