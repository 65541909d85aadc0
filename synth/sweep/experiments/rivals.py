"""The clipped forms and AP-DE against their rivals: in tracking, and in speed of convergence."""

from dataclasses import replace

import numpy as np

from golden.catalogue import CATALOGUE
from golden.scenarios import WHITE, autoregressive
from golden.spec import Spec
from golden.theory.conditions import decibels
from golden.theory.forecast import forecast
from golden.tuning import tune
from synth.analysis.ensemble import run_ensemble
from synth.support import plots
from synth.sweep.experiments.measuring import (
    BASE,
    ENGINES,
    Row,
    Section,
    draw_measured,
    keyed_figure,
    rounded_db,
    steady_misalignment,
)

_TAPS = 32
_DRIFTING = replace(BASE, drift_rms=1e-4)
_PLOTTED = ("lms", "clms", "nlms", "nclms", "apde", "crls", "rls", "sign-error")
_GOAL = 0.01
_RUNS, _SAMPLES = 16, 24_000


def tracking() -> Section:
    specs = [_best_tracker(name) for name in CATALOGUE if name not in ("ap", "pap")]
    measured = steady_misalignment(specs, _DRIFTING.generate(_TAPS, 300_000))
    rows = [
        {
            "algorithm": spec.algorithm,
            "step or 1 - forgetting": spec.step or 1 - (spec.forgetting or 1),
            "theory": rounded_db(forecast(spec, _DRIFTING.conditions()).misalignment or 0),
            **row,
        }
        for spec, row in zip(specs, measured, strict=True)
    ]
    rows.sort(key=lambda row: row["theory"])
    figure, axes = keyed_figure(size=(10.5, 3.6))
    positions = range(len(rows))
    axes.plot(positions, [row["theory"] for row in rows], "_", markersize=24, color=plots.COLOURS[1])
    draw_measured(axes, positions, rows, plots.COLOURS[0])
    axes.set_xticks(positions, [row["algorithm"] for row in rows])
    axes.set_ylabel("least misalignment (dB)")
    least = {row["algorithm"]: row["float"] for row in rows}
    text = f"""
        Each algorithm has {_TAPS} taps and its own best step for a drift of {_DRIFTING.drift_rms:g}. The
        partial updates move a quarter of the taps. The abstract of *Modified Clipped LMS Algorithm*
        reports that clipped LMS tracks better than LMS. **That did not hold up** with both steps tuned:
        clipped LMS is {least["clms"] - least["lms"]:.2f} dB above LMS, and clipped RLS
        {least["crls"] - least["rls"]:.2f} dB above RLS. Clipped LMS does lie
        {least["sign-data"] - least["clms"]:.2f} dB under sign-data LMS,
        {least["mmax"] - least["clms"]:.2f} dB under M-max and {least["periodic"] - least["clms"]:.1f} dB
        under periodic updates."""
    return Section("Tracking against the rivals", text, rows, figure)


def convergence() -> Section:
    figure, all_axes = plots.figure(1, 2, size=(10.5, 4.0), sharey=True)
    rows: dict[str, Row] = {name: {"algorithm": name} for name in CATALOGUE}
    for (label, process), axes in zip(
        (("white", WHITE), ("AR", autoregressive(0.95))), all_axes, strict=True
    ):
        scenario = replace(BASE, process=process, noise_rms=1e-3)
        signals = scenario.generate(_TAPS, _SAMPLES)
        for name, row in rows.items():
            spec = tune(signals.x, signals.d, algorithm=name, taps=_TAPS)
            runs = {
                engine: run_ensemble(spec, scenario, runs=_RUNS, samples=_SAMPLES, engine=engine)
                for engine in (ENGINES if spec.kind.hardware else ("float",))
            }
            # RLS has a formula only for its steady state, and so has clipped RLS on coloured input.
            predicted = runs["float"].predicted_misalignment
            row[f"{label}: theory"] = (
                None if predicted is None or not np.ptp(predicted) else _samples_to_goal(predicted)
            )
            for engine in ENGINES:
                row[f"{label}: {engine}"] = (
                    _samples_to_goal(runs[engine].misalignment) if engine in runs else None
                )
            if name in _PLOTTED:
                colour = plots.COLOURS[_PLOTTED.index(name)]
                axes.plot(decibels(runs["fixed"].misalignment), color=colour, label=name)
        axes.set(title=f"{label} input, fixed point", xlabel="samples", xscale="log", xlim=(100, _SAMPLES))
    all_axes[0].set_ylabel("misalignment (dB)")
    figure.legend(*all_axes[0].get_legend_handles_labels(), loc="outside right center")
    text = f"""
        Samples until the misalignment is under -20 dB, with {_TAPS} taps, the default tuning for each
        input and noise of rms 0.001, as the mean of {_RUNS} runs. The AR input has a pole at 0.95. The
        weights are read every {signals.checkpoints[0]} samples and interpolated, which blurs the start of
        RLS.
        The defaults keep different margins for louder input, so the filters end at different errors."""
    return Section("Convergence against the rivals", text, list(rows.values()), figure)


def _best_tracker(algorithm: str) -> Spec:
    spec = tune(algorithm=algorithm, taps=_TAPS)
    best = forecast(spec, _DRIFTING.conditions()).best_step or 0.0
    if spec.step:
        return tune(algorithm=algorithm, taps=_TAPS, step=best)
    return tune(algorithm=algorithm, taps=_TAPS, forgetting=1 - best, gain=spec.gain)


def _samples_to_goal(curve: np.ndarray) -> int | str:
    under = np.flatnonzero(curve < _GOAL)
    return int(under[0]) if len(under) else f"over {len(curve)}"
