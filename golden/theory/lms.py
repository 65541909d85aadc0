"""The LMS family, ``w += step g e``, on white input.

The formulas take the weights as independent of the input. They hold to 0.25 dB up to half of ``max_step``.
"""

import numpy as np

from golden.theory.conditions import Values, bisect, where_stable
from golden.theory.moments import Moments

VALID_SHARE = 0.5
"""The share of the stability bound up to which the formulas hold."""


def published_misalignment(
    trace: Values, input_rms: Values, noise_rms: Values, active_share: Values, correlation: Values
) -> Values:
    """Return the misalignment of ``w += Psi clip(x) e`` from the trace of Psi. Bekrani et al., eq. 51."""
    load = active_share * trace
    return where_stable(noise_rms**2 * load, 2 * correlation * input_rms - input_rms**2 * load)


def misalignment(
    moments: Moments,
    step: Values,
    noise_rms: Values,
    drift_rms: Values = 0.0,
    *,
    delay: int = 0,
    retention: Values = 1.0,
) -> Values:
    """Return the steady misalignment, or infinity past the stability bound. Derived.

    ``delay`` is the adaptation delay in samples. The plant follows ``h <- retention h + drift``.
    """
    rate = step * moments.pull
    markov = 2 * rate / ((1 + retention) * (1 - retention + retention * rate))
    return where_stable(
        _excitation(moments, step, noise_rms, drift_rms * np.sqrt(markov)), decay(moments, step, delay)
    )


def mse(moments: Moments, misalignment: Values, noise_rms: Values) -> Values:
    """Return ``E e^2`` at this misalignment."""
    return noise_rms**2 + moments.input_rms**2 * misalignment


def decay(moments: Moments, step: Values, delay: int = 0) -> Values:
    """Return the share of the misalignment that one sample removes; stable while positive. Derived."""
    angle = 2 * np.arcsin(np.minimum(step * moments.pull / 2, 1))
    phase = np.minimum((delay + 0.5) * angle, np.pi / 2)
    # The reciprocal of the noise gain of the delayed mean recursion.
    damping = 2 * np.sin(angle) * np.cos(phase) / (1 + np.sin(phase))
    return damping - step**2 * (moments.spread - moments.pull**2)


def mean_error(moments: Moments, step: Values, samples: Values) -> Values:
    """Return the share of the initial mean weight error that is left after ``samples``. Derived."""
    return (1 - step * moments.pull) ** samples


def learning_curve(
    moments: Moments,
    step: Values,
    noise_rms: Values,
    drift_rms: Values = 0.0,
    *,
    samples: Values,
    initial: Values = 1.0,
) -> Values:
    """Return the misalignment after ``samples`` undelayed updates, from ``initial``. Derived.

    Close to 0.1 dB at a twentieth of the bound; at 0.4 of it a real filter runs up to 3 dB ahead.
    """
    steady = misalignment(moments, step, noise_rms, drift_rms)
    return steady + (initial - steady) * (1 - decay(moments, step)) ** samples


def safe_step(moments: Moments, delay: Values = 0, colour: Values = 1.0) -> Values:
    """Return a simple bound on the step: exact without delay, and cautious with it. Derived.

    ``colour`` is the input's largest eigenvalue over its power. Halve the result for coloured input.
    """
    return 2 * moments.pull / (moments.spread + 2 * delay * colour * moments.pull**2)


def max_step(moments: Moments, delay: int = 0) -> Values:
    """Return the step at which the mean square diverges. Convergence is fastest at half of it. Derived."""
    undelayed = safe_step(moments)
    return bisect(lambda step: decay(moments, step, delay) > 0, undelayed) if delay else undelayed


def best_step(moments: Moments, noise_rms: Values, drift_rms: Values, delay: int = 0) -> Values:
    """Return the step of least misalignment under a random walk. Derived."""
    spread = (moments.spread + 2 * delay * moments.pull**2) * drift_rms
    root = np.sqrt(spread**2 + 4 * moments.pull**2 * moments.size * noise_rms**2)
    return 2 * moments.pull * drift_rms / (spread + root)


def least_misalignment(moments: Moments, noise_rms: Values, drift_rms: Values) -> Values:
    """Return the misalignment at ``best_step``, without delay. Derived."""
    return moments.taps * drift_rms**2 / (moments.pull * best_step(moments, noise_rms, drift_rms))


def step_for_misadjustment(moments: Moments, misadjustment: Values, delay: int = 0) -> Values:
    """Return the step at which a fixed plant's excess error is this share of the noise. Derived."""
    noise_gain = moments.taps * moments.size * moments.input_rms**2
    return 1 / (noise_gain / (2 * moments.pull * misadjustment) + 1 / safe_step(moments, delay))


def _excitation(moments: Moments, step: Values, noise_rms: Values, drift_rms: Values) -> Values:
    return moments.taps * (step**2 * moments.size * noise_rms**2 + drift_rms**2)
