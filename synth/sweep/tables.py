"""A sweep's rows as flat records, and those as Markdown, CSV and HTML tables."""

import base64
import csv
import io
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import resources
from typing import Any

import jinja2

from golden.scenarios import DEFAULT_SCENARIO, SCENARIOS
from synth.flow.targets import TARGETS
from synth.sizing.cost import cost
from synth.support.markdown import table as markdown_table
from synth.sweep.points import AXES
from synth.sweep.quality import COLOURED_SCENARIO, RUNS
from synth.sweep.sweep import Row

Record = dict[str, Any]
TITLE = "Adaptive FIR cores: quality against cost"


@dataclass(frozen=True)
class Column:
    """``form`` is a number's format; a column without one holds text."""

    key: str
    heading: str
    form: str = ""

    @property
    def numeric(self) -> bool:
        return bool(self.form)

    def text(self, record: Record) -> str:
        return "" if record[self.key] is None else format(record[self.key], self.form)


@dataclass(frozen=True)
class Table:
    title: str
    columns: Sequence[Column]
    records: Sequence[Record]


_SETTINGS = (
    Column("algorithm", "algorithm"),
    Column("settings", "settings"),
    Column("taps", "taps", "d"),
    Column("lanes", "lanes", "d"),
    Column("data_width", "data bits", "d"),
    Column("weight_width", "weight bits", "d"),
    Column("coefficient_width", "coeff. bits", "d"),
)
_RESULTS = (
    Column("lut", "LUT", "d"),
    Column("ff", "FF", "d"),
    Column("dsp", "DSP", "d"),
    Column("ram", "RAM", "d"),
    Column("cost", "cost", "d"),
    Column("fmax_mhz", "Fmax MHz", ".1f"),
    Column("cycles_per_sample", "clocks a sample", "d"),
    Column("msps", "MS/s", ".3f"),
    Column("misalignment_db", "misalignment dB", ".1f"),
    Column("convergence_samples", "samples to converge", "d"),
    Column("coloured_convergence_samples", "on coloured input", "d"),
)
_TARGET, _OUTCOME = Column("target", "target"), (Column("status", "status"), Column("message", "why"))
_ALL = (_TARGET, *_SETTINGS, *_RESULTS, *_OUTCOME)


def record_of(row: Row) -> Record:
    """Return one row with a value, or None, for every column."""
    options, used = row["options"], row.get("resources")
    held = {name: value for name, value in options.items() if name not in (*AXES, "scenario")}
    known = options | row.get("spec", {}) | (used or {}) | row
    known["settings"] = ", ".join(f"{name} {value}" for name, value in held.items()) or None
    if used:
        known["cost"] = round(cost(used, TARGETS[options["target"]]))
    if row.get("fmax_mhz"):
        known["msps"] = round(row["fmax_mhz"] / row["cycles_per_sample"], 6)
    return {column.key: known.get(column.key) for column in _ALL}


def introduction(rows: Sequence[Row]) -> list[str]:
    """Return the paragraphs that say how the figures were measured."""
    scenario = SCENARIOS[rows[0]["options"].get("scenario", DEFAULT_SCENARIO)]
    tools = sorted({f"{tool} {version}" for row in rows for tool, version in row.get("tools", {}).items()})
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


def tables_of(records: Sequence[Record]) -> list[Table]:
    """Return a table for each target, and one of the points that have no result."""
    finished = [record for record in records if record["status"] == "ok"]
    groups: dict[str, tuple[Sequence[Column], list[Record]]] = {
        TARGETS[target].title: ((*_SETTINGS, *_RESULTS), [r for r in finished if r["target"] == target])
        for target in dict.fromkeys(record["target"] for record in finished)
    }
    groups["Points without a result"] = (_TARGET, *_SETTINGS, *_OUTCOME), [r for r in records if r["message"]]
    return [
        Table(title, [column for column in columns if any(map(column.text, members))], members)
        for title, (columns, members) in groups.items()
        if members
    ]


def as_text(table: Table) -> str:
    cells = [[column.text(record) for column in table.columns] for record in table.records]
    return markdown_table([column.heading for column in table.columns], cells)


def as_markdown(paragraphs: Sequence[str], tables: Sequence[Table], plot_name: str) -> str:
    sections = [f"## {table.title}\n\n{as_text(table)}" for table in tables]
    return "\n\n".join([f"# {TITLE}", *paragraphs, f"![Quality against cost]({plot_name})", *sections]) + "\n"


def as_csv(records: Sequence[Record]) -> str:
    text = io.StringIO()
    writer = csv.DictWriter(text, [column.key for column in _ALL], lineterminator="\n")
    writer.writeheader()
    writer.writerows(records)
    return text.getvalue()


def as_html(paragraphs: Sequence[str], tables: Sequence[Table], plot: bytes) -> str:
    source = resources.files(__package__).joinpath("page.html.jinja").read_text(encoding="utf-8")
    page = jinja2.Template(source, autoescape=True, trim_blocks=True, keep_trailing_newline=True)
    return page.render(
        title=TITLE, introduction=paragraphs, tables=tables, plot=base64.b64encode(plot).decode()
    )
