# amaranth: UnusedElaboratable=no
"""The exported HDL beside other people's files, and in their tools."""

import functools
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from golden.spec import RequestError
from rtl.cells.dsp import DspBlock
from synth.export import export_hdl
from synth.flow import implement
from synth.hdl.names import check_name
from tests.synth.export.support import make_core, run, write

CORE = make_core(algorithm="lms", taps=2, data_width=8)
OTHER_SUFFIXES = ["tb", "harness", "tester", "selftest", "board", "vendor_cells", "2"]


@functools.cache
def units():
    """What follows the core's name in that of each entity and package inside it."""
    return re.findall(r"^(?:entity|package) fir_(?:private_)?(\w+) is", export_hdl(CORE, "fir").vhdl, re.M)


def verilog_pair(names):
    return f"module both; {' '.join(f'{name} u{index} ();' for index, name in enumerate(names))} endmodule"


def vhdl_pair(names):
    inputs = "clk => '0', rst => '0', s_axis_tdata => x\"0000\", s_axis_tvalid => '0', m_axis_tready => '0'"
    instances = (
        f"u{n} : entity work.{name} port map ({inputs}, freeze => '0');" for n, name in enumerate(names)
    )
    return f"""library ieee; use ieee.std_logic_1164.all; entity both is end;
        architecture a of both is begin {" ".join(instances)} end;"""


@settings(max_examples=6)
@given(st.sampled_from(["fir", "Echo_2"]), st.data())
def test_a_core_goes_with_one_whose_name_extends_its_own(tmp_path_factory, stem, data):
    suffixes = data.draw(st.lists(st.sampled_from(units() + OTHER_SUFFIXES), min_size=1, max_size=2))
    folder, names = tmp_path_factory.mktemp("pair"), [stem, "_".join([stem.lower(), *suffixes])]
    first, second = (export_hdl(CORE, name) for name in names)
    verilog, vhdl = first.verilog + second.verilog, first.vhdl + second.vhdl
    # GHDL would let a later unit replace an earlier one.
    names_used = re.findall(r"^(?:entity|package) (\w+) is", vhdl.lower(), re.M)
    assert len(set(names_used)) == len(names_used) == 2 * (len(units()) + 1)
    write(folder, {"both.v": verilog + verilog_pair(names), "both.vhd": vhdl + vhdl_pair(names)})
    run(folder, "iverilog", "-s", "both", "both.v")
    run(folder, "ghdl", "-a", "--warn-error", "both.vhd")
    run(folder, "ghdl", "--elab-run", "both")


@pytest.mark.parametrize("name", ["fir_private_filter", "fir_PRIVATE_pkg", "fir_private"])
def test_no_core_can_take_the_name_of_a_unit_inside_another(name):
    with pytest.raises(RequestError, match="kept for the modules inside a core"):
        check_name(name)


def test_a_core_cannot_take_the_name_of_one_of_its_own_ports():
    with pytest.raises(RequestError, match="reserved for a port"):
        export_hdl(DspBlock(), "P")


@pytest.mark.parametrize("timescale", ["`timescale 1ns / 1ps", ""])
@pytest.mark.parametrize("files", [("fir.v", "user.v"), ("user.v", "fir.v")])
def test_verilator_takes_the_core_before_or_after_the_users_file(timescale, files, tmp_path):
    user = f"{timescale}\nmodule user; /* verilator lint_off PINMISSING */ fir core (); endmodule\n"
    write(tmp_path, {"fir.v": export_hdl(CORE, "fir").verilog, "user.v": user})
    assert run(tmp_path, "verilator", "--lint-only", "--top-module", "user", *files).stderr == ""


def test_a_macro_takes_an_ecp5_core_to_another_chip():
    verilog = export_hdl(make_core(target="ecp5-25k", algorithm="lms", taps=1024), "moved").verilog
    assert "MULT18X18D" in verilog
    assert "DP16KD" in verilog
    moved = implement(f"`define ADAPTIVE_FIR_PORTABLE\n{verilog}", "moved", "gowin")
    assert (moved.resources["dsp"], moved.resources["ram"]) == (2, 3)


def test_ghdls_synthesiser_finds_the_rams_and_the_multiplier(tmp_path):
    vhdl = export_hdl(make_core(target="none", algorithm="lms", taps=1024), "long").vhdl
    # GHDL 2.0's synthesiser crashes on any attribute of an input port.
    write(tmp_path, {"long.vhd": re.sub(r".*X_INTERFACE_.*\n", "", vhdl)})
    netlist = run(tmp_path, "ghdl", "--synth", "--std=08", "long.vhd", "-e", "long")
    assert sorted(re.findall(r"found RAM .*width: (\d+) bits, depth: 1024", netlist.stderr))[0] == "16"
    assert netlist.stderr.count("found RAM") == 2
    assert " * " in netlist.stdout


def test_vivado_is_told_of_the_clock_the_reset_and_every_bus_port():
    core = make_core(algorithm="lms", taps=2, control=True)
    verilog, vhdl = export_hdl(core, "fir")
    in_verilog = {
        (port, key): value
        for attributes, port in re.findall(r"((?: *\(\* X_.*\n)+) *(?:input|output) .*?(\w+),?\n", verilog)
        for key, value in re.findall(r'(\w+) = "(.*)"', attributes)
    }
    found = re.findall(r'attribute (X_\w+) of (\w+) : signal is "(.*)";', vhdl)
    assert in_verilog == {(port, key): value for key, port, value in found}

    def info(port):
        return in_verilog[port, "X_INTERFACE_INFO"]

    clock = "ASSOCIATED_BUSIF s_axis:m_axis:s_axil, ASSOCIATED_RESET rst"
    assert in_verilog["clk", "X_INTERFACE_PARAMETER"] == clock
    assert in_verilog["rst", "X_INTERFACE_PARAMETER"] == "POLARITY ACTIVE_HIGH"
    assert info("rst") == "xilinx.com:signal:reset:1.0 rst RST"
    assert info("m_axis_tready") == "xilinx.com:interface:axis:1.0 m_axis TREADY"
    assert info("s_axil_wstrb") == "xilinx.com:interface:aximm:1.0 s_axil WSTRB"
    bus_ports = {port for port in core.signature.members if "_axi" in port}
    assert {port for port, _ in in_verilog} == {"clk", "rst", *bus_ports}
