"""Compares the filters block by block."""

from amaranth import Mux

from golden.factors import ceil_log2
from golden.families.variable_step.formats import VariableStepFormats
from golden.families.variable_step.options import BLOCKS_OF_PROOF
from golden.formats import Format
from rtl.blocks.arith import magnitude, multiply
from rtl.families.variable_step.records import Errors, Verdict
from rtl.families.variable_step.scalars import is_less, state_in, times_power
from rtl.schedule.state import State
from rtl.schedule.timed import Timed


def judge(formats: VariableStepFormats, errors: Errors, desired: Timed, adapts: Timed) -> Verdict:
    """Tell a new echo path from near speech: only after a new path does the snapshot beat the main filter.

    It sums the magnitudes of the errors and of the whitened ``d`` over each block, and compares the sums.
    """
    pipe, window, whitened = desired.pipe, formats.options.window, formats.whitened
    number = Format.spanning(whitened.magnitude_bits + ceil_log2(window + 1), whitened.fraction)
    with pipe.block("referee", judge):
        block_ends = _block_ends(window, adapts.at(errors.main.size.cycle - 1))

        def block_sum(size: Timed, name: str) -> Timed:
            tally = state_in(number, f"{name}_tally", size, span=1)
            so_far = (tally.old + size).resized(number).reg(f"{name}_sum")
            tally.write(so_far.masked(~block_ends), when=adapts)
            return so_far

        main, snapshot = block_sum(errors.main.size, "main"), block_sum(errors.snapshot.size, "snapshot")
        d = block_sum(magnitude(desired.at(errors.main.size.cycle - 1)).reg("desired_size"), "desired")
        beats_main = is_less(snapshot, multiply(main, pipe.constant(3, 2), "main_less_margin"), "beats_main")
        snapshot_wins = beats_main & is_less(snapshot, d, "snapshot_helps")
        main_harms = is_less(multiply(d, pipe.constant(5, 2), "desired_with_margin"), main, "main_harms")
        shadow_is_lost = is_less(times_power(main, 2), snapshot, "shadow_is_lost")

        is_proven = _is_proven((snapshot_wins | main_harms).reg("is_suspect"), block_ends)
        return Verdict(block_ends, is_proven, is_proven & snapshot_wins, shadow_is_lost & block_ends)


def _block_ends(window: int, adapts: Timed) -> Timed:
    samples = State(adapts.pipe, "block_samples", range(window), cycle=adapts.cycle, span=1)
    block_ends = adapts.flag(lambda on, count: on & (count == window - 1), samples.old).reg("block_ends")
    samples.write(samples.old.map(lambda count: Mux(count == window - 1, 0, count + 1)), when=adapts)
    return block_ends


def _is_proven(is_suspect: Timed, block_ends: Timed) -> Timed:
    """Return whether this sample ends the last of enough suspect blocks running."""
    blocks = State(is_suspect.pipe, "suspect_blocks", range(BLOCKS_OF_PROOF), cycle=is_suspect.cycle, span=1)
    has_enough = blocks.old.flag(lambda count: count == BLOCKS_OF_PROOF - 1)
    is_proven = (has_enough & is_suspect & block_ends).reg("is_proven")
    counted = blocks.old.map(lambda count, enough: count + ~enough, has_enough)
    blocks.write(counted.masked(is_suspect), when=block_ends)
    return is_proven
