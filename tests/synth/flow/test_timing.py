"""The clock rate: nextpnr's where nextpnr is right, and lower where it leaves a DSP block out."""

import json
import uuid
from dataclasses import replace

import pytest

from rtl.cells.dsp import DspBlock
from rtl.cells.ram import RamBlock
from synth.errors import CheckError
from synth.export import export_hdl
from synth.flow import implement, implementation
from synth.flow.harness import register_ports
from synth.flow.implementation import fmax_mhz, place_and_route, synthesise
from synth.flow.targets import TARGETS, Placer
from synth.flow.timing import TimedPath

ADD_MULTIPLY_ADD = """
module probe (input clk, input signed [14:0] a, b, input signed [15:0] c, d, output signed [15:0] y);
  wire signed [15:0] sum = a + b;
  wire signed [31:0] product = sum * c;
  assign y = product[30:15] + d;
endmodule
"""
EVERY_KIND_OF_CELL = """
module probe (input clk, we, input [9:0] address, input [7:0] data, output reg [11:0] y);
  (* no_rw_check *) reg [7:0] block [0:1023];
  (* no_rw_check *) reg [3:0] few [0:15];
  reg [7:0] word;
  always @(posedge clk) begin
    if (we) block[address] <= data;
    word <= block[~address];
    if (we) few[address[3:0]] <= data[3:0];
    if (word[0]) y <= word * few[word[7:4]] + y;
  end
endmodule
"""


def never_routed():
    """Results are cached, so this text must be no other test's or run's."""
    return f"{EVERY_KIND_OF_CELL}// {uuid.uuid4()}"


def route(folder, verilog, target):
    """Return our slowest paths, and the MHz that nextpnr reports for the same placement."""
    netlist = json.loads((synthesise(verilog, "probe", target) / "netlist.json").read_bytes())
    register_ports(netlist["modules"]["probe"], target.router)
    (folder / "netlist.json").write_text(json.dumps(netlist))
    paths = place_and_route(folder, "probe", target, ["--report", "report.json"], 100)
    clocks = json.loads((folder / "report.json").read_bytes())["fmax"]
    return paths, min(clock["achieved"] for clock in clocks.values())


@pytest.mark.parametrize("target", ["ecp5-25k", "ice40-hx8k"])
def test_our_timing_is_nextpnrs_where_nextpnr_times_every_cell(target, tmp_path):
    paths, reported = route(tmp_path, EVERY_KIND_OF_CELL, TARGETS[target])
    assert fmax_mhz(paths) == pytest.approx(reported, rel=0.002)
    assert (paths[0].start, paths[0].end) == ("word", "y")


def test_fmax_counts_an_ice40_multiplier_between_two_adders(tmp_path):
    paths, reported = route(tmp_path, ADD_MULTIPLY_ADD, TARGETS["ice40-up5k"])
    assert 28 < fmax_mhz(paths) < 42
    assert reported > 1.5 * fmax_mhz(paths)
    assert "product" in paths[0].through


@pytest.mark.parametrize(
    ("target", "cell", "mhz"), [("ecp5-25k", "MULT18X18D", 254.45), ("ice40-up5k", "SB_MAC16", 50)]
)
def test_the_inside_of_a_registered_block_caps_the_clock(target, cell, mhz):
    chip = replace(TARGETS[target], placers={})
    result = implement(export_hdl(DspBlock(chip.dsp), "multiplier").verilog, "multiplier", chip)
    assert result.fmax_mhz == mhz
    assert result.critical_path.startswith(f"inside {cell}")
    assert result.resources["dsp"] == 1
    assert result.resources["ff"] <= 1, "the registers must be the block's own"


def test_a_ram_block_with_its_output_register_runs_at_its_own_limit():
    ram = RamBlock(1024, 18, "ecp5", output_register=True)
    result = implement(export_hdl(ram, "memory").verilog, "memory", "ecp5-25k")
    assert result.fmax_mhz == 211.95
    assert result.critical_path.startswith("inside DP16KD")
    assert (result.resources["ram"], result.resources["ff"]) == (1, 0)


def test_a_placer_that_does_not_finish_gives_way_to_the_default(capsys):
    impatient = replace(TARGETS["ice40-hx8k"], placers={0: Placer(("--placer", "sa"), patience=0.01)})
    assert implement(never_routed(), "probe", impatient).fmax_mhz > 20
    assert "--placer sa did not finish" in capsys.readouterr().err


def test_the_users_clock_is_the_goal_of_place_and_route(monkeypatch):
    goals = []

    def record(folder, name, target, options, goal_mhz, timeout):
        goals.append(goal_mhz)
        return [TimedPath("a", "b", 10.0)]

    monkeypatch.setattr(implementation, "place_and_route", record)
    verilog = never_routed()
    for clock_mhz in (None, 122.88):
        implement(verilog, "probe", "ice40-hx8k", clock_mhz=clock_mhz)
    assert goals == [200, 122.88]


def test_a_tool_that_runs_too_long_is_stopped():
    with pytest.raises(CheckError, match=r"yosys did not finish in 0\.01 s.*--timeout"):
        implement("module slow; endmodule", "slow", "ecp5-25k", timeout=0.01)


def test_a_tool_that_fails_is_quoted():
    with pytest.raises(CheckError, match=r"yosys failed.*syntax error"):
        implement("module broken(; endmodule", "broken", "ecp5-25k")
