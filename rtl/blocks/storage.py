"""Vectors that outlive a pass. Element ``i`` is in word ``i // lanes`` and lane ``i % lanes``."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from amaranth import Cat, Const, Mux, signed

from golden.factors import ceil_div
from rtl.blocks.numbers import Number, NumberType
from rtl.schedule.memory import BankedRam, read_clocks
from rtl.schedule.sequencer import Sweep
from rtl.schedule.state import LANES_PER_COPY, State
from rtl.schedule.timed import Stream, Timed


@dataclass(frozen=True)
class Initial:
    """The codes of a vector after reset: ``everywhere``, but for the real parts listed by element."""

    everywhere: int = 0
    real_parts: Mapping[int, int] = field(default_factory=dict)


ZEROS = Initial()


def clocks_to_read(sweep: Sweep) -> int:
    """Return the clocks from a sweep's start to the earliest ``read`` of a bank."""
    return read_clocks(sweep.pipe, sweep.depth) + 1


def copies(value: Timed, lanes: int, name: str) -> list[Timed]:
    """Register ``value``, and return the copy that each lane should use."""
    count = ceil_div(lanes, LANES_PER_COPY)
    registers = [value.pipe.register(value, name, keep=count > 1) for _ in range(count)]
    return [registers[lane // LANES_PER_COPY] for lane in range(lanes)]


class RamBank:
    """A vector that each pass reads and writes back, one word a clock.

    Reset does not clear a RAM. Until a pass has written the bank, it reads as ``initial`` instead.
    """

    def __init__(self, sweep: Sweep, name: str, element: NumberType, initial: Initial = ZEROS) -> None:
        self._sweep, self._name, self.element, self._initial = sweep, name, element, initial
        self.ram = BankedRam(sweep.pipe, name, sweep.depth, element.width * sweep.lanes)
        self._outside_address: tuple[Any, Any] | None = None

    def lend_read_port(self, is_lent: Any, address: Any) -> None:
        """While ``is_lent`` no pass runs, and ``stored`` shows the word at ``address``. Call it first."""
        self._outside_address = is_lent, address

    def read(self, cycle: int, blanked: range = range(0)) -> list[Number]:
        """Return a stream for each lane. The ``blanked`` elements, one a lane at most, read as at first."""
        pipe, sweep = self._sweep.pipe, self._sweep
        self._read_cycle = cycle - 1 - self.ram.clocks
        address = sweep.address.at(self._read_cycle)
        if self._outside_address:
            address = address.with_bits(Mux(*self._outside_address, address.value)).wire("read_address")
        self.stored = self.element.unpack(self.ram.read(address), sweep.lanes)

        self._written = State(pipe, f"{self._name}_written", 1, cycle=cycle - 2, span=1)
        is_blank = (~self._written.old).wire(f"{self._name}_blank").spread(cycle - 1, sweep.count)
        blanked_words = {element % sweep.lanes: element // sweep.lanes for element in blanked}
        lanes = []
        for lane, stored in enumerate(self.stored):
            blank = is_blank.value
            if lane in blanked_words:
                blank = blank | pipe.strobe(cycle - 1 + blanked_words[lane])
            parts = [
                part.with_bits(Mux(blank, self._initial_code(lane, index, cycle - 1), part.value))
                for index, part in enumerate(stored.parts)
            ]
            lanes.append(self.element.of(parts).reg(f"{self._name}{lane}_old"))
        return lanes

    def replace(self, values: Sequence[Number], condition: Timed) -> list[Number]:
        """Register and return ``values``, and write them back in the passes for which ``condition`` holds."""
        registered = [value.reg(f"{self._name}{lane}_new") for lane, value in enumerate(values)]
        self.write(registered, condition)
        return registered

    def write(self, values: Sequence[Number], condition: Timed) -> None:
        pipe, word = self._sweep.pipe, self.element.pack(values)
        enable = self._sweep.enable(word.cycle, pipe.storing(condition))
        self.ram.write(self._sweep.address.at(word.cycle).value, word.value, enable.value)
        self._written.write(pipe.always, when=condition)
        pipe.require_period(word.cycle + 1 - self._read_cycle)

    def _initial_code(self, lane: int, part: int, cycle: int) -> Any:
        shape, lanes = signed(self.element.format.width), self._sweep.lanes
        code = Const(self._initial.everywhere, shape)
        for element, own in self._initial.real_parts.items():
            if element % lanes == lane and part == 0:
                code = Mux(self._sweep.pipe.strobe(cycle + element // lanes), Const(own, shape), code)
        return code


class RegisterBank:
    """A vector of one word of ``lanes``, in flip-flops. It can be read and replaced in every clock."""

    def __init__(self, sweep: Sweep, name: str, element: NumberType, initial: Initial, lanes: int) -> None:
        self._pipe, self._name, self.element = sweep.pipe, name, element
        self.stored: list[Number] = []
        for lane in range(lanes):
            codes = initial.real_parts.get(lane, initial.everywhere), initial.everywhere
            self.stored.append(element.new(sweep.pipe, f"{name}{lane}", 0, codes))

    def read(self, cycle: int) -> list[Number]:
        return [number.of(*(replace(part, cycle=cycle) for part in number.parts)) for number in self.stored]

    def replace(self, values: Sequence[Number], condition: Timed) -> list[Number]:
        pipe, cycle, count = self._pipe, values[0].cycle, len(values) * len(values[0].parts)
        enables = copies(pipe.pulse(cycle - 1, condition), count, f"{self._name}_enable")
        # Reset reaches this many flip-flops through registers. No sample can get here as soon.
        was_reset = pipe.signal(1, f"{self._name}_was_reset", resets=True, init=1)
        pipe.m.d.sync += was_reset.eq(0)
        clears = copies(Stream(pipe, was_reset), count, f"{self._name}_clear")
        registers = [part.value for number in self.stored for part in number.parts]
        new = [part.value for number in values for part in number.parts]
        for register, value, enable, clear in zip(registers, new, enables, clears, strict=True):
            pipe.store(register, value, enable.value)
            pipe.store(register, register.init, clear.value)
        return self.read(cycle + 1)

    @property
    def bits(self) -> Any:
        return Cat(part.value for number in self.stored for part in number.parts)


def bank(sweep: Sweep, name: str, element: NumberType, initial: Initial = ZEROS) -> RamBank | RegisterBank:
    """Return the store for a vector that ``sweep`` walks: flip-flops if it is one word, else RAM."""
    if sweep.depth > 1:
        return RamBank(sweep, name, element, initial)
    return RegisterBank(sweep, name, element, initial, sweep.lanes)
