"""What happens to samples on their way in: DC blocking, bulk delays and clipping."""

from collections.abc import Sequence
from typing import Any

from amaranth import Const, signed

from golden.formats import DC_BLOCK_BITS, Format
from rtl.blocks.numbers import Number, Ternary, ternary_bits
from rtl.schedule.state import State, delayed
from rtl.schedule.timed import Timed

Sample = Sequence[Number]
"""The values of one signal that arrive with one ``d``."""


def saturate(exact: Timed, target: Format, name: str, staged: bool = False) -> Timed:
    """Clamp and register a scalar, and raise ``saturated`` if it did not fit."""
    value, overflow = exact.clamped(target, name, staged)
    exact.pipe.alarm(overflow)
    return value.reg(name)


def saturate_parts(exact: Number, target: Format, name: str, staged: bool = False) -> Number:
    return Number(tuple(saturate(part, target, own, staged) for part, own in exact.named_parts(name)))


def block_dc(value: Number, name: str) -> Number:
    """High-pass a signal, with a pole at ``1 - 2**-DC_BLOCK_BITS``. It takes two clocks."""
    return Number(tuple(_block_dc(part, own) for part, own in value.named_parts(name)))


def _block_dc(value: Timed, name: str) -> Timed:
    # Starting at a half makes the slice below round to nearest.
    shape, half = signed(len(value) + DC_BLOCK_BITS), 1 << DC_BLOCK_BITS - 1
    total = State(value.pipe, f"{name}_dc", shape, value.fraction, cycle=value.cycle, span=1, init=half)
    offset = total.old.map(lambda bits: bits[DC_BLOCK_BITS:].as_signed())
    exact = (value - offset).wire(f"{name}_less_dc")
    total.write(total.old + exact)
    return saturate(exact.reg(f"{name}_ac"), value.format, f"{name}_blocked")


def bulk_delay(beat: Sequence[Sample], samples: int, name: str) -> list[Sample]:
    """Return the beat, oldest sample first, that lies ``samples`` samples earlier in the signal."""
    beats, rest = divmod(samples, len(beat))
    staying = len(beat) - rest
    return _beats_ago(beat[staying:], beats + 1, name) + _beats_ago(beat[:staying], beats, name)


def _beats_ago(samples: Sequence[Sample], beats: int, name: str) -> list[Sample]:
    if not (samples and beats):
        return list(samples)
    numbers, size = [number for sample in samples for number in sample], len(samples[0])
    element = numbers[0].type
    earlier = element.unpack(delayed(element.pack(numbers), beats, name), len(numbers))
    return [earlier[first : first + size] for first in range(0, len(earlier), size)]


def clip(x: Number, threshold: Timed) -> Ternary:
    """Return the sign of each part of ``x`` whose magnitude is above ``threshold``, else 0: in two clocks."""
    return Ternary(tuple(_clip(part, threshold) for part in x.parts)).reg("clipped")


def _clip(x: Timed, threshold: Timed) -> Timed:
    if threshold.is_constant:
        code = threshold.value.value << x.fraction - threshold.fraction
        above = x.flag(lambda raw: ~raw[-1] & _exceeds(raw[:-1], code))
        below = x.flag(lambda raw: raw[-1] & _exceeds(~raw[:-1], code - 1))
    else:
        limit = threshold.truncated(x.fraction).value
        above, below = x.flag(lambda raw: raw > limit), x.flag(lambda raw: raw < -limit)
    return above.reg("above").flag(lambda up, down: ternary_bits(up | down, down), below.reg("below"))


def _exceeds(bits: Any, code: int) -> Any:
    """Compare with a constant in gates, which take a third of the LUTs of a carry chain."""
    result = Const(code < 0)
    for place, bit in enumerate(bits if code >= 0 else ()):
        result = bit & result if code >> place & 1 else bit | result
    return result
