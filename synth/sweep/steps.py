"""The two steps of a point. ``python -m synth.sweep.steps STEP POINT PARENT`` runs one, printing JSON."""

import dataclasses
import hashlib
import json
import os
import sys
import threading

import psutil
from amaranth.back import rtlil

from golden.metrics import decibels
from golden.scenarios import DEFAULT_SCENARIO, SCENARIOS
from golden.spec import RequestError
from rtl import Core
from synth.errors import CheckError
from synth.flow import implement
from synth.flow.targets import check_fit
from synth.flow.tools import tool_versions
from synth.hdl.hdl import export_hdl
from synth.request.options import Options
from synth.request.sizing import choose_core, hardware_of
from synth.request.tuning import load_and_tune
from synth.sweep import quality
from synth.sweep.points import Point
from synth.sweep.processes import kill_descendants
from synth.sweep.results import HardwareFigures, ModelFigures

_NO_LIMIT = 1e6
"""Seconds. The parent keeps the time, for all of a step's tools together."""


def core_of(point: Point) -> Core:
    """Return the core that ``build`` makes of these options."""
    options = Options.of(point)
    _, spec = load_and_tune(options)
    return choose_core(spec, hardware_of(options))


def netlist_digest(core: Core) -> str:
    return hashlib.sha256(rtlil.convert(core, emit_src=False).encode()).hexdigest()


def model(point: Point) -> ModelFigures:
    core, options = core_of(point), Options.of(point)
    target = options.hardware.target
    if target.dsp != "portable":
        check_fit({"dsp": core.multipliers}, target)
    scenario = SCENARIOS[options.signals.scenario or DEFAULT_SCENARIO]
    misalignment, samples = quality.steady_state(core.spec, scenario)
    return ModelFigures(
        spec=core.spec.options(),
        cycles_per_sample=core.cycles_per_sample,
        latency_cycles=core.latency_cycles,
        netlist=netlist_digest(core),
        tools=tool_versions(),
        misalignment_db=round(float(decibels(misalignment)), 2),
        convergence_samples=samples,
        coloured_convergence_samples=quality.samples_on_coloured_input(core.spec),
    )


def hardware(point: Point) -> HardwareFigures:
    given = Options.of(point).hardware
    verilog = export_hdl(core_of(point), given.name).verilog
    routed = implement(verilog, given.name, given.target, timeout=_NO_LIMIT)
    return HardwareFigures(routed.resources, routed.fmax_mhz, routed.critical_path)


def _stop_with(parent: psutil.Process) -> None:
    """A parent that is killed cannot stop its steps, and a router may run for an hour."""
    parent.wait()
    kill_descendants(psutil.Process())
    os._exit(1)


def main(step: str, point: str, parent_id: str) -> None:
    threading.Thread(target=_stop_with, args=[psutil.Process(int(parent_id))], daemon=True).start()
    try:
        figures = model(json.loads(point)) if step == "model" else hardware(json.loads(point))
        print(json.dumps({"figures": dataclasses.asdict(figures)}))
    except RequestError as error:
        print(json.dumps({"status": "invalid", "message": str(error)}))
    except CheckError as error:
        print(json.dumps({"status": "failed", "message": str(error)}))


if __name__ == "__main__":
    main(*sys.argv[1:])
