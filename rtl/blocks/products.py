"""Exact products of real and complex numbers: in logic if one is ternary, else in DSP blocks."""

import operator
from collections.abc import Sequence
from typing import NamedTuple

from amaranth import Cat

from rtl.blocks.arith import multiply, reduce_tree, total
from rtl.blocks.numbers import Number, Ternary
from rtl.cells.dsp import operand_width
from rtl.schedule.timed import Timed


class _Term(NamedTuple):
    """A real product. If it ``is_selection``, ``b`` is a part of a ``Ternary``."""

    a: Timed
    b: Timed
    is_subtracted: bool
    is_selection: bool


def product(a: Number, b: Number, name: str, *, conjugate: bool = False) -> Number:
    """Return ``a b``, or with ``conjugate`` ``a conj(b)``. One may be real and the other complex."""
    if _three_multipliers_suffice(a, b) and not conjugate:
        return _by_three_multipliers(a, b, name)
    return Number(tuple(_part(terms, name) for terms in _expand(a, b, conjugate)))


def real_product(a: Number, b: Number, name: str) -> Timed:
    """Return only the real part of ``a b``."""
    return _part(_expand(a, b, conjugate=False)[0], name)


def scaled(number: Number, factor: Timed, name: str) -> Number:
    """Return ``number`` times a real ``factor``."""
    return product(number, Number.of(factor), name)


def sum_of(numbers: Sequence[Number], name: str) -> Number:
    """Add in a tree of registers."""
    columns = zip(*(number.parts for number in numbers), strict=True)
    return Number(tuple(total(column, name) for column in columns))


def selected_sum(pairs: Sequence[tuple[Number, Ternary]], fraction: int, name: str) -> Number:
    """Return the sum of ``a conj(b)`` over ``pairs``, in a form that is exact once rounded to ``fraction``.

    A negative term is a ones' complement and a carry, and each adder takes in one carry. The last carry
    takes the place of the rounding bit, so whichever adder rounds the sum completes it for free.
    """
    parts = []
    for expansions in zip(*(_expand(a, b, conjugate=True) for a, b in pairs), strict=True):
        selected = [_select(term).reg(name) for terms in expansions for term in terms]
        exact = reduce_tree(selected, _add_with_carry, f"{name}_sum")
        padding = exact.value[0].replicate(fraction + 1 - exact.fraction)
        parts.append(exact.with_bits(Cat(padding, exact.value).as_signed(), fraction + 1))
    return Number(tuple(parts))


def _expand(a: Number, b: Number, conjugate: bool) -> list[list[_Term]]:
    """Return the real products that make up each part of the result."""

    def term(p: Timed, q: Timed, is_subtracted: bool = False) -> _Term:
        if isinstance(a, Ternary):
            return _Term(q, p, is_subtracted, is_selection=True)
        return _Term(p, q, is_subtracted, is_selection=isinstance(b, Ternary))

    if len(a.parts) == 1 or len(b.parts) == 1:
        return [[term(p, q, conjugate and k == 1)] for p in a.parts for k, q in enumerate(b.parts)]
    (a_re, a_im), (b_re, b_im) = a.parts, b.parts
    return [
        [term(a_re, b_re), term(a_im, b_im, not conjugate)],
        [term(a_im, b_re), term(a_re, b_im, conjugate)],
    ]


def _part(terms: list[_Term], name: str) -> Timed:
    if terms[0].is_selection:
        selected = [_select(term) for term in terms]
        if len(selected) > 1:
            selected = [_add_with_carry(*(each.reg(f"{name}_term") for each in selected)).reg(f"{name}_sum")]
        return selected[0].rounded(selected[0].fraction - 1).reg(name)
    first, *second = (multiply(term.a, term.b, name) for term in terms)
    if not second:
        return first.map(operator.neg).reg(name) if terms[0].is_subtracted else first
    return (first - second[0] if terms[1].is_subtracted else first + second[0]).reg(f"{name}_part")


def has_spare_bit(number: Number) -> bool:
    """Whether the sum of two such numbers still fits one operand of a DSP block."""
    return number.type.format.width < operand_width(number.real.pipe.dsp)


def _three_multipliers_suffice(a: Number, b: Number) -> bool:
    """That form multiplies sums of parts, so it pays only if a DSP block has a bit to spare for each."""
    return all(
        len(each.parts) == 2 and not isinstance(each, Ternary) and has_spare_bit(each) for each in (a, b)
    )


def _by_three_multipliers(a: Number, b: Number, name: str) -> Number:
    (a_re, a_im), (b_re, b_im) = a.parts, b.parts
    shared = multiply((a_re + a_im).reg(f"{name}_a_sum"), b_re, f"{name}_shared")
    real = shared - multiply(a_im, (b_re + b_im).reg(f"{name}_b_sum"), f"{name}_for_re")
    imaginary = shared + multiply(a_re, (b_im - b_re).reg(f"{name}_b_difference"), f"{name}_for_im")
    magnitude_bits = a.type.format.magnitude_bits + b.type.format.magnitude_bits + 2
    return Number.of(real, imaginary).fitted(magnitude_bits).reg(name)


def _select(term: _Term) -> Timed:
    """Return a ternary product as a ones' complement, over an extra bit: the carry that completes it."""
    value, ternary = term.a.pipe.align(term.a, term.b)
    active, negative = ternary.value
    if term.is_subtracted:
        negative = active & ~negative
    bits = (value.value & active.replicate(len(value))) ^ negative.replicate(len(value))
    return value.with_bits(Cat(negative, bits[: len(value)]).as_signed(), value.fraction + 1)


def _add_with_carry(a: Timed, b: Timed) -> Timed:
    """Add two results of ``_select``. The adder takes in the carry of ``b``, and that of ``a`` remains."""
    a, b = a.pipe.align(a, b)
    magnitude_bits = max(a.format.magnitude_bits, b.format.magnitude_bits) + 1
    whole = a.truncated(a.fraction - 1).plus_rounded(b).fitted(magnitude_bits)
    return a.with_bits(Cat(a.value[0], whole.value).as_signed())
