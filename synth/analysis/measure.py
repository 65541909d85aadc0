"""Run a filter over a recording in bounded memory, and say how well it did."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

import golden
from golden.theory.stability import runaway_warning
from synth.cli.request import Request
from synth.recordings.signals import Recording
from synth.support.progress import note

Process = Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]

_POINTS = 250
_BLOCK = 1 << 16
_DIVERGED_RATIO = 10.0


@dataclass(frozen=True)
class Trace:
    """A run, cut at ``edges`` into stretches. One edge is the middle, where ERLE starts to count."""

    edges: np.ndarray
    d_energy: np.ndarray
    e_energy: np.ndarray
    misalignment: np.ndarray | None
    """``|h - w|^2`` at the end of each stretch, where the plant is known."""
    weights: np.ndarray
    saturations: int
    first_saturation: int | None

    @property
    def samples(self) -> int:
        return int(self.edges[-1])

    @property
    def erle_db(self) -> float:
        """Infinite for a perfect filter, and NaN for a silent ``d`` or an overflow."""
        half = self._second_half
        with np.errstate(all="ignore"):
            return float(decibels(self.d_energy[half].sum() / self.e_energy[half].sum()))

    @property
    def diverged(self) -> bool:
        """Whether the error ran away: to ten times the power of ``d``, or past it and into saturation."""
        lengths, half = np.diff(self.edges), self._second_half
        with np.errstate(all="ignore"):
            error = np.maximum(
                self.e_energy.sum() / self.samples, self.e_energy[half].sum() / lengths[half].sum()
            )
        desired = max(self.d_energy.sum() / self.samples, self.d_energy[half].sum() / lengths[half].sum())
        bounded = error <= desired * (1 if self.saturations else _DIVERGED_RATIO)
        return not (bounded and np.isfinite(self.weights).all())

    @property
    def _second_half(self) -> np.ndarray:
        return self.edges[:-1] >= self.samples // 2


def decibels(power: np.ndarray | float) -> np.ndarray:
    with np.errstate(all="ignore"):
        return 10 * np.log10(power)


def measure(
    model: golden.Filter,
    recording: Recording,
    *,
    process: Process | None = None,
    block: int = _BLOCK,
    progress: Callable[[float], None] = lambda share: None,
) -> Trace:
    """Run ``model`` over the recording, ``block`` samples at a time.

    ``process`` stands in for ``model.process``, to store its outputs or to run the RTL beside it.
    """
    x, process = recording.x, process or model.process
    known = recording.checkpoints
    points = np.linspace(0, len(x), _POINTS + 1).astype(int) if known is None else known[known <= len(x)]
    edges = np.unique([0, len(x) // 2, len(x), *points])
    d_energy, e_energy, misalignment = np.zeros((3, len(edges) - 1))
    with np.errstate(over="ignore", invalid="ignore"):
        for index, (first, last) in enumerate(pairwise(edges)):
            for start in range(first, last, block):
                stretch = slice(start, min(start + block, last))
                reference, desired = recording.exact(stretch)
                error, _ = process(reference, desired)
                d_energy[index] += np.square(desired).sum()
                e_energy[index] += np.square(error).sum()
                progress(stretch.stop / len(x))
            if known is not None and recording.plant_path is not None:
                plant = recording.plant_path[np.searchsorted(known, last)]
                misalignment[index] = np.square(plant - model.weights).sum()
    return Trace(
        edges,
        d_energy,
        e_energy,
        None if known is None else misalignment,
        model.weights,
        model.saturations,
        model.first_saturation,
    )


def warnings_about(trace: Trace, request: Request, engine: str = "fixed") -> list[str]:
    """Name what held this run back: in the filter, then in the user's recordings."""
    spec, recording, found = request.spec, request.recording, []
    width, needed = spec.weight_width, spec.needed_weight_width
    if engine != "float" and width < needed:
        if "weight_width" in request.chosen:
            note(f"The stored --weight-width {width} was chosen for given signals; the default is {needed}")
        else:
            found.append(
                f"with --weight-width {width} small updates round to zero and adaptation can stall; "
                f"this tuning needs --weight-width {needed}"
            )
    for name, signal in (("x", recording.x), ("d", recording.d)):
        if not signal.any():
            found.append(f"{name} is zero throughout, so nothing adapts; check the file and its column")
    if trace.diverged:
        remedy = "a smaller --step" if spec.step else "a --forgetting nearer 1 or a larger --regularization"
        found.append(f"the filter diverged; use {remedy}, or leave the tuning to the defaults")
    elif trace.saturations:
        found.append(
            f"a value saturated in {trace.saturations} samples, first at sample {trace.first_saturation}; "
            "e and y clamp at full scale, and weights at 4"
        )
    if recording.plant_path is None:
        from synth.analysis.problems import warnings_for

        found += filter(None, [runaway_warning(spec, recording.x)])
        found += warnings_for(recording.x, recording.d, spec, trace.erle_db, trace.weights)
    return found


def describe_erle(erle_db: float) -> str:
    return f"{erle_db:.1f} dB" if not math.isnan(erle_db) else "undefined"
