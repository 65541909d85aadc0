"""From the options to the signals: the user's files, or a run of a built-in scenario."""

import numpy as np

from golden.scenarios import DEFAULT_SCENARIO, SCENARIOS, WHITE, Scenario
from golden.spec import Spec
from synth.recordings.signals import Recording, read_recording
from synth.request.options import Options, SignalOptions


def scenario_name(signals: SignalOptions) -> str | None:
    """Return the name of the built-in scenario that runs, or None if the user gave files."""
    return None if signals.x else signals.scenario or DEFAULT_SCENARIO


def scenario_of(signals: SignalOptions) -> Scenario | None:
    name = scenario_name(signals)
    return SCENARIOS[name] if name else None


def has_own_input(signals: SignalOptions) -> bool:
    """Whether the input differs from the white noise that tuning assumes when it has no signals."""
    scenario = scenario_of(signals)
    return scenario is None or scenario.process != WHITE


def load_recording(options: Options) -> Recording:
    signals, scenario = options.signals, scenario_of(options.signals)
    if scenario is None:
        return read_recording(signals.x[0], signals.d, signals.scale)
    run = scenario.generate(options.filter.taps or Spec.taps, signals.samples, signals.seed)
    # The plant lies behind the bulk delay, where the filter looks for it.
    lead = np.random.default_rng(0).normal(0, scenario.input_rms, options.filter.x_delay or 0)
    x, d = np.concatenate([run.x, lead]), np.concatenate([np.zeros_like(lead), run.d])
    return Recording(x, d, checkpoints=run.checkpoints + len(lead), plant_path=run.path)
