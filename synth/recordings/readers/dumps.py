"""Memory images: the files of Verilog's ``$readmemh`` and ``$readmemb``, and Xilinx's ``.coe``."""

import functools
import re
from pathlib import Path

import numpy as np

from golden.spec import RequestError
from synth.recordings.contents import Column, Contents, Kind, Origin, Series, Source
from synth.recordings.options import RADIXES, ReadOptions
from synth.recordings.readers import codes
from synth.recordings.readers.decoding import open_text
from synth.recordings.readers.tables import numbers

_COMMENT = re.compile(r"(?s)//[^\n]*|#[^\n]*|/\*.*?\*/|\x1a")


def read(source: Source, options: ReadOptions) -> Contents:
    path = source.path
    with open_text(path) as file:
        text = file.read()
    if path.suffix.lower() == ".coe":
        words, radix = _coe_words(path, text)
        return Contents(Origin(Kind.DUMP), [_column(path, words, radix, options)])

    if text.lstrip().startswith(":"):
        raise RequestError(f"{path} is Intel HEX, which holds bytes; convert it to binary, and give --raw")
    lines = [words for line in _COMMENT.sub("", text).splitlines() if (words := re.findall(r"[^\s,]+", line))]
    words = _without_addresses(path, [word for line in lines for word in line])
    if not words:
        raise RequestError(f"{path} holds no samples")
    radix = RADIXES[options.radix] if options.radix else _implied_radix(path, words)
    # To Verilog, lines mean nothing. But a user who picks a column has written a sample on each line.
    a_line = len(lines[0]) if len(words) == len(lines) * len(lines[0]) and len(lines) > 1 else 1
    count = a_line if source.selector else 1
    columns = [_column(path, words[index::count], radix, options) for index in range(count)]
    note = f"{path}: the {a_line} words of each line are read in turn; {path.name}:1 picks the first"
    return Contents(Origin(Kind.DUMP), columns, notes=(note,) if a_line > count else ())


def _coe_words(path: Path, text: str) -> tuple[list[str], int]:
    statements = re.sub(r"(?m)^\s*;.*$", "", text)
    radix = re.search(r"(?i)radix\s*=\s*(2|8|10|16)\b", statements)
    vector = re.search(r"(?i)(?:vector|coefdata)\s*=([^;]*)", statements)
    if not (radix and vector):
        raise RequestError(f"{path} lacks memory_initialization_radix or memory_initialization_vector")
    return re.findall(r"[^\s,]+", vector[1]), int(radix[1])


def _without_addresses(path: Path, words: list[str]) -> list[str]:
    """Drop each ``@address``, so long as it only says where the next word would go anyway."""
    kept: list[str] = []
    first_address = 0.0
    for word in words:
        if not word.startswith("@"):
            kept.append(word)
        elif not kept:
            first_address = codes.parse([word[1:]], 16)[0]
        elif codes.parse([word[1:]], 16)[0] != first_address + len(kept):
            raise RequestError(f"{path} jumps to the address {word}, so its words are not one signal")
    return kept


def _implied_radix(path: Path, words: list[str]) -> int:
    plain = [word.replace("_", "") for word in words]
    if codes.looks_binary(plain):
        return 2
    if path.suffix.lower() == ".hex" or re.search("(?i)[a-f]", "".join(plain)):
        return 16
    raise RequestError(f"{path} does not show its radix; give --radix {' or '.join(RADIXES)}")


def _column(path: Path, words: list[str], radix: int, options: ReadOptions) -> Column:
    return Column(functools.partial(_load, path, words, radix, options.code_width))


def _load(path: Path, words: list[str], radix: int, code_width: int | None) -> Series:
    if not words:
        return Series.of(np.empty(0))
    values = numbers.parse(words, ".") if radix == 10 else codes.parse(words, radix)
    if not (valid := np.isfinite(values)).all():
        at = int(valid.argmin())
        raise RequestError(f"{path}, word {at + 1}: {codes.describe_fault(words[at], radix)}")
    notation = codes.Notation(radix, codes.width_of(words, radix))
    return Series.of(*codes.restore_signs(str(path), values, notation, code_width))
