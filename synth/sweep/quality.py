"""How well and how fast a Spec's bit-exact model identifies a plant."""

import dataclasses

import numpy as np

from golden.scenarios import SCENARIOS, Scenario, default_samples
from golden.spec import Spec
from synth.analysis.ensemble import run_ensemble

RUNS = 4
COLOURED_SCENARIO = "ar"
_LONGEST = 16
"""A filter that has not settled in this many times the usual run is reported as it stands then."""


def quality(spec: Spec, scenario: Scenario) -> dict[str, float | int | None]:
    """Return the final misalignment, and the samples to come within 3 dB of it, or None for never."""
    spec = dataclasses.replace(spec, x_delay=0)  # The scenario's plant starts at the first tap.
    lengths = [default_samples(spec.taps) * times for times in (1, 4, _LONGEST)]
    settled = gained = None
    for samples in lengths:
        curve = run_ensemble(spec, scenario, runs=RUNS, samples=samples).misalignment
        final = float(curve[-samples // 4 :].mean())
        # Still falling between the last two quarters means not settled, however near the end it looks.
        if final < curve[0] / 2 and curve[samples // 2 : -samples // 4].mean() < 1.2 * final:
            settled = _first(curve < 2 * final)
            break
    for samples in lengths:
        curve = run_ensemble(spec, SCENARIOS[COLOURED_SCENARIO], runs=RUNS, samples=samples).misalignment
        if (gained := _first(curve < curve[0] / 100)) is not None:
            break
    return {
        "misalignment_db": round(10 * np.log10(final), 2),
        "convergence_samples": settled,
        "coloured_convergence_samples": gained,
    }


def _first(reached: np.ndarray) -> int | None:
    return int(reached.argmax()) if reached.any() else None
