"""Tells a new echo path from near speech, block by block, for the float and the integer model alike.

Both raise the main filter's error. Only after a new path does a snapshot of the shadow do better. The
live shadow would be no proof: by adapting, it can predict a vowel of the near talker.
"""

from typing import Any, NamedTuple

import numpy as np

from golden.arrays import Array
from golden.families.variable_step.options import BLOCKS_OF_PROOF
from golden.kernels.jit import inline


class Verdict(NamedTuple):
    suspects_main: bool
    """The last whole block spoke against the main filter."""
    block_ends: bool
    """The snapshot is taken anew."""
    doubts_main: bool
    """``p`` is raised."""
    adopts_snapshot: bool
    """The main filter becomes the snapshot."""
    restarts_shadow: bool
    """The shadow becomes the main filter."""


class Errors(NamedTuple):
    """One sample's whitened errors, and their low frequencies alone.

    A fixed whitening hides those of an input that is white already, so they are compared too.
    ``apde`` has no need of that, and gives zeros.
    """

    main: float
    snapshot: float
    main_bass: float
    snapshot_bass: float


def new_tally(number: type) -> Array:
    """Return one record: the sums of magnitudes over this block, and two counts."""
    sums = [(name, number) for name in (*Errors._fields, "desired")]
    return np.zeros(1, [*sums, ("samples", np.int64), ("suspect_blocks", np.int64)])


@inline
def judge(tally: Any, errors: Errors, desired: float, window: int) -> Verdict:
    """Count one sample of the errors and the whitened ``d``, and say what is to be done."""
    tally.main += abs(errors.main)
    tally.snapshot += abs(errors.snapshot)
    tally.main_bass += abs(errors.main_bass)
    tally.snapshot_bass += abs(errors.snapshot_bass)
    tally.desired += abs(desired)
    tally.samples += 1
    was_suspect = tally.suspect_blocks > 0
    if tally.samples < window:
        return Verdict(was_suspect, False, False, False, False)

    wins_overall = 4 * tally.snapshot < 3 * tally.main and tally.snapshot < tally.desired
    # A near voice with no bass could hide behind a win there, so little may be left of d.
    wins_in_bass = 8 * tally.snapshot_bass < 7 * tally.main_bass and 8 * tally.snapshot < tally.desired
    snapshot_wins = wins_overall or wins_in_bass
    main_harms = 4 * tally.main > 5 * tally.desired
    shadow_is_lost = tally.snapshot > 4 * tally.main
    is_suspect = snapshot_wins or main_harms
    is_proven = is_suspect and tally.suspect_blocks == BLOCKS_OF_PROOF - 1
    tally.suspect_blocks = min(tally.suspect_blocks + 1, BLOCKS_OF_PROOF - 1) if is_suspect else 0
    tally.main = tally.snapshot = tally.main_bass = tally.snapshot_bass = tally.desired = tally.samples = 0
    return Verdict(was_suspect, True, is_proven, is_proven and snapshot_wins, shadow_is_lost)
