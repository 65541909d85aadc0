"""The defaults for complex signals, several references, blocks, equalisers and a variable step."""

import numpy as np
import pytest
import scipy.io

from golden import CATALOGUE, erle_db, run, tune
from golden.metrics import aligned, decibels, symbol_error_rate
from golden.scenarios import SCENARIOS
from golden.voice import talker

TAKE_COMPLEX = [name for name, row in CATALOGUE.items() if row.takes("complex")]
TAKE_BLOCK = [name for name, row in CATALOGUE.items() if row.takes("block")]


@pytest.mark.parametrize("algorithm", TAKE_COMPLEX)
def test_the_shape_of_x_is_inferred_and_the_default_converges_and_holds_12_db_up(algorithm):
    x, d, *_ = SCENARIOS["arma"].for_spec(tune(taps=6, complex=True, references=2), 20_000)
    spec = tune(x / 2, d / 2, algorithm=algorithm, taps=6)
    assert (spec.complex, spec.references) == (True, 2)
    assert min(erle_db(gain * d, run(spec, gain * x, gain * d).e) for gain in (0.5, 2)) > 20


@pytest.mark.parametrize("algorithm", TAKE_BLOCK)
def test_with_no_recordings_a_late_block_is_stable_on_hum_and_speech(algorithm):
    spec, n = tune(algorithm=algorithm, taps=16, block=8, delay=6), np.arange(60_000)
    for x in (0.28 * np.sin(0.002 * n), talker(np.random.default_rng(0), len(n), rms=0.2).clip(-1, 1)):
        assert erle_db(0.5 * x, run(spec, x, 0.5 * x).e) > 3


def cancellation_db(algorithm, x, d, references, **options):
    """On the last tenth, with the weights that the rest leaves. The second reference is the cubic term."""
    x, d, cubic = (0.2 * signal / signal.std() for signal in (x, d - d.mean(), x * abs(x) ** 2))
    x = np.stack([x, cubic], axis=1) if references == 2 else x
    frozen = np.arange(len(d)) >= 0.9 * len(d)
    e = run(tune(x, d, algorithm=algorithm, **options), x, d, freeze=frozen).e
    return decibels(d[frozen].var() / e[frozen].var())


@pytest.mark.parametrize(
    ("algorithm", "references", "radio_db", "amplifier_db"),
    [("nlms", 1, 36.7, 25.2), ("nlms", 2, 40.4, 28.9), ("rls", 1, 38.0, 26.3), ("rls", 2, 43.1, 29.7)],
)
def test_measured_captures_come_within_3_db_of_a_tuned_filter(
    shared_data, algorithm, references, radio_db, amplifier_db
):
    radio, amplifier = (
        scipy.io.loadmat(shared_data / "iq/full_duplex.mat"),
        np.load(shared_data / "iq/amplifier.npz"),
    )
    x, d = radio["txSamples"].ravel(), radio["analogResidual"].ravel()
    assert cancellation_db(algorithm, x, d, references, taps=13, x_delay=7) > radio_db - 3
    assert (
        cancellation_db(algorithm, amplifier["x"], amplifier["d"], references, taps=9, d_delay=4)
        > amplifier_db - 3
    )


@pytest.mark.parametrize("algorithm", ["nlms", "rls"])
def test_a_synthetic_amplifier_is_cancelled_to_within_3_db_of_its_noise(algorithm):
    x, noise = (SCENARIOS[name].for_spec(tune(complex=True), 40_000).x * 10 for name in ("arma", "white"))
    d = np.convolve(x - 0.02 * x * abs(x) ** 2, [0.3j, 1, -0.4 + 0.2j])[: len(x)]
    d += 0.01 * d.std() * noise[::-1]
    assert cancellation_db(algorithm, x, d, 2, taps=5) > 37 > cancellation_db(algorithm, x, d, 1, taps=5) + 3


def equalised(scenario, *, train=0, blind=0, gain=1.0, late=0, **options):
    """The Spec, and its output beside the symbols, for a channel this much weaker and later."""
    options["complex"] = options["constellation"] != "pam4"
    x, d, *_ = SCENARIOS[scenario].for_spec(tune(**options), seed=11)
    x, n = gain * np.roll(x, late), np.arange(len(d))
    spec = tune(x, d * (n < train), blind=bool(blind), **options)
    return spec, run(spec, x, d * (n < train), train=n < train, blind=n < blind).y, d


@pytest.mark.parametrize(("algorithm", "delay"), [("nlms", 0), ("lms", 0), ("clms", 31), ("sign-error", 0)])
@pytest.mark.parametrize(("constellation", "decimation"), [("pam4", 1), ("16qam", 2)])
def test_a_trained_equaliser_follows_a_drifting_channel(constellation, decimation, algorithm, delay):
    spec, y, d = equalised(
        "multipath",
        train=4000,
        algorithm=algorithm,
        delay=delay,
        constellation=constellation,
        decimation=decimation,
    )
    assert symbol_error_rate(spec, y[-10_000:], np.roll(d, spec.d_delay)[-10_000:]) < 1e-3


@pytest.mark.parametrize(("algorithm", "delay"), [("nlms", 0), ("lms", 0), ("clms", 31)])
@pytest.mark.parametrize("constellation", ["qpsk", "16qam"])
def test_a_blind_equaliser_opens_a_closed_eye(constellation, algorithm, delay):
    spec, y, d = equalised(
        "fixed-multipath",
        blind=10_000,
        algorithm=algorithm,
        delay=delay,
        taps=15,
        constellation=constellation,
    )
    assert spec.initial_tap == 7
    assert symbol_error_rate(spec, *aligned(y[-10_000:], d[-10_000:], 30)) < 1e-3


def test_a_weak_and_late_channel_gets_its_range_and_its_delay():
    spec, y, d = equalised("multipath", train=4000, gain=0.05, late=100, taps=15, constellation="pam4")
    assert (spec.d_delay, spec.weight_range, spec.coefficient_width) == (100 + 4 + 7, 64, 18)
    assert symbol_error_rate(spec, y[-10_000:], np.roll(d, spec.d_delay)[-10_000:]) < 1e-3


def test_an_equaliser_keeps_what_it_is_given_and_centres_itself_with_no_recordings():
    spec = tune(constellation="pam2", taps=14, decimation=2)
    assert (spec.d_delay, spec.weight_range, spec.initial_tap) == (3, 4, None)
    spec = tune(constellation="pam2", d_delay=0, weight_range=2, initial_tap=1, blind=True)
    assert (spec.d_delay, spec.weight_range, spec.initial_tap) == (0, 2, 1)


@pytest.mark.parametrize("algorithm", ["nlms", "nclms", "apde"])
def test_a_variable_step_follows_the_sample_rate_and_no_recording(algorithm):
    x, d, *_ = SCENARIOS["ar"].generate(32)
    spec = tune(algorithm=algorithm, variable_step=True, sample_rate=48_000)
    assert spec.step_window == 1536
    assert tune(x / 10, d, algorithm=algorithm, variable_step=True, sample_rate=48_000) == spec
    assert tune(algorithm=algorithm, variable_step=True, sample_rate=48_000, step_window=64).step_window == 64
