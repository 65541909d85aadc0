"""The LMS family's update as the theory sees it: its moments, and its bounds on a recording."""

import math

import numpy as np

from golden.catalogue import Direction
from golden.families.lms.options import LmsOptions
from golden.spec import Spec
from golden.theory import clipper, moments, passages
from golden.theory.moments import Moments
from golden.theory.passages import Load, Passages
from golden.theory.runaway import Modes


def delta(spec: Spec, input_rms: float) -> float:
    """Return the threshold of a clipped or signed direction, over the rms of a part of the input."""
    options = LmsOptions.of(spec)
    if options.direction is Direction.FOLLOWING_CLIP:
        return clipper.TRACKING_DELTA
    return clipper.relative_threshold(options.threshold, input_rms / math.sqrt(spec.parts))


def real_moments(spec: Spec, input_rms: float) -> Moments:
    """Return the moments of the real filter that has a tap for each part of each weight."""
    taps, part_rms = spec.weight_count * spec.parts, input_rms / math.sqrt(spec.parts)
    regularization = LmsOptions.of(spec).regularization
    if spec.kind.ternary and spec.kind.normalised:
        return moments.normalised_clipped(taps, part_rms, delta(spec, input_rms), regularization)
    if spec.kind.ternary:
        return moments.clipped(taps, part_rms, delta(spec, input_rms))
    if spec.kind.normalised:
        return moments.normalised(taps, part_rms, regularization)
    return moments.plain(taps, part_rms)


def beat_moments(spec: Spec, input_rms: float) -> Moments:
    """Return the moments of one update of this filter, which with ``block`` serves a whole beat."""
    sample = real_moments(spec, input_rms)
    if spec.complex:
        # Each part of a complex error has its own sign, which makes a number of size root 2.
        sample = sample.paired().scaled(math.sqrt(2) if spec.kind.signed_error else 1)
    return sample.summed(spec.block)


def load(spec: Spec) -> Load:
    return Load.MAGNITUDE if spec.kind.ternary else Load.ENERGY


def passage_bound(spec: Spec, met: Passages, *, gaussian: bool = False) -> float:
    """Return the step at which the worst of these passages makes the filter burst."""
    if spec.kind.normalised:
        met = met.normalised(spec.regularization or 0.0)
    allowance = _clipping_allowance(spec) if spec.kind.ternary and not gaussian else 1.0
    return met.max_step(passages.mean_delay(spec), allowance)


def modes(spec: Spec, x: np.ndarray) -> Modes | None:
    """Return the modes of a clipped or signed update. Those of any other all decay."""
    return Modes(spec, x, lambda parts: _direction(spec, parts)) if spec.kind.ternary else None


def _clipping_allowance(spec: Spec) -> float:
    """Return how much sooner than ``g'x`` suggests this update can diverge on real signals.

    It points away from the input: more so in a long filter, and more so if no threshold spares the small
    samples. This is a fit to speech at 8 to 48 kHz.
    """
    by_length = 3 * max(spec.weight_count / 64, 1) ** (1 / 3)
    return by_length * (1.5 if LmsOptions.of(spec).direction is Direction.SIGN else 1)


def _direction(spec: Spec, x: np.ndarray) -> np.ndarray:
    options, taps = LmsOptions.of(spec), passages.span(spec)
    magnitudes, threshold = np.abs(x), np.asarray(options.threshold)
    if options.direction is Direction.FOLLOWING_CLIP:
        window_sums = passages.sliding_sum(magnitudes.mean(axis=1, keepdims=True), taps)
        threshold = clipper.TRACKING_THRESHOLD * window_sums / taps
    clipped = np.sign(x) * (magnitudes > threshold)
    if not spec.kind.normalised:
        return clipped
    divisors = passages.sliding_sum((clipped * x).sum(axis=1, keepdims=True), taps) + options.regularization
    scales = np.divide(1, divisors, out=np.zeros_like(divisors), where=divisors > 0)
    # A sample meets the divisor of each of the windows that it passes through.
    return clipped * passages.sliding_sum(scales[::-1], taps)[::-1] / taps
