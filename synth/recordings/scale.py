"""The value of full scale, which ``x`` and ``d`` share unless their files have their own."""

import math

import numpy as np

from golden.spec import RequestError
from synth.recordings.samples import Samples
from synth.support.progress import note, warn

_QUIETEST_PEAK = 2.0**-8
_MOST_CLIPPED = 0.01


def natural_scale(peak: float) -> float:
    """Return 1 if the data suit it, or else the power of two at or above their peak."""
    if peak == 0 or _QUIETEST_PEAK <= peak <= 1:
        return 1.0
    if not 1e-99 < peak < 1e99:
        raise RequestError(f"the data peak at {peak:g}, which is too far from 1 to scale")
    bits = math.ceil(math.log2(peak))
    note(f"The data peak at {peak:g}, so full scale is taken as --scale {2.0**bits:.10g} (2^{bits})")
    return 2.0**bits


def check_clipping(name: str, samples: Samples, unit: float) -> None:
    """Warn of a few samples beyond full scale, and refuse many."""
    parts, peak = samples.parts, samples.peak
    if peak <= unit:
        return
    beyond = np.count_nonzero(parts > unit) + np.count_nonzero(parts < -unit)
    problem = f"{name} peaks at {peak:g}, and {beyond} of its samples exceed {unit:g}, which is full scale"
    if beyond > _MOST_CLIPPED * parts.size:
        raise RequestError(f"{problem}; raise --scale, or lower the level")
    warn(f"{problem}; fixed point clips them")
