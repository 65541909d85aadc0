"""A text table as a grid."""

import csv
import itertools
import re
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from golden.spec import RequestError
from synth.recordings.contents import Contents, Kind, Source
from synth.recordings.options import ReadOptions
from synth.recordings.readers.decoding import open_text
from synth.recordings.readers.tables import columns
from synth.recordings.readers.tables.delimiter import find_delimiter
from synth.recordings.readers.tables.grid import HEAD_LINES, Grid, Row

if TYPE_CHECKING:
    from _csv import Reader

_BLANK = " \t\r\n,;|\x1a\u00a0"
_COMMENT = re.compile(r"\s*(%|//|#(?!N/A|[A-Z/0]+[!?]))[#%/ ]*")
"""A spreadsheet's #N/A or #DIV/0! is a missing value, not a comment."""
_BYTES_A_SAMPLED_LINE = 20_000


def read(source: Source, options: ReadOptions) -> Contents:
    path = source.path
    head_lines = HEAD_LINES + (options.header_lines or 0)
    with open_text(path) as file:
        lines = enumerate(file, 1)
        head = list(itertools.islice(lines, head_lines))
        spread = list(itertools.islice(lines, 0, None, path.stat().st_size // _BYTES_A_SAMPLED_LINE + 1))
    sample = [(number, line.strip("\n")) for number, line in head + spread if line.strip(_BLANK)]
    uncommented = [line for _, line in sample if not _COMMENT.match(line)]
    delimiter = find_delimiter(source, uncommented, options)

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


def _split(lines: Iterable[str], delimiter: str) -> Reader:
    if delimiter != "\t":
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
