"""Which options go together. Each family adds the rules that are its own."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from golden.constellations import CONSTELLATIONS

if TYPE_CHECKING:
    from golden.spec import Spec

_SLOWEST_DECAY = 2.0**-24

# An option, those that it does not go with, and why.
# fmt: off
_EXCLUSIONS = (
    ("--lookahead", ("--complex", "--references", "--decimation", "--block", "--constellation"),
     "its correction is built for one real input and the error d - y; use --delay instead"),
    ("--block", ("--references", "--decimation", "--constellation"),
     "a beat holds samples of one x and one d"),
    ("--block", ("--dc-block",), "the DC blocker takes one sample a clock"),
    ("--references", ("--decimation", "--constellation", "--initial-tap"), "an equaliser has one input"),
    ("--variable-step", ("--complex", "--decimation", "--constellation", "--initial-tap"),
     "it is built to cancel the echo of real signals"),
    ("--variable-step", ("--delay",), "it judges each update by the error that follows it"),
    ("--variable-step", ("--leakage",), "its small steps could not hold the weights against a leak"),
    ("--variable-step", ("--threshold",), "it follows the level by itself"),
)
# fmt: on
_NEEDS = {"--level": "--constellation", "--step-window": "--variable-step"}


def conflicts(spec: Spec, given: set[str]) -> Iterator[str]:
    """Yield a message for each rule that ``spec`` breaks. ``given`` has the flags that it sets."""
    yield from _between_options(given)
    yield from _between_values(spec)


def _between_options(given: set[str]) -> Iterator[str]:
    if {"--lookahead", "--delay"} <= given:
        yield "give --delay or --lookahead, not both: look-ahead replaces the delay"
    if {"--lookahead", "--leakage"} <= given:
        yield "--lookahead cannot correct for --leakage; use --delay with it instead"
    for option, others, reason in _EXCLUSIONS:
        for other in others:
            if {option, other} <= given:
                yield f"{option} does not go with {other}: {reason}"
    for option, needed in _NEEDS.items():
        if option in given and needed not in given:
            yield f"{option} needs {needed}"


def _between_values(spec: Spec) -> Iterator[str]:
    if 0 < spec.leakage < _SLOWEST_DECAY:
        yield f"--leakage must be 0 or at least {_SLOWEST_DECAY:.1e}"
    if spec.forgetting is not None and 0 < 1 - spec.forgetting < _SLOWEST_DECAY / 2:
        yield f"--forgetting must be 1 or at least {_SLOWEST_DECAY:.1e} below it"
    if spec.variable_step and spec.factor > 1:
        yield "--step is the ceiling of --variable-step, and must be at most 1"
    if spec.weight_range.bit_count() != 1:
        yield f"--weight-range must be a power of two, not {spec.weight_range}"
    if spec.weight_count > spec.kind.max_taps:
        most = f"at most {spec.kind.max_taps} for {spec.algorithm}"
        yield f"--taps times --references must be {most}, not {spec.weight_count}"
    if spec.taps < spec.decimation:
        yield f"--taps counts samples of x, so give at least {spec.decimation}"
    if spec.initial_tap is not None and spec.weight_range < 2:
        yield "--initial-tap sets a weight to 1, so it needs a --weight-range of 2 or more"
    if spec.constellation and CONSTELLATIONS[spec.constellation].complex != spec.complex:
        remedy = "is real: leave out --complex" if spec.complex else "is complex: give --complex"
        yield f"--constellation {spec.constellation} {remedy}"
