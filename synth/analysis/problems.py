"""What in two recordings would spoil any adaptive filter, in words that say what to do about it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

import golden
from golden.factors import ceil_log2
from golden.spec import LIMITS, RequestError, Spec
from synth.analysis.diagnosis import CLEAR_GAIN_DB, EXCERPT_SAMPLES, Diagnosis
from synth.analysis.wiener import FixedFilter

SAME_SIGNAL = "x and d are the same signal, which one tap cancels whole"

_LOW_LEVEL_BITS = 6
_WEIGHT_HEADROOM = 1.1
"""Adapting weights wander this far past those of the best fixed filter."""


@dataclass(frozen=True)
class Problem:
    """``kind`` is one word, such as late, drift or offset. ``docs/design.md`` lists them."""

    kind: str
    message: str


def problems(
    diagnosis: Diagnosis, spec: Spec | None = None, frozen_erle_db: float | None = None
) -> list[Problem]:
    """Name what is wrong with the recordings, but for what ``spec`` already mends.

    ``frozen_erle_db`` is that of the filter's final weights.
    """
    found = list(_timing(diagnosis, spec.d_delay if spec else 0, frozen_erle_db))
    if diagnosis.has_offset and not (spec and spec.dc_block):
        levels = diagnosis.levels.items()
        offsets = " and ".join(f"{level.offset:.2g} in {name}" for name, level in levels if level.offset)
        message = f"a DC offset of {offsets} (full scale is 1) stays in the error; --dc-block removes it"
        found.append(Problem("offset", message))
    found += _levels(diagnosis, spec.data_width if spec else Spec.data_width)
    if not diagnosis.is_related:
        message = "d shows no trace of x at any lag: check the files, their order and their channels"
        found.append(Problem("unrelated", message))
    return found


def _timing(diagnosis: Diagnosis, d_delay: int, frozen_erle_db: float | None) -> Iterator[Problem]:
    lag = diagnosis.lag_samples or 0
    if diagnosis.lateness and (d_delay == 0 or d_delay < -diagnosis.response.start):
        place = f"peaks {-lag} samples before it" if lag < 0 else "starts before it"
        advice = f"use --d-delay {diagnosis.lateness}, unless x and d were swapped"
        yield Problem("late", f"the reference arrives late: its echo in d {place}; {advice}")
    if jump := diagnosis.jump:
        sample = diagnosis.excerpt.start + jump.sample
        yield Problem(
            "jump",
            f"the lag jumps from {jump.before} to {jump.after} samples near sample {sample}, as when a "
            "buffer is dropped; the taps must cover both, and the filter has to learn again there",
        )
    if cycles := diagnosis.carrier_offset:
        yield Problem(
            "carrier",
            f"the phase of d turns against that of x by {cycles:.3g} cycles a sample, which the weights must "
            "chase; mix both with one oscillator, or take the offset out first",
        )
    if diagnosis.drift:
        if frozen_erle_db is None:
            held = f"the best fixed filter gives {diagnosis.unsteadied.erle_db:.1f} dB"
        else:
            held = f"with its final weights frozen the ERLE is {frozen_erle_db:.1f} dB"
        yield Problem(
            "drift",
            f"the clocks of x and d drift apart by {abs(diagnosis.drift) * 1e6:.0f} ppm, so a filter cancels "
            f"only while it adapts: {held}; take both signals from one clock, or resample one",
        )


def _levels(diagnosis: Diagnosis, data_width: int) -> Iterator[Problem]:
    for name, level in diagnosis.levels.items():
        if level.clipped and (name == "d" or level.peak > 1 or not diagnosis.is_flat_topped):
            message = f"{name} is clipped in {100 * level.clipped:.2g} % of its samples"
            yield Problem("clipping", f"{message}, which no linear filter can follow")
        if level.rms < 2.0 ** (_LOW_LEVEL_BITS - data_width):
            message = f"{name} is at a low level, {level.rms_dbfs:.0f} dBFS, for {data_width}-bit samples"
            yield Problem("level", f"{message}; raise its gain or --data-width")


def weight_range_for(response: FixedFilter) -> int:
    """Return the default ``weight_range``, or the least larger one that holds this response."""
    needed = 1 << ceil_log2(max(_WEIGHT_HEADROOM * response.peak, Spec.weight_range))
    return min(needed, int(LIMITS["weight_range"][1]))


def frozen_erle_db(spec: Spec, weights: np.ndarray, x: np.ndarray, d: np.ndarray) -> float:
    """Return the ERLE of these weights with adaptation off: what a filter has learnt, not what it tracks."""
    path = ("taps", "x_delay", "d_delay", "dc_block", "complex", "references", "decimation")
    model = golden.Filter(Spec(algorithm="lms", step=1.0, **{n: getattr(spec, n) for n in path}), "float")
    model.load_weights(weights)
    return golden.erle_db(d, model.process(x, d, freeze=True).e)


def warnings_for(
    x: np.ndarray, d: np.ndarray, spec: Spec, erle_db: float | None, weights: np.ndarray | None = None
) -> list[str]:
    """Name what in the recordings holds back a filter that reached ``erle_db`` and ended at ``weights``."""
    is_enhancer = np.array_equal(x, d)
    if is_enhancer and spec.x_delay <= spec.d_delay:
        return [f"{SAME_SIGNAL}; a line enhancer needs --x-delay"]
    try:
        diagnosis = Diagnosis(x, d, spec.x_delay - spec.d_delay if is_enhancer else None)
    except RequestError:
        return []
    frozen = None
    if diagnosis.drift and weights is not None and np.isfinite(weights).all():
        last = 2 * EXCERPT_SAMPLES
        frozen = frozen_erle_db(spec, weights, x[-last * spec.decimation :], d[-last:])
    misplaced = [] if is_enhancer else list(_missed_lag(diagnosis, spec, erle_db))
    return [problem.message for problem in misplaced + problems(diagnosis, spec, frozen)]


def _missed_lag(diagnosis: Diagnosis, spec: Spec, erle_db: float | None) -> Iterator[Problem]:
    """Yield a problem if the taps lie beside the response, and would do better on it."""
    lag, taps = diagnosis.lag_samples, math.ceil(spec.taps / spec.decimation)
    start = spec.x_delay // spec.decimation - spec.d_delay
    if lag is None or lag < -spec.d_delay or start <= lag < start + taps:
        return
    better = diagnosis.steady.fit(taps)
    if erle_db is None or math.isnan(erle_db) or better.erle_db > erle_db + CLEAR_GAIN_DB / 2:
        span = f"the taps cover lags {start} to {start + taps - 1}"
        x_delay = max(better.start + spec.d_delay, 0) * spec.decimation
        advice = f"try --x-delay {x_delay}, or let `design` choose"
        yield Problem("lag", f"d follows x at a lag of {lag} samples, but {span}; {advice}")
