"""The script that both benches play: the words of co-simulation, and what the golden model expects."""

import contextlib
import dataclasses
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from golden import Filter
from golden.spec import RequestError
from rtl import Core
from rtl.registers import register_map, weight_words
from rtl.shell.layout import as_integers
from synth.cosim.buses import Buses
from synth.cosim.reference import Reference
from synth.cosim.stimulus import Stimulus, flushing_stimulus
from synth.cosim.traffic import equaliser_modes, frame_ends, trunk_traffic

_REGISTER_BITS = 32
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
        rows += _register_traffic(core, reference.models[0])
    rows += send(stimulus[split:])
    rows += send(_flushing(core, stimulus))
    rows.append(Row(Action.CHECK_SATURATED, 0, int(any(model.saturations for model in reference.models))))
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


def _register_traffic(core: Core, model: Filter) -> Iterator[Row]:
    """Read the status and some weights, write one back elsewhere, and halve the step."""
    registers = {register.name: register for register in register_map(core.spec)}
    yield Row(Action.READ_REGISTER, registers["TAPS"].offset, core.spec.taps)
    yield Row(Action.READ_REGISTER, registers["SAMPLES"].offset, model.samples)

    def weight(action: Action, tap: int) -> Iterator[Row]:
        words, code = weight_words(core.spec), int(model.weight_codes[tap])
        for word in range(words):
            address = registers["WEIGHTS"].offset + 4 * (words * tap + word)
            yield Row(action, address, code >> 32 * word & 0xFFFFFFFF)

    model.settle()
    for tap in range(min(core.spec.taps, _WEIGHTS_READ)):
        yield from weight(Action.READ_REGISTER, tap)
    # The model loads weights as doubles, which hold no more than 53 bits.
    if core.spec.weight_width <= 53:
        model.load_weights([*model.weights[:-1], -0.25])
        yield from weight(Action.WRITE_REGISTER, core.spec.taps - 1)
    if step := registers.get("STEP") or registers.get("GAIN"):
        with contextlib.suppress(RequestError):  # The step may already be the least that is allowed.
            model.retune(step=step.reset // 2 * 2.0 ** -(step.fraction or 0))
            yield Row(Action.WRITE_REGISTER, step.offset, step.reset // 2)
