"""Where a table's samples start, which of its columns hold numbers, and what they are called."""

import itertools
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from golden.spec import RequestError
from synth.recordings.options import ReadOptions
from synth.recordings.readers.tables import numbers
from synth.recordings.readers.tables.grid import HEAD_LINES, Grid, Row

_ILA_RADIXES = {"BINARY": 2, "OCTAL": 8, "HEX": 16, "SIGNED": 10, "UNSIGNED": 10}
_PREFIXED_HEX = re.compile(r"(?i)0x[\da-f]+")
_BARE_HEX = re.compile(r"(?i)[\da-f]{2,}|\d")
"""One letter alone is more likely a heading, such as d."""


@dataclass(frozen=True)
class Layout:
    """``headings`` is the rows that could name columns, the lowest first. ``sample`` is rows of data."""

    first_line: int
    width: int
    numeric: Sequence[int]
    headings: Sequence[Sequence[str]]
    sample: Sequence[Sequence[str]]
    radixes: Sequence[int] = ()
    """Of each column, if a logic analyser states them."""
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Cells:
    """Tells numbers from text. What counts as a number depends on whether the user expects hex."""

    expects_hex: bool

    def is_number(self, cell: str) -> bool:
        is_hex = _PREFIXED_HEX.fullmatch(cell) or (self.expects_hex and _BARE_HEX.fullmatch(cell))
        return numbers.is_number(cell) or bool(is_hex)

    def is_text(self, cell: str) -> bool:
        return not (self.is_number(cell) or numbers.is_missing(cell))


def find_layout(grid: Grid, options: ReadOptions) -> Layout:
    if layout := _logic_analyser_layout(grid):
        return layout
    cells = Cells(expects_hex=options.radix == "hex")
    below = [row for row in grid.sample if row.line > (options.header_lines or 0) and not row.is_comment]
    data = [row for row in below if any(map(cells.is_number, row.cells))]
    if not data:
        raise RequestError(f"{grid.path} holds no numbers")
    # Counted from the end, so that in a tie the data outvotes what stands above it.
    width = Counter(len(row.cells) for row in reversed(data)).most_common(1)[0][0]
    data = [row for row in data if len(row.cells) == width]
    numeric = [
        index
        for index, column in enumerate(zip(*(row.cells for row in data), strict=True))
        if sum(map(cells.is_number, column)) >= max(sum(map(cells.is_text, column)), 1)
    ]
    if not numeric:
        raise RequestError(f"{grid.path} has no column of numbers; if it is in hex, give --radix hex")

    if options.header_lines is None:
        first_line, notes = _find_first_sample(grid, cells, data, numeric)
    else:
        first_line, notes = options.header_lines + 1, []
    above = [_names_in(row) for row in grid.head if row.line < first_line and len(row.cells) > numeric[-1]]
    # A title with as many words as there are columns is harmless; a longer one would misname them.
    headings = [_padded(row, width) for row in above if grid.delimiter != " " or not any(row[width:])]
    sample = [row.cells for row in data if row.line >= first_line]
    return Layout(first_line, width, numeric, headings[::-1], sample, notes=tuple(notes))


def mixed_row(grid: Grid, line: int, cells: Sequence[str]) -> RequestError:
    return RequestError(
        f"{grid.path}, line {line}: {grid.delimiter.join(cells).strip()[:60]!r} mixes text and numbers, so "
        "it is neither a header nor a sample; correct it, start it with #, or give --header-lines"
    )


def _logic_analyser_layout(grid: Grid) -> Layout | None:
    """Vivado's ILA writes the probes' names, and under them the radix of each."""
    for names, row in itertools.pairwise(grid.head):
        stated = [cell.removeprefix("Radix - ") for cell in row.cells]
        if 2 * sum(name in _ILA_RADIXES for name in stated) > len(stated):
            width = len(stated)
            return Layout(
                first_line=row.line + 1,
                width=width,
                numeric=[index for index, name in enumerate(stated) if name],
                headings=[_padded(names.cells, width)],
                sample=[
                    each.cells for each in grid.sample if each.line > row.line and len(each.cells) == width
                ],
                radixes=[_ILA_RADIXES.get(name, 10) for name in stated],
            )
    return None


def _find_first_sample(
    grid: Grid, cells: Cells, data: Sequence[Row], numeric: Sequence[int]
) -> tuple[int, list[str]]:
    """Return the first line whose numeric columns hold no text, and notes on what stands above it."""
    rows = [row for row in grid.head if not row.is_comment]
    width = len(data[0].cells)
    # Over a column of time stamps, a word marks a line of the preamble, such as "Points,1000".
    is_stamped = 0 not in numeric and 2 * sum(_has_digit(row.cells[0]) for row in data) > len(data)
    for index, row in enumerate(rows):
        values = _values(row, width, numeric)
        if not any(values) or any(map(cells.is_text, values)):
            continue
        if is_stamped and not _has_digit(row.cells[0]):
            continue
        if index == 0 and _is_numbered_by_pandas(grid, row, rows[1:]):
            note = f"{grid.path}: line {row.line} is read as headings; --header-lines 0 makes it a sample"
            return row.line + 1, [note] if row.cells[0] else []
        if index == 0:
            return row.line, []
        last = rows[index - 1]
        last_values = _values(last, width, numeric)
        has_numbers = any(map(cells.is_number, last_values)) and len(last.cells) == width
        if has_numbers and not (index == 1 and _numbers_channels(last_values, cells)):
            raise mixed_row(grid, last.line, last.cells)
        if re.search(r"\d\W\d", title := " ".join(last_values)):
            note = f"{grid.path}: {title!r} is read as a header; the samples start at line {row.line}"
            return row.line, [note]
        return row.line, []
    raise RequestError(
        f"{grid.path} has no row of numbers in its first {HEAD_LINES} lines; see --header-lines"
    )


def _numbers_channels(values: Sequence[str], cells: Cells) -> bool:
    """Whether these are an oscilloscope's headings, as in ``x-axis,1,2``."""
    return cells.is_text(values[0]) and all(re.fullmatch("[1-8]", value) for value in values[1:])


def _is_numbered_by_pandas(grid: Grid, row: Row, below: Sequence[Row]) -> bool:
    """pandas heads unnamed columns 0, 1, ..., and leaves the corner over its index empty."""
    has_index = row.cells[0] == ""
    counted = row.cells[has_index:]
    if len(row.cells) < 2 or not below or counted != [str(number) for number in range(len(counted))]:
        return False
    if has_index:
        return True
    # An axis that rises evenly from this 0 shows that the row is a sample.
    steps = np.diff(numbers.parse([each.cells[0].replace(",", ".") for each in [row, *below[:8]]], "."))
    if len(steps) > 1 and steps[0] > 0 and np.allclose(steps, steps[0], rtol=0.1):
        return False
    if all(re.fullmatch(r"[-+]?\d*", cell) for each in below for cell in each.cells):
        raise RequestError(
            f"{grid.path}, line {row.line}: {', '.join(counted[:3])} could be headings or a sample; "
            f"give --header-lines {row.line} or --header-lines {row.line - 1}"
        )
    return True


def _names_in(row: Row) -> list[str]:
    """A number in a comment is no heading."""
    return ["" if row.is_comment and cell.isdecimal() else cell for cell in row.cells]


def _has_digit(cell: str) -> bool:
    return any(map(str.isdigit, cell))


def _values(row: Row, width: int, numeric: Sequence[int]) -> list[str]:
    padded = _padded(row.cells, width)
    return [padded[index] for index in numeric]


def _padded(cells: list[str], width: int) -> list[str]:
    return (cells + [""] * width)[:width]
