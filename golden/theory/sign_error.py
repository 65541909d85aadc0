"""The sign-error forms, ``w += step g sign(e)``, on white input. All derived, taking e as Gaussian.

They are stable at any step, and their best step does not depend on the noise.
"""

import math

import numpy as np

from golden.theory.conditions import Values
from golden.theory.moments import Moments

MEAN_MAGNITUDE = math.sqrt(2 / math.pi)


def misalignment(moments: Moments, step: Values, noise_rms: Values, drift_rms: Values = 0.0) -> Values:
    """Return the steady misalignment."""
    ratio = _excitation(moments, step, drift_rms) / _pull(moments, step)
    floor = ratio * moments.input_rms**2
    return ratio * (floor + np.sqrt(floor**2 + 4 * noise_rms**2)) / 2


def learning_curve(
    moments: Moments, step: float, noise_rms: float, drift_rms: float = 0.0, *, samples: int, initial: float
) -> np.ndarray:
    """Return the misalignment before each of the first ``samples`` updates."""
    excitation, pull = float(_excitation(moments, step, drift_rms)), float(_pull(moments, step))
    power, curve, error = float(moments.input_rms**2), np.empty(samples), initial
    for n in range(samples):
        curve[n] = error
        error = abs(error + excitation - pull * error / math.sqrt(noise_rms**2 + power * error))
    return curve


def best_step(moments: Moments, drift_rms: Values) -> Values:
    """Return the step of least misalignment under a random walk."""
    return drift_rms / np.sqrt(moments.size)


def step_for_misadjustment(moments: Moments, misadjustment: Values, noise_rms: Values) -> Values:
    """Return the step at which a fixed plant's excess error is this share of the noise."""
    ratio = misadjustment * noise_rms / (moments.input_rms**2 * np.sqrt(1 + misadjustment))
    return ratio * _pull(moments, 1.0) / _excitation(moments, 1.0, 0.0)


def _excitation(moments: Moments, step: Values, drift_rms: Values) -> Values:
    return moments.taps * (step**2 * moments.size + drift_rms**2)


def _pull(moments: Moments, step: Values) -> Values:
    return 2 * step * moments.pull * MEAN_MAGNITUDE
