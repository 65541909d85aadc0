"""Every algorithm and what it takes. The commands, tests and reports enumerate this table."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Literal


class Direction(StrEnum):
    """What an update is proportional to. For complex data, clips and signs act on each part."""

    INPUT = "input"
    CLIP = "clip"
    """The sign of the input where its magnitude is above a threshold, else 0."""
    FOLLOWING_CLIP = "following clip"
    """A clip at three quarters of the mean magnitude in the filter's window."""
    SIGN = "sign"

    @property
    def ternary(self) -> bool:
        """Whether it takes only the values -1, 0 and 1."""
        return self is not Direction.INPUT


class Error(StrEnum):
    """What an update takes from the error."""

    PLAIN = "plain"
    SIGN = "sign"


class Normaliser(StrEnum):
    """What an update is divided by."""

    NONE = "none"
    ENERGY = "energy"
    """The inner product of the direction and the input, plus the regularisation."""
    COVARIANCE = "covariance"
    """The covariance matrix of the direction, whose inverse is kept as P."""


@dataclass(frozen=True)
class Algorithm:
    """One row of the catalogue.

    ``family`` names the package that implements it, in ``golden.families`` and in ``rtl.families``.
    That family refuses a row whose mix it does not build.
    ``tuning`` lists the Spec fields that must have a value, and ``extras`` those that may.
    """

    name: str
    title: str
    equation: str
    family: Literal["lms", "rls", "apde", "rivals"]
    tuning: tuple[str, ...]
    extras: tuple[str, ...] = ("leakage",)
    direction: Direction = Direction.INPUT
    error: Error = Error.PLAIN
    normaliser: Normaliser = Normaliser.NONE
    max_taps: int = 16384

    @property
    def hardware(self) -> bool:
        """Whether it has a bit-exact model and a core, and not only a float model."""
        return self.family != "rivals"

    @property
    def ternary(self) -> bool:
        return self.direction != Direction.INPUT

    @property
    def signed_error(self) -> bool:
        return self.error == Error.SIGN

    @property
    def normalised(self) -> bool:
        return self.normaliser != Normaliser.NONE

    def takes(self, option: str) -> bool:
        return option in self.tuning or option in self.extras


_SHAPES = ("leakage", "complex", "references")
_LMS = (*_SHAPES, "delay", "decimation", "constellation", "level", "initial_tap")
_PIPELINED = (*_LMS, "lookahead", "block")
_VARIABLE_STEP = ("variable_step", "step_window")
_NORMALISED = ("step", "regularization")
_RLS = ("forgetting", "regularization", "p_limit")
_PROJECTION = ("step", "regularization", "order")

# fmt: off
CATALOGUE: dict[str, Algorithm] = {row.name: row for row in (
    Algorithm("lms", "LMS", "w += step e x", "lms", ("step",), _PIPELINED),
    Algorithm("clms", "clipped LMS", "w += step e clip(x)", "lms", ("step", "threshold"), _PIPELINED,
              direction=Direction.CLIP),
    Algorithm("nlms", "normalised LMS", "w += step e x / (x'x + regularization)", "lms", _NORMALISED,
              (*_LMS, *_VARIABLE_STEP), normaliser=Normaliser.ENERGY),
    Algorithm("nclms", "normalised clipped LMS", "c = clip(x); w += step e c / (c'x + regularization)",
              "lms", _NORMALISED, (*_LMS, *_VARIABLE_STEP, "threshold"),
              direction=Direction.CLIP, normaliser=Normaliser.ENERGY),
    Algorithm("sign-data", "sign-data LMS", "w += step e sign(x)", "lms", ("step",), _PIPELINED,
              direction=Direction.SIGN),
    Algorithm("sign-error", "sign-error LMS", "w += step sign(e) x", "lms", ("step",), _PIPELINED,
              error=Error.SIGN),
    Algorithm("sign-sign", "sign-sign LMS", "w += step sign(e) sign(x)", "lms", ("step",), _PIPELINED,
              direction=Direction.SIGN, error=Error.SIGN),
    Algorithm("rls", "RLS", "k = P x / (forgetting + x'P x); w += k e; P = (P - k x'P) / forgetting",
              "rls", _RLS, _SHAPES, normaliser=Normaliser.COVARIANCE, max_taps=128),
    Algorithm("crls", "clipped RLS",
              "c = clip(x); k = P c / (forgetting + c'P c); w += gain k e; P = (P - k c'P) / forgetting",
              "rls", (*_RLS, "threshold", "gain"), _SHAPES,
              direction=Direction.CLIP, normaliser=Normaliser.COVARIANCE, max_taps=128),
    Algorithm("apde", "affine projection with direction error",
              "phi = x - X a; w += step phi (d - D a - w'phi) / (phi'phi + regularization)",
              "apde", _PROJECTION, ("leakage", "references", *_VARIABLE_STEP),
              normaliser=Normaliser.ENERGY, max_taps=4096),
    Algorithm("mmax", "M-max LMS", "w += step e x, on the `updates` taps of largest |x|", "rivals",
              ("step", "updates"), ()),
    Algorithm("sequential", "sequential LMS", "w += step e x, on taps i = n mod stride", "rivals",
              ("step", "stride"), ()),
    Algorithm("periodic", "periodic LMS", "w += step e x, when n = 0 mod stride", "rivals",
              ("step", "stride"), ()),
    Algorithm("ap", "affine projection", "w += step X (X'X + regularization I)^-1 (D - X'w)", "rivals",
              _PROJECTION, (), normaliser=Normaliser.ENERGY, max_taps=4096),
    Algorithm("pap", "pseudo affine projection",
              "phi = x - X a; w += step phi e / (phi'phi + regularization)", "rivals",
              _PROJECTION, (), normaliser=Normaliser.ENERGY, max_taps=4096),
)}
# fmt: on

HARDWARE = tuple(name for name, row in CATALOGUE.items() if row.hardware)
