"""Fixed-point values that know in which clock of a sample's schedule they are valid."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from amaranth import Cat, Const, Mux, Value, signed

from golden.formats import Format

if TYPE_CHECKING:
    from rtl.schedule.pipeline import Pipeline


@dataclass(frozen=True, eq=False)
class Timed:
    """``value * 2**-fraction``, valid ``cycle`` clocks after its sample was accepted.

    There are three kinds. A *scalar* has one value a sample, valid for ``hold`` clocks. A *stream* has
    no ``hold``: element ``j`` of a sweep is valid at ``cycle + j``. A *setting* has no ``cycle``.

    Operators are combinational and exact. They line up binary points, and delay the earlier operand, so
    no delay is counted by hand. Bits are lost only by the methods that say so.
    """

    pipe: "Pipeline"
    value: Any
    fraction: int = 0
    cycle: int = None  # type: ignore[assignment]
    hold: int | None = None
    name: str = "value"
    resets: bool = False

    def __len__(self) -> int:
        return len(self.value)

    @property
    def is_constant(self) -> bool:
        return isinstance(self.value, Const)

    def holding(self, value: Any, fraction: int | None = None) -> "Timed":
        """Return another value with this timing."""
        return replace(
            self, value=Value.cast(value), fraction=self.fraction if fraction is None else fraction
        )

    def map(self, function: Callable[..., Any], *others: "Timed", fraction: int | None = None) -> "Timed":
        """Apply ``function`` to the raw bits of this value and ``others``, once all are valid."""
        aligned = self.pipe.align(self, *others)
        return aligned[0].holding(function(*(operand.value for operand in aligned)), fraction)

    def flag(self, function: Callable[..., Any], *others: "Timed") -> "Timed":
        """As ``map``, for a result that has no binary point."""
        return self.map(function, *others, fraction=0)

    def reg(self, name: str) -> "Timed":
        return self.pipe.register(self, name)

    def reg_if_roomy(self, name: str) -> "Timed":
        return self.reg(name) if self.pipe.roomy else self

    def wire(self, name: str) -> "Timed":
        return self.pipe.wire(self, name)

    def at(self, cycle: int) -> "Timed":
        return self.pipe.at(self, cycle)

    def spread(self, cycle: int, count: int) -> "Timed":
        """Turn a scalar into a stream that repeats it ``count`` times."""
        return replace(self.pipe.at(self, cycle, count), hold=None)

    def element(self, index: int) -> "Timed":
        """Turn one element of a stream into a scalar."""
        return self if self.cycle is None else replace(self, cycle=self.cycle + index, hold=1)

    def truncated(self, fraction: int) -> "Timed":
        """Return this with exactly ``fraction`` bits: rounded down, or padded."""
        shift = self.fraction - fraction
        if shift == 0:
            return self
        if shift < 0:
            return self.holding(self.value.shift_left(-shift), fraction)
        return self.holding(self.value[min(shift, len(self) - 1) :].as_signed(), fraction)

    def rounded(self, fraction: int) -> "Timed":
        """Round to nearest, ties upward. A value with no more than ``fraction`` bits stays as it is."""
        if self.fraction <= fraction:
            return self
        whole, half = self._split(fraction)
        return self.holding(whole + half, fraction)

    def plus_rounded(self, other: "Timed") -> "Timed":
        """Add ``other`` rounded to this fraction. The rounding is the adder's carry, so it is free."""
        a, b = self.pipe.align(self, other)
        whole, half = b._split(a.fraction)
        # One carry chain on every tool, which ``a + whole + half`` is not.
        return a.holding((Cat(1, a.value).as_signed() + Cat(half, whole).as_signed())[1:].as_signed())

    def minus_rounded(self, other: "Timed") -> "Timed":
        a, b = self.pipe.align(self, other)
        whole, half = b._split(a.fraction)
        # The rounding is the borrow. Adding a complement would cost a gate for each bit.
        return a.holding((Cat(0, a.value).as_signed() - Cat(half, whole).as_signed())[1:].as_signed())

    def fitted(self, magnitude_bits: int) -> "Timed":
        """Drop top bits that the caller knows to be copies of the sign."""
        width = max(magnitude_bits + self.fraction + 1, 1)
        return self if width >= len(self) else self.holding(self.value[:width].as_signed())

    def exceeds(self, magnitude_bits: int) -> "Timed":
        """Return whether this is outside ``-2**magnitude_bits`` to just under ``2**magnitude_bits``."""
        top = self.value[max(magnitude_bits + self.fraction, 0) :]
        return self.holding(top.any() & ~top.all() if len(top) > 1 else Const(0), 0)

    def clamped(self, target: Format, name: str, staged: bool = False) -> tuple["Timed", "Timed"]:
        """Saturate a value that needs no rounding. Return it in ``target``, and whether it was too large.

        With ``staged``, finding the overflow takes a clock of its own.
        """
        exact = self.truncated(target.fraction).wire(f"{name}_exact")
        overflow = exact.exceeds(target.magnitude_bits)
        exact, overflow = self.pipe.align(
            exact, (overflow.reg if staged else overflow.wire)(f"{name}_overflow")
        )
        shape = signed(target.width)
        limit = Mux(exact.value[-1], Const(target.low, shape), Const(target.high, shape))
        return exact.holding(Mux(overflow.value, limit, exact.fitted(target.magnitude_bits).value)), overflow

    def masked(self, keep: "Timed") -> "Timed":
        """Return this where ``keep`` is high, else zero."""
        if keep.is_constant and keep.value.value:
            return self
        return self.map(lambda value, enable: Mux(enable, value, Const(0, value.shape())), keep)

    def __add__(self, other: "Timed") -> "Timed":
        fine, coarse = sorted(self.pipe.align(self, other), key=lambda operand: -operand.fraction)
        return fine._combined(coarse, lambda a, b: a + b)

    def __sub__(self, other: "Timed") -> "Timed":
        a, b = self.pipe.align(self, other)
        return a.truncated(max(a.fraction, b.fraction))._combined(b, lambda a, b: a - b)

    def __and__(self, other: "Timed") -> "Timed":
        return self.flag(lambda a, b: a & b, other)

    def __or__(self, other: "Timed") -> "Timed":
        return self.flag(lambda a, b: a | b, other)

    def __invert__(self) -> "Timed":
        return self.holding(~self.value)

    def _combined(self, coarse: "Timed", operator: Callable[[Any, Any], Any]) -> "Timed":
        """Keep the bits below the coarser operand out of the adder."""
        shift = self.fraction - coarse.fraction
        if shift == 0 or shift >= len(self):
            return self.holding(operator(self.value, coarse.truncated(self.fraction).value))
        upper = operator(self.truncated(coarse.fraction).value, coarse.value)
        return self.holding(Cat(self.value[:shift], upper).as_signed())

    def _split(self, fraction: int) -> tuple[Any, Any]:
        """Return this rounded down to ``fraction`` bits, and the next bit below."""
        half = self.truncated(fraction + 1).value[0] if self.fraction > fraction else Const(0)
        return self.truncated(fraction).value, half
