"""``predict``: what a filter will achieve, from closed forms alone."""

import math
from typing import Any, NotRequired, TypedDict

import numpy as np

from golden.scenarios import CallScenario
from golden.signals import checked_signal
from golden.spec import RequestError, Spec, flag
from golden.theory import passages
from golden.theory.conditions import NOMINAL_INPUT_RMS, NOMINAL_NOISE_RMS, Conditions, decibels
from golden.theory.forecast import Forecast, forecast
from synth.cli.printing import describe_filter
from synth.request.loading import has_own_input, load_recording, scenario_of
from synth.request.options import Options
from synth.request.tuning import choose_spec, draft_spec
from synth.support.output import json_text

_LEVELS = (1e-12, 1e6)


class Prediction(TypedDict):
    """The JSON document. ``docs/theory.md`` explains each key."""

    spec: dict[str, Any]
    input_rms: float
    noise_rms: float
    drift_rms: float
    input: str
    valid: bool
    approximate: bool
    stable: bool
    max_step: float | None
    misalignment_db: float | None
    refined_misalignment_db: float | None
    mse_db: float | None
    direction_error_db: float | None
    fixed_misalignment_db: float | None
    fixed_mse_db: float | None
    samples_per_10_db: int | None
    notes: list[str]
    best_step: NotRequired[float | None]
    best_forgetting: NotRequired[float | None]
    best_threshold: NotRequired[float | None]


def run(options: Options) -> int:
    draft_spec(options)
    signals = options.signals
    recording = load_recording(options) if has_own_input(signals) else None
    spec = choose_spec(options, recording)
    # The user's own levels come before those of a scenario.
    assumed = scenario_of(signals) or Conditions()
    result = predict(
        spec,
        input_rms=signals.input_rms,
        noise_rms=assumed.noise_rms if signals.noise_rms is None else signals.noise_rms,
        drift_rms=assumed.drift_rms if signals.drift_rms is None else signals.drift_rms,
        x=recording.x if recording else None,
    )
    if isinstance(assumed, CallScenario):
        result["notes"].append(
            "only the far voice and the noise count here, not the near voice or the new path"
        )
    if options.run.json:
        print(json_text(result), end="")
    else:
        print(describe_filter(options, spec), describe(result), sep="\n")
    return 0


def predict(
    spec: Spec,
    *,
    input_rms: float | None = None,
    noise_rms: float | None = None,
    drift_rms: float | None = 0.0,
    x: np.ndarray | None = None,
) -> Prediction:
    """Return the steady state, the stability bound and the best settings, as a JSON document.

    The input is white at ``input_rms``, or has the statistics of the recording ``x``. Outside the formulas'
    range ``valid`` is false, the figures in decibels are None, and ``notes`` says why.
    """
    conditions = _conditions(spec, input_rms, noise_rms, drift_rms or 0.0, x)
    result = forecast(spec, conditions)

    def level(power: float | None) -> float | None:
        return round(float(decibels(power)), 3) if power and result.valid else None

    document: Prediction = {
        "spec": spec.options(),
        "input_rms": conditions.input_rms,
        "noise_rms": conditions.noise_rms,
        "drift_rms": conditions.drift_rms,
        "input": "white" if result.white else "recorded",
        "valid": result.valid,
        "approximate": not result.input.gaussian,
        "stable": result.stable,
        "max_step": result.max_step,
        "misalignment_db": level(result.misalignment),
        "refined_misalignment_db": level(result.refined_misalignment),
        "mse_db": level(result.mse),
        "direction_error_db": level(result.direction_error),
        "fixed_misalignment_db": level(result.fixed_misalignment),
        "fixed_mse_db": level(result.fixed_mse),
        "samples_per_10_db": _samples_per_10_db(result),
        "notes": result.limits + result.notes,
    }
    if conditions.drift_rms:
        if spec.forgetting:
            document["best_forgetting"] = result.best_step and 1 - result.best_step
        else:
            document["best_step"] = result.best_step
        if spec.kind.takes("threshold"):
            document["best_threshold"] = result.best_threshold
    return document


def describe(result: Prediction) -> str:
    """Return a result of ``predict`` as lines for a person to read."""
    spec = result["spec"]
    step = "1 - forgetting" if "forgetting" in spec else "step"
    decibel = "about {:.0f} dB" if result["approximate"] else "{:.2f} dB"
    rows = [
        ("misalignment", "misalignment_db", decibel),
        ("  refined", "refined_misalignment_db", decibel),
        ("  in fixed point", "fixed_misalignment_db", decibel),
        ("mean square error", "mse_db", decibel),
        ("  in fixed point", "fixed_mse_db", decibel),
        ("direction error", "direction_error_db", decibel),
        ("slowest mode", "samples_per_10_db", "falls 10 dB in {:,} samples"),
        (f"largest {step}", "max_step", "{:.4g}"),
        ("best step", "best_step", "{:.4g}"),
        ("best forgetting", "best_forgetting", "{:.8g}"),
        ("best threshold", "best_threshold", f"{{:.4g}} if the {step} stays as it is"),
    ]
    lines = [
        f"{spec['algorithm']}, {spec['taps']} taps: {result['input']} input of rms "
        f"{result['input_rms']:.3g}, noise {result['noise_rms']:.3g}, drift {result['drift_rms']:.3g}",
        f"  {'stable':<24}{'yes' if result['stable'] else 'no'}",
    ]
    if not result["valid"]:
        lines.append(f"  {'misalignment':<24}not predicted: outside the formulas' valid range")
    lines += [
        f"  {name:<24}{form.format(result.get(key))}"
        for name, key, form in rows
        if result.get(key) is not None
    ]
    return "\n".join(lines + [f"note: {note}" for note in result["notes"]])


def _conditions(
    spec: Spec, input_rms: float | None, noise_rms: float | None, drift_rms: float, x: np.ndarray | None
) -> Conditions:
    if x is not None:
        if input_rms is not None:
            raise RequestError("give --x or --input-rms, not both: the recording sets the level")
        x = checked_signal("x", x, any_level=True)
        if (x.shape[1:] or (1,)) != (spec.references,) or (np.iscomplexobj(x) and not spec.complex):
            raise RequestError(f"x is {x.dtype} of shape {x.shape}, which this filter does not take")
        x = x.astype(complex, copy=False) if spec.complex else x
        x = x - x.mean(axis=0) if spec.dc_block and x.size else x
        input_rms = passages.rms(x)
        if not input_rms:
            raise RequestError("x is silent, so nothing would adapt")
    levels = {
        "input_rms": NOMINAL_INPUT_RMS if input_rms is None else input_rms,
        "noise_rms": NOMINAL_NOISE_RMS if noise_rms is None else noise_rms,
        "drift_rms": drift_rms,
    }
    low, high = _LEVELS
    for name, value in levels.items():
        if not (low <= value <= high or (value == 0 and name != "input_rms")):
            zero = "" if name == "input_rms" else "0, or "
            raise RequestError(f"{flag(name)} must be {zero}from {low:g} to {high:g}, not {value:g}")
    return Conditions(**levels, record=x)


def _samples_per_10_db(result: Forecast) -> int | None:
    if not result.valid or result.decays is None or not 0 < (slowest := result.decays.min()) < 1:
        return None
    return math.ceil(math.log(0.1) / math.log1p(-slowest))
