"""Cores with a variable step equal their model, alone, on a trunk and behind the register port."""

import numpy as np
import pytest

import golden
import rtl
from synth import cosim
from tests.rtl.cases import compared_everything, random_core, signals_for
from tests.rtl.test_channels import verify_trunk
from tests.rtl.test_control import run_client

ALGORITHMS = ("nlms", "nclms", "apde")
SHORT_BLOCKS = {"variable_step": True, "step_window": 16}


def random_variable_core(algorithm, seed, channels=1):
    """A random core, less the options that a variable step refuses."""
    rng = np.random.default_rng(seed)
    options = {"leakage": 0, "step": 2 ** rng.uniform(-4, 0), "references": (1, 1, 2, 3)[seed % 4]}
    options |= {"nclms": {"threshold": None}, "apde": {"order": 1}}.get(algorithm, {})
    return random_core(algorithm, seed, channels, **SHORT_BLOCKS | options)


def eventful_call(spec, samples, seed):
    """``x``, ``d`` and ``freeze``: new paths, near bursts and changes of level, and then rough signals."""
    rng = np.random.default_rng(seed)
    xs, ds = [], []
    for _ in range(samples // 600):
        level = 10 ** rng.uniform(-3, -0.8)
        x = np.convolve(rng.normal(0, level, 400), [1, rng.uniform(-1, 1)], "same")
        near = rng.normal(0, level, 400) * (np.arange(400) > 330) * rng.choice([0, 0.3, 3])
        xs.append(x)
        ds.append(np.convolve(x, rng.normal(0, 0.4, 3))[:400] + near + rng.normal(0, 1e-4, 400))
    calm_x, calm_d = (np.clip(np.concatenate(pieces), -1, 0.99) for pieces in (xs, ds))
    x, d, _ = signals_for(spec, samples, seed)
    x.reshape(samples, -1)[: len(calm_x), 0], d[: len(calm_d)] = calm_x, calm_d
    x.reshape(samples, -1)[: len(calm_x), 1:] *= 0.01
    return x, d, rng.random(samples) < 0.05


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_random_cores_equal_the_model(algorithm, seed):
    core = random_variable_core(algorithm, seed + 2 * ALGORITHMS.index(algorithm))
    x, d, freeze = signals_for(core.spec, 60, seed)
    stall = 0.3 * (seed % 2)
    result = cosim.verify(core, x, d, freeze=freeze, stall=stall, resets=[9], seed=seed, simulator="amaranth")
    assert compared_everything(result, core, len(d))
    assert stall or result.cycles_per_sample == core.cycles_per_sample


@pytest.mark.parametrize(
    ("options", "lanes", "dsp"),
    [
        ({"algorithm": "nlms", "taps": 4, "references": 2}, 3, "ice40"),
        ({"algorithm": "nclms", "taps": 3, "step_window": 21}, 3, "ecp5"),
        ({"algorithm": "apde", "taps": 5}, 1, "ice40"),
    ],
    ids=ALGORITHMS,
)
def test_copies_and_doubts_equal_the_model(options, lanes, dsp):
    core = rtl.Core(golden.tune(**SHORT_BLOCKS | options), lanes, dsp=dsp)
    x, d, freeze = eventful_call(core.spec, 30_000, 0)
    assert compared_everything(cosim.verify(core, x, d, freeze=freeze, simulator="cxxrtl"), core, len(d))


@pytest.mark.parametrize(("algorithm", "data_width"), [("apde", 16), ("nclms", 12)])
def test_a_core_for_a_room_equals_the_model(algorithm, data_width):
    spec = golden.tune(algorithm=algorithm, taps=1030, data_width=data_width, **SHORT_BLOCKS)
    core = rtl.Core(spec, 1, dsp="ecp5")
    x, d, freeze = eventful_call(spec, 2400, 0)
    assert compared_everything(cosim.verify(core, x, d, freeze=freeze, simulator="cxxrtl"), core, len(d))


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_random_trunks_equal_a_model_for_each_channel(algorithm):
    seed = 20 + ALGORITHMS.index(algorithm)
    core = random_variable_core(algorithm, seed, channels=2 + seed % 2)
    verify_trunk(core, 70, seed, stall=0.2, resets=[12], simulator="amaranth")


def test_a_long_trunk_equals_its_models():
    core = rtl.Core(golden.tune(algorithm="apde", taps=5, **SHORT_BLOCKS), 2, dsp="ecp5", channels=35)
    verify_trunk(core, 40_000, 0, stall=0.05, resets=[2000], simulator="cxxrtl")


@pytest.mark.parametrize(("algorithm", "channels"), [("nclms", 1), ("apde", 2)])
def test_the_register_port_equals_the_model(algorithm, channels, tmp_path, monkeypatch):
    options = {"algorithm": algorithm, "taps": 3} | SHORT_BLOCKS
    assert run_client("streams_and_registers", tmp_path, monkeypatch, options, 2, channels) == (1, 0)


@pytest.mark.parametrize("dsp", ["ecp5", "ice40"])
@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_a_lane_takes_at_most_twice_the_multipliers_of_the_plain_core(algorithm, dsp):
    plain, variable = (
        rtl.Core(golden.tune(algorithm=algorithm, taps=512, variable_step=is_variable), dsp=dsp)
        for is_variable in (False, True)
    )
    assert variable.multipliers <= min(2 * plain.multipliers, 8)
    assert variable.cycles_per_sample < 512 + 48
