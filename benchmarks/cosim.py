# amaranth: UnusedElaboratable=no
"""What the speed-ups that rely on CXXRTL's internals buy: ``python -m benchmarks.cosim``."""

import sys
import time

import numpy as np
from tabulate import tabulate

import golden
from rtl import Core
from rtl.core import fill_pipeline
from synth.cosim import Session

_CLOCKS = 500_000
_WORTH_KEEPING = 1.5


def clocks_a_second(core: Core, simulator: str) -> float:
    """The best of three runs, in CPU time, without the model and without the time to compile."""
    session = Session(core, simulator=simulator, compare=False)
    x, d = np.random.default_rng(0).integers(-3000, 3000, (2, _CLOCKS // core.cycles_per_sample))
    seconds = []
    for _ in range(3):
        started = time.process_time()
        session.process(x, d)
        seconds.append(time.process_time() - started)
    return len(d) * core.cycles_per_sample / min(seconds)


def main() -> int:
    parallel = fill_pipeline(lambda delay: golden.tune(algorithm="lms", taps=32, delay=delay))
    cores = {
        "nlms, 32 taps, 1 lane": Core(golden.tune(algorithm="nlms", taps=32)),
        "lms, 32 taps, one sample a clock": Core(parallel, lanes=32),
    }
    rows = []
    for name, core in cores.items():
        stock, tuned = (clocks_a_second(core, simulator) for simulator in ("cxxrtl-stock", "cxxrtl"))
        rows.append((name, stock / 1e6, tuned / 1e6, tuned / stock))
    print(tabulate(rows, ("million clocks a second", "cxxrtl-stock", "cxxrtl", "ratio"), floatfmt=".2f"))
    return int(min(row[-1] for row in rows) < _WORTH_KEEPING)


if __name__ == "__main__":
    sys.exit(main())
