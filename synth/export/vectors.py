"""The script that both benches play: the words of co-simulation, and what the golden model expects."""

import contextlib
import dataclasses
import math
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from golden import Filter
from golden.spec import RequestError
from rtl import Core
from rtl.registers import Register, register_map, weight_words
from rtl.shell.layout import as_integers
from synth.cosim.buses import Buses
from synth.cosim.reference import Reference, in_core_order
from synth.cosim.stimulus import Stimulus, flushing_stimulus
from synth.cosim.traffic import equaliser_modes, frame_ends, trunk_traffic

_REGISTER_BITS = 32
_DOUBLE_BITS = 53
"""The model loads weights as doubles, so it cannot follow a write to wider ones."""

_WARM_UP_BEATS = 4
_WEIGHTS_READ = 4


class Action(IntEnum):
    SEND = 0
    RESET = 1
    CHECK_SATURATED = 2
    WRITE_REGISTER = 3
    READ_REGISTER = 4


class Row(NamedTuple):
    """``given`` is an input word or an address. ``expected`` is an output word, a level or register data."""

    action: Action
    given: int = 0
    expected: int = 0


@dataclass(frozen=True)
class Script:
    rows: list[Row]
    buses: Buses

    @property
    def word_bits(self) -> int:
        return max(self.buses.input.width, self.buses.output.width, _REGISTER_BITS)

    @property
    def checksum(self) -> int:
        """The sum of every word. The benches hold it, so that a changed bit shows even if no output does."""
        return sum(map(sum, self.rows)) % (1 << self.word_bits)

    def as_text(self) -> str:
        digits = self.word_bits // 4
        return "".join(
            f"{action:x} {given:0{digits}x} {expected:0{digits}x}\n" for action, given, expected in self.rows
        )


def write_script(core: Core, x: ArrayLike, d: ArrayLike, freeze: ArrayLike | None = None) -> Script:
    """Dirty the core and reset it, then filter these codes. Every other port is used on the way."""
    spec, buses, reference = core.spec, Buses(core), Reference(core.spec, core.channels)
    stimulus = _with_side_inputs(core, Stimulus.of(core, x, d, freeze=freeze)).in_whole_beats(spec.block)

    def send(part: Stimulus) -> Iterator[Row]:
        given, expected = buses.input_words(part), buses.output_words(part, reference.respond(part))
        return (Row(Action.SEND, *pair) for pair in zip(*map(as_integers, (given, expected)), strict=True))

    warm_up = stimulus[-_WARM_UP_BEATS * spec.block :]
    rows = [*send(dataclasses.replace(warm_up, freeze=np.zeros_like(warm_up.freeze))), Row(Action.RESET)]
    reference.reset()
    # Halfway through the samples that come after the bulk delay, so that the weights have moved.
    split = len(stimulus) - max(len(stimulus) - spec.x_delay, 0) // (2 * spec.block) * spec.block
    rows += send(stimulus[:split])
    if core.control:
        rows += _register_traffic(core, reference)
    rows += send(stimulus[split:])
    rows += send(_flushing(core, stimulus))
    rows.append(Row(Action.CHECK_SATURATED, 0, int(reference.has_saturated)))
    return Script(rows, buses)


def _with_side_inputs(core: Core, stimulus: Stimulus) -> Stimulus:
    spec = core.spec
    if core.channels > 1:
        # A short run spread over every channel would teach none of them anything.
        among = _channels_used(core)
        samples = len(stimulus) + (len(among) - 1) * (spec.x_delay + spec.d_delay + spec.lag)
        x = stimulus.x_for_model(spec)
        trunk = trunk_traffic(core, x, stimulus.d, samples=samples, among=among)
        freeze = stimulus.freeze[np.arange(samples) * len(stimulus) // samples]
        stimulus = Stimulus.of(
            core, trunk.x, trunk.d, freeze=freeze, channel=trunk.channel, clear=trunk.clear
        )
    if core.tlast:
        stimulus = dataclasses.replace(stimulus, last=frame_ends(len(stimulus), spec.block))
    if spec.constellation:
        train, blind = equaliser_modes(len(stimulus))
        stimulus = dataclasses.replace(stimulus, train=train, blind=blind)
    return stimulus


def _channels_used(core: Core) -> list[int]:
    return sorted({0, core.channels // 2, core.channels - 1})


def _flushing(core: Core, stimulus: Stimulus) -> Stimulus:
    """Frozen samples that land every update. They are not silent, so their outputs show the weights."""
    silence = flushing_stimulus(core)
    silence = silence[np.flatnonzero(np.isin(silence.channel, _channels_used(core)))]
    again = stimulus[np.arange(len(silence)) % len(stimulus)]
    return dataclasses.replace(silence, x=again.x, d=again.d)


def _register_traffic(core: Core, reference: Reference) -> Iterator[Row]:
    """Read the counts and the last channel's weights, write one of them, and halve the step."""
    registers = {register.name: register for register in register_map(core.spec, core.channels)}
    yield Row(Action.READ_REGISTER, registers["TAPS"].offset, core.spec.weight_count)
    yield Row(Action.READ_REGISTER, registers["SAMPLES"].offset, reference.samples)
    if channel := registers.get("CHANNEL"):
        yield Row(Action.WRITE_REGISTER, channel.offset, core.channels - 1)
    model = reference.models[-1]
    yield from _weight_traffic(model, registers["WEIGHTS"])
    if step := registers.get("STEP") or registers.get("GAIN"):
        with contextlib.suppress(RequestError):  # The step may already be the least that is allowed.
            for each in reference.models:
                each.retune(step=math.ldexp(step.reset // 2, -(step.fraction or 0)))
            yield Row(Action.WRITE_REGISTER, step.offset, step.reset // 2)


def _weight_traffic(model: Filter, weights: Register) -> Iterator[Row]:
    spec, words = model.spec, weight_words(model.spec)

    def access(action: Action, numbers: range) -> Iterator[Row]:
        codes = in_core_order(spec, model.weight_codes)
        for number, word in product(numbers, range(words)):
            address = weights.offset + 4 * (words * number + word)
            yield Row(action, address, codes[number] >> _REGISTER_BITS * word & 0xFFFFFFFF)

    count = spec.weight_count * spec.parts
    model.settle()
    yield from access(Action.READ_REGISTER, range(min(count, _WEIGHTS_READ)))
    if spec.weight_width <= _DOUBLE_BITS:
        changed = model.weights.copy()
        changed.flat[-1] = -0.25
        model.load_weights(changed)
        yield from access(Action.WRITE_REGISTER, range(count - spec.parts, count))
