"""A point's result as one flat row, and the rows sorted into tables."""

from collections.abc import Sequence
from dataclasses import dataclass

from synth.flow.targets import TARGETS
from synth.sizing.cost import cost
from synth.sweep.points import AXES
from synth.sweep.results import Result, Status


@dataclass(frozen=True, kw_only=True)
class Row:
    """The columns of ``comparison.csv``. ``settings`` lists the options that have none of their own."""

    target: str
    algorithm: str
    settings: str | None
    taps: int
    lanes: int
    data_width: int | None
    weight_width: int | None
    coefficient_width: int | None
    lut: int | None
    ff: int | None
    dsp: int | None
    ram: int | None
    cost: int | None
    fmax_mhz: float | None
    cycles_per_sample: int | None
    msps: float | None
    misalignment_db: float | None
    convergence_samples: int | None
    coloured_convergence_samples: int | None
    status: Status
    message: str | None


@dataclass(frozen=True)
class Column:
    """``key`` is a field of ``Row``. ``form`` is a number's format; a column without one holds text."""

    key: str
    heading: str
    form: str = ""

    @property
    def numeric(self) -> bool:
        return bool(self.form)

    def text(self, row: Row) -> str:
        value = getattr(row, self.key)
        return "" if value is None else format(value, self.form)


@dataclass(frozen=True)
class Table:
    title: str
    columns: Sequence[Column]
    rows: Sequence[Row]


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
_FAILURES = (Column("target", "target"), *_SETTINGS, Column("status", "status"), Column("message", "why"))


def row_of(result: Result) -> Row:
    point, model, hardware = result.options, result.model, result.hardware
    spec = model.spec if model else point
    resources = hardware.resources if hardware else {}
    fmax_mhz = hardware.fmax_mhz if hardware else None
    msps = round(spec.get("block", 1) * fmax_mhz / model.cycles_per_sample, 6) if model and fmax_mhz else None
    others = {name: value for name, value in point.items() if name not in (*AXES, "scenario")}
    return Row(
        target=point["target"],
        algorithm=point["algorithm"],
        settings=", ".join(f"{name} {value}" for name, value in others.items()) or None,
        taps=point["taps"],
        lanes=point["lanes"],
        data_width=spec.get("data_width"),
        weight_width=spec.get("weight_width"),
        coefficient_width=spec.get("coefficient_width"),
        lut=resources.get("lut"),
        ff=resources.get("ff"),
        dsp=resources.get("dsp"),
        ram=resources.get("ram"),
        cost=round(cost(resources, TARGETS[point["target"]])) if resources else None,
        fmax_mhz=fmax_mhz,
        cycles_per_sample=model.cycles_per_sample if model else None,
        msps=msps,
        misalignment_db=model.misalignment_db if model else None,
        convergence_samples=model.convergence_samples if model else None,
        coloured_convergence_samples=model.coloured_convergence_samples if model else None,
        status=result.status,
        message=result.message,
    )


def tables_of(rows: Sequence[Row]) -> list[Table]:
    """Return a table for each target, and one of the points that have no result."""
    finished = [row for row in rows if row.status == "ok"]
    tables = [
        _table(TARGETS[target].title, _SETTINGS + _RESULTS, [row for row in finished if row.target == target])
        for target in dict.fromkeys(row.target for row in finished)
    ]
    if failed := [row for row in rows if row.status != "ok"]:
        tables.append(_table("Points without a result", _FAILURES, failed))
    return tables


def _table(title: str, columns: Sequence[Column], rows: Sequence[Row]) -> Table:
    """Leave out the columns that would be empty."""
    return Table(title, [column for column in columns if any(map(column.text, rows))], rows)
