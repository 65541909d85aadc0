"""The settings of the rivals: a record for each of their three recursions."""

from dataclasses import dataclass

from golden.catalogue import Normaliser
from golden.families.options import FamilyOptions, check_row, required, unbuilt
from golden.spec import Spec

_BUILT = {"step", "updates", "stride", "order", "regularization"}


@dataclass(frozen=True)
class RivalOptions(FamilyOptions):
    step: float

    @classmethod
    def of(cls, spec: Spec) -> RivalOptions:
        check_row(spec.kind, options=_BUILT, normalisers=(Normaliser.NONE, Normaliser.ENERGY))
        name, step = spec.algorithm, required(spec, "step", spec.step)
        if name == "mmax":
            return LargestOptions(step, required(spec, "updates", spec.updates))
        if name in ("sequential", "periodic"):
            return StridedOptions(step, required(spec, "stride", spec.stride), periodic=name == "periodic")
        if name in ("ap", "pap"):
            regularization = required(spec, "regularization", spec.regularization)
            return ProjectionOptions(step, required(spec, "order", spec.order), regularization, name == "pap")
        raise unbuilt(spec.kind, "each rival needs a recursion of its own")

    def weight_fraction(self, spec: Spec) -> int:
        """A float model rounds no weight."""
        return 0


@dataclass(frozen=True)
class LargestOptions(RivalOptions):
    updates: int


@dataclass(frozen=True)
class StridedOptions(RivalOptions):
    stride: int
    periodic: bool


@dataclass(frozen=True)
class ProjectionOptions(RivalOptions):
    """The projection spans ``order + 1`` input vectors."""

    order: int
    regularization: float
    pseudo: bool


OPTIONS = RivalOptions
