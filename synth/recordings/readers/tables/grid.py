"""A table as rows of cells, before anything is known of what they mean."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

HEAD_LINES = 1000
"""How far down the samples may start, unless the user says where."""


@dataclass(frozen=True)
class Row:
    line: int
    cells: list[str]
    is_comment: bool = False


@dataclass(frozen=True)
class Grid:
    """``head`` is the first rows, and ``sample`` those and others from all over. No row is blank.

    ``rows_from(line)`` yields the number and the cells of every row from that line on, but for comments.
    """

    path: Path
    head: Sequence[Row]
    sample: Sequence[Row]
    rows_from: Callable[[int], Iterable[tuple[int, list[str]]]]
    delimiter: str = ","
    is_transposed: bool = False

    @classmethod
    def of(cls, path: Path, rows: Sequence[Sequence[str]], delimiter: str = ",") -> Grid:
        """Return the grid of rows that are all in memory."""
        filled = [(line, list(cells)) for line, cells in enumerate(rows, 1) if any(cells)]

        def as_rows(some: list[tuple[int, list[str]]]) -> list[Row]:
            return [Row(line, cells) for line, cells in some]

        head = as_rows(filled[:HEAD_LINES])
        spread = as_rows(filled[HEAD_LINES :: len(filled) // HEAD_LINES + 1])
        return cls(
            path, head, head + spread, lambda first: (row for row in filled if row[0] >= first), delimiter
        )
