"""The self-test as the golden model runs it: noise through a built-in plant, and the outputs' checksum."""

from dataclasses import dataclass

import numpy as np

import golden
from rtl import Core
from rtl.shell.ports import Codes, half_width, pack_output

SEED = 0x2545F491
XORSHIFT = (13, 17, 5)
"""Marsaglia's 32-bit generator: left, right, left."""
PLANT_SHIFTS = (1, 2, 3, 4)
"""The plant is 1/2, -1/4, 1/8, -1/16, cut to the filter's length, so that it needs no multiplier."""

_SAMPLES_A_TAP = 32
_FEWEST_SAMPLES = 2048
_MOST_CLOCKS = 20_000_000
_QUIETEST_BITS = 6


@dataclass(frozen=True)
class Experiment:
    """``x`` is the top ``noise_bits`` of the generator, as a signed code."""

    samples: int
    noise_bits: int
    checksum: int
    erle_db: float


def plan(core: Core) -> Experiment:
    """Choose the noise level at which this core's tuning identifies the plant best."""
    spec = core.spec
    wanted = max(_SAMPLES_A_TAP * spec.taps, _FEWEST_SAMPLES)
    samples = min(wanted, max(_MOST_CLOCKS // core.cycles_per_sample, 64)) + 2 * spec.x_delay
    states = _generator_states(samples)
    trials = [_run(core, states, bits) for bits in range(spec.data_width, _QUIETEST_BITS - 1, -1)]
    return max(trials, key=lambda trial: trial.erle_db)


def _generator_states(count: int) -> Codes:
    first, second, third = XORSHIFT
    states, state = [], SEED
    for _ in range(count):
        states.append(state)
        state ^= state << first & 0xFFFFFFFF
        state ^= state >> second
        state ^= state << third & 0xFFFFFFFF
    return np.array(states, np.uint32).view(np.int32).astype(np.int64)


def _run(core: Core, states: Codes, noise_bits: int) -> Experiment:
    spec = core.spec
    x = states >> 32 - noise_bits
    d = np.zeros_like(x)
    for tap, shift in enumerate(PLANT_SHIFTS[: spec.taps]):
        d += (-1) ** tap * (np.pad(x, (spec.x_delay + tap, 0))[: len(x)] >> shift)
    e, y = golden.Filter(spec, "fixed").process_codes(x, d)

    width, checksum = 2 * half_width(spec), 0
    for word in pack_output(spec, e, y).tolist():
        checksum = ((checksum << 1 | checksum >> width - 1) + word) % (1 << width)
    # Half a bit of error keeps the figure finite where the match is exact.
    return Experiment(len(x), noise_bits, checksum, golden.erle_db(d, np.maximum(np.abs(e), 0.5)))
