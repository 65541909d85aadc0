"""Writing ``e`` and ``y`` in the units of ``d``, and in its kind of file."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

import numpy as np
import soundfile

from synth.recordings.contents import Kind
from synth.recordings.readers.audio import RAW_SUBTYPES, native_path
from synth.recordings.signals import Recording

Append = Callable[[np.ndarray], None]

_ARRAY_SUFFIXES = {Kind.NPY: ".npy", Kind.NPZ: ".npz", Kind.MAT: ".mat"}


def file_names(stem: str, recording: Recording, bits: int | None) -> list[str]:
    """Return the files that ``writer`` makes. ``bits`` is the samples' width, or None in floating point."""
    kind = recording.origin.kind
    if kind is Kind.AUDIO:
        return [f"{stem}.wav"]
    if kind is Kind.RAW:
        return [f"{stem}.{'c' if recording.is_complex else ''}{_raw_type(recording, bits)}"]
    if kind is Kind.SIGMF:
        return [f"{stem}.sigmf-data", f"{stem}.sigmf-meta"]
    if kind in _ARRAY_SUFFIXES and recording.is_complex:
        return [stem + _ARRAY_SUFFIXES[kind]]
    return [f"{stem}.csv"]


@contextmanager
def writer(folder: Path, stem: str, recording: Recording, bits: int | None) -> Iterator[Append]:
    """Yield a function that appends full-scale samples to the files of ``file_names``."""
    path = folder / file_names(stem, recording, bits)[0]
    with _open(path, recording, bits) as append:
        yield lambda block: append(block * recording.d_unit)
    if recording.origin.kind is Kind.SIGMF:
        _describe_in_sigmf(path, recording, bits)


def column_text(values: np.ndarray) -> str:
    """Return a line for each sample or tap, with the digits that read back to the same value.

    Each row of ``values`` becomes a column, or two if it is complex: the real part, then the imaginary.
    """
    if values.ndim == 1 and not np.iscomplexobj(values):
        return "".join([f"{value!r}\n" for value in values.tolist()])
    return "".join([",".join(map(repr, row)) + "\n" for row in _real_columns(values.T).tolist()])


def _open(path: Path, recording: Recording, bits: int | None) -> AbstractContextManager[Append]:
    if path.suffix == ".csv":
        return _table(path)
    if path.suffix in _ARRAY_SUFFIXES.values():
        return _array(path)
    if not recording.is_audio:
        return _sound(path, recording, "RAW", RAW_SUBTYPES[_raw_type(recording, bits)])
    # A 64-bit file never clips or rounds.
    if bits is None or recording.d_unit != 1:
        return _sound(path, recording, "WAV", "DOUBLE")
    return _sound(path, recording, "WAV", "PCM_16" if bits <= 16 else "PCM_24")


def _raw_type(recording: Recording, bits: int | None) -> str:
    if recording.origin.has_integer_samples and bits is not None:
        return "i16" if bits <= 16 else "i32"
    return "f64" if recording.origin.sample_type == "f64" else "f32"


def _real_columns(values: np.ndarray) -> np.ndarray:
    if not np.iscomplexobj(values):
        return values
    return np.column_stack([values]).astype(np.complex128, order="C").view(np.float64)


@contextmanager
def _table(path: Path) -> Iterator[Append]:
    with path.open("w", newline="\n") as text:
        yield lambda block: text.writelines([column_text(block)])


@contextmanager
def _array(path: Path) -> Iterator[Append]:
    blocks: list[np.ndarray] = []
    yield blocks.append
    values = np.concatenate(blocks)
    if path.suffix == ".npy":
        np.save(path, values)
    elif path.suffix == ".npz":
        np.savez(path, allow_pickle=False, **{path.stem: values})
    else:
        from scipy.io import savemat

        savemat(path, {path.stem: values}, oned_as="column")


@contextmanager
def _sound(path: Path, recording: Recording, container: str, subtype: str) -> Iterator[Append]:
    channels = 2 if recording.is_complex else 1
    rate = int(recording.sample_rate or 1) if container == "WAV" else 1

    def append(block: np.ndarray) -> None:
        frames = _real_columns(block)
        # As integers, because libsndfile scales floats by 2^15 - 1 and would change the codes.
        file.write((frames * 2.0**31).astype(np.int32) if subtype.startswith("PCM") else frames)

    try:
        with soundfile.SoundFile(
            native_path(path), "w", rate, channels, subtype, "LITTLE", container
        ) as file:
            yield append
    except soundfile.LibsndfileError as error:
        raise OSError(f"cannot write {path}: {error.error_string} Is the disk full?") from None


def _describe_in_sigmf(data: Path, recording: Recording, bits: int | None) -> None:
    import sigmf

    datatype = f"{'c' if recording.is_complex else 'r'}{_raw_type(recording, bits)}_le"
    fields: dict[str, str | float] = {sigmf.DATATYPE_KEY: datatype}
    if recording.sample_rate:
        fields[sigmf.SAMPLE_RATE_KEY] = recording.sample_rate
    metadata = sigmf.SigMFFile(data_file=data, global_info=fields)
    metadata.add_capture(0)
    metadata.tofile(data.with_suffix(".sigmf-meta"), overwrite=True)
