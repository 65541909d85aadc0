"""The surroundings that a prediction holds for."""

from dataclasses import dataclass

import numpy as np

Values = float | np.ndarray
"""A number, or an array that broadcasts against the other arguments."""

NOMINAL_INPUT_RMS = 0.1
NOMINAL_NOISE_RMS = 1e-3


@dataclass(frozen=True, eq=False)
class Conditions:
    """Signal levels, and the plant's drift per tap and sample.

    The input is white unless ``record`` holds a sample of it, whose rms ``input_rms`` should then be.
    """

    input_rms: float = NOMINAL_INPUT_RMS
    noise_rms: float = NOMINAL_NOISE_RMS
    drift_rms: float = 0.0
    record: np.ndarray | None = None


def decibels(power: Values) -> Values:
    with np.errstate(divide="ignore"):
        return 10 * np.log10(power)


def where_stable(numerator: Values, margin: Values) -> Values:
    """Return ``numerator / margin``, or infinity where no margin is left."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(np.greater(margin, 0), np.divide(numerator, margin), np.inf)[()]
