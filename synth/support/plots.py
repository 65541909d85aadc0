"""The look that every plot shares. Figures are drawn without pyplot, so no display is needed."""

import io
from typing import Any

import matplotlib as mpl
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#7f7f7f")
"""Okabe and Ito's palette, which colour-blind readers can tell apart, with grey for its yellow."""
GREY = COLOURS[-1]

STYLE: Any = {
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 11,
    "font.size": 9.5,
    "grid.color": "#e4e4e4",
    "legend.framealpha": 0.85,
    "legend.edgecolor": "none",
    "lines.linewidth": 1.3,
    "savefig.dpi": 110,
}


def figure(
    rows: int = 1, columns: int = 1, *, size: tuple[float, float] | None = None, **subplots: Any
) -> tuple[Figure, Any]:
    """Return a figure and its axes, as ``pyplot.subplots`` does. ``size`` is in inches."""
    mpl.rcParams.update(STYLE)
    sheet = Figure(figsize=size or (2.6 + 4.6 * columns, 0.8 + 3.0 * rows), layout="constrained")
    return sheet, sheet.subplots(rows, columns, **subplots)


def quick_figure(title: str) -> tuple[Figure, Any]:
    """Return one pair of axes with room for ``legend_above``. Fixed margins halve the time to draw."""
    sheet, axes = figure()
    sheet.set_layout_engine(None)
    sheet.subplots_adjust(left=0.11, right=0.96, bottom=0.13, top=0.86)
    axes.set_title(title, y=1.07)
    return sheet, axes


def legend_above(axes: Any) -> None:
    """Above the axes, a legend hides no data, and its markers cannot be taken for any."""
    axes.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=3, borderpad=0, borderaxespad=0.2)


def png(sheet: Figure) -> bytes:
    """Return the figure as a PNG whose bytes do not depend on the date."""
    buffer = io.BytesIO()
    sheet.savefig(buffer, format="png", metadata={"Software": None})
    return buffer.getvalue()
