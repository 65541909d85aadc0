# amaranth: UnusedElaboratable=no
"""Memories with one write port and one read port, whose words know their clock."""

from dataclasses import replace

from amaranth import Mux, Value
from amaranth.hdl import ValueLike

from golden.factors import ceil_div, ceil_log2
from rtl.cells.placement import BLOCK_WIDTHS
from rtl.cells.ram import RamBlock
from rtl.schedule.pipeline import Pipeline
from rtl.schedule.timed import Timed

_DEEPEST_IN_LUTS = 32


class Ram:
    """A memory whose word arrives a clock after its address, or two with ``output_register``.

    While ``read_enable`` is low, the words on their way stay where they are.
    A simulator finds the words in ``memory``, whose dotted ``name`` starts at the pipeline's present block.
    """

    def __init__(
        self,
        pipe: Pipeline,
        name: str,
        depth: int,
        width: int,
        output_register: bool = False,
        read_enable: Value | None = None,
    ) -> None:
        self._pipe, self._label = pipe, pipe.unique(name)
        # A second word spares every reader and tool the case of an address with no bits.
        self._block = RamBlock(max(depth, 2), width, pipe.dsp, output_register, read_enable is not None)
        pipe.m.submodules[self._label] = self._block
        if read_enable is not None:
            pipe.m.d.comb += self._block.read_enable.eq(read_enable)
        pipe.memories.append((self._block.depth, width))
        self.memory, self.name = self._block.memory, f"{self._label}.{RamBlock.memory_name}"

    def read(self, address: Timed) -> Timed:
        block = self._block
        self._pipe.m.d.comb += block.read_address.eq(address.value)
        cycle = address.cycle + block.latency
        return replace(address, value=block.read_data, cycle=cycle, name=self._label, resets=False)

    def write(self, address: ValueLike, word: ValueLike, enable: ValueLike) -> None:
        block = self._block
        self._pipe.m.d.comb += [
            block.write_address.eq(address),
            block.write_data.eq(word),
            block.write_enable.eq(enable),
        ]


def read_clocks(pipe: Pipeline, depth: int) -> int:
    """Return the clocks from a ``BankedRam``'s address to its word."""
    # On iCE40 the multipliers are slower than the RAM, and every flip-flop costs a logic cell.
    return 2 if depth > _DEEPEST_IN_LUTS and pipe.dsp != "ice40" else 1


class BankedRam:
    """A memory of any depth, whose word arrives ``clocks`` after its address.

    A RAM block's output takes most of a clock, so it goes straight into a register. Synthesis would put
    a multiplexer first wherever it stacks blocks in depth, so a deep memory is cut into banks here.
    """

    def __init__(self, pipe: Pipeline, name: str, depth: int, width: int) -> None:
        self.clocks = read_clocks(pipe, depth)
        has_register = self.clocks > 1
        depths = _bank_depths(depth, width) if has_register else [depth]
        self._row_bits = ceil_log2(depths[0])
        self.banks = [Ram(pipe, name, rows, width, has_register) for rows in depths]

    def read(self, address: Timed) -> Timed:
        words = [bank.read(address) for bank in self.banks]
        for bit in range(self._row_bits, self._row_bits + ceil_log2(len(words))):
            is_upper = address.with_bits(address.value[bit]).wire(f"{address.name}_bit{bit}")
            pairs = (words[first : first + 2] for first in range(0, len(words), 2))
            words = [low.map(_either, is_upper, *high) for low, *high in pairs]
        return words[0]

    def write(self, address: Value, word: ValueLike, enable: ValueLike) -> None:
        for number, bank in enumerate(self.banks):
            is_addressed = address[self._row_bits :] == number
            bank.write(address, word, is_addressed & enable if len(self.banks) > 1 else enable)


def _bank_depths(depth: int, width: int) -> list[int]:
    """Return the cut that takes the fewest blocks, and of those the fewest banks."""
    shallowest = min(BLOCK_WIDTHS)

    def cut(size: int) -> list[int]:
        depths = [min(size, depth - first) for first in range(0, depth, size)]
        # Synthesis would save a block on a part-filled bank by stacking shallower ones.
        return [rows if rows <= shallowest else 1 << ceil_log2(rows) for rows in depths]

    def blocks(depths: list[int]) -> int:
        return sum(ceil_div(width, BLOCK_WIDTHS[max(rows, shallowest)]) for rows in depths)

    return min(map(cut, sorted(BLOCK_WIDTHS, reverse=True)), key=blocks)


def _either(low: Value, is_upper: Value, high: Value | None = None) -> Value:
    return low if high is None else Mux(is_upper, high, low)
