"""Guards on clocks per sample and on cell counts. Clock rates are in ``benchmarks/hardware.py``."""

import pytest

import golden
import rtl
from rtl.cells.placement import place
from synth.cli.merge import read_command_line
from synth.export import export_hdl
from synth.flow import implement
from synth.request.sizing import choose_core, hardware_of
from synth.request.tuning import choose_spec

# The tuning sets the word lengths, so it is given: these guards are for the hardware alone.
LMS, CLMS = "lms --taps 32 --step 0.5", "clms --taps 32 --step 0.0625"


def core(algorithm, taps, lanes=1, **options):
    return rtl.Core(golden.tune(algorithm=algorithm, taps=taps, **options), lanes, dsp="ecp5")


@pytest.mark.parametrize("lanes", [1, 2, 3, 4])
@pytest.mark.parametrize("taps", [200, 1024])
@pytest.mark.parametrize(
    ("algorithm", "overhead", "dsp_a_lane", "shared_dsp"),
    [("lms", 11, 2, 0), ("clms", 10, 1, 0), ("nlms", 15, 2, 2), ("nclms", 14, 1, 1)],
)
def test_folded_cores_spend_few_clocks_and_multipliers(
    algorithm, overhead, dsp_a_lane, shared_dsp, taps, lanes
):
    folded = core(algorithm, taps, lanes)
    assert folded.cycles_per_sample <= -(-taps // lanes) + overhead
    assert folded.multipliers == dsp_a_lane * lanes + shared_dsp


def test_clipped_rls_costs_at_most_two_thirds_of_rls():
    plain, clipped = (core(algorithm, 16, 4) for algorithm in ("rls", "crls"))
    assert (
        3 * clipped.multipliers * clipped.cycles_per_sample <= 2 * plain.multipliers * plain.cycles_per_sample
    )


@pytest.mark.parametrize("lanes", [1, 4])
def test_apde_takes_at_most_a_quarter_more_clocks_than_nlms(lanes):
    assert core("apde", 512, lanes).cycles_per_sample <= 1.25 * core("nlms", 512, lanes).cycles_per_sample


@pytest.mark.parametrize(("taps", "lanes"), [(3500, 3), (1300, 1), (2500, 2), (9000, 7), (16384, 1)])
def test_no_multiplexer_stands_between_a_ram_block_and_its_register(taps, lanes):
    placements = [place(*memory, "ecp5") for memory in core("nclms", taps, lanes, x_delay=1400).memories]
    assert {placed.multiplexed for placed in placements if placed.blocks} == {0}


@pytest.mark.parametrize(
    ("options", "clocks", "dsp", "lut"),
    [
        (f"{LMS} --lanes 32 --delay auto", 1, 64, 3390),
        (f"{CLMS} --lanes 32 --delay auto", 1, 32, 3900),
        (f"{CLMS} --lanes 32 --lookahead auto", 1, 46, 7157),
        (LMS, 39, 2, 470),
        (CLMS, 38, 1, 500),
        (f"{CLMS} --lanes 8", 13, 8, 1650),
        ("rls --taps 16 --lanes 4 --p-limit 4096", 125, 22, 3500),
        ("apde --taps 512 --target ice40-up5k", 551, 5, 3800),
    ],
)
def test_benchmarked_cores_do_not_grow(options, clocks, dsp, lut):
    request = read_command_line(["build", "--algorithm", *options.split()])
    built, target = choose_core(choose_spec(request), hardware_of(request)), request.hardware.target
    resources = implement(export_hdl(built, "core").verilog, "core", target, route=False).resources
    assert built.cycles_per_sample <= clocks
    assert resources["dsp"] == built.multipliers <= dsp
    assert resources["lut"] <= lut
