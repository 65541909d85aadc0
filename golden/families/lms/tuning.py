"""Defaults for the LMS family."""

import dataclasses
import math
from typing import ClassVar

import numpy as np

from golden.families.lms import update
from golden.spec import Spec
from golden.theory import lms, passages, runaway, sign_error
from golden.theory.moments import Moments
from golden.tuning import tuner
from golden.tuning.tuner import LEAST_FLOOR, STABILITY_MARGIN, Aim, rounded

_FASTEST_NORMALISED_STEP = 0.5
"""A larger one hardly converges sooner, and adds more than a third of the noise."""

_EARLY = 1 / 8
"""The share of a recording within which a signed error should reach the noise."""

_SIGN_ERROR_FLOOR = 1 / 6
"""A sign-error filter's loop gain is its step over the error's rms. It must be stable at this share of d."""


class Tuner(tuner.Tuner):
    ORDER: ClassVar[tuple[str, ...]] = ("threshold", "regularization", "step", "leakage")

    def regularization(self, spec: Spec, aim: Aim) -> float:
        floor_rms, x = self.floor_rms(aim), self.evidence.x
        if x is not None and spec.weight_count <= self.fewest_taps(spec):
            floor_rms = max(floor_rms, self.evidence.input_rms, float(np.abs(x).max()) / 2)
        return rounded(self._divisor(spec, floor_rms))

    def step(self, spec: Spec, aim: Aim) -> float:
        nominal, fastest = self._sign_error_steps(spec) if spec.kind.signed_error else self._steps(spec)
        step = aim.paced(
            nominal, min(fastest, self._ceiling(spec)), self._bound(spec, self.evidence.headroom)
        )
        multiplies_the_error = not (spec.kind.normalised or spec.kind.signed_error)
        if multiplies_the_error and self.evidence.x is None and not self.evidence.steady:
            # For an unknown input the step is a guess, and one that is a plain shift saves two clocks.
            return 2.0 ** math.floor(math.log2(step))
        return step

    def moments(self, spec: Spec) -> Moments:
        return update.beat_moments(spec, self.evidence.input_rms)

    def misadjustment(self, spec: Spec) -> float:
        return self.evidence.misadjustment

    def fewest_taps(self, spec: Spec) -> int:
        """Return the length up to which the direction often all but vanishes, and its divisor with it."""
        return int(spec.kind.ternary)

    def is_stable(self, spec: Spec, gain: float) -> bool:
        return spec.factor <= self._bound(spec, gain)

    def quietest_rms(self, spec: Spec) -> float | None:
        levels = []
        if spec.threshold:
            levels.append(spec.threshold * math.sqrt(spec.parts) / 2)
        if spec.regularization:
            levels.append((spec.regularization / self._divisor(spec, 1.0)) ** (1 / update.load(spec)))
        return max(levels, default=None)

    def unstable_inputs(self, spec: Spec) -> tuple[str, ...]:
        return runaway.PERIODIC_INPUTS if spec.kind.ternary else ()

    def find_modes(self, spec: Spec, x: np.ndarray) -> runaway.Modes | None:
        return update.modes(spec, x)

    def growth(self, spec: Spec) -> float:
        modes = self.modes(spec)
        return modes.growth * spec.block * spec.factor / self._error_scale(spec) if modes else 0.0

    def _ceiling(self, spec: Spec) -> float:
        """Return the largest step that keeps a margin on x as it is."""
        own_level = self._bound(spec, 1.0)
        if modes := self.modes(spec):
            own_level = min(own_level, modes.max_step(passages.mean_delay(spec)) * self._error_scale(spec))
        return own_level / STABILITY_MARGIN

    def _bound(self, spec: Spec, gain: float) -> float:
        met = self.evidence.passages(update.load(spec), gain)
        if not spec.kind.signed_error:
            return update.passage_bound(spec, met, gaussian=self.evidence.steady)
        # Past this bound a signed error does not diverge, but settles ever higher.
        return update.passage_bound(spec, met, gaussian=True) * gain * self.evidence.active_desired_rms / 2

    def _error_scale(self, spec: Spec) -> float:
        """Return what a step is divided by to give the gain on the error."""
        return _SIGN_ERROR_FLOOR * self.evidence.active_desired_rms if spec.kind.signed_error else 1.0

    def _steps(self, spec: Spec) -> tuple[float, float]:
        """Return the step that the formulas aim at on white input, and the largest that is of use."""
        # A heavy regularisation slows the mean update, but a loud passage meets the whole step.
        if spec.regularization:
            light = self._divisor(spec, LEAST_FLOOR * self.evidence.input_rms)
            spec = dataclasses.replace(spec, regularization=min(spec.regularization, light))
        moments = self.moments(spec)
        nominal = float(lms.step_for_misadjustment(moments, self.misadjustment(spec), spec.delay))
        fastest = float(lms.safe_step(moments, spec.delay)) / STABILITY_MARGIN
        return nominal, min(fastest, _FASTEST_NORMALISED_STEP) if spec.kind.normalised else fastest

    def _sign_error_steps(self, spec: Spec) -> tuple[float, float]:
        """Return the same for a signed error, whose step suits one level of noise."""
        evidence, moments, misadjustment = self.evidence, self.moments(spec), self.misadjustment(spec)
        # Where d is the weaker signal, its noise is seldom weaker in proportion.
        level = np.clip(evidence.input_rms, evidence.desired_rms, 2 * evidence.desired_rms)
        nominal = float(
            sign_error.step_for_misadjustment(moments, misadjustment, evidence.noise_share * level)
        )
        # A delayed sign keeps pushing after the error has changed sign, as if there were more taps.
        nominal /= 1 + misadjustment * passages.mean_delay(spec) / spec.weight_count

        # The error falls by a fixed amount a beat. A step that has it arrive early needs to be no larger.
        beats = math.inf if evidence.x is None else len(evidence.x) / (spec.decimation * spec.block)
        arriving = evidence.desired_rms / (sign_error.MEAN_MAGNITUDE * float(moments.pull) * _EARLY * beats)
        # Either way, leave room to round up to a cheap factor.
        return nominal, max(1.5 * nominal, arriving)

    def _divisor(self, spec: Spec, rms: float) -> float:
        """Return about what a normalised algorithm divides by on an input of this level."""
        return float(spec.weight_count * spec.parts * (rms / math.sqrt(spec.parts)) ** update.load(spec))
