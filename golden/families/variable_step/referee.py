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
    block_ends: bool
    """The snapshot is taken anew."""
    doubts_main: bool
    """``p`` is raised."""
    adopts_snapshot: bool
    """The main filter becomes the snapshot."""
    restarts_shadow: bool
    """The shadow becomes the main filter."""


def new_tally(number: type) -> Array:
    """Return one record: the sums of magnitudes over this block, and two counts."""
    sums = [(name, number) for name in ("main", "snapshot", "desired")]
    return np.zeros(1, [*sums, ("samples", np.int64), ("suspect_blocks", np.int64)])


@inline
def judge(tally: Any, main_error: float, snapshot_error: float, desired: float, window: int) -> Verdict:
    """Count one sample of whitened errors and ``d``, and say what is to be done."""
    tally.main += abs(main_error)
    tally.snapshot += abs(snapshot_error)
    tally.desired += abs(desired)
    tally.samples += 1
    if tally.samples < window:
        return Verdict(False, False, False, False)

    snapshot_wins = 4 * tally.snapshot < 3 * tally.main and tally.snapshot < tally.desired
    main_harms = 4 * tally.main > 5 * tally.desired
    shadow_is_lost = tally.snapshot > 4 * tally.main
    is_suspect = snapshot_wins or main_harms
    is_proven = is_suspect and tally.suspect_blocks == BLOCKS_OF_PROOF - 1
    tally.suspect_blocks = min(tally.suspect_blocks + 1, BLOCKS_OF_PROOF - 1) if is_suspect else 0
    tally.main = tally.snapshot = tally.desired = tally.samples = 0
    return Verdict(True, is_proven, is_proven and snapshot_wins, shadow_is_lost)
