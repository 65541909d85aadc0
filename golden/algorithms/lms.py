"""The LMS family: ``w += s g``.

``g`` is the input, its clip or its sign, and ``s`` the scaled, signed or normalised error. The update
of sample ``n`` lands just before sample ``n + 1 + lag`` is filtered. With look-ahead, the output is
corrected for the updates still in flight by ``sum s(n-k) g(n-k)'x(n)``.
"""

from typing import NamedTuple

import numpy as np

from golden.algorithms.base import Array, Recursion, Tail
from golden.algorithms.conditioning import Clipper
from golden.algorithms.integer import (
    Fir,
    FixedRecursion,
    Normaliser,
    clamp,
    filter_sample,
    reciprocal,
    rescale,
    truncate_wide,
    update_weights,
)
from golden.algorithms.jit import kernel
from golden.algorithms.wide import multiply_add, widen
from golden.spec import Spec


class _Signals(NamedTuple):
    """A block behind its past. ``x`` and ``g`` start ``taps + lag`` samples early, the rest ``lag + 1``."""

    x: Array
    g: Array
    scalar: Array
    exponent: Array
    adapts: Array


class _Member(Recursion):
    """The state that both arithmetics keep."""

    def __init__(self, spec: Spec) -> None:
        super().__init__(spec)
        self._clip = Clipper(spec, self.dtype)
        self._x, self._g = Tail(spec.taps + spec.lag, self.dtype), Tail(spec.taps + spec.lag, self.dtype)
        self._scalar, self._exponent = Tail(spec.lag + 1, self.dtype), Tail(spec.lag + 1, np.int64)
        self._adapts = Tail(spec.lag + 1, np.bool_)
        # Element k is g(n-k)'x(n).
        self._correlations: Array = np.zeros(spec.lookahead + 1, self.dtype)

    def _signals(self, x: Array, freeze: Array, threshold: float) -> _Signals:
        return _Signals(
            self._x.extend(x),
            self._g.extend(self._clip(x, threshold)),
            self._scalar.grow(len(x)),
            self._exponent.grow(len(x)),
            self._adapts.extend(~freeze),
        )

    def forget_updates(self) -> None:
        self._scalar.values[:] = 0
        self._adapts.values[:] = False


@kernel
def _run_float(
    w: Array,
    correlations: Array,
    signals: _Signals,
    d: Array,
    e: Array,
    y: Array,
    step: float,
    regularization: float,
    retention: float,
    normalised: bool,
    signed_error: bool,
) -> None:
    taps, lag = len(w), len(signals.x) - len(d) - len(w)
    for n in range(len(d)):
        x = signals.x[n + lag + 1 : n + lag + 1 + taps]
        g = signals.g[n + lag + 1 : n + lag + 1 + taps]
        landing = signals.g[n : n + taps]
        scalar, keep = signals.scalar[n], retention if signals.adapts[n] else 1.0
        output = energy = 0.0
        for i in range(taps):
            w[i] = weight = keep * w[i] + scalar * landing[i]
            output += weight * x[i]
            energy += g[i] * x[i]
        for k in range(1, len(correlations)):
            oldest = n + lag
            correlations[k] += (
                signals.g[oldest + taps - k] * x[-1] - signals.g[oldest - k] * signals.x[oldest]
            )
            output += signals.scalar[n + lag + 1 - k] * correlations[k]
        y[n], e[n] = output, d[n] - output
        if signals.adapts[n + lag + 1]:
            scalar = step * (np.sign(e[n]) if signed_error else e[n])
            if normalised:
                scalar = scalar / (energy + regularization) if energy + regularization > 0 else 0.0
            signals.scalar[n + lag + 1] = scalar


class FloatModel(_Member):
    def run(self, x: Array, d: Array, freeze: Array, e: Array, y: Array, saturated: Array) -> None:
        spec = self.spec
        signals = self._signals(x, freeze, self.threshold)
        tuning = self.step, spec.regularization or 0.0, 1 - spec.leakage
        form = spec.kind.normalised, spec.kind.signed_error
        _run_float(self.w, self._correlations, signals, d, e, y, *tuning, *form)

    def land(self, w: Array) -> bool:
        for k in np.flatnonzero(self._adapts.values):
            w[:] = (1 - self.spec.leakage) * w + self._scalar.values[k] * self._g.values[k : k + len(w)]
        return False


class _Constants(NamedTuple):
    scalar_shift: int
    correlation_shift: int
    correlation_high: int
    correction_shift: int
    normalised: bool
    signed_error: bool
    ternary: bool


@kernel
def _run_fixed(
    w: Array,
    correlations: Array,
    signals: _Signals,
    d: Array,
    e: Array,
    y: Array,
    saturated: Array,
    step: int,
    fir: Fir,
    normaliser: Normaliser,
    c: _Constants,
) -> None:
    x, g = signals.x, signals.g
    taps, lag = len(w), len(x) - len(d) - len(w)
    for n in range(len(d)):
        oldest, newest, now = n + lag, n + lag + taps, n + lag + 1
        clamped = False
        if signals.adapts[n]:
            clamped = update_weights(w, g[n : n + taps], signals.scalar[n], signals.exponent[n], True, fir)
        correlations[0] += g[newest] * x[newest] - g[oldest] * x[oldest]
        correction = 0
        for k in range(1, len(correlations)):
            correlations[k] += g[newest - k] * x[newest] - g[oldest - k] * x[oldest]
            exact = rescale(correlations[k], c.correlation_shift)
            correlation = clamp(exact, c.correlation_high)
            clamped |= correlation != exact
            correction += truncate_wide(
                multiply_add(0, signals.scalar[now - k], correlation), c.correction_shift
            )
        e[n], y[n], error, overdriven = filter_sample(w, x[now : now + taps], correction, d[n], fir)
        saturated[n] |= clamped or overdriven
        if not signals.adapts[now]:
            continue
        gain, exponent = step, 0
        if c.normalised:
            mantissa, exponent = reciprocal(widen(correlations[0] + normaliser.least_divisor), normaliser)
            gain = rescale(step * mantissa, normaliser.gain_shift)
        product = gain * (np.sign(error) if c.signed_error else error)
        if c.ternary:
            signals.scalar[now] = rescale(product, c.scalar_shift + exponent)
        else:
            signals.scalar[now], signals.exponent[now] = rescale(product, c.scalar_shift), exponent


class FixedModel(_Member, FixedRecursion):
    def __init__(self, spec: Spec) -> None:
        super().__init__(spec)
        f, kind = self.formats, spec.kind
        error_fraction = 0 if kind.signed_error else f.sample.fraction
        gain = f.gain if kind.normalised else f.factor
        correlation = f.correlation if spec.lookahead else f.sample
        self._constants = _Constants(
            scalar_shift=error_fraction + gain.fraction - f.scalar.fraction,
            correlation_shift=f.regressor.fraction + f.sample.fraction - correlation.fraction,
            correlation_high=correlation.high,
            correction_shift=f.scalar.fraction + correlation.fraction - f.partial.fraction,
            normalised=kind.normalised,
            signed_error=kind.signed_error,
            ternary=kind.ternary,
        )

    def run(self, x: Array, d: Array, freeze: Array, e: Array, y: Array, saturated: Array) -> None:
        signals = self._signals(x, freeze, self.formats.threshold_code(self.threshold))
        constants = self.formats.factor.code(self.step), self.fir, self.normaliser, self._constants
        _run_fixed(self.w, self._correlations, signals, d, e, y, saturated, *constants)

    def land(self, w: Array) -> bool:
        g, scalars, exponents, clamped = self._g.values, self._scalar.values, self._exponent.values, False
        for k in np.flatnonzero(self._adapts.values):
            clamped |= update_weights(w, g[k : k + len(w)], scalars[k], exponents[k], True, self.fir)
        return clamped
