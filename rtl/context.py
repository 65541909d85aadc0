"""What an algorithm's datapath is given, and what it hands back."""

from dataclasses import dataclass
from typing import Any

from amaranth import Signal

from golden.formats import Formats
from golden.spec import Spec
from rtl.schedule.pipeline import Pipeline
from rtl.schedule.timed import Timed


@dataclass(frozen=True)
class WeightAccess:
    """The register port's request for one weight, steady during the passes that serve it."""

    index: Signal
    writes: Signal
    written: Signal
    read: Signal


@dataclass
class Context:
    """``x``, ``d`` and ``adapts`` are scalars. ``factor``, ``threshold`` and ``inflation`` are settings."""

    pipe: Pipeline
    formats: Formats
    lanes: int
    x: Timed
    d: Timed
    adapts: Timed
    factor: Timed
    threshold: Timed
    inflation: Timed
    access: WeightAccess | None
    weight_store: Any = None

    @property
    def spec(self) -> Spec:
        return self.formats.spec
