"""Affine projection with direction error: NLMS on the part of ``x`` that its past does not predict.

The float model is the definition, with ``X`` the ``order`` previous input vectors and ``D`` their ``d``:

    a = (X'X + rho I)^-1 X'x;   phi = x - X a;   w += step phi (d - D a - w'phi) / (phi'phi + rho)

The fixed model never forms ``phi``. It keeps ``w = stored + sum f[k] x(n-k)``, lands only the oldest
term each sample, and gets every inner product from the exact Gram matrix of the input vectors.
"""

from typing import Any, NamedTuple

import numpy as np

from golden.algorithms.base import Array, Recursion, Tail
from golden.algorithms.integer import (
    Fir,
    FixedRecursion,
    Normaliser,
    clamp,
    dot,
    filter_sample,
    reciprocal,
    rescale,
    rescale_wide,
    truncate_wide,
    update_weights,
)
from golden.algorithms.jit import allocating_kernel, inline, kernel
from golden.algorithms.wide import multiply_add, wide_round, widen
from golden.spec import Spec


@inline
def slide_gram(gram: Array) -> None:
    """Age the Gram matrix by one sample, which leaves its first row and column to be renewed."""
    for i in range(len(gram) - 1, 0, -1):
        for j in range(len(gram) - 1, 0, -1):
            gram[i, j] = gram[i - 1, j - 1]


@inline
def solve_predictor(gram: Array, regularization: float, system: Array, a: Array) -> None:
    """Solve for ``a`` by elimination. A vector that adds nothing to the others gets no weight."""
    order = len(a)
    for i in range(order):
        for j in range(order):
            system[i, j] = gram[i + 1, j + 1]
        system[i, i] += regularization
        a[i] = gram[0, i + 1]
    for i in range(order):
        if system[i, i] <= 1e-13 * gram[i + 1, i + 1]:
            system[i, i] = np.inf
        for row in range(i + 1, order):
            ratio = system[row, i] / system[i, i]
            for j in range(i + 1, order):
                system[row, j] -= ratio * system[i, j]
            a[row] -= ratio * a[i]
    for i in range(order - 1, -1, -1):
        for j in range(i + 1, order):
            a[i] -= system[i, j] * a[j]
        a[i] /= system[i, i]


@allocating_kernel
def _run_float(
    w: Array, gram: Array, x: Array, d: Array, freeze: Array, e: Array, y: Array, tuning: tuple[float, ...]
) -> None:
    step, regularization, retention = tuning
    taps, order = len(w), len(gram) - 1
    phi, a, system = np.empty(taps), np.empty(order), np.empty((order, order))
    for n in range(len(e)):
        now = x[n + order : n + order + taps]
        slide_gram(gram)
        for k in range(order + 1):
            past, total = x[n + order - k : n + order - k + taps], 0.0
            for i in range(taps):
                total += now[i] * past[i]
            gram[0, k] = gram[k, 0] = total
        output = 0.0
        for i in range(taps):
            output += w[i] * now[i]
            phi[i] = now[i]
        y[n], e[n] = output, d[n + order] - output
        if freeze[n]:
            continue
        solve_predictor(gram, regularization, system, a)
        error, divisor = d[n + order], regularization
        for k in range(1, order + 1):
            past, weight = x[n + order - k : n + order - k + taps], a[k - 1]
            error -= weight * d[n + order - k]
            for i in range(taps):
                phi[i] -= weight * past[i]
        for i in range(taps):
            error -= w[i] * phi[i]
            divisor += phi[i] * phi[i]
        # Without regularisation, what is left of a perfectly predicted input is rounding noise.
        scalar = step * error / divisor if divisor > 1e-20 * gram[0, 0] else 0.0
        for i in range(taps):
            w[i] = retention * w[i] + scalar * phi[i]


class FloatModel(Recursion):
    def __init__(self, spec: Spec) -> None:
        super().__init__(spec)
        order = spec.order or 1
        self._x, self._d = Tail(spec.taps + order - 1, np.float64), Tail(order, np.float64)
        self._gram = np.zeros((order + 1, order + 1))

    def run(self, x: Array, d: Array, freeze: Array, e: Array, y: Array, saturated: Array) -> None:
        tuning = self.step, self.spec.regularization, 1 - self.spec.leakage
        _run_float(self.w, self._gram, self._x.extend(x), self._d.extend(d), freeze, e, y, tuning)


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
def _refine_predictor(state: _State, normaliser: Normaliser, c: _Constants) -> None:
    """One Gauss-Seidel sweep. An inexact predictor costs speed, never stability."""
    b = state.b
    for k in range(1, len(b)):
        residual = multiply_add(dot(state.gram[k], b), normaliser.least_divisor, b[k])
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
def _run_fixed(
    w: Array,
    state: _State,
    x: Array,
    d: Array,
    freeze: Array,
    e: Array,
    y: Array,
    saturated: Array,
    step: int,
    fir: Fir,
    normaliser: Normaliser,
    c: _Constants,
) -> None:
    gram, b, f, errors, reciprocals, flags = state
    taps, order, rho = len(w), len(b) - 1, normaliser.least_divisor
    for n in range(len(d)):
        oldest, newest = n + order, n + order + taps
        clamped = update_weights(w, x[n : n + taps], f[order], 0, flags[_ADAPTED] != 0, fir)
        slide_gram(gram)
        for k in range(order, 0, -1):
            f[k], errors[k] = f[k - 1], errors[k - 1]
            reciprocals[k, 0], reciprocals[k, 1] = reciprocals[k - 1, 0], reciprocals[k - 1, 1]
        f[0] = 0
        for k in range(order + 1):
            gram[k, 0] = gram[0, k] = gram[0, k] + x[newest] * x[newest - k] - x[oldest] * x[oldest - k]
        reciprocals[0, 0], reciprocals[0, 1] = reciprocal(widen(gram[0, 0] + rho), normaliser)
        _refine_predictor(state, normaliser, c)

        exact = truncate_wide(dot(f, gram[0]), c.correction_shift)
        correction = clamp(exact, c.correction_high)
        e[n], y[n], error, overdriven = filter_sample(w, x[oldest + 1 : newest + 1], correction, d[n], fir)
        clamped |= overdriven or correction != exact
        errors[0] = rescale(error, c.error_shift)

        flags[_ADAPTED] = not freeze[n] and flags[_RESTING] == 0
        flags[_RESTING] = max(flags[_RESTING] - 1, 0)
        if flags[_ADAPTED]:
            direction_error = clamp(rescale_wide(dot(b, errors), c.predictor_fraction), c.error_high)
            mantissa, exponent = reciprocal(multiply_add(_direction_energy(state, c), rho, 1), normaliser)
            gain = rescale(step * mantissa, normaliser.gain_shift)
            exact = rescale(direction_error * gain, c.scalar_shift + exponent)
            scalar = clamp(exact, c.scalar_high)
            clamped |= scalar != exact
            for k in range(order + 1):
                exact = f[k] + rescale_wide(multiply_add(0, scalar, b[k]), c.predictor_fraction)
                f[k] = clamp(exact, c.scalar_high)
                clamped |= f[k] != exact
                change = rescale_wide(multiply_add(0, dot(gram[k], b), -scalar), c.carry_shift)
                errors[k] = clamp(errors[k] + change, c.error_high)
        saturated[n] |= clamped


class FixedModel(FixedRecursion):
    def __init__(self, spec: Spec) -> None:
        super().__init__(spec)
        f, size = self.formats, (spec.order or 1) + 1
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

    def run(self, x: Array, d: Array, freeze: Array, e: Array, y: Array, saturated: Array) -> None:
        constants = self.formats.factor.code(self.step), self.fir, self.normaliser, self._constants
        _run_fixed(self.w, self._state, self._x.extend(x), d, freeze, e, y, saturated, *constants)

    def land(self, w: Array) -> bool:
        clamped = False
        for k, scalar in enumerate(self._state.f[::-1]):
            leak = bool(k == 0 and self._state.flags[_ADAPTED])
            clamped |= update_weights(w, self._x.values[k : k + len(w)], scalar, 0, leak, self.fir)
        return clamped

    def forget_updates(self) -> None:
        self._state.f[:] = 0
        # An update reaches back `order` input vectors, and those have now been dealt with for good.
        self._state.flags[:] = False, self.spec.order
