"""RLS and clipped RLS on white input, as members of the LMS family with ``nu = 1 - forgetting`` as the step.

Pass their moments and nu to ``golden.theory.lms`` for the misalignment, the bound and the best nu. The
misalignment is pessimistic, by about 0.3, 0.6 and 1.4 dB at 0.1, 0.2 and 0.4 of the bound. All derived; with
a gain of 1 and no drift, the clipped form equals eq. 51 of Bekrani et al.
"""

import numpy as np

from golden.theory import clipper, moments
from golden.theory.conditions import Values
from golden.theory.moments import Moments

VALID_SHARE = 0.25
"""The share of the bound on nu up to which the misalignment holds to 0.7 dB."""


def plain(taps: int, input_rms: Values) -> Moments:
    """RLS, whose P settles at ``nu / input_rms**2``. It has no true stability bound."""
    return moments.plain(taps, input_rms).scaled(input_rms**-2.0)


def clipped(taps: int, input_rms: Values, delta: Values = clipper.BEST_DELTA, gain: Values = 1.0) -> Moments:
    """Clipped RLS, whose P settles at ``nu / p``. ``delta = 0`` is signed-regressor RLS."""
    base = moments.clipped(taps, input_rms, delta)
    return base._replace(spread=taps * base.size * input_rms**2).scaled(gain / base.size)


def refined(moments: Moments) -> Moments:
    """Return moments that remove most of the pessimism from the misalignment. They give no stability bound.

    P shrinks along each new input before the weights move, so only half of the LMS family's spread acts.
    """
    return moments._replace(spread=moments.spread / 2)


def matched_gain(input_rms: Values, delta: Values = clipper.BEST_DELTA) -> Values:
    """Return the gain at which clipped RLS adapts as fast as RLS.

    The instrumental-variable form has the misalignment of clipped RLS at this gain.
    """
    return clipper.active_share(delta) / (clipper.correlation(delta) * input_rms)


def largest_initial_p(taps: int, input_rms: Values, delta: Values, gain: Values) -> Values:
    """Return the largest P(0) from which clipped RLS starts without overshoot."""
    return 1 / (taps * input_rms * gain) * clipper.correlation(delta) / clipper.active_share(delta)


def wind_up_limit(nu: Values, delta: Values) -> Values:
    """Return the cap on clipped RLS's P that prevents a burst after a quiet stretch."""
    return 4 * nu / clipper.active_share(delta)


def learning_curve(
    moments: Moments,
    forgetting: float,
    noise_rms: float,
    drift_rms: float = 0.0,
    *,
    prior: float,
    samples: int,
    initial: float = 1.0,
) -> np.ndarray:
    """Return the misalignment before each of the first ``samples`` updates; up to 2.5 dB pessimistic.

    ``prior`` is ``1 / P(0)`` over the power of the clipped input: the start counted in samples. It must
    be near the number of taps or above, so this does not describe the abrupt start of plain RLS.
    """
    kept = forgetting ** np.arange(1, samples + 1)
    step = 1 / (prior * kept + np.cumsum(kept) / forgetting)
    factors = 1 - 2 * step * moments.pull + step**2 * moments.spread
    excitations = moments.taps * (step**2 * moments.size * noise_rms**2 + drift_rms**2)
    curve, error = np.empty(samples), initial
    for n, (factor, excitation) in enumerate(zip(factors.tolist(), excitations.tolist(), strict=True)):
        curve[n] = error
        error = factor * error + excitation
    return curve
