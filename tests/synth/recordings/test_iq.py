import json
from pathlib import Path

import numpy as np
import pytest
import sigmf
import soundfile
from numpy.testing import assert_array_equal
from scipy.io import loadmat, savemat

from golden.spec import RequestError
from synth.recordings import results
from synth.recordings.signals import files_of, read_recording


@pytest.fixture
def iq(echo):
    return echo[0][:300] + 1j * echo[1][:300]


def parts(iq):
    return np.column_stack([iq.real, iq.imag])


def codes(iq):
    return (parts(iq) * 2**15).astype("<i2")


def write_sigmf(path, data, datatype):
    data.tofile(Path(path).with_suffix(".sigmf-data"))
    fields = {"core:datatype": datatype, "core:sample_rate": 2.5e6, "core:version": "1.0.0"}
    Path(path).write_text(json.dumps({"global": fields, "captures": [], "annotations": []}))


def from_parts(pairs):
    return np.reshape(pairs, (-1, 2)) @ [1, 1j]


# The source, how it is written, the results' files, and how another program would read the last of them.
KINDS = {
    "npy": ("a.npy", np.save, ["e.npy"], np.load),
    "npz": ("a.npz", lambda p, iq: np.savez(p, rx=iq), ["e.npz"], lambda p: np.load(p)["e"]),
    "mat": ("a.mat", lambda p, iq: savemat(p, {"rx": iq}), ["e.mat"], lambda p: loadmat(p)["e"][:, 0]),
    "columns": (
        "a.csv:I+Q",
        lambda p, iq: np.savetxt(p, parts(iq), delimiter=",", header="I,Q"),
        ["e.csv"],
        lambda p: from_parts(np.loadtxt(p, delimiter=",")),
    ),
    "channels": (
        "a.wav:1+2",
        lambda p, iq: soundfile.write(p, codes(iq), 48000),
        ["e.wav"],
        lambda p: from_parts(soundfile.read(p)[0]),
    ),
    "cf32": ("a.cf32", lambda p, iq: iq.astype("<c8").tofile(p), ["e.cf32"], lambda p: np.fromfile(p, "<c8")),
    "ci16": (
        "a.ci16",
        lambda p, iq: codes(iq).tofile(p),
        ["e.ci16"],
        lambda p: from_parts(np.fromfile(p, "<i2")) / 2**15,
    ),
    "sigmf cf32": (
        "a.sigmf-meta",
        lambda p, iq: write_sigmf(p, iq.astype("<c8"), "cf32_le"),
        ["e.sigmf-data", "e.sigmf-meta"],
        lambda p: sigmf.fromfile(p).read_samples(),
    ),
    "sigmf ci16": (
        "a.sigmf-meta",
        lambda p, iq: write_sigmf(p, codes(iq), "ci16_le"),
        ["e.sigmf-data", "e.sigmf-meta"],
        lambda p: sigmf.fromfile(p).read_samples(),
    ),
}


@pytest.mark.parametrize("kind", KINDS)
def test_iq_is_read_and_comes_back_in_the_same_kind(iq, kind, tmp_path):
    source, write, names, read_back = KINDS[kind]
    write(source.partition(":")[0], iq)
    recording = read_recording(source, source)
    assert_array_equal([recording.x, recording.d], [iq, iq])
    assert results.file_names("e", recording, 16) == names
    with results.writer(tmp_path, "e", recording, 16) as append:
        append(-iq[:100])
        append(-iq[100:])
    assert_array_equal(read_back(names[-1]), -iq)


def test_sigmf_keeps_its_rate_and_type_and_either_file_names_it(iq, tmp_path):
    write_sigmf("a.sigmf-meta", codes(iq), "ci16_le")
    recording = read_recording("a.sigmf-data")
    assert files_of("a.sigmf-data") == [Path("a.sigmf-meta"), Path("a.sigmf-data")]
    with results.writer(tmp_path, "e", recording, 16) as append:
        append(iq)
    fields = json.loads(Path("e.sigmf-meta").read_text())["global"]
    assert (fields["core:datatype"], fields["core:sample_rate"]) == ("ci16_le", 2.5e6)
    assert results.file_names("e", read_recording("a.sigmf-meta"), None)[0] == "e.sigmf-data"


def test_integer_iq_comes_back_in_floating_point_from_the_float_engine(iq):
    codes(iq).tofile("a.ci16")
    assert results.file_names("e", read_recording("a.ci16"), None) == ["e.cf32"]


def test_both_parts_share_the_scale_and_results_are_in_the_users_units(tmp_path):
    np.save("a.npy", [100 + 700j, -900 - 800j])
    recording = read_recording("a.npy")
    assert recording.scale == 1024
    with results.writer(tmp_path, "e", recording, 16) as append:
        append(recording.d)
    assert_array_equal(np.load("e.npy"), [100 + 700j, -900 - 800j])


@pytest.mark.parametrize("header", ["", "t,I,Q", "t,x_re,x_im", "t,x (real),x (imag)"])
def test_complex_pairs_two_columns(iq, header):
    table = np.column_stack([np.arange(len(iq)), parts(iq)]) if header else parts(iq)
    np.savetxt("a.csv", table, delimiter=",", header=header)
    assert_array_equal(read_recording("a.csv", complex=True).x, iq)
    with pytest.raises(RequestError, match=r"ambiguous|2 columns"):
        read_recording("a.csv")


def test_complex_references_stay_exact_when_long(iq, monkeypatch):
    monkeypatch.setattr("synth.recordings.samples._COMPACT_ABOVE", 100)
    x = np.column_stack([iq, iq * abs(iq) ** 2])
    np.savez("a.npz", x=x, d=iq)
    recording = read_recording("a.npz", "a.npz", 0.7, references=2)
    assert recording.x.dtype == np.complex64
    assert_array_equal(recording.exact(slice(5, 50))[0], x[5:50].real / 0.7 + 1j * (x[5:50].imag / 0.7))


def test_a_real_signal_beside_a_complex_one_is_noted_and_alone_is_refused(iq, capsys):
    np.savez("a.npz", x=iq, d=iq.real)
    assert read_recording("a.npz", "a.npz").d.dtype == np.complex128
    assert "imaginary part is taken as zero" in capsys.readouterr().err
    with pytest.raises(RequestError, match="--complex needs I/Q data"):
        read_recording("a.npz:d", complex=True)


def test_weights_have_a_line_a_tap_and_columns_for_each_reference():
    assert results.column_text(np.array([[1 + 2j, 3], [5, 0.5j]])) == "1.0,2.0,5.0,0.0\n3.0,0.0,0.0,0.5\n"
    assert results.column_text(np.array([[1.0, 2], [3, 4]])) == "1.0,3.0\n2.0,4.0\n"


def test_public_captures(shared_data):
    path = shared_data / "iq" / "full_duplex.mat"
    recording = read_recording(f"{path}:txSamples", f"{path}:analogResidual")
    assert_array_equal(recording.d * recording.scale, loadmat(path)["analogResidual"][:, 0])
    path = shared_data / "iq" / "amplifier.npz"
    recording = read_recording(str(path), str(path))
    assert_array_equal(recording.x * recording.scale, np.load(path)["x"])
