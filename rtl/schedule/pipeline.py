# amaranth: UnusedElaboratable=no
"""A static schedule: every register of a sample's work is timed from the clock that accepted it.

Nothing in a datapath stalls. Samples start at least ``period`` clocks apart, and each loop in the
datapath reports the period that it needs. A core is therefore drafted once to learn its period, and
then built for it.
"""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from amaranth import Const, Module, Mux, Shape, Signal, signed

from rtl.schedule.timed import Timed

DRAFT_PERIOD = 1 << 40

_LONGEST_STROBE_CHAIN = 12
"""Past this many flip-flops a counter is smaller."""


class Pipeline:
    """``roomy`` spends clocks on the long wires of a core whose DSP blocks lie all over the chip."""

    def __init__(self, period: int, dsp: str, roomy: bool = False) -> None:
        self.period, self.dsp, self.roomy = period, dsp, roomy
        self.top = self.m = Module()
        self.start = Signal(name="start")
        # Low for a pass that only serves the register port.
        self.is_sample = Timed(self, Const(1))
        self.least_period = self.longest_loop = 1
        self.multipliers = self.product_bits = 0
        self.memories: list[tuple[int, int]] = []
        self.alarms: list[Timed] = []
        self.is_combinational = False
        self._blocks: dict[str, Module] = {}
        self._names: Counter[str] = Counter()
        self._strobes: dict[int, Any] = {0: self.start}
        self._delayed: dict[tuple[int, int, bool], tuple[Any, Signal]] = {}

    @contextmanager
    def block(self, name: str) -> Iterator[None]:
        """Put what follows in the submodule ``name``. Its ports follow from the signals that cross."""
        if name not in self._blocks:
            self.top.submodules[name] = self._blocks[name] = Module()
        outer, self.m = self.m, self._blocks[name]
        yield
        self.m = outer

    @contextmanager
    def combinational(self, enable: bool = True) -> Iterator[None]:
        """Leave out the pipeline registers of what follows, for a loop that must close in one clock."""
        outer, self.is_combinational = self.is_combinational, enable
        yield
        self.is_combinational = outer

    def require_period(self, clocks: int, passes: int = 1) -> None:
        """Note a loop of ``clocks`` that must close within ``passes`` periods."""
        self.least_period = max(self.least_period, -(-clocks // passes))
        self.longest_loop = max(self.longest_loop, clocks)

    def unique(self, name: str) -> str:
        self._names[name] += 1
        return name if self._names[name] == 1 else f"{name}_{self._names[name]}"

    def signal(
        self, shape: Any, name: str, *, resets: bool = False, init: int = 0, keep: bool = False
    ) -> Signal:
        attrs = {"keep": 1} if keep else None
        return Signal(shape, name=self.unique(name), init=init, reset_less=not resets, attrs=attrs)

    def constant(self, code: int, fraction: int = 0) -> Timed:
        """Return ``code * 2**-fraction``, less its trailing zeros."""
        zeros = (code & -code).bit_length() - 1 if code else 0
        return Timed(self, Const(code >> zeros, signed((code >> zeros).bit_length() + 1)), fraction - zeros)

    def wire(self, timed: Timed, name: str) -> Timed:
        if isinstance(timed.value, Const | Signal):
            return timed
        signal = self.signal(timed.value.shape(), name)
        self.m.d.comb += signal.eq(timed.value)
        return replace(timed, value=signal, name=name)

    def register(self, timed: Timed, name: str, *, keep: bool = False) -> Timed:
        if self.is_combinational or timed.cycle is None:
            return self.wire(timed, name)
        signal = self.signal(timed.value.shape(), name, resets=timed.resets, keep=keep)
        self.m.d.sync += signal.eq(timed.value)
        return replace(timed, value=signal, cycle=timed.cycle + 1, name=name)

    def store(self, target: Any, value: Any, enable: Any) -> None:
        with self.m.If(enable):
            self.m.d.sync += target.eq(value)

    def align(self, *operands: Timed) -> list[Timed]:
        """Delay all operands to the latest one, and give them the same timing."""
        timed = [operand for operand in operands if operand.cycle is not None]
        if not timed:
            return list(operands)
        if len({operand.hold is None for operand in timed}) > 1:
            raise TypeError("a scalar must be spread before it meets a stream")
        cycle = max(operand.cycle for operand in timed)
        moved = [self.at(operand, cycle) for operand in operands]
        hold = min((operand.hold for operand in moved if operand.hold), default=None)
        resets = any(operand.resets for operand in timed)
        return [replace(operand, cycle=cycle, hold=hold, resets=resets) for operand in moved]

    def at(self, timed: Timed, cycle: int, span: int = 1) -> Timed:
        """Return ``timed`` valid from ``cycle`` for ``span`` clocks, with as few registers as that takes."""
        if timed.cycle is None or timed.is_constant:
            return timed if timed.cycle is None else replace(timed, cycle=cycle)
        if timed.hold is None:
            while timed.cycle < cycle:
                timed = self._delay(timed, timed.cycle, strobed=False)
        else:
            while timed.hold and timed.cycle + timed.hold < cycle + span and timed.cycle < cycle:
                timed = self._delay(timed, min(timed.cycle + timed.hold, cycle) - 1, strobed=self.period > 1)
        hold = timed.hold and timed.cycle + timed.hold - cycle
        if timed.cycle > cycle or (hold is not None and hold < span):
            raise ValueError(f"{timed.name} of cycle {timed.cycle} is needed from cycle {cycle} for {span}")
        return replace(timed, cycle=cycle, hold=hold)

    def _delay(self, timed: Timed, cycle: int, strobed: bool) -> Timed:
        key = id(timed.value), cycle, strobed
        if key not in self._delayed:
            signal = self.signal(timed.value.shape(), f"{timed.name}_at{cycle + 1}", resets=timed.resets)
            if strobed:
                self.store(signal, timed.value, self.strobe(cycle))
            else:
                self.m.d.sync += signal.eq(timed.value)
            # The entry keeps the value alive, so that its id is not used again.
            self._delayed[key] = timed.value, signal
        return replace(timed, value=self._delayed[key][1], cycle=cycle + 1, hold=timed.hold and self.period)

    @property
    def last_cycle(self) -> int:
        return max(self._strobes)

    def strobe(self, cycle: int) -> Any:
        """Return a pulse in that clock of every pass."""
        while cycle not in self._strobes:
            source = max(known for known in self._strobes if known < cycle)
            gap = min(cycle - source, self.period)
            with self.block("schedule"):
                self._follow(source, gap if gap > _LONGEST_STROBE_CHAIN else 1)
        return self._strobes[cycle]

    def offer_strobe(self, cycle: int, pulse: Signal) -> None:
        """Let later strobes count from a pulse that exists anyway."""
        self._strobes.setdefault(cycle, pulse)

    def pulse(self, cycle: int, condition: Timed | None = None) -> Timed:
        """Return the strobe of ``cycle`` as a stream, in the passes for which ``condition`` holds."""
        strobe = Timed(self, self.strobe(cycle), cycle=cycle, name="strobe", resets=True)
        return strobe if condition is None or condition.is_constant else strobe & condition.spread(cycle, 1)

    def commit(self, cycle: int) -> Any:
        """Return a pulse in that clock of every pass that carries a sample."""
        return self.pulse(cycle, self.is_sample).value

    def alarm(self, overflow: Timed) -> None:
        """Raise ``saturated`` if this scalar is high for a sample."""
        self.alarms.append(
            self.pulse(overflow.cycle + 1, (overflow & self.is_sample).reg("clamped")).element(0)
        )

    def _follow(self, source: int, gap: int) -> None:
        previous = self._strobes[source]
        self._strobes[source + gap] = pulse = self.signal(1, f"cycle{source + gap}", resets=True)
        if gap == 1:
            self.m.d.sync += pulse.eq(previous)
            return
        left = self.signal(Shape.cast(range(gap)), f"until_cycle{source + gap}", resets=True)
        running = self.signal(1, f"before_cycle{source + gap}", resets=True)
        self.m.d.sync += [
            left.eq(Mux(previous, gap - 1, left - 1)),
            running.eq(previous | (running & ~pulse)),
            pulse.eq(running & (left == 1)),
        ]
