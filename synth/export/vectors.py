"""The script that both benches play: stimulus, and what the golden model expects."""

import contextlib
from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from golden import Filter
from golden.spec import RequestError
from rtl import Core
from rtl.registers import register_map, weight_words
from rtl.shell.ports import Codes, pack_input, pack_output

WORD_BITS = 48
"""Of a word in the file: the widest ``tdata``."""

_WARM_UP_SAMPLES = 4
_WEIGHTS_READ = 4


class Action(IntEnum):
    SAMPLE = 0
    FROZEN_SAMPLE = 1
    RESET = 2
    CHECK_SATURATED = 3
    WRITE_REGISTER = 4
    READ_REGISTER = 5


class Row(NamedTuple):
    """``given`` is an input word or an address. ``expected`` is an output word, a level or register data."""

    action: Action
    given: int = 0
    expected: int = 0


def script(core: Core, x: ArrayLike, d: ArrayLike, freeze: ArrayLike | None = None) -> list[Row]:
    """Dirty the core and reset it, then filter these codes. A register port is used on the way."""
    x, d = np.asarray(x, np.int64), np.asarray(d, np.int64)
    frozen = np.broadcast_to(False if freeze is None else freeze, x.shape)
    model = Filter(core.spec, "fixed")

    def samples(x: Codes, d: Codes, frozen: ArrayLike) -> Iterator[Row]:
        outputs = pack_output(core.spec, *model.process_codes(x, d, frozen))
        words = zip(np.broadcast_to(frozen, x.shape), pack_input(core.spec, x, d), outputs, strict=True)
        return (Row(Action(int(hold)), int(given), int(expected)) for hold, given, expected in words)

    rows = [*samples(x[-_WARM_UP_SAMPLES:], d[-_WARM_UP_SAMPLES:], False), Row(Action.RESET)]
    model.reset()
    split = len(x) - min(len(x), max(len(x) - core.spec.x_delay, 0)) // 2
    rows += samples(x[:split], d[:split], frozen[:split])
    if core.control:
        rows += _register_traffic(core, model)
    rows += samples(x[split:], d[split:], frozen[split:])
    rows += samples(np.resize(x, core.flush_samples), np.resize(d, core.flush_samples), True)
    return [*rows, Row(Action.CHECK_SATURATED, 0, int(model.saturations > 0))]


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


def checksum(rows: list[Row]) -> int:
    """The sum of every word, which the benches hold, so that a changed bit shows even if no output does."""
    return sum(map(sum, rows)) % (1 << WORD_BITS)


def as_text(rows: list[Row]) -> str:
    digits = WORD_BITS // 4
    return "".join(
        f"{action:x} {given:0{digits}x} {expected:0{digits}x}\n" for action, given, expected in rows
    )
