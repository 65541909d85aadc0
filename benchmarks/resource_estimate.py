"""Fit the LUT estimate of ``design`` to synthesised cores, and check it on others.

    python -m benchmarks.resource_estimate          check the stored weights
    python -m benchmarks.resource_estimate --fit    fit them again first, after a change to the RTL

The cores are drawn at random, from one seed to fit and another to check.
"""

import argparse
import contextlib
import io
import json
import math
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle, islice
from typing import Any

import numpy as np
from scipy import optimize
from tabulate import tabulate

import golden
from golden.catalogue import CATALOGUE, HARDWARE
from rtl import Core
from synth.design.estimate import FEATURES, WEIGHTS_FILE, estimate, features
from synth.export import export_hdl
from synth.flow.implementation import synthesise
from synth.flow.targets import TARGETS, Target

CHIPS = ("ice40-up5k", "ecp5-85k", "ice40-hx8k")


def random_cores(target: Target, seed: int) -> Iterator[Core]:
    rng = np.random.default_rng(seed)
    for algorithm in cycle(HARDWARE):
        kind = CATALOGUE[algorithm]
        taps = round(2 ** (0.5 + rng.random() ** 1.5 * (5 if kind.family == "rls" else 11)))
        options: dict[str, Any] = {"algorithm": algorithm, "taps": taps}
        options["data_width"] = int(rng.choice([10, 12, 16, 16, 16, 20]))
        if rng.random() < 0.6:
            options["weight_width"] = int(rng.integers(10, 26))
            options["coefficient_width"] = min(options["weight_width"], 16)
        extras = {"x_delay": int(2 ** rng.uniform(1, 11)), "dc_block": True, "order": 2, "delay": 3}
        for name, value in extras.items():
            if rng.random() < 0.3 and (name in ("x_delay", "dc_block") or kind.takes(name)):
                options[name] = value
        is_small = kind.family != "rls" and target.dsp != "portable"
        lanes = min(taps, int(rng.choice([1, 1, 1, 2, 3, 6]))) if is_small else 1
        if target.dsp != "portable" or kind.family != "rls":  # Without DSP blocks, RLS fills several chips.
            yield Core(golden.tune(**options), lanes, control=bool(rng.random() < 0.15), dsp=target.dsp)


def synthesised(target: Target, seed: int, count: int, jobs: int) -> list[tuple[Core, dict[str, int]]]:
    def resources(verilog: str) -> dict[str, int]:
        return json.loads((synthesise(verilog, "core", target) / "resources.json").read_bytes())

    cores = list(islice(random_cores(target, seed), count))
    with ThreadPoolExecutor(jobs) as pool, contextlib.redirect_stderr(io.StringIO()):
        counts = pool.map(resources, (export_hdl(core, "core").verilog for core in cores))
        return list(zip(cores, counts, strict=True))


def fit(target: Target, measured: list[tuple[Core, dict[str, int]]]) -> dict[str, float]:
    """Return the weights, none negative, with the least squared relative error."""
    rows = [
        np.array([*map(features(core, target).__getitem__, FEATURES)]) / used["lut"]
        for core, used in measured
    ]
    weights, _ = optimize.nnls(np.array(rows), np.ones(len(rows)))
    return {name: round(float(weight), 3) for name, weight in zip(FEATURES, weights, strict=True)}


def check(target: Target, measured: list[tuple[Core, dict[str, int]]]) -> dict[str, Any]:
    pairs = [(estimate(core, target), used) for core, used in measured]
    errors = [100 * (guess["lut"] / used["lut"] - 1) for guess, used in pairs]
    return {
        "target": target.name,
        "cores": len(pairs),
        **{f"{kind.upper()} exact": sum(g[kind] == u[kind] for g, u in pairs) for kind in ("dsp", "ram")},
        "LUT rms %": math.sqrt(np.mean(np.square(errors))),
        "LUT worst %": max(errors, key=abs),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--fit", action="store_true", help="fit and store the weights first")
    parser.add_argument("--cores", type=int, default=20, help="for each target; default 20")
    parser.add_argument("--jobs", type=int, default=1, help="syntheses at once; default 1")
    arguments = parser.parse_args()
    targets, size = [TARGETS[name] for name in CHIPS], (arguments.cores, arguments.jobs)
    if arguments.fit:
        weights = {target.name: fit(target, synthesised(target, 1, *size)) for target in targets}
        WEIGHTS_FILE.write_text(json.dumps(weights, indent=2) + "\n")
    print(
        tabulate([check(target, synthesised(target, 2, *size)) for target in targets], "keys", floatfmt=".1f")
    )


if __name__ == "__main__":
    main()
