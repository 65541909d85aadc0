"""What a build found. The fields are the keys of ``report.json``, and the datasheet shows them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from golden.formats import Format
from synth.export.board_report import BoardReport


@dataclass(frozen=True)
class Checked:
    """How much of the RTL's work was compared with the bit-exact model."""

    samples: int
    mismatches: int
    simulator: str
    signals: str
    stall: float
    samples_with_freeze_and_reset: int
    samples_over_channels: int | None = None
    """Samples of different signals on every channel, in a random order and with clears."""


@dataclass(frozen=True, kw_only=True)
class BuildReport:
    """A field with a default applies only to some builds, and the others' JSON leaves it out."""

    name: str
    spec: Mapping[str, Any]
    formats: Mapping[str, Format]
    lanes: int
    channels: int
    control: str | None
    tlast: bool
    target: str

    resources: Mapping[str, int | None]
    fmax_mhz: float | None
    critical_path: str | None
    cycles_per_sample: int
    """With ``--block``, this and the latency count clocks a beat."""
    latency_cycles: int
    msps: float | None
    """At ``fmax_mhz``, over all channels."""
    sample_rate: float | None
    required_mhz: float | None
    clock_mhz: float | None
    """The user's ``--clock``."""

    verification: Checked
    erle_db: float
    held_erle_db: float
    float_erle_db: float
    evm_db: float | None = None
    symbol_error_rate: float | None = None
    saturations: int
    diverged: bool
    scale: float

    safe_levels: list[str]
    """Sentences that say on which signals the tuning is safe."""
    notes: list[str]
    warnings: list[str]
    command: str
    tools: Mapping[str, str]
    board: BoardReport | None = None
