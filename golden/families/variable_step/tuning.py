"""Defaults for a filter that sets its own step. They hold at any level, so no recording changes them."""

from golden.families.variable_step.options import LONGEST_LINE
from golden.spec import Spec
from golden.theory import runaway
from golden.tuning import tuner
from golden.tuning.tuner import Aim, rounded


class Tuner(tuner.Tuner):
    """The step and the regularisation are those of the shadow filter."""

    ORDER = ("order", "regularization", "step")

    def order(self, spec: Spec, aim: Aim) -> int:
        return 1

    def regularization(self, spec: Spec, aim: Aim) -> float:
        """Damp the updates under a whitened input of about -55 dBFS, or -50 if it is clipped."""
        return rounded(spec.weight_count * (1.7e-3 if spec.kind.ternary else 4e-6))

    def step(self, spec: Spec, aim: Aim) -> float:
        """At a half, the main filter chases the part of a room's echo that outlasts it."""
        return 0.375 if spec.kind.ternary or spec.taps > LONGEST_LINE else 0.5

    def is_stable(self, spec: Spec, gain: float) -> bool:
        return spec.factor < 2

    def unstable_inputs(self, spec: Spec) -> tuple[str, ...]:
        return runaway.PERIODIC_INPUTS if spec.kind.ternary else ()

    def trial_samples(self, spec: Spec) -> int:
        return 0
