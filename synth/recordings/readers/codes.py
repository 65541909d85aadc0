"""Integer codes as hardware tools print them: in any radix, and often without their sign."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from golden.spec import RequestError

MAX_WIDTH = 53
"""Wider codes are not exact in floating point."""

RADIX_NAMES = {2: "binary", 8: "octal", 10: "decimal", 16: "hexadecimal"}
_NARROWEST_WORD = 8
"""Under this many bits, a column is as likely to hold flags or small counts as samples."""
_CLEARLY_MORE = 4
_FEWEST_LEVELS = 5


@dataclass(frozen=True)
class Notation:
    """``width`` is that of the probe or the word that the codes come from, if the file shows it."""

    radix: int
    width: int | None = None


def looks_binary(words: Sequence[str]) -> bool:
    """Whether these are words of one length in 0 and 1, which no signal in decimal or hex would be."""
    is_one_length = len(set(map(len, words))) == 1
    return is_one_length and all(re.fullmatch(rf"[01]{{{_NARROWEST_WORD},}}", word) for word in words)


def parse(words: Sequence[str], radix: int) -> np.ndarray:
    """Return the words' values, with NaN for each that is not a code."""

    def value(word: str) -> float:
        try:
            code = int(word, radix)
        except ValueError:
            return np.nan
        return code if code.bit_length() <= MAX_WIDTH else np.nan

    return np.array([value(word) for word in words], np.float64)


def describe_fault(word: str, radix: int) -> str:
    return f"{word[:40]!r} is not a {RADIX_NAMES[radix]} code of up to {MAX_WIDTH} bits"


def width_of(words: Sequence[str], radix: int) -> int | None:
    """Return the bits that the longest word spells out. Decimal digits do not show that."""
    digits = max(len(word.strip().lower().removeprefix("0x").replace("_", "")) for word in words)
    return None if radix == 10 else digits * (radix - 1).bit_length()


def restore_signs(
    place: str, codes: np.ndarray, notation: Notation, code_width: int | None
) -> tuple[np.ndarray, list[str]]:
    """Return the values that codes stand for, and a note if that took a judgement.

    Without ``--code-width``, binary, octal and hex are two's complement and decimal is as written.
    The other reading is taken if it makes a far smoother signal: the wrong one jumps at each zero crossing.
    """
    is_whole = (codes == np.floor(codes)).all()
    if code_width and is_whole:
        if codes.max() >= 2**code_width or codes.min() < -(2 ** (code_width - 1)):
            raise RequestError(f"{place} holds codes that do not fit in --code-width {code_width}")
        return _signed(codes, code_width), []
    if not is_whole or codes.min() < 0:
        return codes, []
    width = int(codes.max()).bit_length()
    has_sign_bit = notation.radix != 10 and notation.width == width > 1
    if width > MAX_WIDTH or (width < _NARROWEST_WORD and not has_sign_bit):
        return codes, []

    signed = _signed(codes, width)
    signed_jumps, unsigned_jumps = _jumps(signed, width), _jumps(codes, width)
    has_levels = len(np.unique(codes[: 1 << 20])) >= _FEWEST_LEVELS
    keep_unsigned = f"--code-width {width + 1} reads them as unsigned"
    if has_sign_bit:
        if has_levels and signed_jumps > _CLEARLY_MORE * (unsigned_jumps + 1):
            return codes, [f"{place} is read as offset binary; --code-width {width} reads it as signed"]
        return signed, []
    if has_levels and unsigned_jumps > _CLEARLY_MORE * (signed_jumps + 1):
        return signed, [
            f"{place}: the codes wrap at {width} bits, so they are read as signed; {keep_unsigned}"
        ]
    return codes, []


def _signed(codes: np.ndarray, width: int) -> np.ndarray:
    return np.where(codes >= 2.0 ** (width - 1), codes - 2.0**width, codes)


def _jumps(values: np.ndarray, width: int) -> int:
    """Count the steps of over three quarters of the codes' range."""
    return int(np.count_nonzero(np.abs(np.diff(values)) > 0.75 * 2.0**width))
