"""What drives a core in co-simulation, written once as hardware so that every simulator runs the same."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Any, Protocol

import numpy as np
from amaranth import ClockDomain, Elaboratable, Module, Mux, Signal, Value
from numpy.typing import NDArray

from rtl import Core
from rtl.shell.layout import Beats
from synth.cosim.buses import Buses

Integers = NDArray[np.int64]

VIOLATIONS = {
    1: "the core is deadlocked: s_axis_tready and m_axis_tvalid stay low",
    2: "m_axis_tdata, a port beside it or m_axis_tvalid changed while the output was stalled",
    3: "m_axis_tvalid is high, but every input has had its output",
    4: "saturated fell without a reset",
}


class Command(IntEnum):
    NONE = 0
    SEND = 1
    RESET = 2
    WAIT = 3


@dataclass(frozen=True)
class Commands:
    """One run, which ends at a violation, or when every command is taken and every wanted output is in."""

    kinds: Integers
    words: Beats
    """The input word of each command."""
    gaps: Integers
    """Clocks to wait before each command."""
    holds: Integers
    """Clocks to leave each wanted output waiting. Further outputs are taken at once and dropped."""


@dataclass
class Observation:
    """What a run showed. Times are clocks from its start, and ``violation`` is 0 or one of VIOLATIONS."""

    taken_at: Integers
    given_at: Integers
    words: Beats
    saturated: Integers
    arrived: int = 0
    violation: int = 0

    @classmethod
    def blank(cls, commands: Commands, word_width: int) -> Observation:
        """Make the room that a simulator fills."""
        given_at, saturated = np.zeros((2, len(commands.holds)), np.int64)
        words = np.zeros((len(commands.holds), word_width // 8), np.uint8)
        return cls(np.zeros_like(commands.kinds), given_at, words, saturated)


class Simulator(Protocol):
    def run(self, commands: Commands) -> Observation: ...

    def weight_rows(self) -> list[int]:
        """Return the raw words of the core's weight store."""


class Transactor(Elaboratable):
    """Drives a core's streams and watches their rules.

    Each clock, a simulator presents the next ``command`` with its ``word`` and ``gap``, and the next
    output's ``hold``. After the edge, ``took`` says that the command is spent, and ``gave`` that ``result``
    and ``saturated`` are new. These outputs are registers, so one evaluation a clock is enough.
    """

    def __init__(self, core: Core) -> None:
        self.core, self._buses = core, Buses(core)
        self.domain = ClockDomain("sync")
        self.command = Signal(range(len(Command)))
        self.word = Signal(self._buses.input.width)
        self.gap = Signal(32)
        self.hold = Signal(32)
        self.took = Signal(reset_less=True)
        self.gave = Signal(reset_less=True)
        self.result = Signal(self._buses.output.width, reset_less=True)
        self.saturated = Signal(reset_less=True)
        self.violation = Signal(range(len(VIOLATIONS) + 1), reset_less=True)
        # A simulator may merge or rename a register, but not a port.
        self.weight_register = Signal(max(len(core.weight_store.register), 1))

    def ports(self) -> list[Signal]:
        outputs = [self.took, self.gave, self.result, self.saturated, self.violation, self.weight_register]
        return [self.domain.clk, self.command, self.word, self.gap, self.hold, *outputs]

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.domains.sync = self.domain
        m.submodules.core = self.core
        # Shown only while a command waits: joining every lane's weight each clock would halve the speed.
        weights = self.core.weight_store.register
        m.d.comb += self.weight_register.eq(Mux(self.command == Command.WAIT, weights, 0))
        is_pausing = self._drive_input(m)
        offered = self._take_output(m)
        self._watch_rules(m, is_pausing, offered)
        return m

    def _drive_input(self, m: Module) -> Value:
        """Return whether a command is waiting out its gap."""
        core, is_present = self.core, self.command != Command.NONE
        waited, is_due, takes = Signal(32), Signal(), Signal()
        m.d.comb += [
            is_due.eq(is_present & (waited >= self.gap)),
            self.domain.rst.eq(is_due & (self.command == Command.RESET)),
            core.s_axis_tvalid.eq(is_due & (self.command == Command.SEND)),
            takes.eq(is_due & (core.s_axis_tready | (self.command != Command.SEND))),
        ]
        # Between samples the ports carry rubbish, which a core must ignore.
        for slot in self._buses.input.slots:
            value = self.word[slot.bits]
            m.d.comb += getattr(core, slot.port).eq(Mux(core.s_axis_tvalid, value, ~value))
        m.d.sync += [waited.eq(Mux(takes, 0, waited + is_present)), self.took.eq(takes)]
        return is_present & ~is_due

    def _take_output(self, m: Module) -> Value:
        """Return the word that the core offers."""
        core, held = self.core, Signal(32)
        offered = Signal.like(self.result)
        m.d.comb += [offered[slot.bits].eq(getattr(core, slot.port)) for slot in self._buses.output.slots]
        # A held output gets ready only after valid, so a core that waits for ready deadlocks.
        m.d.comb += core.m_axis_tready.eq(held >= self.hold)
        gives = core.m_axis_tvalid & core.m_axis_tready
        m.d.sync += [
            held.eq(Mux(gives, 0, held + core.m_axis_tvalid)),
            self.gave.eq(gives),
            self.result.eq(offered),
            self.saturated.eq(core.saturated),
        ]
        return offered

    def _watch_rules(self, m: Module, is_pausing: Value, offered: Value) -> None:
        core = self.core
        accepts, gives = core.s_axis_tvalid & core.s_axis_tready, core.m_axis_tvalid & core.m_axis_tready
        silent, in_flight, was_stalled, was_saturated = Signal(32), Signal(32), Signal(), Signal()
        m.d.sync += [
            silent.eq(Mux(self.took | core.m_axis_tvalid, 0, silent + ~is_pausing)),
            in_flight.eq(in_flight + accepts - gives),
            was_stalled.eq(core.m_axis_tvalid & ~core.m_axis_tready),
            was_saturated.eq(core.saturated),
        ]
        patience = core.startup_cycles + 16 * (core.cycles_per_sample + core.latency_cycles) + 256
        violations = (
            silent > patience,
            was_stalled & ~(core.m_axis_tvalid & (offered == self.result)),
            core.m_axis_tvalid & (in_flight == 0) & ~accepts,
            was_saturated & ~core.saturated,
        )
        for number, is_violated in zip(VIOLATIONS, violations, strict=True):
            with m.If(is_violated & ~self.domain.rst):
                m.d.sync += self.violation.eq(number)
