"""The test harness, written once as hardware so that every simulator runs the same one."""

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from amaranth import ClockDomain, Elaboratable, Module, Mux, Signal
from numpy.typing import NDArray

from rtl import Core

DATA_BITS = 48
DATA = (1 << DATA_BITS) - 1

# A command is a word of input data and these flags. One with neither SAMPLE nor RESET only waits.
PRESENT, SAMPLE, FREEZE, RESET = (1 << DATA_BITS + bit for bit in range(4))

# A result is a word of output data and this flag.
SATURATED = 1 << DATA_BITS

FAULTS = {
    1: "the core is deadlocked: s_axis_tready and m_axis_tvalid stay low",
    2: "m_axis_tdata or m_axis_tvalid changed while the output was stalled",
    3: "m_axis_tvalid is high, but every input has had its output",
    4: "saturated fell without a reset",
}


@dataclass
class Exchange:
    """One run of the bench: it ends at a fault, or when every command is taken and every result is in."""

    commands: NDArray[np.int64]
    gaps: NDArray[np.int64]
    """Clocks to wait before each command."""
    holds: NDArray[np.int64]
    """Clocks to leave each wanted output waiting. Further outputs are taken at once and dropped."""

    def __post_init__(self) -> None:
        self.results = np.zeros(len(self.holds), np.int64)
        self.taken_at = np.zeros(len(self.commands), np.int64)
        self.given_at = np.zeros(len(self.holds), np.int64)


class Simulator(Protocol):
    def run(self, exchange: Exchange) -> tuple[int, int]:
        """Fill in the exchange. Return the fault's number, or 0, and how many results arrived."""

    def weight_rows(self) -> list[int]:
        """Return the raw words of the core's weight store."""


class Bench(Elaboratable):
    """Drives a core's streams and watches their rules.

    Each clock, a simulator presents the next ``command`` with its ``gap`` and the next output's
    ``hold``. After the edge, ``took`` says that the command is spent and ``gave`` that ``result`` is
    new. These outputs are registers, so a simulator need evaluate the design only once a clock.
    """

    def __init__(self, core: Core) -> None:
        self.core = core
        self.domain = ClockDomain("sync")
        self.command = Signal(DATA_BITS + 4)
        self.gap = Signal(32)
        self.hold = Signal(32)
        self.took = Signal(reset_less=True)
        self.gave = Signal(reset_less=True)
        self.result = Signal(DATA_BITS + 1, reset_less=True)
        self.fault = Signal(3, reset_less=True)
        # A simulator may merge or rename a register, but not a port.
        self.weight_register = Signal(max(len(core.weight_store.register), 1))

    def ports(self) -> list[Signal]:
        outputs = [self.took, self.gave, self.result, self.fault, self.weight_register]
        return [self.domain.clk, self.command, self.gap, self.hold, *outputs]

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.domains.sync = self.domain
        m.submodules.core = core = self.core

        data = self.command[:DATA_BITS]
        present, sample, freeze, reset = self.command[DATA_BITS:]
        # Shown only while a command waits: joining every lane's weight each clock would halve the speed.
        m.d.comb += self.weight_register.eq(Mux(present & ~sample, core.weight_store.register, 0))
        waited, held = Signal(32), Signal(32)
        due, took, gave = Signal(), Signal(), Signal()
        m.d.comb += [
            due.eq(present & (waited >= self.gap)),
            self.domain.rst.eq(due & reset),
            core.s_axis_tvalid.eq(due & sample),
            # Between samples the bus carries rubbish, which a core must ignore.
            core.s_axis_tdata.eq(Mux(core.s_axis_tvalid, data, ~data)),
            core.freeze.eq(freeze == core.s_axis_tvalid),
            # A held output gets ready only after valid, so a core that waits for ready deadlocks.
            core.m_axis_tready.eq(held >= self.hold),
            took.eq(due & (core.s_axis_tready | ~sample)),
            gave.eq(core.m_axis_tvalid & core.m_axis_tready),
        ]
        m.d.sync += [
            waited.eq(Mux(took, 0, waited + present)),
            held.eq(Mux(gave, 0, held + core.m_axis_tvalid)),
            self.took.eq(took),
            self.gave.eq(gave),
            self.result.eq(core.m_axis_tdata | core.saturated << DATA_BITS),
        ]

        silent, in_flight, stalled = Signal(32), Signal(32), Signal()
        pausing = present & ~due
        m.d.sync += [
            silent.eq(Mux(took | core.m_axis_tvalid, 0, silent + ~pausing)),
            in_flight.eq(in_flight + (took & sample) - gave),
            stalled.eq(core.m_axis_tvalid & ~core.m_axis_tready),
        ]
        was_saturated = Signal()
        m.d.sync += was_saturated.eq(core.saturated)
        steady = core.m_axis_tvalid & (core.m_axis_tdata == self.result[:DATA_BITS])
        broken_rules = {
            1: silent > 16 * (core.cycles_per_sample + core.latency_cycles) + 256,
            2: stalled & ~steady,
            3: core.m_axis_tvalid & (in_flight == 0) & ~(took & sample),
            4: was_saturated & ~core.saturated,
        }
        for number, broken in broken_rules.items():
            with m.If(broken & ~self.domain.rst):
                m.d.sync += self.fault.eq(number)
        return m
