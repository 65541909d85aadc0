# amaranth: UnusedElaboratable=no
"""A static schedule: every register of a pass is timed from the clock that accepted its beat.

Nothing in a datapath stalls. Passes start at least ``period`` clocks apart, and each loop in the
datapath reports the period that it needs. A core is therefore drafted once to learn its period, and
then built for it.
"""

import inspect
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

from amaranth import Const, Module, Mux, Shape, Signal, signed

from golden.factors import ceil_div
from rtl.schedule.timed import Scalar, Setting, Stream, Timed

DRAFT_PERIOD = 1 << 40

_LONGEST_STROBE_CHAIN = 12
"""Past this many flip-flops a counter is smaller."""


@dataclass(frozen=True)
class Channel:
    """Which of ``count`` filters a pass belongs to.

    ``is_new`` is high if the filter starts from reset with this pass. ``exists`` is low for a number past
    the last: such a pass runs as a new channel 0, and stores nothing.
    """

    count: int
    number: Timed
    is_new: Timed
    exists: Timed


class Pipeline:
    """The modules, strobes and loops of one datapath.

    ``is_spread_out`` spends clocks on the long wires of a core whose DSP blocks lie all over the chip.
    ``is_sample`` is low for a pass that only serves the register port. ``channel`` is None unless several
    filters share the datapath.
    """

    def __init__(self, period: int, dsp: str, is_spread_out: bool = False) -> None:
        self.period, self.dsp, self.is_spread_out = period, dsp, is_spread_out
        self.top = self.m = Module()
        self.start = Signal(name="start")
        self.always = Setting(self, Const(1))
        self.is_sample: Timed = self.always
        self.channel: Channel | None = None
        self.least_period = self.longest_loop = 1
        self.multipliers = self.product_bits = 0
        self.memories: list[tuple[int, int]] = []
        self.alarms: list[Timed] = []
        self.block_notes: dict[str, str] = {}
        self.is_combinational = False
        self._blocks: dict[str, Module] = {}
        self._names: Counter[str] = Counter()
        self._strobes: dict[int, Any] = {0: self.start}
        self._delayed: dict[tuple[int, int, bool], tuple[Any, Signal]] = {}

    @property
    def channels(self) -> int:
        return self.channel.count if self.channel else 1

    @contextmanager
    def block(self, name: str, source: object = None) -> Iterator[None]:
        """Put what follows in the submodule ``name``. Its ports follow from the signals that cross.

        The first paragraph of ``source``'s docstring heads the module in the exported HDL.
        """
        if name not in self._blocks:
            self.top.submodules[name] = self._blocks[name] = Module()
        if source is not None:
            self.block_notes.setdefault(name, summary(source))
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
        self.least_period = max(self.least_period, ceil_div(clocks, passes))
        self.longest_loop = max(self.longest_loop, clocks)

    def unique(self, name: str) -> str:
        self._names[name] += 1
        return name if self._names[name] == 1 else f"{name}_{self._names[name]}"

    def signal(
        self,
        shape: Any,
        name: str,
        *,
        fraction: int = 0,
        resets: bool = False,
        init: int = 0,
        keep: bool = False,
    ) -> Signal:
        """Return a new signal. The exported HDL shows its ``fraction``.

        ``keep`` stops synthesis from merging a register with its copies.
        """
        attrs = {name: value for name, value in (("keep", int(keep)), ("fraction", fraction)) if value}
        return Signal(shape, name=self.unique(name), init=init, reset_less=not resets, attrs=attrs)

    def constant(self, code: int, fraction: int = 0) -> Setting:
        """Return ``code * 2**-fraction``, less its trailing zeros."""
        zeros = (code & -code).bit_length() - 1 if code else 0
        odd = code >> zeros
        return Setting(self, Const(odd, signed(odd.bit_length() + 1)), fraction - zeros)

    def name_constant(self, name: str, code: int) -> None:
        """Have the exported HDL print ``code`` as ``name`` in the present block. It makes no logic."""
        self.m.d.comb += Signal(Const(code).shape(), name=name.upper()).eq(code)

    def named(self, value: Any, name: str) -> Signal:
        """Give plain bits a name, which the exported HDL shows."""
        signal = self.signal(value.shape(), name)
        self.m.d.comb += signal.eq(value)
        return signal

    def wire[AnyTimed: Timed](self, timed: AnyTimed, name: str) -> AnyTimed:
        if isinstance(timed.value, Const | Signal):
            return timed
        signal = self._like(timed, name)
        self.m.d.comb += signal.eq(timed.value)
        return replace(timed, value=signal, name=name)

    def register[AnyTimed: Timed](self, timed: AnyTimed, name: str, *, keep: bool = False) -> AnyTimed:
        if self.is_combinational:
            return self.wire(timed, name)
        signal = self._like(timed, name, keep)
        self.m.d.sync += signal.eq(timed.value)
        return replace(timed, value=signal, cycle=timed.cycle + 1, name=name)

    def store(self, target: Any, value: Any, enable: Any) -> None:
        with self.m.If(enable):
            self.m.d.sync += target.eq(value)

    def align(self, *operands: Timed) -> list[Timed]:
        """Delay all operands to the latest one, and give them the same timing."""
        clocked = [operand for operand in operands if not isinstance(operand, Setting)]
        if not clocked:
            return list(operands)
        if len({type(operand) for operand in clocked}) > 1:
            raise TypeError("a scalar must be spread before it meets a stream")
        cycle = max(operand.cycle for operand in clocked)
        moved = [operand.at(cycle) for operand in operands]
        timing = replace(clocked[0], cycle=cycle, resets=any(operand.resets for operand in clocked))
        if isinstance(timing, Scalar):
            timing = replace(timing, hold=min(each.hold for each in moved if isinstance(each, Scalar)))
        return [replace(timing, value=each.value, fraction=each.fraction, name=each.name) for each in moved]

    def delay(self, timed: Timed, cycle: int, strobed: bool = False) -> Signal:
        """Return the register that takes ``timed`` in ``cycle``: in every clock, unless it is ``strobed``."""
        key = id(timed.value), cycle, strobed
        if key not in self._delayed:
            signal = self._like(timed, f"{timed.name}_at{cycle + 1}")
            if strobed:
                self.store(signal, timed.value, self.strobe(cycle))
            else:
                self.m.d.sync += signal.eq(timed.value)
            # The entry keeps the value alive, so that its id is not used again.
            self._delayed[key] = timed.value, signal
        return self._delayed[key][1]

    @property
    def last_cycle(self) -> int:
        return max(self._strobes)

    def strobe(self, cycle: int) -> Any:
        """Return a pulse in that clock of every pass. It is made in the block that first asks for it."""
        while cycle not in self._strobes:
            source = max(known for known in self._strobes if known < cycle)
            gap = min(cycle - source, self.period)
            self._follow(source, gap if gap > _LONGEST_STROBE_CHAIN else 1)
        return self._strobes[cycle]

    def offer_strobe(self, cycle: int, pulse: Signal) -> None:
        """Let later strobes count from a pulse that exists anyway."""
        self._strobes.setdefault(cycle, pulse)

    def pulse(self, cycle: int, condition: Timed | None = None) -> Timed:
        """Return the strobe of ``cycle`` as a stream, in the passes for which ``condition`` holds."""
        strobe = Stream(self, self.strobe(cycle), cycle=cycle, name="strobe", resets=True)
        return strobe if condition is None or condition.is_constant else strobe & condition.spread(cycle, 1)

    def commit(self, cycle: int) -> Any:
        """Return a pulse in that clock of every pass that carries a sample."""
        return self.pulse(cycle, self.is_sample).value

    def storing(self, condition: Timed) -> Timed:
        """Return whether a pass for which ``condition`` holds may write to its channel's memories."""
        if self.channel is None or self.channel.exists.is_constant:
            return condition
        return self.channel.exists if condition.is_constant else self.channel.exists & condition

    def alarm(self, overflow: Timed) -> None:
        """Raise ``saturated`` if this scalar is high for a sample."""
        clamped = (overflow & self.is_sample).reg(f"{overflow.name.removesuffix('_overflow')}_clamped")
        self.alarms.append(self.pulse(clamped.cycle, clamped).element(0))

    def _like(self, timed: Timed, name: str, keep: bool = False) -> Signal:
        return self.signal(timed.value.shape(), name, fraction=timed.fraction, resets=timed.resets, keep=keep)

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


def summary(source: object) -> str:
    """Return the first paragraph of a docstring, as one line of plain text."""
    paragraph = (inspect.getdoc(source) or "").partition("\n\n")[0]
    return " ".join(paragraph.replace("``", "").split())
