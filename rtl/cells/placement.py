"""Where Yosys puts a memory: in RAM blocks, in LUTs or in flip-flops.

Yosys prices every shape of every kind of RAM, with the multiplexers that join the pieces, and takes the
cheapest. The shapes and prices here are those of its libraries for each family.
"""

from typing import NamedTuple

from golden.factors import ceil_div

BLOCK_WIDTHS = {16384: 1, 8192: 2, 4096: 4, 2048: 9, 1024: 18, 512: 36}
"""The width of an 18 kbit RAM block at each depth."""


class Placement(NamedTuple):
    """``multiplexed`` is the number of two-way multiplexers that join the pieces."""

    price: float
    blocks: int = 0
    lut_rams: int = 0
    flip_flops: int = 0
    multiplexed: int = 0


class _Shape(NamedTuple):
    """``byte`` bits share a write enable, so two pieces can lie side by side only in whole bytes."""

    depth: int
    width: int
    byte: int
    price: int
    is_block: bool = True


_OVERHEAD = 2
"""What Yosys adds to the price of any RAM, which tips the very smallest into flip-flops."""

_SHAPES = {
    "ecp5": (
        _Shape(16, 4, 4, 4, is_block=False),
        *(_Shape(depth, width, min(width, 9), 128) for depth, width in BLOCK_WIDTHS.items()),
    ),
    "ice40": tuple(_Shape(4096 // width, width, 1, 64) for width in (2, 4, 8, 16)),
}


def place(depth: int, width: int, family: str) -> Placement:
    """Return how a memory with one write port and one registered read port is built on that family."""
    placements = [Placement(depth * width, flip_flops=depth * width, multiplexed=(depth - 1) * width)]
    for shape in _SHAPES[family]:
        pieces = ceil_div(depth, shape.depth)
        padded_width = ceil_div(width, shape.byte) * shape.byte
        cells = ceil_div(pieces * padded_width, shape.width)
        multiplexed = (pieces - 1) * width
        price = cells * shape.price + _OVERHEAD + (multiplexed + pieces * (pieces > 1)) / 2
        counts = (cells, 0) if shape.is_block else (0, cells)
        placements.append(Placement(price, *counts, multiplexed=multiplexed))
    return min(placements, key=lambda placement: placement.price)
