"""The three moments through which an update direction enters every white-input formula. All derived."""

import math
from typing import NamedTuple

import numpy as np

from golden.spec import Spec
from golden.theory import clipper
from golden.theory.conditions import Values


class Moments(NamedTuple):
    """For ``w += step g e``: ``pull = E[g_i x_i]``, ``size = E[g_i^2]`` and ``spread = E[|g|^2 x_i^2]``."""

    taps: int
    input_rms: Values
    pull: Values
    size: Values
    spread: Values

    def scaled(self, factor: Values) -> "Moments":
        """Return the moments of ``factor g``."""
        return self._replace(
            pull=self.pull * factor, size=self.size * factor**2, spread=self.spread * factor**2
        )

    def thinned(self, share: Values) -> "Moments":
        """Return the moments when only this share of the update's energy is applied."""
        return self._replace(pull=self.pull * share, size=self.size * share, spread=self.spread * share)


def plain(taps: int, input_rms: Values) -> Moments:
    """LMS: g = x. Sequential and periodic updates are ``plain(...).thinned(1 / stride)``."""
    power = input_rms**2
    return Moments(taps, input_rms, power, power, (taps + 2) * power**2)


def clipped(taps: int, input_rms: Values, delta: Values = clipper.BEST_DELTA) -> Moments:
    """Clipped LMS: g = clip(x). ``delta = 0`` is the signed regressor."""
    share = clipper.active_share(delta)
    spread = input_rms**2 * ((taps - 1) * share + clipper.active_power(delta))
    return Moments(taps, input_rms, clipper.correlation(delta) * input_rms, share, spread)


def normalised(taps: int, input_rms: Values, regularization: Values = 0.0) -> Moments:
    """NLMS: g = x / (x'x + regularization). Without regularisation it needs three taps or more."""
    # Average over the chi-square law of x'x, on a logarithmic grid that also resolves its lower tail.
    reach = 12 / math.sqrt(taps)
    log_ratio = np.linspace(-reach - 90 / taps, min(reach, 5), 400)
    weights = np.exp(taps / 2 * (log_ratio - np.expm1(log_ratio)))
    weights /= taps * weights.sum()
    energy = np.multiply.outer(taps * input_rms**2, np.exp(log_ratio))
    kept = energy / (energy + np.expand_dims(regularization, -1))
    return Moments(taps, input_rms, kept @ weights, kept**2 / energy @ weights, kept**2 @ weights)


def normalised_clipped(
    taps: int, input_rms: Values, delta: Values = clipper.BEST_DELTA, regularization: Values = 0.0
) -> Moments:
    """Normalised clipped LMS, with the divisor ``c'x`` taken at its mean: for 16 taps or more."""
    moments = clipped(taps, input_rms, delta)
    return moments.scaled(1 / (taps * moments.pull + regularization))


def largest(taps: int, input_rms: Values, updates: int) -> Moments:
    """M-max LMS: g keeps the ``updates`` entries of x that are largest in magnitude."""
    level = np.linspace(0, 8, 401)[1:]
    exceeding = np.asarray(clipper.active_share(level))
    # A sample is kept if fewer than `updates` of the others exceed it: a binomial sum, taken in logarithms.
    rivals = np.arange(updates)[:, None]
    ways = np.cumsum(np.log(np.where(rivals, (taps - rivals) / np.maximum(rivals, 1), 1)), axis=0)
    kept = np.exp(ways + rivals * np.log(exceeding) + (taps - 1 - rivals) * np.log1p(-exceeding)).sum(axis=0)
    return plain(taps, input_rms).thinned(np.sum(level**2 * clipper.correlation(level) * kept) * level[0])


def relative_threshold(spec: Spec, input_rms: float) -> float:
    """Return a clipped or signed algorithm's ``delta``."""
    if spec.kind.direction == "sign":
        return 0.0
    if spec.threshold is None:
        return clipper.TRACKING_THRESHOLD * math.sqrt(2 / math.pi)
    # Nothing Gaussian passes a higher threshold, and the moments would underflow.
    return min(spec.threshold / input_rms, 8.0)


def of_spec(spec: Spec, input_rms: float) -> Moments:
    """Return the moments of any algorithm that has a step. The projections act as NLMS on white input."""
    kind, taps, regularization = spec.kind, spec.taps, spec.regularization or 0.0
    if kind.ternary:
        delta = relative_threshold(spec, input_rms)
        if kind.normalised:
            return normalised_clipped(taps, input_rms, delta, regularization)
        return clipped(taps, input_rms, delta)
    if kind.normalised:
        return normalised(taps, input_rms, regularization)
    if spec.updates:
        return largest(taps, input_rms, spec.updates)
    return plain(taps, input_rms).thinned(1 / (spec.stride or 1))
