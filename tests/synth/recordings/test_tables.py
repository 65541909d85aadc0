import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from golden.spec import RequestError
from synth.recordings.readers.decoding import MAX_BYTES
from tests.synth.recordings.support import read_column

X, D = [0.5, -0.0125, 0.25, 0.003], [-0.125, 0.75, 0.0, 0.0625]


def table(row, header="", above="", end="\n", comma=False):
    rows = [row.format(n=n, x=x, d=d) for n, (x, d) in enumerate(zip(X, D, strict=True))]
    rows = [text.replace(".", ",") for text in rows] if comma else rows
    return above + end.join([header, *rows] if header else rows) + end


def read(tmp_path, text, selector=None, role="x", **options):
    path = tmp_path / "mesure d'écho.csv"
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_column(path, selector, role, **options)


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
    "UTF-16": table("{x}\t{d}", "x\td", end="\r\n").encode("utf-16"),
    "UTF-16 with no mark": table("{x},{d}", "x,d").encode("utf-16-le"),
    "units in the headings": table("{x},{d}", "x (V),d [V]"),
    "title with commas": table("{x} {d}", "x d", "Run 2, left, again\n", comma=True),
    "blanks around commas": table("{x} , {d}", "x , d"),
    "end-of-file mark": table("{x},{d}", "x,d", "Saved by a program of the last century\n" * 3) + "\x1a",
    "dates in words": table("{n} Mar 2024 10:00:00,{x},{d},a b", "date,x,d,remark"),
    "stray NUL": table("{x};{d};a,\0b", "x;d;remark", "Saved by a program of the last century\n" * 30),
    "quoted remarks": table('{x} {d} "a, b"', "x d remark"),
    "commas and tabs": table('"{x}"|\t"{d}"', "x|\td", comma=True).replace("|", ","),
    "labelled rows": "x," + ",".join(map(str, X)) + "\nd," + ",".join(map(str, D)),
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
        ("t,a\n10:00,0.5\n10:01,1.5\nTotal,2\n", "a", "line 4.*mixes text and numbers"),
        ("x,d\n,0.5\n,0.25\n", None, "line 2, column 1: the cell is empty"),
        (bytes(range(256)), None, "not text.*--raw"),
        ("x\n0067\nff94\n020c\n0056\n", None, "line 3.*--radix hex"),
        ("x,d\nabout 0.5,0.25\n0.5,3\n1.5,3\n", "d", "line 2.*mixes text and numbers"),
        ("0,1\n103,52\n-108,-75\n", "2", "headings or a sample"),
        ("0518,0515\n0505,0507\n", None, "2 columns"),
        ("1518,0515\n1505,0507\n", None, "decimal comma, or two columns"),
        ("0.5,0.25,0.5,1\n0.5,,0.5,1\n", "2", "row 2 of the data, cell 2: the cell is empty"),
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
        file.truncate(MAX_BYTES + 1)
    with pytest.raises(RequestError, match="limit of 2 GB"):
        read_column(tmp_path / "huge.csv")


@pytest.mark.parametrize(
    ("text", "selector", "options", "values"),
    [
        ("12,5\n13,7\n", None, {"decimal": "comma"}, [12.5, 13.7]),
        ("12,5\n13,7\n", "2", {"delimiter": "comma"}, [5, 7]),
        ("a;b\n1.280;5\n640;6\n", "a", {"decimal": "comma"}, [1280, 640]),
        ("a;b\n1.280;5\n640;6\n", "a", {"decimal": "point"}, [1.28, 640]),
        ("1 280,5\n2 640,5\n", None, {"delimiter": "semicolon"}, [1280.5, 2640.5]),
        ("0,1\n103,52\n-108,-75\n", "2", {"header_lines": 1}, [52, -75]),
        ("0,1\n103,52\n-108,-75\n", "2", {"header_lines": 0}, [1, 52, -75]),
        ("8000\n2\n0.5\n0.25\n", None, {"header_lines": 2}, [0.5, 0.25]),
        ("note\n" * 1500 + "x\n0.5\n", "x", {"header_lines": 1501}, [0.5]),
        ("x,d\n0067,0034\nff94,ffb5\n", "d", {"radix": "hex"}, [52, -75]),
        ("d\nffb5\n0034\n", None, {"radix": "hex"}, [-75, 52]),
        ("103\n3988\n", None, {"code_width": 12}, [103, -108]),
    ],
    ids=lambda value: str(value)[:30],
)
def test_an_option_settles_what_is_ambiguous(tmp_path, text, selector, options, values):
    assert read(tmp_path, text, selector, **options) == values


def test_a_first_row_of_0_and_1_is_a_sample_if_it_starts_an_axis(tmp_path):
    assert read(tmp_path, "0,1\n0.001,0.5\n0.002,-0.5\n0.003,-1\n", "2") == [1, 0.5, -0.5, -1]


def test_a_preamble_over_time_stamps_is_no_sample(tmp_path):
    assert read(tmp_path, table("12:00:0{n},{x}", "time,x", "Points,4\n\n")) == X


def test_commas_under_one_heading_may_separate_thousands(tmp_path):
    assert read(tmp_path, "x\n18,088.75\n16,520.5\n", "1") == [18088.75, 16520.5]


def test_numbers_in_a_preamble_do_not_name_columns(tmp_path):
    assert read(tmp_path, table("{x},{d}", "x,d\nV,V", "Channel,1\n"), "1") == X


@settings(max_examples=150)
@given(
    codes=st.lists(st.tuples(*[st.integers(-(10**7), 10**7)] * 2), min_size=3, max_size=12),
    style=st.sampled_from(["{:.2f}", "{:.4f}", "{:.8e}", "{:,.2f}"]),
    delimiter=st.sampled_from([",", ", ", ";", "\t", "|", " ", "   "]),
    comma=st.booleans(),
    above=st.sampled_from(["", "Run 7\n", "# made 2024-05-01, 12:00\n", "Rate: 8000 Hz\n\n"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
)
def test_any_mix_of_conventions_gives_the_same_numbers(
    tmp_path, codes, style, delimiter, comma, above, encoding
):
    def cell(code):
        text = style.format(code / 100).translate(str.maketrans(".,", ",.") if comma else {})
        return f'"{text}"' if "," in text and "," in delimiter else text

    lines = [delimiter.join(row) for row in [("µ", "d"), *(map(cell, row) for row in codes)]]
    text = (above + "\n".join(lines)).encode(encoding)
    assert read(tmp_path, text, "µ") == [x / 100 for x, _ in codes]
    assert read(tmp_path, text, "d") == [d / 100 for _, d in codes]


def test_a_lone_column_with_the_other_signals_name_is_pointed_out(tmp_path, capsys):
    assert read(tmp_path, table("{d}", "d")) == D
    assert "--x is read from the only signal" in capsys.readouterr().err


def test_a_logic_analysers_radix_row_counts_under_a_title_too(tmp_path):
    assert read(tmp_path, "Run 2\nn,x[7:0]\nRadix - UNSIGNED,HEX\n0,10\n1,90\n") == [16, -112]
