"""The files that differ from core to core only in names and numbers."""

import math
import re
from typing import Any

import jinja2

_ENVIRONMENT = jinja2.Environment(
    loader=jinja2.PackageLoader("synth.export"),
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)


def _as_markdown(text: str) -> str:
    """Keep a user's text, such as a file's name, from being read as markup."""
    return re.sub(r"([\\`*_<>\[\]|&])", r"\\\1", " ".join(text.split()))


def _as_decibels(figure: float | None) -> str:
    return "undefined" if figure is None or math.isnan(figure) else f"{figure:.1f} dB"


_ENVIRONMENT.filters.update(markdown=_as_markdown, decibels=_as_decibels)


def render(template: str, /, **values: Any) -> str:
    return _ENVIRONMENT.get_template(f"{template}.j2").render(values)
