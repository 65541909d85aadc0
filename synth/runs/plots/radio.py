"""The plots of I/Q data and of an equaliser."""

from typing import Any

import numpy as np
from matplotlib import mlab
from matplotlib.figure import Figure

from golden.constellations import CONSTELLATIONS
from golden.metrics import decibels
from synth.runs.equaliser import Equalised
from synth.runs.outcome import Outcome
from synth.support import plots

_SPECTRUM_BINS = 512
_SCATTERED_SYMBOLS = 3000
_EVM_POINTS = 200


def spectra(axes: Any, outcome: Outcome, sample_rate: float | None) -> None:
    """Draw the two-sided spectra of ``d`` and ``e`` over the second half of the run."""
    count = min(len(outcome.trace.last_outputs.e), (outcome.trace.samples + 1) // 2)
    signals = {"d": outcome.recording.d[-count:], "e": outcome.trace.last_outputs.e[-count:]}
    bins = max(min(_SPECTRUM_BINS, count // 8), 4)
    for (name, signal), colour in zip(signals.items(), (plots.GREY, plots.COLOURS[0]), strict=True):
        with np.errstate(all="ignore"):
            density, frequencies = mlab.psd(signal, bins, Fs=sample_rate or 1, sides="twosided")
        axes.plot(frequencies, decibels(np.asarray(density) * (sample_rate or 1)), color=colour, label=name)
    unit = "Hz" if sample_rate else "cycles a sample"
    axes.set(xlabel=f"frequency ({unit})", ylabel="density (dB of full scale over the band)")


def evm(axes: Any, equalised: Equalised, samples: int, sample_rate: float) -> None:
    y, symbols = equalised.y, equalised.symbols
    edges = np.unique(np.linspace(0, len(y), _EVM_POINTS + 1).astype(int))
    time = (samples - len(y) + edges[1:]) / sample_rate
    with np.errstate(all="ignore"):
        error = np.add.reduceat(np.abs(y - symbols) ** 2, edges[:-1]) / np.diff(edges)
        axes.plot(time, decibels(error / np.mean(np.abs(symbols) ** 2)), label="running")
    if np.isfinite(equalised.evm_db):
        label = f"second half: {equalised.evm_db:.1f} dB"
        axes.plot([time[-1] / 2, time[-1]], [equalised.evm_db] * 2, "--", label=label)
    axes.set(ylabel="EVM (dB)")


def constellation(outcome: Outcome, equalised: Equalised, subject: str) -> Figure:
    """Draw the last symbols as they were received and as they were equalised."""
    spec, count = outcome.spec, min(_SCATTERED_SYMBOLS, (len(equalised.y) + 1) // 2)
    points = np.array(CONSTELLATIONS[str(spec.constellation)].points(spec.level or 0))
    signals = {
        "Before: x": outcome.recording.x[:: spec.decimation][-count:],
        "After: y": equalised.y[-count:],
    }
    sheet, panels = plots.figure(1, 2, size=(8.2, 4.4), sharex=True, sharey=True)
    sheet.suptitle(f"The last {count} symbols of {spec.constellation}: {subject}")
    for axes, (title, signal) in zip(panels, signals.items(), strict=True):
        if spec.complex:
            axes.plot(signal.real, signal.imag, ".", markersize=1.5)
            axes.plot(points.real, points.imag, "+", color=plots.COLOURS[1])
            axes.set(xlabel="I", ylabel="Q", xlim=(-1, 1), ylim=(-1, 1), aspect="equal")
            axes.locator_params(nbins=4)
        else:
            axes.plot(signal, ".", markersize=1.5)
            axes.hlines(points, 0, count, color=plots.COLOURS[1], linewidth=0.8)
            axes.set(xlabel="symbol", ylabel="value", ylim=(-1, 1))
        axes.set_title(title)
        axes.label_outer()
    return sheet
