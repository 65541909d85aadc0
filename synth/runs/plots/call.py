"""The plot of the test call."""

import numpy as np
from matplotlib.figure import Figure

from golden.metrics import decibels
from golden.voice import DOUBLE_TALK, PATH_CHANGE_SECONDS
from synth.runs.call import HeardCall
from synth.support import plots

_WINDOW_SECONDS = 0.5


def draw_call(heard: HeardCall, subject: str) -> Figure:
    """Draw the levels of the call's parts, and under them the echo that was removed."""
    window = round(_WINDOW_SECONDS * heard.call.sample_rate)

    def level(signal: np.ndarray) -> np.ndarray:
        with np.errstate(all="ignore"):
            power = np.mean(signal[: len(signal) // window * window].reshape(-1, window) ** 2, axis=1)
        return decibels(np.where(power > 1e-12, power, np.nan))

    echo, near, damage = map(level, (heard.call.echo, heard.call.near, heard.damage))
    time = (np.arange(len(echo)) + 0.5) * _WINDOW_SECONDS
    sheet, (levels, removed) = plots.figure(2, 1, size=(8.2, 5.6), sharex=True)
    sheet.suptitle(f"The test call: {subject}")
    levels.plot(time, echo, color=plots.GREY, label="echo")
    levels.plot(time, near, color=plots.COLOURS[2], label="near voice")
    levels.plot(time, damage, color=plots.COLOURS[1], label="echo left, and damage to the near voice")
    levels.set(ylabel="power (dB of full scale)")
    removed.plot(time, echo - damage)
    removed.set(xlabel="time (s)", ylabel="echo removed (dB)", xlim=(0, time[-1]))
    for axes in (levels, removed):
        spans = [axes.axvspan(*passage, color=plots.GREY, alpha=0.15, linewidth=0) for passage in DOUBLE_TALK]
        change = axes.axvline(PATH_CHANGE_SECONDS, color="black", linestyle=":", linewidth=1)
    spans[0].set_label("double talk")
    change.set_label("the path changes")
    for axes in (levels, removed):
        plots.legend_above(axes)
    return sheet
