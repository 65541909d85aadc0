"""How well and how fast a Spec's bit-exact model identifies a plant."""

import dataclasses
from collections.abc import Iterator

import numpy as np

from golden.scenarios import SCENARIOS, Scenario, default_samples
from golden.spec import Spec
from synth.analysis.ensemble import run_ensemble

RUNS = 4
COLOURED_SCENARIO = "ar"
_LENGTHS = (1, 4, 16)
"""In usual runs. A filter that has not settled in the longest is reported as it stands then."""


def steady_state(spec: Spec, scenario: Scenario) -> tuple[float, int | None]:
    """Return the final misalignment, and the samples to come within 3 dB of it, or None for never."""
    for curve in _ever_longer_curves(spec, scenario):
        third_quarter, final = (float(quarter.mean()) for quarter in np.array_split(curve, 4)[2:])
        # Still falling between the last two quarters means not settled, however near the end it looks.
        if final < curve[0] / 2 and third_quarter < 1.2 * final:
            return final, _first(curve < 2 * final)
    return final, None


def samples_on_coloured_input(spec: Spec) -> int | None:
    """Return the samples in which the misalignment falls by 20 dB, or None for never."""
    curves = _ever_longer_curves(spec, SCENARIOS[COLOURED_SCENARIO])
    crossings = (_first(curve < curve[0] / 100) for curve in curves)
    return next((samples for samples in crossings if samples is not None), None)


def _ever_longer_curves(spec: Spec, scenario: Scenario) -> Iterator[np.ndarray]:
    # The scenario's plant starts at the first tap.
    spec = dataclasses.replace(spec, x_delay=0, d_delay=0)
    for length in _LENGTHS:
        samples = length * default_samples(spec.weight_count)
        yield run_ensemble(spec, scenario, runs=RUNS, samples=samples).misalignment


def _first(reached: np.ndarray) -> int | None:
    return int(reached.argmax()) if reached.any() else None
