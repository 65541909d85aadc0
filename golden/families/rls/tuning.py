"""Defaults for RLS and clipped RLS."""

import math

import numpy as np

from golden.families.rls import update
from golden.families.rls.options import RlsOptions
from golden.spec import Spec
from golden.theory import clipper, lms, rls, runaway
from golden.theory.conditions import NOMINAL_INPUT_RMS
from golden.theory.passages import Load
from golden.tuning import tuner
from golden.tuning.tuner import STABILITY_MARGIN, Aim, cheap_factor, rounded

_LONGEST_MEMORY, _SHORTEST_MEMORY = 2.0**20, 2.0**4
_HIGHEST_DELTA = 2.0
"""Past this, only passages louder than the average adapt, so tune for those."""

_TRIAL_ELEMENTS = 1 << 29
"""The elements of P that a trial may sweep."""


class Tuner(tuner.Tuner):
    ORDER = ("threshold", "gain", "forgetting", "regularization", "p_limit", "leakage")

    def gain(self, spec: Spec, aim: Aim) -> float:
        """Adapt as fast as RLS, unless the forgetting factor that the user gave is too fast for that."""
        inflation = RlsOptions.of(spec).inflation
        ceiling = self._ceiling(spec) * self._clip_power(spec) / inflation if inflation else math.inf
        return cheap_factor(rls.matched_gain(self.evidence.part_rms, self._delta(spec)), ceiling)

    def forgetting(self, spec: Spec, aim: Aim) -> float:
        nominal = lms.step_for_misadjustment(rls.plain(spec.weight_count, 1.0), self.evidence.misadjustment)
        ceiling = min(1 / _SHORTEST_MEMORY, 1 / spec.weight_count)
        if spec.kind.ternary:
            ceiling = min(ceiling, self._ceiling(spec) * self._clip_power(spec) / spec.factor)
        return 1 / (1 + max(aim.paced(nominal, ceiling), 1 / _LONGEST_MEMORY))

    def regularization(self, spec: Spec, aim: Aim) -> float:
        """This is 1 / P(0)."""
        if spec.kind.ternary:
            taps, part_rms = spec.weight_count * spec.parts, self.evidence.part_rms
            without_overshoot = rls.largest_initial_p(taps, part_rms, self._delta(spec), spec.factor)
            damping = (self.floor_rms(Aim()) / self.floor_rms(aim)) ** 2
            return rounded(1 / (damping * min(without_overshoot, self._ceiling(spec) / spec.factor, 1.0)))
        one_sample = min(self.evidence.input_rms, NOMINAL_INPUT_RMS) ** 2
        against_noise = spec.weight_count * aim.floor_rms**2
        return rounded(max(one_sample, against_noise, 1e-8, 4 / _widest_p(spec)))

    def p_limit(self, spec: Spec, aim: Aim) -> float:
        options = RlsOptions.of(spec)
        nu, initial_p = options.inflation, 1 / options.regularization
        if not nu:
            return 4 * initial_p
        if spec.kind.ternary:
            return float(rls.wind_up_limit(nu, self._delta(spec))) / spec.parts
        # P grows until the delay line has filled. Later it may follow x down to the floor, and no further:
        # in a pause, a large P fits the noise of d to the noise of x.
        start_up = initial_p * min((1 + nu) ** (spec.taps + 1), 256)
        return min(max(start_up, nu / self.floor_rms(aim) ** 2), _widest_p(spec))

    def is_stable(self, spec: Spec, gain: float) -> bool:
        return not spec.kind.ternary or self._mean_step(spec) <= self._bound(gain)

    def quietest_rms(self, spec: Spec) -> float | None:
        options = RlsOptions.of(spec)
        if spec.kind.ternary:
            return options.threshold * math.sqrt(spec.parts) / _HIGHEST_DELTA or None
        return math.sqrt(options.inflation / options.p_limit) or None

    def unstable_inputs(self, spec: Spec) -> tuple[str, ...]:
        return runaway.PERIODIC_INPUTS if spec.kind.ternary else ()

    def find_modes(self, spec: Spec, x: np.ndarray) -> runaway.Modes | None:
        return update.modes(spec, x)

    def growth(self, spec: Spec) -> float:
        modes = self.modes(spec)
        return modes.growth * self._mean_step(spec) if modes else 0.0

    def trial_samples(self, spec: Spec) -> int:
        return min(super().trial_samples(spec), _TRIAL_ELEMENTS // (spec.weight_count * spec.parts) ** 2)

    def _ceiling(self, spec: Spec) -> float:
        """Return the largest product of the gain and P that keeps a margin, and holds when x is louder."""
        own_level = self._bound(1.0)
        if modes := self.modes(spec):
            own_level = min(own_level, modes.max_step())
        return min(own_level / STABILITY_MARGIN, self._bound(self.evidence.headroom))

    def _bound(self, gain: float) -> float:
        return update.passage_bound(self.evidence.passages(Load.MAGNITUDE, gain))

    def _mean_step(self, spec: Spec) -> float:
        """Return the product of the gain and the value at which P settles."""
        return spec.factor * RlsOptions.of(spec).inflation / self._clip_power(spec)

    def _clip_power(self, spec: Spec) -> float:
        return spec.parts * float(clipper.active_share(self._delta(spec)))

    def _delta(self, spec: Spec) -> float:
        return min(update.delta(spec, self.evidence.input_rms), _HIGHEST_DELTA)


def _widest_p(spec: Spec) -> float:
    """Return the largest P that fixed point holds: a longer memory takes more bits for the fraction."""
    return 2.0 ** (50 - 2 * RlsOptions.of(spec).memory_bits)
