"""The figures, on mixes whose parts are known."""

from dataclasses import replace

import numpy as np
import pytest
import soundfile

from golden import Filter, RequestError, Spec, run, tune
from golden.metrics import Meter, aligned, erle_db, evm_db, held_erle_db, symbol_error_rate
from golden.voice import talker
from tests.golden import textbook
from tests.golden.signals import coloured, heartbeat, identification, under_hum


def test_an_offset_is_not_echo():
    d = np.random.default_rng(0).normal(0, 30, 200_000)
    assert erle_db(d + 1e9, d / 10**0.5) == pytest.approx(10)


def test_both_parts_of_a_complex_signal_count():
    real, imaginary = np.random.default_rng(0).normal(0, 0.1, (2, 20_000))
    assert erle_db(real + 1j * imaginary, 0.01 * real + 1j * imaginary) == pytest.approx(3, abs=0.1)


def test_integer_codes_do_not_overflow():
    d = np.resize(np.int16([30_000, -30_000]), 100)
    assert erle_db(d, d // 10) == pytest.approx(20)


@pytest.mark.parametrize(("e", "cause"), [(np.ones(9), "e has 9"), (np.ones((10, 2)), "one row")])
def test_arrays_that_do_not_pair_are_refused(e, cause):
    with pytest.raises(RequestError, match=cause):
        erle_db(np.ones(10), e)


def followable_mixes():
    rng = np.random.default_rng(0)
    voice, pulse = talker(rng, 60_000, 48_000), heartbeat(rng, 40_000, 8000)
    x, rumble = coloured(rng, 40_000, 0.99, 0.1), coloured(rng, 40_000, 0.99, 0.03)
    return {
        "speech under hum": (*under_hum(voice, 48_000), voice),
        "ECG under hum": (*under_hum(pulse, 8000), pulse),
        "rumble under rumble": (x, 0.5 * x + rumble, rumble),
    }


@pytest.mark.parametrize("name", ["speech under hum", "ECG under hum", "rumble under rumble"])
def test_following_the_wanted_signal_earns_nothing(name):
    x, d, wanted = followable_mixes()[name]
    perfect = erle_db(d, wanted)
    specs = [Spec(taps=8, step=2.0**-k, regularization=0.8 * x.var()) for k in (0, 2, 4, 6, 8)]
    assert erle_db(d, run(specs[0], x, d, engine="float").e) > perfect + 3
    assert max(held_erle_db(spec, x, d, engine="float") for spec in specs) < perfect + 0.3


def test_a_drifting_path_still_counts():
    rng = np.random.default_rng(0)
    x = rng.normal(0, 0.1, 60_000)
    turn = np.linspace(0, 2 * np.pi, len(x))
    d = 0.5 * (np.cos(turn) * x + np.sin(turn) * np.roll(x, 1))
    assert held_erle_db(tune(taps=8), x, d) > 25


def test_a_real_device_whose_clocks_drift_still_counts(shared_data):
    x, d = (soundfile.read(shared_data / f"echo/aec_farend_{name}.wav", 173_920)[0] for name in "xd")
    assert held_erle_db(Spec(taps=1024, x_delay=502, step=0.5, regularization=0.1), x, d) > 8


@pytest.mark.parametrize("engine", ["fixed", "float"])
@pytest.mark.parametrize("options", [{}, {"dc_block": True}, {"x_delay": 300}, {"delay": 3}])
def test_a_converged_filter_holds_its_figure(options, engine):
    x, d, _ = identification(8, 20_000, noise_rms=1e-3)
    d = np.roll(d, options.get("x_delay", 0)) + 0.2 * options.get("dc_block", 0)
    spec = tune(taps=8, step=0.05, **options)
    live = erle_db(d, run(spec, x, d, engine=engine).e)
    assert 33 < live - 0.2 < held_erle_db(spec, x, d, engine=engine) <= live + 1e-9


def test_narrow_coefficients_are_held_as_they_filter():
    x = 0.5 * np.sin(0.01 * np.arange(8000))
    spec = Spec(algorithm="lms", taps=1, step=2.0, coefficient_width=8)
    d = (0.5 + 2**-6) * x
    assert held_erle_db(spec, x, d) == pytest.approx(20 * np.log10(33), abs=0.5)
    assert held_erle_db(replace(spec, coefficient_width=18), x, d) > 60


@pytest.mark.parametrize("block", [1, 255, 1000, 4000])
def test_the_meter_gives_the_same_in_any_blocks(block):
    x, d, _ = identification(8, 3001, pole=0.9, noise_rms=0.01)
    spec = tune(taps=8, step=1.0, dc_block=True, x_delay=1)
    meter = Meter(Filter(spec), len(d))
    e = np.concatenate([meter.process(x[n : n + block], d[n : n + block]).e for n in range(0, len(d), block)])
    np.testing.assert_array_equal(e, run(spec, x, d).e)
    assert meter.erle_db == pytest.approx(erle_db(d, e))
    assert meter.held_erle_db == pytest.approx(held_erle_db(spec, x, d))
    assert meter.held_erle_db < meter.erle_db - 0.5


@pytest.mark.parametrize(
    "shape",
    [
        {"complex": True, "dc_block": True},
        {"references": 3, "x_delay": 2},
        {"decimation": 2, "x_delay": 3, "dc_block": True},
        {"block": 7, "d_delay": 2},
    ],
)
def test_a_converged_filter_holds_its_figure_in_every_shape(shape):
    spec = tune(algorithm="lms", taps=8, step=0.5, **shape)
    x, d, _ = textbook.identification(
        tune(algorithm="lms", taps=4, step=0.5, **shape | {"x_delay": 0}), 20_000
    )
    x = np.roll(x, -spec.x_delay * spec.decimation, axis=0)
    live = erle_db(d, run(spec, x, d).e)
    assert 25 < live - 0.3 < held_erle_db(spec, x, d)


QAM = Spec(algorithm="lms", step=0.1, complex=True, constellation="16qam", level=0.75)
SYMBOLS = np.random.default_rng(0).choice([-0.75, -0.25, 0.25, 0.75], (1000, 2)) @ [1, 1j]


def test_evm_and_symbol_errors():
    assert evm_db(SYMBOLS * (1 + 0.1j), SYMBOLS) == pytest.approx(-20)
    y = SYMBOLS + 0.24 - 0.24j
    y[:7] = SYMBOLS[:7].conj()
    y[7:10] = np.nan
    assert symbol_error_rate(QAM, y, SYMBOLS) == 0.01


@pytest.mark.parametrize(("delay", "turn"), [(0, 1), (9, 1j), (-4, -1), (20, -1j)])
def test_a_blind_equaliser_is_judged_up_to_a_delay_and_a_quarter_turn(delay, turn):
    y, symbols = aligned(turn * np.roll(SYMBOLS, delay), SYMBOLS, 20)
    assert len(y) == 1000 - abs(delay)
    np.testing.assert_allclose(y, symbols)
