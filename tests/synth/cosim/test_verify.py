# amaranth: UnusedElaboratable=no
"""The harness must pass a right core and catch each kind of wrong one."""

import numpy as np
import pytest
from amaranth import Signal
from numpy.testing import assert_array_equal

import golden
from rtl import Core
from synth import cosim
from synth.cosim import speedups
from synth.errors import CheckError
from tests.support import require
from tests.synth.cosim.faulty import Faulty

SPEC = golden.tune(algorithm="lms", taps=3)


def flips(bit):
    return lambda m, outer, inner, n: outer.m_axis_tdata.eq(inner.m_axis_tdata ^ (n == 9) << bit)


def survives_reset(m, outer, inner, n):
    started = Signal(reset_less=True)
    m.d.sync += started.eq(started | (n == 3))
    return outer.m_axis_tdata.eq(inner.m_axis_tdata ^ (started & (n == 0)))


FAULTS = {
    "sample 9: e is": flips(0),
    "sample 9: y is": flips(16),
    "sample 9: saturated is 1": lambda m, outer, inner, n: outer.saturated.eq(n >= 9),
    "sample 9, the core is deadlocked": lambda m, outer, inner, n: [
        outer.m_axis_tvalid.eq(inner.m_axis_tvalid & (n < 9)),
        inner.m_axis_tready.eq(outer.m_axis_tready & (n < 9)),
    ],
    "changed while the output was stalled": lambda m, outer, inner, n: inner.m_axis_tready.eq(1),
    "every input has had its output": lambda m, outer, inner, n: outer.m_axis_tvalid.eq(1),
    r"sample 6: y is": lambda m, outer, inner, n: inner.freeze.eq(0),
    "sample 20: e is": survives_reset,
}


@pytest.mark.parametrize("message", FAULTS)
def test_a_planted_fault_is_named(echo, message):
    x, d = (signal[:40] for signal in echo)
    options = {"freeze": np.arange(40) == 5, "stall": 0.3, "resets": [20], "simulator": "amaranth"}
    with pytest.raises(CheckError, match=message):
        cosim.verify(Faulty(Core(SPEC), FAULTS[message]), x, d, **options)


def test_a_wrong_weight_that_no_output_shows_yet_is_named():
    session = cosim.Session(Core(SPEC), simulator="amaranth")
    session.process(*np.zeros((2, 9), int))
    session.model.load_weights([0, 0.25, 0])
    with pytest.raises(CheckError, match=r"final weights.*w\[1\]"):
        session.finish()


@pytest.mark.parametrize("lanes", [1, 3])
def test_both_simulators_give_the_models_bits_and_the_stated_timing(echo, lanes):
    require("c++")
    core, (x, d) = Core(SPEC, lanes), (signal[:60] for signal in echo)
    model = golden.Filter(SPEC)
    e, y = model.process(x, d)
    for simulator in ("cxxrtl", "cxxrtl-stock", "amaranth"):
        result = cosim.run(core, x, d, simulator=simulator)
        assert_array_equal([result.e, result.y], [e, y])
        assert_array_equal(result.weight_codes, model.weight_codes)
        assert (result.cycles_per_sample, result.latency_cycles) == (
            core.cycles_per_sample,
            core.latency_cycles,
        )
        rough = cosim.verify(
            core,
            x,
            np.sign(x) * (-1) ** (np.arange(60) // 20),
            stall=0.5,
            resets=[0, 30],
            simulator=simulator,
        )
        assert (rough.compared_outputs, rough.compared_weights) == (60, SPEC.taps)
        assert (rough.mismatches, rough.saturated, rough.simulator) == (0, True, simulator)
        assert (result.compared_outputs, result.compared_weights, result.mismatches) == (0, 0, None)


def test_weights_that_lie_in_several_memories_are_read_in_order(echo):
    require("c++")
    core = Core(golden.tune(algorithm="nlms", taps=2500))
    assert len(core.weight_store.memories) > 1
    result = cosim.verify(core, echo[0][:2600], echo[1][:2600])
    assert result.compared_weights == 2500 and np.count_nonzero(result.weight_codes[-100:]) > 90


def test_without_a_compiler_a_shorter_run_says_so(echo, monkeypatch, capsys):
    monkeypatch.setenv("CXX", "no-such-compiler")
    monkeypatch.setattr("synth.cosim.session._LANE_CLOCKS_WITHOUT_COMPILER", 1000)
    result = cosim.verify(Core(SPEC), *echo)
    assert result.simulator == "amaranth" and 16 <= result.samples == len(result.e) < len(echo[0])
    assert f"first {result.samples} of {len(echo[0])} samples" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("x", "options"),
    [
        ([0.1], {}),
        ([0.1, np.nan], {}),
        ([1000, -2000], {}),
        ([0.1j, 0], {}),
        ([0, 0], {"stall": 2}),
        ([0, 0], {"freeze": [0, 1, 0]}),
        ([0, 0], {"channel": [0, 1]}),
        ([0, 0], {"train": True}),
        ([0, 0], {"resets": [3]}),
        ([0, 0], {"simulator": "spice"}),
    ],
)
def test_wrong_arguments_are_refused(x, options):
    with pytest.raises(golden.RequestError):
        cosim.verify(Core(SPEC), x, [0.0, 0.0], **options)


def test_a_simulation_cut_into_pieces_gives_the_same_bits(echo, monkeypatch, tmp_path):
    require("c++")
    monkeypatch.setenv("ADAPTIVE_FIR_CACHE", str(tmp_path))
    monkeypatch.setattr(speedups, "_LONG_FUNCTION", 0)
    monkeypatch.setattr(speedups, "_PIECE", 3)
    split, sources = speedups.split_long_functions, []
    monkeypatch.setattr(
        speedups, "split_long_functions", lambda text: sources.append(split(text)) or sources[0]
    )
    assert cosim.verify(Core(SPEC), *echo, stall=0.1, resets=[50]).compared_outputs == len(echo[1])
    assert sources[0].count("noinline") > 20
