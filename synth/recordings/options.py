"""What the user may say about a file that does not say it itself."""

from dataclasses import dataclass

MAX_SAMPLES = 1 << 28

DELIMITERS = {"comma": ",", "semicolon": ";", "tab": "\t", "bar": "|", "space": " "}
DECIMAL_MARKS = {"point": ".", "comma": ","}
RADIXES = {"bin": 2, "oct": 8, "dec": 10, "hex": 16}
RAW_TYPES = ("u8", "i8", "i16", "i24", "i32", "f32", "f64", "cu8", "ci8", "ci16", "ci32", "cf32", "cf64")
"""Little-endian. A leading ``c`` stands for interleaved I and Q."""


@dataclass(frozen=True)
class ReadOptions:
    """Each field is a command-line option, and bears only on the kind of file that it describes.

    What is left as None is taken from the file, which is refused if that is ambiguous.
    """

    delimiter: str | None = None
    """One of ``DELIMITERS``."""
    decimal: str | None = None
    """One of ``DECIMAL_MARKS``."""
    header_lines: int | None = None
    """The lines of a table that stand above its first sample."""
    radix: str | None = None
    """One of ``RADIXES``."""
    code_width: int | None = None
    """Whole numbers in a table or a dump are two's complement codes of this many bits."""
    raw: str | None = None
    """One of ``RAW_TYPES``: the samples of a file that has no header."""
    raw_channels: int | None = None
    """How many channels such a file interleaves."""
