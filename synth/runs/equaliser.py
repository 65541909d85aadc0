"""How well an equaliser recovered its symbols."""

import math
from dataclasses import dataclass

import numpy as np

from golden.metrics import aligned, evm_db, nearest_points, symbol_error_rate
from golden.spec import RequestError, Spec
from synth.analysis.measure import Trace
from synth.recordings.signals import Recording
from synth.request.training import Training

KEPT_SYMBOLS = 1 << 20
"""The figures and plots of a longer run are those of its last symbols."""

_ON_THE_GRID_DB = -20.0
"""Values with a lower EVM than this are symbols of the constellation."""

_CLOSED_EYE_ERROR_RATE = 0.01


@dataclass(frozen=True)
class Equalised:
    """The end of a run: ``y`` beside the symbols that were sent, or its decisions if none are known."""

    y: np.ndarray
    symbols: np.ndarray
    evm_db: float
    symbol_error_rate: float
    """Like the EVM, over the second half. NaN if the symbols that were sent are not known."""

    def warnings(self) -> list[str]:
        if not self.symbol_error_rate > _CLOSED_EYE_ERROR_RATE:
            return []
        return [
            f"{self.symbol_error_rate:.1%} of the symbols are wrong; try a longer --train or --blind, "
            "more --taps, or a smaller constellation"
        ]


def check_training_symbols(spec: Spec, recording: Recording, training: Training) -> None:
    """Refuse to train on values that the decisions which follow would not agree with."""
    known = recording.d[: training.train]
    if known.any() and not _are_symbols(spec, known):
        outermost = max(np.abs(known.real).max(), np.abs(known.imag).max())
        raise RequestError(
            f"the symbols in d are not those of {spec.constellation} at --level {spec.level:g}: they reach "
            f"{outermost:.4g} of full scale; set --constellation, --level and --scale to match them"
        )


def assess(spec: Spec, recording: Recording, trace: Trace, training: Training) -> Equalised:
    y = trace.last_outputs.y
    places = np.arange(trace.samples - len(y), trace.samples) - spec.d_delay
    symbols = np.where(places >= 0, recording.d[np.maximum(places, 0)], 0)
    late = slice(-math.ceil(trace.samples / 2), None)
    if not (np.isfinite(y).all() and _are_symbols(spec, symbols[late])):
        decisions = nearest_points(spec, np.nan_to_num(y))
        return Equalised(y, decisions, evm_db(y[late], decisions[late]), math.nan)
    if not training.train:
        # Nothing has told the equaliser its delay, nor which way up the constellation is.
        y, symbols = aligned(y, symbols, spec.taps + spec.x_delay + spec.d_delay)
    return Equalised(
        y, symbols, evm_db(y[late], symbols[late]), symbol_error_rate(spec, y[late], symbols[late])
    )


def _are_symbols(spec: Spec, values: np.ndarray) -> bool:
    sent = values[values != 0]
    return 2 * len(sent) > len(values) and evm_db(sent, nearest_points(spec, sent)) < _ON_THE_GRID_DB
