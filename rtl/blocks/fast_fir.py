"""Filtering several samples with the same coefficients, in three quarters of the multipliers or fewer.

Two neighbouring taps ``h0, h1`` and two neighbouring samples meet only three inputs ``a, b, c``:

    h0 a + h1 b = (h0 + h1) b + h0 (a - b)
    h0 b + h1 c = (h0 + h1) b + h1 (c - b)

That is three products for four. Over a whole block each of the three is again such a filter, of half the
taps and half the samples, so the split repeats while the sums still fit a DSP block.
"""

from collections.abc import Sequence

from rtl.blocks.numbers import Number
from rtl.blocks.products import has_spare_bit, product, sum_of


def correlate(coefficients: Sequence[Number], line: Sequence[Number], name: str) -> list[Number]:
    """Return the exact ``sum coefficients[k] line[k + start]`` for each start within the line."""
    taps, starts = len(coefficients), len(line) - len(coefficients) + 1
    if min(taps, starts) < 2 or not all(map(has_spare_bit, (coefficients[0], line[0]))):
        return [_dot(coefficients, line[start : start + taps], name) for start in range(starts)]
    if starts % 2:
        return [*correlate(coefficients, line[:-1], name), _dot(coefficients, line[-taps:], name)]
    if taps % 2:
        paired = correlate(coefficients[:-1], line[:-1], name)
        last_tap = correlate(coefficients[-1:], line[taps - 1 :], f"{name}_last")
        return [(most + last).reg(f"{name}_whole") for most, last in zip(paired, last_tap, strict=True)]

    h0, h1, middles = coefficients[0::2], coefficients[1::2], line[1::2]
    both = [(first + second).reg(f"{name}_tap_pair") for first, second in zip(h0, h1, strict=True)]
    before = [(a - b).reg(f"{name}_before") for a, b in zip(line[0:-1:2], middles, strict=True)]
    after = [(c - b).reg(f"{name}_after") for c, b in zip(line[2::2], middles, strict=True)]
    thirds = (
        correlate(both, middles, f"{name}_s"),
        correlate(h0, before, f"{name}_a"),
        correlate(h1, after, f"{name}_c"),
    )
    return [(shared + own).reg(f"{name}_sum") for shared, *owns in zip(*thirds, strict=True) for own in owns]


def _dot(coefficients: Sequence[Number], inputs: Sequence[Number], name: str) -> Number:
    pairs = zip(coefficients, inputs, strict=True)
    return sum_of([product(coefficient, x, f"{name}_product") for coefficient, x in pairs], f"{name}_sum")
