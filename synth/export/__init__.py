"""A core as files for someone else's project: HDL, benches, flow scripts, a C header and a datasheet."""

from importlib import import_module
from typing import Any

_HOMES = {"check_name": "hdl.names", "Hdl": "hdl.hdl", "export_hdl": "hdl.hdl", "bundle": "export.files"}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    # On demand, so that checking a name does not load Amaranth and the models.
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"synth.{_HOMES[name]}"), name)
