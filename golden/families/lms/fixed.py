"""The LMS family with the bits of the hardware."""

from typing import NamedTuple

import numpy as np

from golden.arrays import Array
from golden.families.lms.decisions import Equaliser, error_stage
from golden.families.lms.formats import LookAheadFormats, NormalisedLmsFormats
from golden.families.lms.history import History, LmsRecursion, window
from golden.families.lms.options import LmsOptions
from golden.families.recursion import FixedRecursion
from golden.formats import Formats
from golden.kernels.integer import clamp, filter_output, reciprocal, rescale, truncate_wide, update_weights
from golden.kernels.jit import inline, kernel
from golden.kernels.numbers import Number, sign
from golden.kernels.records import Batch, Divider, Fir
from golden.kernels.wide import LIMIT, multiply_add, widen
from golden.spec import Spec


class _Scaling(NamedTuple):
    """How the error becomes the scalar."""

    normalised: bool
    signed_error: bool
    ternary: bool
    shift: int
    high: int

    @classmethod
    def of(cls, f: Formats, options: LmsOptions) -> _Scaling:
        gain, high = f.factor, LIMIT
        if isinstance(f, NormalisedLmsFormats):
            gain, high = f.gain, f.scalar.high if f.clamps_scalar else LIMIT
        error_fraction = 0 if options.signed_error else f.sample.fraction
        shift = error_fraction + gain.fraction - f.scalar.fraction
        return cls(options.normalised, options.signed_error, options.direction.ternary, shift, high)


class _LookAhead(NamedTuple):
    correlation_shift: int = 0
    correlation_high: int = 0
    correction_shift: int = 0

    @classmethod
    def of(cls, f: Formats) -> _LookAhead:
        if not isinstance(f, LookAheadFormats):
            return cls()
        return cls(
            correlation_shift=f.regressor.fraction + f.sample.fraction - f.correlation.fraction,
            correlation_high=f.correlation.high,
            correction_shift=f.scalar.fraction + f.correlation.fraction - f.partial.fraction,
        )


@kernel
def _land(w: Array, sums: Array, history: History, start: int, stop: int, fir: Fir) -> bool:
    """Apply the updates of one beat, summed exactly and rounded once. Return whether a weight clamped."""
    taps = len(w)
    direction = history.g[window(history, start, taps)]
    if stop == start + 1:
        return update_weights(w, direction, history.scalars[start], history.exponents[start], True, fir)
    for i in range(taps):
        sums[i] = 0
    for sample in range(start, stop):
        scalar, direction = history.scalars[sample], history.g[window(history, sample, taps)]
        for i in range(taps):
            sums[i] += scalar * direction[i]
    return update_weights(w, sums, 1, 0, True, fir)


@inline
def _look_ahead(
    correlations: Array, history: History, now: int, taps: int, ahead: _LookAhead
) -> tuple[Number, bool]:
    """Return what the updates in flight will add to the output, and whether a correlation clamped."""
    x, g, correction, clamped = history.x, history.g, 0, False
    oldest, newest = now - 1, now - 1 + taps
    for k in range(1, len(correlations)):
        correlations[k] += g[newest - k] * x[newest] - g[oldest - k] * x[oldest]
        exact = rescale(correlations[k], ahead.correlation_shift)
        correlation = clamp(exact, ahead.correlation_high)
        clamped |= correlation != exact
        term = multiply_add(0, history.scalars[now - k], correlation)
        correction += truncate_wide(term, ahead.correction_shift)
    return correction, clamped


@inline
def _energy_change(history: History, now: int, taps: int) -> int:
    """Return how ``g'x`` changes as sample ``now`` enters the window."""
    x, g, change = history.x, history.g, 0
    for leaving in range((now - 1) * history.inputs, now * history.inputs):
        change += (g[leaving + taps] * x[leaving + taps] - g[leaving] * x[leaving]).real
    return change


@inline
def _scalar(error: Number, energy: int, step: int, scaling: _Scaling, divider: Divider) -> tuple[Number, int]:
    """Return the scalar, and the exponent that is still to be applied to its products."""
    gain, exponent = step, 0
    if scaling.normalised:
        mantissa, exponent = reciprocal(widen(energy + divider.least_divisor), divider)
        gain = rescale(step * mantissa, divider.gain_shift)
    product = gain * (sign(error) if scaling.signed_error else error)
    if scaling.ternary:
        return clamp(rescale(product, scaling.shift + exponent), scaling.high), 0
    return rescale(product, scaling.shift), exponent


class _State(NamedTuple):
    w: Array
    correlations: Array
    energy: Array
    sums: Array
    """Room for the summed updates of a beat."""


@kernel
def _run(
    state: _State,
    history: History,
    batch: Batch,
    step: int,
    fir: Fir,
    scaling: _Scaling,
    divider: Divider,
    ahead: _LookAhead,
    equaliser: Equaliser | None,
) -> None:
    w, taps, phase = state.w, len(state.w), history.phase
    for n in range(len(batch.d)):
        now, weight_clamped = n + history.past, False
        if phase == 0 and history.adapts[n + history.block - 1]:
            weight_clamped = _land(w, state.sums, history, n, n + history.block, fir)
        phase = phase + 1 if phase + 1 < history.block else 0

        correction, correction_clamped = _look_ahead(state.correlations, history, now, taps, ahead)
        output = filter_output(w, history.x[window(history, now, taps)], correction, fir)
        e, y, error, overdriven = error_stage(output, batch.d[n], batch.modes[n], equaliser, fir)
        batch.e[n], batch.y[n] = e, y
        batch.saturated[n] |= weight_clamped or correction_clamped or overdriven

        if scaling.normalised:
            state.energy[0] += _energy_change(history, now, taps)
        if history.adapts[now]:
            scalar, exponent = _scalar(error, state.energy[0], step, scaling, divider)
            history.scalars[now], history.exponents[now] = scalar, exponent


class Model(LmsRecursion, FixedRecursion):
    def __init__(self, spec: Spec) -> None:
        super().__init__(spec)
        f = self.formats
        self._energy, self._sums = np.zeros(1, np.int64), np.zeros_like(self.w)
        equaliser = Equaliser.of(f) if spec.constellation else None
        self._constants = self.fir, _Scaling.of(f, self.options), self.divider, _LookAhead.of(f), equaliser

    def run(self, batch: Batch) -> None:
        state = _State(self.w, self.correlations, self._energy, self._sums)
        history = self.remember(batch, self.formats.threshold_code(self.threshold))
        _run(state, history, batch, self.formats.factor.code(self.step), *self._constants)

    def land(self, w: Array) -> bool:
        clamps = [_land(w, self._sums, *beat, self.fir) for beat in self.in_flight()]
        return any(clamps)
