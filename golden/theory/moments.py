"""The three moments through which an update direction enters every white-input formula. All derived."""

import math
from typing import NamedTuple

import numpy as np

from golden.theory import clipper
from golden.theory.conditions import Values


class Moments(NamedTuple):
    """For ``w += step g e``: ``pull = E[g_i x_i]``, ``size = E[g_i^2]`` and ``spread = E[|g|^2 x_i^2]``."""

    taps: int
    input_rms: Values
    pull: Values
    size: Values
    spread: Values

    def scaled(self, factor: Values) -> Moments:
        """Return the moments of ``factor g``."""
        return self._replace(
            pull=self.pull * factor, size=self.size * factor**2, spread=self.spread * factor**2
        )

    def thinned(self, share: Values) -> Moments:
        """Return the moments when only this share of the update's energy is applied."""
        return self._replace(pull=self.pull * share, size=self.size * share, spread=self.spread * share)

    def summed(self, block: int) -> Moments:
        """Return the moments of a beat that sums this many updates, each made from the same weights."""
        beat = self.thinned(block)
        return beat._replace(spread=beat.spread + block * (block - 1) * self.pull**2)

    def paired(self) -> Moments:
        """Return the moments of the complex filter whose parts are these real taps, two by two.

        Its input is circular, and ``input_rms`` becomes the rms of both parts together.
        """
        return self.thinned(2)._replace(taps=self.taps // 2, input_rms=self.input_rms * math.sqrt(2))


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
