"""The largest step that is known to be stable on a recording."""

import math

import numpy as np

from golden.spec import Spec
from golden.theory import passages, rehearsal, runaway


def max_step(spec: Spec, x: np.ndarray, *, gaussian: bool = False) -> float:
    """Return the least of the bounds that apply. For clipped RLS the step is the gain times P."""
    bound = passages.max_step(spec, x, gaussian=gaussian)
    if gaussian or not (spec.kind.ternary or spec.delay) or math.isinf(bound):
        return bound
    if spec.kind.ternary:
        bound = min(bound, runaway.modes(spec, x).max_step(spec.delay))
    return bound if spec.kind.family == "rls" else rehearsal.surviving_step(spec, x, bound)


def runaway_warning(spec: Spec, x: np.ndarray) -> str | None:
    """Say so if this input would make the filter diverge in a long enough run, whatever its step."""
    if not spec.kind.ternary or spec.leakage or not runaway.threatens(spec, x):
        return None
    return (
        f"on this input the {'clipped' if spec.kind.direction == 'clip' else 'signed'} update pushes some "
        f"weights away from the plant, so {spec.algorithm} can diverge in a longer run at any step; "
        "use nlms, or add --leakage"
    )
