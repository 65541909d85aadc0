"""Run the points of a sweep side by side, and remember every step that finishes."""

import contextlib
import json
import os
from collections.abc import Sequence
from multiprocessing.pool import ThreadPool
from pathlib import Path
from typing import Any

from synth.flow.targets import TARGETS
from synth.flow.tools import tool_versions
from synth.support import cache
from synth.support.progress import note
from synth.sweep import processes
from synth.sweep.points import Point
from synth.sweep.results import HardwareFigures, ModelFigures, Result, StepError

TIMEOUT = 600.0
_CLUSTER_JOBS = 64


def sweep(
    points: Sequence[Point],
    *,
    jobs: int | None = None,
    timeout: float | None = None,
    scheduler: str | None = None,
) -> list[Result]:
    """Return a result for each point, in order."""
    at_once = jobs or (_CLUSTER_JOBS if scheduler else os.cpu_count() or 1)
    runner = processes.cluster(scheduler) if scheduler else contextlib.nullcontext(processes.run_here)
    results: dict[int, Result] = {}
    with runner as run, ThreadPool(min(at_once, len(points))) as pool:

        def evaluate(index: int) -> tuple[int, Result, bool]:
            evaluation = _Evaluation(points[index], run, timeout or TIMEOUT)
            return index, evaluation.result(), evaluation.was_cached

        for index, result, was_cached in pool.imap_unordered(evaluate, range(len(points))):
            results[index] = result
            settings = " ".join(f"{name}={value}" for name, value in result.options.items())
            note(f"[{len(results)}/{len(points)}] {settings}: {'cached' if was_cached else result.status}")
    return [results[index] for index in range(len(points))]


class _Evaluation:
    """The steps of one point. Their figures are cached on this machine, wherever they were worked out."""

    def __init__(self, point: Point, run: processes.Runner, timeout: float) -> None:
        self._point, self._run, self._timeout = point, run, timeout
        self.was_cached = True

    def result(self) -> Result:
        point, model = self._point, None
        try:
            key = [json.dumps(point, sort_keys=True), processes.release()]
            model = ModelFigures(**self._step("model", key, max(self._timeout, TIMEOUT)))
            if not TARGETS[point["target"]].synthesis:
                return Result(point, model)
            # By netlist, so that a change to the models or the tuning does not route every core again.
            flow = processes.source_digest("synth/hdl", "synth/flow")
            key = [model.netlist, point["target"], json.dumps(tool_versions()), flow]
            return Result(point, model, HardwareFigures(**self._step("hardware", key, self._timeout)))
        except StepError as error:
            return Result(point, model, status=error.status, message=error.message)

    def _step(self, name: str, key: list[str], seconds: float) -> dict[str, Any]:
        def build(folder: Path) -> None:
            self.was_cached = False
            (folder / "figures.json").write_text(json.dumps(self._run(name, self._point, seconds)))

        return json.loads((cache.cached("points", [name, *key], build) / "figures.json").read_bytes())
