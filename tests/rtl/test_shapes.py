"""Complex, multi-input and block cores give the bits of their models."""

import pytest

import golden
import rtl
from synth import cosim
from tests.rtl.cases import compared_everything, random_core, signals_for

SHAPES = {
    "complex": {"complex": True},
    "references": {"references": 3},
    "complex references": {"complex": True, "references": 2},
    "decimation": {"decimation": 3},
    "complex decimation": {"complex": True, "decimation": 2},
    "block": {"block": 3},
    "complex block": {"complex": True, "block": 2},
}
MIXES = [
    (algorithm, shape)
    for algorithm in golden.HARDWARE
    for shape, options in SHAPES.items()
    # AP-DE takes references only with a variable step, which has tests of its own.
    if algorithm != "apde" and all(map(golden.CATALOGUE[algorithm].takes, options))
]


@pytest.mark.parametrize(("algorithm", "shape"), MIXES)
def test_random_cores_equal_their_models_under_stalls_freeze_and_reset(algorithm, shape):
    seed = list(SHAPES).index(shape)
    core = random_core(algorithm, 10 + seed, **SHAPES[shape])
    spec = core.spec
    # One sample more leaves a block core with a part beat.
    x, d, freeze = signals_for(spec, (30 + spec.lag) * spec.block + 1, seed)
    stall, resets = 0.3 * (seed % 2), [8 * spec.block]
    result = cosim.verify(core, x, d, freeze=freeze, stall=stall, resets=resets, simulator="amaranth")
    assert compared_everything(result, core, len(d))
    assert stall or result.cycles_per_sample == core.cycles_per_sample


@pytest.mark.parametrize(
    ("options", "multipliers"),
    [
        ({"algorithm": "clms", "taps": 7, "complex": True}, 21),
        ({"algorithm": "lms", "taps": 7, "complex": True}, 49),
        ({"algorithm": "clms", "taps": 7, "complex": True, "block": 2}, 36),
        ({"algorithm": "clms", "taps": 16, "block": 8}, 80),
        ({"algorithm": "clms", "taps": 16, "block": 16, "coefficient_width": 16}, 128),
        ({"algorithm": "lms", "taps": 8, "block": 8}, 104),
        ({"algorithm": "sign-error", "taps": 5, "decimation": 2}, 5),
    ],
    ids=lambda value: "-".join(map(str, value.values())) if isinstance(value, dict) else None,
)
def test_parallel_cores_take_a_beat_every_clock(options, multipliers):
    spec = rtl.fill_pipeline(lambda lag: golden.tune(**options, delay=lag))
    core = rtl.Core(spec, spec.weight_count, dsp="ecp5")
    assert (core.cycles_per_sample, core.multipliers) == (1, multipliers)


@pytest.mark.parametrize(
    ("options", "lanes"),
    [
        ({"algorithm": "clms", "taps": 4, "complex": True, "block": 2, "delay": 24}, 4),
        ({"algorithm": "lms", "taps": 3, "block": 16, "delay": 28, "x_delay": 21}, 3),
        ({"algorithm": "clms", "taps": 19, "block": 7, "data_width": 12, "coefficient_width": 14}, 7),
        ({"algorithm": "nlms", "taps": 50, "references": 8}, 3),
        ({"algorithm": "rls", "taps": 5, "complex": True, "forgetting": 0.97}, 2),
    ],
    ids=lambda value: value["algorithm"] if isinstance(value, dict) else None,
)
def test_long_runs_at_the_limits_of_each_shape(options, lanes):
    core = rtl.Core(golden.tune(**options), lanes, dsp="ecp5")
    x, d, freeze = signals_for(core.spec, 4000, 0)
    result = cosim.verify(core, x, d, freeze=freeze, stall=0.05, simulator="cxxrtl")
    assert compared_everything(result, core, len(d))
