"""Each channel of a shared datapath gives the bits of a core of its own."""

import numpy as np
import pytest

import golden
import rtl
from synth import cosim
from tests.rtl.cases import compared_everything, random_core, signals_for

SHARED = [name for name in golden.HARDWARE if golden.CATALOGUE[name].family != "rls"]


def verify_trunk(core, samples, seed, **options):
    """Channels come in a random order, with repeats and clears, and with numbers past the last."""
    rng, block = np.random.default_rng(seed), core.spec.block
    x, d, freeze = signals_for(core.spec, samples * block, seed)
    numbers = rng.integers(1 << len(core.s_axis_tid), size=samples)
    channel = numbers.repeat(rng.geometric(0.6, samples))[:samples].repeat(block)
    clear = (rng.random(samples) < min(0.04, 2 * core.channels / samples)).repeat(block)
    result = cosim.verify(core, x, d, freeze=freeze, channel=channel, clear=clear, seed=seed, **options)
    assert compared_everything(result, core, len(d))
    return result


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("algorithm", SHARED)
def test_random_trunks_equal_a_model_for_each_channel(algorithm, seed):
    core = random_core(algorithm, 20 + seed, channels=(2, 3, 5)[seed])
    stall = 0.3 * (seed % 2)
    result = verify_trunk(core, 70 + 3 * core.spec.lag, seed, stall=stall, resets=[12], simulator="amaranth")
    assert stall or result.cycles_per_sample == core.cycles_per_sample


@pytest.mark.parametrize(
    ("options", "lanes", "channels"),
    [
        ({"algorithm": "nclms", "taps": 37, "x_delay": 5, "dc_block": True, "leakage": 2**-9}, 2, 100),
        ({"algorithm": "apde", "taps": 12, "order": 2, "d_delay": 3}, 1, 33),
        ({"algorithm": "lms", "taps": 3, "delay": 3}, 3, 1024),
        ({"algorithm": "clms", "taps": 3, "complex": True, "block": 2}, 2, 6),
    ],
    ids=lambda value: value["algorithm"] if isinstance(value, dict) else None,
)
def test_many_channels_in_block_ram(options, lanes, channels):
    core = rtl.Core(golden.tune(**options), lanes, dsp="ecp5", channels=channels)
    verify_trunk(core, 12_000, 0, stall=0.05, resets=[2000], simulator="cxxrtl")


def test_channels_cost_a_long_filter_no_multipliers_and_few_clocks():
    one, trunk = (rtl.Core(golden.tune(taps=512), 2, dsp="ecp5", channels=count) for count in (1, 32))
    assert trunk.multipliers == one.multipliers == 6
    assert trunk.cycles_per_sample <= one.cycles_per_sample + 5


@pytest.mark.parametrize(
    ("options", "reason"),
    [({"algorithm": "rls"}, "one matrix P"), ({"algorithm": "lms", "lookahead": 3}, "loop in one clock")],
)
def test_what_cannot_be_shared_is_refused(options, reason):
    with pytest.raises(golden.RequestError, match=reason):
        rtl.Core(golden.tune(taps=4, **options), channels=2)
