"""Where a Spec's tuning is safe, whether it will last on a recording, and what to do if it does not."""

import bisect
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from golden.filter import Filter
from golden.metrics import decibels
from golden.spec import RequestError, Spec, flag
from golden.theory.runaway import growth_warning
from golden.tuning import evidence_of, tune, tuner_of
from golden.tuning.evidence import LOUDER
from golden.tuning.trial import Trial, bursts, closing_erle_db

_FULL_SCALE_RMS = 1.0
_GAINS = [2 ** (quarter / 4) for quarter in range(-40, 100)]
"""From 60 dB down, 1.5 dB apart."""

_LOUDER_DB = 0.25
"""An error this far above d does harm. Even a good filter adds a little where there is nothing to remove."""

_REMEDY_SAMPLES = 1 << 22
_WIDTHS = ("weight_width", "coefficient_width")
_SHAPE = (
    *("taps", "data_width", "dc_block", "x_delay", "d_delay", "weight_range", "complex", "references"),
    *("delay", "decimation", "constellation", "level", "initial_tap"),
)
"""The options that a change of algorithm keeps."""


@dataclass(frozen=True)
class SafeLevels:
    """The rms of x between which a tuning is safe. None means that the tuning sets no limit.

    ``signals`` names the inputs that the figures are for.
    """

    quietest_rms: float | None
    loudest_rms: float | None
    unstable_inputs: tuple[str, ...]
    signals: str

    def sentences(self) -> list[str]:
        signals = self.signals
        if self.loudest_rms is None:
            lines = [f"The step is stable on {signals}, at any level."]
        elif self.loudest_rms:
            lines = [f"The step is stable on {signals}, up to an rms of {_level(self.loudest_rms)} in x."]
        else:
            lines = [
                f"The step is not known to be stable on {signals} at any level; it may be on white noise."
            ]
        if self.quietest_rms:
            lines.append(f"Adaptation slows as x falls under an rms of {_level(self.quietest_rms)}.")
        if self.unstable_inputs:
            lines.append(
                "On some periodic inputs no step is stable, and only leakage holds the weights: "
                f"{', '.join(self.unstable_inputs)}. Build with a recording of such an input."
            )
        return lines


def safe_levels(spec: Spec, x: np.ndarray | None = None, d: np.ndarray | None = None) -> SafeLevels:
    """Return the levels for which this tuning is safe: on signals like ``x``, or without it on any.

    The formulas are cautious. With ``d`` too, a trial 12 dB up can show that the tuning holds there.
    """
    evidence = evidence_of(spec, x, d)
    tuner = tuner_of(spec, evidence)
    gains = [gain for gain in _GAINS if gain * evidence.active_rms <= _FULL_SCALE_RMS]
    stable_count = bisect.bisect_left(gains, True, key=lambda gain: not tuner.is_stable(spec, gain))
    gain = gains[stable_count - 1] if stable_count else 0.0
    if gain < LOUDER and evidence.x is not None and evidence.d is not None and not spec.constellation:
        trial = Trial(spec, evidence.x, evidence.d, tuner.trial_samples(spec))
        if trial.is_whole and trial.error_share(spec) < 1 and trial.survives(spec, LOUDER):
            gain = LOUDER
    loudest = None if stable_count == len(gains) else min(gain * evidence.active_rms, _FULL_SCALE_RMS)
    return SafeLevels(tuner.quietest_rms(spec), loudest, tuner.unstable_inputs(spec), evidence.description)


def long_run_warning(spec: Spec, x: np.ndarray, d: np.ndarray | None = None) -> str | None:
    """Say why this filter will diverge if the recordings go on for longer, if it will."""
    tuner = tuner_of(spec, evidence_of(spec, x, d))
    if tuner.growth(spec) > spec.leakage:
        return growth_warning(spec)
    if (
        d is not None
        and not spec.constellation
        and _diverges_when_looped(spec, x, d, tuner.trial_samples(spec))
    ):
        return f"{spec.algorithm} diverges when the recordings are played over and over"
    return None


def remedy(spec: Spec, x: np.ndarray, d: np.ndarray) -> str:
    """Return advice for a filter that does harm on these recordings. It has been tried on them."""
    for options in _alternatives(spec):
        try:
            other = tune(x, d, **options)
            if other != spec and _does_no_harm(other, x, d):
                return _advice(spec, other)
        except RequestError:
            continue
    return (
        "no tuning that was tried helps; check that d holds a filtered copy of x, and that the taps cover it"
    )


def _diverges_when_looped(spec: Spec, x: np.ndarray, d: np.ndarray, samples: int) -> bool:
    lap = min(len(d), len(x) // spec.decimation)
    if not 2 * spec.weight_count <= lap <= samples // 2:
        return False
    laps, model = samples // lap, Filter(spec, "float")
    x, d = x[: lap * spec.decimation], d[:lap]
    e = model.process(np.concatenate([x] * laps), np.tile(d, laps)).e
    # A filter that bursts from the first lap is the caller's to see.
    return bursts(d, e[-lap:]) and not bursts(d, e[:lap])


def _alternatives(spec: Spec) -> Iterator[dict[str, Any]]:
    """Yield the options of filters to try, the least changed first."""
    options = spec.options()
    untuned = {
        name: value
        for name, value in options.items()
        if name not in (*spec.kind.tuning, *_WIDTHS) and (name != "leakage" or value)
    }
    yield untuned | {"order": spec.order}
    shape = {name: value for name, value in options.items() if name in _SHAPE}
    yield shape
    yield shape | {"delay": 0, "dc_block": True}


def _does_no_harm(spec: Spec, x: np.ndarray, d: np.ndarray) -> bool:
    trial = Trial(spec, x, d, _REMEDY_SAMPLES)
    model = Filter(spec, "fixed" if spec.kind.hardware else "float")
    e = model.process(trial.x, trial.d, train=True if spec.constellation else None).e
    louder = closing_erle_db(trial.d, e) < -_LOUDER_DB
    return not (louder or bursts(trial.d, e) or long_run_warning(spec, x, d))


def _advice(spec: Spec, other: Spec) -> str:
    before, after = spec.options(), other.options()
    # Whatever could be chosen afresh is named, changed or not, so that the user gets what was tried.
    tuning = {*other.kind.tuning, *(["leakage"] if other.leakage else [])}
    if other.delay and other.algorithm != spec.algorithm:
        tuning.add("delay")
    changed = {name: value for name, value in after.items() if name in tuning or before.get(name) != value}
    words = " ".join(_typed(name, value) for name, value in changed.items() if name not in _WIDTHS)
    if spec.weight_width < spec.needed_weight_width:
        words += "".join(f" {_typed(name, after[name])}" for name in _WIDTHS)
    dropped = [flag(name) for name in before.keys() - after.keys() if before[name]]
    return f"use {words.strip()}" + (f", without {' or '.join(sorted(dropped))}" if dropped else "")


def _typed(name: str, value: Any) -> str:
    return flag(name) if value is True else f"{flag(name)} {value}"


def _level(rms: float) -> str:
    return f"{rms:.2g} ({decibels(rms**2):.0f} dBFS)"
