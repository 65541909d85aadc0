import os
import subprocess
import sys
import tracemalloc
import warnings
from pathlib import Path

import numpy as np
import pytest
import soundfile
from numpy.testing import assert_array_equal
from scipy.io import wavfile

from golden.spec import RequestError
from synth.recordings.options import MAX_SAMPLES
from synth.recordings.signals import read_recording


@pytest.mark.parametrize("container", ["WAV", "WAVEX", "RF64"])
@pytest.mark.parametrize("subtype", ["PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE"])
def test_every_kind_of_wav_gives_the_same_samples(echo, container, subtype):
    soundfile.write("près du micro.WAV", np.column_stack(echo), 8000, subtype, format=container)
    recording = read_recording("près du micro.WAV:1", "près du micro.WAV:2")
    assert_array_equal([recording.x, recording.d], echo)
    assert (recording.sample_rate, recording.scale) == (8000, 1)


def test_public_wav_files_read_as_scipy_reads_them(shared_data):
    paths = sorted((shared_data / "wav-formats").glob("*.wav"))
    assert len(paths) == 18
    for path in paths:
        if any(f"5S-{bits}bit" in path.name for bits in (36, 45, 53, 64)):
            with pytest.raises(RequestError, match="up to 32 bits"):
                read_recording(f"{path}:1")
            continue
        x = read_recording(f"{path}:1").x
        if "ulaw" in path.name:
            assert 0 < np.abs(x).max() <= 1
            continue
        with warnings.catch_warnings(action="ignore"):
            codes = wavfile.read(path)[1]
        full_scale = 1 if codes.dtype.kind == "f" else 2 ** (8 * codes.itemsize - 1)
        first = codes.reshape(len(codes), -1)[:, 0].astype(float) - 128 * (codes.dtype.kind == "u")
        assert_array_equal(x, first / full_scale, path.name)


def test_stereo_needs_a_channel_unless_both_are_the_same(echo):
    soundfile.write("twice.wav", np.column_stack([echo[0]] * 2), 8000)
    assert_array_equal(read_recording("twice.wav").x, echo[0])
    soundfile.write("pair.wav", np.column_stack(echo), 8000)
    with pytest.raises(RequestError, match=r"ambiguous.*pair\.wav:1"):
        read_recording("pair.wav")


def test_a_pair_is_cut_to_the_shorter_and_must_share_a_rate(echo, capsys):
    x, d = echo
    soundfile.write("x.wav", x, 8000)
    soundfile.write("short.wav", d[:100], 8000)
    soundfile.write("fast.wav", d, 16000)
    assert_array_equal(read_recording("x.wav", "short.wav").x, x[:100])
    assert "using the first 100" in capsys.readouterr().err
    with pytest.raises(RequestError, match=r"x\.wav is at 8000 Hz and fast\.wav at 16000 Hz"):
        read_recording("x.wav", "fast.wav")


@pytest.mark.parametrize(
    ("layout", "selector"),
    [
        (lambda x, d: x, ""),
        (lambda x, d: x[:, None].astype(">f4"), ""),
        (lambda x, d: np.column_stack([d, x]), ":2"),
        (lambda x, d: np.vstack([d, x]), ":2"),
        (lambda x, d: np.rec.fromarrays([d, x], names="mic,far"), ":far"),
    ],
)
def test_npy_layouts(echo, layout, selector):
    np.save("a.npy", layout(*echo))
    assert_array_equal(read_recording(f"a.npy{selector}").x, echo[0])


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (np.array([0.1, np.nan]), "sample 2: nan"),
        (np.array(["a", "b"]), "a signal is numbers"),
        (np.zeros((2, 3, 4)), "shape"),
        (np.zeros(0), "no samples"),
        (np.array([{}, 1], object), "NPY array of numbers"),
    ],
)
def test_npy_refusals(array, message):
    np.save("a.npy", array)
    with pytest.raises(RequestError, match=message):
        read_recording("a.npy")


@pytest.mark.parametrize(("peak", "scale"), [(1.0, 1), (2.0**-8, 1), (700, 1024), (3e-4, 2.0**-11)])
def test_the_scale_is_one_or_a_printed_power_of_two(peak, scale, capsys):
    np.save("a.npy", [peak, -peak / 2])
    recording = read_recording("a.npy")
    assert recording.scale == scale
    assert_array_equal(recording.x * scale, [peak, -peak / 2])
    assert ("--scale" in capsys.readouterr().err) == (scale != 1)


def test_a_scale_that_would_clip_the_data_is_refused():
    np.save("a.npy", np.arange(100))
    with pytest.raises(RequestError, match="raise --scale"):
        read_recording("a.npy", scale=10)


@pytest.mark.parametrize(
    ("last", "gain", "scale"),
    [(0.5, 1, None), (0.1, 1, None), (0.5, 1, 3.0), (0.1, 900, None), (0.1, 1e-60, None)],
)
def test_a_long_signal_takes_four_bytes_a_sample_and_stays_exact(echo, monkeypatch, last, gain, scale):
    monkeypatch.setattr("synth.recordings.samples._COMPACT_ABOVE", 100)
    monkeypatch.setattr("synth.recordings.contents.BLOCK", 512)
    x = np.append(echo[0], last) * gain
    np.save("x.npy", x)
    np.save("d.npy", np.append(-x, 0))
    recording = read_recording("x.npy", "d.npy", scale)
    assert recording.x.itemsize == (4 if gain > 1e-30 else 8)
    np.testing.assert_allclose(recording.x, x / recording.scale, rtol=1e-6)
    assert_array_equal(recording.exact(slice(700, 9999)), np.array([x, -x])[:, 700:] / recording.scale)


def test_a_signal_over_the_limit_is_refused_unread():
    np.lib.format.open_memmap("long.npy", "w+", np.int8, (MAX_SAMPLES + 1,))
    with pytest.raises(RequestError, match="over the limit"):
        read_recording("long.npy")


@pytest.mark.parametrize("subtype", ["PCM_16", "DOUBLE"])
def test_long_audio_is_read_in_blocks_and_stays_exact(monkeypatch, subtype):
    monkeypatch.setattr("synth.recordings.samples._COMPACT_ABOVE", 100)
    monkeypatch.setattr("synth.recordings.readers.audio.BLOCK", 4096)
    soundfile.write("long.wav", np.random.default_rng(0).normal(0, 0.1, (500_000, 2)), 16000, subtype)
    tracemalloc.start()
    recording = read_recording("long.wav:1", "long.wav:2")
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak_bytes < 1.1 * 2 * 4 * 500_000
    assert_array_equal(recording.exact(slice(7000, 19000)), soundfile.read("long.wav")[0][7000:19000].T)


def test_reading_audio_imports_no_library_of_another_kind(echo):
    soundfile.write("x.wav", echo[0], 8000)
    script = "from synth.recordings import results, signals; signals.read_recording('x.wav'); import sys; "
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[3])}
    loaded = subprocess.check_output([sys.executable, "-c", script + "print(*sys.modules)"], env=environment)
    libraries = {"chardet", "clevercsv", "h5py", "pymatreader", "python_calamine", "sigmf", "scipy.io"}
    assert "soundfile" in loaded.decode().split()
    assert not libraries & set(loaded.decode().split())


def test_several_files_are_references(echo, capsys):
    x, d = echo
    soundfile.write("stereo.wav", np.column_stack([x, -d]), 8000)
    soundfile.write("short.wav", x[:-5] / 2, 8000, "FLOAT")
    soundfile.write("d.wav", d, 8000)
    recording = read_recording(["stereo.wav:2", "short.wav"], "d.wav")
    assert_array_equal(recording.x, np.column_stack([-d, x / 2])[:-5])
    assert_array_equal(recording.d, d[:-5])
    assert "using the first 3995" in capsys.readouterr().err
    assert_array_equal(read_recording("stereo.wav", "d.wav", references=2).x, np.column_stack([x, -d]))
    with pytest.raises(RequestError, match="--references 3 needs that many"):
        read_recording("stereo.wav", "d.wav", references=3)
    with pytest.raises(RequestError, match="given 2 times"):
        read_recording(["d.wav", "d.wav"], "d.wav", references=3)


def test_with_decimation_x_is_that_many_times_as_long(echo, capsys):
    x, d = echo
    soundfile.write("x.wav", x[:-1], 16000)
    soundfile.write("d.wav", d[:2000], 8000)
    recording = read_recording("x.wav", "d.wav", decimation=2)
    assert (len(recording.x), len(recording.d), recording.sample_rate) == (3998, 1999, 8000)
    assert "first 1999 of d, with 2 of x for each" in capsys.readouterr().err
    x_part, d_part = recording.head(20).exact(slice(10, 30))
    assert_array_equal(x_part, x[20:40])
    assert_array_equal(d_part, d[10:20])
    with pytest.raises(RequestError, match="--decimation 3 needs x at that multiple"):
        read_recording("x.wav", "d.wav", decimation=3)


def test_an_equalisers_d_is_padded_after_its_training_symbols(echo):
    np.save("x.npy", echo[0])
    np.save("d.npy", [0.5, -0.5])
    recording = read_recording("x.npy", "d.npy", decimation=2, pad_d=True)
    assert_array_equal(recording.x, echo[0])
    assert_array_equal(recording.exact(slice(None))[1], [0.5, -0.5] + [0] * 1998)
    assert_array_equal(read_recording("x.npy", pad_d=True).d, np.zeros(4000))
