"""The symbol alphabets of an equaliser."""

import builtins
from dataclasses import dataclass
from itertools import pairwise


@dataclass(frozen=True)
class Constellation:
    """A square grid, with ``levels`` evenly spaced values on each axis.

    Along an axis the values are numbered from the most negative. A complex point's index is
    ``real + levels * imaginary``, so the real part has the low bits.
    """

    name: str
    levels: int
    complex: bool

    @property
    def axis_bits(self) -> int:
        return self.levels.bit_length() - 1

    @property
    def index_bits(self) -> int:
        return self.axis_bits * (2 if self.complex else 1)

    def axis(self, level: float) -> list[float]:
        """Return the values along one axis, from ``-level`` to ``level``."""
        outermost = self.levels - 1
        return [level * (odd / outermost) for odd in range(-outermost, outermost + 1, 2)]

    def thresholds(self, level: float) -> list[float]:
        """Return the midpoints between the values of an axis. A value on one goes to the point above."""
        return [(low + high) / 2 for low, high in pairwise(self.axis(level))]

    def points(self, level: float) -> list[float] | list[builtins.complex]:
        """Return every point, in the order of their indices."""
        axis = self.axis(level)
        return [real + 1j * imaginary for imaginary in axis for real in axis] if self.complex else axis


CONSTELLATIONS = {
    row.name: row
    for row in (
        Constellation("pam2", 2, complex=False),
        Constellation("pam4", 4, complex=False),
        Constellation("qpsk", 2, complex=True),
        Constellation("16qam", 4, complex=True),
        Constellation("64qam", 8, complex=True),
    )
}
