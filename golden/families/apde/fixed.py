"""AP-DE with the bits of the hardware.

It never forms ``phi``. It keeps ``w = stored + sum f[k] x(n-k)``, lands only the oldest term each sample,
and gets every inner product from the exact Gram matrix of the input vectors.
"""

from typing import Any, NamedTuple

import numpy as np

from golden.arrays import Array, Tail
from golden.families.apde.formats import ApdeFormats
from golden.families.recursion import FixedRecursion
from golden.kernels.gram import slide_gram
from golden.kernels.integer import (
    clamp,
    compare,
    dot,
    filter_output,
    reciprocal,
    rescale,
    rescale_wide,
    truncate_wide,
    update_weights,
)
from golden.kernels.jit import inline, kernel
from golden.kernels.records import Batch, Divider, Fir
from golden.kernels.wide import multiply_add, wide_round, widen
from golden.spec import Spec


class _State(NamedTuple):
    """Element k of each belongs to the input vector that is k samples old."""

    gram: Array
    b: Array  # 1, then minus the predictor, so that phi = sum b[k] x(n-k).
    f: Array
    errors: Array  # d(n-k) - w'x(n-k), with the current weights.
    reciprocals: Array  # Mantissa and exponent of 1 / (gram[k, k] + rho).
    flags: Array


_ADAPTED, _RESTING = range(2)


class _Constants(NamedTuple):
    predictor_fraction: int
    predictor_high: int
    solve_shift: int
    error_shift: int
    error_high: int
    correction_shift: int
    correction_high: int
    scalar_shift: int
    scalar_high: int
    carry_shift: int


@inline
def _refine_predictor(state: _State, divider: Divider, c: _Constants) -> None:
    """One Gauss-Seidel sweep. An inexact predictor costs speed, never stability."""
    b = state.b
    for k in range(1, len(b)):
        residual = multiply_add(dot(state.gram[k], b), divider.least_divisor, b[k])
        mantissa, exponent = state.reciprocals[k, 0], state.reciprocals[k, 1]
        change = rescale_wide(multiply_add(0, residual, mantissa), c.solve_shift + exponent)
        b[k] = -clamp(change - b[k], c.predictor_high)


@inline
def _direction_energy(state: _State, c: _Constants) -> Any:
    total = widen(0)
    for k in range(len(state.b)):
        total = multiply_add(total, dot(state.gram[k], state.b), state.b[k])
    return wide_round(total, 2 * c.predictor_fraction)


@kernel
def _run(
    w: Array,
    state: _State,
    x: Array,
    batch: Batch,
    step: int,
    fir: Fir,
    divider: Divider,
    c: _Constants,
) -> None:
    gram, b, f, errors, reciprocals, flags = state
    taps, order, rho = len(w), len(b) - 1, divider.least_divisor
    for n in range(len(batch.d)):
        oldest, newest = n + order, n + order + taps
        clamped = update_weights(w, x[n : n + taps], f[order], 0, flags[_ADAPTED] != 0, fir)
        slide_gram(gram)
        for k in range(order, 0, -1):
            f[k], errors[k] = f[k - 1], errors[k - 1]
            reciprocals[k, 0], reciprocals[k, 1] = reciprocals[k - 1, 0], reciprocals[k - 1, 1]
        f[0] = 0
        for k in range(order + 1):
            gram[k, 0] = gram[0, k] = gram[0, k] + x[newest] * x[newest - k] - x[oldest] * x[oldest - k]
        reciprocals[0, 0], reciprocals[0, 1] = reciprocal(widen(gram[0, 0] + rho), divider)
        _refine_predictor(state, divider, c)

        exact = truncate_wide(dot(f, gram[0]), c.correction_shift)
        correction = clamp(exact, c.correction_high)
        output = filter_output(w, x[oldest + 1 : newest + 1], correction, fir)
        batch.e[n], batch.y[n], error, overdriven = compare(output, batch.d[n], fir)
        clamped |= overdriven or correction != exact
        errors[0] = rescale(error, c.error_shift)

        flags[_ADAPTED] = not batch.freeze[n] and flags[_RESTING] == 0
        flags[_RESTING] = max(flags[_RESTING] - 1, 0)
        if flags[_ADAPTED]:
            direction_error = clamp(rescale_wide(dot(b, errors), c.predictor_fraction), c.error_high)
            mantissa, exponent = reciprocal(multiply_add(_direction_energy(state, c), rho, 1), divider)
            gain = rescale(step * mantissa, divider.gain_shift)
            exact = rescale(direction_error * gain, c.scalar_shift + exponent)
            scalar = clamp(exact, c.scalar_high)
            clamped |= scalar != exact
            for k in range(order + 1):
                exact = f[k] + rescale_wide(multiply_add(0, scalar, b[k]), c.predictor_fraction)
                f[k] = clamp(exact, c.scalar_high)
                clamped |= f[k] != exact
                change = rescale_wide(multiply_add(0, dot(gram[k], b), -scalar), c.carry_shift)
                errors[k] = clamp(errors[k] + change, c.error_high)
        batch.saturated[n] |= clamped


class Model(FixedRecursion):
    formats: ApdeFormats

    def __init__(self, spec: Spec) -> None:
        super().__init__(spec)
        f, size = self.formats, self.formats.options.order + 1
        self._x = Tail(spec.taps + size - 1, np.int64)
        shapes = (size, size), size, size, size, (size, 2), 2
        self._state = _State(*(np.zeros(shape, np.int64) for shape in shapes))
        self._state.b[0] = f.predictor.code(1)
        self._constants = _Constants(
            predictor_fraction=f.predictor.fraction,
            predictor_high=f.predictor.high,
            solve_shift=f.divisor_fraction + f.mantissa.fraction,
            error_shift=f.sample.fraction - f.past_error.fraction,
            error_high=f.past_error.high,
            correction_shift=f.scalar.fraction + f.divisor_fraction - f.partial.fraction,
            correction_high=f.partial.high,
            scalar_shift=f.past_error.fraction + f.gain.fraction - f.scalar.fraction,
            scalar_high=f.scalar.high,
            carry_shift=f.scalar.fraction + f.divisor_fraction + f.predictor.fraction - f.past_error.fraction,
        )

    def run(self, batch: Batch) -> None:
        constants = self.formats.factor.code(self.step), self.fir, self.divider, self._constants
        _run(self.w, self._state, self._x.extend(batch.x), batch, *constants)

    def land(self, w: Array) -> bool:
        clamped = False
        for k, scalar in enumerate(self._state.f[::-1]):
            leak = bool(k == 0 and self._state.flags[_ADAPTED])
            clamped |= update_weights(w, self._x.values[k : k + len(w)], scalar, 0, leak, self.fir)
        return clamped

    def forget_updates(self) -> None:
        self._state.f[:] = 0
        # An update reaches back `order` input vectors, and those have now been dealt with for good.
        self._state.flags[:] = False, self.formats.options.order
