"""What ``report.json`` and the datasheet say about a board's self-test."""

from dataclasses import dataclass


@dataclass(frozen=True)
class BoardReport:
    board: str
    bitstream: str
    """The name of its file."""
    load: str
    """The command that loads it."""
    leds: str
    clock_mhz: float
    fmax_mhz: float
    resources: dict[str, int]
    simulated: bool
    samples: int
    erle_db: float
    checksum: int
    seconds: float
    """From configuration to the verdict."""
