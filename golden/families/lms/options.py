"""The settings of the LMS family, and the mixes that it builds."""

from dataclasses import dataclass
from typing import Self

from golden.catalogue import Algorithm, Direction, Error, Normaliser
from golden.constellations import CONSTELLATIONS, Constellation
from golden.factors import ceil_log2
from golden.families.options import FamilyOptions, check_row, required, unbuilt
from golden.spec import Spec

_FOR_ALL = {"step", "leakage", "delay", "complex", "references", "decimation"}
_FOR_EQUALISERS = {"constellation", "level", "initial_tap"}
_UNNORMALISED = {"lookahead", "block"}
_NORMALISED = {"regularization", "variable_step", "step_window"}


@dataclass(frozen=True)
class LmsOptions(FamilyOptions):
    """``threshold`` is 0 unless the direction is ``CLIP``, and ``regularization`` unless it normalises."""

    step: float
    direction: Direction
    error: Error
    normaliser: Normaliser
    threshold: float
    regularization: float

    @classmethod
    def of(cls, spec: Spec) -> Self:
        kind = spec.kind
        _check_mix(kind)
        direction, threshold, regularization = Direction(kind.direction), 0.0, 0.0
        if kind.normalised:
            regularization = required(spec, "regularization", spec.regularization)
        if direction is Direction.CLIP and kind.normalised and spec.threshold is None:
            direction = Direction.FOLLOWING_CLIP
        if direction is Direction.CLIP:
            threshold = required(spec, "threshold", spec.threshold)
        step = required(spec, "step", spec.step)
        return cls(step, direction, Error(kind.error), Normaliser(kind.normaliser), threshold, regularization)

    @property
    def normalised(self) -> bool:
        return self.normaliser is not Normaliser.NONE

    @property
    def signed_error(self) -> bool:
        return self.error is Error.SIGN

    def weight_fraction(self, spec: Spec) -> int:
        sample_bits, step_bits = spec.data_width - 1, -ceil_log2(self.step)
        length_bits = ceil_log2(spec.weight_count * spec.parts)
        if self.signed_error:
            return step_bits + (6 if self.direction.ternary else 10)
        if self.normalised:
            return sample_bits + step_bits + length_bits + 1
        if self.direction.ternary:
            return sample_bits + step_bits + 1
        # The update is step e x: allow for an input of rms 1/32, or as quiet as a large step implies.
        return sample_bits + max(step_bits + 5, (length_bits + step_bits) // 2 + 2)


OPTIONS = LmsOptions


def _check_mix(kind: Algorithm) -> None:
    options = _FOR_ALL | _FOR_EQUALISERS | (_NORMALISED if kind.normalised else _UNNORMALISED)
    check_row(
        kind,
        options=options | {"threshold"} if kind.direction == Direction.CLIP else options,
        normalisers=(Normaliser.NONE, Normaliser.ENERGY),
        directions=(Direction.INPUT, Direction.CLIP, Direction.SIGN),
        errors=(Error.PLAIN, Error.SIGN),
    )
    if kind.normalised and kind.signed_error:
        raise unbuilt(kind, "the scalar of a signed error has no bits for a normaliser's gain")


@dataclass(frozen=True)
class EqualiserOptions:
    """What an equaliser's error stage needs, for a Spec with a constellation.

    The blind error is that of the multi-modulus algorithm (Yang, Werner and Dumont, 2002). On each axis
    it is ``y * gap``, with ``gap = (modulus - y**2) * 2**gap_exponent``, clamped at ``GAP_LIMIT``.
    Unlike one modulus for both axes, it also turns a square constellation upright.
    """

    constellation: Constellation
    level: float

    @classmethod
    def of(cls, spec: Spec) -> Self:
        name = required(spec, "constellation", spec.constellation)
        return cls(CONSTELLATIONS[name], required(spec, "level", spec.level))

    @property
    def points(self) -> list[float]:
        """The values along one axis."""
        return self.constellation.axis(self.level)

    @property
    def thresholds(self) -> list[float]:
        return self.constellation.thresholds(self.level)

    @property
    def modulus(self) -> float:
        """The value of ``y**2`` about which the blind error of perfect symbols averages to no update."""
        return sum(point**4 for point in self.points) / sum(point**2 for point in self.points)

    @property
    def gap_exponent(self) -> int:
        """Near perfect symbols the blind error pulls no harder than a trained one, so one step suits both."""
        mean_square = sum(point**2 for point in self.points) / len(self.points)
        slope = 3 * mean_square - self.modulus
        return -ceil_log2(slope)


GAP_LIMIT = 1
"""Keeps the blind error of a loud output no larger than a trained one, and so keeps the step stable."""
