"""The Spec: everything that changes an output bit, and nothing else."""

import dataclasses
import math
import numbers
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from golden import families
from golden.catalogue import CATALOGUE, Algorithm
from golden.combinations import conflicts
from golden.constellations import CONSTELLATIONS
from golden.factors import ceil_log2, realise

if TYPE_CHECKING:
    from golden.families.options import FamilyOptions


class RequestError(ValueError):
    """The request is wrong. The message says what to change."""


LIMITS: dict[str, tuple[float, float]] = {
    "data_width": (8, 24),
    "weight_width": (8, 56),
    "coefficient_width": (8, 48),
    "step": (2.0**-30, 2.0**20),
    "threshold": (0.0, 1e6),
    "forgetting": (0.5, 1.0),
    "gain": (2.0**-10, 2.0**16),
    "order": (1, 4),
    "regularization": (0.0, 1e6),
    "p_limit": (2.0**-24, 2.0**30),
    "delay": (0, 256),
    "lookahead": (0, 32),
    "leakage": (0.0, 0.5),
    "x_delay": (0, 65536),
    "d_delay": (0, 65536),
    "stride": (1, 16384),
    "weight_range": (1, 256),
    "step_window": (16, 65536),
    "references": (1, 8),
    "block": (1, 16),
    "level": (2.0**-4, 0.875),
    "decimation": (1, 4),
}
"""Least and greatest value of each option. The bounds given as integers admit only integers."""

_WIDTHS = ("data_width", "weight_width", "coefficient_width")
_COMMON = ("algorithm", "taps", *_WIDTHS, "weight_range", "dc_block", "x_delay", "d_delay")
_SWITCHES = ("dc_block", "variable_step", "complex")
_LISTED_IF_SET = ("d_delay", "weight_range", "variable_step", "complex", "references", "block", "decimation")


@dataclass(frozen=True, kw_only=True)
class Spec:
    """A validated filter. Values are in full-scale units.

    The tuning that the algorithm needs must be given; ``golden.tune`` chooses it. Widths that are left
    out follow from the other fields. ``step``, ``gain``, ``forgetting``, ``leakage`` and ``p_limit`` are
    replaced by the values that hardware realises, which every engine then uses.
    """

    algorithm: str = "nlms"
    taps: int = 32
    data_width: int = 16
    weight_width: int = None  # type: ignore[assignment]
    coefficient_width: int = None  # type: ignore[assignment]
    step: float | None = None
    threshold: float | None = None
    forgetting: float | None = None
    gain: float | None = None
    order: int | None = None
    regularization: float | None = None
    p_limit: float | None = None
    updates: int | None = None
    stride: int | None = None
    delay: int = 0
    lookahead: int = 0
    leakage: float = 0.0
    dc_block: bool = False
    x_delay: int = 0
    d_delay: int = 0
    weight_range: int = 4
    variable_step: bool = False
    step_window: int | None = None
    complex: bool = False
    references: int = 1
    block: int = 1
    constellation: str | None = None
    level: float | None = None
    decimation: int = 1
    initial_tap: int | None = None

    def __post_init__(self) -> None:
        self._check_options()
        self._check_combinations()
        self._realise()
        self._family_options()
        self._choose_widths()

    @property
    def kind(self) -> Algorithm:
        """This algorithm's row of the catalogue."""
        return CATALOGUE[self.algorithm]

    @property
    def family(self) -> str:
        """The package that implements it. The variable step has recursions of its own."""
        return "variable_step" if self.variable_step else self.kind.family

    @property
    def weight_count(self) -> int:
        """The weights of all references together."""
        return self.taps * self.references

    @property
    def inputs(self) -> int:
        """The values of ``x`` that arrive with each ``d``."""
        return self.references * self.decimation

    @property
    def parts(self) -> int:
        """The real numbers in each value: two if it is complex."""
        return 2 if self.complex else 1

    @property
    def weight_integer_bits(self) -> int:
        """The bits of a weight above its binary point, sign included."""
        return self.weight_range.bit_length()

    @property
    def lag(self) -> int:
        """How many updates behind the undelayed algorithm the stored weights are."""
        return self.delay + self.lookahead

    @property
    def factor(self) -> float:
        """What scales every update: the step, or for the RLS forms the gain."""
        return self.step or self.gain or 1.0

    @property
    def inflation(self) -> float:
        """``1 / forgetting - 1``: the share by which P grows each sample."""
        return realise(1 / (self.forgetting or 1.0) - 1)

    @property
    def needed_weight_width(self) -> int:
        """The narrowest weight at which an error of one sample bit still moves the weights."""
        fraction = self._family_options().weight_fraction(self)
        if self.leakage:
            fraction = max(fraction, 12 - ceil_log2(self.leakage))
        low, high = LIMITS["weight_width"]
        return int(min(max(self.weight_integer_bits + fraction, low), high))

    @property
    def multiplications(self) -> int:
        """About how many real products the models take for each sample."""
        filters = 3 if self.variable_step else 1
        return filters * self.parts**2 * self._family_options().multiplications(self.weight_count)

    def options(self) -> dict[str, Any]:
        """Return the fields that apply to this algorithm. ``Spec(**spec.options())`` equals ``spec``."""
        return {
            name: value
            for name, value in dataclasses.asdict(self).items()
            if value is not None and (name in _COMMON or self.kind.takes(name))
            if name not in _LISTED_IF_SET or self._is_set(name) or self._is_tuned(name)
        }

    def _is_tuned(self, name: str) -> bool:
        """Whether ``golden.tune`` would choose a value other than the default, were this one left out."""
        return self.constellation is not None and name in ("d_delay", "weight_range")

    def _family_options(self) -> FamilyOptions:
        """Let the algorithm's family read its settings, or refuse them."""
        return families.load(self.kind.family, "options").OPTIONS.of(self)

    def _is_set(self, name: str) -> bool:
        return bool(getattr(self, name) != getattr(Spec, name))

    def _set(self, name: str, value: Any) -> None:
        object.__setattr__(self, name, value)

    def _check_options(self) -> None:
        kind = algorithm_named(self.algorithm)
        for field in dataclasses.fields(self):
            name, value = field.name, getattr(self, field.name)
            if value is None and field.default is None:
                if name in kind.tuning:
                    raise RequestError(f"{kind.name} needs a {name}: give one, or let golden.tune choose it")
            elif name in _COMMON or kind.takes(name):
                self._set(name, checked_option(name, value, kind, self.taps))
            elif value != field.default:
                takers = ", ".join(row.name for row in CATALOGUE.values() if row.takes(name))
                raise RequestError(f"{flag(name)} does not apply to {kind.name}; it is for {takers}")

    def _check_combinations(self) -> None:
        given = {flag(field.name) for field in dataclasses.fields(self) if self._is_set(field.name)}
        if problem := next(conflicts(self, given), None):
            raise RequestError(problem)

    def _realise(self) -> None:
        if self.constellation and self.level is None:
            self._set("level", 0.5)
        if self.variable_step and self.step_window is None:
            self._set("step_window", 256)
        for name in ("step", "gain", "leakage"):
            if value := getattr(self, name):
                self._set(name, realise(value))
        if self.forgetting:
            self._set("forgetting", 1 / (1 + self.inflation))
        if self.p_limit:
            self._set("p_limit", 2.0 ** ceil_log2(self.p_limit))

    def _choose_widths(self) -> None:
        if self.coefficient_width is None:
            # Complex products and fast FIR structures multiply sums of coefficients, which take a bit more.
            width = max(18, self.data_width + 2) - (self.complex or self.block > 1)
            # A wider range keeps the fraction bits of the default one.
            width += max(self.weight_integer_bits - Spec.weight_range.bit_length(), 0)
            self._set("coefficient_width", min(width, self.weight_width or math.inf))
        if self.weight_width is None:
            self._set("weight_width", max(self.needed_weight_width, self.coefficient_width))
        if self.coefficient_width <= self.weight_integer_bits:
            raise RequestError(
                f"--weight-range {self.weight_range} takes {self.weight_integer_bits} bits, "
                "so the weight and coefficient widths must be greater"
            )
        if self.coefficient_width > self.weight_width:
            raise RequestError(
                f"--coefficient-width {self.coefficient_width} is the part of a weight that filters, "
                f"so it cannot exceed --weight-width {self.weight_width}"
            )


def flag(name: str) -> str:
    """Return a field's name as it is typed on the command line."""
    return "--" + name.replace("_", "-")


def algorithm_named(name: object) -> Algorithm:
    if not isinstance(name, str) or name not in CATALOGUE:
        raise RequestError(f"unknown algorithm {name!r}; choose from {', '.join(CATALOGUE)}")
    return CATALOGUE[name]


def checked_option(name: str, value: Any, kind: Algorithm, taps: int) -> Any:
    """Return one option as a plain Python value, or refuse it and state its range."""
    if name == "algorithm":
        return value
    if name == "constellation":
        if not isinstance(value, str) or value not in CONSTELLATIONS:
            raise RequestError(f"unknown constellation {value!r}; choose from {', '.join(CONSTELLATIONS)}")
        return value
    if name in _SWITCHES:
        if value not in (True, False):
            raise RequestError(f"{flag(name)} must be true or false, not {value!r}")
        return bool(value)
    low, high = LIMITS[name] if name in LIMITS else _limits_by_size(name, kind, taps)
    whole = isinstance(low, int)
    is_number = isinstance(value, numbers.Integral if whole else numbers.Real) and not isinstance(value, bool)
    if not is_number or not low <= value <= high:
        noun = "a whole number" if whole else "a number"
        scope = f" for {kind.name}" if name == "taps" else ""
        raise RequestError(f"{flag(name)} must be {noun} from {low:g} to {high:g}{scope}, not {value!r}")
    return int(value) if whole else float(value)


def _limits_by_size(name: str, kind: Algorithm, taps: int) -> tuple[int, int]:
    if name == "taps":
        return 1, kind.max_taps
    return {"updates": (1, taps), "initial_tap": (0, taps - 1)}[name]
