"""Compares the filters block by block."""

from amaranth import Mux

from golden.factors import ceil_log2
from golden.families.variable_step.formats import VariableStepFormats
from golden.families.variable_step.options import BASS_BITS, BLOCKS_OF_PROOF
from golden.formats import Format
from rtl.blocks.arith import magnitude
from rtl.families.variable_step.records import Errors, Verdict
from rtl.families.variable_step.scalars import averaged, is_less, scaled, state_in
from rtl.schedule.state import State
from rtl.schedule.timed import Timed


def judge(formats: VariableStepFormats, errors: Errors, desired: Timed, adapts: Timed) -> Verdict:
    """Tell a new echo path from near speech: only after a new path does the snapshot beat the main filter.

    It sums the magnitudes of the errors and of the whitened ``d`` over each block, and compares the sums.
    """
    pipe, window, cycle = desired.pipe, formats.options.window, errors.main.value.cycle
    with pipe.block("referee", judge):
        block_ends = _block_ends(window, adapts.at(cycle))

        def block_sum(size: Timed, name: str) -> Timed:
            number = Format.spanning(formats.whitened.magnitude_bits + ceil_log2(window + 1), size.fraction)
            tally = state_in(number, f"{name}_tally", size, span=1)
            so_far = (tally.old + size).resized(number).reg(f"{name}_sum")
            tally.write(so_far.masked(~block_ends), when=adapts)
            return so_far

        main, snapshot = block_sum(errors.main.size, "main"), block_sum(errors.snapshot.size, "snapshot")
        d = block_sum(magnitude(desired.at(cycle)).reg("desired_size"), "desired")
        helps = is_less(snapshot, d, "snapshot_helps")
        snapshot_wins = _is_under(snapshot, 3 / 4, main, "beats_main") & helps
        if not formats.options.predicts:
            # A fixed whitening hides the low frequencies of an input that is white already.
            main_bass, snapshot_bass = (
                block_sum(_bass_size(error.value, adapts, name), name)
                for error, name in ((errors.main, "main_bass"), (errors.snapshot, "snapshot_bass"))
            )
            beats_in_bass = _is_under(snapshot_bass, 7 / 8, main_bass, "beats_main_in_bass")
            snapshot_wins |= beats_in_bass & _is_under(snapshot, 1 / 8, d, "leaves_little")
        main_harms = is_less(scaled(d, 5 / 4), main, "main_harms")
        restarts_shadow = block_ends & _is_under(main, 1 / 4, snapshot, "shadow_is_lost")

        was_suspect, is_proven = _count_suspects((snapshot_wins | main_harms).reg("is_suspect"), block_ends)
        return Verdict(was_suspect, block_ends, is_proven, is_proven & snapshot_wins, restarts_shadow)


def _is_under(total: Timed, share: float, other: Timed, name: str) -> Timed:
    return is_less(total, scaled(other, share), name)


def _bass_size(error: Timed, adapts: Timed, name: str) -> Timed:
    bass = state_in(Format(len(error) + BASS_BITS, error.fraction + BASS_BITS), name, error)
    return magnitude(bass.write(averaged(bass.old, error, f"next_{name}"), when=adapts)).reg(f"{name}_size")


def _block_ends(window: int, adapts: Timed) -> Timed:
    samples = State(adapts.pipe, "block_samples", range(window), cycle=adapts.cycle, span=1)
    block_ends = adapts.flag(lambda on, count: on & (count == window - 1), samples.old).reg("block_ends")
    samples.write(samples.old.map(lambda count: Mux(count == window - 1, 0, count + 1)), when=adapts)
    return block_ends


def _count_suspects(is_suspect: Timed, block_ends: Timed) -> tuple[Timed, Timed]:
    """Return whether the last block was suspect, and whether this sample ends enough such blocks running."""
    blocks = State(is_suspect.pipe, "suspect_blocks", range(BLOCKS_OF_PROOF), cycle=is_suspect.cycle, span=1)
    has_enough = blocks.old.flag(lambda count: count == BLOCKS_OF_PROOF - 1)
    is_proven = (has_enough & is_suspect & block_ends).reg("is_proven")
    counted = blocks.old.map(lambda count, enough: count + ~enough, has_enough)
    blocks.write(counted.masked(is_suspect), when=block_ends)
    return blocks.old.flag(lambda count: count.any()).reg("was_suspect"), is_proven
