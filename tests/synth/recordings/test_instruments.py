"""Instruments' exports: those that the test writes, and then the public ones of the same names."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from golden.spec import RequestError
from synth.recordings.signals import read_recording
from tests.synth.recordings import instruments
from tests.synth.recordings.support import read_column


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder, truth = tmp_path_factory.mktemp("instruments"), instruments.make_truth()
    instruments.write_all(folder, truth)
    return folder, truth


@pytest.fixture(scope="module")
def public(shared_data):
    folder = shared_data / "instruments"
    return folder, np.genfromtxt(folder / "truth.csv", delimiter=",", names=True)


@pytest.fixture(params=["made", "public"])
def truth(request, monkeypatch):
    """The true samples of the files in the current folder."""
    folder, truth = request.getfixturevalue(request.param)
    monkeypatch.chdir(folder)
    return truth


@pytest.mark.parametrize(
    ("source", "column"),
    [
        ("ila_binary.csv", "x_code"),
        ("ila_binary.csv:d[15:0]", "d_code"),
        ("ila_unsigned.csv:4", "x_code"),
        ("ila_hex.csv:d", "d_code"),
        ("readmemb.mem", "x_code"),
        ("readmemh.hex", "x_code"),
        ("v.coe", "x_code"),
        ("one_row.csv", "x"),
        ("one_row.csv:1", "x"),
        ("two_rows.csv:1", "x"),
        ("two_rows.csv:2", "d"),
        ("pandas0.csv:0", "x"),
        ("pandas0.csv:2", "d"),
        ("physionet.csv:MLII", "x"),
        ("labview.lvm:ai0", "x"),
        ("labview.lvm:3", "d"),
        ("excel_unicode.txt:d", "d"),
        ("cp1252.csv:x in µV", "x"),
    ],
)
def test_an_export_gives_its_samples(truth, source, column):
    assert_array_equal(read_column(source), truth[column])


def test_codes_padded_with_zeros_are_two_columns(truth):
    for role in "xd":
        assert_array_equal(read_column("ints_zeropad_hdr.csv", role), truth[f"{role}_code"] // 16 + 512)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("octave.txt", "several of Octave's variables"),
        ("pandas0.csv:1", "another column is headed 1"),
        ("real_scope_channels.csv:1", "ambiguous.*:heading=1.*:column=1"),
        ("zero_size.wav:1", "the header of zero_size.wav says that it holds no samples"),
    ],
)
def test_an_ambiguous_or_damaged_export_gets_its_cause(truth, source, message):
    with pytest.raises(RequestError, match=message):
        read_column(source)


@pytest.mark.parametrize(
    ("x", "d", "remark"),
    [
        ("pico_mixed.csv:2", "pico_mixed.csv:3", "pico_mixed.csv:2 is in V and pico_mixed.csv:3 is in mV"),
        ("trunc.wav:1", "trunc.wav:2", "trunc.wav is cut short: its 300 samples are 50% of"),
        ("ila_unsigned.csv", "ila_unsigned.csv", "column 4: the codes wrap at 16 bits"),
        ("pandas0.csv:0", "pandas0.csv:2", "line 1 is read as headings"),
    ],
)
def test_a_doubt_is_noted_once(truth, capsys, x, d, remark):
    read_recording(x, d)
    assert capsys.readouterr().err.count(remark) == 1


@pytest.mark.parametrize(
    ("source", "index"),
    [
        ("real_scope_headings.csv:CH1", 0),
        ("real_scope_headings.csv:CH2", 1),
        ("real_scope_channels.csv:heading=1", 1),
        ("real_scope_channels.csv:column=1", 0),
    ],
)
def test_an_oscilloscopes_channels_have_their_names(truth, source, index):
    expected = np.loadtxt(source.partition(":")[0], delimiter=",", skiprows=2, usecols=index)
    assert_allclose(read_column(source), expected, rtol=0)


def test_a_probe_is_as_wide_as_its_heading_says(made):
    folder, truth = made
    assert_array_equal(read_column(folder / "ila_18_bits.csv"), truth["x_code"])


def test_a_real_analysers_hex_is_signed_at_18_bits(public):
    codes = read_column(public[0] / "real_ila_hex.csv", "5")
    assert (len(codes), codes[0], codes[-1]) == (1024, 0x26808 - 2**18, 0x3FF84 - 2**18)
