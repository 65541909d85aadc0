"""The defaults, on signals that are hard on an adaptive filter."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from scipy import signal

from golden import CATALOGUE, HARDWARE, RequestError, erle_db, run, tune
from golden.factors import signed_digits
from golden.formats import Formats
from golden.scenarios import SCENARIOS
from golden.tuning.tuner import cheap_factor

n = np.arange(16_000)
noise = np.random.default_rng(1).standard_normal(len(n)).clip(-3, 3)
INPUTS = {
    "very quiet": 2e-4 * noise,
    "very loud": np.clip(0.6 * noise, -1, 0.999),
    "narrow band": signal.lfilter(*signal.butter(6, 0.1), 0.5 * noise),
    "tone": 0.5 * np.sin(0.3 * n),
    "hum": 0.9 * np.sin(0.0065 * n),
    "two tones": 0.3 * np.sin(0.547 * n) + 0.3 * np.sin(0.949 * n),
    "harmonics": 0.3 * sum(np.sin(0.04 * k * n + k * k) / k for k in range(1, 8)),
    "sawtooth": 0.6 * signal.sawtooth(0.0731 * n) + 0.1,
    "pulse train": np.resize([0.6, -0.2, -0.2], len(n)),
    "square": 0.99 * signal.square(0.05 * n),
    "square in step with the stride": 0.2 * signal.square(np.pi * n / 8 + 0.1),
    "chirp": 0.5 * signal.chirp(n, 0, len(n), 0.5),
    "dc": 0.4 + 0.02 * noise,
    "60 dB up": np.where(n > 10_000, 0.3, 3e-4) * noise,
    "60 dB down": np.where(n < 5000, 0.3, 3e-4) * noise,
    "tone burst": np.where(abs(n - 11_000) < 700, 0.9 * np.sin(0.2 * n), 0.02 * noise),
    "long silence": np.where(abs(n - 7000) < 6000, 0, 0.1 * noise),
    "short, with an onset": np.where(n > 300, 0.2, 0.005)[:500] * noise[:500],
    "ten samples": 0.3 * noise[:10],
    "silence": 0 * noise,
}


def echo(x, taps, seed=0):
    rng = np.random.default_rng(seed)
    plant = rng.standard_normal(taps) * np.exp(-4 * np.arange(taps) / taps)
    clean = signal.lfilter(0.5 * plant / np.linalg.norm(plant), 1, x)
    return clean / max(1, np.abs(clean).max() / 0.9) + rng.normal(0, 3e-4, len(x))


def assert_stable(spec, x, d):
    e = run(spec, x, d, engine="fixed" if spec.kind.hardware else "float").e
    error, desired = (np.add.reduceat(s**2, np.arange(0, len(s), 250)) for s in (e, d))
    assert error.max() < 2 * desired.max()
    assert error.sum() < 1.5 * desired.sum()


@pytest.mark.parametrize("name", INPUTS)
@pytest.mark.parametrize("algorithm", CATALOGUE)
def test_no_default_diverges(algorithm, name):
    x = INPUTS[name]
    for taps in (1, 3, 20) if CATALOGUE[algorithm].family == "rls" else (1, 3, 20, 100):
        d = echo(x, taps)
        assert_stable(tune(x, d, algorithm=algorithm, taps=taps), x, d)


@pytest.mark.parametrize("name", ["very loud", "narrow band", "hum", "sawtooth", "dc", "tone burst"])
@pytest.mark.parametrize("algorithm", [name for name in HARDWARE if CATALOGUE[name].takes("delay")])
def test_the_default_step_allows_for_delay(algorithm, name):
    x, d = INPUTS[name], echo(INPUTS[name], 16)
    assert_stable(tune(x, d, algorithm=algorithm, taps=16, delay=40), x, d)


@pytest.mark.parametrize("options", [{"gain": 100.0}, {"forgetting": 0.9}, {"forgetting": 1.0}])
def test_clipped_rls_fits_its_defaults_to_what_is_given(options):
    x, d, *_ = SCENARIOS["white"].generate(16)
    assert erle_db(d, run(tune(algorithm="crls", taps=16, **options), x, d).e) > 30


@pytest.mark.parametrize("algorithm", HARDWARE)
def test_a_loud_passage_does_not_deafen_the_filter_to_a_quiet_one(algorithm):
    quiet = np.random.default_rng(2).normal(0, 0.1, 30_000)
    x = np.concatenate([np.tile(INPUTS["square"], 3), quiet])
    d = np.concatenate([echo(x[: -len(quiet)], 32), echo(quiet, 32, seed=1)])
    e = run(tune(x, d, algorithm=algorithm, taps=32), x, d).e
    assert np.mean(e[-2000:] ** 2) < 2 * 3e-4**2


@pytest.mark.parametrize(("algorithm", "goal_db"), [("nlms", 39), ("apde", 39), ("lms", 25), ("clms", 25)])
def test_line_echo(line_case, algorithm, goal_db):
    x, d = line_case
    spec = tune(x, d, algorithm=algorithm, taps=128)
    assert erle_db(d, run(spec, x, d).e) > goal_db
    assert erle_db(d, run(replace(spec, step=2 * spec.step), x, d, engine="float").e) > 25


@pytest.mark.parametrize("delay", [2, 4, 8, 12, 24, 64])
@pytest.mark.parametrize("algorithm", ["lms", "nlms", "clms", "nclms"])
def test_delayed_steps_keep_their_margin_on_speech(line_case, algorithm, delay):
    spec = tune(*line_case, algorithm=algorithm, taps=128, delay=delay)
    assert_stable(replace(spec, step=2 * spec.step), *line_case)


def test_a_slowly_growing_mode_is_held_over_a_long_recording():
    x = np.resize(INPUTS["pulse train"][:3], 600_000)
    d = echo(x, 3)
    assert_stable(tune(x, d, algorithm="sign-data", taps=3), x, d)


@pytest.mark.parametrize("algorithm", ["clms", "nclms", "sign-data"])
def test_clipped_steps_keep_their_margin_on_oversampled_speech(speech, algorithm):
    x = signal.resample_poly(speech[:30_000], 4, 1)
    d = echo(x, 256)
    spec = tune(x, d, algorithm=algorithm, taps=256)
    assert_stable(replace(spec, step=2 * spec.step), x, d)


@pytest.mark.parametrize("algorithm", [name for name in CATALOGUE if not CATALOGUE[name].signed_error])
def test_without_signals_the_misadjustment_is_at_most_about_a_tenth(algorithm):
    scenario = SCENARIOS["white"]
    x, d, plant, *_ = scenario.generate(32, 100_000)
    spec = tune(algorithm=algorithm)
    excess = run(spec, x, d, engine="float").y - signal.lfilter(plant, 1, x)
    # A step that follows no level is held lower, so that it is stable on a louder and coloured input.
    least = 0.06 if spec.regularization and not spec.gain else 0.005
    assert least < np.mean(excess[-20_000:] ** 2) / scenario.noise_rms**2 < 0.15


@pytest.mark.parametrize("algorithm", HARDWARE)
@pytest.mark.parametrize("input_rms", [1e-4, 0.1, 0.5])
def test_every_default_is_cheap_and_fits_fixed_point(algorithm, input_rms):
    kind = CATALOGUE[algorithm]
    for taps in (1, 7, kind.max_taps):
        for forgetting in (None, 1.0, 1 - 2**-20) if kind.takes("forgetting") else (None,):
            spec = tune(input_rms=input_rms, algorithm=algorithm, taps=taps, forgetting=forgetting)
            assert len(signed_digits(Formats(spec).factor.code(spec.factor))) <= 2


def test_cheap_factor():
    assert [cheap_factor(wanted) for wanted in (1.0, 1.3, 1.4, 1.6)] == [1, 1, 1.5, 2]
    assert [cheap_factor(1.9, ceiling) for ceiling in (2.0, 1.9, 1.45, 0.8)] == [2, 1.5, 1, 0.75]


def test_given_options_stay_and_the_rest_follow_the_interface():
    assert tune(algorithm="nlms", taps=128).regularization == pytest.approx(1e-4 * 128)
    spec = tune(INPUTS["tone"], algorithm="clms", step=4.0, threshold=0.25)
    assert (spec.step, spec.threshold) == (4.0, 0.25)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"x": [0.1, np.nan]}, "is nan"),
        ({"x": np.zeros((4, 2, 2))}, "one row"),
        ({"x": np.zeros((4, 2)), "references": 3}, "references is 3"),
        ({"x": np.zeros(4, complex), "complex": False}, "give --complex"),
        ({"x": np.int16([100, -3000])}, "integer codes"),
        ({"x": np.zeros(100), "d": np.full(100, 3.3)}, "far past full scale"),
        ({"sample_rate": -1}, "sample-rate"),
        ({"x": [0.1], "input_rms": 0.1}, "input-rms"),
        ({"stepp": 0.1}, "stepp"),
        ({"algorithm": "rls", "step": 0.1}, "does not apply"),
    ],
)
def test_refusals(arguments, cause):
    with pytest.raises(RequestError, match=cause):
        tune(**arguments)


def test_tuning_and_predicting_load_no_heavy_library():
    script = (
        "import sys, golden, synth.commands.predict; from golden.scenarios import SCENARIOS;"
        "x = SCENARIOS['ar'].generate(32).x ** 3;"
        "synth.commands.predict.predict(golden.tune(x, algorithm='clms'), x=x);"
        "print(*{'numba', 'scipy', 'matplotlib', 'amaranth'} & sys.modules.keys())"
    )
    assert not subprocess.check_output([sys.executable, "-c", script]).strip()
