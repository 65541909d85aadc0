"""Adjust a default to the part of d that x does not explain.

The formulas aim at an excess error of a tenth of that part. That suits an echo in faint noise. But where
the part is a voice or a heartbeat, a tenth of it is heavy damage, and where the path drifts, a faster filter
is better. So the defaults are tried on the recordings, and judged by the held ERLE.
"""

import functools
import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from golden.spec import Spec
from golden.tuning.evidence import Evidence
from golden.tuning.trial import Trial
from golden.tuning.tuner import LEAST_FLOOR, Aim

_SLOWEST_PACE, _FASTEST_PACE = 2.0**-16, 8.0
_STRIDES = (1 / 4, 2, 1 / 2)
_RETREAT = 0.8
"""Fine enough to pass over no cheap factor."""

_WORTHWHILE_OF_ERROR = 0.12
_WORTHWHILE_OF_D = 1e-4
"""A change of pace must remove this share of d's power, or the share above of the error's: half a decibel."""

_SAME_FLOOR = 1.5
"""A floor within this factor of the usual one is not worth more trials."""

_UNEXPLAINED = 0.98


def best_default(default_for: Callable[[Aim], Spec], evidence: Evidence, trial: Trial) -> Spec:
    """Return the default nearest to the formulas' own that no other clearly beats in the trial."""

    def error(aim: Aim) -> float:
        return trial.error_share(default_for(aim))

    aim = _best_pace(error, Aim(tried_loud=trial.is_whole))
    floor_rms = _floor_rms(evidence, trial, error(aim))
    if floor_rms > _SAME_FLOOR * LEAST_FLOOR * evidence.input_rms:
        damped = _best_pace(error, replace(aim, floor_rms=floor_rms))
        if not _clearly_under(error(aim), error(damped)):
            aim = damped
    # Where x explains next to nothing, adapting mostly carries the loud passages of d into its quiet ones.
    while aim.pace > _SLOWEST_PACE and error(aim) > _UNEXPLAINED and trial.spills(default_for(aim)):
        aim = replace(aim, pace=aim.pace / 4)

    survives = functools.cache(lambda spec: trial.survives(spec, evidence.headroom))
    while aim.pace > _SLOWEST_PACE and not survives(default_for(aim)):
        aim = replace(aim, pace=aim.pace * _RETREAT)
    return default_for(aim)


def _best_pace(error: Callable[[Aim], float], aim: Aim) -> Aim:
    for stride in _STRIDES:
        while _SLOWEST_PACE <= aim.pace * stride <= _FASTEST_PACE:
            moved = replace(aim, pace=aim.pace * stride)
            escaping = math.isinf(error(aim)) and stride < 1
            if not (escaping or _clearly_under(error(moved), error(aim))):
                break
            aim = moved
    return aim


def _clearly_under(error: float, other: float) -> bool:
    return error + min(_WORTHWHILE_OF_ERROR * error, _WORTHWHILE_OF_D) < other


def _floor_rms(evidence: Evidence, trial: Trial, error_share: float) -> float:
    """Return the level of x under which it is better to adapt little, given the unexplained share of d."""
    if not error_share > 0:
        return 0.0
    unexplained = min(error_share, 1.0)
    echo_to_noise = 1 / unexplained - 1
    # This leaves the noise's power in the error after an update of NLMS. It stops at the level of x.
    share_of_x = 1 / max(math.sqrt(1 + echo_to_noise) - 1, 1)
    input_power = evidence.active_rms**2
    # An x that is weaker than the noise would drive the weights far past any likely response.
    noise_power = unexplained * float(np.var(trial.d))
    path_gain = max(echo_to_noise * noise_power / input_power, 1)
    return math.sqrt(max(share_of_x * input_power, noise_power / path_gain))
