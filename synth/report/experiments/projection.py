"""AP-DE on the paper's two inputs, with its 32 taps, step of 0.1 and 100 runs."""

from dataclasses import replace
from functools import partial

import numpy as np

from golden.scenarios import ARMA, Process, Scenario, Signals, autoregressive
from golden.spec import Spec
from golden.theory import projection
from golden.theory.conditions import decibels
from synth import plots
from synth.ensemble import on_all_cores, trace
from synth.report.experiments.bench import BASE, ENGINES, Row, Section, gap, level, mark, steady

_TAPS, _STEP, _RUNS, _SAMPLES = 32, 0.1, 100, 6400
_CASES = {"AR(1), order 1": (autoregressive(0.95), 1), "ARMA(2,1), order 2": (ARMA, 2)}
_INNOVATION_RMS = 1 / 64
_QUANTITIES = ("mean weight error", "misalignment", "mean square error")


def learning() -> Section:
    figure, sheet = plots.figure(2, 3, size=(10.5, 6.0))
    rows = []
    for (case, (process, order)), panels in zip(_CASES.items(), sheet, strict=True):
        scenario, spec = _scenario(process, 1e-4), _spec(order, _STEP)
        runs = [scenario.generate(_TAPS, _SAMPLES, seed) for seed in range(_RUNS)]
        times = runs[0].checkpoints
        curves = {e: np.mean(list(on_all_cores(partial(_curves, spec, e), runs)), axis=0) for e in ENGINES}
        curves["theory"] = _predicted_curves(spec, scenario, times)
        for index, (quantity, axes) in enumerate(zip(_QUANTITIES, panels, strict=True)):
            values = {name: curve[index] for name, curve in curves.items()}
            show = (lambda value: round(float(value), 3)) if index == 0 else level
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
            mark(axes, times[::5], points, plots.COLOURS[0])
            axes.set(title=case, xlabel="samples", ylabel=f"{quantity} (dB)" if index else quantity)
    powers = [row for row in rows if row["quantity"] != _QUANTITIES[0]]
    settled = [row for row in powers if row["after"] == "steady"]
    text = (
        f"The paper's {_TAPS} taps, step of {_STEP} (realised as {spec.step:.4g}) and {_RUNS} runs. Chosen here: "
        "`x[n] = 0.95 x[n-1] + i[n]` and `x[n] = 1.2 x[n-1] - 0.5 x[n-2] + i[n] + 0.5 i[n-1]`, with i of rms 1/64, "
        "noise 30 dB under i, and a drift of 0.0001. The mean weight error is the share of the first plant that "
        f"is still missing; the rest is in dB. The steady state is within {gap(settled, 'theory', 'float'):.2f} dB "
        f"of the model built on the paper's assumptions, and the learning curves within "
        f"{gap(powers, 'theory', 'float'):.1f} dB at the samples listed. Fixed point is within "
        f"{gap(powers, 'fixed', 'float'):.2f} dB of float."
    )
    return Section("AP-DE's learning curves", text, rows, figure)


def against_step() -> Section:
    figure, sheet = plots.figure(1, 2, size=(10.5, 3.8))
    steps, fine = [1 / 32, 1 / 16, 1 / 8, 1 / 4, 1 / 2, 1.0, 1.5], np.geomspace(1 / 32, 1.5, 100)
    rows: list[Row] = []
    for (case, (process, order)), axes in zip(_CASES.items(), sheet, strict=True):
        for drift, colour in zip((1e-4, 1e-3), plots.COLOURS, strict=False):
            scenario = _scenario(process, drift)
            statistics, levels = _statistics(_spec(order, 1.0), scenario), (scenario.noise_rms, drift)
            measured = steady([_spec(order, step) for step in steps], scenario.generate(_TAPS, 200_000))
            theory = np.asarray(projection.misalignment(statistics, np.array(steps), *levels))
            rows += [
                {"input": case, "drift": drift, "step": step, "theory": level(power), **row}
                for step, power, row in zip(steps, theory, measured, strict=True)
            ]
            best = projection.best_step(statistics, *levels)
            curve = decibels(projection.misalignment(statistics, fine, *levels))
            axes.plot(fine, curve, color=colour, label=f"drift {drift:g}: best step {best:.2f}")
            mark(axes, steps, measured, colour)
        axes.set_xscale("log", base=2)
        axes.set(title=case, xlabel="step", ylabel="misalignment (dB)")
        axes.legend()
    text = (
        f"The same two inputs. The steady misalignment is within {gap(rows, 'theory', 'float'):.2f} dB of the "
        f"formula, and fixed point within {gap(rows, 'fixed', 'float'):.2f} dB of float."
    )
    return Section("AP-DE's tracking against the step", text, rows, figure)


def _scenario(process: Process, drift_rms: float) -> Scenario:
    input_rms, noise_rms = _INNOVATION_RMS * process.gain, _INNOVATION_RMS * 10**-1.5
    return replace(BASE, process=process, input_rms=input_rms, noise_rms=noise_rms, drift_rms=drift_rms)


def _spec(order: int, step: float) -> Spec:
    return Spec(algorithm="apde", taps=_TAPS, order=order, step=step, regularization=_INNOVATION_RMS**2 / 4)


def _statistics(spec: Spec, scenario: Scenario) -> projection.Statistics:
    record = scenario.generate(_TAPS, 100_000, seed=_RUNS).x
    return projection.measure(record, _TAPS, spec.order or 1, spec.regularization or 0.0)


def _curves(spec: Spec, engine: str, signals: Signals) -> np.ndarray:
    """Return the three quantities at each checkpoint. The error's power is averaged around it."""
    run, times = trace(spec, engine, signals), signals.checkpoints
    edges = times - times[0] // 2
    mse = np.add.reduceat(run.squared_error, edges) / np.diff([*edges, times[-1]])
    return np.array([run.weight_error @ signals.path[0], run.misalignment, mse])


def _predicted_curves(spec: Spec, scenario: Scenario, times: np.ndarray) -> np.ndarray:
    statistics, levels = _statistics(spec, scenario), (scenario.noise_rms, scenario.drift_rms)
    misalignment, _ = projection.learning_curve(statistics, spec.factor, *levels, samples=times)
    left = (1 - projection.decay(statistics, spec.factor)) ** times[:, None]
    mse = projection.mse(statistics, spec.factor, *levels) + (left * statistics.input_powers).mean(axis=1)
    return np.array([projection.mean_error(statistics, spec.factor, times).mean(axis=1), misalignment, mse])
