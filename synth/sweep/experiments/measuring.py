"""What the experiments share: levels, a steady-state measurement and the marks of a plot."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from golden.scenarios import Scenario, Signals
from golden.spec import Spec
from golden.theory.conditions import Values, decibels
from synth.analysis.ensemble import on_all_cores, trace
from synth.support import plots

INPUT_RMS = 0.1
NOISE_RMS = INPUT_RMS * 10**-1.5
BASE = Scenario(plant_norm=1.0, input_rms=INPUT_RMS, noise_rms=NOISE_RMS)
ENGINES = ("float", "fixed")

Row = dict[str, Any]


class Section(NamedTuple):
    title: str
    text: str
    rows: list[Row]
    figure: Figure


def rounded_db(power: Values) -> float | None:
    """Return a power in decibels as the tables print it, or None if it is not finite."""
    return round(float(decibels(power)), 2) if 0 < power < math.inf else None


def steady_misalignment(
    specs: Sequence[Spec], signals: Signals, engines: Sequence[str] = ENGINES
) -> list[Row]:
    """Measure each Spec's misalignment over the last three quarters of a run that starts converged."""

    def measure(spec: Spec) -> Row:
        row: Row = dict.fromkeys(ENGINES)
        for engine in engines if spec.kind.hardware else ("float",):
            curve = trace(spec, engine, signals, converged=True).misalignment
            row[engine] = rounded_db(curve[len(curve) // 4 :].mean())
        return row

    return list(on_all_cores(measure, specs))


def largest_gap(rows: Sequence[Row], first: str, second: str) -> float:
    """Return the largest difference between two columns."""
    return max(abs(row[first] - row[second]) for row in rows if None not in (row[first], row[second]))


def keyed_figure(
    rows: int = 1, columns: int = 1, *, size: tuple[float, float] | None = None
) -> tuple[Figure, Any]:
    """Return a figure and its axes, above a key to the lines and marks."""
    figure, axes = plots.figure(rows, columns, size=size)
    key = [Line2D([], [], color="black", label="theory")]
    key += [Line2D([], [], color="black", label=name, **_mark_style(name)) for name in ENGINES]
    figure.legend(handles=key, loc="outside lower center", ncols=len(key))
    return figure, axes


def draw_measured(axes: Axes, positions: Sequence[float], rows: Sequence[Row], colour: str) -> None:
    """Draw the measurements: circles for float and crosses for fixed point."""
    for engine in ENGINES:
        values = np.array([row[engine] for row in rows], dtype=float)
        axes.plot(positions, values, color=colour, **_mark_style(engine))


def _mark_style(engine: str) -> dict[str, Any]:
    marker = "o" if engine == "float" else "x"
    return {"marker": marker, "linestyle": "", "markerfacecolor": "none", "markersize": 7}
