"""Complex data, several references, decimation and beats of several samples, in both arithmetics."""

import numpy as np
import pytest
from scipy.signal import lfilter

import golden
from golden import RequestError
from golden.arrays import as_parts
from golden.formats import Formats
from tests.golden import textbook
from tests.golden.textbook import identification, spec_of

SHAPES = [
    {},
    {"delay": 3, "leakage": 2**-16},
    {"complex": True},
    {"references": 3},
    {"complex": True, "references": 2, "leakage": 2**-16},
    {"complex": True, "references": 2, "delay": 2},
    {"decimation": 3, "initial_tap": 2},
    {"complex": True, "decimation": 2, "delay": 1},
    {"block": 4},
    {"complex": True, "block": 3, "delay": 2, "leakage": 2**-16},
]
every_mix = pytest.mark.parametrize(
    "spec",
    [
        pytest.param(spec_of(name, **shape), id=f"{name} {shape}")
        for name in textbook.TUNING
        for shape in SHAPES
        if all(map(golden.CATALOGUE[name].takes, shape))
    ],
)


def power_db(values):
    return 10 * np.log10(np.mean(np.abs(values) ** 2))


@every_mix
def test_the_float_model_follows_its_equations(spec):
    x, d, _ = identification(spec, 301)
    if spec.family == "rls":
        freeze, (e, w) = None, textbook.rls(spec, x, d)
    else:
        freeze = np.random.default_rng(1).random(len(d)) < 0.2
        e, w = textbook.lms(spec, x, d, freeze)
    ours = golden.run(spec, x, d, engine="float", freeze=freeze)
    np.testing.assert_allclose(ours.e, e, rtol=0, atol=1e-9)
    np.testing.assert_allclose(ours.weights.reshape(-1), w, rtol=0, atol=1e-9)


@every_mix
def test_fixed_point_is_within_half_a_decibel_of_float(spec):
    x, d, plant = identification(spec, 30_000)
    exact, fixed = (golden.run(spec, x, d, engine=engine) for engine in ("float", "fixed"))
    assert power_db(fixed.e[-8000:]) == pytest.approx(power_db(exact.e[-8000:]), abs=0.5)
    assert power_db(fixed.e[:500]) == pytest.approx(power_db(exact.e[:500]), abs=0.5)
    assert fixed.weights.shape == plant.shape
    assert power_db(fixed.weights - plant) < power_db(plant) - 15
    assert fixed.saturations == 0


@every_mix
@pytest.mark.parametrize("engine", ["float", "fixed"])
def test_pieces_of_any_length_give_the_outputs_of_one_call(spec, engine):
    conditioning = {"x_delay": 3, "d_delay": 4, "dc_block": spec.block == 1}
    spec, rng = golden.Spec(**spec.options() | conditioning), np.random.default_rng(2)
    x, d, _ = identification(spec, 203)
    freeze = rng.random(len(d)) < 0.3
    whole, model, errors = (
        golden.run(spec, x, d, engine=engine, freeze=freeze),
        golden.Filter(spec, engine),
        [],
    )
    cuts = np.array([0, 1, 2, 2, 7, 100, 101, 150])
    for piece in zip(
        np.split(x, cuts * spec.decimation), np.split(d, cuts), np.split(freeze, cuts), strict=True
    ):
        errors.append(model.process(*piece).e)
        assert model.weights.size == spec.weight_count  # Looking must disturb nothing.
    np.testing.assert_allclose(np.concatenate(errors), whole.e, rtol=0, atol=1e-12)
    np.testing.assert_allclose(model.weights, whole.weights, rtol=0, atol=1e-12)


@pytest.mark.parametrize("shape", [{"complex": True, "references": 2}, {"decimation": 3}], ids=str)
def test_each_input_and_part_has_its_own_dc_blocker_and_delay(shape):
    plain = spec_of("lms", **shape)
    x, d, _ = identification(plain, 2000)
    columns = x.reshape(len(d), -1) + np.linspace(-0.3, 0.2, plain.inputs)

    def conditioned(signal, delay):
        blocked = lfilter([1, -1], [1, 2**-9 - 1], signal, axis=0)
        return np.concatenate([np.zeros_like(blocked[:delay]), blocked[:-delay]])

    spec = spec_of("lms", dc_block=True, x_delay=2, d_delay=3, **shape)
    expected = golden.run(
        plain, conditioned(columns, 2).reshape(x.shape), conditioned(d, 3), engine="float"
    ).e
    for engine, tolerance in (("float", 1e-12), ("fixed", 2e-4)):
        e = golden.run(spec, columns.reshape(x.shape), d, engine=engine).e
        np.testing.assert_allclose(e, expected, rtol=0, atol=tolerance)


@pytest.mark.parametrize("engine", ["float", "fixed"])
@pytest.mark.parametrize("algorithm", ["rls", "crls"])
def test_complex_p_stays_exactly_hermitian(algorithm, engine):
    spec = spec_of(algorithm, complex=True, references=2)
    model = golden.Filter(spec, engine)
    model.process(*identification(spec, 20_000)[:2])
    real, imag = np.moveaxis(as_parts(model.model.q), -1, 0)
    assert (real == real.T).all() and (imag == -imag.T).all() and imag.any()
    assert model.model.restarts == 0


@pytest.mark.parametrize("algorithm", ["lms", "clms", "nlms", "nclms", "rls"])
def test_the_widest_complex_words_do_not_overflow(algorithm):
    widths = {"data_width": 24, "weight_width": 56, "coefficient_width": 48, "weight_range": 256}
    spec = spec_of(algorithm, complex=True, **widths, **{"step": 2**-4} if algorithm == "lms" else {})
    x, d, plant = identification(spec, 4000)
    loud = 0.99 / np.abs(as_parts(x)).max()
    np.testing.assert_allclose(golden.run(spec, loud * x, loud * d).weights, plant, atol=0.01)


def test_a_beat_is_rounded_once():
    """Each of these four updates is a quarter of a weight bit, which on its own would round to nothing."""
    spec = golden.Spec(algorithm="lms", taps=1, step=2**-3, weight_width=8, coefficient_width=8, block=4)
    assert golden.run(spec, [0.25] * 4, [0.25] * 4).weights.tolist() == [2**-5]


@pytest.mark.parametrize("engine", ["float", "fixed"])
def test_loaded_weights_are_laid_out_by_reference_and_then_by_age(engine):
    model = golden.Filter(spec_of("lms", taps=2, references=2, complex=True), engine)
    weights = [[0.5, 0.25j], [-1, 1 + 1j]]
    model.load_weights(weights)
    y = model.process([[0.5, 0], [0, 0], [0, 0.5j], [0, 0]], [0] * 4, freeze=True).y
    assert y.tolist() == [0.25, 0.125j, -0.5j, -0.5 + 0.5j] and model.weights.tolist() == weights


def test_complex_codes_have_a_last_axis_of_two():
    spec = spec_of("nlms", complex=True, references=2)
    x, d, _ = identification(spec, 100)
    formats, model, expected = Formats(spec), golden.Filter(spec), golden.run(spec, x, d)
    e, _ = model.process_codes(formats.sample.encode(x), formats.sample.encode(d))
    assert e.shape == (100, 2) and (formats.sample.decode_complex(e) == expected.e).all()
    assert (formats.weight.decode_complex(model.weight_codes) == expected.weights).all()


@pytest.mark.parametrize(
    ("shape", "x", "message"),
    [
        ({"references": 2}, np.zeros(4), r"x must be an array of shape \(N, 2\)"),
        ({"references": 2}, np.zeros((2, 4)), r"not float64 of shape \(2, 4\)"),
        ({"decimation": 2}, np.zeros(4), "needs 2 of x for each of d"),
        ({}, np.zeros(4, complex), "complex=True takes I/Q data"),
    ],
)
def test_a_signal_of_the_wrong_shape_is_refused(shape, x, message):
    with pytest.raises(RequestError, match=message):
        golden.run(spec_of("lms", **shape), x, np.zeros(4))
