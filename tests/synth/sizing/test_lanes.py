import pytest

import golden
from synth.flow.targets import TARGETS
from synth.sizing.lanes import Hardware, TooSlow, choose_lanes

SPEC = golden.tune(algorithm="clms", taps=64)
ECP5 = TARGETS["ecp5-85k"]


@pytest.mark.parametrize(("sample_rate", "clock_mhz"), [(8e3, None), (4e6, None), (1e6, 40)])
def test_the_lanes_are_the_fewest_that_keep_up(sample_rate, clock_mhz):
    hardware = Hardware(ECP5, sample_rate, clock_mhz)
    core = choose_lanes(SPEC, hardware)
    assert core.cycles_per_sample * sample_rate <= (clock_mhz or ECP5.clock_mhz) * 1e6
    for fewer in range(1, core.lanes):
        assert hardware.required_mhz(hardware.core(SPEC, fewer)) > hardware.assumed_mhz


def test_the_users_lanes_are_kept():
    assert choose_lanes(SPEC, Hardware(ECP5, 1e9, lanes=3)).lanes == 3


def test_the_users_clock_is_never_exceeded_but_a_guess_may_be():
    spec = golden.tune(algorithm="clms", taps=2, delay=16)
    assert choose_lanes(spec, Hardware(ECP5, 200e6)).cycles_per_sample == 1
    assert isinstance(choose_lanes(spec, Hardware(ECP5, 200e6, clock_mhz=180)), TooSlow)


def test_a_rate_above_the_clock_is_not_blamed_on_the_taps():
    refusal = choose_lanes(golden.tune(algorithm="lms", taps=4), Hardware(TARGETS["xc7"], 125e6))
    assert "--block 2" in refusal.advice
    assert "--clock" in refusal.advice
    assert "--taps" not in refusal.advice


def test_a_trunk_that_fills_the_chip_with_ram_is_planned_for_a_slower_clock():
    hardware = Hardware(TARGETS["ecp5-85k"], 8000, channels=128)
    core = choose_lanes(golden.tune(taps=512), hardware, at_mhz=hardware.hopeful_mhz)
    assert 70 < hardware.required_mhz(core) < 109
