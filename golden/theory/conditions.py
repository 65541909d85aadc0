"""The surroundings that a prediction holds for."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

Values = float | np.ndarray
"""A number, or an array that broadcasts against the other arguments."""

NOMINAL_INPUT_RMS = 0.1
NOMINAL_NOISE_RMS = 1e-3


@dataclass(frozen=True, eq=False)
class Conditions:
    """Signal levels, and a plant that follows ``h <- retention h + drift`` in each tap and sample.

    The input is white unless ``record`` holds a sample of it, whose rms ``input_rms`` should then be.
    """

    input_rms: float = NOMINAL_INPUT_RMS
    noise_rms: float = NOMINAL_NOISE_RMS
    drift_rms: float = 0.0
    retention: float = 1.0
    record: np.ndarray | None = None


def decibels(power: Any) -> Any:
    """Return ``10 log10(power)`` of a number or an array. Zero gives minus infinity, with no warning."""
    with np.errstate(all="ignore"):
        return 10 * np.log10(power)


def where_stable(numerator: Values, margin: Values) -> Values:
    """Return ``numerator / margin``, or infinity where no margin is left."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(np.greater(margin, 0), np.divide(numerator, margin), np.inf)[()]


def bisect(is_low: Callable[[Values], Values], high: Values) -> Values:
    """Return, element by element, the point between 0 and ``high`` at which ``is_low`` turns false."""
    low: Values = 0.0
    for _ in range(50):
        middle = (low + high) / 2
        below = is_low(middle)
        low, high = np.where(below, middle, low)[()], np.where(below, high, middle)[()]
    return high
