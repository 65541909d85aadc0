"""Real and complex numbers as one type, so that a datapath is written once for both."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

from amaranth import Cat, Shape, signed, unsigned

from golden.formats import Format
from rtl.schedule.pipeline import Pipeline
from rtl.schedule.timed import Stream, Timed


@dataclass(frozen=True)
class Number:
    """One part if it is real; the real and the imaginary part if it is complex.

    The methods are those of ``Timed``, applied to each part.
    """

    parts: tuple[Timed, ...]

    @classmethod
    def of(cls, *parts: Timed) -> Self:
        return cls(parts)

    @property
    def real(self) -> Timed:
        return self.parts[0]

    @property
    def cycle(self) -> int:
        return max(part.cycle for part in self.parts)

    @property
    def type(self) -> NumberType:
        widest = max(self.parts, key=len)
        return NumberType(widest.format, len(self.parts), isinstance(self, Ternary))

    def each(self, function: Callable[..., Timed], *others: Number) -> Number:
        """Apply ``function`` to each part, with the same part of ``others``."""
        rows = zip(self.parts, *(other.parts for other in others), strict=True)
        return Number(tuple(function(*row) for row in rows))

    def named_parts(self, name: str) -> list[tuple[Timed, str]]:
        return list(zip(self.parts, _part_names(name, len(self.parts)), strict=True))

    def reg(self, name: str) -> Self:
        return self.of(*(part.reg(own) for part, own in self.named_parts(name)))

    def reg_if_spread_out(self, name: str) -> Self:
        return self.reg(name) if self.real.pipe.is_spread_out else self

    def wire(self, name: str) -> Self:
        return self.of(*(part.wire(own) for part, own in self.named_parts(name)))

    def at(self, cycle: int) -> Self:
        return self.of(*(part.at(cycle) for part in self.parts))

    def spread(self, cycle: int, count: int) -> Self:
        return self.of(*(part.spread(cycle, count) for part in self.parts))

    def element(self, index: int) -> Self:
        return self.of(*(part.element(index) for part in self.parts))

    def masked(self, keep: Timed) -> Self:
        return self.of(*(part.masked(keep) for part in self.parts))

    def truncated(self, fraction: int) -> Number:
        return self.each(lambda part: part.truncated(fraction))

    def rounded(self, fraction: int) -> Number:
        return self.each(lambda part: part.rounded(fraction))

    def fitted(self, magnitude_bits: int) -> Number:
        return self.each(lambda part: part.fitted(magnitude_bits))

    def plus_rounded(self, other: Number) -> Number:
        return self.each(Timed.plus_rounded, other)

    def minus_rounded(self, other: Number) -> Number:
        return self.each(Timed.minus_rounded, other)

    def clamped(self, target: Format, name: str, staged: bool = False) -> tuple[Number, list[Timed]]:
        """Return this in ``target``, and for each part whether it was too large."""
        results = [part.clamped(target, own, staged) for part, own in self.named_parts(name)]
        return Number(tuple(value for value, _ in results)), [overflow for _, overflow in results]

    def __add__(self, other: Number) -> Number:
        return self.each(Timed.__add__, other)

    def __sub__(self, other: Number) -> Number:
        return self.each(Timed.__sub__, other)


class Ternary(Number):
    """A number whose parts are -1, 0 or 1, so that logic can multiply by it.

    Each part is two signed bits: the low one says that it is not zero, the high one that it is negative.
    """

    @classmethod
    def sign_of(cls, number: Number) -> Ternary:
        return cls(number.each(lambda part: part.flag(lambda bits: ternary_bits(bits.any(), bits[-1]))).parts)

    def __neg__(self) -> Ternary:
        return self.of(
            *(part.flag(lambda bits: ternary_bits(bits[0], bits[0] & ~bits[1])) for part in self.parts)
        )


def ternary_bits(is_active: object, is_negative: object) -> object:
    """Return one part of a ``Ternary``. It must be active wherever it is negative."""
    return Cat(is_active, is_negative).as_signed()


@dataclass(frozen=True)
class NumberType:
    """How numbers are stored: part after part, each in ``format``."""

    format: Format
    parts: int = 1
    is_ternary: bool = False

    @property
    def width(self) -> int:
        return self.parts * self.format.width

    def of(self, parts: Sequence[Timed]) -> Number:
        return (Ternary if self.is_ternary else Number)(tuple(parts))

    def new(self, pipe: Pipeline, name: str, cycle: int, init: Sequence[int] = (0, 0)) -> Number:
        """Return a stream of new signals, for the caller to drive. ``init`` has a code for each part."""
        shape, fraction = signed(self.format.width), self.format.fraction
        pairs = zip(_part_names(name, self.parts), init, strict=False)
        signals = [pipe.signal(shape, own, fraction=fraction, init=code) for own, code in pairs]
        return self.of([Stream(pipe, signal, fraction, cycle, signal.name) for signal in signals])

    def word(self, count: int = 1) -> tuple[Shape, int]:
        """Return the shape and the fraction of what ``pack`` makes of ``count`` numbers."""
        if count * self.parts == 1:
            return signed(self.width), self.format.fraction
        return unsigned(count * self.width), 0

    def pack(self, numbers: Sequence[Number]) -> Timed:
        """Return one word that holds ``numbers``, the first lowest. The caller knows that they fit."""
        first, *others = (part.resized(self.format) for number in numbers for part in number.parts)
        return first.flag(Cat, *others) if others else first

    def unpack(self, word: Timed, count: int) -> list[Number]:
        width, fraction = self.format.width, self.format.fraction
        offsets = range(0, count * self.width, width)
        parts = [word.with_bits(word.value[low : low + width].as_signed(), fraction) for low in offsets]
        return [self.of(parts[first : first + self.parts]) for first in range(0, len(parts), self.parts)]


def _part_names(name: str, parts: int) -> list[str]:
    return [f"{name}_re", f"{name}_im"] if parts > 1 else [name]
