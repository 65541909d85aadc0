"""How an adaptive filter is clocked: Amaranth components that give the bits of ``golden``'s models."""

from rtl.core import Core, fill_pipeline

__all__ = ["Core", "fill_pipeline"]
