"""The sliding sum ``g'x`` that a normalised update divides by, for the input itself or its clip."""

from collections.abc import Sequence
from typing import NamedTuple

from amaranth import signed

from golden.factors import ceil_log2
from rtl.blocks.arith import magnitude, multiply, total
from rtl.blocks.numbers import Number, Ternary, ternary_bits
from rtl.schedule.state import delayed, running_total
from rtl.schedule.timed import Timed


class Window(NamedTuple):
    """One input of a filter: the value that enters its ``length`` taps, and the one that leaves."""

    entering: Number
    leaving: Number
    length: int


def windows(entering: Sequence[Number], leaving: Sequence[Number], weight_count: int) -> list[Window]:
    """Return the windows of inputs that share one interleaved history."""
    lengths = [len(range(first, weight_count, len(entering))) for first in range(len(entering))]
    return [Window(*row) for row in zip(entering, leaving, lengths, strict=True)]


def energy_change(window: Window) -> Timed:
    """Return by how much a window's sum of squares grows: one multiplication for each part."""
    difference = (window.entering - window.leaving).reg("x_difference")
    both = (window.entering + window.leaving).reg("x_sum")
    changes = difference.each(lambda a, b: multiply(a, b, "energy_change"), both)
    return total(changes.parts, "energy_changes")


def clipped_change(window: Window, threshold: Timed | None) -> tuple[Ternary, Timed]:
    """Return the entering value's clip, and the growth of the sum of the magnitudes that passed the clip.

    With no ``threshold``, each part is clipped at three quarters of its own mean magnitude in the window.
    """
    pairs = zip(window.entering.parts, window.leaving.parts, strict=True)
    clips, changes = zip(*(_clipped_part(*pair, window.length, threshold) for pair in pairs), strict=True)
    return Ternary(clips), total(changes, "divisor_changes")


def _clipped_part(x: Timed, departed: Timed, length: int, threshold: Timed | None) -> tuple[Timed, Timed]:
    pipe = x.pipe
    entering, leaving = magnitude(x).reg("entering"), magnitude(departed).reg("leaving")
    if threshold is None:
        shape = signed(len(entering) + ceil_log2(length))
        level = running_total((entering - leaving).reg("level_change"), shape, "level")
        scaled = multiply(entering, pipe.constant(4 * length), "scaled_magnitude")
        margin = (multiply(level, pipe.constant(3), "scaled_level") - scaled).reg("margin")
    else:
        margin = (threshold - entering).reg("margin")
    active = margin.flag(lambda bits: bits[-1])
    clipped = active.flag(lambda passes, raw: ternary_bits(passes, passes & raw[-1]), x)
    was_active = delayed(active, length, "was_active")
    change = entering.masked(active).reg("counted") - leaving.masked(was_active).reg("uncounted")
    return clipped, change.reg("divisor_change")
