"""The settings of AP-DE."""

from dataclasses import dataclass
from typing import Self

from golden.catalogue import Normaliser
from golden.factors import ceil_log2
from golden.families.options import FamilyOptions, check_row, required
from golden.spec import RequestError, Spec

_BUILT = {"step", "order", "regularization", "leakage", "variable_step", "step_window", "references"}


@dataclass(frozen=True)
class ApdeOptions(FamilyOptions):
    step: float
    order: int
    regularization: float

    @classmethod
    def of(cls, spec: Spec) -> Self:
        check_row(spec.kind, options=_BUILT, normalisers=(Normaliser.ENERGY,))
        step, order = required(spec, "step", spec.step), required(spec, "order", spec.order)
        if spec.references > 1 and not spec.variable_step:
            raise RequestError(f"{spec.algorithm} takes --references only with --variable-step")
        if order > 1 and spec.variable_step:
            raise RequestError("--variable-step needs --order 1: a higher order amplifies the near voice")
        return cls(step, order, required(spec, "regularization", spec.regularization))

    def weight_fraction(self, spec: Spec) -> int:
        return spec.data_width - ceil_log2(self.step) + ceil_log2(spec.weight_count)


OPTIONS = ApdeOptions
