# amaranth: UnusedElaboratable=no
"""From a Spec to a board's bitstream, through the Verilog export and the same flow as every report."""

import ctypes
from collections.abc import Mapping
from importlib import resources
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from amaranth import ClockSignal, Elaboratable, Instance, Module, ResetSignal
from amaranth.lib import io

from golden.spec import Spec
from rtl import Core
from synth.board.boards import BOARDS, Board
from synth.board.experiment import plan
from synth.board.selftest import SelfTest
from synth.cosim.cxxrtl import compile_library, compiler
from synth.errors import CheckError
from synth.export.hdl import export_hdl
from synth.flow.implementation import TIMEOUT, count_resources, fmax_mhz, place_and_route
from synth.flow.targets import TARGETS, check_fit
from synth.flow.tools import run_tool
from synth.progress import step, warn

SELFTEST = "selftest"
TOP = "top"


class _Packing(NamedTuple):
    pins: tuple[str, str]
    output_option: str
    packer: tuple[str, ...]
    suffix: str


_PACKING = {
    "nextpnr-ice40": _Packing(("--pcf", "top.pcf"), "--asc", ("icepack",), "bin"),
    "nextpnr-ecp5": _Packing(("--lpf", "top.lpf"), "--textcfg", ("ecppack", "--compress"), "bit"),
}


def build_bitstream(
    spec: Spec, lanes: int, name: str, board: str, *, timeout: float = TIMEOUT
) -> tuple[dict[str, bytes], dict[str, Any]]:
    """Return the self-test's bitstream by file name, and the facts about it for the report.

    Raises CheckError if the self-test fails in simulation, does not fit, or misses the board's clock.
    """
    chosen = BOARDS[board]
    target = TARGETS[chosen.target]
    core = Core(spec, lanes, dsp=target.dsp)
    with step(f"Simulating the self-test for {board}"):
        experiment = plan(core)
        selftest = SelfTest(core, experiment)
        verilog = export_hdl(selftest, SELFTEST).verilog
        if not (simulated := compiler() is not None):
            warn("the self-test was not simulated, because there is no C++ compiler")
        elif not passes(verilog, selftest.clocks):
            raise CheckError("the self-test fails in simulation: its checksum is not the golden model's")

    clock_mhz = chosen.platform().default_clk_frequency / 1e6
    packing = _PACKING[target.router]
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        used = synthesise_top(folder, chosen, verilog, timeout)
        routing = [*packing.pins, packing.output_option, "routed.txt"]
        paths = place_and_route(folder, TOP, target, routing, clock_mhz, timeout)
        if fmax_mhz(paths) < clock_mhz:
            raise CheckError(
                f"the self-test reaches {fmax_mhz(paths):.1f} MHz, short of the {clock_mhz:g} MHz of {board}, "
                f"on the path {paths[0]}; use fewer --lanes or narrower words"
            )
        packer, *options = packing.packer
        run_tool(packer, [*options, "routed.txt", "bitstream"], cwd=folder, timeout=timeout)
        bitstream = (folder / "bitstream").read_bytes()

    file = f"{name}_{board}.{packing.suffix}"
    return {file: bitstream}, {
        "board": board,
        "bitstream": file,
        "load": f"{chosen.loader} {file}",
        "leds": chosen.leds,
        "clock_mhz": clock_mhz,
        "fmax_mhz": fmax_mhz(paths),
        "resources": used,
        "simulated": simulated,
        "samples": experiment.samples,
        "erle_db": experiment.erle_db,
        "checksum": experiment.checksum,
        "seconds": selftest.clocks / clock_mhz / 1e6,
    }


def passes(verilog: str, clocks: int) -> bool:
    """Simulate the self-test's Verilog, with the multipliers' twins, and return whether it passes."""
    script = f"read_verilog selftest.v; hierarchy -top {SELFTEST}; write_cxxrtl -g0 selftest.cc"
    driver = resources.files(__package__).joinpath("driver.cc").read_text()
    files = {"selftest.v": f"`undef YOSYS\n{verilog}", "driver.cc": driver}
    library = ctypes.CDLL(str(compile_library(script, files)))
    return bool(library.verdict(ctypes.c_longlong(clocks)) == 0b01)


def synthesise_top(folder: Path, board: Board, verilog: str, timeout: float = TIMEOUT) -> Mapping[str, int]:
    """Write the board's pin constraints and mapped ``netlist.json`` to ``folder``. Return the cell counts."""
    target = TARGETS[board.target]
    board.platform().prepare(_Top(board), name=TOP, emit_src=False).extract(folder)
    (folder / "selftest.v").write_text(verilog)
    script = f"read_verilog selftest.v; read_rtlil {TOP}.il; {target.synthesis} -top {TOP} -json netlist.json"
    with step("Synthesising the self-test"):
        run_tool("yosys", ["-q", "-p", script], cwd=folder, timeout=timeout)
        used = count_resources(folder, TOP, target, _PACKING[target.router].pins, timeout)
    try:
        check_fit(used, target)
    except CheckError as error:
        raise CheckError(f"with the self-test around it, {error}") from None
    return used


class _Top(Elaboratable):
    """The exported self-test between the platform's clock, power-on reset and LEDs."""

    def __init__(self, board: Board) -> None:
        self._board = board

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.pass_led = passed = io.Buffer("o", platform.request(*self._board.pass_led, dir="-"))
        m.submodules.fail_led = failed = io.Buffer("o", platform.request(*self._board.fail_led, dir="-"))
        reset = ResetSignal(allow_reset_less=True)
        m.submodules.selftest = Instance(
            SELFTEST, i_clk=ClockSignal(), i_rst=reset, o_passed=passed.o, o_failed=failed.o
        )
        return m
