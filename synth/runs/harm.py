"""Whether a filter does harm on the user's signals, and what else held it back."""

import dataclasses

import numpy as np

import golden
from golden.factors import ceil_log2
from golden.spec import LIMITS, Spec
from golden.tuning.safety import long_run_warning, remedy
from synth.analysis.measure import Trace, measure
from synth.request.loading import has_own_input
from synth.request.options import WIDTH_NAMES, Options
from synth.request.training import training_of
from synth.request.tuning import chosen_names
from synth.runs.outcome import Outcome
from synth.support.progress import note

_TUNING_NAMES = {"step", "threshold", "forgetting", "gain", "regularization", "p_limit", *WIDTH_NAMES}
_WEIGHT_HEADROOM = 1.25
_QUIET_GAIN = 1 / 32
"""Thirty decibels under the scenario, a 16-bit signal still has about eight bits."""


def harm(options: Options, outcome: Outcome) -> str | None:
    """Say how this run went wrong, or how a longer one will, with a remedy that has been tried on it."""
    spec, recording = outcome.spec, outcome.recording
    cause = _failure(outcome.trace)
    if cause is None and options.signals.x and not spec.constellation:
        cause = long_run_warning(spec, recording.x, recording.d)
    return cause and f"{cause}; {remedy(spec, recording.x, recording.d)}"


def failed(trace: Trace) -> bool:
    return _failure(trace) is not None


def is_on_defaults(options: Options) -> bool:
    """Whether all the tuning was chosen for the user, now or by the command that stored it."""
    return not _TUNING_NAMES & (options.filter.given().keys() - options.stored_choices)


def may_suit_quieter_signals(options: Options, outcome: Outcome) -> bool:
    """Whether a filter that failed only on the stand-in for recordings works when that is quieter.

    Its step may have been tuned to recordings that are not here, so the failure proves nothing against it.
    """
    spec, recording = outcome.spec, outcome.recording
    is_tuned_for_this_level = set(spec.kind.tuning) - options.filter.given().keys()
    if has_own_input(options.signals) or is_tuned_for_this_level:
        return False
    quiet = dataclasses.replace(recording, x=_QUIET_GAIN * recording.x, d=_QUIET_GAIN * recording.d)
    return not failed(measure(golden.Filter(spec), quiet, training=training_of(options, len(quiet.d))))


def warnings_about(options: Options, outcome: Outcome) -> list[str]:
    """Name what held this run back, short of harm: in the filter, and then in the user's recordings."""
    spec, recording, trace = outcome.spec, outcome.recording, outcome.trace
    found = _narrow_weights(options, spec) if outcome.engine != "float" else []
    signals = {"x": recording.x, "d": recording.d} if options.signals.d else {"x": recording.x}
    for name, signal in signals.items():
        if not signal.any():
            found.append(f"{name} is zero throughout, so nothing adapts; check the file and its column")
    if trace.saturations and not trace.diverged:
        found.append(
            f"a value saturated in {trace.saturations} samples, first at sample {trace.first_saturation}; "
            f"{_what_clamps(options, outcome)}"
        )
    if outcome.equalised:
        found += outcome.equalised.warnings()
    elif options.signals.x:
        from synth.analysis.problems import warnings_for  # It loads SciPy, which a scenario does not need.

        found += warnings_for(recording.x, recording.d, spec, trace.erle_db, trace.weights)
    return found


def _failure(trace: Trace) -> str | None:
    if trace.diverged:
        return "the filter diverged"
    if trace.ends_louder:
        return f"the filter ends {trace.excess_db:.1f} dB louder than d"
    return None


def _what_clamps(options: Options, outcome: Outcome) -> str:
    spec, recording = outcome.spec, outcome.recording
    if _peak(outcome.trace.weights) < spec.weight_range / _WEIGHT_HEADROOM:
        return f"e and y clamp at full scale, and weights at {spec.weight_range}"
    training = training_of(options, len(recording.d))
    unclamped = measure(golden.Filter(spec, "float"), recording, training=training).weights
    needed = max(_WEIGHT_HEADROOM * _peak(unclamped), 2 * spec.weight_range)
    if needed <= LIMITS["weight_range"][1]:
        advice = f"use --weight-range {1 << ceil_log2(needed)}"
    else:
        advice = "raise the level of x"
    return f"the weights clamp at {spec.weight_range}, so {advice}"


def _peak(weights: np.ndarray) -> float:
    return float(np.abs([weights.real, weights.imag]).max())


def _narrow_weights(options: Options, spec: Spec) -> list[str]:
    width, needed = spec.weight_width, spec.needed_weight_width
    if width >= needed:
        return []
    if "weight_width" in chosen_names(options, spec):
        note(f"The stored --weight-width {width} was chosen for given signals; the default is {needed}")
        return []
    return [
        f"with --weight-width {width} small updates round to zero and adaptation can stall; "
        f"this tuning needs --weight-width {needed}"
    ]
