from dataclasses import replace

import numpy as np
import pytest

from golden import Filter, RequestError, erle_db, run, tune
from golden.metrics import aligned, symbol_error_rate
from golden.scenarios import SCENARIOS

PLANTS = ["white", "ar", "arma", "sparse", "drift"]


@pytest.mark.parametrize("name", SCENARIOS)
def test_a_seed_fixes_the_signals_and_their_level(name):
    first, again, other = (SCENARIOS[name].generate(16, 50_000, seed) for seed in (3, 3, 4))
    np.testing.assert_array_equal(first.d, again.d)
    assert abs(np.corrcoef(first.x, other.x)[0, 1]) < 0.1
    assert first.x.std() == pytest.approx(SCENARIOS[name].input_rms, rel=0.05 if name in PLANTS else 0.2)


@pytest.mark.parametrize("name", PLANTS)
def test_d_is_the_recorded_plant_applied_to_x(name):
    x, d, plant, checkpoints, path = replace(SCENARIOS[name], noise_rms=0.0).generate(8, 2000)
    for n, h in zip(checkpoints[:-1], path, strict=False):
        assert d[n] == pytest.approx(h @ x[n : n - 8 : -1], abs=1e-12)
    np.testing.assert_array_equal(plant, path[-1])


def test_colour_sparsity_and_drift():
    x = SCENARIOS["ar"].generate(1, 100_000).x
    assert x[1:] @ x[:-1] / (x @ x) == pytest.approx(0.95, abs=0.005)
    assert np.count_nonzero(SCENARIOS["sparse"].generate(64).plant) == 8
    moves = np.diff(SCENARIOS["drift"].generate(64, 12_800).path, axis=0)
    assert moves.std() == pytest.approx(10 * SCENARIOS["drift"].drift_rms, rel=0.03)


@pytest.mark.parametrize("arguments", [(0, 10, 0), (4, 0, 0), (4, 10, -1)])
def test_refusals(arguments):
    with pytest.raises(RequestError):
        SCENARIOS["white"].generate(*arguments)


@pytest.mark.parametrize(
    ("name", "x", "d"),
    [
        ("white", -0.0695130394207, 0.0497088348618),
        ("ar", 0.0061986015155, -0.0059283453851),
        ("arma", 0.0780919615333, 0.0024823220562),
        ("sparse", -0.0695130394207, 0.054910011405),
        ("drift", -0.0695130394207, 0.0505174122196),
    ],
)
def test_the_signals_of_a_seed_never_change(name, x, d):
    signals = SCENARIOS[name].generate(16, 1000, seed=5)
    assert (signals.x[-1], signals.d[-1]) == pytest.approx((x, d), abs=1e-12)


@pytest.mark.parametrize("name", ["ar", "drift"])
@pytest.mark.parametrize(
    "shape", [{"complex": True}, {"references": 3}, {"decimation": 2}, {"complex": True, "references": 2}]
)
def test_in_every_shape_the_plant_is_the_weights_that_leave_no_error(name, shape):
    spec = tune(taps=8, **shape)
    x, d, _, checkpoints, path = replace(SCENARIOS[name], noise_rms=0.0).for_spec(spec, 20_000)
    assert x.std() == pytest.approx(0.1, rel=0.1)
    model, n = Filter(spec, "float"), checkpoints[50]
    model.load_weights(path[50])
    assert abs(model.process(x, d, freeze=True).e[n]) < 1e-12


@pytest.mark.parametrize(
    "options",
    [{"algorithm": "lms", "taps": 128}, {"algorithm": "lms", "delay": 12}, {"block": 4, "algorithm": "clms"}],
)
def test_a_slow_default_gets_a_run_long_enough_to_converge(options):
    spec = tune(**options)
    x, d, *_ = SCENARIOS["white"].for_spec(spec)
    assert erle_db(d, run(spec, x, d).e) > 33
    assert SCENARIOS["white"].length(tune()) == 20_000


def test_the_call_keeps_its_parts_and_its_two_paths():
    spec, scenario = tune(taps=64), SCENARIOS["call"]
    call, signals = scenario.call(spec, seed=2), scenario.for_spec(spec, seed=2)
    np.testing.assert_array_equal(signals.d, call.echo + call.near + call.noise)
    np.testing.assert_array_equal(signals.path[[0, -1]], call.paths)
    assert scenario.length(spec, 16_000) == 2 * len(signals.d) == 640_000


@pytest.mark.parametrize("constellation", ["pam4", "qpsk", "16qam"])
def test_the_channel_closes_the_eye(constellation):
    spec = tune(constellation=constellation, complex=constellation != "pam4")
    x, symbols, *_ = SCENARIOS["fixed-multipath"].for_spec(spec, 5000)
    x, symbols = aligned(x, symbols, 10)
    best_gain = np.vdot(symbols, symbols) / np.vdot(symbols, x)
    assert symbol_error_rate(spec, best_gain * x, symbols) > 0.005


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("white", {"constellation": "pam2"}, "no symbols"),
        ("multipath", {}, "give --constellation"),
        ("call", {"references": 2}, "one real x"),
    ],
)
def test_a_scenario_refuses_a_filter_that_it_has_no_signals_for(name, options, cause):
    with pytest.raises(RequestError, match=cause):
        SCENARIOS[name].for_spec(tune(**options))
