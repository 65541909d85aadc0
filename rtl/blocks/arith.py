# amaranth: UnusedElaboratable=no
"""Exact arithmetic on real values that takes more than one clock."""

import functools
import operator
from collections.abc import Callable, Sequence
from dataclasses import replace

from amaranth import Cat, Const, Mux, signed

from golden.factors import signed_digits
from rtl.cells.dsp import DspBlock, operand_width
from rtl.schedule.timed import Timed

_SHIFTS_A_CLOCK = 2
"""Two ranks of selection make one multiplexer of four inputs."""


def reduce_tree(
    terms: Sequence[Timed], combine: Callable[[Timed, Timed], Timed], name: str, fan_in: int = 2
) -> Timed:
    """Combine ``terms`` in registered stages, earliest first, so that a late term costs the least."""
    pending = list(terms)
    while len(pending) > 1:
        pending.sort(key=lambda term: term.cycle)
        pending = [*pending[fan_in:], functools.reduce(combine, pending[:fan_in]).reg(name)]
    return pending[0]


def total(terms: Sequence[Timed], name: str) -> Timed:
    return reduce_tree(terms, operator.add, name)


def any_of(terms: Sequence[Timed], name: str) -> Timed:
    """OR flags, or words of which at most one is not zero."""
    return reduce_tree(terms, lambda a, b: a.map(operator.or_, b), name, fan_in=4)


def magnitude(value: Timed) -> Timed:
    return value.map(lambda bits: Cat(abs(bits), 0).as_signed())


def multiply(a: Timed, b: Timed, name: str) -> Timed:
    """Return the exact product, by shifts and additions if ``b`` is a constant, else in DSP blocks."""
    if b.is_constant:
        return _scale(a, b, name)
    a, b = a.pipe.align(a, b)
    width = operand_width(a.pipe.dsp)
    partials = [_partial_product(p, q, name) for p in digits(a, width) for q in digits(b, width)]
    return total(partials, f"{name}_sum").fitted(len(a) + len(b) - 1 - a.fraction - b.fraction)


def digits(value: Timed, width: int) -> list[Timed]:
    """Split into operands of at most ``width`` signed bits, lowest first, that sum to ``value``."""
    pieces, low = [], 0
    while len(value) - low > width:
        # What does not divide evenly goes first: a single bit needs no multiplier.
        size = (len(value) - low - width - 1) % (width - 1) + 1
        pieces.append(value.with_bits(value.value[low : low + size], value.fraction - low))
        low += size
    return [*pieces, value.truncated(value.fraction - low)]


def _partial_product(a: Timed, b: Timed, name: str) -> Timed:
    pipe, fraction = a.pipe, a.fraction + b.fraction
    width = sum(len(operand) + (not operand.value.shape().signed) for operand in (a, b))
    if len(a) == 1 or len(b) == 1:
        bit, other = (a, b) if len(a) == 1 else (b, a)
        wide = other.value if other.value.shape().signed else Cat(other.value, 0).as_signed()
        return a.with_bits(Mux(bit.value, wide, Const(0, wide.shape())), fraction).reg(f"{name}_row")
    pipe.multipliers += 1
    pipe.product_bits += len(a) * len(b)
    product = pipe.signal(signed(width), name, fraction=fraction)
    if pipe.is_combinational:
        pipe.m.d.comb += product.eq(a.value * b.value)
        return replace(a, value=product, fraction=fraction, name=name)
    a, b = a.reg_if_spread_out(f"{name}_a"), b.reg_if_spread_out(f"{name}_b")
    pipe.m.submodules[f"{product.name}_dsp"] = block = DspBlock(pipe.dsp)
    pipe.m.d.comb += [block.a.eq(a.value), block.b.eq(b.value), product.eq(block.p)]
    result = replace(a, value=product, fraction=fraction, cycle=a.cycle + block.latency, name=name)
    return result.reg_if_spread_out(f"{name}_fetched")


def _scale(value: Timed, constant: Timed, name: str) -> Timed:
    fraction = value.fraction + constant.fraction
    if constant.value.value < 0:
        return _scale(value.map(operator.neg), constant.with_bits(-constant.value.value), name)
    terms = signed_digits(constant.value.value)[::-1]
    if not terms:
        return value.with_bits(Const(0, signed(1)), fraction)
    result = replace(value, fraction=fraction - terms[0][1])
    for direction, shift in terms[1:]:
        term = replace(value, fraction=fraction - shift)
        result = (result + term if direction > 0 else result - term).reg(name)
    return result.fitted(len(value) - 1 + (constant.value.value - 1).bit_length() - fraction)


def shift_right(value: Timed, exponent: Timed, fraction: int, name: str) -> Timed:
    """Return ``value * 2**-exponent``, rounded down to one bit more than it will be rounded to."""
    result = value.truncated(fraction + 1)
    for first in range(0, len(exponent), _SHIFTS_A_CLOCK):
        *early, last = range(first, min(first + _SHIFTS_A_CLOCK, len(exponent)))
        for bit in early:
            result = _shifted_if(result, exponent, bit).wire(f"{name}_by{1 << bit}")
        result = _shifted_if(result, exponent, last).reg(f"{name}_by{1 << last}")
    return result


def _shifted_if(value: Timed, exponent: Timed, bit: int) -> Timed:
    distance = min(1 << bit, len(value) - 1)
    return value.map(lambda bits, by: Mux(by[bit], bits[distance:].as_signed(), bits), exponent)
