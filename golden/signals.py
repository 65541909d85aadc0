"""The check that every signal given to the Python API passes."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from golden.spec import RequestError

FAR_PAST_FULL_SCALE = 1.5

_TOLERATED_SHARE = 0.02
_TOLERATED_CLICKS = 4
"""This many values may always be far past full scale, so that a click does not stop a short block."""


def checked_signal(name: str, values: ArrayLike, *, any_level: bool = False) -> NDArray[Any]:
    """Return ``values`` as an array of finite numbers in full-scale units, real or complex, of any shape.

    Integer codes, and unless ``any_level`` a signal far past full scale, are refused. Both would clamp
    to the rails, and a filter cancels one square wave from another all too well.
    """
    try:
        signal = np.atleast_1d(values)
    except ValueError as error:
        raise RequestError(f"{name} must be an array of numbers, with rows of one length") from error
    if signal.dtype.kind not in "iufc":
        raise RequestError(f"{name} must hold numbers, not {signal.dtype}")
    parts = (signal.real, signal.imag) if signal.dtype.kind == "c" else (signal,)
    extremes = [
        abs(float(extreme)) for part in parts for extreme in (part.min(initial=0), part.max(initial=0))
    ]
    peak = max(extremes)
    if not all(map(math.isfinite, extremes)):
        place = np.unravel_index(np.isfinite(signal).argmin(), signal.shape)
        raise RequestError(f"{name}[{', '.join(map(str, place))}] is {signal[place]}")
    if signal.dtype.kind in "iu" and peak > 1:
        raise RequestError(f"{name} holds integer codes; give full-scale units, as in codes / 32768")
    if peak > FAR_PAST_FULL_SCALE and not any_level:
        beyond = max(np.count_nonzero(np.abs(part) > FAR_PAST_FULL_SCALE) for part in parts)
        if beyond > max(_TOLERATED_SHARE * signal.size, _TOLERATED_CLICKS):
            raise RequestError(
                f"{name} peaks at {peak:g}, far past full scale, which is 1: "
                "divide it by the full scale of your converter"
            )
    return signal
