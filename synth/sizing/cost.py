"""One number for the size of a core."""

from collections.abc import Mapping

from synth.flow.targets import TARGETS, Target

REFERENCE = TARGETS["ecp5-85k"]
"""Stands in for a target that is a family of chips, or none."""


def cost(resources: Mapping[str, float], target: Target) -> float:
    """Return the LUTs, with each DSP and RAM block counted as the LUTs in the same share of the chip."""
    capacity = target.capacity or REFERENCE.capacity
    return sum(
        resources[kind] * capacity["lut"] / capacity[kind] for kind in ("lut", "dsp", "ram") if capacity[kind]
    )
