"""Every core gives the bits of its model: in e, y, the saturation flag and the final weights."""

import dataclasses

import numpy as np
import pytest

import golden
import rtl
from golden import HARDWARE, RequestError
from golden.catalogue import Direction, Error
from synth import cosim
from tests.golden.signals import hostile_mix
from tests.rtl.cases import compared_everything, random_core, rough_signals

BIT = 2.0**-15


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("algorithm", HARDWARE)
def test_random_cores_equal_their_models_under_stalls_freeze_and_reset(algorithm, seed):
    core = random_core(algorithm, seed)
    x, d, freeze = rough_signals(60 + 2 * core.spec.lag, seed, core.spec.data_width)
    stall = 0.3 * (seed % 2)
    result = cosim.verify(
        core, x, d, freeze=freeze, stall=stall, seed=seed, resets=[12], simulator="amaranth"
    )
    assert compared_everything(result, core, len(d))
    assert stall or (result.cycles_per_sample, result.latency_cycles) == (
        core.cycles_per_sample,
        core.latency_cycles,
    )


def corner_cases():
    """Tiny inputs under a full-scale d, the most negative values, and a plant beyond the weights' range."""
    noise = np.random.default_rng(0).normal(0, 0.02, 3000)
    passages = [(np.full(80, bits * BIT), np.full(80, 1 - BIT)) for bits in (0, 1, 26)]
    passages += [(np.full(400, -1.0), np.full(400, -1.0)), (np.full(400, -1.0), np.full(400, 1 - BIT))]
    passages += [(0.1 * np.sign(noise), gain * np.sign(noise)) for gain in (0.9, -0.9)]
    return np.concatenate(passages, axis=1)


@pytest.mark.parametrize("algorithm", HARDWARE)
def test_default_cores_equal_their_models_on_a_hostile_mix(algorithm):
    core = rtl.Core(golden.tune(algorithm=algorithm, taps=32), lanes=3, dsp="ecp5")
    mix = [(x, d) for _, x, d in hostile_mix(32, passage=2500, recovery=600, rounds=1)]
    x, d = np.concatenate([*mix, corner_cases()], axis=1)
    result = cosim.verify(core, x, d, stall=0.02, resets=[1500], simulator="cxxrtl")
    assert compared_everything(result, core, len(d)) and result.saturated


@pytest.mark.parametrize(
    ("options", "lanes", "samples"),
    [
        ({"algorithm": "nclms", "taps": 2100, "x_delay": 2500}, 1, 4800),
        ({"algorithm": "clms", "taps": 3500}, 3, 3700),
        ({"algorithm": "nlms", "taps": 330, "leakage": 2**-12, "delay": 40}, 9, 800),
        ({"algorithm": "apde", "taps": 20, "order": 2}, 10, 300),
        ({"algorithm": "rls", "taps": 9}, 9, 300),
        ({"algorithm": "crls", "taps": 52}, 1, 200),
    ],
    ids=lambda value: value["algorithm"] if isinstance(value, dict) else None,
)
def test_banked_memories_and_many_lanes(options, lanes, samples):
    x, d, freeze = rough_signals(samples, 0)
    core = rtl.Core(golden.tune(**options), lanes, dsp="ecp5")
    assert compared_everything(
        cosim.verify(core, x, d, freeze=freeze, stall=0.1, resets=[40], simulator="cxxrtl"), core, len(d)
    )


@pytest.mark.parametrize("lanes", [1, 2])
def test_a_clamped_weight_alone_raises_the_flag(lanes):
    x = 0.1 * np.random.default_rng(0).choice([-1, 1], 120)
    core = rtl.Core(golden.tune(algorithm="lms", taps=2, step=8), lanes)
    result = cosim.verify(core, x, 6 * x, simulator="amaranth")
    assert result.saturated and max(np.abs(result.y).max(), np.abs(result.e).max()) < 0.9


PIPELINED = [name for name in HARDWARE if golden.CATALOGUE[name].takes("lookahead")]


@pytest.mark.parametrize("option", ["delay", "lookahead"])
@pytest.mark.parametrize("algorithm", PIPELINED)
def test_auto_is_the_least_lag_that_gives_one_sample_a_clock(algorithm, option):
    step = golden.tune(algorithm=algorithm, taps=5).step / 8

    def with_lag(lag):
        return golden.tune(algorithm=algorithm, taps=5, step=step, **{option: lag})

    spec = rtl.fill_pipeline(with_lag)
    families = "ecp5", "ice40"
    assert [rtl.Core(spec, 5, dsp=family).cycles_per_sample for family in families] == [1, 1]
    assert max(rtl.Core(with_lag(spec.lag - 1), 5, dsp=family).cycles_per_sample for family in families) > 1
    x, d, freeze = rough_signals(100, 1)
    core = rtl.Core(spec, 5, dsp="ecp5")
    assert cosim.verify(core, x, d, freeze=freeze, simulator="amaranth").cycles_per_sample == 1
    assert compared_everything(
        cosim.verify(core, x, d, stall=0.3, resets=[30], simulator="amaranth"), core, len(d)
    )


@pytest.mark.parametrize("algorithm", PIPELINED)
def test_lookahead_limits_the_error_as_the_model_does(algorithm):
    # After each reset the error starts as d itself, which puts it on either side of every limit.
    edges = np.array([-32768, -32767, -1, 0, 1, 32766, 32767]) / 32768
    rng = np.random.default_rng(0)
    x, d = rng.choice([-0.9, 0.0, 0.9, 2**-15], 1500), rng.choice(edges, 1500)
    core = rtl.Core(golden.tune(algorithm=algorithm, taps=2, step=0.25, lookahead=2), 2)
    assert cosim.verify(core, x, d, resets=range(5, 1000, 5), simulator="cxxrtl").saturated


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"lanes": 0}, "--lanes must be a whole number from 1 to 8"),
        ({"lanes": 9}, "--lanes must be a whole number from 1 to 8"),
        ({"lanes": 2.0}, "--lanes must be a whole number"),
        ({"channels": 1025}, "--channels must be a whole number from 1 to 1024"),
        ({"dsp": "xc7"}, "unknown DSP family"),
    ],
)
def test_a_wrong_core_is_refused(arguments, message):
    with pytest.raises(RequestError, match=message):
        rtl.Core(golden.tune(taps=8), **arguments)


def with_trial_row(monkeypatch, **changes):
    """Add a row to the catalogue that is NLMS but for ``changes``, and return a core of it."""
    row = dataclasses.replace(golden.CATALOGUE["nlms"], name="trial", **changes)
    monkeypatch.setitem(golden.CATALOGUE, "trial", row)
    return rtl.Core(golden.tune(algorithm="trial", taps=7), lanes=2)


def test_normalised_sign_data_needs_only_a_row_in_the_catalogue(monkeypatch):
    core = with_trial_row(monkeypatch, direction=Direction.SIGN)
    x, d, freeze = rough_signals(120, 0)
    result = cosim.verify(core, x, d, freeze=freeze, stall=0.2, simulator="amaranth")
    assert compared_everything(result, core, len(d)) and result.weight_codes.any()


def test_normalised_sign_error_is_refused_with_its_reason(monkeypatch):
    with pytest.raises(RequestError, match="signed error has no bits for a normaliser"):
        with_trial_row(monkeypatch, error=Error.SIGN)


def test_a_broken_p_starts_again_even_while_frozen():
    """A short memory and a high limit let rounding spoil P. A frozen sample has no divisor to show it."""
    spec = golden.tune(algorithm="rls", taps=3, forgetting=0.5, regularization=1e-4, p_limit=2.0**26)
    x, d, _ = rough_signals(200, 3)
    freeze = np.arange(len(x)) % 2 == 1
    model, core = golden.Filter(spec), rtl.Core(spec, lanes=3)
    model.process(x, d, freeze)
    assert model.model.restarts > 0
    assert compared_everything(cosim.verify(core, x, d, freeze=freeze, simulator="amaranth"), core, len(d))
