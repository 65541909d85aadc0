"""The Python API: blocks, retuning, loading weights, and bad input."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import golden
from golden import RequestError
from golden.formats import Formats
from tests.golden.signals import identification

X, D, PLANT = identification(6, 400)

MODELS = [(name, "float") for name in golden.CATALOGUE] + [(name, "fixed") for name in golden.HARDWARE]


@pytest.mark.parametrize(("algorithm", "engine"), MODELS)
@settings(max_examples=5)
@given(cuts=st.lists(st.integers(0, len(X)), max_size=6).map(sorted))
def test_blocks_give_the_same_outputs_as_one_call(algorithm, engine, cuts):
    delay = 2 if golden.CATALOGUE[algorithm].takes("delay") else 0
    spec = golden.tune(algorithm=algorithm, taps=6, delay=delay, dc_block=True, x_delay=3)
    freeze = np.arange(len(X)) % 7 == 0
    whole, model, parts = (
        golden.run(spec, X, D, engine=engine, freeze=freeze),
        golden.Filter(spec, engine),
        [],
    )
    for block in np.split(np.arange(len(X)), cuts):
        parts.append(model.process(X[block], D[block], freeze[block]).e)
        assert len(model.weights) == 6  # Looking must disturb nothing.
    np.testing.assert_allclose(np.concatenate(parts), whole.e, rtol=0, atol=1e-12)
    np.testing.assert_allclose(model.weights, whole.weights, rtol=0, atol=1e-12)
    model.reset()
    np.testing.assert_array_equal(model.process(X, D, freeze).e, whole.e)


@pytest.mark.parametrize("engine", ["float", "fixed"])
def test_the_first_weight_multiplies_the_newest_sample(engine):
    model = golden.Filter(golden.tune(taps=3), engine)
    model.load_weights([0.5, -0.25, 1.0])
    e, y = model.process([0.5, 0, 0, 0], [0.125] * 4, freeze=True)
    assert y.tolist() == [0.25, -0.125, 0.5, 0] and (e == 0.125 - y).all()


def test_x_delay_delays_only_the_reference():
    delayed = golden.run(golden.tune(taps=6, x_delay=5), X, D)
    shifted = golden.run(golden.tune(taps=6), np.concatenate([np.zeros(5), X[:-5]]), D)
    np.testing.assert_array_equal(delayed.e, shifted.e)


def test_d_delay_lets_the_filter_reach_a_d_that_comes_before_its_cause():
    early = np.roll(D, -4)
    assert golden.erle_db(early, golden.run(golden.tune(taps=6, step=0.5), X, early).e) < 10
    delayed = golden.run(golden.tune(taps=6, step=0.5, d_delay=4), X, early)
    np.testing.assert_allclose(delayed.weights, PLANT, atol=0.01)


@pytest.mark.parametrize("algorithm", ["nlms", "nclms", "rls", "apde"])
def test_a_wider_range_holds_large_weights_and_loses_no_precision(algorithm):
    x, d, plant = identification(6, 20_000, rms=0.005, noise_rms=1e-5)
    narrow, wide = (golden.tune(x, algorithm=algorithm, taps=6, weight_range=span) for span in (4, 64))
    assert golden.run(narrow, x, 40 * d).saturations > 0
    np.testing.assert_allclose(golden.run(wide, x, 40 * d).weights, 40 * plant, atol=0.1)
    assert Formats(wide).coefficient.fraction == Formats(narrow).coefficient.fraction
    with pytest.raises(RequestError, match="outside the range -64 to 64"):
        golden.Filter(wide).load_weights([65] * 6)


@pytest.mark.parametrize(
    ("engine", "x", "message"),
    [
        ("fixed", (X * 32768).astype(np.int16), "x holds integer codes"),
        ("float", (X * 32768).astype(np.int16), "x holds integer codes"),
        ("fixed", np.round(X * 32768), "far past full scale"),
        ("fixed", 10 * X, "far past full scale"),
    ],
    ids=["codes", "codes in float", "codes as floats", "volts"],
)
def test_codes_and_volts_are_refused(engine, x, message):
    with pytest.raises(RequestError, match=message):
        golden.run(golden.tune(taps=6), x, D, engine=engine)


def test_a_click_past_full_scale_is_clamped_and_the_float_engine_takes_any_level():
    model = golden.Filter(golden.tune(taps=1))
    model.load_weights([0.5])
    assert model.process([-30.0], [0]).y.tolist() == [-0.5]
    volts = golden.run(golden.tune(taps=6, step=0.5), 100 * X, 100 * D, engine="float")
    np.testing.assert_allclose(volts.weights, PLANT, atol=0.01)


@pytest.mark.parametrize(
    ("algorithm", "option", "value"),
    [("lms", "step", 0.3125), ("clms", "threshold", 0.125), ("rls", "forgetting", 16 / 17)],
)
def test_retuning_before_the_first_sample_is_building_with_that_value(algorithm, option, value):
    spec = golden.tune(algorithm=algorithm, taps=6)
    retuned = golden.Filter(spec, "float")
    retuned.retune(**{option: value})
    built = golden.run(golden.Spec(**spec.options() | {option: value}), X, D, engine="float")
    np.testing.assert_allclose(retuned.process(X, D).e, built.e, rtol=0, atol=1e-3 * (algorithm == "rls"))
    assert (built.e != golden.run(spec, X, D, engine="float").e).any()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda model: model.process([0, np.nan], [0, 0]), r"x\[1\] is nan"),
        (lambda model: model.process([0, 0], [0]), "x has 2 samples and d has 1"),
        (lambda model: model.process([[0], [0]], [0, 0]), "one row of real numbers"),
        (lambda model: model.process([1j], [0]), "one row of real numbers"),
        (lambda model: model.process([0, 0], [0, 0], [True]), "freeze must be"),
        (lambda model: model.process_codes([32768], [0]), "integers from -32768 to 32767"),
        (lambda model: model.load_weights([0]), "1 weights were given for 6 taps"),
        (lambda model: model.load_weights([5] * 6), "outside the range"),
        (lambda model: model.retune(threshold=0.1), "no --threshold"),
        (lambda model: model.retune(step=100), "outside this core's"),
        (lambda model: golden.Filter(model.spec, "rtl"), "unknown engine"),
        (lambda model: golden.Filter(golden.tune(algorithm="ap")), "only a float model"),
    ],
)
def test_bad_input_is_refused_by_name(call, message):
    with pytest.raises(RequestError, match=message):
        call(golden.Filter(golden.tune(taps=6)))
