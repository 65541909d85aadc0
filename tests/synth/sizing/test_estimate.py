import pytest

import golden
from rtl import Core
from synth.export import export_hdl
from synth.flow import implement
from synth.flow.targets import TARGETS
from synth.sizing.cost import cost
from synth.sizing.estimate import estimate


@pytest.mark.parametrize(
    ("chip", "lanes", "options"),
    [
        ("ice40-up5k", 1, {"algorithm": "nlms", "taps": 300, "x_delay": 900}),
        ("ecp5-25k", 3, {"algorithm": "clms", "taps": 700, "x_delay": 20}),
        ("ice40-hx8k", 1, {"algorithm": "sign-data", "taps": 21, "weight_width": 12}),
    ],
)
def test_the_estimate_holds_on_cores_that_it_was_not_fitted_to(chip, lanes, options):
    target = TARGETS[chip]
    core = Core(golden.tune(**options), lanes, dsp=target.dsp)
    used = implement(export_hdl(core, "core").verilog, "core", target, route=False).resources
    guess = estimate(core, target)
    assert (guess["dsp"], guess["ram"]) == (used["dsp"], used["ram"])
    assert guess["lut"] == pytest.approx(used["lut"], rel=0.25)


def test_a_block_costs_its_share_of_the_chip():
    assert cost({"lut": 100, "dsp": 4, "ram": 15}, TARGETS["ice40-up5k"]) == 100 + 5280
    assert cost({"lut": 100, "dsp": 0, "ram": 16}, TARGETS["ice40-hx8k"]) == 100 + 7680 / 2
