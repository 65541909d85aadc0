"""What a reviewer of the exported HDL should find, in both languages."""

import functools
import re

import pytest
from amaranth import Mux, Signal, signed

import golden
import rtl
from synth.export import export_hdl
from tests.synth.hdl.test_printers import Design

CORES = {
    "default": ({}, {}),
    "apde": ({"algorithm": "apde", "taps": 512}, {"control": True}),
    "rls": ({"algorithm": "rls", "taps": 8}, {}),
    "trunk": ({"algorithm": "nclms", "taps": 64}, {"channels": 5, "tlast": True}),
    "equaliser": ({"algorithm": "clms", "taps": 7, "complex": True, "constellation": "16qam"}, {}),
}


@functools.cache
def exported(case):
    filter_options, hardware = CORES[case]
    core = rtl.Core(golden.tune(**filter_options), dsp="ecp5", **hardware)
    return core, export_hdl(core, "fir")


def verilog_ports(verilog):
    headers = re.findall(r"^module (\w+) \((.*?)^\);", verilog, re.M | re.S)
    return {
        name: re.findall(r"^  (?:input|output) .*?(\w+)(?:,|$|  //)", ports, re.M) for name, ports in headers
    }


def vhdl_ports(vhdl):
    headers = re.findall(r"^entity (\w+) is(.*?)^end entity;", vhdl, re.M | re.S)
    return {name: re.findall(r"^    (\w+) : (?:in|out) ", ports, re.M) for name, ports in headers}


@pytest.mark.parametrize("case", CORES)
def test_ports_stand_in_the_signatures_order_and_are_few(case):
    core, hdl = exported(case)
    ports = verilog_ports(hdl.verilog)
    assert ports == vhdl_ports(hdl.vhdl)
    assert ports["fir"] == ["clk", "rst", *core.signature.members]
    assert {module: len(names) for module, names in ports.items() if len(names) > 40} == {}


@pytest.mark.parametrize("case", CORES)
def test_every_module_opens_with_its_job(case):
    _, (verilog, vhdl) = exported(case)
    described = re.findall(r"^// .+\nmodule (\w+)", verilog, re.M)
    assert (
        set(described) == set(re.findall(r"^-- .+\nentity (\w+)", vhdl, re.M)) == set(verilog_ports(verilog))
    )


def test_numbers_show_their_binary_point():
    _, (verilog, vhdl) = exported("default")
    assert re.search(r"// x \[15:0\], d \[31:16\].* 15 fraction bits.\n.*\n.*s_axis_tdata", verilog)
    assert re.search(r"-- x \[15:0\], d \[31:16\].* 15 fraction bits.\n +s_axis_tdata", vhdl)
    assert "input  wire signed [15:0] x,  // 15 fraction bits" in verilog
    assert "x : in signed(15 downto 0);  -- 15 fraction bits" in vhdl


def test_a_table_is_an_array():
    _, (verilog, vhdl) = exported("default")
    assert "reciprocals[0] = 7'd126;" in verilog
    assert re.search(r"constant reciprocals : reciprocals_type := \(\s+0 => to_unsigned\(126, 7\)", vhdl)
    assert not re.search(r"'h[0-9a-f]{17}", verilog)


def test_the_streams_side_channels_belong_to_their_buses():
    for case, port, place in [
        ("trunk", "s_axis_tid", "s_axis TID"),
        ("trunk", "m_axis_tlast", "m_axis TLAST"),
        ("equaliser", "m_axis_tuser", "m_axis TUSER"),
    ]:
        _, (verilog, vhdl) = exported(case)
        assert re.search(rf'axis:1.0 {place}" \*\)\n.* {port},', verilog)
        assert f'of {port} : signal is "xilinx.com:interface:axis:1.0 {place}";' in vhdl


def test_constants_have_the_designers_name_or_one_after_their_role():
    def describe(m, i, o):
        threshold, level = Signal(signed(12), name="THRESHOLD"), Signal(signed(12), name="level", init=-700)
        m.d.comb += [threshold.eq(-333), o.eq(level)]
        m.d.sync += level.eq(Mux(i[:12].as_signed() < threshold, 2047, level + 100))

    verilog, vhdl = export_hdl(Design(describe), "named")
    values = {"LEVEL_INITIAL": -700, "THRESHOLD": -333, "INT12_MAX": 2047, "LEVEL_OFFSET": 100}
    in_verilog = re.findall(r"localparam signed \[11:0\] (\w+) = (-?)12'sd(\d+);", verilog)
    assert {name: int(sign + digits) for name, sign, digits in in_verilog} == values
    in_vhdl = re.findall(r"constant (\w+) : .* := to_signed\((-?\d+), 12\);", vhdl)
    assert {name: int(number) for name, number in in_vhdl} == values
    assert "level <= level + LEVEL_OFFSET;" in verilog


def test_a_note_is_never_a_tools_directive():
    design = Design(lambda m, i, o: m.d.sync.__iadd__(o.eq(i)))
    for text in export_hdl(design, "plain", "synthesis translate_off\nverilator lint_off"):
        assert not re.search(r"(//|--) *(synthesis|verilator)", text)
