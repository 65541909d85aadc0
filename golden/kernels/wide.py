"""128-bit integers for kernels, because numba's int64 overflows silently."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from golden.kernels.jit import by_type, inline
from golden.kernels.numbers import Number, from_parts, is_complex_integer, partwise

LIMIT = 1 << 61
"""Beyond every format, yet two such values can be added in 64 bits."""

_WIDE = types.Integer("int128")
_I64, _I128 = ir.IntType(64), ir.IntType(128)


@intrinsic
def _multiply_add(_: Any, total: Any, a: Any, b: Any) -> Any:
    """Return ``total + a * b`` in 128 bits. Each argument may be wide or not."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        total, a, b = (builder.sext(argument, _I128) for argument in arguments)
        return builder.add(total, builder.mul(a, b))

    return _WIDE(total, a, b), generate


@intrinsic
def floor_shift(_: Any, value: Any, shift: Any) -> Any:
    """Return ``value >> shift``, for a shift of 0 to 127."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ashr(arguments[0], builder.sext(arguments[1], _I128))

    return _WIDE(value, shift), generate


@intrinsic
def narrow(_: Any, value: Any) -> Any:
    """Return ``value`` as an int64, clamped at ``LIMIT``."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        result = arguments[0]
        for comparison, bound in (("<", _I128(-LIMIT)), (">", _I128(LIMIT))):
            result = builder.select(builder.icmp_signed(comparison, result, bound), bound, result)
        return builder.trunc(result, _I64)

    return types.int64(value), generate


@intrinsic
def bit_length(_: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        zeros = builder.ctlz(builder.sext(arguments[0], _I128), ir.IntType(1)(0))
        return builder.sub(_I64(128), builder.trunc(zeros, _I64))

    return types.int64(value), generate


def _complex_multiply_add(total: Number, a: Number, b: Number) -> Number:
    real = _multiply_add(_multiply_add(total.real, a.real, b.real), -a.imag, b.imag)
    imag = _multiply_add(_multiply_add(total.imag, a.real, b.imag), a.imag, b.real)
    return from_parts(real, imag)


@by_type
def multiply_add(total: Any, a: Any, b: Any) -> Callable[..., Number]:
    """Return ``total + a * b`` in 128 bits, for real or complex integers."""
    if is_complex_integer(total, a, b):
        return _complex_multiply_add
    return lambda total, a, b: _multiply_add(total, a, b)


@partwise
def widen(value: Number) -> Number:
    return _multiply_add(value, 0, 0)


@inline
def wide_round(value: Any, shift: int) -> Any:
    """Return ``value / 2**shift`` rounded to nearest, ties upward, for a shift of 1 or more."""
    return floor_shift(_multiply_add(floor_shift(value, min(shift - 1, 127)), 1, 1), 1)
