"""What fixed-point rounding adds to the LMS family's misalignment. All derived.

A ``unit`` is the value of a least significant bit. ``share`` is the share of taps that an update moves:
``clipper.active_share`` for the clipped forms, and otherwise 1.
"""

import math

import numpy as np

from golden.formats import Formats
from golden.spec import Spec
from golden.theory import clipper, lms
from golden.theory.conditions import Conditions, Values
from golden.theory.moments import Moments, of_spec, relative_threshold


def drift_with_rounding(drift_rms: Values, weight_unit: Values, share: Values = 1.0) -> Values:
    """Return the drift that stands for increments rounded to nearest, as the cores round them."""
    return np.sqrt(drift_rms**2 + share * weight_unit**2 / 12)


def drift_with_shared_floor(drift_rms: Values, weight_unit: Values, share: Values) -> Values:
    """Return the drift that stands for ``step e`` floored once, then added to or taken from each tap."""
    return drift_with_rounding(drift_rms, 2 * weight_unit, share)


def truncation_bias(moments: Moments, step: Values, weight_unit: Values, share: Values = 1.0) -> Values:
    """Return the misalignment added by flooring the increment in each tap, which is why no core does."""
    return moments.taps * (share * weight_unit / (2 * step * moments.pull)) ** 2


def noise_with_rounding(noise_rms: Values, error_unit: Values) -> Values:
    """Return the noise that stands for an error rounded to nearest. Holds for units up to twice the noise."""
    return np.sqrt(noise_rms**2 + error_unit**2 / 12)


def coefficient_misalignment(misalignment: Values, taps: int, coefficient_unit: Values) -> Values:
    """Return the misalignment of the rounded weights that the filter multiplies by."""
    added = taps * coefficient_unit**2 / 12
    return np.maximum(misalignment + added, 2 * added)


def stalling_unit(moments: Moments, step: Values, noise_rms: Values, share: Values = 1.0) -> Values:
    """Return the typical increment in steady state. A weight unit above it starts to stall adaptation.

    The formulas hold up to this unit, or twice it for the clipped forms. Half of it costs under 0.1 dB.
    """
    return step * noise_rms * np.sqrt(moments.size / share)


def stall(spec: Spec, conditions: Conditions) -> str | None:
    """Say which width is too narrow for the formulas to hold on white input, if one is."""
    direction, share, noise_rms, _ = _rounded(spec, conditions)
    if Formats(spec).sample.decode(1) > 2 * conditions.noise_rms:
        return (
            f"the noise is under half a bit of --data-width {spec.data_width}, which sets the floor instead"
        )
    increment = stalling_unit(direction, spec.factor, noise_rms, share)
    excess = Formats(spec).weight.decode(1) / increment
    if excess <= (2 if spec.kind.ternary else 1):
        return None
    needed = spec.weight_width + math.ceil(math.log2(2 * excess))
    return f"small updates round to nothing at --weight-width {spec.weight_width}; this noise needs {needed}"


def steady_state(spec: Spec, conditions: Conditions) -> tuple[float, float]:
    """Return the misalignment and ``E e^2`` of an LMS-family core at its widths, on white input."""
    direction, _, noise_rms, drift_rms = _rounded(spec, conditions)
    stored = lms.misalignment(direction, spec.factor, noise_rms, drift_rms, delay=spec.delay)
    if spec.coefficient_width < spec.weight_width:
        stored = coefficient_misalignment(stored, spec.taps, Formats(spec).coefficient.decode(1))
    return float(stored), float(lms.mse(direction, stored, noise_rms))


def _rounded(spec: Spec, conditions: Conditions) -> tuple[Moments, Values, Values, Values]:
    formats = Formats(spec)
    delta = relative_threshold(spec, conditions.input_rms)
    share = clipper.active_share(delta) if spec.kind.ternary else 1.0
    # Both d and y are rounded to a sample's width.
    noise_rms = noise_with_rounding(conditions.noise_rms, math.sqrt(2) * formats.sample.decode(1))
    drift_rms = drift_with_rounding(conditions.drift_rms, formats.weight.decode(1), share)
    return of_spec(spec, conditions.input_rms), share, noise_rms, drift_rms
