"""The plots of one simulation."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from golden.metrics import decibels
from synth.analysis.ensemble import Ensemble
from synth.analysis.measure import Trace
from synth.runs.outcome import Outcome
from synth.runs.plots import radio
from synth.runs.summary import Summary
from synth.support import plots

_ERLE_STRETCHES = 5
"""ERLE is pooled over this many stretches, since a pause in speech says nothing of the filter."""

_MOST_STEMS = 128
_POWER = "power (dB of full scale)"
_MISALIGNMENT = "misalignment |h - w|²"


def draw(outcome: Outcome, summary: Summary, ensemble: Ensemble | None) -> dict[str, bytes]:
    """Return the PNG files by name."""
    spec, trace, rate = outcome.spec, outcome.trace, summary.sample_rate
    subject = f"{spec.algorithm}, {spec.taps} taps, {summary.engine}"
    sheets: dict[str, Figure] = {}

    def sheet(name: str, title: str, *, is_over_time: bool = True) -> Any:
        sheets[name], axes = plots.quick_figure(f"{title}: {subject}")
        if is_over_time:
            unit = "symbol" if outcome.equalised else "sample"
            axes.set(xlabel="time (s)" if rate else unit, xlim=(0, trace.samples / (rate or 1)))
        return axes

    time = trace.edges[1:] / (rate or 1)
    if ensemble:
        _ensemble_curve(sheet("learning_curve", "Learning curve"), ensemble, trace.edges, rate or 1)
    else:
        _learning_curve(sheet("learning_curve", "Learning curve"), trace, time)
    _weights(sheet("weights", "Final weights", is_over_time=False), outcome)
    if outcome.equalised:
        radio.evm(sheet("evm", "EVM"), outcome.equalised, trace.samples, rate or 1)
    else:
        _erle(sheet("erle", "ERLE"), trace, time)
    if trace.steps:
        _step(sheet("step", "Step"), trace.steps, rate or 1)
    if spec.complex and not outcome.equalised:
        radio.spectra(sheet("spectra", "Spectra", is_over_time=False), outcome, rate)
    for figure in sheets.values():
        plots.legend_above(figure.axes[0])

    if outcome.equalised:
        sheets["constellation"] = radio.constellation(outcome, outcome.equalised, subject)
    if outcome.call:
        from synth.runs.plots.call import draw_call  # It loads SciPy, which the other plots do not need.

        sheets["call"] = draw_call(outcome.call, subject)
    return {f"{name}.png": plots.png(figure) for name, figure in sheets.items()}


def _learning_curve(axes: Any, trace: Trace, time: np.ndarray) -> None:
    axes.plot(time, decibels(trace.d.variances), color=plots.GREY, label="d")
    axes.plot(time, decibels(trace.e.variances), label="e")
    if trace.misalignment is not None:
        axes.plot(time, decibels(trace.misalignment), label=_MISALIGNMENT)
    axes.set(ylabel=_POWER)


def _ensemble_curve(axes: Any, ensemble: Ensemble, edges: np.ndarray, sample_rate: float) -> None:
    edges = np.unique(np.minimum(edges, len(ensemble.mse)))

    def plot(power: np.ndarray, **style: Any) -> None:
        pooled = np.add.reduceat(power, edges[:-1]) / np.diff(edges)
        axes.plot(edges[1:] / sample_rate, decibels(pooled), **style)

    plot(ensemble.mse, label=f"e, mean of {ensemble.runs} runs")
    plot(ensemble.misalignment, label=_MISALIGNMENT)
    predictions = [p for p in (ensemble.predicted_mse, ensemble.predicted_misalignment) if p is not None]
    for index, power in enumerate(predictions):
        plot(power, color="black", linestyle="--", linewidth=1, label=None if index else "theory")
    axes.set(ylabel=_POWER)


def _erle(axes: Any, trace: Trace, time: np.ndarray) -> None:
    with np.errstate(all="ignore"):
        desired, error = (
            np.convolve(levels.variances * levels.lengths, np.ones(_ERLE_STRETCHES))[: len(time)]
            for levels in (trace.d, trace.e)
        )
        axes.plot(time, decibels(desired / error), label="running")
    figures = ("second half", trace.erle_db, "--"), ("with held weights", trace.held_erle_db, ":")
    for label, value, dashes in figures:
        if np.isfinite(value):
            axes.plot([time[-1] / 2, time[-1]], [value] * 2, dashes, label=f"{label}: {value:.1f} dB")
    axes.set(ylabel="ERLE (dB)")


def _step(axes: Any, readings: dict[int, float], sample_rate: float) -> None:
    time, steps = np.array(list(readings)) / sample_rate, np.array(list(readings.values()))
    # Where x is silent the step is 0, which has no place on this scale.
    axes.plot(time, np.where(steps > 0, steps, np.nan), ".", markersize=2, label="the core's own")
    axes.set(ylabel="step", yscale="log" if (steps > 0).any() else "linear")


def _weights(axes: Any, outcome: Outcome) -> None:
    """Several references stand side by side. Of a complex weight, the magnitude is drawn."""
    spec, plant_path = outcome.spec, outcome.recording.plant_path

    def shown(weights: np.ndarray) -> np.ndarray:
        values = np.abs(weights.ravel()) if spec.complex else weights.ravel()
        # Matplotlib cannot place ticks on a range that nearly overflows.
        return np.where(np.abs(values) < 1e100, values, np.nan)

    weights = shown(outcome.user_weights)
    places, are_few = np.arange(len(weights)), len(weights) <= _MOST_STEMS
    if are_few:
        axes.vlines(places, 0, weights, linewidth=0.8)
    axes.plot(places, weights, "." if are_few else "-", linewidth=0.8, label="w (filter)")
    if plant_path is not None:
        style = {"marker": "o", "linestyle": "", "fillstyle": "none"} if are_few else {"linewidth": 0.5}
        axes.plot(places, shown(plant_path[-1]), label="h (plant)", zorder=1.5, **style)
    for reference in range(1, spec.references):
        axes.axvline(reference * spec.taps - 0.5, color=plots.GREY, linewidth=0.8)
    axes.set(
        xlabel="tap" if spec.references == 1 else "tap, one reference after another",
        ylabel="magnitude of the weight" if spec.complex else "weight",
    )
