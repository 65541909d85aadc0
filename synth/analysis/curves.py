"""The plots of one simulation."""

from typing import TYPE_CHECKING, Any

import numpy as np

from synth.analysis.measure import Trace, decibels
from synth.recordings.signals import Recording
from synth.support import plots

if TYPE_CHECKING:
    from synth.analysis.ensemble import Ensemble

_ERLE_STRETCHES = 5
"""ERLE is pooled over this many stretches, since a pause in speech says nothing of the filter."""

_MOST_STEMS = 128


def draw(
    trace: Trace, recording: Recording, title: str, sample_rate: float | None, ensemble: "Ensemble | None"
) -> dict[str, bytes]:
    """Return the PNG files by name."""
    time = trace.edges[1:] / (sample_rate or 1)
    sheets = {name: plots.figure() for name in ("learning_curve", "erle", "weights")}
    for sheet, _ in sheets.values():
        # Fixed margins halve the time to draw, which is much of a small run.
        sheet.set_layout_engine(None)
        sheet.subplots_adjust(left=0.11, right=0.96, bottom=0.13, top=0.86)
    learning, erle, weights = (axes for _, axes in sheets.values())
    if ensemble:
        _ensemble_curve(learning, ensemble, trace.edges, sample_rate or 1)
    else:
        _learning_curve(learning, trace, time)
    _erle(erle, trace, time)
    _weights(weights, trace, recording)
    for axes in (learning, erle):
        axes.set(xlabel="time (s)" if sample_rate else "sample", xlim=(0, time[-1]))
    for axes in (learning, erle, weights):
        axes.set_title(f"{axes.get_title('left')}: {title}", y=1.07)
        # Above the axes, where it can hide no data and its markers cannot be taken for any.
        axes.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=3, borderpad=0, borderaxespad=0.2)
    return {f"{name}.png": plots.png(sheet) for name, (sheet, _) in sheets.items()}


def _learning_curve(axes: Any, trace: Trace, time: np.ndarray) -> None:
    lengths = np.diff(trace.edges)
    axes.plot(time, decibels(trace.d_energy / lengths), color=plots.COLOURS[-1], label="d")
    axes.plot(time, decibels(trace.e_energy / lengths), label="e")
    if trace.misalignment is not None:
        axes.plot(time, decibels(trace.misalignment), label="misalignment |h - w|²")
    axes.set(title="Learning curve", ylabel="power (dB of full scale)")


def _ensemble_curve(axes: Any, ensemble: "Ensemble", edges: np.ndarray, sample_rate: float) -> None:
    edges = np.unique(np.minimum(edges, len(ensemble.mse)))

    def plot(power: np.ndarray, **style: Any) -> None:
        pooled = np.add.reduceat(power, edges[:-1]) / np.diff(edges)
        axes.plot(edges[1:] / sample_rate, decibels(pooled), **style)

    plot(ensemble.mse, label=f"e, mean of {ensemble.runs} runs")
    plot(ensemble.misalignment, label="misalignment |h - w|²")
    predictions = [p for p in (ensemble.predicted_mse, ensemble.predicted_misalignment) if p is not None]
    for index, power in enumerate(predictions):
        plot(power, color="black", linestyle="--", linewidth=1, label=None if index else "theory")
    axes.set(title="Learning curve", ylabel="power (dB of full scale)")


def _erle(axes: Any, trace: Trace, time: np.ndarray) -> None:
    desired, error = (
        np.convolve(energy, np.ones(_ERLE_STRETCHES))[: len(time)]
        for energy in (trace.d_energy, trace.e_energy)
    )
    with np.errstate(all="ignore"):
        axes.plot(time, decibels(desired / error), label="running")
    if np.isfinite(trace.erle_db):
        label = f"second half: {trace.erle_db:.1f} dB"
        axes.plot([time[-1] / 2, time[-1]], [trace.erle_db] * 2, linestyle="--", label=label)
    axes.set(title="ERLE", ylabel="ERLE (dB)")


def _weights(axes: Any, trace: Trace, recording: Recording) -> None:
    weights = trace.weights * (recording.d_unit / recording.x_unit)
    # Matplotlib cannot place ticks on a range that nearly overflows.
    weights = np.where(np.abs(weights) < 1e100, weights, np.nan)
    taps = np.arange(len(weights))
    few = len(weights) <= _MOST_STEMS
    if few:
        axes.vlines(taps, 0, weights, linewidth=0.8)
    axes.plot(taps, weights, "." if few else "-", linewidth=0.8, label="w (filter)")
    if recording.plant_path is not None:
        style = {"marker": "o", "linestyle": "", "fillstyle": "none"} if few else {"linewidth": 0.5}
        axes.plot(taps, recording.plant_path[-1], label="h (plant)", zorder=1.5, **style)
    axes.set(title="Final weights", xlabel="tap", ylabel="weight")
