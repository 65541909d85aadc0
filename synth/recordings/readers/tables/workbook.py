"""One sheet of an Excel or OpenDocument workbook as a grid."""

import dataclasses

from golden.spec import RequestError
from synth.recordings.contents import Contents, Kind, Source
from synth.recordings.options import ReadOptions
from synth.recordings.readers.tables import columns
from synth.recordings.readers.tables.grid import Grid

Sheet = list[list[str]]


def read(source: Source, options: ReadOptions) -> Contents:
    """Each column also answers to its sheet's name, alone or as in ``Sheet2:1`` and ``Sheet2:x``."""
    sheets = _sheets(source)
    name = _choose(source, sheets)
    contents = columns.read(Grid.of(source.path, sheets[name]), Kind.WORKBOOK, options)
    named = []
    for number, column in enumerate(contents.columns, 1):
        in_sheet = [f"{name}:{each}" for each in (number, *column.names)]
        alone = [name] if column.is_numeric and len(sheets) > 1 else []
        named.append(dataclasses.replace(column, names=(*column.names, *in_sheet, *alone)))
    note = f"{source.path}: --{source.role} is read from the sheet {name!r}"
    return dataclasses.replace(contents, columns=named, notes=contents.notes + (note,) * (len(sheets) > 1))


def _sheets(source: Source) -> dict[str, Sheet]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with CalamineWorkbook.from_path(source.path) as book:
            sheets = {
                name: book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names
            }
            values = {name: s.to_python(skip_empty_area=False) for name, s in sheets.items() if s.height}
    except (CalamineError, OSError) as error:
        raise RequestError(f"cannot read {source.path} as a workbook: {error}") from None
    if not values:
        raise RequestError(f"{source.path} holds no numbers")
    return {name: [[_text(value) for value in row] for row in rows] for name, rows in values.items()}


def _text(value: object) -> str:
    return repr(value).removesuffix(".0") if isinstance(value, float) else str(value).strip()


def _choose(source: Source, sheets: dict[str, Sheet]) -> str:
    """Return the sheet that the user names, or else the only one of any length."""
    wanted = (source.selector or source.role).partition(":")[0].casefold()
    for name in sheets:
        if name.casefold() == wanted and not wanted.isdecimal():
            return name
    cells = {name: sum(bool(cell) for row in sheet for cell in row) for name, sheet in sheets.items()}
    # Notes and settings take far fewer cells than a signal does.
    long = [name for name, count in cells.items() if 10 * count > max(cells.values())]
    if len(long) > 1:
        raise RequestError(
            f"{source.path} has the sheets {', '.join(long)}: choose one, "
            f"as in --{source.role} {source.path.name}:{long[0]}:1"
        )
    return max(cells, key=cells.__getitem__)
