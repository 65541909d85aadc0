"""AP-DE on the paper's two inputs, with its 32 taps, step of 0.1 and 100 runs."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from golden.scenarios import ARMA, Process, Scenario, Signals, autoregressive
from golden.spec import Spec
from golden.theory import projection
from golden.theory.conditions import decibels
from synth.analysis.ensemble import on_all_cores, trace
from synth.support import plots
from synth.sweep.experiments.measuring import (
    BASE,
    ENGINES,
    Row,
    Section,
    draw_measured,
    keyed_figure,
    largest_gap,
    rounded_db,
    steady_misalignment,
)

_TAPS, _STEP, _RUNS, _SAMPLES = 32, 0.1, 100, 6400
_CASES = {"AR(1), order 1": (autoregressive(0.95), 1), "ARMA(2,1), order 2": (ARMA, 2)}
_INNOVATION_RMS = 1 / 64
_QUANTITIES = ("mean weight error", "misalignment", "direction error")


def learning() -> Section:
    figure, all_axes = keyed_figure(2, 3, size=(10.5, 6.0))
    rows = []
    for (case, (process, order)), panels in zip(_CASES.items(), all_axes, strict=True):
        scenario, spec = _scenario(process, 1e-4), _spec(order, _STEP)
        runs = [scenario.generate(_TAPS, _SAMPLES, seed) for seed in range(_RUNS)]
        times = runs[0].checkpoints
        curves = {engine: measured_curves(spec, engine, runs) for engine in ENGINES}
        curves["theory"] = predicted_curves(spec, scenario, times)
        for index, (quantity, axes) in enumerate(zip(_QUANTITIES, panels, strict=True)):
            values = {name: curve[index] for name, curve in curves.items()}
            show = (lambda value: round(float(value), 3)) if index == 0 else rounded_db
            windows = {"600 samples": times == 600, "1000 samples": times == 1000, "steady": times > 5000}
            rows += [
                {"input": case, "quantity": quantity, "after": when}
                | {name: show(values[name][window].mean()) for name in ("theory", *ENGINES)}
                for when, window in windows.items()
                if index or when != "steady"
            ]
            axes.plot(
                times, decibels(values["theory"]) if index else values["theory"], color=plots.COLOURS[1]
            )
            points = [
                {engine: show(values[engine][k]) for engine in ENGINES} for k in range(0, len(times), 5)
            ]
            draw_measured(axes, times[::5].tolist(), points, plots.COLOURS[0])
            axes.set(title=case, xlabel="samples", ylabel=f"{quantity} (dB)" if index else quantity)
    powers = [row for row in rows if row["quantity"] != _QUANTITIES[0]]
    weights, errors = ([row for row in rows if row["quantity"] == name] for name in _QUANTITIES[1:])
    settled = [row for row in powers if row["after"] == "steady"]
    text = f"""
        The paper's {_TAPS} taps, step of {_STEP} (realised as {spec.step:.4g}) and {_RUNS} runs. Chosen here:
        `x[n] = 0.95 x[n-1] + i[n]` and `x[n] = 1.2 x[n-1] - 0.5 x[n-2] + i[n] + 0.5 i[n-1]`, with i of rms
        1/64, noise 30 dB under i, and a drift of 0.0001. The mean weight error is the share of the first
        plant that is still missing; the rest is in dB. The direction error is the error that drives the
        update. The steady state is within {largest_gap(settled, "theory", "float"):.2f} dB of the model built
        on the paper's assumptions. At the samples listed, the direction error is within
        {largest_gap(errors, "theory", "float"):.1f} dB and the misalignment within
        {largest_gap(weights, "theory", "float"):.1f} dB. Fixed point is within
        {largest_gap(powers, "fixed", "float"):.2f} dB of float."""
    return Section("AP-DE's learning curves", text, rows, figure)


def against_step() -> Section:
    figure, all_axes = keyed_figure(1, 2, size=(10.5, 3.8))
    steps, fine = [1 / 32, 1 / 16, 1 / 8, 1 / 4, 1 / 2, 1.0, 1.5], np.geomspace(1 / 32, 1.5, 100)
    rows: list[Row] = []
    for (case, (process, order)), axes in zip(_CASES.items(), all_axes, strict=True):
        for drift, colour in zip((1e-4, 1e-3), plots.COLOURS, strict=False):
            scenario = _scenario(process, drift)
            statistics, levels = _statistics(_spec(order, 1.0), scenario), (scenario.noise_rms, drift)
            measured = steady_misalignment(
                [_spec(order, step) for step in steps], scenario.generate(_TAPS, 200_000)
            )
            theory = np.asarray(projection.misalignment(statistics, np.array(steps), *levels))
            rows += [
                {"input": case, "drift": drift, "step": step, "theory": rounded_db(power), **row}
                for step, power, row in zip(steps, theory, measured, strict=True)
            ]
            best = projection.best_step(statistics, *levels)
            curve = decibels(projection.misalignment(statistics, fine, *levels))
            axes.plot(fine, curve, color=colour, label=f"drift {drift:g}: best step {best:.2f}")
            draw_measured(axes, steps, measured, colour)
        axes.set_xscale("log", base=2)
        axes.set(title=case, xlabel="step", ylabel="misalignment (dB)")
        axes.margins(y=0.15)
        axes.legend(loc="upper center")
    text = f"""
        The same two inputs. The steady misalignment is within {largest_gap(rows, "theory", "float"):.2f} dB
        of the formula, and fixed point within {largest_gap(rows, "fixed", "float"):.2f} dB of float."""
    return Section("AP-DE's tracking against the step", text, rows, figure)


def _scenario(process: Process, drift_rms: float) -> Scenario:
    input_rms, noise_rms = _INNOVATION_RMS * process.gain, _INNOVATION_RMS * 10**-1.5
    return replace(BASE, process=process, input_rms=input_rms, noise_rms=noise_rms, drift_rms=drift_rms)


def _spec(order: int, step: float) -> Spec:
    return Spec(algorithm="apde", taps=_TAPS, order=order, step=step, regularization=_INNOVATION_RMS**2 / 4)


def _statistics(spec: Spec, scenario: Scenario) -> projection.Statistics:
    record = scenario.process.generate(np.random.default_rng(0), 100_000, scenario.input_rms)
    return projection.measure(record, spec.taps, spec.order or 1, spec.regularization or 0.0)


def measured_curves(spec: Spec, engine: str, runs: Sequence[Signals]) -> np.ndarray:
    """Return the mean weight error, the misalignment and the direction error's power at each checkpoint."""
    traces, times = list(on_all_cores(partial(trace, spec, engine), runs)), runs[0].checkpoints
    plants = [run.path[0] for run in runs]
    missing = [t.weight_error @ plant / (plant @ plant) for t, plant in zip(traces, plants, strict=True)]
    errors = _direction_errors(spec, [run.x for run in runs], np.array([t.error for t in traces]))
    edges = times - times[0] // 2
    power = np.add.reduceat(np.square(errors).mean(axis=1), edges) / np.diff([*edges, times[-1]])
    return np.array([np.mean(missing, axis=0), np.mean([t.misalignment for t in traces], axis=0), power])


def predicted_curves(spec: Spec, scenario: Scenario, times: np.ndarray) -> np.ndarray:
    statistics, levels = _statistics(spec, scenario), (scenario.noise_rms, scenario.drift_rms)
    powers = projection.learning_curve(
        statistics, spec.factor, *levels, samples=times, initial=scenario.plant_norm**2
    )
    return np.array([projection.mean_error(statistics, spec.factor, times).mean(axis=1), *powers])


def _direction_errors(spec: Spec, inputs: Sequence[np.ndarray], errors: np.ndarray) -> np.ndarray:
    """Recover the error that drives the update, which no model puts out, as ``[sample, run]``."""
    terms = [_projection_terms(spec, x) for x in inputs]
    mixes, corrections = (np.stack(term, axis=1) for term in zip(*terms, strict=True))
    # Element k is the error of the present weights on the input vector that is k samples old.
    recent, found = np.zeros(mixes.shape[1:]), []
    for error, mix, correction in zip(errors.T, mixes, corrections, strict=True):
        recent = np.column_stack([error, recent[:, :-1]])
        found.append(np.sum(mix * recent, axis=1))
        recent -= found[-1][:, None] * correction
    return np.array(found)


def _projection_terms(spec: Spec, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return b with ``phi = sum b[k] x(n-k)``, and what a unit of direction error takes from each error."""
    order, regularization = spec.order or 1, spec.regularization or 0.0
    windows = sliding_window_view(np.pad(x, (spec.taps + order - 1, 0)), spec.taps + order)[:, ::-1]
    rows = sliding_window_view(windows, spec.taps, axis=1)
    gram, a = projection.predictors(rows, regularization)
    mix = np.column_stack([np.ones(len(x)), -a])
    reach = np.einsum("nij,nj->ni", gram, mix)
    return mix, spec.factor * reach / (np.sum(mix * reach, axis=1, keepdims=True) + regularization)
