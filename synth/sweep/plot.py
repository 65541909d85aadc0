"""Quality and speed against cost, for the points of a sweep."""

from collections.abc import Sequence
from itertools import cycle
from typing import Any

from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter

from golden.catalogue import HARDWARE
from synth.support import plots
from synth.sweep.tables import Record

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


def quality_against_cost(records: Sequence[Record]) -> bytes:
    """Return a PNG with a row of panels for each target."""
    shown = [record for record in records if record["status"] == "ok"]
    targets = list(dict.fromkeys(record["target"] for record in shown)) or ["no results"]
    titles = {key: title for key, title in _PANELS.items() if any(record[key] for record in shown)} or _PANELS
    size = (11.5, 0.6 + 2.9 * len(targets))
    sheet, axes = plots.figure(len(targets), len(titles), size=size, squeeze=False)
    for target, row in zip(targets, axes, strict=True):
        members = [record for record in shown if record["target"] == target]
        fewest_lanes = min((record["lanes"] for record in members), default=1)
        # With no chip there is no cost, and the length is the nearest thing.
        across, label = ("taps", "taps") if target == "none" else ("cost", f"cost on {target}, LUTs")
        for (key, title), panel in zip(titles.items(), row, strict=True):
            panel.set(xlabel=label)
            panel.set_title(title, fontsize=9.5)
            points = [record for record in members if record[key] is not None]
            for record in points:
                fill = "full" if record["lanes"] == fewest_lanes else "none"
                panel.plot(record[across], record[key], fillstyle=fill, **_STYLES[record["algorithm"]])
            _scale(panel, "x", [record[across] for record in points])
            _scale(panel, "y", [record[key] for record in points])
    names = [name for name in HARDWARE if any(record["algorithm"] == name for record in shown)]
    handles = [Line2D([], [], label=name, **_STYLES[name]) for name in names]
    if len({record["lanes"] for record in shown}) > 1:
        handles.append(Line2D([], [], label="hollow: more lanes", linestyle="none"))
    if handles:
        sheet.legend(handles=handles, loc="outside upper center", ncols=len(handles), handletextpad=0.1)
    return plots.png(sheet)


def _scale(panel: Any, name: str, values: Sequence[float]) -> None:
    """Make an axis logarithmic if its values are positive and far apart."""
    if values and 0 < 4 * min(values) < max(values):
        panel.set(**{f"{name}scale": "log"})
        axis = getattr(panel, f"{name}axis")
        axis.set_major_locator(LogLocator(subs=(1, 2, 5) if max(values) < 30 * min(values) else (1,)))
        axis.set(major_formatter=StrMethodFormatter("{x:g}"), minor_formatter=NullFormatter())
