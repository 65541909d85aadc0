"""Compare the choice of ``design`` with the best of an exhaustive search, on small problems.

    python -m benchmarks.design_search

The exhaustive search tries every length, delay, pair of widths and tuning on a grid, for each algorithm
that could be cheaper. Both searches use one test of the goal and one estimate of the cost.
"""

import contextlib
import io
import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import signal
from tabulate import tabulate

import golden
from golden.catalogue import CATALOGUE, HARDWARE
from golden.spec import RequestError, Spec
from synth.analysis.diagnosis import Diagnosis
from synth.flow.targets import TARGETS
from synth.request.options import FilterOptions
from synth.search.bench import Bench, Grade
from synth.search.brief import Brief
from synth.search.choice import contest_for
from synth.search.search import Search
from synth.sizing.lanes import Hardware
from synth.sizing.sizer import Sizer

SAMPLES = 3000
STEPS = tuple(scale * 2.0**octave for octave in range(-12, 3) for scale in (1, 1.5))
WIDTHS = (8, 9, 10, 11, 12, 13, 14, 16, 18, 20, 24)


@dataclass(frozen=True)
class Problem:
    plant: tuple[float, ...]
    pole: float
    erle_db: float
    target: str

    def signals(self) -> tuple[np.ndarray, np.ndarray]:
        rng = np.random.default_rng(len(self.plant))
        x = signal.lfilter([math.sqrt(1 - self.pole**2)], [1, -self.pole], rng.normal(0, 0.1, SAMPLES))
        return x, signal.lfilter(self.plant, 1, x) + rng.normal(0, 5e-4, SAMPLES)


PROBLEMS = (
    Problem((0.5, -0.3, 0.12, 0.04, -0.02), 0.0, 20, "ice40-up5k"),
    Problem((0, 0, 0.4, 0.25, -0.1, 0.03), 0.8, 30, "ice40-up5k"),
    Problem((0, 0.6, -0.2, 0.1, 0.05, -0.03, 0.01), 0.5, 25, "ecp5-25k"),
    Problem((0.3, 0.5, -0.25, 0.05), 0.9, 37, "ecp5-85k"),
    Problem((0, 0.5, 0.2, -0.1), 0.0, 28, "ice40-hx8k"),
)


def exhaustive(
    problem: Problem, bench: Bench, sizer: Sizer, under: float, algorithms: Sequence[str] = HARDWARE
) -> tuple[float, Spec | None]:
    """Return the least cost on the grid that is under ``under``, and its Spec; else ``under`` and None."""
    best, span = None, len(problem.plant)
    for algorithm in algorithms:
        if sizer.size(golden.tune(algorithm=algorithm, taps=1, weight_width=8)).cost > 1.1 * under:
            continue
        for taps, x_delay in itertools.product(range(1, span + 1), range(span)):
            shape = {"algorithm": algorithm, "taps": taps, "x_delay": x_delay}
            if taps + x_delay > span or _least_squares_db(bench, taps, x_delay) < problem.erle_db - 1:
                continue
            # A wider word never costs less, so only the first weight that holds for each coefficient counts.
            for coefficient_width in WIDTHS[:-2]:
                for weight_width in (width for width in WIDTHS if width >= coefficient_width):
                    widths = {"coefficient_width": coefficient_width, "weight_width": weight_width}
                    tunings = _tunings(shape | widths)
                    if holding := [spec for spec in tunings if _holds(bench, spec, problem.erle_db)]:
                        # Of the tuning, only an adder in the step changes the cost by more than a few LUTs.
                        spec = min(holding, key=lambda spec: math.frexp(spec.factor)[0])
                        if (size := sizer.size(spec)).cost < under and not size.shortage:
                            under, best = size.cost, spec
                        break
    return under, best


def compare(problem: Problem, algorithms: Sequence[str] = HARDWARE) -> dict[str, Any]:
    held = FilterOptions(algorithm=algorithms[0] if len(algorithms) == 1 else None)
    brief = Brief(held, Hardware(TARGETS[problem.target]), problem.erle_db)
    diagnosis = Diagnosis(*problem.signals())
    bench, sizer = Bench(brief, diagnosis), Sizer(brief.hardware)
    contest = contest_for(brief, diagnosis, bench, sizer)
    with contextlib.redirect_stderr(io.StringIO()):
        chosen = Search(contest.space, bench, sizer, contest.goal_db).run(contest.entrants)[0]
    cost = chosen.size.cost if chosen.grade == Grade.HOLDS else math.inf
    least, best = exhaustive(problem, bench, sizer, 1.05 * cost, algorithms)
    return {
        "target": problem.target,
        "goal dB": problem.erle_db,
        "chosen": _brief(chosen.spec),
        "cost": round(cost),
        "best on the grid": best and _brief(best),
        "its cost": best and round(least),
        "excess %": best and round(100 * (cost / least - 1), 1),
    }


def _least_squares_db(bench: Bench, taps: int, x_delay: int) -> float:
    late = slice(SAMPLES // 2, None)
    rows = np.column_stack([np.roll(bench.take.x, x_delay + tap)[late] for tap in range(taps)])
    return 10 * math.log10(np.sum(bench.take.d[late] ** 2) / np.linalg.lstsq(rows, bench.take.d[late])[1][0])


def _tunings(options: dict[str, Any]) -> Iterator[Spec]:
    kind = CATALOGUE[options["algorithm"]]
    grid = {"step": STEPS, "threshold": (0.03, 0.06, 0.12), "regularization": (1e-3, 1e-2, 1e-1)}
    names = [name for name in grid if name in kind.tuning]
    for values in itertools.product(*(grid[name] for name in names)):
        with contextlib.suppress(RequestError):
            yield golden.tune(**options, **dict(zip(names, values, strict=True)))


def _holds(bench: Bench, spec: Spec, goal_db: float) -> bool:
    return bench.margin_db(spec, goal_db) >= 0 and bench.mark(spec, goal_db).grade == Grade.HOLDS


def _brief(spec: Spec) -> str:
    widths = f"{spec.weight_width}/{spec.coefficient_width} bits"
    return f"{spec.algorithm}, {spec.taps} taps from {spec.x_delay}, {widths}"


if __name__ == "__main__":
    print(tabulate([compare(problem) for problem in PROBLEMS], "keys"))
