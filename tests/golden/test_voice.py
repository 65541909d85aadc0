import numpy as np
import pytest

from golden import voice
from tests.golden.signals import power_db


@pytest.fixture(scope="module")
def call():
    return voice.synthetic_call(64, seed=3)


def test_a_talker_is_coloured_and_pauses():
    speech = voice.talker(np.random.default_rng(0), 80_000, rms=0.05)
    frames = np.std(speech.reshape(-1, 160), axis=1)
    assert np.std(speech) == pytest.approx(0.05, rel=0.01)
    assert speech[1:] @ speech[:-1] / (speech @ speech) > 0.7
    assert 0.05 < np.mean(frames < 1e-3) < 0.4


def test_a_seed_gives_one_call(call):
    np.testing.assert_array_equal(voice.synthetic_call(64, seed=3).d, call.d)
    assert not np.array_equal(voice.synthetic_call(64, seed=4).x, call.x)


def test_the_call_follows_its_script(call):
    alone = voice.NEAR_ALONE.samples(call.sample_rate)
    assert not call.x[alone].any() and call.near[alone].any() and not call.near[: alone.start].any()
    for passage, over_echo_db in voice.DOUBLE_TALK.items():
        during = passage.samples(call.sample_rate)
        assert power_db(call.near[during]) - power_db(call.echo[during]) == pytest.approx(over_echo_db)
    change = voice.PATH_CHANGE_SECONDS * call.sample_rate
    for path, during in zip(call.paths, (slice(change), slice(change, len(call.x))), strict=True):
        np.testing.assert_allclose(call.echo[during], np.convolve(call.x, path)[during], atol=1e-12)


def test_eating_the_near_voice_counts_against_a_canceller(call):
    both_talk = voice.Passage(14, 20)
    assert call.attenuation_db(call.d - 0.9 * call.echo, both_talk) == pytest.approx(20)
    assert call.attenuation_db(call.noise, both_talk) == pytest.approx(0, abs=1e-6)
