"""Average many seeded runs of a scenario, beside what the theory predicts for them."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from golden.filter import Filter
from golden.scenarios import Scenario, Signals
from golden.spec import RequestError, Spec
from golden.theory.forecast import forecast

MAX_RUNS = 100_000


class ScenarioRun(NamedTuple):
    """One run: e at each sample, and ``h - w`` at each of the signals' checkpoints."""

    error: np.ndarray
    weight_error: np.ndarray
    saturations: int

    @property
    def squared_error(self) -> np.ndarray:
        with np.errstate(over="ignore"):
            return np.square(np.abs(self.error))

    @property
    def misalignment(self) -> np.ndarray:
        sizes = np.abs(self.weight_error).reshape(len(self.weight_error), -1)
        return np.einsum("kt,kt->k", sizes, sizes)


@dataclass(frozen=True)
class Ensemble:
    """Mean powers at each sample. The predictions are None outside the formulas' range; ``notes`` says why.

    ``diverged`` counts the runs whose second half has an error ten times as strong as d, or not finite.
    """

    runs: int
    mse: np.ndarray
    misalignment: np.ndarray
    predicted_mse: np.ndarray | None
    predicted_misalignment: np.ndarray | None
    diverged: int
    saturations: int
    notes: list[str]

    def table(self) -> str:
        """Return the curves as CSV."""
        names = "mse", "misalignment", "predicted_mse", "predicted_misalignment"
        columns = {name: curve for name in names if (curve := getattr(self, name)) is not None}
        rows = (",".join(f"{value:.6g}" for value in row) for row in zip(*columns.values(), strict=True))
        return "\n".join([",".join(columns), *rows]) + "\n"


def run_ensemble(
    spec: Spec,
    scenario: Scenario,
    *,
    runs: int,
    samples: int | None = None,
    seed: int = 0,
    engine: str = "fixed",
    advance: Callable[[float], None] = lambda share: None,
) -> Ensemble:
    """Run ``scenario`` with a new plant, input and noise each time, on every core.

    Run 0 is ``scenario.for_spec(spec, samples, seed)``. The result does not depend on the core count.
    ``advance`` is told the share of the runs that is done.
    """
    if not 1 <= runs <= MAX_RUNS:
        raise RequestError(f"--runs must be from 1 to {MAX_RUNS:,}, not {runs}")
    first = scenario.for_spec(spec, samples, seed)
    length = len(first.d)

    def one_run(index: int) -> tuple[ScenarioRun, bool]:
        signals = scenario.for_spec(spec, length, (seed, index)) if index else first
        run = trace(spec, engine, signals)
        with np.errstate(over="ignore"):
            return run, not run.squared_error[length // 2 :].mean() <= 10 * np.mean(np.abs(signals.d) ** 2)

    mse, sampled, diverged, saturations = np.zeros(length), np.zeros(len(first.checkpoints)), 0, 0
    for done, (run, blew_up) in enumerate(on_all_cores(one_run, range(runs)), 1):
        mse += run.squared_error / runs
        sampled += run.misalignment / runs
        diverged += blew_up
        saturations += run.saturations
        advance(done / runs)

    initial, conditions = scenario.plant_norm**2, scenario.conditions(spec)
    with np.errstate(all="ignore"):
        logs = np.interp(np.arange(length), [0, *first.checkpoints], np.log([initial, *sampled]))
    result = forecast(spec, conditions)
    notes = result.limits + result.notes
    curves = result.learning_curves(length, initial)
    if spec.x_delay:
        curves, notes = None, ["--x-delay moves part of the scenario's plant out of the filter's reach"]
    predicted_misalignment, predicted_mse = curves or (None, None)
    if predicted_misalignment is not None:
        predicted_misalignment = predicted_misalignment - drift_in_flight(spec, scenario)
    return Ensemble(
        runs, mse, np.exp(logs), predicted_mse, predicted_misalignment, diverged, saturations, notes
    )


def drift_in_flight(spec: Spec, scenario: Scenario) -> float:
    """Return how much closer to the plant the weights read out are than those that filter.

    They are read with the delayed updates landed, so the plant has had that much less time to drift.
    """
    return spec.delay * spec.block * spec.weight_count * scenario.drift_rms**2


def trace(spec: Spec, engine: str, signals: Signals, *, converged: bool = False) -> ScenarioRun:
    """Run once. With ``converged`` the weights start at the plant, to reach the steady state sooner."""
    model = Filter(spec, engine)
    if converged:
        model.load_weights(signals.path[0])
    e, weights = np.empty_like(signals.d), np.empty(signals.path.shape, signals.path.dtype)
    for k, block in enumerate(map(slice, [0, *signals.checkpoints], signals.checkpoints, strict=False)):
        x = signals.x[spec.decimation * block.start : spec.decimation * block.stop]
        e[block] = model.process(x, signals.d[block]).e
        weights[k] = model.weights
    return ScenarioRun(e, signals.path - weights, model.saturations)


def on_all_cores[Item, Result](function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Map in order. Threads suffice, because the kernels and numpy's generators release the interpreter."""
    pool = ThreadPoolExecutor(os.cpu_count())
    try:
        yield from pool.map(function, items)
    finally:
        pool.shutdown(cancel_futures=True)
