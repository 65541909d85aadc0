"""Print the tables of docs/variable-step.md: the bit-exact variable step beside SpeexDSP, in decibels."""

import argparse
import itertools
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from tabulate import tabulate

from benchmarks.calls import g168, trials
from benchmarks.calls.material import ALGORITHMS, G168_GAINS, SCENES, AbsentError, Scene, line_path


def calls_table(scene: Scene, seeds: range, data: Path) -> str:
    """The median attenuation in each window, and the loudest 100 ms of any call."""
    calls, rows = [scene.call(seed, data) for seed in seeds], []
    for canceller in (*scene.algorithms, trials.SPEEX):
        try:
            results = [trials.on_call(canceller, call, scene.taps) for call in calls]
        except AbsentError as reason:
            print(f"{canceller} is skipped: {reason}")
            continue
        attenuations, loudest = zip(*results, strict=True)
        rows.append([canceller, *np.median(attenuations, axis=0), max(loudest)])
    return _table(["seconds", *(f"{start}-{end}" for start, end in trials.WINDOWS), "loudest"], rows)


def recordings_table(data: Path) -> str:
    cancellers = (*ALGORITHMS, trials.SPEEX)
    rows = [[name, *(trial(each, data) for each in cancellers)] for name, trial in trials.RECORDINGS.items()]
    return _table(["recording", *cancellers], rows)


def g168_table(data: Path) -> str:
    """The least margin of each test, over the paths, losses and levels."""
    rows = []
    for algorithm in ALGORITHMS:
        margins = [
            dict(g168.margins_db(algorithm, line_path(data, path, loss), level, data))
            for path, loss, level in itertools.product(G168_GAINS, g168.LOSSES_DB, g168.FAR_LEVELS_DBM0)
        ]
        rows.append([algorithm, *(min(each[test] for each in margins) for test in margins[0])])
    return _table(["least margin", *margins[0]], rows)


def _table(headers: list[str], rows: list[list[object]]) -> str:
    return tabulate(rows, headers, tablefmt="pipe", floatfmt=".1f")


def main() -> None:
    names = [*SCENES, "recordings", "g168"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=names, default=names, help="the tables to print")
    parser.add_argument("--calls", type=int, default=9, help="calls in each median; default 9")
    parser.add_argument("--seed", type=int, default=1000, help="of the first call; default 1000")
    parser.add_argument(
        "--data", type=Path, default=Path(__file__).parents[3] / "shared" / "data", help="public recordings"
    )
    args = parser.parse_args()
    seeds = range(args.seed, args.seed + args.calls)
    tables: dict[str, Callable[[Path], str]] = {"recordings": recordings_table, "g168": g168_table}
    tables |= {name: partial(calls_table, scene, seeds) for name, scene in SCENES.items()}
    for name in args.only:
        print(f"\n## {name}\n")
        try:
            print(tables[name](args.data), flush=True)
        except AbsentError as reason:
            print(f"Skipped: {reason}")


if __name__ == "__main__":
    main()
