"""A folder for each family of algorithms, with the same parts in each.

========== ==========================================================================
part       holds
========== ==========================================================================
options    ``OPTIONS``: the record of the family's settings, which refuses unbuilt mixes
formats    ``variant(spec)``: the class that derives its fixed-point formats
floating   ``Model``: the recursion in double precision
fixed      ``Model``: the recursion with the bits of the hardware
tuning     its defaults
forecast   what theory predicts for it
========== ==========================================================================

Parts are loaded one at a time, so that reading a Spec does not wait for numba.
"""

import importlib
from types import ModuleType
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from golden.spec import Spec


def load(family: str, name: str) -> ModuleType:
    """Return one part of the family of this name."""
    return importlib.import_module(f"{__name__}.{family}.{name}")


def part(spec: Spec, name: str) -> ModuleType:
    """Return one part of the family that implements ``spec``."""
    return load(spec.family, name)
