# amaranth: UnusedElaboratable=no
"""Channels, frames and beats of several samples: what is sent, and that a wrong answer is named."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import golden
from golden.formats import Formats
from rtl import Core
from synth import cosim
from synth.errors import CheckError
from tests.golden.textbook import identification, spec_of
from tests.synth.cosim.faulty import Faulty

SPEC = spec_of("lms", taps=3)


def test_a_trunks_traffic_has_every_kind_of_order_and_other_signals_on_each_channel():
    x, d, _ = identification(SPEC, 5000)
    traffic = cosim.trunk_traffic(Core(SPEC, channels=1000), x, d, samples=20_000)
    assert len(traffic.x) == len(traffic.d) == 20_000
    assert set(range(1000)) < set(traffic.channel) <= set(range(1024))
    assert 0.05 < np.mean(np.diff(traffic.channel) == 0) < 0.15
    assert 200 < traffic.clear.sum() <= 250
    assert len({tuple(traffic.x[traffic.channel == each][:3]) for each in range(1000)}) == 1000
    assert_array_equal(traffic.x[traffic.channel == 7][:10], x[35:45])


def test_each_channel_equals_a_filter_of_its_own_since_its_last_clear():
    core = Core(SPEC, channels=3)
    traffic = cosim.trunk_traffic(core, *identification(SPEC, 400)[:2])
    result = cosim.verify(core, **vars(traffic), stall=0.1, simulator="amaranth")
    assert (result.compared_outputs, result.compared_weights) == (400, 9)
    for channel in range(3):
        is_mine = traffic.channel == channel
        is_mine[: np.flatnonzero(is_mine & traffic.clear).max(initial=0)] = False
        alone = golden.Filter(SPEC)
        assert_array_equal(result.e[is_mine], alone.process(traffic.x[is_mine], traffic.d[is_mine]).e)
        assert_array_equal(result.weight_codes[channel], alone.weight_codes)
    strays, sample = traffic.channel == 3, Formats(SPEC).sample
    assert strays.any() and not result.y[strays].any()
    assert_array_equal(sample.encode(result.e[strays]), sample.encode(traffic.d[strays]))


TRUNK_FAULTS = {
    "sample 9 on channel 0: m_axis_tid is 1": lambda m, outer, inner, n: outer.m_axis_tid.eq(
        inner.m_axis_tid ^ (n == 9)
    ),
    "m_axis_tlast is 0 in the RTL": lambda m, outer, inner, n: outer.m_axis_tlast.eq(0),
    "sample 20 on channel 2: y is": lambda m, outer, inner, n: inner.clear.eq(0),
    "a port beside it": lambda m, outer, inner, n: outer.m_axis_tlast.eq(
        inner.m_axis_tlast & outer.m_axis_tready
    ),
}


@pytest.mark.parametrize("message", TRUNK_FAULTS)
def test_a_fault_in_a_side_port_is_named(message):
    x, d, _ = identification(SPEC, 40)
    core = Faulty(Core(SPEC, channels=3, tlast=True), TRUNK_FAULTS[message])
    side = {"channel": np.arange(40) % 3, "clear": np.arange(40) == 20}
    with pytest.raises(CheckError, match=message):
        cosim.verify(core, x, d, **side, stall=0.7, simulator="amaranth")


@pytest.mark.parametrize(
    "options",
    [
        {"complex": True, "references": 2},
        {"block": 4, "complex": True, "data_width": 24},
        {"decimation": 2, "constellation": "pam4"},
    ],
    ids=str,
)
def test_every_shape_comes_back_as_the_model_gives_it(options):
    spec = spec_of("clms", taps=2, **options)
    x, d, _ = identification(spec, 63)
    modes = {"train": np.arange(63) < 30} if spec.constellation else {}
    model = golden.Filter(spec)
    result = cosim.verify(Core(spec), x, d, **modes, stall=0.2)
    assert_array_equal([result.e, result.y], model.process(x, d, **modes))
    assert (result.compared_outputs, result.compared_weights) == (63, spec.weight_count)
    if spec.block == 1:
        assert_array_equal(result.weight_codes, model.weight_codes)
    if spec.constellation:
        assert_array_equal(result.decisions, model.decisions)


def test_a_part_beat_teaches_nothing_and_ends_the_run():
    spec = spec_of("lms", taps=2, block=4)
    x, d = map(Formats(spec).sample.encode, identification(spec, 11)[:2])
    session, model = cosim.Session(Core(spec), simulator="amaranth"), golden.Filter(spec)
    model.process_codes(x[:8], d[:8])
    assert len(session.process(x, d)[0]) == 11
    with pytest.raises(golden.RequestError, match="only the last call"):
        session.process(x, d)
    assert_array_equal(session.finish(), model.weight_codes)


def test_a_trunk_of_wide_beats_keeps_each_beat_on_one_channel():
    spec = spec_of("clms", taps=5, block=2)
    core = Core(spec, channels=3)
    traffic = cosim.trunk_traffic(core, *identification(spec, 81)[:2])
    assert_array_equal(traffic.channel[:-1:2], traffic.channel[1::2])
    assert traffic.clear[::2].any()
    result = cosim.verify(core, **vars(traffic), simulator="amaranth")
    assert (result.compared_outputs, result.compared_weights) == (81, 15)
