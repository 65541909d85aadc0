"""The RLS forms with the bits of the hardware."""

from typing import NamedTuple

import numpy as np

from golden.arrays import Array
from golden.families.recursion import FixedRecursion
from golden.families.rls.formats import RlsFormats
from golden.families.rls.state import RlsRecursion, State, make_hermitian, start_again
from golden.kernels.integer import (
    clamp,
    compare,
    dot,
    filter_output,
    reciprocal,
    rescale,
    rescale_wide,
    round_off,
    update_weights,
)
from golden.kernels.jit import inline, kernel
from golden.kernels.numbers import Number, conjugate
from golden.kernels.records import Batch, Divider, Fir
from golden.kernels.wide import multiply_add, narrow, widen
from golden.spec import Spec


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

    @classmethod
    def of(cls, f: RlsFormats) -> _Constants:
        downdate_shift = 2 * f.direction.fraction + f.mantissa.fraction - f.p.fraction
        return cls(
            first_p=f.p.code(f.first_p),
            p_limit=f.p.code(f.options.p_limit),
            p_high=f.p.high,
            downdate_shift=downdate_shift,
            inflation_shift=f.inflation.fraction,
            product_shift=f.p.fraction + f.regressor.fraction - f.p_product.fraction,
            direction_shift=f.p_product.fraction - f.direction.fraction,
            direction_high=f.direction.high,
            scalar_shift=f.sample.fraction + f.gain.fraction - f.scalar.fraction,
            wide_update=f.direction.width > 23 or f.p.width > 44 or downdate_shift < 1,
            wide_sum=f.p.width + f.regressor.width + f.sum_bits > 64,
        )


@inline
def _narrow_dot(a: Array, b: Array) -> Number:
    """As ``dot``, for a sum that fits 64 bits and so vectorises."""
    total = 0
    for i in range(len(a)):
        total += a[i] * b[i]
    return widen(total)


@inline
def _downdate(q: Array, v: Array, mantissa: int, inflation: int, c: _Constants) -> bool:
    """Take ``mantissa v v'`` from Q and inflate it. Return whether an element left its format."""
    down, up = c.downdate_shift, c.inflation_shift
    for i in range(len(v)):
        row, scaled = q[i], v[i] * mantissa
        if c.wide_update:
            for j in range(len(v)):
                element = row[j] - rescale_wide(multiply_add(0, scaled, conjugate(v[j])), down)
                row[j] = element + rescale_wide(multiply_add(0, element, inflation), up)
        else:
            for j in range(len(v)):
                element = row[j] - round_off(scaled * conjugate(v[j]), down)
                row[j] = element + round_off(element * inflation, up)
    make_hermitian(q)
    outside = False
    for i in range(len(v)):
        row = q[i]
        for j in range(len(v)):
            outside |= clamp(row[j], c.p_high) != row[j]
    return outside


@inline
def _power(g: Array, u: Array) -> Number:
    """Return the real part of ``g'u``, as a wide integer."""
    total = widen(0)
    for i in range(len(g)):
        total = multiply_add(total, conjugate(g[i]), u[i]).real
    return total


@kernel
def _land(w: Array, v: Array, scalar: Array, exponent: int, fir: Fir) -> bool:
    return update_weights(w, v, scalar[0], exponent, True, fir)


@kernel
def _run(
    state: State,
    scalar: Array,
    batch: Batch,
    gain: int,
    inflation: int,
    fir: Fir,
    divider: Divider,
    c: _Constants,
) -> None:
    w, q, u, v, carried = state.w, state.q, state.u, state.v, state.carried[0]
    taps = len(w)
    for n in range(len(batch.d)):
        start, frozen = n * state.inputs, batch.freeze[n]
        x, g = state.x[start : start + taps], state.g[start : start + taps]
        clamped = broken = False
        if carried.adapted and not carried.landed:
            clamped = _land(w, v, scalar, carried.exponent, fir)
        batch.e[n], batch.y[n], error, overdriven = compare(filter_output(w, x, 0, fir), batch.d[n], fir)
        batch.saturated[n] |= clamped or overdriven

        if carried.restart:
            start_again(q, c.first_p)
        elif carried.adapted:
            broken = _downdate(q, v, carried.mantissa, inflation if carried.forgets else 0, c)
        largest = 0
        for i in range(taps):
            u[i] = rescale_wide(dot(q[i], g) if c.wide_sum else _narrow_dot(q[i], g), c.product_shift)
            broken |= q[i, i].real < 0
            largest = max(largest, q[i, i].real)
        power = _power(g, u)
        carried.restart = broken or (narrow(power) < 0 and not frozen)
        carried.restarts += carried.restart
        carried.adapted, carried.landed = not (frozen or carried.restart), False
        carried.forgets = largest < c.p_limit

        if carried.adapted:
            mantissa, exponent = reciprocal(multiply_add(power, divider.least_divisor, 1), divider)
            # Half of the exponent goes into the direction, which bounds it by the root of Q's diagonal.
            for i in range(taps):
                v[i] = clamp(rescale(u[i], c.direction_shift + (exponent + 1) // 2), c.direction_high)
            carried.mantissa, carried.exponent = mantissa << (exponent & 1), exponent // 2
            scalar[0] = rescale(error * rescale(gain * mantissa, divider.gain_shift), c.scalar_shift)


class Model(RlsRecursion, FixedRecursion):
    formats: RlsFormats

    def __init__(self, spec: Spec) -> None:
        super().__init__(spec)
        self._scalar = np.zeros(1, self.dtype)
        self._constants = _Constants.of(self.formats)

    def run(self, batch: Batch) -> None:
        f = self.formats
        state = self.remember(batch, f.threshold_code(self.threshold))
        gain, inflation = f.factor.code(self.step), f.inflation.code(self.inflation)
        _run(state, self._scalar, batch, gain, inflation, self.fir, self.divider, self._constants)

    def land(self, w: Array) -> bool:
        carried = self.carried[0]
        if carried["landed"] or not carried["adapted"]:
            return False
        return _land(w, self.v, self._scalar, carried["exponent"], self.fir)

    def forget_updates(self) -> None:
        self.carried["landed"] = True
