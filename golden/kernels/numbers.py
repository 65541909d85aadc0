"""Complex integers for kernels, so that one kernel serves real and complex data.

numba compiles a kernel anew for each type of its arguments. It knows real and complex floats, and this
module gives complex integers the same operators. In an array they are ``COMPLEX_CODE`` records.
Rounding, clamping and signs act on each part, and are written once, for a real number, under ``partwise``.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from numba import from_dtype, types
from numba.core import cgutils
from numba.extending import (
    intrinsic,
    lower_cast,
    make_attribute_wrapper,
    models,
    register_model,
)

from golden.arrays import COMPLEX_CODE
from golden.kernels.jit import by_type, implements

Number = Any
"""A real or complex value, float or integer, inside a kernel."""

_STORED = from_dtype(COMPLEX_CODE)


class ComplexInteger(types.Type):
    """numba's type for a pair of integers of type ``part``."""

    def __init__(self, part: types.Integer) -> None:
        self.part = part
        super().__init__(f"ComplexInteger({part})")

    def unify(self, _: Any, other: types.Type) -> types.Type | None:
        """A variable that starts at a real number, as a sum does at 0, may become complex."""
        return self if isinstance(other, types.Integer) else None


@register_model(ComplexInteger)
class _Layout(models.StructModel):
    def __init__(self, manager: Any, number: ComplexInteger) -> None:
        super().__init__(manager, number, [("real", number.part), ("imag", number.part)])


make_attribute_wrapper(ComplexInteger, "real", "real")
make_attribute_wrapper(ComplexInteger, "imag", "imag")


@lower_cast(types.Integer, ComplexInteger)
def _from_real(context: Any, builder: Any, source: Any, target: ComplexInteger, value: Any) -> Any:
    real = context.cast(builder, value, source, target.part)
    return cgutils.pack_struct(builder, [real, real.type(0)])


@intrinsic
def from_parts(_: Any, real: Any, imag: Any) -> Any:
    """Return the complex number with these parts, which are floats or integers of one type."""
    result = types.complex128 if isinstance(real, types.Float) else ComplexInteger(real)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return cgutils.pack_struct(builder, arguments)

    return result(real, real), generate


def is_complex_integer(*numba_types: types.Type) -> bool:
    """Whether any of these types is a complex integer, in an array or out of one."""
    return any(each == _STORED or isinstance(each, ComplexInteger) for each in numba_types)


def _is_complex(numba_type: types.Type) -> bool:
    return isinstance(numba_type, types.Complex) or is_complex_integer(numba_type)


def partwise(function: Callable[..., Any]) -> Callable[..., Any]:
    """As ``inline``, but if the first argument is complex, ``function`` acts on each of its parts."""

    def on_each_part(value: Number, *others: Any) -> Number:
        return from_parts(function(value.real, *others), function(value.imag, *others))

    implements(function)(lambda value, *others: on_each_part if _is_complex(value) else function)
    return function


@partwise
def sign(value: Number) -> Number:
    return np.sign(value)


@by_type
def is_complex(value: Any) -> Callable[..., bool]:
    """Whether ``value`` is complex. The compiler drops the branch that this rules out."""
    answer = _is_complex(value)
    return lambda value: answer


@by_type
def conjugate(value: Any) -> Callable[..., Number]:
    if _is_complex(value):
        return lambda value: from_parts(value.real, -value.imag)
    return lambda value: value


def _operator(*operators: Callable[..., Any]) -> Callable[[Callable[..., Any]], None]:
    """Define operators for complex integers. The other operand may be real: its ``imag`` is 0."""

    def define(function: Callable[..., Any]) -> None:
        for each in operators:
            implements(each)(lambda a, b: function if is_complex_integer(a, b) else None)

    return define


@_operator(operator.add, operator.iadd)
def _add(a: Number, b: Number) -> Number:
    return from_parts(a.real + b.real, a.imag + b.imag)


@_operator(operator.sub, operator.isub)
def _subtract(a: Number, b: Number) -> Number:
    return from_parts(a.real - b.real, a.imag - b.imag)


@_operator(operator.mul)
def _multiply(a: Number, b: Number) -> Number:
    return from_parts(a.real * b.real - a.imag * b.imag, a.real * b.imag + a.imag * b.real)


@_operator(operator.rshift)
def _shift_right(a: Number, b: int) -> Number:
    return from_parts(a.real >> b, a.imag >> b)


@_operator(operator.ne)
def _differs(a: Number, b: Number) -> bool:
    return (a.real != b.real) | (a.imag != b.imag)


def _store(array: Any, index: Any, value: Number) -> None:
    array[index].real, array[index].imag = value.real, value.imag


@implements(operator.setitem)
def _stores_records(array: Any, index: Any, value: Any) -> Callable[..., None] | None:
    holds_codes = isinstance(array, types.Array) and array.dtype == _STORED
    return _store if holds_codes and isinstance(value, ComplexInteger | types.Integer) else None
