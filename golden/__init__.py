"""What an adaptive filter computes: its Spec, float and bit-exact models, theory and scenarios."""

import importlib
from typing import TYPE_CHECKING, Any

from golden.catalogue import CATALOGUE, HARDWARE
from golden.spec import RequestError, Spec

if TYPE_CHECKING:
    from golden.filter import Filter, run
    from golden.metrics import erle_db, held_erle_db
    from golden.tuning import tune

__all__ = [
    "CATALOGUE",
    "HARDWARE",
    "Filter",
    "RequestError",
    "Spec",
    "erle_db",
    "held_erle_db",
    "run",
    "tune",
]

# Loaded on first use, so that a command that only reads a Spec does not wait for numpy.
_LAZY = {
    "Filter": "filter",
    "erle_db": "metrics",
    "held_erle_db": "metrics",
    "run": "filter",
    "tune": "tuning",
}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'golden' has no attribute {name!r}")
    return getattr(importlib.import_module(f"golden.{_LAZY[name]}"), name)
