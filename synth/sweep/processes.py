"""Run a step in a process of its own, here or on a Dask cluster.

Only JSON passes to and from a step. So it may run on another machine, and one that crashes or hangs costs
its own row and no other.
"""

import contextlib
import functools
import hashlib
import json
import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import psutil

from golden.spec import RequestError
from synth.errors import CheckError
from synth.flow.targets import TARGETS
from synth.flow.tools import run_tool, tool_versions
from synth.support import progress
from synth.sweep.points import Point
from synth.sweep.results import StepError

Runner = Callable[[str, Point, float], dict[str, Any]]
"""Takes a step's name, a point and a time limit. Returns the step's figures, or raises StepError."""

_ROOT = Path(__file__).parents[2]
_CONNECT_SECONDS = 20
_WORKER_SECONDS = 600


def run_here(step: str, point: Point, seconds: float) -> dict[str, Any]:
    if step == "hardware":
        # A tool's first run compiles it, which must not count against this point's time.
        for tool in filter(None, ("yosys", TARGETS[point["target"]].router)):
            run_tool(tool, ["--version"], cwd=Path.cwd(), timeout=60)
    search_path = os.pathsep.join(filter(None, [str(_ROOT), os.environ.get("PYTHONPATH")]))
    with psutil.Popen(
        [sys.executable, "-P", "-m", "synth.sweep.steps", step, json.dumps(point), str(os.getpid())],
        env=os.environ | {"PYTHONPATH": search_path},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        try:
            output, remarks = process.communicate(timeout=seconds)
        except subprocess.TimeoutExpired:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.suspend()  # So that it starts no other tool meanwhile.
                kill_descendants(process)
                process.kill()
            raise StepError("timed out", f"the {step} step did not finish in {seconds:g} s") from None
    if process.returncode:
        last_line = "".join(remarks.splitlines()[-1:])
        raise StepError("failed", f"ended with status {process.returncode}. {last_line}".strip())
    reply = json.loads(output)
    if "figures" not in reply:
        raise StepError(reply["status"], reply["message"])
    return reply["figures"]


def kill_descendants(process: psutil.Process) -> None:
    for descendant in process.children(recursive=True):
        with contextlib.suppress(psutil.NoSuchProcess):
            descendant.kill()


def run_on_worker(client_release: str, step: str, point: Point, seconds: float) -> dict[str, Any]:
    """Run a step, unless this machine's code or tools would give other figures than the client's."""
    if client_release != release():
        raise StepError("failed", "the worker has another release of this package or its tools")
    return run_here(step, point, seconds)


@contextlib.contextmanager
def cluster(scheduler: str) -> Iterator[Runner]:
    try:
        import distributed
    except ImportError:
        raise RequestError("--scheduler needs Dask: install this package with its `cluster` extra") from None

    def run(step: str, point: Point, seconds: float) -> dict[str, Any]:
        try:
            return client.submit(run_on_worker, release(), step, point, seconds, pure=False).result()
        except StepError:
            raise
        except Exception as error:  # A worker died, or lacks this package: any error at all may come back.
            raise StepError("failed", f"on the cluster: {type(error).__name__}: {error}") from None

    try:
        client = distributed.Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise RequestError(f"--scheduler {scheduler}: no Dask scheduler answers there ({error})") from None
    with client:
        try:
            with progress.step("Waiting for a worker"):
                client.wait_for_workers(1, timeout=_WORKER_SECONDS)
        except TimeoutError:
            raise CheckError(
                f"no worker joined the scheduler at {scheduler} in {_WORKER_SECONDS} s"
            ) from None
        yield run


def release() -> str:
    """Return what tells this code and its tools from any other."""
    return source_digest("golden", "rtl", "synth") + json.dumps(tool_versions())


@functools.cache
def source_digest(*packages: str) -> str:
    sources = sorted(path for package in packages for path in (_ROOT / package).rglob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()
