# amaranth: UnusedElaboratable=no
"""Memories with one write port and one read port."""

from dataclasses import replace
from typing import Any

from amaranth import Mux
from amaranth.lib.memory import Memory

from rtl.schedule.pipeline import Pipeline
from rtl.schedule.timed import Timed

_DEEPEST_IN_LUTS = 32
_BLOCK_SHAPES = {16384: 1, 8192: 2, 4096: 4, 2048: 9, 1024: 18, 512: 36}
"""The width of an 18 kbit block at each depth."""


class Ram:
    """A memory whose word arrives a clock after its address."""

    def __init__(self, pipe: Pipeline, name: str, depth: int, width: int) -> None:
        self.pipe, self.name = pipe, pipe.unique(name)
        # A second word spares every reader and tool the case of an address with no bits.
        pipe.m.submodules[self.name] = self.memory = Memory(shape=width, depth=max(depth, 2), init=[])
        pipe.memories.append((self.memory.depth, width))
        self._writer, self._reader = self.memory.write_port(), self.memory.read_port()
        for role, port in (("write", self._writer), ("read", self._reader)):
            for member in ("addr", "data", "en"):
                getattr(port, member).name = f"{self.name}_{role}_{member}"

    def read(self, address: Timed, enable: Any = 1) -> Timed:
        self.pipe.m.d.comb += [self._reader.addr.eq(address.value), self._reader.en.eq(enable)]
        return replace(
            address, value=self._reader.data, cycle=address.cycle + 1, name=self.name, resets=False
        )

    def write(self, address: Any, word: Any, enable: Any) -> None:
        port = self._writer
        self.pipe.m.d.comb += [port.addr.eq(address), port.data.eq(word), port.en.eq(enable)]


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
        depths = _bank_depths(depth, width) if self.clocks > 1 else [depth]
        self._bits = (depths[0] - 1).bit_length()
        self.banks = [Ram(pipe, name, rows, width) for rows in depths]

    def read(self, address: Timed) -> Timed:
        words = [bank.read(address) for bank in self.banks]
        if self.clocks == 1:
            return words[0]
        words = [word.reg(f"{word.name}_fetched") for word in words]
        for bit in range(self._bits, self._bits + (len(words) - 1).bit_length()):
            is_upper = address.holding(address.value[bit]).wire(f"{address.name}_bit{bit}")
            pairs = (words[first : first + 2] for first in range(0, len(words), 2))
            words = [low.map(_either, is_upper, *high) for low, *high in pairs]
        return words[0]

    def write(self, address: Any, word: Any, enable: Any) -> None:
        for number, bank in enumerate(self.banks):
            is_addressed = address[self._bits :] == number
            bank.write(address, word, enable & is_addressed if len(self.banks) > 1 else enable)


def _bank_depths(depth: int, width: int) -> list[int]:
    """Return the cut that takes the fewest blocks."""
    shallowest = min(_BLOCK_SHAPES)

    def cut(size: int) -> list[int]:
        depths = [min(size, depth - first) for first in range(0, depth, size)]
        # Synthesis would save a block on a part-filled bank by stacking shallower ones.
        return [rows if rows <= shallowest else 1 << (rows - 1).bit_length() for rows in depths]

    def blocks(depths: list[int]) -> int:
        return sum(-(-width // _BLOCK_SHAPES[max(rows, shallowest)]) for rows in depths)

    return min(map(cut, _BLOCK_SHAPES), key=blocks)


def _either(low: Any, is_upper: Any, high: Any = None) -> Any:
    return low if high is None else Mux(is_upper, high, low)
