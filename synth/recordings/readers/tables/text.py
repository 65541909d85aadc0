"""A text table as a grid. CleverCSV finds the delimiter, and the csv module splits the lines."""

import csv
import itertools
import re
from collections.abc import Iterable, Iterator, Sequence

from golden.spec import RequestError
from synth.recordings.contents import Contents, Kind, Source
from synth.recordings.options import DELIMITERS, ReadOptions
from synth.recordings.readers.decoding import open_text
from synth.recordings.readers.tables import columns
from synth.recordings.readers.tables.grid import HEAD_LINES, Grid, Row
from synth.recordings.readers.tables.numbers import is_number

_BLANK = " \t\r\n,;|\x1a\u00a0"
_COMMENT = re.compile(r"\s*(%|//|#(?!N/A|[A-Z/0]+[!?]))[#%/ ]*")
"""A spreadsheet's #N/A or #DIV/0! is a missing value, not a comment."""
_BYTES_A_SAMPLED_LINE = 20_000
_SNIFFED_LINES = 100
_SNIFFED_CHARACTERS = 1000

_ONLY_A_FRACTION = re.compile(r"^[-\u2212]0,|[eE]|^[^,]*$")
_ONLY_A_CODE = re.compile(r"^[-+]?0\d")
_PADDED_PAIR = re.compile(r"(\d{2,}),(\d{2,})")


def read(source: Source, options: ReadOptions) -> Contents:
    path = source.path
    head_lines = HEAD_LINES + (options.header_lines or 0)
    with open_text(path) as file:
        lines = enumerate(file, 1)
        head = list(itertools.islice(lines, head_lines))
        spread = list(itertools.islice(lines, 0, None, path.stat().st_size // _BYTES_A_SAMPLED_LINE + 1))
    sample = [(number, line.strip("\n")) for number, line in head + spread if line.strip(_BLANK)]
    uncommented = [line for _, line in sample if not _COMMENT.match(line)]
    delimiter = DELIMITERS.get(options.delimiter or "") or _find_delimiter(source, uncommented, options)

    def as_row(number: int, line: str) -> Row:
        comment = _COMMENT.match(line)
        cells = next(_split([line[comment.end() :] if comment else line], delimiter), [])
        return Row(number, [cell.strip() for cell in cells], is_comment=bool(comment))

    def rows_from(first: int) -> Iterator[tuple[int, list[str]]]:
        with open_text(path) as file:
            reader = _split(_data_lines(source, itertools.islice(file, first - 1, None)), delimiter)
            yield from ((first - 1 + reader.line_num, cells) for cells in reader if cells)

    try:
        rows = [as_row(*numbered) for numbered in sample]
    except csv.Error as error:
        raise RequestError(f"{path} is not a readable table: {error}") from None
    grid = Grid(path, [row for row in rows if row.line <= head_lines], rows, rows_from, delimiter)
    return columns.read(grid, Kind.TABLE, options)


def _split(lines: Iterable[str], delimiter: str) -> "csv.Reader":
    if delimiter == " ":
        lines = (line.strip().replace("\t", " ") for line in lines)
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True)


def _data_lines(source: Source, lines: Iterable[str]) -> Iterator[str]:
    """Yield the lines with those to skip left empty, so that they are still counted."""
    for line in lines:
        if line[0] in "-0123456789" or (line.strip(_BLANK) and not _COMMENT.match(line)):
            yield line
        elif line.startswith("# name:"):
            raise RequestError(
                f"{source.path} holds several of Octave's variables; save each to a file of its own, "
                "or all of them with `save -v7 FILE.mat`"
            )
        else:
            yield ""


def _find_delimiter(source: Source, lines: Sequence[str], options: ReadOptions) -> str:
    import clevercsv

    with_digits = [line for line in lines if re.search(r"\d", line)]
    # Blanks that only align the cells would be taken for empty ones.
    body = [re.sub(r" *([,;|\t ])[ ]*", r"\1", line.strip()[:_SNIFFED_CHARACTERS]) for line in with_digits]
    common = [mark for mark in ";\t|, " if 2 * sum(mark in line for line in body) >= len(body) > 0]
    if set(common) & set(";\t|") and " " in common:
        common.remove(" ")
    # No sniffer can tell a decimal comma from a delimiter, so that is settled apart.
    if options.decimal != "point" and _commas_could_be_decimal(body):
        common = [mark for mark in common if mark != ","]
        if not common:
            return ";" if options.decimal or _is_one_column(source, lines) else ","
    sniffed = "\n".join(body[-_SNIFFED_LINES:])
    dialect = clevercsv.Detector().detect(sniffed, delimiters=common) if len(common) > 1 else None
    return (dialect and dialect.delimiter) or next(iter(common), ",")


def _commas_could_be_decimal(lines: Sequence[str]) -> bool:
    """Whether nearly every comma stands inside a number. A title may hold others."""
    words = [word for line in lines for word in re.split(r"[;\t| ]", line) if "," in word]
    return 2 * sum(is_number(word, ",") for word in words) > len(words)


def _is_one_column(source: Source, lines: Sequence[str]) -> bool:
    """Tell 0,125 as one number from 0,125 as two, by the other lines, the heading or the user's choice."""
    lines = [line.strip() for line in lines]
    data = [line for line in lines if re.fullmatch(r"[-+\u2212]?\d[-+\u2212\d.,eE]*", line)]
    if not data or any(_ONLY_A_CODE.search(line) or not is_number(line, ",") for line in data):
        return False
    first = lines.index(data[0])
    headings = next(csv.reader([lines[first - 1]], skipinitialspace=True)) if first else []

    def many(matches: Iterable[object]) -> bool:
        # One short row among many is a damaged table of two columns, not a whole number among fractions.
        return sum(map(bool, matches)) > len(data) // 50

    if len(headings) == 2:
        return source.selector != "2" and many(map(_ONLY_A_FRACTION.search, data))
    if many(map(_ONLY_A_FRACTION.search, data)):
        return True
    if headings:
        return source.selector != "2"
    is_padded = len(set(map(len, data))) == 1 and all(map(_PADDED_PAIR.fullmatch, data))
    if many(re.search(r",0\d", line) for line in data) and not is_padded:
        return True
    if source.selector:
        return False
    raise RequestError(
        f"{source.path}: {data[0]!r} could be one number with a decimal comma, or two columns; "
        f"give --decimal comma, or pick a column as in {source.path.name}:1"
    )
