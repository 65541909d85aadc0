"""``python -m synth report``: sweep, then write the tables, the plot and the page."""

from synth.request.options import Options
from synth.support.output import check_destination, publish
from synth.support.progress import note, step
from synth.sweep import experiments, pages, points
from synth.sweep.rows import row_of, tables_of
from synth.sweep.sweep import sweep

_INDEX = """\
# Reports

`python -m synth report` writes this folder. Do not edit it.

- [comparison.md](comparison.md): every algorithm's size, speed and quality, side by side. The same figures
  are in `comparison.csv`, `comparison.json` and `comparison.html`, whose tables sort.
- [experiments.md](experiments.md): the theory against the float and the bit-exact models.
"""


def run(options: Options) -> int:
    """Return 0 if any point has a result. Those that have none are rows of the report."""
    is_full_report = not options.sweep
    chosen = points.standard() if is_full_report else points.expand(options.sweep)
    others = ["README.md", *experiments.FILE_NAMES] if is_full_report else []
    check_destination(options.out, [*pages.FILE_NAMES, *others], inputs=options.inputs)

    with step(f"Sweeping {len(chosen)} points"):
        results = sweep(
            chosen, jobs=options.run.jobs, timeout=options.run.timeout, scheduler=options.run.scheduler
        )
    files = pages.comparison_files(results)
    if is_full_report:
        files |= {**experiments.experiment_files(), "README.md": _INDEX}
    # Only the full report knows which earlier files are stale; a sweep leaves the experiments alone.
    publish(options.out, files, inputs=options.inputs, command="report" if is_full_report else "")

    for table in tables_of([row_of(result) for result in results]):
        print(table.title, pages.as_text(table), "", sep="\n")
    print(f"Wrote {options.out}: open comparison.html")
    if all(result.status != "ok" for result in results):
        note("error: no point has a result")
        return 1
    return 0
