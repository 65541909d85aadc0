"""What the theory predicts for AP-DE."""

import numpy as np

from golden.families.apde.options import ApdeOptions
from golden.spec import Spec
from golden.theory import lms, projection
from golden.theory.conditions import Conditions
from golden.theory.forecast import Forecast, would_clip

_SMALL_STEP = 0.25
_FEWEST_FREE_TAPS = 8
_WHITENED_SPREAD = 20


def fill(result: Forecast, spec: Spec, conditions: Conditions) -> None:
    options, levels = ApdeOptions.of(spec), (conditions.noise_rms, conditions.drift_rms)
    step, order = options.step, options.order
    reach = lms.VALID_SHARE * projection.MAX_STEP
    result.check_step("the step", step, projection.MAX_STEP, reach, certain=result.white)
    if spec.taps < order + _FEWEST_FREE_TAPS:
        result.limits.append(f"the formulas for {spec.algorithm} need more than {spec.taps} taps")
        return
    if result.white or conditions.record is None:
        statistics = projection.autoregressive(
            spec.taps, order, conditions.input_rms, (), options.regularization
        )
    else:
        statistics = projection.measure(conditions.record, spec.taps, order, options.regularization)
    result.misalignment = float(projection.misalignment(statistics, step, *levels))
    result.direction_error = float(projection.direction_error(statistics, step, *levels))
    result.decays, result.mode_powers = projection.decay(statistics, step), statistics.input_powers
    if result.white:
        result.mse = conditions.noise_rms**2 + conditions.input_rms**2 * result.misalignment
    elif step <= _SMALL_STEP:
        result.mse = float(projection.mse(statistics, step, *levels))
    elif step == 1:
        result.mse = result.direction_error
    else:
        result.notes.append(f"on coloured input the error has a formula only up to a step of {_SMALL_STEP}")
    if statistics.eigenvalues.max() > _WHITENED_SPREAD * statistics.eigenvalues.min():
        result.notes.append(f"--order {order} does not whiten x, so the misalignment is pessimistic")
    if conditions.retention != 1:
        result.limits.append(f"the formulas for {spec.algorithm} need a random walk")
    if conditions.drift_rms:
        result.best_step = min(float(projection.best_step(statistics, *levels)), 1.0)
    would_clip(result, spec, conditions)


def max_step(spec: Spec, x: np.ndarray, *, gaussian: bool = False) -> float:
    return projection.MAX_STEP
