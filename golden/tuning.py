"""Safe values for the options that the user left out, from the theory and the user's signals."""

import dataclasses
import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from golden.spec import LIMITS, RequestError, Spec, algorithm_named
from golden.theory import clipper, lms, moments, passages, rls, runaway, sign_error, stability
from golden.theory.conditions import NOMINAL_INPUT_RMS, Values

MISADJUSTMENT = 0.1
"""The excess error that the defaults aim at, as a share of the noise."""

STABILITY_MARGIN = 2.0

_SIGN_ERROR_NOISE = 0.015
"""A sign-error step suits one noise level, which is unknown: assume this share of d, 36 dB under it."""

_DELTAS = (clipper.BEST_DELTA, 0.8, 0.45, 1.0, 0.3, 1.2, 0.15)
"""Thresholds over the input's rms, best first."""

_LEAST_NOISE_SHARE = 0.01
_PARTIAL_UPDATE = 4
_BURST = 3.0
"""An error this many times the peak of d has run away."""

_BLOCK = 1 << 14
_LEAST_GAIN = LIMITS["gain"][0]


def tune(
    x: ArrayLike | None = None, d: ArrayLike | None = None, *, input_rms: float | None = None, **options: Any
) -> Spec:
    """Return a Spec with these ``options``, and a safe value for each that is absent or None.

    The tuning aims at an excess error of a tenth of the noise. With ``x`` it follows that signal's level,
    and stays a factor of two inside the bound of its loudest and most coloured passage. Without, the
    input is taken as white, at ``input_rms`` or 0.1. ``d`` sets a sign-error step, and raises the
    regularisation if it stays loud where ``x`` falls quiet.
    """
    if unknown := sorted(options.keys() - {field.name for field in dataclasses.fields(Spec)}):
        raise RequestError(f"unknown option {unknown[0]!r}")
    if input_rms is not None and (x is not None or not 0 < input_rms < math.inf):
        raise RequestError("--input-rms must be a positive number, and cannot be given with --x")
    given = {name: value for name, value in options.items() if value is not None}
    kind = algorithm_named(given.get("algorithm", Spec.algorithm))
    missing = [name for name in _RULES if name in kind.tuning and name not in given]
    # Stand-ins let Spec check and realise what was given before any rule relies on it.
    stand_ins: dict[str, Any] = {name: _LEAST_GAIN if name == "gain" else 1 for name in missing}
    draft = Spec(**stand_ins, **given)
    if not missing:
        return draft
    signals = _Signals(draft, x, d, input_rms or NOMINAL_INPUT_RMS)
    for name in missing:
        low, high = LIMITS.get(name, (1, draft.taps))
        given[name] = min(max(_RULES[name](draft, signals), low), high)
        draft = dataclasses.replace(draft, **{name: given[name]})
    return Spec(**given)


def cheap_factor(wanted: Values, ceiling: Values = math.inf) -> float:
    """Return a power of two near ``wanted``, or 1.5 times one if none is near; never above ``ceiling``."""
    wanted = float(np.minimum(wanted, ceiling))
    below = 2.0 ** math.floor(math.log2(wanted))
    if wanted >= 1.5 * below and 2 * below <= ceiling:
        return 2 * below
    return 1.5 * below if wanted > 4 / 3 * below and 1.5 * below <= ceiling else below


class _Signals:
    """The user's signals, if any, and their levels."""

    def __init__(self, spec: Spec, x: ArrayLike | None, d: ArrayLike | None, assumed_rms: float) -> None:
        self.x, self.d = _checked("x", x), _checked("d", d)
        self.active_rms = _level(spec, self.x, assumed_rms)
        self.input_rms = _working_level(spec, self.x, self.active_rms)

    def ceiling(self, spec: Spec) -> float:
        """Return the largest step that keeps the margin on every passage."""
        return math.inf if self.x is None else stability.max_step(spec, self.x) / STABILITY_MARGIN

    def bursts(self, spec: Spec, step: float) -> bool:
        """Try this step. No formula here bounds a partial or pseudo update on coloured or periodic input."""
        low, high = LIMITS["step"]
        if self.x is None or self.d is None or step <= 4 * low:
            return False
        # Loading the models takes longer than a whole prediction, which has no d.
        from golden.filter import Filter

        model = Filter(dataclasses.replace(spec, step=min(step, high)), engine="float")
        samples = min(len(self.x), len(self.d))
        limit = _BURST * max(float(self.d.max(initial=0)), -float(self.d.min(initial=0)))
        blocks = (slice(start, min(start + _BLOCK, samples)) for start in range(0, samples, _BLOCK))
        return not all(np.abs(model.process(self.x[b], self.d[b])[0]).max() <= limit for b in blocks)


def _checked(name: str, values: ArrayLike | None) -> np.ndarray | None:
    if values is None:
        return None
    signal = np.asarray(values)
    if signal.ndim != 1 or signal.dtype.kind not in "iuf" or not np.isfinite(signal.sum(dtype=np.float64)):
        raise RequestError(f"{name} must be one row of finite real numbers")
    return signal


def _level(spec: Spec, signal: np.ndarray | None, otherwise: float) -> float:
    rms = 0.0 if signal is None else passages.active_rms(signal, without_dc=spec.dc_block)
    # Under one sample bit there is only silence, which says nothing of the level to come.
    return rms if rms >= 2.0 ** (1 - spec.data_width) else otherwise


def _working_level(spec: Spec, signal: np.ndarray | None, active_rms: float) -> float:
    """Tuned to the loud passages alone, a filter would all but stop adapting in the quiet ones."""
    if signal is None:
        return active_rms
    return min(active_rms, 1.25 * passages.quietest_steady_rms(signal, without_dc=spec.dc_block))


def _rounded(value: Values) -> float:
    return float(f"{value:.3g}")


def _threshold(spec: Spec, signals: _Signals) -> float:
    levels = [_rounded(delta * signals.input_rms) for delta in _DELTAS]
    x = signals.x
    if x is None or not runaway.threatens(dataclasses.replace(spec, threshold=levels[0]), x):
        return levels[0]
    # Whether a periodic input makes a mode grow depends on where its waveform is cut.
    trials = [dataclasses.replace(spec, threshold=level) for level in levels if level < np.abs(x).max()]
    safe = [trial for trial in trials if not runaway.threatens(trial, x)]
    return (safe[0] if safe else max(trials, key=lambda t: runaway.modes(t, x).max_step())).threshold or 0.0


def _step(spec: Spec, signals: _Signals) -> float:
    # A heavy regularisation slows the mean update, but a loud passage meets the whole step.
    light = _divisor(spec, signals.input_rms * math.sqrt(_LEAST_NOISE_SHARE))
    lightened = dataclasses.replace(
        spec, regularization=spec.regularization and min(spec.regularization, light)
    )
    direction = moments.of_spec(lightened, signals.input_rms)
    if spec.kind.signed_error:
        return cheap_factor(_sign_error_step(spec, signals, direction))
    # Affine projection takes each noise sample in once for every vector that it spans.
    reuse = (spec.order or 0) + 1 if spec.algorithm == "ap" else 1
    wanted = lms.step_for_misadjustment(direction, MISADJUSTMENT / reuse, spec.delay)
    ceiling = min(lms.safe_step(direction, spec.delay) / STABILITY_MARGIN, signals.ceiling(spec))
    step = cheap_factor(wanted, ceiling)
    while not spec.kind.hardware and signals.bursts(spec, STABILITY_MARGIN * step):
        step /= 2
    return step


def _sign_error_step(spec: Spec, signals: _Signals, direction: moments.Moments) -> float:
    loud_rms = _level(spec, signals.d, signals.active_rms)
    desired_rms = loud_rms * signals.input_rms / signals.active_rms
    if signals.d is not None:
        desired_rms = max(desired_rms, _working_level(spec, signals.d, loud_rms))
    # Where d is the weaker signal, its noise is seldom weaker in proportion.
    noise_rms = _SIGN_ERROR_NOISE * np.clip(signals.input_rms, desired_rms, 2 * desired_rms)
    step = float(sign_error.step_for_misadjustment(direction, MISADJUSTMENT, noise_rms))
    if signals.x is not None:
        # The error falls by a fixed amount a sample: hurry, within limits, to arrive early in the recording.
        arriving = 8 * desired_rms / (sign_error.MEAN_MAGNITUDE * direction.pull * max(len(signals.x), 1))
        step = float(np.clip(arriving, step, 3 * step))
        # The loop gain is the step over the error's rms, so an error near d's must be far from any bound.
        bound = passages.max_step(spec, signals.x, gaussian=True)
        if spec.kind.ternary:
            bound = min(bound, runaway.modes(spec, signals.x).max_step())
        step = min(step, bound * loud_rms / 6)
    # A delayed sign keeps pushing after the error has changed sign, as if there were more taps.
    return step / (1 + MISADJUSTMENT * spec.delay / spec.taps)


def _forgetting(spec: Spec, signals: _Signals) -> float:
    nu = lms.step_for_misadjustment(rls.plain(spec.taps, 1.0), MISADJUSTMENT)
    gain_is_given = spec.kind.ternary and spec.factor > _LEAST_GAIN
    ceiling = _clipped_rls_ceiling(spec, signals) / spec.factor if gain_is_given else math.inf
    return 1 / (1 + cheap_factor(nu, np.clip(ceiling, 2.0**-20, 2.0**-4)))


def _gain(spec: Spec, signals: _Signals) -> float:
    ceiling = _clipped_rls_ceiling(spec, signals) / spec.inflation if spec.inflation else math.inf
    return cheap_factor(rls.matched_gain(signals.input_rms, _design_delta(spec, signals)), ceiling)


def _clipped_rls_ceiling(spec: Spec, signals: _Signals) -> float:
    """Return the largest ``gain (1 - forgetting)`` that keeps the margin."""
    delta = _design_delta(spec, signals)
    bound = lms.max_step(rls.clipped(spec.taps, signals.input_rms, delta))
    return float(min(bound / STABILITY_MARGIN, signals.ceiling(spec) * clipper.active_share(delta)))


def _regularization(spec: Spec, signals: _Signals) -> float:
    level = signals.input_rms
    if spec.kind.family != "rls":
        # Where x is weaker than this, d holds mostly noise, which a normalised step would amplify.
        heard = (
            0.0
            if signals.x is None or signals.d is None
            else passages.noise_share(spec, signals.x, signals.d)
        )
        level = min(level, NOMINAL_INPUT_RMS) if signals.x is None else level
        floor = max(signals.active_rms * math.sqrt(heard), level * math.sqrt(_LEAST_NOISE_SHARE))
        if signals.x is not None and spec.taps <= 2 * (spec.order or 0) + spec.kind.ternary:
            # With no taps to spare the direction often all but vanishes, and its divisor with it.
            floor = max(level, float(np.abs(signals.x).max(initial=0)) / 2)
        return _rounded(_divisor(spec, floor))
    if not spec.kind.ternary:
        return _rounded(max(min(level, NOMINAL_INPUT_RMS) ** 2, 1e-8, 4 / _widest_p(spec)))
    initial_p = rls.largest_initial_p(spec.taps, level, _design_delta(spec, signals), spec.factor)
    return _rounded(1 / min(initial_p, signals.ceiling(spec) / spec.factor, 1.0))


def _p_limit(spec: Spec, signals: _Signals) -> float:
    nu, initial_p = spec.inflation, 1 / (spec.regularization or 1.0)
    if not nu:
        return 4 * initial_p
    if spec.kind.ternary:
        return float(rls.wind_up_limit(nu, _design_delta(spec, signals)))
    # P grows until the delay line has filled, and must then be free to follow a quiet or coloured input.
    start_up = 4 * initial_p * min((1 + nu) ** spec.taps, 256)
    wanted = max(start_up, min(nu * 2**18, nu**2 * 2**27), 16 * nu / signals.input_rms**2)
    return min(wanted, _widest_p(spec))


def _widest_p(spec: Spec) -> float:
    """Return the largest P that fixed point holds: a longer memory takes more bits for the fraction."""
    return 2.0 ** (50 - 2 * spec.memory_bits)


def _divisor(spec: Spec, rms: float) -> float:
    """Return about what a normalised algorithm divides by on an input of this level."""
    return spec.taps * (rms if spec.kind.ternary else rms**2)


def _design_delta(spec: Spec, signals: _Signals) -> float:
    """Past 2, only passages louder than the average adapt, so tune for those."""
    return min(moments.relative_threshold(spec, signals.input_rms), 2.0)


# In order: a rule may rely on the options above it.
_RULES = {
    "order": lambda spec, signals: 1,
    "updates": lambda spec, signals: max(1, spec.taps // _PARTIAL_UPDATE),
    "stride": lambda spec, signals: _PARTIAL_UPDATE,
    "threshold": _threshold,
    "forgetting": _forgetting,
    "gain": _gain,
    "regularization": _regularization,
    "p_limit": _p_limit,
    "step": _step,
}
