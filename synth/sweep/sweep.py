"""Run the points of a sweep, each step in a process of its own, and remember every one that finishes.

Only JSON passes between this process and a step, and results are cached here. So a step may run on
another machine, and one that crashes or hangs costs its own row and no other.
"""

import functools
import hashlib
import json
import os
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from multiprocessing.pool import ThreadPool
from pathlib import Path
from typing import Any

from golden.spec import RequestError
from synth.errors import CheckError
from synth.flow.targets import TARGETS
from synth.flow.tools import tool_versions
from synth.support import cache
from synth.support.progress import note, step
from synth.sweep.points import Point

Row = dict[str, Any]
Runner = Callable[[str, Point, float], Row]

TIMEOUT = 600.0
_ROOT = Path(__file__).parents[2]
_WARM_UP_SECONDS = 300
"""A step keeps its own time, from when the tools are compiled. This much later it is taken to be stuck."""
_CLUSTER_SECONDS = 20
_CLUSTER_JOBS = 64


class _UnfinishedError(Exception):
    """Carries a step's failure past the cache, so that the next sweep tries it again."""


def sweep(
    points: Sequence[Point],
    *,
    jobs: int | None = None,
    timeout: float = TIMEOUT,
    scheduler: str | None = None,
) -> list[Row]:
    """Return a row for each point, in order. Its ``status`` is ok, invalid, failed or timed out."""
    release, flow = _release(), _digest("synth/export", "synth/flow")

    def evaluate(index: int) -> tuple[int, Row, bool]:
        point = points[index]
        row: Row = {"options": point}
        try:
            key = ["model", json.dumps(point, sort_keys=True), release]
            model, known = _remembered(key, lambda: run("model", point, max(timeout, TIMEOUT)))
            row |= model
            if not TARGETS[point["target"]].synthesis:
                return index, row, known
            key = ["hardware", row["netlist"], point["target"], json.dumps(tool_versions()), flow]
            hardware, known = _remembered(key, lambda: run("hardware", point, timeout))
        except _UnfinishedError as failure:
            return index, row | failure.args[0], False
        return index, row | hardware, known

    rows: dict[int, Row] = {}
    at_once = jobs or (_CLUSTER_JOBS if scheduler else os.cpu_count() or 1)
    with _runner(scheduler) as run, ThreadPool(min(at_once, len(points))) as pool:
        for index, row, known in pool.imap_unordered(evaluate, range(len(points))):
            rows[index] = row
            settings = " ".join(f"{name}={value}" for name, value in row["options"].items())
            note(f"[{len(rows)}/{len(points)}] {settings}: {'cached' if known else row['status']}")
    return [rows[index] for index in range(len(points))]


def run_step(name: str, point: Point, timeout: float) -> Row:
    """Run one step of one point in a new process on this machine. It stops if this process ends."""
    watched, held = os.pipe()
    path = os.pathsep.join(filter(None, [str(_ROOT), os.environ.get("PYTHONPATH")]))
    try:
        finished = subprocess.run(
            [sys.executable, "-P", "-m", "synth.sweep.steps", name, json.dumps(point), str(timeout)],
            env=os.environ | {"PYTHONPATH": path},
            timeout=timeout + _WARM_UP_SECONDS,
            stdin=watched,
            capture_output=True,
            text=True,
        )
    except subprocess.TimeoutExpired:
        return {"status": "timed out", "message": f"the {name} step was stuck and was stopped"}
    finally:
        os.close(watched)
        os.close(held)
    if finished.returncode:
        last_words = "".join(finished.stderr.splitlines()[-1:])
        return {
            "status": "failed",
            "message": f"ended with status {finished.returncode}. {last_words}".strip(),
        }
    return json.loads(finished.stdout)


def run_step_of_release(release: str, name: str, point: Point, timeout: float) -> Row:
    """Run a step on a worker, unless its code or tools would give other figures than the client's."""
    if release != _release():
        return {"status": "failed", "message": "the worker has another release of this package or its tools"}
    return run_step(name, point, timeout)


def _remembered(key: list[str], compute: Callable[[], Row]) -> tuple[Row, bool]:
    """Return a step's result, and whether it was known already."""
    known = True

    def build(folder: Path) -> None:
        nonlocal known
        known, result = False, compute()
        if result["status"] != "ok":
            raise _UnfinishedError(result)
        (folder / "result.json").write_text(json.dumps(result))

    return json.loads((cache.cached("points", key, build) / "result.json").read_bytes()), known


def _release() -> str:
    return _digest("golden", "rtl", "synth") + json.dumps(tool_versions())


@functools.cache
def _digest(*packages: str) -> str:
    sources = sorted(path for package in packages for path in (_ROOT / package).rglob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()


@contextmanager
def _runner(scheduler: str | None) -> Iterator[Runner]:
    if scheduler is None:
        yield run_step
        return
    try:
        import distributed
    except ImportError:
        raise RequestError("--scheduler needs Dask: install this package with its `cluster` extra") from None

    def run_on_cluster(name: str, point: Point, timeout: float) -> Row:
        try:
            return client.submit(run_step_of_release, _release(), name, point, timeout, pure=False).result()
        except Exception as error:  # A worker died, or lacks this package: any error at all may come back.
            return {"status": "failed", "message": f"on the cluster: {type(error).__name__}: {error}"}

    try:
        client = distributed.Client(scheduler, timeout=_CLUSTER_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise RequestError(f"--scheduler {scheduler}: no Dask scheduler answers there ({error})") from None
    with client:
        try:
            with step("Waiting for a worker"):
                client.wait_for_workers(1, timeout=TIMEOUT)
        except TimeoutError:
            raise CheckError(f"no worker joined the scheduler at {scheduler} in {TIMEOUT:g} s") from None
        yield run_on_cluster
