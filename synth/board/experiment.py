"""The self-test as the golden model runs it: noise through a built-in plant, and the outputs' checksum."""

from dataclasses import dataclass

import numpy as np

import golden
from golden.spec import RequestError, Spec
from rtl import Core
from rtl.shell.layout import Codes, as_integers
from synth.cosim.reference import Reference
from synth.cosim.stimulus import Stimulus, code_shape

XORSHIFT = (13, 17, 5)
"""Marsaglia's 32-bit generator: left, right, left."""
PLANT_SHIFTS = (1, 2, 3, 4)
"""The plant is 1/2, -1/4, 1/8, -1/16, cut to the filter's length, so that it needs no multiplier."""

_SEED = 0x2545F491
_SAMPLES_A_WEIGHT = 32
_FEWEST_SAMPLES = 2048
_MOST_CLOCKS = 20_000_000
_QUIETEST_BITS = 6


@dataclass(frozen=True)
class Experiment:
    """One channel after another gets ``samples_a_channel``. An equaliser is trained throughout.

    Each real number in ``x`` is the top ``noise_bits`` of a generator of its own, as a signed code.
    ``d`` is the first ``x`` through the plant. ``erle_db`` is that of channel 0.
    """

    samples_a_channel: int
    noise_bits: int
    checksum: int
    erle_db: float


def check_supported(spec: Spec) -> None:
    if spec.block > 1:
        raise RequestError(
            "--board does not go with --block: the self-test makes one sample a clock. "
            "Build without --board, and use the exported benches"
        )


def seed(number: int) -> int:
    """Return the first state of the generator of the ``number``th real number in ``x``. None is zero."""
    return _SEED * (2 * number + 1) & 0xFFFFFFFF


def plant_shifts(spec: Spec) -> tuple[int, ...]:
    return PLANT_SHIFTS[: max(spec.taps // spec.decimation, 1)]


def late_starts(spec: Spec) -> tuple[int, int]:
    """Return the silent samples before ``x`` and before its echo. The core's bulk delays undo them."""
    echo_lag = spec.x_delay - spec.d_delay
    return max(-echo_lag, 0), max(echo_lag, 0)


def plan(core: Core) -> Experiment:
    """Choose the noise level at which this core's tuning identifies the plant best."""
    spec = core.spec
    check_supported(spec)
    wanted = max(_SAMPLES_A_WEIGHT * spec.weight_count, _FEWEST_SAMPLES)
    affordable = max(_MOST_CLOCKS // (core.cycles_per_sample * core.channels), 64)
    samples = min(wanted, affordable) + 2 * max(spec.x_delay, spec.d_delay)
    generators = range(spec.inputs * spec.parts)
    states = np.stack([_generator_states(seed(each), samples * core.channels) for each in generators], axis=1)

    def erle_db(noise_bits: int) -> float:
        stimulus = _stimulus(core, states[:samples], noise_bits, samples)
        return _erle_db(stimulus.d, Reference(spec).respond(stimulus).e)

    trials = {bits: erle_db(bits) for bits in range(spec.data_width, _QUIETEST_BITS - 1, -1)}
    best = max(trials, key=trials.__getitem__)
    return Experiment(samples, best, _checksum(core, _stimulus(core, states, best, samples)), trials[best])


def _generator_states(state: int, count: int) -> Codes:
    first, second, third = XORSHIFT
    states = []
    for _ in range(count):
        states.append(state)
        state ^= state << first & 0xFFFFFFFF
        state ^= state >> second
        state ^= state << third & 0xFFFFFFFF
    return np.array(states, np.uint32).view(np.int32).astype(np.int64)


def _stimulus(core: Core, states: Codes, noise_bits: int, samples_a_channel: int) -> Stimulus:
    spec, noise = core.spec, states >> 32 - noise_bits
    x_start, echo_start = late_starts(spec)

    def delayed(signal: Codes, samples: int) -> Codes:
        return np.pad(signal, ((samples, 0), (0, 0)))[: len(signal)]

    echo = noise[:, : spec.parts]
    d = sum(
        (-1) ** tap * (delayed(echo, echo_start + tap) >> shift)
        for tap, shift in enumerate(plant_shifts(spec))
    )
    d = np.reshape(d, code_shape(spec, len(noise)))
    channel = np.arange(len(d)) // samples_a_channel
    return Stimulus.of_rows(core, delayed(noise, x_start), d, channel=channel, train=bool(spec.constellation))


def _erle_db(d: Codes, e: Codes) -> float:
    # Half a bit of error, of either sign, keeps the figure finite where the match is exact.
    real_d, real_e = (codes.reshape(len(codes), -1)[:, 0] for codes in (d, e))
    return golden.erle_db(real_d, real_e + np.resize([0.5, -0.5], len(e)))


def _checksum(core: Core, stimulus: Stimulus) -> int:
    response = Reference(core.spec, core.channels).respond(stimulus)
    width, checksum = len(core.m_axis_tdata), 0
    for word in as_integers(core.layout.pack_output(response.e, response.y)):
        checksum = ((checksum << 1 | checksum >> width - 1) + word) % (1 << width)
    return checksum
