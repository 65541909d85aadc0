"""Vectors in memory. Element ``i`` is in word ``i // lanes`` and lane ``i % lanes``."""

from collections.abc import Sequence

from amaranth import Cat, Const, Mux, signed

from golden.formats import Format
from rtl.schedule.memory import BankedRam
from rtl.schedule.sequencer import Sweep
from rtl.schedule.timed import Timed

LANES_PER_COPY = 4
"""A signal that goes to every lane gets a register of its own for each this many."""


def unpack(word: Timed, element: Format, lanes: int) -> list[Timed]:
    width = element.width
    return [
        word.holding(word.value[k * width : (k + 1) * width].as_signed(), element.fraction)
        for k in range(lanes)
    ]


def copies(value: Timed, lanes: int, name: str) -> list[Timed]:
    """Register ``value``, and return the copy that each lane should use."""
    count = -(-lanes // LANES_PER_COPY)
    registers = [value.pipe.register(value, name, keep=count > 1) for _ in range(count)]
    return [registers[lane // LANES_PER_COPY] for lane in range(lanes)]


class RamBank:
    """A vector that each pass reads and writes back, one word a clock.

    Reset does not clear a RAM. Until a pass has written the bank, it reads as ``init`` instead.
    """

    def __init__(self, sweep: Sweep, name: str, element: Format, init: int = 0) -> None:
        self.sweep, self.name, self.element, self.lanes, self.init = sweep, name, element, sweep.lanes, init
        self.ram = BankedRam(sweep.pipe, name, sweep.count, element.width * self.lanes)
        self._written = sweep.pipe.signal(1, f"{name}_written", resets=True)

    def read(self, cycle: int, lanes_in_last_word: int | None = None) -> list[Timed]:
        """Return a stream for each lane. In the last word, lanes past the given number read as ``init``."""
        pipe, self._read_cycle = self.sweep.pipe, cycle - 1 - self.ram.clocks
        blank = pipe.signal(1, f"{self.name}_blank")
        pipe.store(blank, ~self._written, pipe.strobe(cycle - 2))
        words = unpack(self.ram.read(self.sweep.index.at(self._read_cycle)), self.element, self.lanes)
        used = self.lanes if lanes_in_last_word is None else lanes_in_last_word
        init = Const(self.init, signed(self.element.width))
        return [
            word.holding(
                Mux(blank if lane < used else blank | self.sweep.last(cycle - 1).value, init, word.value)
            ).reg(f"{self.name}{lane}_old")
            for lane, word in enumerate(words)
        ]

    def replace(self, values: Sequence[Timed], condition: Timed) -> list[Timed]:
        """Register and return ``values``, and write them back in the passes for which ``condition`` holds."""
        registered = [value.reg(f"{self.name}{lane}_new") for lane, value in enumerate(values)]
        self.write(registered, condition)
        return registered

    def write(self, values: Sequence[Timed], condition: Timed) -> None:
        pipe, cycle = self.sweep.pipe, values[0].cycle
        enable = self.sweep.enable(cycle, condition).value
        self.ram.write(self.sweep.index.at(cycle).value, Cat(value.value for value in values), enable)
        pipe.store(self._written, 1, enable)
        pipe.require_period(cycle + 1 - self._read_cycle)


class RegisterBank:
    """A vector of one word, in flip-flops. It can be read and replaced in every clock."""

    def __init__(self, sweep: Sweep, name: str, element: Format, init: int = 0) -> None:
        lanes, shape = sweep.lanes, signed(element.width)
        self.pipe, self.name, self.element, self.lanes, self.init = sweep.pipe, name, element, lanes, init
        self.registers = [self.pipe.signal(shape, f"{name}{lane}", init=init) for lane in range(lanes)]

    def read(self, cycle: int) -> list[Timed]:
        return [
            Timed(self.pipe, each, self.element.fraction, cycle, name=each.name) for each in self.registers
        ]

    def replace(self, values: Sequence[Timed], condition: Timed) -> list[Timed]:
        pipe, cycle = self.pipe, values[0].cycle
        enables = copies(pipe.pulse(cycle - 1, condition), self.lanes, f"{self.name}_enable")
        # Reset reaches this many flip-flops through registers. No sample can get here as soon.
        was_reset = pipe.signal(1, f"{self.name}_was_reset", resets=True, init=1)
        pipe.m.d.sync += was_reset.eq(0)
        clears = copies(Timed(pipe, was_reset, cycle=0), self.lanes, f"{self.name}_clear")
        for target, value, enable, clear in zip(self.read(cycle), values, enables, clears, strict=True):
            pipe.store(target.value, value.value, enable.value)
            pipe.store(target.value, self.init, clear.value)
        return self.read(cycle + 1)


class History:
    """The newest values of a signal, newest first, moved along in place by each pass.

    ``current`` is the vector, a stream for each lane from ``cycle``. The signal moves on by ``sample``
    in the passes for which ``advances`` holds; those two are needed two clocks before ``cycle``.
    If the vector has more than one word and ``keep_previous`` is set, ``previous`` is what it was before.
    The lanes that the last word does not need are zero in ``previous`` if that is kept, else in ``current``.
    """

    def __init__(
        self, sweep: Sweep, name: str, sample: Timed, advances: Timed, cycle: int, keep_previous: bool = False
    ) -> None:
        pipe, lanes = sweep.pipe, sweep.lanes
        self._sweep, self._name, self._advances = sweep, name, advances
        self._last_lane = (sweep.length - 1) % lanes
        element, newest = Format(len(sample), sample.fraction), sample.spread(cycle - 1, 1)
        if sweep.count == 1:
            registers = RegisterBank(sweep, name, element)
            self.current = registers.replace([newest, *registers.read(cycle - 1)[:-1]], advances)
            return
        bank = RamBank(sweep, name, element)
        spare = self._last_lane < lanes - 1
        self.previous = bank.read(cycle, self._last_lane + keep_previous if spare else None)
        carried = newest.holding(Mux(pipe.strobe(cycle - 1), newest.value, self.previous[-1].value))
        self.current = [carried.reg(f"{name}_carried"), *self.previous[:-1]]
        bank.write(self.current, advances)

    def departed(self) -> Timed:
        """Return the value that this pass pushes out, without waiting for the pass."""
        pipe, oldest = self._sweep.pipe, self.current[self._last_lane]
        register = pipe.signal(oldest.value.shape(), f"{self._name}_departed", resets=True)
        pipe.store(
            register, oldest.value, pipe.pulse(oldest.cycle + self._sweep.count - 1, self._advances).value
        )
        return Timed(pipe, register, oldest.fraction, oldest.cycle, self._sweep.count, register.name)
