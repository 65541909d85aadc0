"""Decimal numbers, with either decimal mark and any thousands separator."""

import contextlib
import re
from collections.abc import Sequence

import numpy as np

_SPACING = " '\u00a0\u202f\u2019"
_MINUS = "\u2212"
_OTHER_MARK = {".": ",", ",": "."}


def _pattern(mark: str) -> re.Pattern[str]:
    sign = f"[-+{_MINUS}]?"
    whole = rf"(\d+|[1-9]\d{{0,2}}([{_OTHER_MARK[mark]}{_SPACING}]\d{{3}})+)"
    fraction = rf"[{mark}]\d+"
    return re.compile(rf"{sign}({whole}({fraction}|\.(?!\d))?|{fraction})([eE]{sign}\d+)?")


_NUMBER = {mark: _pattern(mark) for mark in _OTHER_MARK}
_TO_PLAIN = {
    mark: str.maketrans({mark: ".", _MINUS: "-"} | dict.fromkeys(other + _SPACING))
    for mark, other in _OTHER_MARK.items()
}
_MISSING = re.compile(r"(?i)|[-+]?(nan|inf|infinity)|#?n/?a!?|null|none|#[\w/]+[!?]")


def is_number(cell: str, mark: str | None = None) -> bool:
    """Whether the cell is a number with this decimal mark, or with either."""
    return any(_NUMBER[each].fullmatch(cell) for each in mark or _NUMBER)


def is_missing(cell: str) -> bool:
    """Whether the cell stands in the place of a number: it is empty, or NaN, or a spreadsheet's error."""
    return bool(_MISSING.fullmatch(cell))


def parse(cells: Sequence[str], mark: str) -> np.ndarray:
    """Return the cells' values, with NaN for each that is not a number."""
    if _OTHER_MARK[mark] not in "".join(cells):
        # Ten times as quick, and enough for all but grouped digits and typeset signs.
        with contextlib.suppress(ValueError):
            return np.array(cells if mark == "." else [cell.replace(",", ".") for cell in cells], np.float64)
    stripped = map(str.strip, cells)
    plain = [cell.translate(_TO_PLAIN[mark]) if is_number(cell, mark) else "nan" for cell in stripped]
    return np.array(plain, np.float64)


def describe_fault(cell: str, mark: str) -> str:
    if not cell:
        return "the cell is empty"
    if is_number(cell) and not is_number(cell, mark):
        return f"{cell!r} does not use the decimal mark of the other rows, {mark!r}; see --decimal"
    hint = "; if the column is in hex, give --radix hex" if re.fullmatch(r"(?i)[\da-f]+", cell) else ""
    return f"{cell[:40]!r} is not a finite number{hint}"


def decimal_mark(cells: Sequence[str], delimiter: str) -> str | None:
    """Return the mark that these cells use, or None if it could as well separate thousands."""
    numbers = [cell for cell in cells if is_number(cell)]
    fits = {mark: sum(is_number(cell, mark) for cell in numbers) for mark in _NUMBER}
    if fits["."] != fits[","]:
        return max(fits, key=fits.__getitem__)
    # Every number reads both ways, as 1.280 does.
    marked = [cell for cell in numbers if "," in cell or "." in cell]
    if not marked:
        return "."
    mark = "," if "," in marked[0] else "."
    # Semicolons go with either mark, but thousands would leave the small numbers unmarked.
    is_decimal = len(marked) == len(numbers) if delimiter == ";" else mark == "."
    return mark if is_decimal else None
