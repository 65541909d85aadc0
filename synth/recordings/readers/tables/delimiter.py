"""What separates the cells of a text table."""

import csv
import re
from collections.abc import Iterable, Sequence

from golden.spec import RequestError
from synth.recordings.contents import Source
from synth.recordings.options import DELIMITERS, ReadOptions
from synth.recordings.readers.tables.numbers import is_number

_SNIFFED_LINES = 100
_SNIFFED_CHARACTERS = 1000

_ONLY_A_FRACTION = re.compile(r"^[-+\u2212]0,|[eE]|^[^,]*$")
_ONLY_A_CODE = re.compile(r"^[-+]?0\d")
_PADDED_PAIR = re.compile(r"(\d{2,}),(\d{2,})")


def find_delimiter(source: Source, lines: Sequence[str], options: ReadOptions) -> str:
    """CleverCSV chooses among the marks that most lines have.

    It would take a decimal comma for a delimiter, and the blanks in a time stamp too, so those are kept back.
    """
    if options.delimiter:
        return DELIMITERS[options.delimiter]
    body = [_simplified(line) for line in lines if re.search(r"\d", line)]
    common = [mark for mark in ";\t|, " if 2 * sum(mark in line for line in body) >= len(body) > 0]
    has_commas_in_numbers = _commas_are_inside_numbers(body)
    if marks := [mark for mark in common if mark != " " and not (mark == "," and has_commas_in_numbers)]:
        import clevercsv

        dialect = clevercsv.Detector().detect("\n".join(body[-_SNIFFED_LINES:]), delimiters=marks)
        return (dialect and dialect.delimiter) or marks[0]
    if " " in common:
        return " "
    if not has_commas_in_numbers or options.decimal == "point":
        return ","
    # A table of one column may have any delimiter that it does not use.
    return ";" if options.decimal == "comma" or _is_one_column(source, lines) else ","


def _simplified(line: str) -> str:
    """Return the start of a line, without the blanks that align its cells or the text inside quotes."""
    unquoted = re.sub(r'"[^"]*"', '"0"', line.strip()[:_SNIFFED_CHARACTERS].replace("\0", ""))
    return re.sub(r" *([,;|])[ \t]*| *(\t) *", r"\1\2", unquoted)


def _commas_are_inside_numbers(lines: Sequence[str]) -> bool:
    """Whether most commas could be decimal marks, or separate thousands. A title may hold others."""
    words = [word for line in lines for word in re.split(r"[;\t| ]", line) if "," in word]
    return 2 * sum(map(is_number, words)) > len(words)


def _is_one_column(source: Source, lines: Sequence[str]) -> bool:
    """Tell 0,125 as one number from 0,125 as two, by the other lines, the heading or the user's choice."""
    lines = [line.strip() for line in lines]
    data = [line for line in lines if re.fullmatch(r"[-+\u2212]?\d[-+\u2212\d.,'eE]*", line)]
    if not data or any(_ONLY_A_CODE.search(line) or not is_number(line) for line in data):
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
