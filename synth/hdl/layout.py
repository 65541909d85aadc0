"""Lines of HDL: indentation, lists, paragraphs and wrapping."""

import textwrap
from collections.abc import Iterable, Iterator, Sequence

LINE_WIDTH = 110


def indented(lines: Iterable[str]) -> list[str]:
    """Indent one level. Blank lines and Verilog's directives stay at the margin."""
    return [f"  {line}" if line and not line.startswith("`") else line for line in lines]


def listed(items: Sequence[str], separator: str = ",") -> list[str]:
    return [item + separator for item in items[:-1]] + list(items[-1:])


def paragraphs(groups: Iterable[Sequence[str]]) -> list[str]:
    """Join the groups that are not empty, with a blank line between them."""
    return [line for group in groups if group for line in ("", *group)][1:]


def wrapped(lines: Iterable[str], comment: str) -> Iterator[str]:
    """Break long lines of code at spaces. Lines that start with ``comment`` stay whole."""
    for line in lines:
        code = line.lstrip()
        if len(line) <= LINE_WIDTH or code.startswith(comment):
            yield line
        else:
            hanging = " " * (len(line) - len(code) + 4)
            yield from textwrap.wrap(
                line, LINE_WIDTH, subsequent_indent=hanging, break_long_words=False, break_on_hyphens=False
            )
