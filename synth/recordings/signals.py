"""Recordings: reading WAV, NPY and text tables into full-scale units, and writing results back."""

import math
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import compress
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile

from golden.spec import RequestError
from synth.recordings import tables
from synth.recordings.samples import BLOCK, Samples, check_length
from synth.support.progress import note, warn

_QUIETEST_PEAK = 2.0**-8
_MOST_CLIPPED = 0.01
_AUDIO_MAGIC = (b"RIFF", b"RIFX", b"RF64", b"riff", b"fLaC", b"FORM")
_NPY_MAGIC = b"\x93NUM"


@dataclass(frozen=True)
class Recording:
    """``x`` and ``d`` in full-scale units. Times ``x_unit`` or ``d_unit`` they are in the user's.

    ``scale`` is the value of ``--scale`` in effect. ``checkpoints`` and ``plant_path`` give the true
    response over time, which only a scenario knows. A long ``x`` or ``d`` is in single precision.
    """

    x: np.ndarray
    d: np.ndarray
    sample_rate: float | None = None
    scale: float = 1.0
    x_unit: float = 1.0
    d_unit: float = 1.0
    is_audio: bool = False
    checkpoints: np.ndarray | None = field(default=None, repr=False)
    plant_path: np.ndarray | None = field(default=None, repr=False)
    sources: tuple[Samples, Samples] | None = field(default=None, repr=False)

    def exact(self, stretch: slice) -> tuple[np.ndarray, np.ndarray]:
        """Return a stretch of ``x`` and ``d`` with all the precision that their files hold."""
        if self.sources is None:
            return self.x[stretch], self.d[stretch]
        return self.sources[0].exact(stretch), self.sources[1].exact(stretch)


class _Signal(NamedTuple):
    source: str
    samples: Samples
    sample_rate: int | None


def split_source(source: str) -> tuple[Path, str | None]:
    """Return the file and the column of ``FILE``, ``FILE:2`` or ``FILE:name``."""
    for cut in reversed([index for index, character in enumerate(source + ":") if character == ":"]):
        if os.path.exists(source[:cut]):
            return Path(source[:cut]), source[cut + 1 :] or None
    return Path(source), None


def is_audio(source: str) -> bool:
    return _magic(split_source(source)[0]) in _AUDIO_MAGIC


def read_recording(x: str, d: str | None = None, scale: float | None = None) -> Recording:
    """Read a pair of signals, cut to the shorter. Without ``d``, it is ``x`` again."""
    signals = [_read(x, "x"), *([_read(d, "d")] if d else [])]
    rates = [signal.sample_rate for signal in signals if signal.sample_rate]
    if len(set(rates)) > 1:
        raise RequestError(
            f"the sample rates differ: {x} is at {rates[0]} Hz and {d} at {rates[1]} Hz; resample one"
        )
    lengths = [len(signal.samples.values) for signal in signals]
    if len(set(lengths)) > 1:
        note(f"x has {lengths[0]} samples and d has {lengths[1]}: using the first {min(lengths)}")
        for signal in signals:
            signal.samples.cut(min(lengths))

    # A WAV file has its own full scale, unless it is in floating point and exceeds it.
    scaled = [signal.sample_rate is None for signal in signals]
    if not any(scaled) and max(signal.samples.peak for signal in signals) > 1:
        scaled = [True] * len(signals)
    if scale is not None and not any(scaled):
        raise RequestError("--scale is for CSV and NPY data; a WAV file has its own full scale")
    if scale is None:
        scale = _natural_scale(max((signal.samples.peak for signal in compress(signals, scaled)), default=1))
    units = [scale if on else 1.0 for on in scaled]
    for signal, unit in zip(signals, units, strict=True):
        _bring_to_full_scale(signal, unit)
    sources = signals[0].samples, signals[-1].samples
    return Recording(
        sources[0].values,
        sources[1].values,
        sample_rate=rates[0] if rates else None,
        scale=scale,
        x_unit=units[0],
        d_unit=units[-1],
        is_audio=signals[-1].sample_rate is not None,
        sources=sources,
    )


@contextmanager
def writer(path: Path, recording: Recording, bits: int | None) -> Iterator[Callable[[np.ndarray], None]]:
    """Yield a function that appends full-scale samples to a WAV or CSV file, in the units of ``d``.

    Samples of ``bits`` bits go into an integer WAV. All others go into a 64-bit one, which never clips.
    """
    if not recording.is_audio:
        with path.open("w", newline="\n") as text:
            yield lambda block: text.writelines([column_text(block * recording.d_unit)])
        return
    subtype = "DOUBLE" if bits is None or recording.d_unit != 1 else "PCM_16" if bits <= 16 else "PCM_24"
    try:
        with soundfile.SoundFile(os.fsencode(path), "w", int(recording.sample_rate or 0), 1, subtype) as wav:
            if subtype == "DOUBLE":
                yield lambda block: wav.write(block * recording.d_unit)
            else:
                yield lambda block: wav.write((block * 2.0**31).astype(np.int32))
    except soundfile.LibsndfileError as error:
        raise OSError(f"cannot write {path}: {error.error_string} Is the disk full?") from None


def column_text(values: np.ndarray) -> str:
    """Return one number a line, each with the digits that read back to the same value."""
    return "".join([f"{value!r}\n" for value in values.tolist()])


def _magic(path: Path) -> bytes:
    try:
        if path.exists() and not path.is_file():
            raise RequestError(f"cannot read {path}: it is not a regular file")
        with path.open("rb") as file:
            return file.read(4)
    except OSError as error:
        raise RequestError(f"cannot read {path}: {error.strerror}") from None


def _read(source: str, role: str) -> _Signal:
    path, selector = split_source(source)
    magic = _magic(path)
    if magic in _AUDIO_MAGIC or path.suffix.lower() == ".wav":
        return _Signal(source, *_read_audio(path, selector, role))
    if magic == _NPY_MAGIC or path.suffix.lower() == ".npy":
        return _Signal(source, _read_npy(path, selector, role), None)
    column = np.frombuffer(tables.read_column(path, selector, role))
    blocks = (column[start : start + BLOCK] for start in range(0, len(column), BLOCK))
    return _Signal(source, Samples(path, blocks, len(column)), None)


def _read_audio(path: Path, selector: str | None, role: str) -> tuple[Samples, int]:
    def channel(wav: soundfile.SoundFile) -> Iterator[np.ndarray]:
        choice = path, selector, role, [()] * wav.channels, range(wav.channels)
        index = tables.pick_column(*choice) if selector else 0
        while len(block := wav.read(BLOCK, always_2d=True)):
            # Mono saved as stereo needs no choice.
            if not selector and wav.channels > 1 and (block != block[:, :1]).any():
                tables.pick_column(*choice)
            yield block[:, index]

    try:
        with soundfile.SoundFile(os.fsencode(path)) as wav:
            return Samples(path, channel(wav), wav.frames), wav.samplerate
    except soundfile.LibsndfileError as error:
        raise RequestError(
            f"cannot read {path} as WAV (integers of up to 32 bits, or floating point): {error.error_string}"
        ) from None


def _read_npy(path: Path, selector: str | None, role: str) -> Samples:
    def mapped() -> np.ndarray:
        array = np.atleast_1d(np.squeeze(np.lib.format.open_memmap(path, "r")))
        # Signals run along the longer axis.
        return array.T if array.ndim == 2 and array.shape[0] < array.shape[1] else array

    try:
        array = mapped()
    except (ValueError, EOFError) as error:
        raise RequestError(f"cannot read {path} as an NPY array of numbers: {error}") from None
    fields = array.dtype.names or ()
    if array.ndim > (1 if fields else 2):
        raise RequestError(f"{path} has shape {array.shape}; a signal is one row or one column")
    check_length(path, len(array) if array.size else 0)
    names = [[name] for name in fields] or [[]] * (array.size // len(array))
    index = tables.pick_column(path, selector, role, names, range(len(names)))

    def column(array: np.ndarray) -> np.ndarray:
        return array[fields[index]] if fields else array[:, index] if array.ndim == 2 else array

    if column(array).dtype.kind not in "iuf" or column(array).ndim != 1:
        raise RequestError(f"{path} holds {array.dtype} values; a signal is real numbers")
    # Mapped afresh for each block, so that the pages already read do not stay in memory.
    blocks = (column(mapped())[start : start + BLOCK] for start in range(0, len(array), BLOCK))
    return Samples(path, blocks, len(array))


def _natural_scale(peak: float) -> float:
    if peak == 0 or _QUIETEST_PEAK <= peak <= 1:
        return 1.0
    if not 1e-99 < peak < 1e99:
        raise RequestError(f"the data peak at {peak:g}, which is too far from 1 to scale")
    bits = math.ceil(math.log2(peak))
    note(f"The data peak at {peak:g}, so full scale is taken as --scale {2.0**bits:.10g} (2^{bits})")
    return 2.0**bits


def _bring_to_full_scale(signal: _Signal, unit: float) -> None:
    values, peak = signal.samples.values, signal.samples.peak
    if peak > unit:
        beyond = np.count_nonzero(values > unit) + np.count_nonzero(values < -unit)
        problem = f"{signal.source} peaks at {peak:g}, and {beyond} of its samples exceed {unit:g}"
        if beyond > _MOST_CLIPPED * len(values):
            raise RequestError(f"{problem}, which is full scale; raise --scale, or lower the level")
        warn(f"{problem}, which is full scale; fixed point clips them")
    if unit != 1:
        signal.samples.divide(unit)
