"""Lines of HDL: indentation, lists, paragraphs and wrapping."""

import itertools
import re
import textwrap
from collections.abc import Iterable, Iterator, Sequence

LINE_WIDTH = 110

_NOTE_WIDTH = 100
_FILLED_WIDTH = 100
_SHORTEST_PIECE = 40
_DIRECTIVE = re.compile(r"\s*(verilator|synthesis|synopsys|pragma)", re.IGNORECASE)


def indented(lines: Iterable[str]) -> list[str]:
    """Indent one level. Blank lines and Verilog's directives stay at the margin."""
    return [f"  {line}" if line and not line.startswith("`") else line for line in lines]


def listed(items: Sequence[str], separator: str = ",") -> list[str]:
    return [item + separator for item in items[:-1]] + list(items[-1:])


def filled(items: Iterable[str]) -> list[str]:
    """Return lines that each hold as many whole items as fit, with room to indent them."""
    lines: list[str] = []
    for item in items:
        if lines and len(lines[-1]) + len(item) < _FILLED_WIDTH:
            lines[-1] += f" {item}"
        else:
            lines.append(item)
    return lines


def paragraphs(groups: Iterable[Sequence[str]]) -> list[str]:
    """Join the groups that are not empty, with a blank line between them."""
    return [line for group in groups if group for line in ("", *group)][1:]


def commented(text: str, marker: str) -> list[str]:
    """Return ``text`` line for line as comments that no tool can take for anything else."""
    lines = []
    for line in text.split("\n") if text else ():
        # VHDL-93 is Latin-1, and some tools stop at a control character even in a comment.
        plain = line if line.isascii() and line.isprintable() else ascii(line)[1:-1]
        lines.append(f'{marker} "{plain}"' if _DIRECTIVE.match(plain) else f"{marker} {plain}".rstrip())
    return lines


def note(text: str, marker: str) -> list[str]:
    """Return a paragraph as comments."""
    return commented(textwrap.fill(text, _NOTE_WIDTH), marker)


def with_binary_point(declaration: str, fraction: int | None, marker: str) -> str:
    if fraction is None:
        return declaration
    return f"{declaration}  {marker} {fraction} fraction bit{'s' * (fraction != 1)}"


def wrapped(lines: Iterable[str], comment: str) -> Iterator[str]:
    """Break long lines of code at spaces. Lines with a ``comment`` or a Vivado attribute stay whole."""
    for line in lines:
        code = line.lstrip()
        if len(line) <= LINE_WIDTH or comment in code or "X_INTERFACE" in code:
            yield line
        else:
            yield from _broken(line, hanging=" " * (len(line) - len(code) + 4))


def _broken(line: str, hanging: str) -> Iterator[str]:
    """Cut at a space late in each line, and of those at the one inside the fewest brackets."""
    while len(line) > LINE_WIDTH:
        depths = list(
            itertools.accumulate((mark in "([{") - (mark in ")]}") for mark in line[: LINE_WIDTH + 1])
        )
        spaces = [index for index in range(len(hanging) + _SHORTEST_PIECE, len(depths)) if line[index] == " "]
        if not spaces:
            break
        cut = min(spaces, key=lambda index: (depths[index], not _starts_clause(line[index + 1 :]), -index))
        yield line[:cut]
        line = hanging + line[cut + 1 :]
    yield line


def _starts_clause(text: str) -> bool:
    return text.startswith(("when ", "else ", "? ", ": ", "+ ", "- ", "& ", "| ", "and ", "or "))
