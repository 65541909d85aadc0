"""RLS and clipped RLS, where ``g`` is the input or its clip.

    u = Q g;   w += gain u e / (1 + g'u);   Q = (Q - u u' / (1 + g'u)) / forgetting

``Q`` is the textbook ``P / forgetting``: in this form the forgetting factor appears once. Two guards
keep it bounded. Forgetting pauses while a diagonal element is at ``p_limit`` or above, and ``Q`` starts
again from its first value if it shows that it is no longer positive definite.
"""

from typing import Any, NamedTuple

import numpy as np

from golden.algorithms.base import Array, Recursion, Tail
from golden.algorithms.conditioning import Clipper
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
    update_weights,
)
from golden.algorithms.jit import inline, kernel
from golden.algorithms.wide import multiply_add, narrow, widen
from golden.factors import ceil_log2
from golden.spec import Spec

_STATE = np.dtype(
    [
        ("restart", np.bool_),
        ("adapted", np.bool_),
        ("forgets", np.bool_),
        ("landed", np.bool_),
        ("scalar", np.int64),
        ("exponent", np.int64),
        ("mantissa", np.int64),
        ("restarts", np.int64),
    ]
)
"""What a sample leaves for the next one, which downdates Q in the same sweep that uses it."""


class _Member(Recursion):
    def __init__(self, spec: Spec) -> None:
        super().__init__(spec)
        self._clip = Clipper(spec, self.dtype)
        self._x, self._g = Tail(spec.taps - 1, self.dtype), Tail(spec.taps - 1, self.dtype)
        self.q: Array = np.zeros((spec.taps, spec.taps), self.dtype)
        # Room for u, and the direction v that is made from it.
        self._vectors: Array = np.zeros((2, spec.taps), self.dtype)
        self._state = np.zeros(1, _STATE)
        self._state["restart"] = True

    @property
    def restarts(self) -> int:
        """How often Q has had to start again."""
        return int(self._state["restarts"][0])

    def _inputs(self, x: Array, threshold: float) -> tuple[Array, Array]:
        return self._x.extend(x), self._g.extend(self._clip(x, threshold))


@inline
def _start_again(q: Array, diagonal: float) -> None:
    q[:] = 0
    for i in range(len(q)):
        q[i, i] = diagonal


@kernel
def _run_float(
    w: Array,
    q: Array,
    vectors: Array,
    states: Array,
    inputs: tuple[Array, Array],
    d: Array,
    freeze: Array,
    e: Array,
    y: Array,
    tuning: tuple[float, float, float, float, float],
) -> None:
    gain, inflation, first, limit, retention = tuning
    taps, state, u, v = len(w), states[0], vectors[0], vectors[1]
    for n in range(len(d)):
        x, g = inputs[0][n : n + taps], inputs[1][n : n + taps]
        output = 0.0
        for i in range(taps):
            output += w[i] * x[i]
        y[n], e[n] = output, d[n] - output
        if freeze[n]:
            continue
        if state.restart:
            _start_again(q, first)
        growth = 1 + inflation if state.forgets else 1.0
        power = largest = 0.0
        for i in range(taps):
            total, v_i = 0.0, v[i]
            for j in range(taps):
                q[i, j] = element = (q[i, j] - v_i * v[j]) * growth
                total += element * g[j]
            u[i] = total
            power += total * g[i]
            largest = max(largest, q[i, i])
        state.restart = power < 0
        state.restarts += state.restart
        state.forgets = largest < limit and not state.restart
        # The downdate is the square of one vector, so it is symmetric to the last bit.
        root = 0.0 if state.restart else 1 / np.sqrt(1 + power)
        for i in range(taps):
            v[i] = u[i] * root
            w[i] = retention * w[i] + gain * e[n] * root * v[i]


class FloatModel(_Member):
    def run(self, x: Array, d: Array, freeze: Array, e: Array, y: Array, saturated: Array) -> None:
        spec = self.spec
        first = (1 + spec.inflation) / (spec.regularization or 1.0)
        tuning = self.step, self.inflation, first, spec.p_limit, 1 - spec.leakage
        inputs = self._inputs(x, self.threshold)
        _run_float(self.w, self.q, self._vectors, self._state, inputs, d, freeze, e, y, tuning)


class _Constants(NamedTuple):
    first_p: int
    p_limit: int
    p_high: int
    downdate_shift: int
    inflation_shift: int
    product_shift: int
    direction_shift: int
    direction_high: int
    scalar_shift: int
    wide_update: bool
    wide_sum: bool


@inline
def _narrow_dot(a: Array, b: Array) -> Any:
    """As ``dot``, for a sum that fits 64 bits and so vectorises."""
    total = 0
    for i in range(len(a)):
        total += a[i] * b[i]
    return widen(total)


@inline
def _downdate(q: Array, v: Array, mantissa: int, inflation: int, c: _Constants) -> bool:
    """Return whether an element left its format."""
    outside = 0
    down, up = c.downdate_shift, c.inflation_shift
    for i in range(len(v)):
        row, scaled = q[i], v[i] * mantissa
        if c.wide_update:
            for j in range(len(v)):
                element = row[j] - rescale_wide(multiply_add(0, scaled, v[j]), down)
                row[j] = element + rescale_wide(multiply_add(0, element, inflation), up)
        else:
            for j in range(len(v)):
                element = row[j] - ((scaled * v[j] + (1 << down - 1)) >> down)
                row[j] = element + ((element * inflation + (1 << up - 1)) >> up)
        for j in range(len(v)):
            outside |= row[j] ^ (row[j] >> 63)
    return outside > c.p_high


@kernel
def _run_fixed(
    w: Array,
    q: Array,
    vectors: Array,
    states: Array,
    inputs: tuple[Array, Array],
    d: Array,
    freeze: Array,
    e: Array,
    y: Array,
    saturated: Array,
    tuning: tuple[int, int],
    fir: Fir,
    normaliser: Normaliser,
    c: _Constants,
) -> None:
    gain, inflation = tuning
    taps, state, u, v = len(w), states[0], vectors[0], vectors[1]
    for n in range(len(d)):
        x, g = inputs[0][n : n + taps], inputs[1][n : n + taps]
        clamped = broken = False
        if state.adapted and not state.landed:
            clamped = update_weights(w, v, state.scalar, state.exponent, True, fir)
        e[n], y[n], error, overdriven = filter_sample(w, x, 0, d[n], fir)
        saturated[n] |= clamped or overdriven
        if state.restart:
            _start_again(q, c.first_p)
        elif state.adapted:
            broken = _downdate(q, v, state.mantissa, inflation if state.forgets else 0, c)
        largest = 0
        for i in range(taps):
            u[i] = rescale_wide(dot(q[i], g) if c.wide_sum else _narrow_dot(q[i], g), c.product_shift)
            broken |= q[i, i] < 0
            largest = max(largest, q[i, i])
        power = dot(u, g)
        state.restart = broken or (narrow(power) < 0 and not freeze[n])
        state.restarts += state.restart
        state.adapted, state.landed = not (freeze[n] or state.restart), False
        state.forgets = largest < c.p_limit
        if state.adapted:
            mantissa, exponent = reciprocal(multiply_add(power, normaliser.least_divisor, 1), normaliser)
            # Half of the exponent goes into the direction, which bounds it by the root of Q's diagonal.
            for i in range(taps):
                v[i] = clamp(rescale(u[i], c.direction_shift + (exponent + 1) // 2), c.direction_high)
            state.mantissa, state.exponent = mantissa << (exponent & 1), exponent // 2
            state.scalar = rescale(error * rescale(gain * mantissa, normaliser.gain_shift), c.scalar_shift)


class FixedModel(_Member, FixedRecursion):
    def __init__(self, spec: Spec) -> None:
        super().__init__(spec)
        f = self.formats
        downdate_shift = 2 * f.direction.fraction + f.mantissa.fraction - f.p.fraction
        self._constants = _Constants(
            first_p=f.p.code(f.first_p),
            p_limit=f.p.code(spec.p_limit or 1.0),
            p_high=f.p.high,
            downdate_shift=downdate_shift,
            inflation_shift=f.inflation.fraction,
            product_shift=f.p.fraction + f.regressor.fraction - f.p_product.fraction,
            direction_shift=f.p_product.fraction - f.direction.fraction,
            direction_high=f.direction.high,
            scalar_shift=f.sample.fraction + f.gain.fraction - f.scalar.fraction,
            wide_update=f.direction.width > 23 or f.p.width > 44 or downdate_shift < 1,
            wide_sum=f.p.width + f.regressor.width + ceil_log2(spec.taps) > 64,
        )

    def run(self, x: Array, d: Array, freeze: Array, e: Array, y: Array, saturated: Array) -> None:
        f = self.formats
        state = self.w, self.q, self._vectors, self._state
        inputs = self._inputs(x, f.threshold_code(self.threshold))
        tuning = f.factor.code(self.step), f.inflation.code(self.inflation)
        _run_fixed(
            *state, inputs, d, freeze, e, y, saturated, tuning, self.fir, self.normaliser, self._constants
        )

    def land(self, w: Array) -> bool:
        state = self._state[0]
        if state["landed"] or not state["adapted"]:
            return False
        return update_weights(w, self._vectors[1], state["scalar"], state["exponent"], True, self.fir)

    def forget_updates(self) -> None:
        self._state["landed"] = True
