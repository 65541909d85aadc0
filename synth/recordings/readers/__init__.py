"""Opening a file of any kind as columns. Each kind's library is imported only when it is needed."""

from pathlib import Path

from golden.spec import RequestError
from synth.recordings.contents import Contents, Kind, Origin, Source
from synth.recordings.options import ReadOptions
from synth.recordings.readers import arrays, audio, dumps, sigmf
from synth.recordings.readers.tables import text, workbook

_READERS = {
    Kind.AUDIO: audio.read,
    Kind.RAW: audio.read_raw,
    Kind.SIGMF: sigmf.read,
    Kind.NPY: arrays.read_npy,
    Kind.NPZ: arrays.read_npz,
    Kind.MAT: arrays.read_mat,
    Kind.TABLE: text.read,
    Kind.WORKBOOK: workbook.read,
    Kind.DUMP: dumps.read,
}
_SIGNATURES = {
    Kind.AUDIO: (b"RIFF", b"RIFX", b"RF64", b"riff", b"fLaC", b"FORM", b"OggS", b".snd", b"caff", b"NIST_1A"),
    Kind.NPY: (b"\x93NUMPY",),
    Kind.MAT: (b"MATLAB ",),
    Kind.TABLE: (b"# Created by Octave",),  # Octave saves text by default, even as .mat.
}
_SUFFIXES = {
    Kind.AUDIO: audio.SUFFIXES,
    Kind.RAW: audio.RAW_SUFFIXES,
    Kind.SIGMF: sigmf.SUFFIXES,
    Kind.NPY: (".npy",),
    Kind.NPZ: (".npz",),
    Kind.MAT: (".mat",),
    Kind.TABLE: (".csv", ".tsv", ".txt", ".lvm"),
    Kind.WORKBOOK: (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"),
    Kind.DUMP: (".hex", ".mem", ".coe"),
}


def read(source: Source, options: ReadOptions) -> Contents:
    return _READERS[_kind_of(source.path, options)](source, options)


def origin_of(path: Path, options: ReadOptions) -> Origin:
    """Return how a file is stored, reading no more than its header."""
    kind = _kind_of(path, options)
    return read(Source(path), options).origin if kind in (Kind.RAW, Kind.SIGMF) else Origin(kind)


def files_of(path: Path) -> list[Path]:
    """Return the file, and its partner if it is half of a SigMF recording."""
    return [path.with_suffix(suffix) for suffix in sigmf.PAIR] if path.suffix in sigmf.PAIR else [path]


def _kind_of(path: Path, options: ReadOptions) -> Kind:
    """Go by a file's first bytes, or else by its name."""
    try:
        if path.exists() and not path.is_file():
            raise RequestError(f"cannot read {path}: it is not a regular file")
        with path.open("rb") as file:
            start = file.read(32)
    except OSError as error:
        raise RequestError(f"cannot read {path}: {error.strerror}") from None
    by_signature = (kind for kind, signatures in _SIGNATURES.items() if start.startswith(signatures))
    by_suffix = (kind for kind, suffixes in _SUFFIXES.items() if path.suffix.lower() in suffixes)
    return next(by_signature, None) or next(by_suffix, Kind.RAW if options.raw else Kind.TABLE)
