# amaranth: UnusedElaboratable=no
"""From a core to a board's bitstream, through the Verilog export and the same flow as every report."""

from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from amaranth import ClockSignal, Elaboratable, Instance, Module, ResetSignal
from amaranth.lib import io

from rtl import Core
from synth.board.boards import BOARDS, Board
from synth.board.experiment import plan
from synth.board.selftest import SelfTest
from synth.cosim.compiler import find_compiler
from synth.errors import CheckError
from synth.export.board_report import BoardReport
from synth.flow.implementation import TIMEOUT, count_resources, fmax_mhz, place_and_route
from synth.flow.targets import TARGETS, check_fit
from synth.flow.tools import run_tool
from synth.support.progress import step, warn


class _Packing(NamedTuple):
    pin_format: str
    output_option: str
    packer: tuple[str, ...]
    suffix: str


_PACKING = {
    "ice40": _Packing("pcf", "--asc", ("icepack",), "bin"),
    "ecp5": _Packing("lpf", "--textcfg", ("ecppack", "--compress"), "bit"),
}


def build_selftest(
    core: Core, name: str, board_name: str, *, timeout: float = TIMEOUT
) -> tuple[dict[str, str | bytes], BoardReport]:
    """Return the self-test's bitstream and sources by file name, and the facts about it.

    Raises CheckError if the self-test fails in simulation, does not fit, or misses the board's clock.
    """
    board, top = BOARDS[board_name], f"{name}_board"
    with step(f"Simulating the self-test for {board_name}"):
        experiment = plan(core)
        selftest = SelfTest(core, name, experiment)
        if not (simulated := find_compiler() is not None):
            warn("the self-test was not simulated, because there is no C++ compiler")
        elif not selftest.passes():
            raise CheckError("the self-test fails in simulation: its checksum is not the golden model's")

    with TemporaryDirectory() as scratch:
        resources = synthesise_top(Path(scratch), top, board, selftest, timeout)
        bitstream, reached_mhz = _route_and_pack(Path(scratch), top, board_name, timeout)

    file = f"{name}_{board_name}.{_packing(board).suffix}"
    return {file: bitstream, **selftest.files}, BoardReport(
        board=board_name,
        bitstream=file,
        load=f"{board.loader} {file}",
        leds=board.leds,
        clock_mhz=board.clock_mhz,
        fmax_mhz=reached_mhz,
        resources=dict(resources),
        simulated=simulated,
        samples=selftest.samples,
        erle_db=experiment.erle_db,
        checksum=experiment.checksum,
        seconds=selftest.clocks / board.clock_mhz / 1e6,
    )


def synthesise_top(
    folder: Path, top: str, board: Board, selftest: SelfTest, timeout: float = TIMEOUT
) -> Mapping[str, int]:
    """Write the board's pin constraints and mapped ``netlist.json`` to ``folder``. Return the cell counts."""
    target = TARGETS[board.target]
    board.platform().prepare(_Top(board, selftest.top), name=top, emit_src=False).extract(folder)
    (folder / "selftest.v").write_text(selftest.verilog, encoding="utf-8")
    script = f"read_verilog selftest.v; read_rtlil {top}.il; {target.synthesis} -top {top} -json netlist.json"
    with step("Synthesising the self-test"):
        run_tool("yosys", ["-q", "-p", script], cwd=folder, timeout=timeout)
        used = count_resources(folder, top, target, _pin_options(board, top), timeout)
    try:
        check_fit(used, target)
    except CheckError as error:
        raise CheckError(f"with the self-test around it, {error}") from None
    return used


def _route_and_pack(folder: Path, top: str, board_name: str, timeout: float) -> tuple[bytes, float]:
    """Return the bitstream, and the fastest clock at which it works."""
    board = BOARDS[board_name]
    routing = [*_pin_options(board, top), _packing(board).output_option, "routed.txt"]
    paths = place_and_route(folder, top, TARGETS[board.target], routing, board.clock_mhz, timeout)
    if fmax_mhz(paths) < board.clock_mhz:
        raise CheckError(
            f"the self-test reaches {fmax_mhz(paths):.1f} MHz, short of the {board.clock_mhz:g} MHz of "
            f"{board_name}, on the path {paths[0]}; use fewer --lanes or narrower words"
        )
    packer, *options = _packing(board).packer
    run_tool(packer, [*options, "routed.txt", "bitstream"], cwd=folder, timeout=timeout)
    return (folder / "bitstream").read_bytes(), fmax_mhz(paths)


def _packing(board: Board) -> _Packing:
    return _PACKING[TARGETS[board.target].fabric]


def _pin_options(board: Board, top: str) -> list[str]:
    pin_format = _packing(board).pin_format
    return [f"--{pin_format}", f"{top}.{pin_format}"]


class _Top(Elaboratable):
    """The exported self-test between the platform's clock, power-on reset and LEDs."""

    def __init__(self, board: Board, module: str) -> None:
        self._board, self._module = board, module

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.pass_led = passed = io.Buffer("o", platform.request(*self._board.pass_led, dir="-"))
        m.submodules.fail_led = failed = io.Buffer("o", platform.request(*self._board.fail_led, dir="-"))
        reset = ResetSignal(allow_reset_less=True)
        m.submodules.selftest = Instance(
            self._module, i_clk=ClockSignal(), i_rst=reset, o_passed=passed.o, o_failed=failed.o
        )
        return m
