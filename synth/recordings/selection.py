"""Which columns of a file the user means: ``FILE``, ``FILE:2``, ``FILE:name`` or ``FILE:1+2``."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from golden.spec import RequestError
from synth.recordings.contents import Column, Series, Source

_PART_NAMES = (("i", "q"), ("re", "im"), ("real", "imag"))
_MOST_LISTED = 12


def split_source(source: str) -> tuple[Path, str | None]:
    """Return the file, and what follows its colon. The file's own name may hold colons too."""
    colons = [index for index, character in enumerate(source) if character == ":"]
    for cut in [len(source), *reversed(colons)]:
        if os.path.exists(source[:cut]):
            return Path(source[:cut]), source[cut + 1 :] or None
    return Path(source), None


def select(source: Source, columns: Sequence[Column], *, count: int = 1, pairs: bool = False) -> list[Column]:
    """Return ``count`` signals. With ``pairs``, two real columns make one I/Q signal."""
    selector = (source.selector or "").strip()
    if "+" in selector and not _named(columns, selector):
        parts = (_single(source, columns, part.strip()) for part in selector.split("+", 1))
        return [_pair(source, *parts)]
    if pairs and (parts_by_name := _named_parts(columns, selector or source.role, bare=not selector)):
        return [_pair(source, *parts_by_name)]

    numeric = [column for column in columns if column.is_numeric]
    found = _find(source, columns, selector) if selector else _named(columns, source.role) or numeric
    if pairs and len(found) == 2 * count and not any(column.is_complex for column in found):
        return [_pair(source, *parts) for parts in zip(found[::2], found[1::2], strict=True)]
    if len(found) == count:
        return found
    if count > 1:
        raise RequestError(
            f"--references {count} needs that many signals, and --x gives {len(found)} from {source.path}; "
            "repeat --x for each"
        )
    raise _not_one(source, columns, selector, len(found))


def _single(source: Source, columns: Sequence[Column], selector: str) -> Column:
    found = _find(source, columns, selector)
    if len(found) != 1:
        raise _not_one(source, columns, selector, len(found))
    return found[0]


def _find(source: Source, columns: Sequence[Column], selector: str) -> list[Column]:
    """Return the columns that a number or a name stands for."""
    if selector.startswith("heading="):
        return _named(columns, selector.removeprefix("heading="))
    number = selector.removeprefix("column=")
    named = _named(columns, selector)
    if not (number.isdecimal() and 1 <= int(number) <= len(columns)):
        return named
    counted = columns[int(number) - 1]
    if named and counted not in named:
        file = source.path.name
        raise RequestError(
            f"{source.path}:{number} is ambiguous, because another column is headed {number}: give "
            f"{file}:heading={number} for that one, or {file}:column={number} to count from the left"
        )
    return [counted]


def _named(columns: Sequence[Column], name: str) -> list[Column]:
    exact = [column for column in columns if name in column.names]
    return exact or [column for column in columns if name.casefold() in map(str.casefold, column.names)]


def _named_parts(columns: Sequence[Column], name: str, *, bare: bool) -> list[Column]:
    """Return the columns headed like ``x_re`` and ``x_im``, or with ``bare`` like ``I`` and ``Q``."""
    by_name = {re.sub(r"[\W_]", "", text).casefold(): column for column in columns for text in column.names}
    for prefix in [name.casefold(), *([""] if bare else [])]:
        for parts in _PART_NAMES:
            if all(prefix + part in by_name for part in parts):
                return [by_name[prefix + part] for part in parts]
    return []


def _pair(source: Source, real: Column, imaginary: Column) -> Column:
    if real.is_complex or imaginary.is_complex:
        raise RequestError(f"{source.path} is complex already, so its columns are not I and Q")

    def load() -> Series:
        parts = real.load(), imaginary.load()
        if parts[0].length != parts[1].length:
            raise RequestError(f"{source.path}: I has {parts[0].length} samples and Q has {parts[1].length}")
        return Series.joined(parts, lambda blocks: blocks[0] + 1j * blocks[1])

    return Column(load, unit=real.unit, is_complex=True)


def _not_one(source: Source, columns: Sequence[Column], selector: str, matches: int) -> RequestError:
    numeric = {number: column for number, column in enumerate(columns, 1) if column.is_numeric}
    labels = [f"{n} ({column.names[0]})" if column.names else str(n) for n, column in numeric.items()]
    listed = ", ".join(labels[:_MOST_LISTED]) + (", ..." if len(labels) > _MOST_LISTED else "")
    if not selector:
        problem = f"has {len(numeric)} columns or channels, so --{source.role} is ambiguous"
    elif matches:
        problem = f"has {matches} columns named {selector!r}"
    else:
        problem = f"has no column or channel {selector!r}"
    example = f"--{source.role} {source.path.name}:{min(numeric)}"
    could_be_iq = not selector and len(numeric) == 2 and not columns[0].is_complex
    hint = "; if they are I and Q, give --complex" if could_be_iq else ""
    return RequestError(f"{source.path} {problem}: choose from {listed}, as in {example}{hint}")
