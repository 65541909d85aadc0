"""A command's options as frozen records. A field that is None was left out.

``synth.cli.options`` has each option's help and limits. This module loads no heavy library, so that
``--help`` can use it.
"""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Final, Literal, Self

from synth.flow.targets import Target, target_named
from synth.recordings.options import ReadOptions

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

    from synth.recordings.signals import Recording

AUTO: Final = "auto"
DEFAULT_NAME = "adaptive_fir"
DEFAULT_TARGET = "ecp5-85k"

PIPELINE_NAMES = ("delay", "lookahead")
"""The options that may be ``auto``."""

WIDTH_NAMES = ("weight_width", "coefficient_width")
"""The widths that follow from the tuning when they are left out."""

FILE_NAMES = ("scale", *(option.name for option in dataclasses.fields(ReadOptions)))
"""The options that say how to read a file."""

_FOLDERS = {"simulate": "simulation", "design": "design", "report": "reports"}


@dataclass(frozen=True, kw_only=True)
class FilterOptions:
    """The fields of a Spec, before tuning has filled the gaps."""

    algorithm: str | None = None
    taps: int | None = None
    data_width: int | None = None
    weight_width: int | None = None
    coefficient_width: int | None = None
    weight_range: int | None = None
    step: float | None = None
    variable_step: bool | None = None
    step_window: int | None = None
    threshold: float | None = None
    forgetting: float | None = None
    gain: float | None = None
    order: int | None = None
    regularization: float | None = None
    p_limit: float | None = None
    updates: int | None = None
    stride: int | None = None
    delay: int | Literal["auto"] | None = None
    lookahead: int | Literal["auto"] | None = None
    leakage: float | None = None
    dc_block: bool | None = None
    x_delay: int | None = None
    d_delay: int | None = None
    complex: bool | None = None
    references: int | None = None
    block: int | None = None
    constellation: str | None = None
    level: float | None = None
    decimation: int | None = None
    initial_tap: int | None = None

    def given(self) -> dict[str, Any]:
        """Return the options that were set, as keywords of ``golden.tune``."""
        return {name: value for name, value in dataclasses.asdict(self).items() if value is not None}

    @property
    def automatic(self) -> tuple[str, ...]:
        """The options that are ``auto``."""
        return tuple(name for name in PIPELINE_NAMES if getattr(self, name) == AUTO)


FILTER_NAMES = tuple(option.name for option in dataclasses.fields(FilterOptions))


@dataclass(frozen=True, kw_only=True)
class SignalOptions:
    """Where the signals come from: files if ``x`` names any, and else a scenario."""

    x: tuple[str, ...] = ()
    d: str | None = None
    scale: float | None = None
    scenario: str | None = None
    samples: int | None = None
    seed: int = 0
    train: int | None = None
    blind: int | None = None
    input_rms: float | None = None
    noise_rms: float | None = None
    drift_rms: float | None = None

    @property
    def sources(self) -> tuple[str, ...]:
        """Every ``FILE`` or ``FILE:column`` that was named."""
        return (*self.x, self.d) if self.d else self.x


@dataclass(frozen=True, kw_only=True)
class GoalOptions:
    """What ``design`` must reach."""

    erle: float | None = None
    evm: float | None = None
    convergence_time: float | None = None
    conditions: Literal["call", "recorded"] | None = None
    tail: float | None = None


@dataclass(frozen=True, kw_only=True)
class HardwareOptions:
    """What changes a core's timing, area or ports, and none of its output bits. ``clock`` is in MHz."""

    target: Target = field(default_factory=lambda: target_named(DEFAULT_TARGET))
    lanes: int | None = None
    channels: int = 1
    sample_rate: float | None = None
    clock: float | None = None
    control: bool = False
    tlast: bool = False
    name: str = DEFAULT_NAME
    board: str | None = None
    place_seed: int = 1


@dataclass(frozen=True, kw_only=True)
class RunOptions:
    """How a command does its work."""

    engine: Literal["float", "fixed", "rtl"] | None = None
    runs: int | None = None
    json: bool = False
    jobs: int | None = None
    scheduler: str | None = None
    timeout: float | None = None
    out: str | None = None


@dataclass(frozen=True, kw_only=True)
class Options:
    """All that one command was told."""

    command: str = "build"
    filter: FilterOptions = field(default_factory=FilterOptions)
    signals: SignalOptions = field(default_factory=SignalOptions)
    reading: ReadOptions = field(default_factory=ReadOptions)
    goal: GoalOptions = field(default_factory=GoalOptions)
    hardware: HardwareOptions = field(default_factory=HardwareOptions)
    run: RunOptions = field(default_factory=RunOptions)

    inputs: tuple[Path, ...] = ()
    """The files that the command reads, which must never be overwritten."""
    given: frozenset[str] = frozenset()
    """The options that were set, on the command line or in a SPEC.toml."""
    typed: frozenset[str] = frozenset()
    """Those on the command line. One SPEC.toml serves every command, so only these must have an effect."""
    stored_choices: frozenset[str] = frozenset()
    """Those whose stored value an earlier command chose."""
    sweep: Mapping[str, Any] = field(default_factory=dict)
    """For ``report``: the options of its points, with a list for each that is swept."""

    @classmethod
    def of(cls, values: Mapping[str, Any], command: str = "build") -> Self:
        """Sort values, as a SPEC.toml spells them, into the records."""
        values = {name: value for name, value in values.items() if value is not None}
        names = frozenset(values)
        if "target" in values:
            values["target"] = target_named(values["target"])
        if "control" in values:
            values["control"] = values["control"] == "axi-lite"
        if "x" in values:
            values["x"] = (values["x"],) if isinstance(values["x"], str) else tuple(values["x"])
        return cls(
            command=command,
            filter=_record(FilterOptions, values),
            signals=_record(SignalOptions, values),
            reading=_record(ReadOptions, values),
            goal=_record(GoalOptions, values),
            hardware=_record(HardwareOptions, values),
            run=_record(RunOptions, values),
            given=names,
            typed=names,
        )

    @property
    def out(self) -> Path:
        return Path(self.run.out or _FOLDERS.get(self.command, Path("build", self.hardware.name)))

    def sample_rate(self, recording: Recording) -> float | None:
        """Return the rate that was given, or else that of the recording."""
        return self.hardware.sample_rate or recording.sample_rate


def _record[Record: DataclassInstance](kind: type[Record], values: Mapping[str, Any]) -> Record:
    names = {option.name for option in dataclasses.fields(kind)}
    return kind(**{name: value for name, value in values.items() if name in names})
