"""From Verilog to cell counts and a clock rate."""

import json
import re
import tempfile
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from synth.errors import CheckError
from synth.flow.harness import register_ports
from synth.flow.targets import Target, check_fit, target_named
from synth.flow.timing import TimedPath, slowest_paths
from synth.flow.tools import ToolTimeoutError, run_tool, tool_versions
from synth.support.cache import cached
from synth.support.progress import step, warn

GOAL_MHZ = 200
"""What nextpnr is asked for by default. It keeps optimising the worst path of a design that misses it."""
TIMEOUT = 1800.0
"""Seconds allowed to each tool."""

_TIMING_MODULES = ("harness", "sdf", "block_timing", "timing")
_NO_ROOM = re.compile("Unable to (place|find)|Failed to expand region")


@dataclass(frozen=True)
class Implementation:
    """``resources`` counts the bare core. ``paths`` is slowest first, and empty if nothing was routed."""

    resources: dict[str, int]
    fmax_mhz: float | None = None
    paths: tuple[TimedPath, ...] = ()
    notes: tuple[str, ...] = ()

    @property
    def critical_path(self) -> str | None:
        return str(self.paths[0]) if self.paths else None


def implement(
    verilog: str,
    name: str,
    target: Target | str,
    *,
    seed: int = 1,
    route: bool = True,
    clock_mhz: float | None = None,
    timeout: float = TIMEOUT,
) -> Implementation:
    """Synthesise module ``name``, then place, route and time it with a register on every port.

    ``clock_mhz`` is the goal of place and route; missing it is no error, and shows in ``fmax_mhz``.
    Results are cached. Raises CheckError if the design does not fit, or a tool fails or times out.
    """
    target = target_named(target)
    if not target.synthesis:
        return Implementation({}, notes=("Not synthesised: no target was chosen.",))
    mapped = synthesise(verilog, name, target, timeout)
    resources = json.loads((mapped / "resources.json").read_bytes())
    check_fit(resources, target)
    if not (route and target.timed):
        return Implementation(
            resources, notes=(target.units, "Counted after synthesis; not routed or timed.")
        )

    paths = _route(mapped, name, target, seed, clock_mhz or GOAL_MHZ, timeout)
    method = f"Placed and routed with seed {seed} and a register on every port; "
    method += "paths inside DSP and RAM blocks count."
    return Implementation(resources, fmax_mhz(paths), paths, (target.units, method))


def _route(
    mapped: Path, name: str, target: Target, seed: int, goal_mhz: float, timeout: float
) -> tuple[TimedPath, ...]:
    """Return the slowest paths of the netlist in ``mapped``, with its ports registered."""

    def build(folder: Path) -> None:
        netlist = json.loads((mapped / "netlist.json").read_bytes())
        register_ports(netlist["modules"][name], target.router)
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            Path(scratch, "netlist.json").write_text(json.dumps(netlist), encoding="utf-8")
            paths = place_and_route(Path(scratch), name, target, ["--seed", str(seed)], goal_mhz, timeout)
        (folder / "paths.json").write_text(json.dumps(list(map(asdict, paths))), encoding="utf-8")

    # With the code that times it in the key, a new release never reuses an old one's figure.
    code = [Path(__file__).with_name(f"{module}.py").read_bytes() for module in _TIMING_MODULES]
    routed = cached("routed", [mapped.name, f"{seed} {goal_mhz:g} {target.placers}", *code], build)
    stored = json.loads((routed / "paths.json").read_bytes())
    return tuple(TimedPath(**path | {"through": tuple(path["through"])}) for path in stored)


def fmax_mhz(paths: Sequence[TimedPath]) -> float:
    return round(1000 / paths[0].delay_ns, 2)


def synthesise(verilog: str, name: str, target: Target, timeout: float = TIMEOUT) -> Path:
    """Return a cached folder with the mapped ``netlist.json`` and its ``resources.json``."""

    def build(folder: Path) -> None:
        (folder / "core.v").write_text(verilog, encoding="utf-8")
        script = f"read_verilog core.v; {target.synthesis} -top {name}; write_json netlist.json"
        with step(f"Synthesising for {target.name}"):
            run_tool("yosys", ["-q", "-p", script], cwd=folder, timeout=timeout)
            resources = count_resources(folder, name, target, (), timeout)
        (folder / "resources.json").write_text(json.dumps(resources), encoding="utf-8")

    # The header comment records the command, which must not cost a second synthesis.
    code = re.sub(r"\A(//.*\n)+", "", verilog)
    return cached(
        "mapped", [code, name, repr(replace(target, placers={})), json.dumps(tool_versions())], build
    )


def count_resources(
    folder: Path, name: str, target: Target, options: Sequence[str], timeout: float
) -> dict[str, int]:
    """Count ``folder/netlist.json``, as nextpnr packs it where the target has a router."""
    cells = json.loads((folder / "netlist.json").read_bytes())["modules"][name]["cells"]
    used: Mapping[str, int] = Counter(cell["type"] for cell in cells.values())
    if target.timed:
        pack = [*target.device, "-q", "--json", "netlist.json", "--pack-only", "--report", "packed.json"]
        run_tool(target.router, [*pack, *options], cwd=folder, timeout=timeout)
        packed = json.loads((folder / "packed.json").read_bytes())["utilization"]
        used = {**used, **{cell: counts["used"] for cell, counts in packed.items()}}
    return {
        resource: sum(
            weight * count
            for pattern, weight in weights.items()
            for cell, count in used.items()
            if re.fullmatch(pattern, cell)
        )
        for resource, weights in target.cells.items()
    }


def place_and_route(
    folder: Path, name: str, target: Target, options: Sequence[str], goal_mhz: float, timeout: float = TIMEOUT
) -> list[TimedPath]:
    """Run nextpnr on ``folder/netlist.json`` and return the slowest paths."""
    module = json.loads((folder / "netlist.json").read_bytes())["modules"][name]
    placer = target.placer_for(sum(cell["type"] in target.cells["dsp"] for cell in module["cells"].values()))
    arguments = [*options, "--freq", f"{goal_mhz:g}"]
    patience = placer.patience * max(1, len(module["cells"]) / 1000)
    with step(f"Placing and routing for {target.name}"):
        try:
            _run_router(folder, target, [*arguments, *placer.options], min(timeout, patience))
        except ToolTimeoutError:
            if timeout <= patience:
                raise
            warn(f"{' '.join(placer.options)} did not finish in {patience:.3g} s: trying without it")
            _run_router(folder, target, arguments, timeout)
        return slowest_paths((folder / "routed.sdf").read_text(encoding="utf-8"), module)


def _run_router(folder: Path, target: Target, arguments: Sequence[str], timeout: float) -> None:
    files = ["--json", "netlist.json", "--sdf", "routed.sdf"]
    command = [*target.device, *arguments, *files, "-q", "--timing-allow-fail"]
    try:
        run_tool(target.router, command, cwd=folder, timeout=timeout)
    except CheckError as error:
        if not _NO_ROOM.search(str(error)):
            raise
        raise CheckError(
            f"the core does not fit {target.name}: its LUTs and flip-flops leave too little room to "
            f"place it; use fewer --lanes or narrower words, or a larger --target ({error})"
        ) from None
