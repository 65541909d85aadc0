"""``--conditions call`` and ``--tail``, judged on calls that the search never saw."""

import numpy as np
import pytest

import golden
from golden import voice
from golden.spec import Spec
from synth.sizing.estimate import estimate
from tests.synth.search.signals import X, covers, echo_of

pytestmark = pytest.mark.usefixtures("no_tools")

RATE = 8000
FAR = voice.talker(np.random.default_rng(7), 4 * RATE)


def test_audio_gets_a_core_that_keeps_the_near_voice_and_finds_a_moved_echo(design):
    summary = design(FAR, echo_of(FAR, 100), "--erle 25 --algorithm apde", rate=RATE)
    spec = Spec(**summary["spec"])
    assert (summary["conditions"], spec.variable_step) == ("call", True)
    assert "double talk" in summary["candidates"][1]["reason"]
    for shift in (-64, 64):
        assert golden.held_erle_db(spec, FAR, echo_of(FAR, 100 + shift)) > 23.5

    rng = np.random.default_rng(8)
    far, near = (voice.talker(rng, 10 * RATE) for _ in range(2))
    path = echo_of(np.eye(1, 160)[0], 100)
    call = voice.two_way_call(rng, far, near, (path, path), RATE)
    e = golden.run(spec, call.x, call.d).e
    for passage, reported in zip(voice.DOUBLE_TALK, summary["double_talk"], strict=True):
        assert call.attenuation_db(e, passage) > 19 - reported["near_over_echo_db"]
        assert reported["near_voice_db"] == reported["echo_removed_db"] + reported["near_over_echo_db"]


def test_the_recording_alone_needs_far_less(design):
    summary = design(FAR, echo_of(FAR, 100), "--erle 25 --algorithm nlms --conditions recorded", rate=RATE)
    assert summary["spec"]["taps"] <= 8
    assert "variable_step" not in summary["spec"]
    assert summary["double_talk"] == []


@pytest.mark.parametrize("conditions", ["call", "recorded"])
def test_a_tail_is_covered_from_lag_zero_and_no_further(design, conditions):
    options = f"--erle 25 --tail 16 --algorithm apde --order 1 --conditions {conditions}"
    summary = design(FAR, echo_of(FAR, 30), options, rate=RATE)
    assert (summary["spec"]["taps"], summary["spec"]["x_delay"]) == (128, 0)


def test_a_response_past_the_tail_is_covered_too(design):
    assert covers(design(X, echo_of(X), "--erle 25 --tail 2 --sample-rate 8000 --algorithm nlms"), 0, 47)


def test_a_fixed_step_fails_a_call_that_was_asked_for_and_is_spared_one_that_was_not(design):
    missed = design(
        FAR, echo_of(FAR), "--erle 25 --algorithm nlms --step 0.5 --conditions call", 1, rate=RATE
    )
    assert missed["limited_by"] == "conditions"
    assert "in double talk" in missed["printed"]
    met = design(FAR, echo_of(FAR), "--erle 25 --algorithm nlms --step 0.5", rate=RATE)
    assert met["conditions"] == "recorded"
    assert "rule out --variable-step" in met["printed"]


def test_without_a_goal_a_recording_of_double_talk_still_gets_a_variable_step(design):
    near = voice.talker(np.random.default_rng(2), len(FAR))
    summary = design(FAR, echo_of(FAR) + near, "--algorithm apde", rate=RATE)
    assert summary["spec"]["variable_step"]
    assert covers(summary, 0, 42 + 64)


def test_eight_seconds_of_the_far_end_give_512_taps_that_fit_the_up5k(design, line_case, monkeypatch):
    monkeypatch.setattr("synth.sizing.sizer.estimate", estimate)
    x, d = (signal[: 8 * RATE] for signal in line_case)
    summary = design(x, d, "--erle 25 --tail 64 --target ice40-up5k --algorithm nclms", rate=RATE)
    assert summary["spec"].items() >= {"taps": 512, "x_delay": 0, "variable_step": True}.items()
    assert min(talk["echo_removed_db"] for talk in summary["double_talk"]) > 20
