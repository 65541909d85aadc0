"""Try a Spec on the user's recordings."""

import math
from typing import NamedTuple

import numpy as np

from golden.filter import Filter
from golden.metrics import Meter, decibels, erle_db
from golden.spec import RequestError, Spec
from golden.theory import passages

_PASSAGE = 256
_BURST = 5.0
"""An error with this many times the power of d's loudest passage has run away. A reversed path gives 4."""

_CLAMPED_BURST = 3.0
"""The same for an error that clamps at full scale, where d may be almost as loud."""

_SPILL = 1.5
_SLACK = 1.12
_AMPLE_DB = 40.0
_EXCERPT_STARTS = 16
"""The start of an excerpt is found to this share of its length."""


class Result(NamedTuple):
    held_db: float
    closing_db: float
    peak: float
    """The power of the error's loudest passage over that of d's."""
    local: float
    """The error's power over d's, in the passage where that is greatest."""


class Trial:
    """Runs Specs of one shape on the loudest ``samples`` of the recordings, or on all if they are fewer."""

    def __init__(self, spec: Spec, x: np.ndarray, d: np.ndarray, samples: int) -> None:
        length, decimation = min(len(d), len(x) // spec.decimation), spec.decimation
        samples = min(samples + spec.x_delay + spec.d_delay, length)
        start = _loudest_start(passages.columns(spec, x)[:length], samples)
        self.x = x[decimation * start : decimation * (start + samples)]
        self.d = d[start : start + samples]
        self.is_whole = samples == length
        self._results: dict[Spec, Result] = {}

    def error_share(self, spec: Spec) -> float:
        """Return the held error's variance over that of d: infinite after a burst, and NaN for a silent d."""
        result = self._result(spec)
        if not result.peak <= _BURST:
            return math.inf
        with np.errstate(over="ignore"):
            return float(np.power(10.0, -result.held_db / 10))

    def spills(self, spec: Spec) -> bool:
        """Whether the error is anywhere clearly louder than d is at the time."""
        return self._result(spec).local > _SPILL

    def survives(self, spec: Spec, gain: float) -> bool:
        """Whether the filter still works with both recordings this much louder.

        It must keep half of its decibels. Where the gain clips the signals, it must only do no more harm.
        """
        x, d = passages.amplified(self.x, gain), passages.amplified(self.d, gain)
        clips = max(np.abs(passages.real_parts(signal)).max() for signal in (x, d)) >= 1
        # Once signals clip, it is the clamps of the hardware that decide whether it recovers.
        e = (_hardware_model(spec) if clips else Filter(spec, "float")).process(x, d).e
        usual = self._result(spec)
        kept_db = min(usual.closing_db, 0 if clips else min(usual.closing_db, _AMPLE_DB) / 2)
        has_burst = not peak_ratio(d, e) <= _SLACK * max(_CLAMPED_BURST, usual.peak)
        return not (has_burst or closing_erle_db(d, e) < kept_db - decibels(_SLACK))

    def _result(self, spec: Spec) -> Result:
        if spec not in self._results:
            meter = Meter(Filter(spec, "float"), len(self.d))
            e = meter.process(self.x, self.d).e
            self._results[spec] = Result(
                meter.held_erle_db, closing_erle_db(self.d, e), peak_ratio(self.d, e), _local_ratio(self.d, e)
            )
        return self._results[spec]


def closing_erle_db(d: np.ndarray, e: np.ndarray) -> float:
    """Return the ERLE over the second half of a run or over its last tenth, whichever is lower."""
    last_fifth = slice(-len(d) // 5, None)
    return float(np.fmin(erle_db(d, e), erle_db(d[last_fifth], e[last_fifth])))


def bursts(d: np.ndarray, e: np.ndarray) -> bool:
    """Whether some passage of the error is far louder than any of d, or is not finite."""
    return not peak_ratio(d, e) <= _BURST


def peak_ratio(d: np.ndarray, e: np.ndarray) -> float:
    """Return the power of the error's loudest passage over that of d's; 0 if both are silent."""
    with np.errstate(all="ignore"):
        error = _powers(e).max()
        return float(error and error / _powers(d).max())


def _local_ratio(d: np.ndarray, e: np.ndarray) -> float:
    desired = _powers(d)
    with np.errstate(all="ignore"):
        return float(np.max(_powers(e) / desired, where=desired > 0, initial=0))


def _powers(signal: np.ndarray) -> np.ndarray:
    # The passages are counted from the end, where a slow divergence shows.
    return passages.powers(signal[::-1], min(_PASSAGE, len(signal)))


def _hardware_model(spec: Spec) -> Filter:
    try:
        return Filter(spec, "fixed")
    except RequestError:  # Some Specs have only a float model.
        return Filter(spec, "float")


def _loudest_start(x: np.ndarray, samples: int) -> int:
    stride = samples // _EXCERPT_STARTS
    if len(x) == samples or not stride:
        return 0
    energies = passages.sliding_sum(passages.powers(x, stride), _EXCERPT_STARTS)[_EXCERPT_STARTS - 1 :]
    return min(int(energies.argmax()) * stride, len(x) - samples)
