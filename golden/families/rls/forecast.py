"""What the theory predicts for RLS and clipped RLS. Their step is ``1 - forgetting``."""

import math
from dataclasses import replace

import numpy as np

from golden.families.rls import update
from golden.families.rls.options import RlsOptions
from golden.spec import Spec
from golden.theory import coloured, gradient, lms, passages, records, rls, thresholds
from golden.theory.conditions import Conditions
from golden.theory.forecast import Curves, Forecast, would_clip
from golden.theory.gradient import Gradient


def fill(result: Forecast, spec: Spec, conditions: Conditions) -> None:
    options, input_rms = RlsOptions.of(spec), conditions.input_rms
    if spec.kind.ternary:
        result.check_modes(spec, conditions, update.modes)
    if not options.inflation:
        result.limits.append("with --forgetting 1 there is no steady state: the filter slowly stops adapting")
        return
    nu = options.inflation / (1 + options.inflation)
    white = Gradient(update.moments(spec, input_rms), nu)
    on_input = _coloured_update(spec, result.input.rows, input_rms)
    _check_p(result, spec, nu, on_input, input_rms)
    _check_step(result, spec, conditions, white)

    actual = white.on(result, spec, on_input, update.real_moments(spec, input_rms).scaled(1 / options.gain))
    actual.fill(result, conditions)
    result.decays = None
    if result.misalignment is not None:
        result.refined_misalignment = replace(actual, moments=rls.refined(actual.moments)).misalignment(
            conditions
        )
    if spec.kind.ternary:
        _fill_clipped(result, spec, conditions, white)
    elif not result.input.gaussian:
        result.forget_weights()
        result.notes.append("RLS follows the noise in every pause, so its misalignment is not predicted")
    would_clip(result, spec, conditions)


def max_step(spec: Spec, x: np.ndarray, *, gaussian: bool = False) -> float:
    if not spec.kind.ternary:
        return math.inf
    bound = update.passage_bound(passages.measure(spec, x, passages.Load.MAGNITUDE), gaussian=gaussian)
    if modes := None if gaussian else update.modes(spec, x):
        bound = min(bound, modes.max_step())
    # That bounds the gain times P, which settles near the step over the clipped input's power.
    return bound * update.direction_power(spec, passages.rms(x)) / spec.factor


def _coloured_update(spec: Spec, rows: np.ndarray | None, input_rms: float) -> coloured.Update | None:
    if rows is None:
        return None
    if not spec.kind.ternary:
        return coloured.plain(records.covariance(rows)).decorrelated()
    clipped = gradient.clipped_update(rows, update.delta(spec, input_rms))
    return clipped and clipped.decorrelated()


def _check_p(
    result: Forecast, spec: Spec, nu: float, on_input: coloured.Update | None, input_rms: float
) -> None:
    settled = nu / update.direction_power(spec, input_rms)
    if on_input is not None:
        settled = nu * on_input.shaping.diagonal().max() / spec.parts
    if settled >= RlsOptions.of(spec).p_limit:
        result.limits.append(f"P would settle at {settled:.3g}, above --p-limit, so forgetting pauses")


def _check_step(result: Forecast, spec: Spec, conditions: Conditions, white: Gradient) -> None:
    bound = white.white_bound if spec.kind.ternary else math.inf
    if conditions.record is not None and not result.white:
        bound = min(bound, max_step(spec, conditions.record, gaussian=result.input.gaussian))
    result.check_step("1 - forgetting", white.step, bound, rls.VALID_SHARE * white.white_bound, certain=False)


def _fill_clipped(result: Forecast, spec: Spec, conditions: Conditions, white: Gradient) -> None:
    options, input_rms = RlsOptions.of(spec), conditions.input_rms
    gradient.check_threshold(result, update.delta(spec, input_rms))
    if not result.white:
        return

    def curves(samples: int, initial: float) -> Curves:
        prior = options.regularization / update.direction_power(spec, input_rms)
        levels = conditions.noise_rms, conditions.drift_rms
        curve = rls.learning_curve(
            white.moments, 1 - white.step, *levels, prior=prior, samples=samples, initial=initial
        )
        return curve, np.asarray(lms.mse(white.moments, curve, conditions.noise_rms))

    result.curves = curves
    if conditions.drift_rms:
        nu = options.gain * white.step / spec.parts
        result.best_threshold = thresholds.absolute(thresholds.for_forgetting, spec, nu, conditions)
