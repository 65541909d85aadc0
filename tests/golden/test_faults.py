"""Faults that other adaptive filters have had, each with its right result. The cores equal these models."""

import numpy as np
import pytest

import golden
from golden import HARDWARE, RequestError, Spec
from tests.golden.signals import NOISE_RMS, echo, identification, on_grid, power_db, random_plant

FLOOR_DB = 20 * np.log10(NOISE_RMS)
ENGINES = ["float", "fixed"]
LOWEST, HIGHEST = -32768, 32767

every_algorithm = pytest.mark.parametrize("algorithm", HARDWARE)


def erle(spec, x, d, engine="fixed"):
    return golden.erle_db(d, golden.run(spec, x, d, engine=engine).e)


def test_rounded_updates_leave_short_weights_unbiased():
    x, d, plant = identification(32, 20_000)
    spec = golden.tune(taps=32, step=0.5, weight_width=18)
    assert abs(np.mean(golden.run(spec, x, d).weights - plant)) < 2e-4


def test_short_weights_cancel_line_echo(line_case):
    spec = Spec(algorithm="nlms", taps=128, step=0.5, regularization=128e-4, weight_width=18)
    assert erle(spec, *line_case) > 39


@pytest.mark.parametrize("algorithm", [name for name in HARDWARE if "step" in golden.CATALOGUE[name].tuning])
@pytest.mark.parametrize("plant", ["random", "line"])
def test_a_small_step_does_not_stall(request, algorithm, plant):
    rng = np.random.default_rng(0)
    x = on_grid(rng.normal(0, 0.1, 600_000))
    d = on_grid(
        echo(x, request.getfixturevalue("echo_path") if plant == "line" else random_plant(rng, 64), rng)
    )
    step = 2**-17 if golden.CATALOGUE[algorithm].signed_error else 2**-7
    spec = golden.tune(algorithm=algorithm, taps=64, step=step)
    assert erle(spec, x, d) == pytest.approx(erle(spec, x, d, "float"), abs=1)


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("algorithm", ["rls", "crls"])
def test_p_does_not_wind_up_in_silence(algorithm, engine):
    rng = np.random.default_rng(0)
    x = np.concatenate([rng.normal(0, 0.1, 2000), np.zeros(80_000), rng.normal(0, 0.1, 4000)])
    d = echo(x, random_plant(rng, 16), rng)
    e = golden.run(golden.tune(algorithm=algorithm, taps=16, forgetting=0.99), x, d, engine=engine).e
    assert np.abs(e[2000:]).max() < 0.05
    assert power_db(e[-2000:]) < FLOOR_DB + 1.5


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("forgetting", [0.99, 0.999])
@pytest.mark.parametrize("algorithm", ["rls", "crls"])
def test_p_stays_symmetric_and_the_error_steady(algorithm, forgetting, engine):
    x, d, _ = identification(16, 1_000_000)
    model = golden.Filter(golden.tune(algorithm=algorithm, taps=16, forgetting=forgetting), engine)
    e = model.process(x, d).e
    assert power_db(e[-20_000:]) == pytest.approx(power_db(e[20_000:40_000]), abs=1)
    np.testing.assert_array_equal(model.model.q, model.model.q.T)
    assert model.model.restarts == 0


@pytest.mark.parametrize("engine", ENGINES)
def test_clipped_rls_does_not_burst_after_a_stretch_under_the_threshold(engine):
    spec, rng = golden.tune(algorithm="crls", taps=16), np.random.default_rng(0)
    quiet = rng.uniform(-0.9, 0.9, 50_000) * spec.threshold
    x = np.concatenate([rng.normal(0, 0.1, 5000), quiet, rng.normal(0, 0.1, 3000)])
    e = golden.run(spec, x, echo(x, random_plant(rng, 16), rng), engine=engine).e
    assert power_db(e[55_000:55_300]) < FLOOR_DB + 6


@pytest.mark.parametrize("bits", [0, 1, 26])
@pytest.mark.parametrize("algorithm", ["nlms", "nclms", "apde"])
def test_a_tiny_input_pulls_the_weights_the_right_way(algorithm, bits):
    model = golden.Filter(golden.tune(algorithm=algorithm, taps=4))
    e, y = model.process_codes(np.full(200, bits), np.full(200, HIGHEST))
    assert (model.weight_codes >= 0).all() and (y >= 0).all() and (e > 0).all()
    assert model.weight_codes.any() == (bits > 0)


@pytest.mark.parametrize("bits", [0, 1, 26])
@pytest.mark.parametrize("algorithm", ["nlms", "nclms", "apde"])
def test_a_divisor_near_zero_does_no_lasting_harm(algorithm, bits):
    model = golden.Filter(golden.tune(algorithm=algorithm, taps=4, regularization=0))
    e, _ = model.process_codes(np.full(200, bits), np.full(200, HIGHEST))
    assert (e > 0.9 * HIGHEST).all()
    assert power_db(model.process(*identification(4, 3000)[:2]).e[-1000:]) < FLOOR_DB + 3


@every_algorithm
def test_the_most_negative_input_and_weights_saturate_upward(algorithm):
    model = golden.Filter(golden.tune(algorithm=algorithm, taps=8))
    model.load_weights(np.full(8, -4.0))
    e, y = model.process_codes(np.full(8, LOWEST), np.full(8, LOWEST), freeze=True)
    assert (y == HIGHEST).all() and (e == LOWEST).all() and model.saturations == 8


@every_algorithm
def test_the_most_negative_error_and_input_raise_the_weight(algorithm):
    model = golden.Filter(golden.tune(algorithm=algorithm, taps=1))
    e, _ = model.process_codes([LOWEST], [LOWEST])
    assert e[0] == LOWEST and model.weights[0] > 0


@pytest.mark.parametrize("sign", [1, -1])
@every_algorithm
def test_overdriven_weights_clamp(algorithm, sign):
    model = golden.Filter(golden.tune(algorithm=algorithm, taps=1))
    x = 0.12 * np.random.default_rng(0).choice([-1, 1], 100_000)
    y = model.process(x, sign * 6 * x).y
    assert model.weights[0] == pytest.approx(sign * 4, abs=1e-3)
    assert model.saturations and (sign * x * y >= 0).all()


@every_algorithm
def test_an_overdriven_error_clamps_alone(algorithm):
    model = golden.Filter(golden.tune(algorithm=algorithm, taps=1))
    model.load_weights([1.0])
    e, y = model.process_codes([0, 20_000, -20_000], [0, -20_000, 20_000], freeze=True)
    assert (e.tolist(), y.tolist()) == ([0, LOWEST, HIGHEST], [0, 20_000, -20_000])
    assert (model.saturations, model.first_saturation) == (2, 1)


@every_algorithm
def test_defaults_hold_a_gain_above_one(algorithm):
    x = identification(8, 100_000)[0]
    result = golden.run(golden.tune(x, 1.8 * x, algorithm=algorithm, taps=8), x, 1.8 * x)
    assert result.weights[0] == pytest.approx(1.8, abs=0.01) and not result.saturations


@every_algorithm
def test_the_dc_blocker_removes_a_converters_offset(algorithm):
    x, d, _ = identification(16, 60_000)
    plain, blocked = (golden.tune(algorithm=algorithm, taps=16, dc_block=on) for on in (False, True))
    clean, spoilt, cured = (
        power_db(golden.run(spec, x, d + offset).e[30_000:])
        for spec, offset in ((plain, 0), (plain, 0.01), (blocked, 0.01))
    )
    assert spoilt > clean + 20 and cured == pytest.approx(clean, abs=1)


@pytest.mark.parametrize("engine", ENGINES)
@every_algorithm
def test_freeze_holds_every_weight_and_goes_on_filtering(algorithm, engine):
    x, d, _ = identification(8, 12_000)
    delay = 3 if golden.CATALOGUE[algorithm].takes("delay") else 0
    model = golden.Filter(golden.tune(algorithm=algorithm, taps=8, delay=delay, leakage=2**-20), engine)
    model.process(x[:10_000], d[:10_000], freeze=np.arange(10_000) >= 10_000 - delay - 1)
    before, talker = model.weights, 0.2 * np.sin(np.arange(2000))
    e = model.process(x[10_000:], d[10_000:] + talker, freeze=True).e
    np.testing.assert_array_equal(model.weights, before)
    assert power_db(e - talker) < power_db(d) - 20


CHANGES = {
    "taps": 7,
    "data_width": 12,
    "weight_width": 12,
    "coefficient_width": 9,
    "step": 2**-9,
    "threshold": 0.15,
    "forgetting": 0.9,
    "gain": 2,
    "order": 3,
    "regularization": 5,
    "p_limit": 2**-10,
    "updates": 3,
    "stride": 3,
    "delay": 2,
    "lookahead": 2,
    "leakage": 0.01,
    "dc_block": True,
    "x_delay": 1,
    "d_delay": 1,
    "weight_range": 16,
    "block": 2,
    "initial_tap": 1,
}
# These change the shape of the signals, or need a second option.
TESTED_APART = (
    "complex",
    "references",
    "decimation",
    "constellation",
    "level",
    "variable_step",
    "step_window",
)


@every_algorithm
def test_every_option_changes_the_output_or_is_refused(algorithm):
    assert CHANGES.keys() == Spec.__dataclass_fields__.keys() - {"algorithm", *TESTED_APART}
    x, d, _ = identification(8, 3000)
    base = golden.tune(algorithm=algorithm, taps=8, coefficient_width=12)
    expected = golden.run(base, x, d).e
    for name, value in CHANGES.items():
        if name in (*base.options(), "d_delay", "weight_range") or base.kind.takes(name):
            assert (golden.run(Spec(**base.options() | {name: value}), x, d).e != expected).any(), name
        else:
            with pytest.raises(
                RequestError, match=f"--{name.replace('_', '-')} does not apply to {algorithm}"
            ):
                Spec(**base.options() | {name: value})
