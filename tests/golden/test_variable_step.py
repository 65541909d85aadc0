"""The variable step, on mixes whose parts are known."""

import numpy as np
import pytest
from scipy import signal

import golden
from benchmarks.calls import g168, trials
from benchmarks.calls.material import ALGORITHMS, G168_GAINS, SCENES, AbsentError, line_path
from golden import voice
from tests.golden.signals import NOISE_RMS, echo, hostile_mix, identification, on_grid, power_db, random_plant
from tests.support import skip_outside_ci

ENGINES = ("fixed", "float")
BOTH_TALK = [trials.WINDOWS.index(passage) for passage in voice.DOUBLE_TALK]
SEEDS = range(2000, 2005)


def variable(algorithm, taps, **options):
    return golden.tune(algorithm=algorithm, taps=taps, variable_step=True, **options)


def medians(canceller, calls, taps):
    attenuations, loudest = zip(*(trials.on_call(canceller, call, taps) for call in calls), strict=True)
    return np.median(attenuations, axis=0), max(loudest)


@pytest.mark.parametrize(
    ("scene", "leads"),
    [
        ("line", {"apde": (10, 3), "nlms": (8, 0), "nclms": (8, 0)}),
        ("small-room", {"apde": (3, 0)}),
        ("damped-room", {"apde": (3, 0)}),
    ],
)
def test_recorded_calls_are_ahead_of_speex(scene, leads, shared_data):
    taps = SCENES[scene].taps
    try:
        calls = [SCENES[scene].call(seed, shared_data) for seed in SEEDS]
        rival, _ = medians(trials.SPEEX, calls, taps)
    except AbsentError as reason:
        skip_outside_ci(str(reason))
    for algorithm, (in_double_talk, elsewhere) in leads.items():
        attenuation, loudest = medians(algorithm, calls, taps)
        lead = attenuation - rival
        assert lead[BOTH_TALK].min() >= in_double_talk and lead.min() >= elsewhere, algorithm
        assert loudest < 4, algorithm


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_a_synthetic_call_survives_double_talk_and_a_new_path(algorithm, engine):
    call = voice.synthetic_call(128, seed=2000)
    e = golden.run(variable(algorithm, 128), call.x, call.d, engine=engine).e
    for passage in (*voice.DOUBLE_TALK, voice.Passage(27, 30)):
        assert call.attenuation_db(e, passage) > 20, passage


def test_real_recordings(shared_data):
    assert trials.drifting_erle_db("apde", shared_data) >= 15
    assert all(trials.hum_db(algorithm, shared_data, (0.3,)) >= 30 for algorithm in ALGORITHMS)
    try:
        rival = trials.double_talk_db(trials.SPEEX, shared_data)
    except AbsentError as reason:
        skip_outside_ci(str(reason))
    assert trials.double_talk_db("apde", shared_data) >= rival - 1


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_a_synthetic_voice_under_hum_comes_out_clean(algorithm):
    speech = voice.talker(np.random.default_rng(2000), 80_000)
    phase = 2 * np.pi * 50 * np.arange(len(speech)) / 8000
    e = golden.run(variable(algorithm, 32), 0.3 * np.sin(phase), speech + 0.2 * np.sin(phase + 1)).e
    assert golden.erle_db(speech, e - speech) > 30


@pytest.mark.parametrize("algorithm", ["apde", "nlms"])
def test_every_voice_under_hum_comes_out_clean(algorithm):
    for seed in range(2000, 2016):
        speech = voice.talker(np.random.default_rng(seed), 80_000)
        phase = 2 * np.pi * (50, 60)[seed % 2] * np.arange(len(speech)) / 8000
        e = golden.run(variable(algorithm, 32), 0.3 * np.sin(phase), speech + 0.2 * np.sin(phase + 1)).e
        assert golden.erle_db(speech, e - speech) > 30, seed


@pytest.mark.parametrize(("path", "level"), list(zip(G168_GAINS, (-30, -3, -20, -10, -30), strict=True)))
@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_in_the_manner_of_g168(algorithm, path, level, shared_data):
    margins = dict(g168.margins_db(algorithm, line_path(shared_data, path), level, shared_data))
    assert len(margins) == 6 and min(margins.values()) > 0, margins


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_two_far_talkers_through_two_paths(algorithm):
    rng, taps = np.random.default_rng(2000), 64
    x = np.stack([voice.talker(rng, 160_000) for _ in range(2)], axis=1)
    echoes = sum(signal.lfilter(voice.echo_path(rng, taps), 1, column) for column in x.T)
    near = np.pad(voice.talker(rng, 48_000, rms=echoes.std()), (112_000, 0))
    noise = rng.normal(0, voice.NOISE_RMS, len(x))
    left = golden.run(variable(algorithm, taps, references=2), x, echoes + near + noise).e - near - noise
    alone, together = slice(80_000, 112_000), slice(112_000, None)
    assert power_db(echoes[alone]) - power_db(left[alone]) > 30
    assert power_db(echoes[together]) - power_db(left[together]) > 20


@pytest.mark.parametrize("rms", [0.02, 0.1, 0.25])
@pytest.mark.parametrize("pole", [0, 0.95])
@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_default_widths_track_float(algorithm, pole, rms):
    rng, x = np.random.default_rng(1), on_grid(identification(32, 60_000, pole=pole, rms=rms)[0])
    d = on_grid(echo(x, random_plant(rng, 32), rng))
    fixed, exact = (golden.run(variable(algorithm, 32), x, d, engine=engine).e[30_000:] for engine in ENGINES)
    assert power_db(fixed) == pytest.approx(power_db(exact), abs=0.5)
    assert power_db(fixed) < 20 * np.log10(NOISE_RMS) + 1


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_it_recovers_from_ten_million_hostile_samples(algorithm):
    model = golden.Filter(variable(algorithm, 32))
    for name, x, d in hostile_mix(32, passage=90_000, recovery=30_000, rounds=14):
        e = model.process(x, d).e
        assert power_db(e[-3000:]) < 20 * np.log10(NOISE_RMS) + 3, f"after {name}, at {model.samples}"
    assert model.samples >= 1e7


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_batches_change_nothing(algorithm, engine):
    call, spec = voice.synthetic_call(16, seed=2001, sample_rate=8000), variable(algorithm, 16)
    x, d = call.x[188_000:196_000], call.d[188_000:196_000]
    model, cuts = golden.Filter(spec, engine), [1, 2, 255, 257, 4100]
    pieces = [model.process(*pair).e for pair in zip(np.split(x, cuts), np.split(d, cuts), strict=True)]
    np.testing.assert_array_equal(np.concatenate(pieces), golden.run(spec, x, d, engine=engine).e)


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_freeze_holds_every_filter_and_the_step(algorithm, engine):
    """Frozen passages that end alike leave the same state, whatever came before that."""
    rng = np.random.default_rng(1)
    x, d, _ = identification(8, 3000)
    later_d = echo(x, random_plant(rng, 8), rng)
    results = []
    for length in (0, 3001):
        model = golden.Filter(variable(algorithm, 8), engine)
        model.process(x, d)
        weights, step = model.weights, model.present_step
        model.process(rng.normal(0, 0.1, length), rng.normal(0, 0.1, length), freeze=True)
        model.process(x, d, freeze=True)
        assert model.present_step == step and np.array_equal(model.weights, weights)
        model.process(x, later_d)
        results.append(model.weights)
    np.testing.assert_array_equal(*results)


@pytest.mark.parametrize("engine", ENGINES)
def test_the_step_falls_for_near_speech_and_rises_for_a_new_path(engine):
    rng = np.random.default_rng(1)
    x, d, _ = identification(64, 4000)
    model = golden.Filter(variable("apde", 64), engine)

    def steps(d):
        return [
            (model.process(*pair), model.present_step)[1]
            for pair in zip(np.split(x, 200), np.split(d, 200), strict=True)
        ]

    learning, both_talk = steps(d), steps(d + rng.normal(0, 0.05, len(d)))
    assert max(learning) == 0.5 and np.median(both_talk) < 1e-4
    assert max(steps(echo(x, random_plant(rng, 64), rng))) > 0.25


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("freeze", [False, True])
def test_an_echo_that_stops_is_not_put_back(freeze, engine):
    x, d, _ = identification(64, 8000)
    model = golden.Filter(variable("nlms", 64), engine)
    model.process(x, d)
    e, y = model.process(x, 0.01 * d, freeze)
    assert trials.loudest_db(0.01 * d[200:], e[200:], 8000) < 4
    np.testing.assert_allclose(e + y, 0.01 * d, atol=2**-16)


@pytest.mark.parametrize("engine", ENGINES)
def test_freezing_for_double_talk_costs_nothing_while_the_step_is_still_large(engine):
    x, d, _ = identification(64, 3000, pole=0.9)
    near = 1.5 * d.std() * np.sin(0.35 * np.arange(1000))
    model = golden.Filter(variable("apde", 64), engine)
    model.process(x[:2000], d[:2000])
    assert model.present_step > 1 / 32
    e = model.process(x[2000:], d[2000:] + near, freeze=True).e
    assert power_db(e - near) < power_db(d) - 30
