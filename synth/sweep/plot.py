"""Quality and speed against cost, for the points of a sweep."""

from collections.abc import Sequence
from itertools import cycle
from typing import Any

from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter

from golden.catalogue import HARDWARE
from synth.support import plots
from synth.sweep.rows import Row

_PANELS = {
    "misalignment_db": "Misalignment, dB",
    "msps": "Million samples a second",
    "convergence_samples": "Samples to converge",
    "coloured_convergence_samples": "Coloured input: samples to 20 dB",
}
_STYLES: dict[str, dict[str, Any]] = {
    name: {"color": colour, "marker": marker, "linestyle": "none", "markersize": 7}
    for name, colour, marker in zip(HARDWARE, cycle(plots.COLOURS), cycle("osD^v<>PX*"))
}


def quality_against_cost(rows: Sequence[Row]) -> bytes:
    """Return a PNG with a line of panels for each target."""
    shown = [row for row in rows if row.status == "ok"]
    targets = list(dict.fromkeys(row.target for row in shown)) or ["no results"]
    measured = [key for key in _PANELS if any(getattr(row, key) for row in shown)] or list(_PANELS)
    size = (11.5, 0.6 + 2.9 * len(targets))
    figure, axes = plots.figure(len(targets), len(measured), size=size, squeeze=False)
    for target, panels in zip(targets, axes, strict=True):
        for key, panel in zip(measured, panels, strict=True):
            _draw_panel(panel, [row for row in shown if row.target == target], target, key)
    names = [name for name in HARDWARE if any(row.algorithm == name for row in shown)]
    handles = [Line2D([], [], label=name, **_STYLES[name]) for name in names]
    if len({row.lanes for row in shown}) > 1:
        handles.append(Line2D([], [], label="hollow: more lanes", linestyle="none"))
    if handles:
        figure.legend(handles=handles, loc="outside upper center", ncols=len(handles), handletextpad=0.1)
    return plots.png(figure)


def _draw_panel(panel: Axes, rows: Sequence[Row], target: str, key: str) -> None:
    # With no chip there is no cost, and the length is the nearest thing.
    across, label = ("taps", "taps") if target == "none" else ("cost", f"cost on {target}, LUTs")
    panel.set(xlabel=label)
    panel.set_title(_PANELS[key], fontsize=9.5)
    fewest_lanes = min((row.lanes for row in rows), default=1)
    drawn = [row for row in rows if getattr(row, key) is not None]
    for row in drawn:
        fill = "full" if row.lanes == fewest_lanes else "none"
        panel.plot(getattr(row, across), getattr(row, key), fillstyle=fill, **_STYLES[row.algorithm])
    _scale(panel, "x", [getattr(row, across) for row in drawn])
    _scale(panel, "y", [getattr(row, key) for row in drawn])


def _scale(panel: Axes, name: str, values: Sequence[float]) -> None:
    """Make an axis logarithmic if its values are positive and far apart."""
    if values and 0 < 4 * min(values) < max(values):
        panel.set(**{f"{name}scale": "log"})
        axis = getattr(panel, f"{name}axis")
        axis.set_major_locator(LogLocator(subs=(1, 2, 5) if max(values) < 30 * min(values) else (1,)))
        axis.set(major_formatter=StrMethodFormatter("{x:g}"), minor_formatter=NullFormatter())
