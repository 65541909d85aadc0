"""Defaults for AP-DE, which on white input acts as NLMS."""

from typing import ClassVar

from golden.families.lms import tuning
from golden.spec import Spec
from golden.theory import moments
from golden.tuning.tuner import Aim


class Tuner(tuning.Tuner):
    ORDER: ClassVar[tuple[str, ...]] = ("order", "regularization", "step")

    def order(self, spec: Spec, aim: Aim) -> int:
        return 1

    def moments(self, spec: Spec) -> moments.Moments:
        return moments.normalised(spec.taps, self.evidence.input_rms, spec.regularization or 0.0)

    def fewest_taps(self, spec: Spec) -> int:
        return 2 * (spec.order or 0)
