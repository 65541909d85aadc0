"""The settings of the RLS forms."""

from dataclasses import dataclass
from typing import Self

from golden.catalogue import Direction, Normaliser
from golden.factors import ceil_log2
from golden.families.options import FamilyOptions, check_row, required
from golden.spec import RequestError, Spec

_FOR_ALL = {"forgetting", "regularization", "p_limit", "gain", "leakage", "complex", "references"}
_LEAST_REGULARIZATION = 1e-9


@dataclass(frozen=True)
class RlsOptions(FamilyOptions):
    """``inflation`` is ``1 / forgetting - 1``. Plain RLS has a ``gain`` of 1 and a ``threshold`` of 0."""

    gain: float
    direction: Direction
    threshold: float
    inflation: float
    regularization: float
    p_limit: float

    @classmethod
    def of(cls, spec: Spec) -> Self:
        direction = Direction(spec.kind.direction)
        check_row(
            spec.kind,
            options=_FOR_ALL | {"threshold"} if direction.ternary else _FOR_ALL,
            normalisers=(Normaliser.COVARIANCE,),
            directions=(Direction.INPUT, Direction.CLIP),
        )
        regularization = required(spec, "regularization", spec.regularization)
        if regularization < _LEAST_REGULARIZATION:
            raise RequestError(
                f"--regularization is 1 / P(0) for {spec.algorithm}: give {_LEAST_REGULARIZATION:g} or more"
            )
        threshold = required(spec, "threshold", spec.threshold) if direction.ternary else 0.0
        p_limit = required(spec, "p_limit", spec.p_limit)
        return cls(spec.factor, direction, threshold, spec.inflation, regularization, p_limit)

    @property
    def memory_bits(self) -> int:
        """log2 of the number of samples that it remembers; 16 if it never forgets."""
        return 1 - ceil_log2(self.inflation * 1.001) if self.inflation else 16

    @property
    def first_p(self) -> float:
        """The diagonal of Q at power-up."""
        return (1 + self.inflation) / self.regularization

    def weight_fraction(self, spec: Spec) -> int:
        return spec.data_width - 1 - ceil_log2(self.gain) + self.memory_bits + 2

    def multiplications(self, weights: int) -> int:
        """Each element of Q is downdated, inflated and multiplied by the regressor."""
        return super().multiplications(weights) + 3 * weights**2


OPTIONS = RlsOptions
