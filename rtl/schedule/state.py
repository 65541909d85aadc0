"""Scalars that one sample leaves for a later one. They wait by samples, so gaps never change a bit."""

from dataclasses import replace
from typing import Any

from amaranth import Cat, Mux, Shape, Signal

from rtl.blocks.storage import LANES_PER_COPY
from rtl.schedule.memory import BankedRam, read_clocks
from rtl.schedule.pipeline import Pipeline
from rtl.schedule.timed import Timed


class Relay:
    """Hands a value to the pass ``passes`` later, valid there from ``cycle`` for ``span`` clocks.

    It is read before it is sent, which is how a loop is closed. The first passes after reset read
    ``init``, or zero. With ``samples_only``, passes that serve the register port do not count.
    ``outputs`` has the value for each of ``lanes`` lanes.
    """

    def __init__(
        self,
        pipe: Pipeline,
        name: str,
        shape: Any,
        fraction: int = 0,
        *,
        cycle: int,
        span: int = 1,
        passes: int = 1,
        lanes: int = 1,
        samples_only: bool = False,
        init: int = 0,
    ) -> None:
        self._pipe, self._name, self._cycle, self._span, self._passes = pipe, name, cycle, span, passes
        self._tick = pipe.commit if samples_only else pipe.strobe
        count = -(-lanes // LANES_PER_COPY)
        self._registers = [
            pipe.signal(shape, name, resets=passes == 1, init=init, keep=count > 1) for _ in range(count)
        ]
        self.outputs = [
            Timed(pipe, self._registers[lane // LANES_PER_COPY], fraction, cycle, span, name)
            for lane in range(lanes)
        ]
        self.output = self.outputs[0]

    def send(self, value: Timed) -> None:
        pipe, value = self._pipe, value.truncated(self.output.fraction)
        if self._passes == 1:
            # Not before this pass has finished with the value that it was handed.
            value = value.at(max(value.cycle, self._cycle + self._span - 1)).wire(f"{self._name}_next")
            pipe.require_period(value.cycle + 1 - self._cycle)
            self._load(value.value, self._tick(value.cycle))
            return
        read_cycle = self._cycle - 1 - read_clocks(pipe, self._passes)
        value = value.at(max(value.cycle, read_cycle + 1))
        pipe.require_period(value.cycle + 1 - read_cycle, self._passes)
        ram = BankedRam(pipe, f"{self._name}_queue", self._passes, len(self.output))
        written, _ = self._pointer("written", self._tick(value.cycle))
        ram.write(written, value.value, self._tick(value.cycle))
        read, wraps = self._pointer("read", self._tick(read_cycle))
        filled = pipe.signal(1, f"{self._name}_filled", resets=True)
        pipe.store(filled, 1, wraps)
        word = ram.read(Timed(pipe, read, cycle=read_cycle))
        self._load(
            word.masked(Timed(pipe, filled, cycle=read_cycle, name=filled.name)).value,
            pipe.strobe(word.cycle),
        )

    def _load(self, value: Any, enable: Any) -> None:
        always = self._passes > 1 and self._span == 1
        for register in self._registers:
            self._pipe.store(register, value, 1 if always else enable)

    def _pointer(self, role: str, advance: Any) -> tuple[Signal, Any]:
        pointer = self._pipe.signal(range(self._passes), f"{self._name}_{role}", resets=True)
        at_end = pointer == self._passes - 1
        self._pipe.store(pointer, Mux(at_end, 0, pointer + 1), advance)
        return pointer, advance & at_end


def delayed(value: Timed, samples: int, name: str) -> Timed:
    """Return what ``value`` was ``samples`` samples ago."""
    shape, cycle = value.value.shape(), value.cycle
    if samples > 1:
        # A memory is read ahead, and nothing is known of a pass before its cycle 1.
        cycle = max(cycle + 1, 2 + read_clocks(value.pipe, samples))
    relay = Relay(value.pipe, name, shape, value.fraction, cycle=cycle, passes=samples, samples_only=True)
    relay.send(value)
    return relay.output


def recent(value: Timed, count: int, name: str) -> list[Timed]:
    """Return ``value`` and what it was in each of the ``count`` samples before."""
    pipe = value.pipe
    line = [pipe.signal(value.value.shape(), f"{name}_age{age}", resets=True) for age in range(count + 1)]
    pipe.store(Cat(line), Cat(value.value, *line[:-1]), pipe.commit(value.cycle))
    return [replace(value, value=tap, cycle=value.cycle + 1, hold=pipe.period, name=tap.name) for tap in line]


class State:
    """A register that is zero after reset. ``old`` is valid from ``cycle`` until this pass writes it."""

    def __init__(self, pipe: Pipeline, name: str, shape: Shape, fraction: int, cycle: int) -> None:
        self.old = Timed(pipe, pipe.signal(shape, name, resets=True), fraction, cycle, 1 << 50, name)

    def write(self, value: Timed, *, after: int = 0, samples_only: bool = True) -> Timed:
        """Store ``value``, no earlier than the cycle ``after``, and return it."""
        pipe, value = value.pipe, value.truncated(self.old.fraction).at(max(value.cycle, after))
        pipe.store(self.old.value, value.value, (pipe.commit if samples_only else pipe.strobe)(value.cycle))
        pipe.require_period(value.cycle + 1 - self.old.cycle)
        return replace(self.old, cycle=value.cycle + 1, hold=pipe.period)
