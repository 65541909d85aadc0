"""One picture of a design: what was found, what was chosen, and what it does."""

import numpy as np
from matplotlib.axes import Axes

from golden.metrics import decibels
from synth.search.bench import Grade
from synth.search.choice import Choice
from synth.search.conditions import DoubleTalk
from synth.support import plots

_BLUE, _RED, _GREEN, *_, _GREY = plots.COLOURS
_PALE = "#b0b0b0"
_COLUMNS = 1500
"""A waveform is drawn as its extremes in this many stretches."""
_LEVEL_SECONDS = 0.1
_REMARKS = {Grade.HOLDS: "", Grade.FADES: ", fades"}


def overview(choice: Choice, d_unit: float) -> bytes:
    """Return the PNG. ``d_unit`` is the user's value for the full scale of ``d``."""
    talk = choice.bench.conditions.double_talk
    sheet, rows = plots.figure(3 if talk else 2, 2, size=(11, 9.4 if talk else 6.4))
    _draw_response(rows[0][0], choice)
    _draw_lengths(rows[0][1], choice)
    _draw_costs(rows[1][0], choice)
    _draw_signals(rows[1][1], choice, d_unit)
    if talk:
        _draw_conditions(rows[2][0], choice)
        _draw_double_talk(rows[2][1], choice, talk)
    return plots.png(sheet)


def _draw_response(panel: Axes, choice: Choice) -> None:
    spec, found = choice.best.spec, choice.diagnosis.response
    margin = max(found.taps // 4, 4)
    start = max(found.start - margin, choice.diagnosis.earliest)
    shown = choice.diagnosis.steady.fit(found.stop + margin - start, start)
    first = spec.x_delay / spec.decimation - spec.d_delay - 0.5
    label = f"the {spec.taps} taps chosen"
    panel.axvspan(first, first + spec.taps / spec.decimation, color=_GREEN, alpha=0.13, lw=0, label=label)
    for weights in np.abs(shown.weights) if spec.complex else shown.weights:
        panel.plot(start + np.arange(shown.taps), weights, marker="." if shown.taps < 40 else "")
    panel.set(title="1. The response in the recordings", xlabel="lag of d behind x, samples")
    panel.set(ylabel="magnitude of the weight" if spec.complex else "weight")
    panel.legend()


def _draw_lengths(panel: Axes, choice: Choice) -> None:
    diagnosis, spec = choice.diagnosis, choice.best.spec
    label = "best fixed filter" + (", x realigned" if diagnosis.is_steadied else "")
    taps = [point.taps * spec.decimation for point in diagnosis.curve]
    panel.semilogx(taps, [_shown(choice, point.erle_db) for point in diagnosis.curve], ".-", label=label)
    panel.axhline(_shown(choice, choice.goal_db), color=_RED, linestyle="--", linewidth=1, label="goal")
    reached_db = _shown(choice, choice.bench.outcome(spec).held_erle_db)
    panel.plot(spec.taps, reached_db, "*", color=_GREEN, markersize=13, label="the filter chosen")
    panel.xaxis.set_major_formatter("{x:g}")
    panel.set(title="2. What each length can cancel", xlabel="taps")
    panel.set(ylabel="EVM, dB" if choice.brief.is_equaliser else "ERLE, dB")
    panel.legend()


def _shown(choice: Choice, erle_db: float) -> float:
    return -erle_db if choice.brief.is_equaliser else erle_db


def _draw_costs(panel: Axes, choice: Choice) -> None:
    shown = [(each, each.trial) for each in reversed(choice.candidates) if each.trial]
    colours = [
        _GREEN if each is choice.best else _BLUE if each.grade == Grade.HOLDS else _GREY for each, _ in shown
    ]
    names, costs = [each.label for each, _ in shown], [each.size.cost for each, _ in shown]
    labels = [
        f"{_shown(choice, trial.held_erle_db):.1f} dB" + _REMARKS.get(trial.grade, ", fails")
        for each, trial in shown
    ]
    panel.bar_label(panel.barh(names, costs, 0.65, color=colours), labels, padding=3)
    panel.margins(x=0.3)
    panel.grid(False, axis="y")
    target = choice.brief.hardware.target.name
    chip = "" if target == "none" else f" on {target}"
    panel.set(title="3. The best of each algorithm that was run", xlabel=f"estimated cost{chip}, LUTs")


def _draw_signals(panel: Axes, choice: Choice, unit: float) -> None:
    take, sample_rate = choice.bench.take, choice.brief.hardware.sample_rate
    d, e = take.d.real, take.run(choice.best.spec).e.real
    edges = np.unique(np.linspace(0, len(d), _COLUMNS, endpoint=False).astype(int))
    times = np.repeat(choice.diagnosis.excerpt.start + edges, 2) / (sample_rate or 1)
    for signal, colour, label in ((d, _PALE, "d"), (e, _GREEN, "e, what is left")):
        extremes = np.column_stack([np.minimum.reduceat(signal, edges), np.maximum.reduceat(signal, edges)])
        panel.plot(times, extremes.ravel() * unit, color=colour, linewidth=0.7, label=label)
    panel.set(title="4. The filter chosen, bit for bit", xlabel="seconds" if sample_rate else "samples")
    panel.set(ylabel="the file's units" + (", real part" if choice.best.spec.complex else ""))
    panel.margins(y=0.16)
    panel.legend(loc="upper right", ncols=2)


def _draw_conditions(panel: Axes, choice: Choice) -> None:
    bench, spec = choice.bench, choice.best.spec
    readings = [r for condition in bench.conditions.every for r in bench.readings(spec, condition)][::-1]
    names = [reading.when.removeprefix("with the ").replace(" with the ", ",\n") for reading in readings]
    needed_db = [reading.demand.needed_db(choice.goal_db) for reading in readings]
    colours = [
        _GREEN if r.erle_db >= needed else _GREY for r, needed in zip(readings, needed_db, strict=True)
    ]
    bars = panel.barh(names, [reading.erle_db for reading in readings], 0.65, color=colours)
    panel.bar_label(bars, fmt="{:.1f}", padding=3)
    panel.plot(needed_db, names, "|", color=_RED, markersize=16, markeredgewidth=2)
    panel.margins(x=0.12)
    panel.grid(False, axis="y")
    panel.set(
        title="5. Under the conditions of a call", xlabel="echo removed, dB; the marks show what is needed"
    )


def _draw_double_talk(panel: Axes, choice: Choice, talk: DoubleTalk) -> None:
    spec, rate = choice.best.spec, talk.sample_rate
    left = talk.echo_left(spec, talk.take.run(spec).e)
    block = round(_LEVEL_SECONDS * rate)
    starts = np.arange(0, len(left) - block + 1, block)
    parts = {
        "echo": (talk.echo, _PALE),
        "near voice": (talk.near, _BLUE),
        "echo left": (left, _GREEN),
    }
    for label, (signal, colour) in parts.items():
        power = np.mean(signal[: len(starts) * block].reshape(-1, block) ** 2, axis=1)
        panel.plot((starts + block / 2) / rate, decibels(power), color=colour, label=label)
    loudest_db = float(decibels(np.max(talk.take.d**2)))
    panel.set(title="6. A call on this response", xlabel="seconds", ylabel="dB of full scale")
    panel.set(ylim=(loudest_db - 90, loudest_db + 10))
    panel.legend(loc="upper left", ncols=3)
