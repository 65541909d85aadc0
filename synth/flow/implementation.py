"""From Verilog to cell counts and a clock rate."""

import json
import re
import tempfile
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from synth.errors import CheckError
from synth.flow.harness import register_ports
from synth.flow.targets import Target, check_fit, target_named
from synth.flow.timing import TimedPath, slowest_paths
from synth.flow.tools import run_tool, tool_versions
from synth.support.cache import cached
from synth.support.progress import step

GOAL_MHZ = 200
"""What nextpnr is asked for by default. It keeps optimising the worst path of a design that misses it."""
TIMEOUT = 1800.0
"""Seconds allowed to each tool."""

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

    goal_mhz = clock_mhz or GOAL_MHZ

    def build(folder: Path) -> None:
        netlist = json.loads((mapped / "netlist.json").read_bytes())
        register_ports(netlist["modules"][name], target.router)
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            Path(scratch, "netlist.json").write_text(json.dumps(netlist))
            paths = place_and_route(Path(scratch), name, target, ["--seed", str(seed)], goal_mhz, timeout)
        (folder / "paths.json").write_text(json.dumps([vars(path) for path in paths]))

    key: list[str | bytes] = [
        mapped.name,
        f"{seed} {goal_mhz:g} {target.placers}",
        *_sources("harness sdf block_timing timing"),
    ]
    routed = cached("routed", key, build)
    paths = tuple(
        TimedPath(**{**path, "through": tuple(path["through"])})
        for path in json.loads((routed / "paths.json").read_bytes())
    )
    method = (
        f"Placed and routed with seed {seed} and a register on every port; paths inside DSP blocks count."
    )
    return Implementation(resources, fmax_mhz(paths), paths, (target.units, method))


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
        (folder / "resources.json").write_text(json.dumps(resources))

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
    arguments = [*options, "-q", "--json", "netlist.json", "--freq", f"{goal_mhz:g}", "--timing-allow-fail"]
    module = json.loads((folder / "netlist.json").read_bytes())["modules"][name]
    dsp_blocks = sum(cell["type"] in target.cells["dsp"] for cell in module["cells"].values())
    arguments += [*target.placer(dsp_blocks), "--sdf", "routed.sdf"]
    with step(f"Placing and routing for {target.name}"):
        try:
            run_tool(target.router, [*target.device, *arguments], cwd=folder, timeout=timeout)
        except CheckError as error:
            if _NO_ROOM.search(str(error)):
                raise CheckError(
                    f"the core does not fit {target.name}: its LUTs and flip-flops leave too little room to "
                    f"place it; use fewer --lanes or narrower words, or a larger --target ({error})"
                ) from None
            raise
        return slowest_paths((folder / "routed.sdf").read_text(), module)


def _sources(modules: str) -> list[bytes]:
    """The code behind a timing result, so that a new release never reuses an old one's figure."""
    return [Path(__file__).with_name(f"{module}.py").read_bytes() for module in modules.split()]
