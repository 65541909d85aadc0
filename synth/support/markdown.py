"""Markdown in which users' text stays text."""

import re
from collections.abc import Iterable, Sequence

from tabulate import tabulate


def escaped(text: str) -> str:
    """Return text that fits in one table cell and that no renderer takes for markup."""
    return re.sub(r"[\\`*\[\]<>|&]|(?<!\w)_|_(?!\w)", r"\\\g<0>", " ".join(text.split()))


def table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Return a table whose columns of numbers are set flush right."""
    cells = [[escaped(cell) for cell in row] for row in rows]
    numeric = [all(re.fullmatch(r"[-\d.]*", cell) for cell in column) for column in zip(*cells, strict=True)]
    alignment = ["right" if is_number else "left" for is_number in numeric]
    return tabulate(cells, headings, "pipe", disable_numparse=True, colalign=alignment)
