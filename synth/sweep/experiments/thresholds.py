"""The best threshold against the noise, by formula and by search."""

from dataclasses import replace
from functools import partial

import numpy as np

from golden.spec import Spec
from golden.theory import thresholds
from golden.theory.conditions import Values
from golden.tuning import tune
from synth.support import plots
from synth.sweep.experiments.measuring import (
    BASE,
    ENGINES,
    INPUT_RMS,
    Row,
    Section,
    draw_measured,
    keyed_figure,
    steady_misalignment,
)

_TAPS = 16
_DRIFT_RMS = 1e-4
_STEP = 2.0**-4
_FORGETTING, _GAIN = 1 / (1 + 2.0**-8), 8.0
# Past these, so few taps adapt that the filter bursts.
_SEARCH = {name: [round(0.15 * k, 2) for k in range(count)] for name, count in (("clms", 20), ("crls", 14))}
_SIGNAL_TO_NOISE_DB = (50, 40, 30, 20, 10)


def against_noise() -> Section:
    figure, axes = keyed_figure()
    rows = []
    for algorithm, colour in zip(("clms", "crls"), plots.COLOURS, strict=False):
        searched = [_search(algorithm, ratio) for ratio in _SIGNAL_TO_NOISE_DB]
        fine = np.linspace(_SIGNAL_TO_NOISE_DB[0], _SIGNAL_TO_NOISE_DB[-1], 100)
        axes.plot(fine, _best_delta(algorithm, fine), color=colour, label=algorithm)
        draw_measured(axes, _SIGNAL_TO_NOISE_DB, searched, colour)
        rows += searched
    axes.set(xlabel="input over noise (dB)", ylabel="best threshold / rms")
    axes.legend()
    text = f"""
        With {_TAPS} taps, a drift of {_DRIFT_RMS:g}, and the step (2^-4) or the forgetting factor (1 -
        2^-8, gain {_GAIN:g}) held fixed. The table gives the best threshold over the input's rms, by
        formula and by a search in steps of 0.15. As the noise grows, it rises for clipped LMS but falls
        for clipped RLS. Measured in float, the formula's threshold is at most
        {max(row["loss (dB)"] for row in rows):.2f} dB worse than the best found, where leaving it at 0.6
        loses up to {max(row["loss at 0.6 (dB)"] for row in rows):.1f} dB."""
    return Section("The best threshold against the noise", text, rows, figure)


def _noise_rms(ratio_db: Values) -> Values:
    return INPUT_RMS * 10 ** (-ratio_db / 20)


def _best_delta(algorithm: str, ratio_db: Values) -> Values:
    if algorithm == "clms":
        return thresholds.for_step(_TAPS, INPUT_RMS, _STEP, _noise_rms(ratio_db), _DRIFT_RMS)
    nu = _GAIN * (1 - _FORGETTING)
    return thresholds.for_forgetting(_TAPS, INPUT_RMS, nu, _noise_rms(ratio_db), _DRIFT_RMS)


def _spec(algorithm: str, delta: float) -> Spec:
    clipped = partial(tune, algorithm=algorithm, taps=_TAPS, threshold=delta * INPUT_RMS)
    if algorithm == "clms":
        return clipped(step=_STEP)
    return clipped(forgetting=_FORGETTING, gain=_GAIN, p_limit=8.0)


def _search(algorithm: str, ratio_db: float) -> Row:
    scenario = replace(BASE, noise_rms=float(_noise_rms(ratio_db)), drift_rms=_DRIFT_RMS)
    signals = scenario.generate(_TAPS, 600_000 if algorithm == "clms" else 100_000)
    best = float(_best_delta(algorithm, ratio_db))
    chosen, *grid = steady_misalignment(
        [_spec(algorithm, delta) for delta in (best, *_SEARCH[algorithm])], signals
    )
    least = min(row["float"] for row in grid)
    return {
        "algorithm": algorithm,
        "input over noise (dB)": ratio_db,
        "theory": round(best, 2),
        **{engine: _SEARCH[algorithm][np.argmin([row[engine] for row in grid])] for engine in ENGINES},
        "misalignment (dB)": chosen["float"],
        "loss (dB)": round(chosen["float"] - least, 2),
        "loss at 0.6 (dB)": round(grid[_SEARCH[algorithm].index(0.6)]["float"] - least, 2),
    }
