"""Synthesis, place and route, and timing, with Yosys and nextpnr."""

from synth.flow.implementation import Implementation, implement

__all__ = ["Implementation", "implement"]
