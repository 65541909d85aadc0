"""One column of numbers from a text table, however a spreadsheet, a scope or a script saved it."""

import csv
import itertools
import math
import re
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TextIO

from golden.spec import RequestError
from synth.support.progress import note

MAX_BYTES = 1 << 31

_HEAD_LINES = 1000
_BYTES_A_SAMPLED_LINE = 20_000
_COMMENTS = ("#", "%", "//")
_SPACES = " "
"""As a delimiter, any run of blanks."""


def _number_pattern(decimal: str, grouping: str) -> re.Pattern[str]:
    whole = rf"(\d+|[1-9]\d{{0,2}}([{grouping} '\u00a0\u202f\u2019]\d{{3}})+)"
    return re.compile(rf"[-+\u2212]?({whole}([{decimal}]\d+|\.(?!\d))?|[{decimal}]\d+)([eE][-+\u2212]?\d+)?")


_NUMBER = {".": _number_pattern(".", ","), ",": _number_pattern(",", ".")}
_PLAIN = {
    decimal: str.maketrans({decimal: ".", "\u2212": "-"} | dict.fromkeys(f"{other} '\u00a0\u202f\u2019"))
    for decimal, other in (".,", ",.")
}
_MISSING = re.compile(r"|[-+]?(nan|inf|infinity)|#?n/?a!?|null|none|#[\w/]+[!?]", re.IGNORECASE)
_COMMA_PAIR = re.compile(r"[-+\u2212]?\d+(,\d+([eE][-+]?\d+)?)?")
_NOT_TWO_INTEGERS = re.compile(r"^[-\u2212]0,|,0\d|[eE]|^[^,]*$")


def read_column(path: Path, selector: str | None, role: str) -> array:
    """Return the column that ``selector`` names or counts from 1. ``role`` is x or d."""
    if path.stat().st_size > MAX_BYTES:
        raise RequestError(f"{path} is over the limit of {MAX_BYTES >> 30} GB for a table; use WAV or NPY")
    try:
        table = _Table(path, selector)
        return table.read(selector, role)
    except csv.Error as error:
        raise RequestError(f"{path} is not a readable table: {error}") from None


def pick_column(
    place: Path, selector: str | None, role: str, names: Sequence[Sequence[str]], usable: Sequence[int]
) -> int:
    """Return the index of the column that the user means. ``names`` holds each column's headings."""
    if selector and selector.isdecimal() and 1 <= int(selector) <= len(names):
        return int(selector) - 1
    if not selector and len(usable) == 1:
        return usable[0]
    wanted = (selector or role).strip()
    exact = [index for index, headings in enumerate(names) if wanted in headings]
    matches = exact or [i for i, headings in enumerate(names) if wanted.lower() in map(str.lower, headings)]
    if len(matches) == 1:
        return matches[0]
    listed = [f"{index + 1}" + (f" ({names[index][0]})" if names[index] else "") for index in usable[:12]]
    columns = ", ".join(listed) + (", ..." if len(usable) > len(listed) else "")
    if not selector:
        problem = f"{place} has {len(usable)} columns or channels, so --{role} is ambiguous"
    elif matches:
        problem = f"{place} has {len(matches)} columns named {selector!r}"
    else:
        problem = f"{place} has no column or channel {selector!r}"
    raise RequestError(f"{problem}: choose from {columns}, as in --{role} {place.name}:{usable[0] + 1}")


def _is_number(cell: str) -> bool:
    return any(pattern.fullmatch(cell) for pattern in _NUMBER.values())


def _is_text(cell: str) -> bool:
    return not (_is_number(cell) or _MISSING.fullmatch(cell))


def _is_blank(line: str) -> bool:
    return not line.strip(" \t\r\n,;|\x1a\u00a0")


def _is_comment(line: str) -> bool:
    """A spreadsheet's #N/A is a missing value, not a comment."""
    return line.lstrip().startswith(_COMMENTS) and not re.match(r"\s*#(N/A|[A-Z/0]+[!?])", line)


def _split(lines: Iterable[str], delimiter: str) -> Iterator[list[str]]:
    if delimiter == _SPACES:
        lines = (line.strip().replace("\t", " ") for line in lines)
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True)


def _cells(line: str, delimiter: str) -> list[str]:
    return [cell.strip() for cell in next(_split([line], delimiter), [])]


class _Table:
    """The layout of a file, worked out from its first lines and from lines spread over the rest."""

    def __init__(self, path: Path, selector: str | None) -> None:
        self.path = path
        with self._open() as file:
            head = list(itertools.islice(file, _HEAD_LINES))
            if "\0" in "".join(head):
                raise RequestError(
                    f"{path} is not WAV, NPY or a table in UTF-8; save a workbook, an archive or "
                    "UTF-16 text as CSV in UTF-8"
                )
            spread = list(itertools.islice(file, 0, None, path.stat().st_size // _BYTES_A_SAMPLED_LINE + 1))
        lines = [line.strip("\n") for line in head + spread if not (_is_blank(line) or _is_comment(line))]
        body = [line for line in lines if re.search(r"\d", line)]
        self.delimiter = self._find_delimiter(body, lines, selector)
        rows = [cells for line in body if any(map(_is_number, cells := _cells(line, self.delimiter)))]
        if not rows:
            raise RequestError(f"{path} holds no numbers")
        # Counted from the end, so that in a tie the data outvotes what stands above it.
        self.width = Counter(map(len, reversed(rows))).most_common(1)[0][0]
        self.rows = [row for row in rows if len(row) == self.width]
        self.numeric = [
            index
            for index, cells in enumerate(zip(*self.rows, strict=True))
            if sum(map(_is_number, cells)) >= max(sum(map(_is_text, cells)), 1)
        ]
        self.start, self.headings = self._find_start(head)

    def read(self, selector: str | None, role: str) -> array:
        if len(self.rows) == 1 and len(self.numeric) > 2 and not selector and not self.headings:
            cells = self.rows[0][: self.numeric[-1] + 1]
            decimal = self._decimal_mark(cells)
            values = (self._number(cell, decimal, self.start + 1, index) for index, cell in enumerate(cells))
            return array("d", values)
        names = [[row[index] for row in self.headings if row[index]] for index in range(self.width)]
        return self._read_column(pick_column(self.path, selector, role, names, self.numeric))

    def _open(self) -> TextIO:
        return self.path.open(encoding="utf-8-sig", errors="replace")

    def _find_delimiter(self, body: list[str], lines: list[str], selector: str | None) -> str:
        def numeric_share(delimiter: str) -> float:
            cells = [cell for line in body[-200:] for cell in _cells(line, delimiter)]
            return sum(map(_is_number, cells)) / max(len(cells), 1)

        def is_common(mark: str) -> bool:
            return 2 * sum(mark in line.strip(" ") for line in body) >= len(body) > 0

        for delimiter in ";\t|":
            if is_common(delimiter) and numeric_share(delimiter):
                return delimiter
        if is_common(" ") and numeric_share(_SPACES) >= numeric_share(",") and numeric_share(_SPACES):
            return _SPACES
        return ";" if self._is_one_column_with_decimal_commas(lines, selector) else ","

    def _is_one_column_with_decimal_commas(self, lines: list[str], selector: str | None) -> bool:
        """Tell 0,125 as one number from 0,125 as two."""
        lines = [line.strip() for line in lines]
        pairs = [line for line in lines if _COMMA_PAIR.fullmatch(line)]
        data = [line for line in lines if re.fullmatch(r"[-+\u2212\d.,eE ]+", line)]
        if len(pairs) < len(data) or not any("," in line for line in pairs):
            return False
        header = _cells(lines[lines.index(pairs[0]) - 1], ",") if lines[0] != pairs[0] else None
        evidence = sum(bool(_NOT_TWO_INTEGERS.search(line)) for line in pairs)
        # One short row among many is a damaged table of two columns, not a whole number among fractions.
        if evidence > len(pairs) // 50 and not (selector == "2" and header and len(header) == 2):
            return True
        if selector or (header and len(header) == 2):
            return bool(header) and len(header or ()) == 1 and selector in ("1", *(header or ()))
        if header:
            return True
        raise RequestError(
            f"{self.path}: {pairs[0]!r} could be one number with a decimal comma, or two columns; "
            f"add a header line, or pick a column as in {self.path.name}:1"
        )

    def _find_start(self, head: list[str]) -> tuple[int, list[list[str]]]:
        """Return the index of the first line of data, and the rows above it that could name columns."""
        headings: list[list[str]] = []
        doubtful = None
        for index, line in enumerate(head):
            if _is_blank(line):
                continue
            cells = _cells(line.lstrip("#%/ ") if _is_comment(line) else line, self.delimiter)
            padded = (cells + [""] * self.width)[: self.width]
            values = [padded[column] for column in self.numeric]
            has_number, has_text = any(map(_is_number, values)), any(map(_is_text, values))
            # pandas heads unnamed columns with 0, 1, ... and leaves the corner over its index empty.
            is_counted = cells == ["", *map(str, range(self.width - 1))] and self.width > 1
            if not (_is_comment(line) or has_text or is_counted) and any(values):
                if doubtful is not None:
                    raise self._mixed_row(doubtful + 1, head[doubtful])
                if headings and re.search(r"\d\W\d", title := " ".join(headings[-1])):
                    note(f"{self.path}: {title!r} is read as a header; the samples start at line {index + 1}")
                return index, headings[::-1]
            if not _is_comment(line):
                doubtful = index if has_number and has_text and len(cells) == self.width else None
            if len(cells) >= self.numeric[-1] + 1 and not any(cells[self.width :]):
                headings.append(padded)
        raise RequestError(f"{self.path} has no row of numbers in its first {_HEAD_LINES} lines")

    def _decimal_mark(self, cells: Sequence[str]) -> str:
        numbers = [cell for cell in cells if _is_number(cell)]
        fits = {mark: sum(bool(pattern.fullmatch(c)) for c in numbers) for mark, pattern in _NUMBER.items()}
        if fits["."] != fits[","]:
            return max(fits, key=fits.__getitem__)
        # Every number reads both ways, as 1.280 does. Thousands would leave the small ones unmarked.
        marked = [cell for cell in numbers if "," in cell or "." in cell]
        mark = "," if marked and "," in marked[0] else "."
        is_usual = len(marked) == len(numbers) if self.delimiter == ";" else mark == "."
        if marked and not is_usual:
            raise RequestError(
                f"{self.path}: the {mark!r} in {marked[0]!r} could mark decimals or thousands; "
                "save the numbers with a decimal point and no thousands separator"
            )
        return mark

    def _read_column(self, column: int) -> array:
        decimal = self._decimal_mark([row[column] for row in self.rows])
        values, line_number = array("d"), 0
        last: tuple[int, list[str]] = (0, [])
        first_gap = 1 if self.start and not self.headings else 0

        def data_lines(file: TextIO) -> Iterator[str]:
            nonlocal line_number
            for line_number, line in enumerate(file, 1):
                if line_number > self.start and (line[0] in "-0123456789" or not _is_skipped(line)):
                    yield line

        with self._open() as file:
            for row in _split(data_lines(file), self.delimiter):
                if len(row) != self.width:
                    row = self._fitted(row, line_number)
                try:
                    value = float(row[column]) if decimal == "." else math.nan
                except ValueError:
                    value = math.nan
                if not math.isfinite(value):
                    value = self._number(row[column].strip(), decimal, line_number, column)
                values.append(value)
                if line_number > last[0] + 1 and last[0] and not first_gap:
                    first_gap = last[0] + 1
                last = line_number, row
        if any(_is_text(last[1][index].strip()) for index in self.numeric):
            raise self._mixed_row(last[0], self.delimiter.join(last[1]))
        if first_gap and self.width == 1:
            # With one column, an empty row may be a lost sample, which shifts x against d.
            note(f"{self.path}: lines without a sample are skipped, the first at line {first_gap}")
        return values

    def _fitted(self, row: list[str], line_number: int) -> list[str]:
        """Allow a row to differ only in what follows its numbers. Otherwise they may have shifted."""
        if len(row) <= self.numeric[-1] or any(cell.strip() for cell in row[self.width :]):
            raise RequestError(
                f"{self.path}, line {line_number}: {len(row)} cells where the other rows have {self.width}"
            )
        return row + [""] * (self.width - len(row))

    def _number(self, cell: str, decimal: str, line_number: int, column: int) -> float:
        if _NUMBER[decimal].fullmatch(cell) and math.isfinite(
            value := float(cell.translate(_PLAIN[decimal]))
        ):
            return value
        problem = f"{cell[:40]!r} is not a finite number" if cell else "the cell is empty"
        if _is_number(cell) and not _NUMBER[decimal].fullmatch(cell):
            problem = f"{cell!r} does not use the decimal mark of the other rows, {decimal!r}"
        raise RequestError(f"{self.path}, line {line_number}, column {column + 1}: {problem}")

    def _mixed_row(self, line_number: int, line: str) -> RequestError:
        return RequestError(
            f"{self.path}, line {line_number}: {line.strip()[:60]!r} mixes text and numbers, so it is "
            "neither a header nor a sample; correct it, or start it with #"
        )


def _is_skipped(line: str) -> bool:
    return _is_blank(line) or _is_comment(line)
