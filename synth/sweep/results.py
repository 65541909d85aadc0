"""What is known of one point. Each record passes between processes, and into the cache, as JSON."""

from dataclasses import asdict, dataclass, fields
from typing import Any, Literal, Self

from synth.sweep.points import Point

Status = Literal["ok", "invalid", "failed", "timed out"]


class StepError(Exception):
    """A step has no figures. It is not cached, so the next sweep tries it again."""

    def __init__(self, status: Status, message: str) -> None:
        super().__init__(status, message)
        self.status, self.message = status, message


@dataclass(frozen=True)
class ModelFigures:
    """What needs no tool. ``netlist`` is a digest of the core, and a count of samples is None for never."""

    spec: dict[str, Any]
    cycles_per_sample: int
    latency_cycles: int
    netlist: str
    tools: dict[str, str]
    misalignment_db: float
    convergence_samples: int | None
    coloured_convergence_samples: int | None


@dataclass(frozen=True)
class HardwareFigures:
    resources: dict[str, int]
    fmax_mhz: float | None
    critical_path: str | None


@dataclass(frozen=True)
class Result:
    """A point that fails keeps the figures of the step that it passed."""

    options: Point
    model: ModelFigures | None = None
    hardware: HardwareFigures | None = None
    status: Status = "ok"
    message: str | None = None

    def to_json(self) -> dict[str, Any]:
        document: dict[str, Any] = {"options": self.options, "status": self.status, "message": self.message}
        for figures in (self.model, self.hardware):
            document |= asdict(figures) if figures else {}
        return document

    @classmethod
    def from_json(cls, document: dict[str, Any]) -> Self:
        def figures(kind: type) -> Any:
            names = [field.name for field in fields(kind)]
            return kind(*(document[name] for name in names)) if document.keys() >= set(names) else None

        model, hardware = figures(ModelFigures), figures(HardwareFigures)
        return cls(document["options"], model, hardware, document["status"], document["message"])
