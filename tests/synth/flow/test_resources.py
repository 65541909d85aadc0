"""Cell counts on every target, and the refusal of what does not fit."""

import pytest

from synth.errors import CheckError
from synth.export import export_hdl
from synth.flow import implement
from synth.flow.targets import TARGETS, check_fit
from tests.synth.export.support import make_core


def count(target, **options):
    core = make_core(target=target, **options)
    return core, implement(export_hdl(core, "counted").verilog, "counted", target, route=False)


@pytest.mark.parametrize(
    ("target", "dsp", "ram"),
    [("ecp5-25k", 2, 3), ("ice40-up5k", 3, 12), ("xc7", 2, 3), ("cyclonev", 2, 5), ("gowin", 2, 3)],
)
def test_multipliers_and_rams_stay_out_of_logic(target, dsp, ram):
    _, result = count(target, algorithm="lms", taps=1024, step=2**-6)
    assert (result.resources["dsp"], result.resources["ram"]) == (dsp, ram)
    assert 200 < result.resources["lut"] < 1000
    assert 200 < result.resources["ff"] < 1000
    assert result.fmax_mhz is None


@pytest.mark.parametrize(("algorithm", "taps"), [("nclms", 1024), ("apde", 1024), ("rls", 32)])
def test_every_family_keeps_its_long_vectors_in_block_ram(algorithm, taps):
    core, result = count("ecp5-25k", algorithm=algorithm, taps=taps)
    assert result.resources["dsp"] == core.multipliers
    assert (
        result.resources["ram"] == sum(-(-width // 18) for depth, width in core.memories if depth == 1024) > 0
    )
    assert max(result.resources["lut"], result.resources["ff"]) < 4000


def test_no_target_counts_nothing():
    assert implement("", "unread", "none").resources == {}


@pytest.mark.parametrize(
    ("resources", "message"),
    [
        ({"dsp": 9}, "9 DSP blocks and the chip has 8: use fewer --lanes"),
        ({"ram": 31}, "31 RAM blocks and the chip has 30: use fewer --taps"),
        ({"lut": 5281, "dsp": 9}, "DSP blocks.*5281 LUTs and the chip has 5280"),
    ],
)
def test_a_shortage_names_the_resource_and_what_to_change(resources, message):
    with pytest.raises(CheckError, match=f"does not fit ice40-up5k.*{message}"):
        check_fit(resources, TARGETS["ice40-up5k"])


def test_a_full_chip_fits():
    check_fit(TARGETS["ice40-up5k"].capacity, TARGETS["ice40-up5k"])


def test_a_core_with_too_many_rams_is_refused_before_routing():
    with pytest.raises(CheckError, match=r"needs \d+ RAM blocks and the chip has 30"):
        count("ice40-up5k", algorithm="sign-sign", taps=4096)


def test_a_core_that_leaves_no_room_for_its_ports_registers_is_refused():
    nearly_full = """
    module crowded (input clk, input [99:0] a, output reg [99:0] y);
      reg [5149:0] stages;
      always @(posedge clk) {y, stages} <= {stages, a};
    endmodule
    """
    with pytest.raises(CheckError, match=r"does not fit ice40-up5k: its LUTs.*fewer --lanes"):
        implement(nearly_full, "crowded", "ice40-up5k")
