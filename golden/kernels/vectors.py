"""Operations on real float vectors, as loops: numpy's would allocate, or call BLAS for a few taps."""

from golden.arrays import Array
from golden.kernels.jit import inline


@inline
def float_dot(a: Array, b: Array) -> float:
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@inline
def add_scaled(target: Array, scale: float, values: Array) -> None:
    for i in range(len(target)):
        target[i] += scale * values[i]
