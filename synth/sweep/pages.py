"""The files of a comparison: the same rows as Markdown, CSV, JSON and HTML."""

import base64
import csv
import io
from collections.abc import Sequence
from dataclasses import asdict, fields
from importlib import resources

import jinja2

from golden.scenarios import DEFAULT_SCENARIO, SCENARIOS
from synth.support import markdown
from synth.support.output import Content, json_text
from synth.sweep.plot import quality_against_cost
from synth.sweep.quality import COLOURED_SCENARIO, RUNS
from synth.sweep.results import Result
from synth.sweep.rows import Row, Table, row_of, tables_of

TITLE = "Adaptive FIR cores: quality against cost"
FILE_NAMES = tuple(f"comparison.{suffix}" for suffix in ("md", "csv", "json", "html", "png"))


def comparison_files(results: Sequence[Result]) -> dict[str, Content]:
    rows = [row_of(result) for result in results]
    paragraphs, tables, plot = _introduction(results), tables_of(rows), quality_against_cost(rows)
    points = [asdict(row) | result.to_json() for row, result in zip(rows, results, strict=True)]
    return {
        "comparison.md": _as_markdown(paragraphs, tables, "comparison.png"),
        "comparison.csv": _as_csv(rows),
        "comparison.json": json_text({"points": points}),
        "comparison.html": _as_html(paragraphs, tables, plot),
        "comparison.png": plot,
    }


def as_text(table: Table) -> str:
    cells = [[column.text(row) for column in table.columns] for row in table.rows]
    return markdown.table([column.heading for column in table.columns], cells)


def _introduction(results: Sequence[Result]) -> list[str]:
    """Return the paragraphs that say how the figures were measured."""
    scenario = SCENARIOS[results[0].options.get("scenario", DEFAULT_SCENARIO)]
    models = [result.model for result in results if result.model]
    tools = sorted({f"{tool} {version}" for model in models for tool, version in model.tools.items()})
    return [
        f"Quality is that of the bit-exact model, averaged over {RUNS} runs of {scenario.description}, with "
        f"input of rms {scenario.input_rms:g} and noise of rms {scenario.noise_rms:g}. Tuning and widths "
        "that the settings do not name are the defaults. Misalignment is the final squared distance between "
        "the weights and the plant. A filter has converged once it is within 3 dB of that. The last column "
        f"counts the samples in which the same core brings its misalignment down by 20 dB on "
        f"{SCENARIOS[COLOURED_SCENARIO].description}. An empty cell means that it never did. "
        "A clipped algorithm with a threshold of 0 is its sign-data form.",
        "Cost is in LUTs, with each DSP and RAM block counted as the LUTs that make up the same share of the "
        "chip. Fmax is after place and route with one seed, and includes the multipliers. No vendor tool or "
        f"board was used. Tools: {', '.join(tools) or 'none ran'}.",
    ]


def _as_markdown(paragraphs: Sequence[str], tables: Sequence[Table], plot_name: str) -> str:
    sections = [f"## {table.title}\n\n{as_text(table)}" for table in tables]
    return "\n\n".join([f"# {TITLE}", *paragraphs, f"![Quality against cost]({plot_name})", *sections]) + "\n"


def _as_csv(rows: Sequence[Row]) -> str:
    text = io.StringIO()
    writer = csv.DictWriter(text, [field.name for field in fields(Row)], lineterminator="\n")
    writer.writeheader()
    writer.writerows(map(asdict, rows))
    return text.getvalue()


def _as_html(paragraphs: Sequence[str], tables: Sequence[Table], plot: bytes) -> str:
    source = resources.files(__package__).joinpath("page.html.jinja").read_text(encoding="utf-8")
    page = jinja2.Template(source, autoescape=True, trim_blocks=True, keep_trailing_newline=True)
    return page.render(
        title=TITLE, introduction=paragraphs, tables=tables, plot=base64.b64encode(plot).decode()
    )
