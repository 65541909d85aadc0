"""Safe values for the options that the user left out, from the theory and the user's signals.

Each family's ``tuning.Tuner`` holds its rules. This package holds what they share, and runs them.
"""

import dataclasses
import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from golden import families
from golden.signals import checked_signal
from golden.spec import LIMITS, RequestError, Spec, algorithm_named
from golden.tuning import equaliser, search
from golden.tuning.evidence import Evidence
from golden.tuning.trial import Trial
from golden.tuning.tuner import Aim, Tuner

_STEP_WINDOW_SECONDS = 0.032
_SHORTEST_TRIAL = 256


def tune(
    x: ArrayLike | None = None,
    d: ArrayLike | None = None,
    *,
    input_rms: float | None = None,
    sample_rate: float | None = None,
    blind: bool = False,
    **options: Any,
) -> Spec:
    """Return a Spec with these ``options``, and a safe value for each that is absent or None.

    With no signals, the tuning is stable on any colour up to twice ``input_rms``, which is 0.1 if left out.
    With ``x`` it follows that signal's level, and is stable 12 dB above it. With ``d`` too, the step and the
    regularisation are tried on the recordings, so that they spare the part of d that x does not explain.

    The shape of ``x`` implies ``complex`` and ``references``. ``sample_rate`` sets the time constants of a
    variable step. ``blind`` says that an equaliser will start with no training.
    """
    if unknown := sorted(options.keys() - {field.name for field in dataclasses.fields(Spec)}):
        raise RequestError(f"unknown option {unknown[0]!r}")
    if input_rms is not None and (x is not None or not 0 < input_rms < math.inf):
        raise RequestError("--input-rms must be a positive number, and cannot be given with --x")
    x, d = _checked("x", x, dimensions=2), _checked("d", d, dimensions=1)
    given = {name: value for name, value in options.items() if value is not None}
    given = _implied_by(x, d) | _timed(given, sample_rate) | given
    draft = _draft(given)
    _check_shape(draft, x, d)

    evidence = evidence_of(draft, x, d, input_rms)
    if draft.constellation:
        given = equaliser.defaults(draft, evidence, given, blind=blind)
    defaults = _Defaults(given, evidence)
    if trial := defaults.trial():
        return search.best_default(defaults.spec, evidence, trial)
    return defaults.spec(Aim())


def evidence_of(
    spec: Spec, x: np.ndarray | None, d: np.ndarray | None, input_rms: float | None = None
) -> Evidence:
    return (equaliser.EqualiserEvidence if spec.constellation else Evidence)(spec, x, d, input_rms)


def tuner_of(spec: Spec, evidence: Evidence, left_out: frozenset[str] = frozenset()) -> Tuner:
    tuner: Tuner = families.part(spec, "tuning").Tuner(evidence, left_out)
    return tuner


class _Defaults:
    """Completes the options that were given, by their family's rules."""

    def __init__(self, given: dict[str, Any], evidence: Evidence) -> None:
        self._given, self._draft = given, _draft(given)
        left_out = set(self._draft.kind.tuning) - given.keys()
        # Leakage changes every output, so it is added only to a filter whose speed is also left to us.
        if left_out & {"step", "gain"} and "leakage" not in given and not self._draft.lookahead:
            left_out.add("leakage")
        self._tuner = tuner_of(self._draft, evidence, frozenset(left_out))

    def spec(self, aim: Aim) -> Spec:
        chosen = dict(self._given)
        for name in self._tuner.ORDER:
            if name in self._tuner.left_out:
                low, high = LIMITS.get(name, (1, self._draft.taps))
                chosen[name] = min(max(getattr(self._tuner, name)(_draft(chosen), aim), low), high)
        return Spec(**chosen)

    def trial(self) -> Trial | None:
        """Return a trial on the recordings, if there is something to choose and enough to judge by."""
        draft, x, d = self._draft, self._tuner.evidence.x, self._tuner.evidence.d
        # An equaliser's d need not hold the symbols once its training is over.
        if x is None or d is None or draft.constellation or not self._tuner.left_out:
            return None
        samples = min(len(d), len(x) // draft.decimation, self._tuner.trial_samples(draft))
        return (
            Trial(draft, x, d, samples) if samples >= max(2 * draft.weight_count, _SHORTEST_TRIAL) else None
        )


def _draft(options: dict[str, Any]) -> Spec:
    """Return the Spec with 1 for any tuning that it lacks, so that the rest is checked and realised."""
    kind = algorithm_named(options.get("algorithm", Spec.algorithm))
    stand_ins: dict[str, Any] = dict.fromkeys(kind.tuning, 1)
    return Spec(**stand_ins | options)


def _checked(name: str, values: ArrayLike | None, dimensions: int) -> np.ndarray | None:
    if values is None:
        return None
    signal = checked_signal(name, values)
    if signal.ndim > dimensions:
        allowed = "one row of numbers" + (", or a column for each reference" if dimensions == 2 else "")
        raise RequestError(f"{name} must be {allowed}, not of shape {signal.shape}")
    return signal[:, 0] if signal.shape[1:] == (1,) else signal


def _implied_by(x: np.ndarray | None, d: np.ndarray | None) -> dict[str, Any]:
    references = x.shape[1] if x is not None and x.ndim == 2 else 1
    is_complex = any(np.iscomplexobj(signal) for signal in (x, d) if signal is not None)
    return {"complex": is_complex, "references": references}


def _timed(given: dict[str, Any], sample_rate: float | None) -> dict[str, Any]:
    if sample_rate is not None and not 0 < sample_rate < math.inf:
        raise RequestError(f"--sample-rate must be a positive number, not {sample_rate!r}")
    if sample_rate is None or not given.get("variable_step"):
        return {}
    return {"step_window": int(np.clip(round(_STEP_WINDOW_SECONDS * sample_rate), *LIMITS["step_window"]))}


def _check_shape(spec: Spec, x: np.ndarray | None, d: np.ndarray | None) -> None:
    implied = _implied_by(x, d)
    if implied["complex"] and not spec.complex:
        raise RequestError("the signals are complex, so the filter must be: give --complex")
    if x is not None and implied["references"] != spec.references:
        raise RequestError(f"--references is {spec.references}, but x has shape {x.shape}")
