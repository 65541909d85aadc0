"""What a simulation found. The fields are the keys of ``summary.json``."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from golden.metrics import decibels

if TYPE_CHECKING:
    from rtl import Core
    from synth.analysis.ensemble import Ensemble
    from synth.runs.call import CallScore
    from synth.runs.rtl import Streamed


@dataclass(frozen=True)
class CoreSummary:
    lanes: int
    channels: int
    cycles_per_sample: int
    latency_cycles: int
    dsp: int
    control: bool

    @classmethod
    def of(cls, core: Core) -> Self:
        return cls(
            lanes=core.lanes,
            channels=core.channels,
            cycles_per_sample=core.cycles_per_sample,
            latency_cycles=core.latency_cycles,
            dsp=core.multipliers,
            control=core.control,
        )


@dataclass(frozen=True)
class EnsembleSummary:
    """Mean powers over the last quarter of the runs. A prediction is None outside the formulas' range."""

    runs: int
    diverged: int
    mse_db: float
    misalignment_db: float
    predicted_mse_db: float | None
    predicted_misalignment_db: float | None

    @classmethod
    def of(cls, ensemble: Ensemble) -> Self:
        mse, misalignment = ensemble.predicted_mse, ensemble.predicted_misalignment
        return cls(
            runs=ensemble.runs,
            diverged=ensemble.diverged,
            mse_db=_ending_db(ensemble.mse),
            misalignment_db=_ending_db(ensemble.misalignment),
            predicted_mse_db=None if mse is None else _ending_db(mse),
            predicted_misalignment_db=None if misalignment is None else _ending_db(misalignment),
        )


@dataclass(frozen=True, kw_only=True)
class Summary:
    """A field with a default applies only to some runs, and the others' JSON leaves it out."""

    spec: Mapping[str, Any]
    engine: str
    samples: int
    erle_db: float
    held_erle_db: float
    saturations: int
    diverged: bool
    scenario: str | None
    sample_rate: float | None
    scale: float
    misalignment_db: float | None = None
    evm_db: float | None = None
    symbol_error_rate: float | None = None
    call: CallScore | None = None
    core: CoreSummary | None = None
    verification: Streamed | None = None
    ensemble: EnsembleSummary | None = None
    warnings: list[str]


def _ending_db(power: np.ndarray) -> float:
    return float(decibels(power[-len(power) // 4 :].mean()))
