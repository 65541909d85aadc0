"""The best clipping threshold when the step or the forgetting factor is fixed. All derived.

Each returns ``delta``, the threshold over the input's rms. When the step is free as well, the answer is
``clipper.BEST_DELTA`` at every noise level.
"""

import math
from collections.abc import Callable

import numpy as np

from golden.spec import Spec
from golden.theory import clipper
from golden.theory.conditions import Conditions, Values, bisect, where_stable

_HIGHEST = 8.0
_HIGHEST_ONLINE = 2.5


def for_step(taps: int, input_rms: Values, step: Values, noise_rms: Values, drift_rms: Values) -> Values:
    """Return clipped LMS's best threshold under a random walk. It rises with the noise."""
    load = step * taps * input_rms / 2

    def is_low(delta: Values) -> Values:
        benefit = clipper.correlation(delta) - delta * clipper.active_share(delta)
        return (step * noise_rms) ** 2 * benefit > drift_rms**2 * (delta - load)

    return bisect(is_low, _HIGHEST)


def from_error(taps: int, input_rms: Values, step: Values, noise_rms: Values, mse: Values) -> Values:
    """Return the same optimum from the measured ``E e^2``, so that it can follow the noise on line.

    It needs no knowledge of the drift, but a 1 dB error in the noise costs up to 3.3 dB.
    """
    return np.minimum(where_stable(step * taps * input_rms / 2 * mse, mse - noise_rms**2), _HIGHEST_ONLINE)


def for_forgetting(taps: int, input_rms: Values, nu: Values, noise_rms: Values, drift_rms: Values) -> Values:
    """Return clipped RLS's best threshold, for ``nu = gain (1 - forgetting)``. It falls with the noise."""

    def is_low(delta: Values) -> Values:
        cost = delta * (clipper.active_share(delta) * drift_rms**2 + (nu * noise_rms) ** 2)
        return cost < drift_rms**2 * (clipper.correlation(delta) - nu * taps * input_rms / 2)

    return bisect(is_low, _HIGHEST)


def for_misalignment(taps: int, input_rms: Values, step: Values, noise_rms: Values, target: Values) -> Values:
    """Return the lowest threshold, which is the fastest, that reaches ``target`` on a fixed plant."""
    ratio = 2 * input_rms * target / (step * taps * (noise_rms**2 + input_rms**2 * target))
    return bisect(lambda delta: clipper.active_share(delta) > ratio * clipper.correlation(delta), _HIGHEST)


def absolute(solve: Callable[..., Values], spec: Spec, step: float, conditions: Conditions) -> float:
    """Return the threshold that ``for_step`` or ``for_forgetting`` gives this filter, real or complex."""
    part_rms = conditions.input_rms / math.sqrt(spec.parts)
    # Each part of a complex weight takes two real updates a sample, so each meets half of its drift.
    levels = conditions.noise_rms, conditions.drift_rms / math.sqrt(spec.parts)
    return part_rms * float(solve(spec.weight_count * spec.parts, part_rms, step, *levels))
