"""The files that differ from core to core only in names and numbers."""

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
_ENVIRONMENT.filters["markdown"] = lambda text: re.sub(r"([\\`*_<>\[\]|&])", r"\\\1", " ".join(text.split()))


def render(template: str, /, **values: Any) -> str:
    return _ENVIRONMENT.get_template(f"{template}.j2").render(values)
