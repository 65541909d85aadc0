"""A core as files for someone else's project: HDL, benches, flow scripts, a C header and a datasheet."""

from synth.hdl.hdl import Hdl, export_hdl

__all__ = ["Hdl", "export_hdl"]
