"""What the theory predicts for the LMS family."""

import math

import numpy as np

from golden.catalogue import Direction
from golden.families.lms import update
from golden.families.lms.options import LmsOptions
from golden.formats import Formats
from golden.spec import Spec
from golden.theory import (
    clipper,
    coloured,
    gradient,
    lms,
    passages,
    records,
    rounding,
    sign_error,
    thresholds,
)
from golden.theory.conditions import Conditions
from golden.theory.forecast import Curves, Forecast, would_clip
from golden.theory.gradient import Gradient


def fill(result: Forecast, spec: Spec, conditions: Conditions) -> None:
    if spec.constellation or spec.decimation > 1:
        result.limits.append(
            "an equaliser's error depends on its channel and its decisions, which no formula here covers; "
            "measure it with simulate"
        )
        if not spec.kind.signed_error:
            bound = float(lms.max_step(update.beat_moments(spec, conditions.input_rms), spec.delay))
            result.check_step("the step", spec.factor, bound, math.inf, certain=True)
        return
    if spec.kind.ternary:
        result.check_modes(spec, conditions, update.modes)
    if spec.kind.signed_error:
        _fill_sign_error(result, spec, conditions)
    else:
        _fill_gradient(result, spec, conditions)
    if spec.kind.normalised and spec.weight_count * spec.parts < (16 if spec.kind.ternary else 8):
        result.limits.append(f"the formulas for {spec.algorithm} need more than {spec.taps} taps")
    if (
        not would_clip(result, spec, conditions)
        and result.valid
        and result.white
        and not spec.kind.signed_error
    ):
        _fill_fixed_point(result, spec, conditions)


def max_step(spec: Spec, x: np.ndarray, *, gaussian: bool = False) -> float:
    if spec.kind.signed_error:
        return math.inf
    bound = update.passage_bound(spec, passages.measure(spec, x, update.load(spec)), gaussian=gaussian)
    modes = None if gaussian else update.modes(spec, x)
    return min(bound, modes.max_step(passages.mean_delay(spec))) if modes else bound


def check_step(result: Forecast, spec: Spec, conditions: Conditions, white_bound: float) -> None:
    bound = white_bound
    if conditions.record is not None and not result.white:
        bound = min(bound, max_step(spec, conditions.record, gaussian=result.input.gaussian))
    result.check_step("the step", spec.factor, bound, lms.VALID_SHARE * white_bound, certain=result.white)


def _fill_gradient(result: Forecast, spec: Spec, conditions: Conditions) -> None:
    input_rms, rows = conditions.input_rms, result.input.rows
    white = Gradient(update.beat_moments(spec, input_rms), spec.factor, spec.delay, spec.block)
    check_step(result, spec, conditions, white.white_bound)
    on_input = None if rows is None else _coloured_update(spec, rows, input_rms)
    white.on(result, spec, on_input, update.real_moments(spec, input_rms)).fill(result, conditions)
    if spec.kind.ternary:
        gradient.check_threshold(result, update.delta(spec, input_rms))

    has_own_threshold = LmsOptions.of(spec).direction is Direction.CLIP and not spec.kind.normalised
    if has_own_threshold and conditions.drift_rms and result.white and not passages.mean_delay(spec):
        result.best_threshold = thresholds.absolute(thresholds.for_step, spec, spec.factor, conditions)


def _coloured_update(spec: Spec, rows: np.ndarray, input_rms: float) -> coloured.Update | None:
    if spec.kind.ternary:
        return None if spec.kind.normalised else gradient.clipped_update(rows, update.delta(spec, input_rms))
    if spec.kind.normalised:
        return coloured.normalised(rows, LmsOptions.of(spec).regularization)
    return coloured.plain(records.covariance(rows))


def _fill_sign_error(result: Forecast, spec: Spec, conditions: Conditions) -> None:
    moments, step = update.beat_moments(spec, conditions.input_rms), spec.factor
    noise_rms, drift_rms = conditions.noise_rms, conditions.drift_rms * math.sqrt(spec.block)
    settled = sign_error.misalignment(moments, step, noise_rms, drift_rms)
    result.misalignment, result.mse = float(settled), float(lms.mse(moments, settled, noise_rms))

    def curves(samples: int, initial: float) -> Curves:
        beats = samples // spec.block + 1
        by_beat = sign_error.learning_curve(
            moments, step, noise_rms, drift_rms, samples=beats, initial=initial
        )
        curve = by_beat.repeat(spec.block)[:samples]
        return curve, np.asarray(lms.mse(moments, curve, noise_rms))

    result.curves = curves
    if drift_rms:
        result.best_step = float(sign_error.best_step(moments, drift_rms))
    if not result.white or conditions.retention != 1:
        result.limits.append(f"the formulas for {spec.algorithm} need white Gaussian input and a random walk")
    # The loop gain is the step over the error's rms, so it is greatest in the steady state.
    if passages.mean_delay(spec) * step * moments.pull / spec.block > 0.1 * math.sqrt(result.mse):
        result.limits.append(
            "the sign-error formulas leave out --delay and --block, which matter at this step"
        )


def _fill_fixed_point(result: Forecast, spec: Spec, conditions: Conditions) -> None:
    """Enter the steady state at this Spec's widths, or a note that names the width that is too narrow."""
    formats, moments = Formats(spec), update.beat_moments(spec, conditions.input_rms)
    # A complex value is rounded in both of its parts.
    sample_unit, weight_unit, coefficient_unit = (
        math.sqrt(spec.parts) * float(number.decode(1))
        for number in (formats.sample, formats.weight, formats.coefficient)
    )
    if sample_unit > 2 * conditions.noise_rms:
        result.notes.append(
            f"the noise is under half a bit of --data-width {spec.data_width}, which sets the floor instead"
        )
        return
    share = clipper.active_share(update.delta(spec, conditions.input_rms)) if spec.kind.ternary else 1.0
    # Both d and y are rounded to a sample's width.
    noise_rms = rounding.noise_with_rounding(conditions.noise_rms, math.sqrt(2) * sample_unit)
    excess = weight_unit / rounding.stalling_unit(moments, spec.factor, noise_rms, share)
    if excess > (2 if spec.kind.ternary else 1):
        needed = spec.weight_width + math.ceil(math.log2(2 * excess))
        result.notes.append(
            f"small updates round to nothing at --weight-width {spec.weight_width}; this noise needs {needed}"
        )
        return
    drift_rms = rounding.drift_with_rounding(conditions.drift_rms * math.sqrt(spec.block), weight_unit, share)
    stored = lms.misalignment(moments, spec.factor, noise_rms, drift_rms, delay=spec.delay)
    if spec.coefficient_width < spec.weight_width:
        stored = rounding.coefficient_misalignment(stored, spec.weight_count, coefficient_unit)
    result.fixed_misalignment, result.fixed_mse = float(stored), float(lms.mse(moments, stored, noise_rms))
