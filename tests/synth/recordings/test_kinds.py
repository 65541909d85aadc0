"""Each kind of file beyond text and WAV gives the samples that were put in it."""

import os
from pathlib import Path

import h5py
import numpy as np
import openpyxl
import pytest
import soundfile
from numpy.testing import assert_allclose, assert_array_equal
from scipy.io import savemat

from golden.spec import RequestError
from synth.recordings.options import ReadOptions
from synth.recordings.signals import has_own_scale, read_recording


def workbook(path, **sheets):
    book = openpyxl.Workbook(write_only=True)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(list(row))
    book.save(path)


def matlab_7_3(path, **variables):
    with h5py.File(path, "w", userblock_size=512) as file:
        for name, values in variables.items():
            file.create_dataset(name, data=values[None]).attrs["MATLAB_class"] = np.bytes_("double")
    with open(path, "r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")


NAMED = {
    "npz": ("a.npz", lambda p, x, d: np.savez(p, d=d, fs=8000, x=x, about={"gain": 2}), "", ""),
    "compressed npz": ("a.npz", lambda p, x, d: np.savez_compressed(p, x, d), ":arr_0", ":2"),
    "mat": ("a.mat", lambda p, x, d: savemat(p, {"fs": 8e3, "d": d, "x": x, "by": "me"}), "", ""),
    "mat 4": ("a.mat", lambda p, x, d: savemat(p, {"far": x, "mic": d}, format="4"), ":far", ":MIC"),
    "mat 7.3": ("a.mat", lambda p, x, d: matlab_7_3(p, x=x, d=d), "", ""),
    "matrix": ("a.mat", lambda p, x, d: savemat(p, {"t": 0 * x, "v": np.c_[x, d]}), ":v:1", ":v:2"),
    "structure": ("a.mat", lambda p, x, d: savemat(p, {"run": {"x": x, "d": d}}), ":run.x", ""),
    "xlsx": ("a.xlsx", lambda p, x, d: workbook(p, S=[["Run 2"], [], ["x", "d"], *np.c_[x, d]]), "", ""),
    "sheets": ("a.xlsx", lambda p, x, d: workbook(p, x=x[:, None], Mic=np.c_[x, d]), "", ":Mic:2"),
    "sheet of notes": ("a.xlsx", lambda p, x, d: workbook(p, N=[["Rate", 8e3]], S=np.c_[x, d]), ":1", ":2"),
}  # fmt: skip


@pytest.mark.parametrize("kind", NAMED)
def test_variables_and_sheets(echo, kind):
    name, write, x_selector, d_selector = NAMED[kind]
    x, d = (signal[:200] for signal in echo)
    write(name, x, d)
    recording = read_recording(name + x_selector, name + d_selector)
    assert_array_equal([recording.x, recording.d], [x, d])


def test_a_choice_is_needed_among_variables_and_among_sheets(echo):
    savemat("a.mat", {"far": echo[0], "mic": echo[1]})
    with pytest.raises(RequestError, match=r"choose from 1 \(far\), 2 \(mic\)"):
        read_recording("a.mat")
    workbook("a.xlsx", Monday=[[0.5], [0.25]], Tuesday=[[0.5], [0.75]])
    with pytest.raises(RequestError, match="has the sheets Monday, Tuesday"):
        read_recording("a.xlsx")


@pytest.mark.parametrize("suffix", ["flac", "aiff", "au", "caf", "w64", "voc", "nist"])
def test_lossless_audio(echo, suffix):
    soundfile.write(f"a.{suffix}", echo[0], 8000, "PCM_16")
    recording = read_recording(f"a.{suffix}")
    assert_array_equal(recording.x, echo[0])
    assert recording.is_audio


@pytest.mark.parametrize(("name", "subtype"), [("a.ogg", "VORBIS"), ("a.mp3", None), ("a.wav", "GSM610")])
def test_lossy_audio_decodes_in_blocks_as_it_does_whole(monkeypatch, name, subtype):
    monkeypatch.setattr("synth.recordings.readers.audio.BLOCK", 5000)
    soundfile.write(name, 0.3 * np.sin(0.05 * np.arange(32000)), 16000, subtype)
    assert_allclose(read_recording(name).x, soundfile.read(name)[0], atol=1e-6)


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such names")
def test_audio_whose_name_is_not_utf_8(echo):
    soundfile.write(b"\xe9cho.wav", echo[0], 8000)
    assert_array_equal(read_recording(os.fsdecode(b"\xe9cho.wav")).x, echo[0])


@pytest.mark.parametrize(
    ("raw", "dtype", "full_scale"), [("i16", "<i2", 2**15), ("i32", "<i4", 2**31), ("f32", "<f4", 1)]
)
def test_raw_samples_are_read_with_their_type_given(echo, raw, dtype, full_scale):
    (np.column_stack(echo) * full_scale).astype(dtype).tofile("a.pcm")
    options = ReadOptions(raw=raw, raw_channels=2)
    recording = read_recording("a.pcm:1", "a.pcm:2", options=options)
    assert_array_equal([recording.x, recording.d], echo)
    assert has_own_scale("a.pcm:1", options) == (raw != "f32")
    with pytest.raises(RequestError, match="give its type with --raw"):
        read_recording("a.pcm")


def test_raw_leaves_the_other_file_of_the_pair_as_it_is(echo, capsys):
    Path("x.bin").write_bytes((echo[0] * 2**15).astype("<i2").tobytes() + b"\0")
    soundfile.write("d.dat", echo[1], 8000, format="WAV")
    recording = read_recording("x.bin", "d.dat", options=ReadOptions(raw="i16"))
    assert_array_equal([recording.x, recording.d], echo)
    assert "x.bin ends in part of a sample" in capsys.readouterr().err


@pytest.mark.parametrize("suffix", ["mat", "npz", "npy", "xlsx", "ogg", "sigmf-meta", "sigmf"])
@pytest.mark.parametrize("content", [b"", b"PK\x03\x04 and then nothing of use" * 9])
def test_a_damaged_file_is_refused(suffix, content):
    Path(f"a.{suffix}").write_bytes(content)
    with pytest.raises(RequestError, match=f"cannot read a.{suffix} as"):
        read_recording(f"a.{suffix}")
