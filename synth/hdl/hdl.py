"""One Amaranth design, printed in both languages from one word-level netlist."""

import json
from pathlib import Path
from typing import NamedTuple

from amaranth.back import rtlil
from amaranth.lib import wiring

from synth.flow.tools import run_tool, tool_versions
from synth.hdl.lowering import lower
from synth.hdl.names import check_identifier
from synth.hdl.outline import outline_of
from synth.hdl.verilog import print_verilog
from synth.hdl.vhdl import print_vhdl
from synth.support.cache import cached

# Only tidying: registers stay whole, unmerged and under their own names, as the designer wrote them.
# Only a RamBlock's read register joins its memory, to print as the read that every tool infers a RAM from.
_SCRIPT = """
read_rtlil core.il
proc
opt_expr -mux_undef -mux_bool
opt_merge t:$dff %n
opt_muxtree
opt_expr -mux_undef -mux_bool
opt_clean
memory_collect
opt_dff -nosdff a:no_rw_check %m
opt_clean
memory_dff a:no_rw_check %m
dffunmap
opt_clean
write_json core.json
"""
_TIMEOUT = 900


class Hdl(NamedTuple):
    verilog: str
    vhdl: str


def export_hdl(core: wiring.Component, name: str, header: str = "") -> Hdl:
    """Return ``core`` as a Verilog module and a VHDL entity called ``name``, under the comment ``header``."""
    outline = outline_of(core)
    check_identifier(name, outline.ports)
    design = rtlil.convert(core, name=name, emit_src=False)

    def build(folder: Path) -> None:
        (folder / "core.il").write_text(design, encoding="utf-8")
        run_tool("yosys", ["-q", "-p", _SCRIPT], cwd=folder, timeout=_TIMEOUT)
        (folder / "core.il").unlink()

    folder = cached("netlist", [design, _SCRIPT, tool_versions()["yosys"]], build)
    modules = lower(json.loads((folder / "core.json").read_bytes())["modules"], name, outline)
    comment = header.strip("\n")
    return Hdl(print_verilog(modules, comment), print_vhdl(modules, comment))
