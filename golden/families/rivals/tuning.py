"""Defaults for the float-only models, which act as LMS or NLMS does."""

from golden.families.apde import tuning
from golden.families.rivals import forecast
from golden.spec import Spec
from golden.theory.moments import Moments
from golden.tuning.tuner import Aim

_PARTIAL_UPDATE = 4


class Tuner(tuning.Tuner):
    ORDER = ("order", "updates", "stride", "regularization", "step")

    def updates(self, spec: Spec, aim: Aim) -> int:
        return max(1, spec.taps // _PARTIAL_UPDATE)

    def stride(self, spec: Spec, aim: Aim) -> int:
        return _PARTIAL_UPDATE

    def moments(self, spec: Spec) -> Moments:
        if spec.order:
            return super().moments(spec)
        return forecast.partial_moments(spec, self.evidence.input_rms)

    def misadjustment(self, spec: Spec) -> float:
        """Affine projection takes each noise sample in once for every vector that it spans."""
        return self.evidence.misadjustment / ((spec.order or 0) + 1 if spec.algorithm == "ap" else 1)
