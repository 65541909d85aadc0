"""The equaliser's error stage in both arithmetics: trained, blind, and on its own decisions."""

import numpy as np
import pytest

import golden
from golden import RequestError, Spec
from golden.constellations import CONSTELLATIONS
from tests.golden import textbook
from tests.golden.textbook import noise, spec_of, windows

SYMBOLS, JUDGED = 40_000, 10_000
LMS_FAMILY = [name for name, row in golden.CATALOGUE.items() if row.takes("constellation")]


def equaliser(algorithm, constellation, **options):
    is_complex = CONSTELLATIONS[constellation].complex
    return spec_of(algorithm, constellation=constellation, complex=is_complex, **options)


def points(spec):
    return np.array(CONSTELLATIONS[spec.constellation].points(spec.level))


def transmission(spec, first_path, last_path, samples=SYMBOLS, seed=0):
    """``x`` at 32 dB SNR through a path that turns into another, and the symbols' indices."""
    rng = np.random.default_rng(seed)
    sent = rng.integers(len(points(spec)), size=samples)
    pulses = np.repeat(points(spec)[sent], spec.decimation)
    first, last = (np.convolve(pulses, path)[: len(pulses)] for path in (first_path, last_path))
    x = first + np.linspace(0, 1, len(pulses)) * (last - first)
    x *= 0.2 / x.std()
    return x + noise(spec, rng, len(x), 0.2 * 10 ** (-32 / 20) / np.sqrt(spec.parts)), sent


def fewest_errors(spec, decisions, sent):
    """The share of the last symbols that is wrong, at the best delay and quarter turn."""
    decided, symbols = points(spec)[decisions[-JUDGED:]], points(spec)[sent]
    return min(
        np.mean(~np.isclose(turn * decided, symbols[-JUDGED - delay : len(symbols) - delay]))
        for delay in range(spec.taps)
        for turn in (1, 1j, -1, -1j)
    )


@pytest.mark.parametrize("constellation", CONSTELLATIONS)
@pytest.mark.parametrize("algorithm", LMS_FAMILY)
def test_the_float_model_follows_its_equations_across_switches(algorithm, constellation):
    spec = equaliser(algorithm, constellation, level=0.3, decimation=2, delay=2, initial_tap=1)
    x, sent = transmission(spec, [1, 0.4], [1, -0.3], 200)
    x[100:110] *= 10  # Loud enough for the blind error to clamp.
    train, blind, freeze = np.random.default_rng(1).random((3, len(sent))) < [[0.3], [0.5], [0.1]]
    modes = np.where(train, "train", np.where(blind, "blind", "decide"))
    e, w = textbook.lms(spec, x, points(spec)[sent], freeze, modes)
    model = golden.Filter(spec, "float")
    ours = model.process(x, points(spec)[sent], freeze, train=train, blind=blind)
    np.testing.assert_allclose(ours.e, e, rtol=0, atol=1e-9)
    np.testing.assert_allclose(model.weights, w, rtol=0, atol=1e-9)
    np.testing.assert_array_equal(model.decisions, np.abs(ours.y[:, None] - points(spec)).argmin(axis=1))


@pytest.mark.parametrize("constellation", CONSTELLATIONS)
def test_every_code_goes_to_its_nearest_point_and_a_tie_goes_up(constellation):
    spec = equaliser("lms", constellation, taps=1, data_width=8, level=0.75, initial_tap=0)
    axis = np.arange(-128, 128) / 128
    x = (axis + 1j * axis[:, None]).reshape(-1) if spec.complex else axis
    model = golden.Filter(spec)
    e, y = model.process(x, 0 * x, freeze=True)
    nearest = np.abs((x + (1 + 1j) * 1e-6)[:, None] - points(spec)).argmin(axis=1)
    np.testing.assert_array_equal(model.decisions, nearest)
    np.testing.assert_allclose(e + y, points(spec)[nearest], rtol=0, atol=0.75 / 128)


@pytest.mark.parametrize("mode", ["train", "blind", "decide"])
@pytest.mark.parametrize("constellation", ["pam4", "qpsk", "16qam"])
def test_fixed_point_is_within_half_a_decibel_of_float(constellation, mode):
    spec = equaliser("nlms", constellation, taps=11, step=2**-4, initial_tap=3, d_delay=3)
    x, sent = transmission(spec, [1, 0.4, -0.2], [1, 0.4, -0.2], 10_000)
    ports = {"train": (np.arange(len(sent)) < 3000) | (mode == "train"), "blind": mode == "blind"}
    exact, fixed = (golden.run(spec, x, points(spec)[sent], engine=e, **ports).e for e in ("float", "fixed"))
    assert 20 * np.log10(fixed[5000:].std() / exact[5000:].std()) == pytest.approx(0, abs=0.5)


@pytest.mark.parametrize("constellation", ["pam4", "16qam"])
def test_a_trained_equaliser_is_within_a_decibel_of_least_squares(constellation):
    spec = equaliser("nlms", constellation, taps=15, step=2**-4, d_delay=7)
    x, sent = transmission(spec, [0.3, 1, 0.4], [0.3, 1, 0.4])
    d = points(spec)[sent]
    vectors, wanted = windows(spec, x)[7:], d[:-7]
    least = (wanted - vectors @ np.linalg.lstsq(vectors, wanted)[0]).std()
    e = golden.run(spec, x, d, engine="float", train=True).e
    assert 20 * np.log10(e[-JUDGED:].std() / least) < 1


@pytest.mark.parametrize(("constellation", "decimation"), [("pam4", 1), ("16qam", 2)])
def test_decisions_follow_a_channel_that_a_frozen_equaliser_loses(constellation, decimation):
    spec = equaliser("nlms", constellation, taps=15, decimation=decimation, d_delay=7 // decimation)
    turn = 1j if spec.complex else 1
    x, sent = transmission(spec, [0.2, 1, 0.4], [-0.3, turn, -0.3, 0.2])
    train = np.arange(SYMBOLS) < 4000

    def error_rate(freeze):
        model = golden.Filter(spec)
        model.process(x, points(spec)[sent] * train, freeze, train=train)
        return np.mean((model.decisions != np.roll(sent, spec.d_delay))[-JUDGED:])

    assert error_rate(freeze=False) < 1e-3 < 0.1 < error_rate(freeze=~train)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("constellation", ["qpsk", "16qam", "64qam"])
@pytest.mark.parametrize("algorithm", ["nlms", "clms"])
def test_a_blind_start_opens_a_closed_eye_and_turns_it_upright(algorithm, constellation, seed):
    step = 2**-4 if algorithm == "nlms" else 2**-6
    spec = equaliser(algorithm, constellation, taps=15, step=step, initial_tap=7)
    path = np.array([0.25, 1, 0.5j, -0.3 + 0.1j]) * np.exp(1j * (0.3 + 0.25 * seed))
    x, sent = transmission(spec, path, path, seed=seed)

    def error_rate(freeze):
        model = golden.Filter(spec)
        model.process(x, np.zeros(SYMBOLS), freeze, blind=np.arange(SYMBOLS) < 20_000)
        return fewest_errors(spec, model.decisions, sent)

    assert error_rate(freeze=False) < 1e-3 < 0.1 < error_rate(freeze=True)


def test_the_initial_tap_returns_with_each_clear():
    model = golden.Filter(spec_of("lms", initial_tap=3))
    model.process([0.5] * 9, [0.1] * 9)
    model.clear()
    assert model.weights.tolist() == [0, 0, 0, 1, 0]


def test_train_and_blind_need_a_constellation():
    with pytest.raises(RequestError, match="are for an equaliser"):
        golden.run(Spec(algorithm="lms", step=0.1), [0], [0], train=True)
