"""Statistics of the three-level clip of Gaussian input. ``delta`` is the threshold over the input's rms."""

import math

import numpy as np

from golden.theory.conditions import Values

BEST_DELTA = 0.612
"""Where ``correlation**2 / active_share`` peaks: the best threshold whenever the step is free. Derived."""

TRACKING_THRESHOLD = 0.75
"""Normalised clipped LMS clips at this share of mean|x|, which holds delta at 0.6."""

TRACKING_DELTA = TRACKING_THRESHOLD * math.sqrt(2 / math.pi)

_HIGHEST_DELTA = 8.0
"""Nothing Gaussian passes a higher threshold, and the moments would underflow."""

_erfc = np.vectorize(math.erfc, otypes=[float])


def relative_threshold(threshold: float, part_rms: float) -> float:
    """Return ``delta``. Each part of a complex input is clipped by itself, so a part's rms counts."""
    return min(threshold / part_rms, _HIGHEST_DELTA)


def active_share(delta: Values) -> Values:
    """Return ``p = E[c^2]``, the share of taps that an update moves. Bekrani et al., eq. 57."""
    return _erfc(delta / math.sqrt(2))[()]


def correlation(delta: Values) -> Values:
    """Return ``alpha = E[c x]`` for x of unit rms. Bekrani et al., eq. 45."""
    return math.sqrt(2 / math.pi) * np.exp(-np.square(delta) / 2)


def active_power(delta: Values) -> Values:
    """Return ``E[c^2 x^2]`` for x of unit rms. Derived."""
    return active_share(delta) + delta * correlation(delta)


def covariance(coefficient: Values, delta: float) -> Values:
    """Return ``E[c1 c2]`` for two samples with this correlation coefficient. Derived."""
    nodes, weights = np.polynomial.legendre.leggauss(32)
    half_span = np.arcsin(np.clip(coefficient, -1, 1)) / 2
    sine = np.sin(np.multiply.outer(half_span, nodes + 1))
    integrand = np.exp(-(delta**2) / (1 + sine)) + np.exp(-(delta**2) / (1 - sine))
    return integrand @ weights * half_span / math.pi
