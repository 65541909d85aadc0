"""Every algorithm and what it takes. The commands, tests and reports enumerate this table."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Algorithm:
    """One row of the catalogue.

    ``family`` names the module that implements it, in ``golden.algorithms`` and in ``rtl``.
    ``direction`` is what an update is proportional to: the input, its three-level clip or its sign.
    ``tuning`` lists the Spec fields that must have a value, and ``extras`` those that may.
    """

    name: str
    title: str
    equation: str
    family: Literal["lms", "rls", "apde", "rivals"]
    tuning: tuple[str, ...]
    extras: tuple[str, ...] = ("leakage",)
    direction: Literal["input", "clip", "sign"] = "input"
    signed_error: bool = False
    normalised: bool = False
    max_taps: int = 16384

    @property
    def hardware(self) -> bool:
        """Whether it has a bit-exact model and a core, and not only a float model."""
        return self.family != "rivals"

    @property
    def ternary(self) -> bool:
        """Whether its update direction takes only the values -1, 0 and 1."""
        return self.direction != "input"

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
              direction="clip"),
    Algorithm("nlms", "normalised LMS", "w += step e x / (x'x + regularization)", "lms", _NORMALISED,
              (*_LMS, *_VARIABLE_STEP), normalised=True),
    Algorithm("nclms", "normalised clipped LMS", "c = clip(x); w += step e c / (c'x + regularization)",
              "lms", _NORMALISED, (*_LMS, *_VARIABLE_STEP, "threshold"), direction="clip", normalised=True),
    Algorithm("sign-data", "sign-data LMS", "w += step e sign(x)", "lms", ("step",), _PIPELINED,
              direction="sign"),
    Algorithm("sign-error", "sign-error LMS", "w += step sign(e) x", "lms", ("step",), _PIPELINED,
              signed_error=True),
    Algorithm("sign-sign", "sign-sign LMS", "w += step sign(e) sign(x)", "lms", ("step",), _PIPELINED,
              direction="sign", signed_error=True),
    Algorithm("rls", "RLS", "k = P x / (forgetting + x'P x); w += k e; P = (P - k x'P) / forgetting",
              "rls", _RLS, _SHAPES, normalised=True, max_taps=128),
    Algorithm("crls", "clipped RLS",
              "c = clip(x); k = P c / (forgetting + c'P c); w += gain k e; P = (P - k c'P) / forgetting",
              "rls", (*_RLS, "threshold", "gain"), _SHAPES, direction="clip", normalised=True, max_taps=128),
    Algorithm("apde", "affine projection with direction error",
              "phi = x - X a; w += step phi (d - D a - w'phi) / (phi'phi + regularization)",
              "apde", _PROJECTION, ("leakage", *_VARIABLE_STEP), normalised=True, max_taps=4096),
    Algorithm("mmax", "M-max LMS", "w += step e x, on the `updates` taps of largest |x|", "rivals",
              ("step", "updates"), ()),
    Algorithm("sequential", "sequential LMS", "w += step e x, on taps i = n mod stride", "rivals",
              ("step", "stride"), ()),
    Algorithm("periodic", "periodic LMS", "w += step e x, when n = 0 mod stride", "rivals",
              ("step", "stride"), ()),
    Algorithm("ap", "affine projection", "w += step X (X'X + regularization I)^-1 (D - X'w)", "rivals",
              _PROJECTION, (), normalised=True, max_taps=4096),
    Algorithm("pap", "pseudo affine projection",
              "phi = x - X a; w += step phi e / (phi'phi + regularization)", "rivals",
              _PROJECTION, (), normalised=True, max_taps=4096),
)}
# fmt: on

HARDWARE = tuple(name for name, row in CATALOGUE.items() if row.hardware)
