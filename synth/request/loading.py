"""From the options to the signals: the user's files, or a run of a built-in scenario."""

import dataclasses
from typing import TYPE_CHECKING

import numpy as np

from golden.scenarios import DEFAULT_SCENARIO, SCENARIOS, CallScenario, Scenario, Signals
from golden.spec import Spec
from synth.recordings.contents import Kind, Origin
from synth.recordings.signals import Recording, read_recording
from synth.request.options import Options, SignalOptions

if TYPE_CHECKING:
    from golden.voice import Call

_SHAPE_NAMES = ("taps", "complex", "references", "constellation", "level", "decimation")
"""The filter options that a scenario's signals depend on."""


def scenario_name(signals: SignalOptions) -> str | None:
    """Return the name of the built-in scenario that runs, or None if the user gave files."""
    return None if signals.x else signals.scenario or DEFAULT_SCENARIO


def scenario_of(signals: SignalOptions) -> Scenario | None:
    name = scenario_name(signals)
    return SCENARIOS[name] if name else None


def has_own_input(signals: SignalOptions) -> bool:
    """Whether the input differs from the white noise that tuning assumes when it has no signals."""
    scenario = scenario_of(signals)
    return scenario is None or scenario.has_own_input


def load_recording(options: Options, spec: Spec | None = None) -> Recording:
    """Given the final ``spec``, a scenario runs for long enough that its tuning converges."""
    scenario = scenario_of(options.signals)
    return _generate(options, scenario, spec or _shape_of(options)) if scenario else _read(options)


def call_of(options: Options, spec: Spec) -> Call | None:
    """Return the parts of the test call, if that is the scenario."""
    scenario = scenario_of(options.signals)
    if not isinstance(scenario, CallScenario):
        return None
    return scenario.call(spec, options.signals.seed, options.hardware.sample_rate)


def _read(options: Options) -> Recording:
    signals, asked = options.signals, options.filter
    return read_recording(
        signals.x,
        signals.d,
        signals.scale,
        options=options.reading,
        complex=bool(asked.complex),
        references=asked.references,
        decimation=asked.decimation or 1,
        pad_d=asked.constellation is not None,
    )


def _shape_of(options: Options) -> Spec:
    """Return a stand-in that takes the same signals, for a filter that may not have been chosen yet."""
    shape = {name: value for name, value in options.filter.given().items() if name in _SHAPE_NAMES}
    return Spec(algorithm="nlms", step=1.0, regularization=0.0, **shape)


def _generate(options: Options, scenario: Scenario, spec: Spec) -> Recording:
    asked, signals = options.filter, options.signals
    run = scenario.for_spec(spec, signals.samples, signals.seed, options.hardware.sample_rate)
    if spec.constellation:
        return Recording(run.x, run.d, decimation=spec.decimation)
    run = _behind_delays(run, spec.decimation, asked.x_delay or 0, asked.d_delay or 0)
    recording = Recording(
        run.x, run.d, decimation=spec.decimation, checkpoints=run.checkpoints, plant_path=run.path
    )
    if not isinstance(scenario, CallScenario):
        return recording
    # The results are then audio, so that the user can listen to them.
    sample_rate = options.hardware.sample_rate or scenario.sample_rate
    return dataclasses.replace(recording, sample_rate=sample_rate, origin=Origin(Kind.AUDIO))


def _behind_delays(run: Signals, decimation: int, x_delay: int, d_delay: int) -> Signals:
    """Move the plant to where the filter looks for it. The run then starts after both delays."""
    if not (x_delay or d_delay):
        return run
    silence = np.zeros((decimation * d_delay, *run.x.shape[1:]))
    never_filtered = np.resize(run.x, (decimation * x_delay, *run.x.shape[1:]))
    x, d = np.concatenate([silence, run.x, never_filtered]), np.pad(run.d, (x_delay, d_delay))
    return run._replace(x=x, d=d, checkpoints=run.checkpoints + x_delay + d_delay)
