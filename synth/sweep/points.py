"""The points of a sweep. A point is the options that ``build`` would be given for one core."""

import itertools
import math
from collections.abc import Mapping
from typing import Any

from golden.catalogue import CATALOGUE, HARDWARE
from golden.scenarios import DEFAULT_SCENARIO, SCENARIOS, Scenario
from golden.spec import RequestError, algorithm_named, flag

Point = dict[str, Any]
"""By name, as in a SPEC.toml."""

MAX_POINTS = 2000
AXES = ("target", "taps", "lanes", "data_width", "weight_width", "coefficient_width", "algorithm")
_UNLESS_GIVEN: dict[str, Any] = {
    "target": ["ecp5-85k"],
    "taps": [32],
    "lanes": [1],
    "algorithm": list(HARDWARE),
}
_EQUALISER_OPTIONS = ("constellation", "level", "decimation", "initial_tap")
_PARTICULAR = {name for row in CATALOGUE.values() for name in (*row.tuning, *row.extras)}


def expand(options: Mapping[str, Any]) -> list[Point]:
    """Return every combination of the listed axes. Other options go to each algorithm that takes them."""
    _check_identifies_a_plant(options)
    listed = _UNLESS_GIVEN | {name: options[name] for name in AXES if name in options}
    axes = {name: list(dict.fromkeys(listed[name])) for name in AXES if name in listed}
    if not 0 < (count := math.prod(map(len, axes.values()))) <= MAX_POINTS:
        raise RequestError(f"a sweep takes from 1 to {MAX_POINTS} points, and these lists make {count}")
    kinds = {name: algorithm_named(name) for name in axes["algorithm"]}
    if models := [name for name, kind in kinds.items() if not kind.hardware]:
        raise RequestError(f"{models[0]} has only a float model; choose from {', '.join(HARDWARE)}")
    held = {name: value for name, value in options.items() if name not in AXES}
    for name in held.keys() & _PARTICULAR:
        if not any(kind.takes(name) for kind in kinds.values()):
            raise RequestError(f"{flag(name)} applies to none of {', '.join(kinds)}")
    points = [dict(zip(axes, values, strict=True)) for values in itertools.product(*axes.values())]
    for point in points:
        kind = kinds[point["algorithm"]]
        point |= {name: value for name, value in held.items() if name not in _PARTICULAR or kind.takes(name)}
    return points


def standard() -> list[Point]:
    """Return the sweep in ``reports/``: every algorithm at one size, and the main ones wider and on iCE40."""
    return [
        *expand({}),
        # With no dead zone, clipped RLS is the signed-regressor form of RLS.
        *expand({"algorithm": ["crls"], "threshold": 0.0}),
        *expand({"algorithm": ["lms", "clms", "nlms"], "lanes": [4]}),
        *expand({"algorithm": ["lms", "clms", "nlms"], "target": ["ice40-up5k"]}),
    ]


def _check_identifies_a_plant(options: Mapping[str, Any]) -> None:
    """Quality is the distance from a plant that the filter could match, so other jobs have none."""
    purpose = "report compares how well cores identify a plant"
    if names := [name for name in _EQUALISER_OPTIONS if name in options]:
        raise RequestError(f"{purpose}, and {flag(names[0])} is for equalisers; `design --evm` compares them")
    suitable = [name for name, scenario in SCENARIOS.items() if type(scenario) is Scenario]
    if options.get("scenario", DEFAULT_SCENARIO) not in suitable:
        raise RequestError(f"{purpose}, so its --scenario is one of {', '.join(suitable)}")
