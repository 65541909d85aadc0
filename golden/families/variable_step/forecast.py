"""A filter that sets its own step has no closed form."""

import math

import numpy as np

from golden.spec import Spec
from golden.theory.conditions import Conditions
from golden.theory.forecast import Forecast


def fill(result: Forecast, spec: Spec, conditions: Conditions) -> None:
    result.limits.append(
        "--variable-step sets the step from the signals, sample by sample, so no formula gives its error or "
        "its speed; measure them with simulate --scenario call"
    )


def max_step(spec: Spec, x: np.ndarray, *, gaussian: bool = False) -> float:
    return math.inf
