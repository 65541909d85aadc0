"""A table's columns: their names and units, and reading the numbers of one."""

import csv
import functools
import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from golden.spec import RequestError
from synth.recordings.contents import Column, Contents, Kind, Origin, Series
from synth.recordings.options import DECIMAL_MARKS, RADIXES, ReadOptions
from synth.recordings.readers import codes
from synth.recordings.readers.tables import numbers
from synth.recordings.readers.tables.grid import Grid
from synth.recordings.readers.tables.layout import Cells, Layout, find_layout, mixed_row

_ROWS_AT_A_TIME = 1 << 16
_TOTAL = re.compile(r"(?i)((grand|sub) ?)?(totals?|sum|summe|mean|average):?")
_BRACKETED = re.compile(r"\s*[\[(][^\[(]*[\])]$")
_BIT_RANGE = re.compile(r"\[(\d+):(\d+)\]$")
_UNIT = re.compile(r"(?:^(?=..)|^(?=V)|[\[(]|\bin |[/,] ?)([pnu\u00b5\u03bcmk]?(?:V|A|Pa))(?:olts?)?[\])]?$")
"""As in ``mV``, ``Volt``, ``x (mV)`` and ``x in mV``. A lone ``A`` is more likely a channel's name."""


def read(grid: Grid, kind: Kind, options: ReadOptions) -> Contents:
    layout = find_layout(grid, options)
    notes = layout.notes
    if _runs_along_rows(grid, layout):
        grid = _transposed(grid, layout)
        layout = find_layout(grid, replace(options, header_lines=layout.numeric[0]))
    table = _Table(grid, layout, options)
    columns = [
        Column(
            functools.partial(table.load, index),
            _names(table.headings(index)),
            _unit(table.headings(index)),
            is_numeric=index in layout.numeric,
        )
        for index in range(layout.width)
    ]
    return Contents(Origin(kind), columns, notes=notes)


def _runs_along_rows(grid: Grid, layout: Layout) -> bool:
    """Whether each row is a signal: the table is wider than it is long, and its columns have no names."""
    if len(grid.sample) > len(grid.head) or len(layout.numeric) <= max(len(layout.sample), 2):
        return False
    names = ([row[index] for index in layout.numeric] for row in layout.headings)
    return not any(all(name and not name.isdecimal() for name in row) for row in names)


def _transposed(grid: Grid, layout: Layout) -> Grid:
    rows = [_fitted(grid, layout, line, cells) for line, cells in grid.rows_from(layout.first_line)]
    columns = [[cell.strip() for cell in column] for column in zip(*rows, strict=True)]
    return replace(Grid.of(grid.path, columns, grid.delimiter), is_transposed=True)


def _fitted(grid: Grid, layout: Layout, line: int, cells: list[str]) -> list[str]:
    """Allow a row to differ only in what follows its numbers. Otherwise they may have shifted."""
    if len(cells) <= layout.numeric[-1] or any(cell.strip() for cell in cells[layout.width :]):
        raise RequestError(
            f"{grid.path}, line {line}: {len(cells)} cells where the other rows have {layout.width}"
        )
    return (cells + [""] * layout.width)[: layout.width]


def _names(headings: Sequence[str]) -> tuple[str, ...]:
    """Return the headings, and each without its unit or bit range, and without a probe's path."""
    short = [_BRACKETED.sub("", heading) for heading in headings]
    leaves = [_BIT_RANGE.sub("", probe).rpartition("/")[2] for probe in filter(_BIT_RANGE.search, headings)]
    # A row of units stands lowest, but a message should show the name above it.
    by_use = sorted([*headings, *short, *leaves], key=lambda name: bool(_UNIT.match(name)))
    return tuple(dict.fromkeys(filter(None, by_use)))


def _unit(headings: Sequence[str]) -> str | None:
    units = (match[1] for heading in headings[:2] if (match := _UNIT.search(heading)))
    return next(units, None)


@dataclass(frozen=True)
class _Table:
    grid: Grid
    layout: Layout
    options: ReadOptions

    def headings(self, index: int) -> list[str]:
        """Return what stands above a column, but for the numbers of an instrument's preamble."""
        cells = [row[index].strip("'") for row in self.layout.headings]
        return [cell for height, cell in enumerate(cells) if cell and (height < 2 or not cell.isdecimal())]

    def load(self, index: int) -> Series:
        path, sample = self.grid.path, [row[index] for row in self.layout.sample]
        notation = self._notation(index, sample)
        mark = self._decimal_mark(sample) if notation.radix == 10 else "."
        blocks, line_blocks = [], []
        for lines, cells in self._cells(index):
            block = numbers.parse(cells, mark) if notation.radix == 10 else codes.parse(cells, notation.radix)
            if not (valid := np.isfinite(block)).all():
                at = int(valid.argmin())
                raise self._bad_cell(lines[at], index, cells[at].strip(), notation.radix, mark)
            blocks.append(block)
            line_blocks.append(np.array(lines if self.layout.width == 1 else [], np.int32))
        if not blocks:
            raise RequestError(f"{path} holds no numbers")
        place = f"{path}, column {index + 1}"
        values, notes = codes.restore_signs(place, np.concatenate(blocks), notation, self.options.code_width)
        return Series.of(values, notes + self._gap_notes(np.concatenate(line_blocks)))

    def _cells(self, index: int) -> Iterator[tuple[list[int], list[str]]]:
        """Yield the line numbers and the cells of one column, many rows at a time."""
        grid, layout = self.grid, self.layout
        rows = iter(grid.rows_from(layout.first_line))
        line, row = layout.first_line, [""] * layout.width
        while True:
            lines, cells = [], []
            try:
                for line, row in itertools.islice(rows, _ROWS_AT_A_TIME):
                    if len(row) != layout.width:
                        row = _fitted(grid, layout, line, row)
                    lines.append(line)
                    cells.append(row[index])
            except csv.Error as error:
                raise RequestError(
                    f"{grid.path} is not a readable table after line {line}: {error}"
                ) from None
            if not cells:
                break
            yield lines, cells
        if self._is_total(row):
            raise mixed_row(grid, line, row)

    def _is_total(self, last_row: Sequence[str]) -> bool:
        """Whether the table ends in a sum or a mean, which only its label gives away."""
        cells = [cell.strip() for cell in last_row]
        is_text = Cells(expects_hex=self.options.radix == "hex").is_text
        has_text_for_number = any(is_text(cells[index]) for index in self.layout.numeric)
        return any(map(_TOTAL.fullmatch, cells)) or (has_text_for_number and not self.layout.radixes)

    def _notation(self, index: int, sample: Sequence[str]) -> codes.Notation:
        if self.layout.radixes:
            radix = self.layout.radixes[index]
        elif self.options.radix:
            radix = RADIXES[self.options.radix]
        elif any(cell.lower().startswith("0x") for cell in sample):
            radix = 16
        else:
            radix = 2 if codes.looks_binary(sample) else 10
        for heading in self.headings(index):
            if bits := _BIT_RANGE.search(heading):
                return codes.Notation(radix, abs(int(bits[1]) - int(bits[2])) + 1)
        return codes.Notation(radix, codes.width_of(sample or [""], radix))

    def _decimal_mark(self, sample: Sequence[str]) -> str:
        if self.options.decimal:
            return DECIMAL_MARKS[self.options.decimal]
        if mark := numbers.decimal_mark(sample, self.grid.delimiter):
            return mark
        example = next(cell for cell in sample if re.search("[.,]", cell))
        raise RequestError(
            f"{self.grid.path}: the separator in {example!r} could mark decimals or thousands; "
            "give the decimal mark, as --decimal point or --decimal comma"
        )

    def _bad_cell(self, line: int, index: int, cell: str, radix: int, mark: str) -> RequestError:
        place = f"line {line}, column {index + 1}"
        if self.grid.is_transposed:
            place = f"row {index + 1} of the data, cell {line}"
        fault = numbers.describe_fault(cell, mark) if radix == 10 else codes.describe_fault(cell, radix)
        return RequestError(f"{self.grid.path}, {place}: {fault}")

    def _gap_notes(self, lines: np.ndarray) -> list[str]:
        """In a table of one column, an empty row may be a lost sample, which shifts x against d."""
        start = self.layout.first_line if self.grid.head[0].line < self.layout.first_line else 1
        gaps = np.flatnonzero(lines != start + np.arange(len(lines)))
        if not len(gaps):
            return []
        return [f"{self.grid.path}: lines without a sample are skipped, the first at line {start + gaps[0]}"]
