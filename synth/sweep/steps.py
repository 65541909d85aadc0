"""The two steps of a point. ``python -m synth.sweep.steps STEP POINT SECONDS`` runs one, printing JSON."""

import hashlib
import json
import os
import signal
import sys
import threading
from pathlib import Path
from typing import Any

from amaranth.back import rtlil

from golden.scenarios import DEFAULT_SCENARIO, SCENARIOS
from golden.spec import RequestError
from rtl import Core
from synth.cli.request import Request
from synth.errors import CheckError
from synth.export import export_hdl
from synth.flow import implement
from synth.flow.targets import check_fit
from synth.flow.tools import run_tool, tool_versions
from synth.sweep.points import Point
from synth.sweep.quality import quality


class _OutOfTimeError(BaseException):
    """Not an Exception, so that no library mistakes it for a failure of its own."""


def netlist_digest(core: Core) -> str:
    return hashlib.sha256(rtlil.convert(core, emit_src=False).encode()).hexdigest()


def model(request: Request) -> dict[str, Any]:
    """Return what needs no tool: the core's timing in clocks, its netlist's digest and its quality."""
    core = request.core()
    check_fit({"dsp": core.multipliers} if request.target.dsp != "portable" else {}, request.target)
    return {
        "spec": core.spec.options(),
        "cycles_per_sample": core.cycles_per_sample,
        "latency_cycles": core.latency_cycles,
        "netlist": netlist_digest(core),
        "tools": tool_versions(),
        **quality(core.spec, SCENARIOS[request.scenario_name or DEFAULT_SCENARIO]),
    }


def hardware(request: Request) -> dict[str, Any]:
    verilog = export_hdl(request.core(), request.name).verilog
    implementation = implement(verilog, request.name, request.target, timeout=1e6)
    return {
        "resources": implementation.resources,
        "fmax_mhz": implementation.fmax_mhz,
        "critical_path": implementation.critical_path,
    }


def run(name: str, point: Point, seconds: float) -> dict[str, Any]:
    def give_up(*_: object) -> None:
        raise _OutOfTimeError  # This unwinds through subprocess.run, which stops the tool.

    try:
        request = Request(point)
        if name == "hardware":
            # A tool's first run compiles it, which is no fault of this point.
            for tool in filter(None, ("yosys", request.target.router)):
                run_tool(tool, ["--version"], cwd=Path.cwd(), timeout=60)
        signal.signal(signal.SIGALRM, give_up)
        signal.setitimer(signal.ITIMER_REAL, seconds)
        try:
            return {"status": "ok", **{"model": model, "hardware": hardware}[name](request)}
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
    except RequestError as error:
        return {"status": "invalid", "message": str(error)}
    except CheckError as error:
        return {"status": "failed", "message": str(error)}
    except _OutOfTimeError:
        return {"status": "timed out", "message": f"the {name} step did not finish in {seconds:g} s"}


def _stop_with_parent() -> None:
    """The parent holds the other end of standard input, so it closes however the parent ends."""
    os.read(sys.stdin.fileno(), 1)
    signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGALRM)


if __name__ == "__main__":
    threading.Thread(target=_stop_with_parent, daemon=True).start()
    print(json.dumps(run(sys.argv[1], json.loads(sys.argv[2]), float(sys.argv[3]))))
