"""Constant factors that hardware applies with shifts and at most two additions."""

import math

TOLERANCE = 0.029
_MANTISSA_BITS = 5


def signed_digits(value: int) -> list[tuple[int, int]]:
    """Return the fewest ``(sign, shift)`` pairs whose ``sign << shift`` sum to ``value``."""
    digits = []
    shift = 0
    while value:
        if value & 1:
            sign = 2 - (value & 3)
            digits.append((sign, shift))
            value -= sign
        value >>= 1
        shift += 1
    return digits


def ceil_log2(value: float) -> int:
    """Return the least ``n`` with ``value <= 2**n``."""
    # The margin keeps a power of two exact after a round trip through 1 / (1 + value).
    return math.ceil(math.log2(value) - 1e-6)


def ceil_div(dividend: int, divisor: int) -> int:
    """Return the quotient, rounded up."""
    return -(-dividend // divisor)


def realise(value: float) -> float:
    """Return the cheapest sum of signed powers of two within 3 % of ``value``.

    A value that hardware can already realise is returned as it is, so a stored one never moves.
    """
    if value == 0:
        return 0.0
    unit = 2.0 ** (ceil_log2(value) - 1 - _MANTISSA_BITS)

    def rank(mantissa: int) -> tuple[bool, bool, int, float]:
        error = abs(mantissa * unit / value - 1)
        return error > 1e-6, error > TOLERANCE, len(signed_digits(mantissa)), error

    mantissas = range(1 << _MANTISSA_BITS, (2 << _MANTISSA_BITS) + 1)
    return unit * min((m for m in mantissas if len(signed_digits(m)) <= 3), key=rank)
