"""What fixed-point rounding adds to the LMS family's misalignment. All derived.

A ``unit`` is the value of a least significant bit. ``share`` is the share of taps that an update moves:
``clipper.active_share`` for the clipped forms, and otherwise 1.
"""

import numpy as np

from golden.theory.conditions import Values
from golden.theory.moments import Moments


def drift_with_rounding(drift_rms: Values, weight_unit: Values, share: Values = 1.0) -> Values:
    """Return the drift that stands for increments rounded to nearest, as the cores round them."""
    return np.sqrt(drift_rms**2 + share * weight_unit**2 / 12)


def drift_with_shared_floor(drift_rms: Values, weight_unit: Values, share: Values) -> Values:
    """Return the drift that stands for ``step e`` floored once, then added to or taken from each tap."""
    return drift_with_rounding(drift_rms, 2 * weight_unit, share)


def truncation_bias(moments: Moments, step: Values, weight_unit: Values, share: Values = 1.0) -> Values:
    """Return the misalignment added by flooring the increment in each tap, which is why no core does."""
    return moments.taps * (share * weight_unit / (2 * step * moments.pull)) ** 2


def noise_with_rounding(noise_rms: Values, error_unit: Values) -> Values:
    """Return the noise that stands for an error rounded to nearest. Holds for units up to twice the noise."""
    return np.sqrt(noise_rms**2 + error_unit**2 / 12)


def coefficient_misalignment(misalignment: Values, taps: int, coefficient_unit: Values) -> Values:
    """Return the misalignment of the rounded weights that the filter multiplies by."""
    added = taps * coefficient_unit**2 / 12
    return np.maximum(misalignment + added, 2 * added)


def stalling_unit(moments: Moments, step: Values, noise_rms: Values, share: Values = 1.0) -> Values:
    """Return the typical increment in steady state. A weight unit above it starts to stall adaptation.

    The formulas hold up to this unit, or twice it for the clipped forms. Half of it costs under 0.1 dB.
    """
    return step * noise_rms * np.sqrt(moments.size / share)
