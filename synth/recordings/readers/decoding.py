"""Text files, in the encodings that spreadsheets and instruments write."""

from pathlib import Path
from typing import TextIO

from golden.spec import RequestError

MAX_BYTES = 1 << 31

_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
_SAMPLED_BYTES = 1 << 16


def open_text(path: Path) -> TextIO:
    import chardet

    if path.stat().st_size > MAX_BYTES:
        raise RequestError(f"{path} is over the limit of {MAX_BYTES >> 30} GB for text; use WAV or NPY")
    with path.open("rb") as file:
        encoding = chardet.detect(file.read(_SAMPLED_BYTES), include_encodings=_ENCODINGS)["encoding"]
    if encoding is None:
        raise RequestError(
            f"{path} is not text, nor a kind of file that is known by its name; "
            "if it is samples with no header, give their type with --raw, and if it is an archive, unpack it"
        )
    return path.open(encoding=encoding, errors="replace")
