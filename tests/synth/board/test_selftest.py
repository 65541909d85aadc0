# amaranth: UnusedElaboratable=no
"""The self-test: it passes on a sound core, fails on a faulty one, and lights the right LED."""

import json
import re

import pytest
from amaranth.build.run import LocalBuildProducts

from golden import RequestError
from synth.__main__ import main
from synth.board import BOARDS, bitstream, build_selftest, experiment
from synth.board.selftest import SelfTest
from synth.errors import CheckError
from synth.export import export_hdl
from tests.synth.export.support import CASES, OPTION_CASES, core_of, icarus, make_core, write
from tests.synth.flow.support import simulate_gates

FAULTS = {
    "a product's bit is stuck": (r"assign p = product;", "assign p = product | 1 << 14;"),
    "no RAM is written": (r"if \(write_enable\)", "if (1'b0)"),
    "the core hangs": (r"assign m_axis_tvalid = .*;", "assign m_axis_tvalid = 1'b0;"),
    "outputs never stop": (r"assign m_axis_tvalid = .*;", "assign m_axis_tvalid = 1'b1;"),
}


@pytest.fixture
def short_run(monkeypatch):
    monkeypatch.setattr(experiment, "_FEWEST_SAMPLES", 1)
    monkeypatch.setattr(experiment, "_SAMPLES_A_WEIGHT", 12)


def planted(verilog, fault):
    faulty, count = re.subn(*FAULTS[fault], verilog)
    assert count
    return faulty


def run_bench(folder, core, fault=None):
    selftest, verilog = SelfTest(core, "dut", experiment.plan(core)), export_hdl(core, "dut").verilog
    write(folder, selftest.files | {"dut.v": planted(verilog, fault) if fault else verilog})
    return icarus(folder, "dut.v", *selftest.files, check=False)


@pytest.mark.parametrize("case", CASES)
def test_every_kind_of_core_passes(case, tmp_path, short_run):
    assert "PASS" in run_bench(tmp_path, core_of(case)).stdout


@pytest.mark.parametrize("case", [case for case in OPTION_CASES if case != "block"])
def test_a_core_with_other_ports_or_a_wider_beat_passes(case, tmp_path, short_run):
    assert "PASS" in run_bench(tmp_path, make_core(**OPTION_CASES[case])).stdout


def test_a_block_core_is_refused_with_a_reason():
    with pytest.raises(RequestError, match="one sample a clock"):
        experiment.plan(make_core(**OPTION_CASES["block"]))


@pytest.mark.parametrize(
    "options", [{"d_delay": 5}, {"complex": True, "references": 2}, {"decimation": 2, "x_delay": 3}], ids=str
)
def test_the_plant_is_within_reach_of_every_shape(options):
    assert experiment.plan(make_core(algorithm="nlms", taps=8, **options)).erle_db > 40


@pytest.mark.parametrize("fault", FAULTS)
def test_a_planted_fault_fails(fault, tmp_path, short_run):
    done = run_bench(tmp_path, core_of("lms"), fault)
    assert done.returncode != 0
    assert "passed is 0 and failed is 1" in done.stdout


@pytest.mark.parametrize("algorithm", ["lms", "clms", "nlms", "rls", "apde"])
def test_the_plant_is_identified(algorithm):
    assert experiment.plan(make_core(algorithm=algorithm, taps=8, x_delay=3)).erle_db > 40


def test_a_faulty_core_gets_no_bitstream(monkeypatch, short_run):
    class Faulty(SelfTest):
        def __init__(self, *arguments):
            super().__init__(*arguments)
            self.verilog = planted(self.verilog, "no RAM is written")

    monkeypatch.setattr(bitstream, "SelfTest", Faulty)
    with pytest.raises(CheckError, match="fails in simulation"):
        build_selftest(make_core(algorithm="clms", taps=3, target="ice40-up5k"), "selftest", "icebreaker")


@pytest.mark.parametrize(("fault", "lit"), [(None, "green"), ("a product's bit is stuck", "red")])
def test_the_icebreakers_mapped_top_level_lights_the_right_led(fault, lit, tmp_path, short_run):
    core = make_core(algorithm="clms", taps=3, target="ice40-up5k")
    selftest = SelfTest(core, "dut", experiment.plan(core))
    selftest.verilog = planted(selftest.verilog, fault) if fault else selftest.verilog
    bitstream.synthesise_top(tmp_path, "top", BOARDS["icebreaker"], selftest)
    power_on_clocks = 300
    bench = f"""
    module bench;
      reg level = 0;
      wire clk = level;
      wire green, red;
      top dut (.clk12_0__io(clk), .led_g_0__io(green), .led_r_0__io(red));
      initial begin
        repeat ({2 * (selftest.clocks + power_on_clocks)}) #5 level = ~level;
        $display("lit:%0s%0s.", green === 0 ? " green" : "", red === 0 ? " red" : "");
      end
    endmodule
    """
    assert simulate_gates(tmp_path, "ice40", "bench", bench).stdout.split() == ["lit:", f"{lit}."]
    assert "set_io led_g_0__io 37\n" in (tmp_path / "top.pcf").read_text()


@pytest.mark.parametrize(
    ("board", "preamble"),
    [("icebreaker", b"\x7e\xaa\x99\x7e"), ("ulx3s-85f", b"LFE5U-85F")],
    ids=["ice40", "ecp5"],
)
def test_build_writes_a_bitstream_that_meets_the_boards_clock(board, preamble, tmp_path):
    filter_options = ["--algorithm", "sign-sign", "--taps", "3", "--data-width", "8", "--samples", "200"]
    assert main(["build", *filter_options, "--board", board, "--name", "top", "--out", str(tmp_path)]) == 0
    facts = json.loads((tmp_path / "report.json").read_text())["board"]
    assert preamble in (tmp_path / facts["bitstream"]).read_bytes()[:100]
    assert facts["simulated"]
    assert facts["fmax_mhz"] >= facts["clock_mhz"]
    assert facts["load"] in (tmp_path / "report.md").read_text()
    assert "PASS" in icarus(tmp_path, "top_selftest_tb.v", "top_selftest.v", "top.v").stdout


def test_a_core_too_slow_for_the_board_gets_no_bitstream(monkeypatch, short_run):
    monkeypatch.setattr(BOARDS["icebreaker"].platform, "default_clk_frequency", 60e6)
    core = make_core(algorithm="sign-sign", taps=1, data_width=8, target="ice40-up5k")
    monkeypatch.setattr(SelfTest, "passes", lambda self: True)
    with pytest.raises(CheckError, match="short of the 60 MHz of icebreaker"):
        build_selftest(core, "dut", "icebreaker")


def test_the_hx8k_breakout_is_loaded_as_amaranth_boards_loads_it(monkeypatch, tmp_path):
    board, calls = BOARDS["ice40-hx8k-evn"], []
    monkeypatch.delenv("ICEPROG", raising=False)
    monkeypatch.setattr("subprocess.check_call", calls.append)
    (tmp_path / "top.bin").touch()
    board.platform().toolchain_program(LocalBuildProducts(tmp_path), "top")
    assert board.loader.split() == calls[0][:-1] == ["iceprog", "-S"]
