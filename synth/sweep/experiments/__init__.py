"""The two papers' experiments, each as a plot and a table of theory, float and fixed point."""

import textwrap
from typing import Any

from synth.support import markdown, output, plots, progress
from synth.sweep.experiments import projection, rivals, sweeps, thresholds
from synth.sweep.experiments.measuring import Section

EXPERIMENTS = {
    "step": sweeps.against_step,
    "forgetting": sweeps.against_forgetting,
    "threshold": sweeps.against_threshold,
    "colour": sweeps.against_colour,
    "best-threshold": thresholds.against_noise,
    "rivals": rivals.tracking,
    "convergence": rivals.convergence,
    "apde-learning": projection.learning,
    "apde-step": projection.against_step,
}
FILE_NAMES = ("experiments.md", "experiments.json", *(f"experiment-{name}.png" for name in EXPERIMENTS))

_INTRODUCTION = """\
# Experiments

Written by `python -m synth report`; do not edit. Every run is seeded, so the numbers repeat.

These follow Bekrani, Lotfizad and Khong on clipped LMS and RLS, and Zhi et al. on AP-DE.
[The theory page](../docs/theory.md) says which formulas they publish and which are derived here. The signal
levels are this project's: unless stated, white Gaussian input of rms 0.1, noise 30 dB under it, and a
random plant of unit norm. Misalignment is `10 log10 E|h - w|^2`, and drift is the rms of each tap's random
walk per sample. *Fixed* is the bit-exact model of the core, with 16-bit data and default widths.
Steady-state values scatter by 0.1 to 0.3 dB. A dash means that there is no formula, or no core.
"""


def experiment_files() -> dict[str, output.Content]:
    """Run every experiment, and return the contents of ``FILE_NAMES``."""
    sections = {}
    with progress.step("Running the experiments") as advance:
        for name, experiment in EXPERIMENTS.items():
            sections[name] = experiment()
            advance(len(sections) / len(EXPERIMENTS))
    parts = [_markdown(name, section) for name, section in sections.items()]
    return {
        "experiments.md": "\n".join([_INTRODUCTION, *parts]),
        "experiments.json": output.json_text({name: section.rows for name, section in sections.items()}),
        **{f"experiment-{name}.png": plots.png(section.figure) for name, section in sections.items()},
    }


def _markdown(name: str, section: Section) -> str:
    text = textwrap.fill(" ".join(section.text.split()), 110, break_on_hyphens=False)
    columns = {key: _cells([row[key] for row in section.rows]) for key in section.rows[0]}
    table = markdown.table(list(columns), zip(*columns.values(), strict=True))
    return f"## {section.title}\n\n{text}\n\n![{section.title}](experiment-{name}.png)\n\n{table}\n"


def _cells(column: list[Any]) -> list[str]:
    """Give a column's numbers the same two decimals, unless that would lose digits."""
    form = ".2f" if all(round(value, 2) == value for value in column if isinstance(value, float)) else ".4g"
    return [
        "-" if value is None else format(value, form if isinstance(value, float) else "") for value in column
    ]
