import pytest

from golden.spec import RequestError
from synth.recordings import tables

X, D = [0.5, -0.0125, 0.25, 0.003], [-0.125, 0.75, 0.0, 0.0625]


def table(row, header="", above="", end="\n", comma=False):
    rows = [row.format(n=n, x=x, d=d) for n, (x, d) in enumerate(zip(X, D, strict=True))]
    rows = [text.replace(".", ",") for text in rows] if comma else rows
    return above + end.join([header, *rows] if header else rows) + end


def read(tmp_path, text, selector=None, role="x"):
    path = tmp_path / "mesure d'écho.csv"
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return list(tables.read_column(path, selector, role))


NAMED = {
    "commas": table("{x},{d}", "x,d"),
    "commas and spaces": table("{x}, {d}", "x, d"),
    "semicolons": table("{x};{d}", "x;d"),
    "tabs": table("{x}\t{d}", "x\td"),
    "aligned": table("  {x:10.5f}  {d:12.4e}", "   x     d"),
    "decimal commas": table("{x};{d}", "x;d", comma=True),
    "decimal commas and tabs": table("{x}\t{d}", "x\td", comma=True),
    "decimal commas and spaces": table("{x} {d}", "x d", comma=True),
    "quoted decimal commas": table('"{x}"|"{d}"', "x|d", comma=True).replace("|", ","),
    "byte-order mark": table("{x},{d}", "\ufeffx,d"),
    "CRLF": table("{x},{d}", "x,d", end="\r\n"),
    "CR": table("{x},{d}", "x,d", end="\r"),
    "title": table("{x},{d}", "x,d", "Run 2, 8000 Hz\n\n"),
    "padded title": table("{x};{d}", "x;d", "Echo test;\n;\n"),
    "separator hint": table("{x};{d}", "x;d", "sep=;\n"),
    "scope preamble": table("{x},{d}", "x,d", "Model,TDS2024\nSample Interval,0.000125\nPoints,4\n\n"),
    "units row": table("{x},{d}", "x,d\nV,V"),
    "empty rows": table("{x},{d}", "x,d", "\n", end="\n,\n\n"),
    "trailing delimiter": table("{x},{d},", "x,d,"),
    "commented header": table("{x} {d}", "# x d"),
    "capitals": table("{x},{d}", "X,D"),
    "index column": table("{n},{x},{d}", ",x,d"),
    "time stamps": table("2024-05-01 12:00:0{n},{x},{d}", "time,x,d"),
    "Windows-1252": table("{n};{x};{d}", "t (µs);x;d", comma=True).encode("cp1252"),
    "typeset minus": table("{x},{d}", "x,d").replace("-", "\u2212"),
}


@pytest.mark.parametrize("form", NAMED)
def test_a_table_as_saved_gives_the_clean_numbers(tmp_path, form):
    assert read(tmp_path, NAMED[form], "x") == X
    assert read(tmp_path, NAMED[form], role="d") == D


@pytest.mark.parametrize(
    "text",
    [table("{x}"), table("{x}", comma=True), table("{x}", "volts", comma=True), ",".join(map(str, X))],
)
def test_one_signal_needs_no_column(tmp_path, text):
    assert read(tmp_path, text) == X


@pytest.mark.parametrize("text", [table("{x},{d}"), table("{x} {d}"), table("{x};{d}", comma=True)])
def test_columns_count_from_one(tmp_path, text):
    assert (read(tmp_path, text, "1"), read(tmp_path, text, "2")) == (X, D)


@pytest.mark.parametrize(
    ("text", "selector", "message"),
    [
        ("x,d\n1.5,2\n,3\n4,5\n", "x", "line 3, column 1: the cell is empty"),
        ('0.5\n""\n0.25\n', None, "line 2, column 1: the cell is empty"),
        ("x,d\n1.5,2\n2,NaN\n", "d", "line 3, column 2: 'NaN' is not a finite number"),
        ("0.5\n#N/A\n0.25\n", None, "line 2, column 1: '#N/A'"),
        ("0.5\n1e999\n", None, "line 2, column 1: '1e999' is not a finite number"),
        ("a,b\n0.5,2\n0.5\n0.5,3\n", "a", "line 3: 1 cells where the other rows have 2"),
        ("a,b\n0.5,2\n1.5,3\nmean,2.5\n", "b", "line 4.*mixes text and numbers"),
        ("a,b\n0.5,2\n", None, r"ambiguous: choose from 1 \(a\), 2 \(b\)"),
        ("a,a\n0.5,2\n", "a", "2 columns named 'a'"),
        ("a,b\n0.5,2\n", "3", "no column or channel '3'"),
        ("12,5\n13,7\n", None, "decimal comma, or two columns"),
        ("a;b\n1.280;5\n640;6\n", "a", "decimals or thousands"),
        ("a;b\n0,5;1\n0,25;2\n0.125;3\n", "a", "line 4, column 1.*decimal mark"),
        ("x,d\n", "x", "holds no numbers"),
        ("", None, "holds no numbers"),
        ("x\n0.5\n".encode("utf-16"), None, "UTF-16 text as CSV in UTF-8"),
    ],
)
def test_a_bad_table_gets_the_cause_and_the_place(tmp_path, text, selector, message):
    with pytest.raises(RequestError, match=message):
        read(tmp_path, text, selector)


def test_decimal_commas_are_found_after_a_long_silence(tmp_path):
    assert read(tmp_path, "0\n" * 3000 + "0,25\n-0,5\n" * 100)[-2:] == [0.25, -0.5]


def test_a_gap_in_a_lone_column_is_pointed_out(tmp_path, capsys):
    assert read(tmp_path, "0.5\n\n0.25\n\n") == [0.5, 0.25]
    assert "line 2" in capsys.readouterr().err
    assert read(tmp_path, "\n0.5\n0.25\n") == [0.5, 0.25]
    assert "line 1" in capsys.readouterr().err


def test_a_table_over_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(tables.MAX_BYTES + 1)
    with pytest.raises(RequestError, match="limit of 2 GB"):
        tables.read_column(tmp_path / "huge.csv", None, "x")
