"""The update of RLS and clipped RLS as the theory sees it, with ``1 - forgetting`` as the step."""

import math

import numpy as np

from golden.families.rls.options import RlsOptions
from golden.spec import Spec
from golden.theory import clipper, rls
from golden.theory.moments import Moments
from golden.theory.passages import Passages
from golden.theory.runaway import Modes

_CLIPPING_ALLOWANCE = 2.0
"""A clipped update points away from the input, so on real signals it can diverge this much sooner."""


def delta(spec: Spec, input_rms: float) -> float:
    """Return the threshold over the rms of a part of the input."""
    return clipper.relative_threshold(RlsOptions.of(spec).threshold, input_rms / math.sqrt(spec.parts))


def direction_power(spec: Spec, input_rms: float) -> float:
    """Return the power of the input, or of its clip. P settles at ``1 - forgetting`` over this."""
    if spec.kind.ternary:
        return spec.parts * float(clipper.active_share(delta(spec, input_rms)))
    return input_rms**2


def real_moments(spec: Spec, input_rms: float) -> Moments:
    """Return the moments of the real filter that has a tap for each part of each weight."""
    taps, part_rms = spec.weight_count * spec.parts, input_rms / math.sqrt(spec.parts)
    if spec.kind.ternary:
        return rls.clipped(taps, part_rms, delta(spec, input_rms), spec.factor)
    return rls.plain(taps, part_rms)


def moments(spec: Spec, input_rms: float) -> Moments:
    real = real_moments(spec, input_rms)
    # A complex P meets the power of both parts, so it is half as large.
    return real.paired().scaled(1 / 2) if spec.complex else real


def passage_bound(met: Passages, *, gaussian: bool = False) -> float:
    """Return the product of clipped RLS's gain and P at which the worst of these passages makes it burst."""
    return met.max_step(allowance=1.0 if gaussian else _CLIPPING_ALLOWANCE)


def modes(spec: Spec, x: np.ndarray) -> Modes | None:
    """Return the modes of clipped RLS, per unit of the gain times P. Those of RLS all decay."""
    if not spec.kind.ternary:
        return None
    threshold = RlsOptions.of(spec).threshold
    return Modes(spec, x, lambda parts: np.sign(parts) * (np.abs(parts) > threshold), whitened=True)
