"""One picture of a design: what was found, what was chosen, and what it does."""

from typing import Any

import numpy as np

import golden
from synth.recordings.signals import Recording
from synth.search.choice import Choice
from synth.support import plots

_BLUE, _RED, _GREEN, *_, _GREY = plots.COLOURS
_COLUMNS = 1500
"""A waveform is drawn as its extremes in this many stretches."""


def overview(choice: Choice, recording: Recording, sample_rate: float | None, target: str) -> bytes:
    sheet, ((response, lengths), (costs, signals)) = plots.figure(2, 2, size=(11, 6.4))
    _draw_response(response, choice)
    _draw_lengths(lengths, choice)
    _draw_costs(costs, choice, target)
    _draw_signals(signals, choice, recording.d_unit, sample_rate)
    return plots.png(sheet)


def _draw_response(panel: Any, choice: Choice) -> None:
    spec, found = choice.best.spec, choice.diagnosis.response
    margin = max(found.taps // 4, 4)
    start = max(found.x_delay - margin, 0)
    shown = choice.diagnosis.steady.fit(found.x_delay + found.taps + margin - start, start)
    taps = (spec.x_delay - 0.5, spec.x_delay + spec.taps - 0.5)
    panel.axvspan(*taps, color=_GREEN, alpha=0.13, linewidth=0, label=f"the {spec.taps} taps chosen")
    panel.plot(start + np.arange(shown.taps), shown.weights, marker="." if shown.taps < 40 else "")
    panel.set(title="1. The response in the recordings", xlabel="lag of d behind x, samples", ylabel="weight")
    panel.legend()


def _draw_lengths(panel: Any, choice: Choice) -> None:
    curve = choice.diagnosis.curve
    label = "best fixed filter" + (", drift undone" if choice.diagnosis.drift else "")
    panel.semilogx([point.taps for point in curve], [point.erle_db for point in curve], ".-", label=label)
    _draw_goal(panel, choice)
    erle_db = choice.bench.run(choice.best.spec).erle_db
    panel.plot(choice.best.spec.taps, erle_db, "*", color=_GREEN, markersize=13, label="the filter chosen")
    panel.xaxis.set_major_formatter("{x:g}")
    panel.set(title="2. What each length can cancel", xlabel="taps", ylabel="ERLE, dB")
    panel.legend()


def _draw_goal(panel: Any, choice: Choice) -> None:
    panel.axhline(choice.goal.erle_db, color=_RED, linestyle="--", linewidth=1, label="goal")


def _draw_costs(panel: Any, choice: Choice, target: str) -> None:
    shown = [candidate for candidate in choice.candidates if candidate.trial][::-1]
    colours = [_GREEN if each is choice.best else _BLUE if each.meets_goal else _GREY for each in shown]
    bars = panel.barh([each.label for each in shown], [each.size.cost for each in shown], 0.65, color=colours)
    labels = [
        f"{each.trial.outcome.erle_db:.1f} dB" + ("" if each.meets_goal else ", fails")
        for each in shown
        if each.trial
    ]
    panel.bar_label(bars, labels, padding=3)
    panel.margins(x=0.24)
    panel.grid(False, axis="y")
    chip = "" if target == "none" else f" on {target}"
    panel.set(title="3. The best of each algorithm that was run", xlabel=f"estimated cost{chip}, LUTs")


def _draw_signals(panel: Any, choice: Choice, unit: float, sample_rate: float | None) -> None:
    x, d = choice.bench.x, choice.bench.d
    e = golden.run(choice.best.spec, x, d).e
    edges = np.unique(np.linspace(0, len(d), _COLUMNS, endpoint=False).astype(int))
    times = np.repeat(choice.diagnosis.excerpt.start + edges, 2) / (sample_rate or 1)
    for signal, colour, label in ((d, "#b0b0b0", "d"), (e, _GREEN, "e, what is left")):
        extremes = np.column_stack([np.minimum.reduceat(signal, edges), np.maximum.reduceat(signal, edges)])
        panel.plot(times, extremes.ravel() * unit, color=colour, linewidth=0.7, label=label)
    xlabel = "seconds" if sample_rate else "samples"
    panel.set(title="4. The filter chosen, bit for bit", xlabel=xlabel, ylabel="the file's units")
    panel.margins(y=0.16)
    panel.legend(loc="upper right", ncols=2)
