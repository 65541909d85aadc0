"""A core's resources without running a tool.

DSP and RAM blocks follow from its structure. LUTs are a weighted count of the bits in its adders,
multiplexers, gates and registers; ``python -m benchmarks.resource_estimate`` fits and checks the weights.
"""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from amaranth.back import rtlil

from rtl import Core
from rtl.cells.dsp import operand_width
from rtl.cells.placement import place
from synth.flow.targets import Target

WEIGHTS_FILE = Path(__file__).with_name("lut_weights.json")
FEATURES = (
    "base",
    "registers",
    "adders",
    "gates",
    "multiplexers",
    "masks",
    "memory_joins",
    "stored_bits",
    "lut_rams",
    "product_bits",
)

_ADDERS = {"add", "sub", "neg", "lt", "le", "gt", "ge"}
_GATES = {"and", "or", "xor"}
_SHIFTERS = {"shl", "shr", "sshr", "shift"}


def estimate(core: Core, target: Target) -> dict[str, int]:
    """Return ``lut``, ``dsp`` and ``ram``. For a target that is not one chip, they are those on ECP5."""
    weights, counts = _weights()[target.fabric], features(core, target)
    return {
        "lut": round(sum(weights[name] * counts[name] for name in FEATURES)),
        "dsp": core.multipliers if target.has_dsp else 0,
        "ram": ram_blocks(core, target),
    }


def ram_blocks(core: Core, target: Target) -> int:
    """Return the RAM blocks alone, which is much quicker than the whole estimate."""
    return sum(place(*memory, target.fabric).blocks for memory in core.memories)


def features(core: Core, target: Target) -> Counter[str]:
    """Count, in bits, what the core builds from the chip's fabric."""
    counts = Counter(base=1)
    for cell in _cells(rtlil.convert(core, emit_src=False)):
        width = cell.widths
        if cell.kind == "dff":
            counts["registers"] += width["WIDTH"]
        elif cell.kind == "mux":
            # A constant on one side often folds into a flip-flop's reset, and on both it is only wiring.
            counts[("multiplexers", "masks", "wiring")[cell.constant_operands]] += width["WIDTH"]
        elif cell.kind in _SHIFTERS:
            # One bit from a constant is a table, and otherwise each bit of the distance is a stage.
            is_table = width["Y_WIDTH"] == 1
            counts["multiplexers"] += (
                width["A_WIDTH"] // 16 if is_table else width["A_WIDTH"] * width["B_WIDTH"]
            )
        elif cell.kind in _ADDERS | _GATES:
            counts["adders" if cell.kind in _ADDERS else "gates"] += max(width["A_WIDTH"], width["B_WIDTH"])
    # A DSP block holds the registers of its two operands and of their product.
    counts["registers"] -= 4 * operand_width(core.dsp) * core.multipliers
    if core.dsp == "ecp5" and core.weight_store.has_clamping_adders:
        # The carry chain does the clamping that its twin needs a multiplexer for.
        counts["multiplexers"] -= core.spec.weight_count * core.spec.parts * core.spec.weight_width
    counts["product_bits"] = 0 if target.has_dsp else core.product_bits
    for depth, bits in core.memories:
        placed = place(depth, bits, target.fabric)
        # A RAM block holds the register of its read port.
        counts["registers"] -= bits if placed.blocks else 0
        counts.update(
            lut_rams=placed.lut_rams, memory_joins=placed.multiplexed, stored_bits=placed.flip_flops
        )
    return counts


@dataclass
class _Cell:
    """One of Yosys's word-level cells, such as ``$add``."""

    kind: str
    widths: Counter[str] = field(default_factory=Counter)
    constant_operands: int = 0


def _cells(text: str) -> Iterator[_Cell]:
    """Read the cells of a design in RTLIL, the text format that Yosys's manual defines."""
    cell = None
    for line in text.splitlines():
        match line.split():
            case ["cell", kind, _]:
                cell = _Cell(kind.removeprefix("$"))
            case ["parameter", name, value] if cell and name.endswith("WIDTH"):
                cell.widths[name.removeprefix("\\")] = int(value)
            case ["connect", "\\A" | "\\B", operand] if cell and operand[0].isdigit():
                cell.constant_operands += 1
            case ["end"] if cell:
                yield cell
                cell = None


@cache
def _weights() -> dict[str, dict[str, float]]:
    return json.loads(WEIGHTS_FILE.read_bytes())
