"""What both arithmetics of the RLS forms remember."""

from typing import NamedTuple

import numpy as np

from golden.arrays import Array, Tail
from golden.families.recursion import Recursion
from golden.families.rls.options import RlsOptions
from golden.kernels.conditioning import Clipper
from golden.kernels.jit import inline
from golden.kernels.numbers import conjugate, is_complex
from golden.kernels.records import Batch
from golden.spec import Spec


class State(NamedTuple):
    """The weights, Q and the input, with the batch behind enough of its past to fill the first window.

    ``v`` is the direction that is made from ``u``. ``carried`` is one record of what a sample leaves for
    the next, which downdates Q in the same sweep that uses it.
    """

    w: Array
    q: Array
    u: Array
    v: Array
    carried: Array
    x: Array
    g: Array
    inputs: int


class RlsRecursion(Recursion):
    def __init__(self, spec: Spec) -> None:
        super().__init__(spec)
        self.options = RlsOptions.of(spec)
        self._clip = Clipper(spec, self.options.direction, self.part_type)
        size = spec.weight_count
        self._x, self._g = Tail(size - spec.inputs, self.dtype), Tail(size - spec.inputs, self.dtype)
        self.q: Array = np.zeros((size, size), self.dtype)
        self._u, self.v = np.zeros(size, self.dtype), np.zeros(size, self.dtype)
        flags = [(name, np.bool_) for name in ("restart", "adapted", "forgets", "landed")]
        counts = [(name, np.int64) for name in ("exponent", "mantissa", "restarts")]
        self.carried = np.zeros(1, np.dtype([*flags, *counts], align=True))
        self.carried["restart"] = True

    @property
    def restarts(self) -> int:
        """How often Q has had to start again."""
        return int(self.carried["restarts"][0])

    def remember(self, batch: Batch, threshold: float) -> State:
        x, g = self._x.extend(batch.x), self._g.extend(self._clip(batch.x, threshold))
        return State(self.w, self.q, self._u, self.v, self.carried, x, g, self.spec.inputs)


@inline
def start_again(q: Array, diagonal: float) -> None:
    for i in range(len(q)):
        for j in range(len(q)):
            q[i, j] = diagonal if i == j else 0


@inline
def make_hermitian(q: Array) -> None:
    """Mirror the triangle below the diagonal, which in the order of a core's weights is the upper one.

    A real Q stays symmetric by itself. Rounding does not commute with negation, so a complex one does not.
    """
    if is_complex(q[0, 0]):
        for i in range(len(q)):
            q[i, i] = q[i, i].real
            for j in range(i):
                q[j, i] = conjugate(q[i, j])
