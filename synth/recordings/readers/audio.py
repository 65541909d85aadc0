"""Whatever libsndfile reads: WAV, FLAC, OGG, MP3 and the rest, and raw samples with no header."""

import functools
import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import soundfile

from golden.spec import RequestError
from synth.recordings.contents import BLOCK, Column, Contents, Kind, Origin, Series, Source
from synth.recordings.options import RAW_TYPES, ReadOptions

SUFFIXES = {f".{name.lower()}" for name in soundfile.available_formats() if name != "RAW"}
SUFFIXES |= {".aif", ".aifc", ".bwf", ".iff", ".mp2", ".mpc", ".oga", ".opus", ".sf", ".snd", ".sph"}

RAW_SUBTYPES = {
    "u8": "PCM_U8",
    "i8": "PCM_S8",
    "i16": "PCM_16",
    "i24": "PCM_24",
    "i32": "PCM_32",
    "f32": "FLOAT",
    "f64": "DOUBLE",
}
_RAW_TYPE_OF_SUFFIX = {f".{name}": name for name in RAW_TYPES} | {
    ".s16": "i16",
    ".cs8": "ci8",
    ".cs16": "ci16",
    ".sc16": "ci16",
    ".fc32": "cf32",
    ".cfile": "cf32",
}
RAW_SUFFIXES = {*_RAW_TYPE_OF_SUFFIX, ".raw", ".pcm", ".iq"}

_SHORT_DATA_CHUNK = re.compile(r"(?m)^ *(?:data|SSND) *: (\d+) \(should be (\d+)\)")
_UNKNOWN_CHUNK_SIZE = 0x7FFF0000
"""A program that writes to a pipe cannot know the size, and declares at least this."""
_LONGEST_BARE_HEADER = 256


class _Stream(soundfile.SoundFile):
    def seekable(self) -> bool:
        # Otherwise soundfile seeks after every read, which restarts the MP3 decoder and leaves a click.
        return False


def native_path(path: Path) -> str | bytes:
    """soundfile needs text on Windows, and elsewhere bytes for a name that is not UTF-8."""
    return str(path) if os.name == "nt" else os.fsencode(path)


def read(source: Source, options: ReadOptions) -> Contents:
    path = source.path
    open_file = functools.partial(_Stream, native_path(path))
    try:
        with open_file() as file:
            length, channels, sample_rate, log = file.frames, file.channels, file.samplerate, file.extra_info
    except soundfile.LibsndfileError as error:
        raise RequestError(
            f"cannot read {path} as audio (integers of up to 32 bits, or floating point): "
            f"{error.error_string}"
        ) from None
    if not length and (size := path.stat().st_size) > _LONGEST_BARE_HEADER:
        raise RequestError(
            f"the header of {path} says that it holds no samples, though the file has {size} bytes, as when "
            f"a recorder is stopped short; repair it, as with `sox --ignore-length {path.name} whole.wav`"
        )
    notes = []
    if (chunk := _SHORT_DATA_CHUNK.search(log)) and int(chunk[2]) < int(chunk[1]) < _UNKNOWN_CHUNK_SIZE:
        share = int(chunk[2]) / int(chunk[1])
        notes.append(f"{path} is cut short: its {length} samples are {share:.0%} of what its header promises")
    frames = _frames(path, open_file, length)
    # Mono that was saved as stereo needs no choice of channel.
    if channels > 1 and not source.selector and _channels_are_alike(frames):
        channels = 1
    columns = [_channel(frames, index) for index in range(channels)]
    return Contents(Origin(Kind.AUDIO), columns, sample_rate, tuple(notes))


def read_raw(source: Source, options: ReadOptions) -> Contents:
    path = source.path
    raw_type = _RAW_TYPE_OF_SUFFIX.get(path.suffix.lower(), options.raw)
    if raw_type is None:
        raise RequestError(f"{path} has no header, so give its type with --raw: {', '.join(RAW_TYPES)}")
    sample_type, is_complex = raw_type.removeprefix("c"), raw_type.startswith("c")
    channels = options.raw_channels or 1
    values_a_frame = channels * (2 if is_complex else 1)
    length, spare_bytes = divmod(path.stat().st_size, values_a_frame * int(sample_type[1:]) // 8)
    note = f"{path} ends in part of a sample; check that it is {raw_type}, with --raw-channels {channels}"

    def open_file() -> _Stream:
        return _Stream(native_path(path), "r", 1, values_a_frame, RAW_SUBTYPES[sample_type], "LITTLE", "RAW")

    frames = _frames(path, open_file, length)
    columns = [_channel(frames, index, is_complex=is_complex) for index in range(channels)]
    return Contents(Origin(Kind.RAW, sample_type), columns, notes=(note,) if spare_bytes else ())


def _frames(path: Path, open_file: Callable[[], _Stream], length: int) -> Series:
    """Return all the channels side by side."""

    def blocks(start: int, stop: int) -> Iterator[np.ndarray]:
        try:
            with open_file() as file:
                if start:
                    file.seek(start)
                while start < stop and len(block := file.read(min(BLOCK, stop - start), always_2d=True)):
                    start += len(block)
                    yield block
        except soundfile.LibsndfileError as error:
            raise RequestError(f"{path} is damaged or cut short: {error.error_string}") from None

    return Series(length, blocks)


def _channels_are_alike(frames: Series) -> bool:
    return all((block == block[:, :1]).all() for block in frames.blocks(0, frames.length))


def _channel(frames: Series, index: int, *, is_complex: bool = False) -> Column:
    def blocks(start: int, stop: int) -> Iterator[np.ndarray]:
        for block in frames.blocks(start, stop):
            yield (block.view(np.complex128) if is_complex else block)[:, index]

    return Column(lambda: Series(frames.length, blocks), is_complex=is_complex)
