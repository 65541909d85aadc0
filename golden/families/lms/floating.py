"""The LMS family in double precision."""

from typing import NamedTuple

import numpy as np

from golden.arrays import Array
from golden.families.lms.history import History, LmsRecursion, window
from golden.families.lms.options import GAP_LIMIT, EqualiserOptions
from golden.kernels.jit import inline, kernel
from golden.kernels.numbers import Number, partwise, sign
from golden.kernels.records import Batch, Mode
from golden.spec import Spec


class _Settings(NamedTuple):
    step: float
    regularization: float
    retention: float
    normalised: bool
    signed_error: bool


class _Equaliser(NamedTuple):
    points: Array
    thresholds: Array
    modulus: float
    gap_scale: float
    gap_limit: float

    @classmethod
    def of(cls, spec: Spec) -> _Equaliser:
        options = EqualiserOptions.of(spec)
        tables = np.array(options.points), np.array(options.thresholds)
        return cls(*tables, options.modulus, 2.0**options.gap_exponent, float(GAP_LIMIT))


@partwise
def _nearest_point(y: Number, equaliser: _Equaliser) -> Number:
    index = 0
    for threshold in equaliser.thresholds:
        index += y >= threshold
    return equaliser.points[index]


@partwise
def _blind_error(y: Number, equaliser: _Equaliser) -> Number:
    gap = (equaliser.modulus - y * y) * equaliser.gap_scale
    return y * min(max(gap, -equaliser.gap_limit), equaliser.gap_limit)


@inline
def _errors(y: Number, d: Number, mode: int, equaliser: _Equaliser | None) -> tuple[Number, Number]:
    """Return ``e``, and the error to adapt on."""
    if equaliser is None:
        return d - y, d - y
    e = (d if mode == Mode.TRAIN else _nearest_point(y, equaliser)) - y
    return e, _blind_error(y, equaliser) if mode == Mode.BLIND else e


@inline
def _look_ahead(correlations: Array, history: History, now: int, taps: int) -> Number:
    """Return what the updates in flight will add to the output of sample ``now``."""
    x, g, correction = history.x, history.g, 0.0
    oldest, newest = now - 1, now - 1 + taps
    for k in range(1, len(correlations)):
        correlations[k] += g[newest - k] * x[newest] - g[oldest - k] * x[oldest]
        correction += history.scalars[now - k] * correlations[k]
    return correction


@kernel
def _run(
    w: Array,
    correlations: Array,
    history: History,
    batch: Batch,
    settings: _Settings,
    equaliser: _Equaliser | None,
) -> None:
    taps, phase = len(w), history.phase
    for n in range(len(batch.d)):
        now, last = n + history.past, n + history.block - 1
        x, g = history.x[window(history, now, taps)], history.g[window(history, now, taps)]

        # The beat of samples n to last lands. The last one's update shares the loop of the filter.
        lands = phase == 0 and history.adapts[last]
        keep = settings.retention if lands else 1.0
        for sample in range(n, last if lands else n):
            scalar, landing = history.scalars[sample], history.g[window(history, sample, taps)]
            for i in range(taps):
                w[i] = keep * w[i] + scalar * landing[i]
            keep = 1.0
        scalar = history.scalars[last] if lands else 0.0
        landing = history.g[window(history, last, taps)]
        output = energy = 0.0
        for i in range(taps):
            w[i] = weight = keep * w[i] + scalar * landing[i]
            output += weight * x[i]
            energy += (g[i] * x[i]).real
        phase = phase + 1 if phase + 1 < history.block else 0

        batch.y[n] = y = output + _look_ahead(correlations, history, now, taps)
        batch.e[n], error = _errors(y, batch.d[n], batch.modes[n], equaliser)
        if history.adapts[now]:
            step = settings.step
            if settings.normalised:
                divisor = energy + settings.regularization
                step = step / divisor if divisor > 0 else 0.0
            history.scalars[now] = step * (sign(error) if settings.signed_error else error)


class Model(LmsRecursion):
    def __init__(self, spec: Spec) -> None:
        super().__init__(spec)
        self._retention = 1 - spec.leakage
        self._equaliser = _Equaliser.of(spec) if spec.constellation else None

    def run(self, batch: Batch) -> None:
        options = self.options
        settings = _Settings(
            self.step, options.regularization, self._retention, options.normalised, options.signed_error
        )
        _run(
            self.w, self.correlations, self.remember(batch, self.threshold), batch, settings, self._equaliser
        )

    def land(self, w: Array) -> bool:
        for history, start, stop in self.in_flight():
            w *= self._retention
            for sample in range(start, stop):
                w += history.scalars[sample] * history.g[window(history, sample, len(w))]
        return False
