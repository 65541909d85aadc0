"""What a file holds, in the same terms for every kind of file."""

import enum
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

BLOCK = 1 << 18
"""The samples that are read at a time."""


class Kind(enum.Enum):
    AUDIO = enum.auto()
    RAW = enum.auto()
    SIGMF = enum.auto()
    NPY = enum.auto()
    NPZ = enum.auto()
    MAT = enum.auto()
    TABLE = enum.auto()
    WORKBOOK = enum.auto()
    DUMP = enum.auto()


@dataclass(frozen=True)
class Source:
    """One ``--x`` or ``--d``: the file, what follows its colon, and which of the two it is."""

    path: Path
    selector: str | None = None
    role: str = "x"


@dataclass(frozen=True)
class Series:
    """One signal, left in its file. ``blocks(start, stop)`` reads that stretch, ``BLOCK`` at a time."""

    length: int
    blocks: Callable[[int, int], Iterator[np.ndarray]]
    notes: tuple[str, ...] = ()

    @classmethod
    def sliced(cls, length: int, read: Callable[[slice], np.ndarray], notes: Sequence[str] = ()) -> Series:
        def blocks(start: int, stop: int) -> Iterator[np.ndarray]:
            return (read(slice(first, min(first + BLOCK, stop))) for first in range(start, stop, BLOCK))

        return cls(length, blocks, tuple(notes))

    @classmethod
    def of(cls, values: np.ndarray, notes: Sequence[str] = ()) -> Series:
        return cls.sliced(len(values), values.__getitem__, notes)

    @classmethod
    def joined(cls, parts: Sequence[Series], join: Callable[[list[np.ndarray]], np.ndarray]) -> Series:
        """Return the series that ``join`` makes of the parts' blocks, as long as the shortest."""
        length = min(part.length for part in parts)

        def blocks(start: int, stop: int) -> Iterator[np.ndarray]:
            for each in zip(*(part.blocks(start, stop) for part in parts), strict=False):
                shortest = min(map(len, each))
                yield join([block[:shortest] for block in each])

        return cls(length, blocks, tuple(note for part in parts for note in part.notes))

    def padded(self, length: int) -> Series:
        """Return this series with zeros after it, if it is shorter than ``length``."""

        def blocks(start: int, stop: int) -> Iterator[np.ndarray]:
            if start < self.length:
                yield from self.blocks(start, min(stop, self.length))
            for first in range(max(start, self.length), stop, BLOCK):
                yield np.zeros(min(BLOCK, stop - first))

        return Series(max(length, self.length), blocks, self.notes)


@dataclass(frozen=True)
class Column:
    """A column, channel or variable. Any of its ``names`` selects it, and messages show the first."""

    load: Callable[[], Series]
    names: tuple[str, ...] = ()
    unit: str | None = None
    is_numeric: bool = True
    is_complex: bool = False


@dataclass(frozen=True)
class Origin:
    """How a signal was stored, so that results can be stored likewise."""

    kind: Kind
    sample_type: str | None = None
    """Of one real value in a raw or SigMF file, such as ``i16`` or ``f32``."""

    @property
    def has_integer_samples(self) -> bool:
        return self.sample_type is not None and not self.sample_type.startswith("f")

    @property
    def has_own_scale(self) -> bool:
        """Whether the file's format says what full scale is."""
        return self.kind is Kind.AUDIO or self.has_integer_samples


@dataclass(frozen=True)
class Contents:
    origin: Origin
    columns: Sequence[Column]
    sample_rate: float | None = None
    notes: tuple[str, ...] = ()
