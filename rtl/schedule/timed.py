"""Fixed-point values that know in which clock of a pass they are valid.

A *pass* is the work that one accepted beat starts. Its clocks are counted from the handshake, cycle 0.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self

from amaranth import Cat, Const, Mux, Value, signed

from golden.formats import Format

if TYPE_CHECKING:
    from rtl.schedule.pipeline import Pipeline


@dataclass(frozen=True, eq=False)
class Timed(ABC):
    """``value * 2**-fraction``, valid from ``cycle``. It is a ``Scalar``, a ``Stream`` or a ``Setting``.

    Operators are combinational and exact. They line up binary points and delay the earlier operand.
    Bits are lost only by the methods that say so. ``resets`` marks a control value, whose registers
    must be cleared by reset.
    """

    pipe: Pipeline
    value: Any
    fraction: int = 0
    cycle: int = 0
    name: str = "value"
    resets: bool = False

    @abstractmethod
    def at(self, cycle: int) -> Self:
        """Return this valid from a later ``cycle``, through as few registers as that takes."""

    @abstractmethod
    def spread(self, cycle: int, count: int) -> Timed:
        """Turn a scalar into a stream that repeats it ``count`` times."""

    @abstractmethod
    def element(self, index: int) -> Timed:
        """Turn one element of a stream into a scalar."""

    def __len__(self) -> int:
        return len(self.value)

    @property
    def is_constant(self) -> bool:
        return isinstance(self.value, Const)

    @property
    def format(self) -> Format:
        return Format(len(self), self.fraction)

    def with_bits(self, value: Any, fraction: int | None = None) -> Self:
        """Return another value with this timing."""
        return replace(
            self, value=Value.cast(value), fraction=self.fraction if fraction is None else fraction
        )

    def map(self, function: Callable[..., Any], *others: Timed, fraction: int | None = None) -> Timed:
        """Apply ``function`` to the raw bits of this value and ``others``, once all are valid."""
        aligned = self.pipe.align(self, *others)
        return aligned[0].with_bits(function(*(operand.value for operand in aligned)), fraction)

    def flag(self, function: Callable[..., Any], *others: Timed) -> Timed:
        """As ``map``, for a result that has no binary point."""
        return self.map(function, *others, fraction=0)

    def reg(self, name: str) -> Self:
        """Return this a clock later, from a register."""
        return self.pipe.register(self, name)

    def reg_if_spread_out(self, name: str) -> Self:
        return self.reg(name) if self.pipe.is_spread_out else self

    def wire(self, name: str) -> Self:
        """Give an expression a name, so that it is built once."""
        return self.pipe.wire(self, name)

    def truncated(self, fraction: int) -> Timed:
        """Return this with exactly ``fraction`` bits: rounded down, or padded."""
        shift = self.fraction - fraction
        if shift == 0:
            return self
        if shift < 0:
            return self.with_bits(self.value.shift_left(-shift), fraction)
        return self.with_bits(self.value[min(shift, len(self) - 1) :].as_signed(), fraction)

    def rounded(self, fraction: int) -> Timed:
        """Round to nearest, ties upward. A value with no more than ``fraction`` bits stays as it is."""
        if self.fraction <= fraction:
            return self
        whole, half = self._split(fraction)
        return self.with_bits(whole + half, fraction)

    def plus_rounded(self, other: Timed) -> Timed:
        """Add ``other`` rounded to this fraction. The rounding is the adder's carry, so it is free."""
        a, b = self.pipe.align(self, other)
        whole, half = b._split(a.fraction)
        # One carry chain on every tool, which ``a + whole + half`` is not.
        return a.with_bits((Cat(1, a.value).as_signed() + Cat(half, whole).as_signed())[1:].as_signed())

    def minus_rounded(self, other: Timed) -> Timed:
        a, b = self.pipe.align(self, other)
        whole, half = b._split(a.fraction)
        # The rounding is the borrow. Adding a complement would cost a gate for each bit.
        return a.with_bits((Cat(0, a.value).as_signed() - Cat(half, whole).as_signed())[1:].as_signed())

    def fitted(self, magnitude_bits: int) -> Timed:
        """Drop top bits that the caller knows to be copies of the sign."""
        width = max(magnitude_bits + self.fraction + 1, 1)
        return self if width >= len(self) else self.with_bits(self.value[:width].as_signed())

    def resized(self, target: Format) -> Timed:
        """Return this in exactly ``target``, which the caller knows to hold it."""
        exact = self.truncated(target.fraction).fitted(target.magnitude_bits).value
        extension = exact[-1].replicate(target.width - len(exact))
        return self.with_bits(Cat(exact, extension).as_signed() if len(extension) else exact, target.fraction)

    def exceeds(self, magnitude_bits: int) -> Timed:
        """Return whether this is outside ``-2**magnitude_bits`` to just under ``2**magnitude_bits``."""
        top = self.value[max(magnitude_bits + self.fraction, 0) :]
        return self.with_bits(top.any() & ~top.all() if len(top) > 1 else Const(0), 0)

    def clamped(self, target: Format, name: str, staged: bool = False) -> tuple[Timed, Timed]:
        """Saturate a value that needs no rounding. Return it in ``target``, and whether it was too large.

        With ``staged``, finding the overflow takes a clock of its own.
        """
        exact = self.truncated(target.fraction).wire(f"{name}_exact")
        overflow = exact.exceeds(target.magnitude_bits)
        exact, overflow = self.pipe.align(
            exact, (overflow.reg if staged else overflow.wire)(f"{name}_overflow")
        )
        shape = signed(target.width)
        rail = exact.with_bits(Mux(exact.value[-1], Const(target.low, shape), Const(target.high, shape)))
        kept = exact.fitted(target.magnitude_bits)
        return exact.with_bits(Mux(overflow.value, rail.wire(f"{name}_rail").value, kept.value)), overflow

    def masked(self, keep: Timed) -> Timed:
        """Return this where ``keep`` is high, else zero."""
        if keep.is_constant and keep.value.value:
            return self
        return self.map(lambda value, enable: Mux(enable, value, Const(0, value.shape())), keep)

    def __add__(self, other: Timed) -> Timed:
        fine, coarse = sorted(self.pipe.align(self, other), key=lambda operand: -operand.fraction)
        return fine._combined(coarse, lambda a, b: a + b)

    def __sub__(self, other: Timed) -> Timed:
        a, b = self.pipe.align(self, other)
        return a.truncated(max(a.fraction, b.fraction))._combined(b, lambda a, b: a - b)

    def __and__(self, other: Timed) -> Timed:
        return self.flag(lambda a, b: a & b, other)

    def __or__(self, other: Timed) -> Timed:
        return self.flag(lambda a, b: a | b, other)

    def __invert__(self) -> Timed:
        return self.with_bits(~self.value)

    def _combined(self, coarse: Timed, operator: Callable[[Any, Any], Any]) -> Timed:
        """Keep the bits below the coarser operand out of the adder."""
        shift = self.fraction - coarse.fraction
        if shift == 0 or shift >= len(self):
            return self.with_bits(operator(self.value, coarse.truncated(self.fraction).value))
        upper = operator(self.truncated(coarse.fraction).value, coarse.value)
        return self.with_bits(Cat(self.value[:shift], upper).as_signed())

    def _split(self, fraction: int) -> tuple[Any, Any]:
        """Return this rounded down to ``fraction`` bits, and the next bit below."""
        half = self.truncated(fraction + 1).value[0] if self.fraction > fraction else Const(0)
        return self.truncated(fraction).value, half


@dataclass(frozen=True, eq=False)
class Stream(Timed):
    """The elements of a vector, one a clock: element ``j`` is valid at ``cycle + j``."""

    def at(self, cycle: int) -> Self:
        moved = self
        while moved.cycle < cycle and not self.is_constant:
            moved = replace(moved, value=self.pipe.delay(moved, moved.cycle), cycle=moved.cycle + 1)
        if moved.cycle > cycle and not self.is_constant:
            raise ValueError(f"{self.name} of cycle {self.cycle} is needed at cycle {cycle}")
        return replace(moved, cycle=cycle)

    def spread(self, cycle: int, count: int) -> Timed:
        raise TypeError(f"{self.name} is a stream already")

    def element(self, index: int) -> Scalar:
        return Scalar(self.pipe, self.value, self.fraction, self.cycle + index, self.name, self.resets)


@dataclass(frozen=True, eq=False)
class Scalar(Timed):
    """One value a pass, valid for ``hold`` clocks."""

    hold: int = 1

    def at(self, cycle: int, span: int = 1) -> Self:
        """As for any value, and valid for at least ``span`` clocks."""
        if self.is_constant:
            return replace(self, cycle=cycle)
        pipe, moved = self.pipe, self
        while moved.cycle + moved.hold < cycle + span and moved.cycle < cycle:
            last_chance = min(moved.cycle + moved.hold, cycle) - 1
            held = pipe.delay(moved, last_chance, strobed=pipe.period > 1)
            moved = replace(moved, value=held, cycle=last_chance + 1, hold=pipe.period)
        hold = moved.cycle + moved.hold - cycle
        if moved.cycle > cycle or hold < span:
            raise ValueError(f"{self.name} of cycle {self.cycle} is needed from cycle {cycle} for {span}")
        return replace(moved, cycle=cycle, hold=hold)

    def spread(self, cycle: int, count: int) -> Stream:
        return Stream(self.pipe, self.at(cycle, count).value, self.fraction, cycle, self.name, self.resets)

    def element(self, index: int) -> Self:
        """Return this as valid for one clock, ``index`` clocks on."""
        return replace(self.at(self.cycle + index), hold=1)


@dataclass(frozen=True, eq=False)
class Setting(Timed):
    """A constant, or a register that changes only while no pass is running. It is always valid."""

    def at(self, cycle: int) -> Self:
        return self

    def spread(self, cycle: int, count: int) -> Self:
        return self

    def element(self, index: int) -> Self:
        return self

    def reg(self, name: str) -> Self:
        return self.wire(name)
