"""Apply the right formulas to a Spec, and say where they do not hold."""

import math
from dataclasses import dataclass, field

import numpy as np

from golden.spec import RequestError, Spec
from golden.theory import (
    clipper,
    coloured,
    lms,
    moments,
    projection,
    records,
    rls,
    sign_error,
    stability,
    thresholds,
)
from golden.theory.conditions import Conditions
from golden.theory.moments import Moments

_WHITE_FLATNESS = 0.97
_RECORD_LENGTHS = 20
"""A recording must be this many times as long as the filter."""

_WIDEST_SPREAD = 1e6
"""Past this ratio of eigenvalues, the weakest mode would take for ever to settle."""

_SMALL_PROJECTION_STEP = 0.25
_CURVE_POINTS = 2000


@dataclass
class Forecast:
    """The steady state in exact arithmetic, as powers. None means that no formula applies.

    ``limits`` gives the reasons why the figures cannot be trusted, and ``notes`` any lesser caveats. For the
    RLS forms, a step is ``1 - forgetting``. ``max_step`` is None for an algorithm that cannot diverge.
    """

    misalignment: float | None = None
    refined_misalignment: float | None = None
    mse: float | None = None
    direction_error: float | None = None
    stable: bool = True
    max_step: float | None = None
    best_step: float | None = None
    best_threshold: float | None = None
    white: bool = True
    gaussian: bool = True
    weights_settle: bool = True
    # The share of each mode's power that a sample removes, and the input power that the mode meets.
    decays: np.ndarray | None = None
    mode_powers: np.ndarray | float = 0.0
    limits: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def valid(self) -> bool:
        return not self.limits


def forecast(spec: Spec, conditions: Conditions) -> Forecast:
    """Return what ``spec`` settles at under these conditions."""
    result, kind = Forecast(), spec.kind
    rows, safe_step = _examine_record(spec, conditions, result)
    if spec.algorithm in ("ap", "pap"):
        result.max_step, result.stable = projection.MAX_STEP, spec.factor < projection.MAX_STEP
        result.limits.append(f"{spec.algorithm} has no closed form here; measure it with simulate --runs")
    elif kind.family == "apde":
        _project(spec, conditions, result)
    elif kind.signed_error:
        _sign_error(spec, conditions, result)
    elif spec.forgetting == 1:
        result.limits.append("with --forgetting 1 there is no steady state: the filter slowly stops adapting")
    else:
        _gradient(spec, conditions, result, rows, safe_step)
    if (
        kind.normalised
        and kind.family != "rls"
        and spec.taps < (16 if kind.ternary else 8) + (spec.order or 0)
    ):
        result.limits.append(f"the formulas for {spec.algorithm} need more than {spec.taps} taps")
    if spec.leakage:
        result.limits.append("--leakage adds a bias that depends on the plant, and the formulas leave it out")
    if spec.x_delay or spec.dc_block:
        result.notes.append("the levels and the plant are taken as they are after --x-delay and --dc-block")
    if not result.stable:
        result.mse = result.direction_error = None
    if not (result.stable and result.weights_settle):
        result.misalignment = result.refined_misalignment = result.decays = None
    return result


def learning_curves(
    spec: Spec, conditions: Conditions, result: Forecast, samples: int, initial: float
) -> tuple[np.ndarray, np.ndarray] | None:
    """Return the misalignment and ``E e^2`` at each sample, from a misalignment of ``initial``.

    They are flat where only the steady state has a formula, and None outside the formulas' range.
    """
    if not result.valid or result.misalignment is None or result.mse is None:
        return None
    levels = conditions.noise_rms, conditions.drift_rms
    if spec.kind.signed_error:
        direction = moments.of_spec(spec, conditions.input_rms)
        curve = sign_error.learning_curve(direction, spec.factor, *levels, samples=samples, initial=initial)
    elif spec.algorithm == "crls" and result.white:
        direction = _moments(spec, conditions.input_rms)
        prior = (spec.regularization or 0.0) / _direction_power(spec, conditions.input_rms)
        curve = rls.learning_curve(
            direction, spec.forgetting or 1.0, *levels, prior=prior, samples=samples, initial=initial
        )
    elif result.decays is None:
        return np.full(samples, result.misalignment), np.full(samples, result.mse)
    else:
        times = np.unique(np.geomspace(1, samples, _CURVE_POINTS).round()) - 1
        left = (initial - result.misalignment) * np.abs(1 - result.decays) ** times[:, None]
        return (
            np.interp(range(samples), times, result.misalignment + left.mean(axis=1)),
            np.interp(range(samples), times, result.mse + (left * result.mode_powers).mean(axis=1)),
        )
    return curve, np.asarray(lms.mse(direction, curve, conditions.noise_rms))


def _examine_record(spec: Spec, conditions: Conditions, result: Forecast) -> tuple[np.ndarray | None, float]:
    """Return sampled input vectors and the step that the worst passage allows, unless the input is white."""
    record = conditions.record
    if record is None:
        return None, math.inf
    if len(record) < (needed := _RECORD_LENGTHS * max(spec.taps, 8)):
        raise RequestError(f"x has {len(record)} samples: the statistics of {spec.taps} taps need {needed}")
    rows = records.vectors(record, spec.taps)
    gaussian = result.gaussian = records.looks_gaussian(rows)
    if not gaussian:
        result.notes.append(
            "x is not steady Gaussian noise, so the figures are only a guide: check them with simulate"
        )
        if spec.algorithm == "rls":
            result.weights_settle = False
            result.notes.append("RLS follows the noise in every pause, so its misalignment is not predicted")
    covariance = records.covariance(rows)
    # A short sample of white noise looks less flat than it is.
    if gaussian and records.flatness(covariance) > _WHITE_FLATNESS - 2 * len(covariance) / len(record):
        return None, math.inf
    result.white = False
    if np.linalg.cond(covariance) > _WIDEST_SPREAD:
        result.weights_settle = False
        result.notes.append("x leaves some frequencies all but unexcited, so the misalignment never settles")
    if not gaussian and (warning := stability.runaway_warning(spec, record)):
        result.limits.append(warning)
        result.stable = False
    if spec.kind.signed_error or spec.kind.family == "apde" or spec.algorithm == "rls":
        return rows, math.inf
    return rows, stability.max_step(spec, record, gaussian=gaussian)


def _moments(spec: Spec, input_rms: float) -> Moments:
    if spec.algorithm == "crls":
        return rls.clipped(spec.taps, input_rms, moments.relative_threshold(spec, input_rms), spec.factor)
    return rls.plain(spec.taps, input_rms) if spec.algorithm == "rls" else moments.of_spec(spec, input_rms)


def _direction_power(spec: Spec, input_rms: float) -> float:
    """Return the power of the input, or of its clip for the algorithms that clip it."""
    if spec.kind.ternary:
        return float(clipper.active_share(moments.relative_threshold(spec, input_rms)))
    return input_rms**2


def _gradient(
    spec: Spec, conditions: Conditions, result: Forecast, rows: np.ndarray | None, safe_step: float
) -> None:
    """The LMS family and the RLS forms, which differ only in their moments."""
    input_rms, noise_rms, drift_rms = conditions.input_rms, conditions.noise_rms, conditions.drift_rms
    recursive = spec.kind.family == "rls"
    direction, step = _moments(spec, input_rms), spec.step or 1 - (spec.forgetting or 1.0)
    update = None if rows is None else coloured.of_spec(spec, rows, input_rms)
    if recursive:
        power = _direction_power(spec, input_rms)
        _check_p(spec, step * (1 / power if update is None else update.shaping.diagonal().max()), result)
        # The recording bounds the gain times P, which settles near nu over the clipped input's power.
        safe_step *= power / spec.factor
    white_bound = float(lms.max_step(direction, spec.delay))
    bound = min(white_bound, safe_step)
    _check_step(spec, step, bound, white_bound, result)

    # Colour scales the parts that noise and drift contribute, each by its own factor.
    weight_scales = error_scales = np.ones(2)
    rates, result.mode_powers = np.ones(1), input_rms**2
    if rows is not None and update is not None:
        unit = direction.scaled(1 / spec.factor) if recursive else direction
        weight_scales, error_scales, rates, result.mode_powers = coloured.penalties(update, unit, rows)
    elif rows is not None:
        result.limits.append(f"the formulas for {spec.algorithm} hold only for white Gaussian input")

    def settle(scales: np.ndarray, form: Moments = direction) -> float:
        levels = scales * (noise_rms, drift_rms)
        return float(lms.misalignment(form, step, *levels, delay=spec.delay, retention=conditions.retention))

    if math.isfinite(settled := settle(weight_scales)):
        result.misalignment, result.mse = settled, float(lms.mse(direction, settle(error_scales), noise_rms))
        result.decays = None if recursive else np.minimum(rates * lms.decay(direction, step, spec.delay), 1)
        if recursive:
            result.refined_misalignment = settle(weight_scales, rls.refined(direction))
    if drift_rms:
        noise_part, drift_part = weight_scales * (noise_rms, drift_rms)
        result.best_step = min(float(lms.best_step(direction, noise_part, drift_part, spec.delay)), bound / 2)
        if spec.algorithm in ("clms", "crls") and result.white and not spec.delay:
            solve = thresholds.for_forgetting if recursive else thresholds.for_step
            effective = step * (spec.gain or 1.0)
            result.best_threshold = input_rms * float(
                solve(spec.taps, input_rms, effective, noise_rms, drift_rms)
            )
    if spec.kind.ternary and _direction_power(spec, input_rms) < 0.01:
        result.limits.append(
            "under 1 % of the samples pass the threshold; set it near 0.6 of the input's rms"
        )


def _check_p(spec: Spec, settled_p: float, result: Forecast) -> None:
    if settled_p >= (spec.p_limit or math.inf):
        result.limits.append(f"P would settle at {settled_p:.3g}, above --p-limit, so forgetting pauses")


def _check_step(spec: Spec, step: float, bound: float, white_bound: float, result: Forecast) -> None:
    recursive = spec.kind.family == "rls"
    name, share = ("1 - forgetting", rls.VALID_SHARE) if recursive else ("the step", lms.VALID_SHARE)
    if spec.algorithm != "rls":
        result.max_step, result.stable = bound, result.stable and step < bound
    if step >= (result.max_step or math.inf):
        certain = result.white and not recursive
        outcome = (
            "so the filter diverges" if certain else "the largest that is known to be stable on this input"
        )
        result.limits.append(f"{name} is past {bound:.3g}, {outcome}")
    elif step > (reach := share * white_bound):
        result.limits.append(f"the formulas hold only while {name} is at most {reach:.3g}")


def _sign_error(spec: Spec, conditions: Conditions, result: Forecast) -> None:
    direction = moments.of_spec(spec, conditions.input_rms)
    settled = sign_error.misalignment(direction, spec.factor, conditions.noise_rms, conditions.drift_rms)
    result.misalignment, result.mse = float(settled), float(lms.mse(direction, settled, conditions.noise_rms))
    if conditions.drift_rms:
        result.best_step = float(sign_error.best_step(direction, conditions.drift_rms))
    if not result.white or conditions.retention != 1:
        result.limits.append(f"the formulas for {spec.algorithm} need white Gaussian input and a random walk")
    # The loop gain is the step over the error's rms, so it is greatest in the steady state.
    if spec.delay * spec.factor * direction.pull > 0.1 * math.sqrt(result.mse):
        result.limits.append("the sign-error formulas leave out --delay, which matters at this step")


def _project(spec: Spec, conditions: Conditions, result: Forecast) -> None:
    step, order, regularization = spec.factor, spec.order or 1, spec.regularization or 0.0
    levels = conditions.noise_rms, conditions.drift_rms
    _check_step(spec, step, projection.MAX_STEP, projection.MAX_STEP, result)
    if spec.taps <= order + 2:
        return
    if result.white or conditions.record is None:
        statistics = projection.autoregressive(spec.taps, order, conditions.input_rms, (), regularization)
    else:
        statistics = projection.measure(conditions.record, spec.taps, order, regularization)
    result.misalignment = float(projection.misalignment(statistics, step, *levels))
    result.direction_error = float(projection.direction_error(statistics, step, *levels))
    result.decays, result.mode_powers = projection.decay(statistics, step), statistics.input_powers
    if result.white:
        result.mse = conditions.noise_rms**2 + conditions.input_rms**2 * result.misalignment
    elif step <= _SMALL_PROJECTION_STEP:
        result.mse = float(projection.mse(statistics, step, *levels))
    elif step == 1:
        result.mse = result.direction_error
    else:
        result.notes.append(
            f"on coloured input the error has a formula only up to a step of {_SMALL_PROJECTION_STEP}"
        )
    if statistics.eigenvalues.max() > 20 * statistics.eigenvalues.min():
        result.notes.append(f"--order {order} does not whiten x, so the misalignment is pessimistic")
    if conditions.retention != 1:
        result.limits.append("the formulas for apde need a random walk")
    if conditions.drift_rms:
        result.best_step = min(float(projection.best_step(statistics, *levels)), 1.0)
