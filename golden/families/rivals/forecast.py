"""What the theory predicts for the float-only models."""

import numpy as np

from golden.families.lms import forecast as lms_forecast
from golden.spec import Spec
from golden.theory import moments, projection
from golden.theory.conditions import Conditions
from golden.theory.forecast import Forecast
from golden.theory.gradient import Gradient


def fill(result: Forecast, spec: Spec, conditions: Conditions) -> None:
    if spec.order:
        result.max_step, result.stable = projection.MAX_STEP, spec.factor < projection.MAX_STEP
        result.limits.append(f"{spec.algorithm} has no closed form here; measure it with simulate --runs")
        return
    white = Gradient(partial_moments(spec, conditions.input_rms), spec.factor)
    lms_forecast.check_step(result, spec, conditions, white.white_bound)
    white.on(result, spec, None, white.moments).fill(result, conditions)


def max_step(spec: Spec, x: np.ndarray, *, gaussian: bool = False) -> float:
    return projection.MAX_STEP if spec.order else lms_forecast.max_step(spec, x, gaussian=gaussian)


def partial_moments(spec: Spec, input_rms: float) -> moments.Moments:
    """Return the moments of an LMS that updates only some of its taps, or only at some samples."""
    if spec.updates:
        return moments.largest(spec.taps, input_rms, spec.updates)
    return moments.plain(spec.taps, input_rms).thinned(1 / (spec.stride or 1))
