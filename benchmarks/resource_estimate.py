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
from golden.spec import RequestError
from rtl import Core
from synth.export import export_hdl
from synth.flow.implementation import synthesise
from synth.flow.targets import TARGETS, Target
from synth.sizing.estimate import FEATURES, WEIGHTS_FILE, estimate, features

CHIPS = {"ice40-up5k": 1.0, "ecp5-85k": 1.0, "ice40-hx8k": 0.3}
"""Each with its share of the cores. Multipliers in logic are slow to synthesise."""
_PARTICULAR = {"order": 2, "delay": 3, "variable_step": True, "complex": True, "references": 2, "block": 2}
_MOST_LUTS = 5000
_DRAWS = 5
Measured = list[tuple[Target, Core, dict[str, int]]]


def random_cores(target: Target, seed: int) -> Iterator[Core]:
    """Yield cores of each algorithm in turn, with options drawn until they go together and are not huge."""
    rng = np.random.default_rng(seed)
    for algorithm in cycle(HARDWARE):
        for _ in range(_DRAWS):
            with contextlib.suppress(RequestError):
                core = _random_core(rng, algorithm, target)
                if estimate(core, target)["lut"] <= _MOST_LUTS:
                    yield core
                    break


def _random_core(rng: np.random.Generator, algorithm: str, target: Target) -> Core:
    kind = CATALOGUE[algorithm]
    taps = round(2 ** (0.5 + rng.random() ** 1.5 * (math.log2(kind.max_taps) - 2.5)))
    options: dict[str, Any] = {"algorithm": algorithm, "taps": taps}
    options["data_width"] = int(rng.choice([10, 12, 16, 16, 16, 20]))
    delays = {"x_delay": int(2 ** rng.uniform(1, 11)), "d_delay": int(2 ** rng.uniform(1, 6))}
    for name, value in (delays | {"dc_block": True}).items():
        if rng.random() < 0.25:
            options[name] = value
    for name, value in _PARTICULAR.items():
        if rng.random() < 0.25 and kind.takes(name):
            options[name] = value
    if rng.random() < 0.6:
        # Much narrower than this, every update is zero and synthesis removes the datapath.
        needed = golden.tune(**options).needed_weight_width
        options["weight_width"] = max(needed - int(rng.integers(needed // 3)), 8)
        options["coefficient_width"] = min(options["weight_width"], 16)
    lanes = min(taps, int(rng.choice([1, 1, 1, 2, 3]))) if target.has_dsp else 1
    channels = int(rng.choice([1, 1, 1, 8]))
    return Core(golden.tune(**options), lanes, bool(rng.random() < 0.15), target.dsp, channels)


def synthesised(chip: str, seed: int, count: int, jobs: int) -> Measured:
    target = TARGETS[chip]

    def resources(verilog: str) -> dict[str, int]:
        return json.loads((synthesise(verilog, "core", target) / "resources.json").read_bytes())

    cores = list(islice(random_cores(target, seed), math.ceil(count * CHIPS[chip])))
    with ThreadPoolExecutor(jobs) as pool, contextlib.redirect_stderr(io.StringIO()):
        counts = pool.map(resources, (export_hdl(core, "core").verilog for core in cores))
        return [(target, core, used) for core, used in zip(cores, counts, strict=True)]


def fit(measured: Measured) -> dict[str, float]:
    """Return the weights, none negative, with the least squared relative error."""
    rows = [
        np.array([*map(features(core, target).__getitem__, FEATURES)]) / used["lut"]
        for target, core, used in measured
    ]
    weights, _ = optimize.nnls(np.array(rows), np.ones(len(rows)))
    return {name: round(float(weight), 3) for name, weight in zip(FEATURES, weights, strict=True)}


def check(measured: Measured) -> dict[str, Any]:
    pairs = [(estimate(core, target), used) for target, core, used in measured]
    errors = [100 * (guess["lut"] / used["lut"] - 1) for guess, used in pairs]
    return {
        "target": measured[0][0].name,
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
    size = arguments.cores, arguments.jobs
    if arguments.fit:
        by_fabric: dict[str, Measured] = {}
        for chip in CHIPS:
            by_fabric.setdefault(TARGETS[chip].fabric, []).extend(synthesised(chip, 1, *size))
        weights = {name: fit(measured) for name, measured in by_fabric.items()}
        WEIGHTS_FILE.write_text(json.dumps(weights, indent=2) + "\n")
    print(tabulate([check(synthesised(chip, 2, *size)) for chip in CHIPS], "keys", floatfmt=".1f"))


if __name__ == "__main__":
    main()
