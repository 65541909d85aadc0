"""The ``report`` command: sweep, then write the tables, the plot and the page."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

from synth.cli.request import Request
from synth.support.output import Content, check_destination, json_text, publish
from synth.support.progress import note, step
from synth.sweep import points, tables
from synth.sweep.experiments import EXPERIMENTS, write_experiments
from synth.sweep.plot import quality_against_cost
from synth.sweep.sweep import TIMEOUT, Row, sweep

_RUNNING = ("jobs", "timeout", "scheduler", "out")
_FILES = tuple(f"comparison.{suffix}" for suffix in ("md", "csv", "json", "html", "png"))

_INDEX = """\
# Reports

`python -m synth report` writes this folder. Do not edit it.

- [comparison.md](comparison.md): every algorithm's size, speed and quality, side by side. The same figures
  are in `comparison.csv`, `comparison.json` and `comparison.html`, whose tables sort.
- [experiments.md](experiments.md): the theory against the float and the bit-exact models.
"""


def run(request: Request) -> int:
    """Return 0 if any point has a result. Those that have none are rows of the report."""
    given = request.given
    swept = {name: value for name, value in given.items() if name not in _RUNNING}
    chosen = points.expand(swept) if swept else points.standard()
    check_destination(request.out, _FILES if swept else _standard_files(), inputs=request.inputs)
    with step(f"Sweeping {len(chosen)} points"):
        limits = {"jobs": given.get("jobs"), "timeout": given.get("timeout", TIMEOUT)}
        rows = sweep(chosen, scheduler=given.get("scheduler"), **limits)
    files = comparison(rows)
    with tempfile.TemporaryDirectory() as scratch:
        if not swept:
            write_experiments(Path(scratch))
            made = sorted(path for path in Path(scratch).rglob("*") if path.is_file())
            files |= {path.relative_to(scratch).as_posix(): path for path in made} | {"README.md": _INDEX}
        # Only the full report knows which earlier files are stale; a sweep leaves the experiments alone.
        publish(request.out, files, inputs=request.inputs, command="" if swept else "report")

    for table in tables.tables_of([tables.record_of(row) for row in rows]):
        print(table.title, tables.as_text(table), "", sep="\n")
    print(f"Wrote {request.out}: open comparison.html")
    if all(row["status"] != "ok" for row in rows):
        note("error: no point has a result")
        return 1
    return 0


def _standard_files() -> list[str]:
    plots = (f"experiment-{name}.png" for name in EXPERIMENTS)
    return [*_FILES, "README.md", "experiments.md", "experiments.json", *plots]


def comparison(rows: Sequence[Row]) -> dict[str, Content]:
    records = [tables.record_of(row) for row in rows]
    paragraphs, laid_out = tables.introduction(rows), tables.tables_of(records)
    plot = quality_against_cost(records)
    return {
        "comparison.md": tables.as_markdown(paragraphs, laid_out, "comparison.png"),
        "comparison.csv": tables.as_csv(records),
        "comparison.json": json_text({"points": [r | row for r, row in zip(records, rows, strict=True)]}),
        "comparison.html": tables.as_html(paragraphs, laid_out, plot),
        "comparison.png": plot,
    }
