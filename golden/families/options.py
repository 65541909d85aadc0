"""What the options of every family provide."""

from abc import ABC, abstractmethod
from collections.abc import Collection
from typing import Self

from golden.catalogue import Algorithm, Direction, Error, Normaliser
from golden.spec import RequestError, Spec, flag


class FamilyOptions(ABC):
    """The settings of one family, with a value in every field."""

    @classmethod
    @abstractmethod
    def of(cls, spec: Spec) -> Self:
        """Read the settings from ``spec``, or refuse a mix that the family does not build."""

    @abstractmethod
    def weight_fraction(self, spec: Spec) -> int:
        """Return the fraction bits at which an error of one sample bit still moves the weights."""

    def multiplications(self, weights: int) -> int:
        """Return about how many products a sample takes: one to filter and one to update, for each weight."""
        return 2 * weights


def required[Value](spec: Spec, name: str, value: Value | None) -> Value:
    """Return an option that the family cannot do without."""
    if value is None:
        raise unbuilt(spec.kind, f"its row does not list {name!r} as tuning")
    return value


def check_row(
    kind: Algorithm,
    *,
    options: Collection[str],
    normalisers: Collection[Normaliser],
    directions: Collection[Direction] = (Direction.INPUT,),
    errors: Collection[Error] = (Error.PLAIN,),
) -> None:
    """Refuse a row of the catalogue that asks for more than these."""
    for noun, asked, built in (
        ("direction", kind.direction, directions),
        ("error", kind.error, errors),
        ("normaliser", kind.normaliser, normalisers),
    ):
        if asked not in built:
            raise unbuilt(kind, f"the {kind.family} family has no {noun} '{asked}'")
    for name in (*kind.tuning, *kind.extras):
        if name not in options:
            raise unbuilt(kind, f"the {kind.family} family has no {flag(name)} for this mix")


def unbuilt(kind: Algorithm, reason: str) -> RequestError:
    return RequestError(f"{kind.name} is not built: {reason}")
