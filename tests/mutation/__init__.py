"""The bugs of the mutation run. Each module of ``bugs`` lists those of one area as ``BUGS``."""

import importlib
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[2]


class Bug(NamedTuple):
    """``tests`` are pytest's arguments: a quick part of the suite that must fail."""

    name: str
    file: str
    right: str
    wrong: str
    tests: tuple[str, ...]


def all_bugs():
    areas = sorted(Path(__file__).parent.glob("bugs/*.py"))
    return [bug for area in areas for bug in importlib.import_module(f"{__name__}.bugs.{area.stem}").BUGS]
