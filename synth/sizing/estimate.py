"""A core's resources without running a tool.

DSP and RAM blocks follow from its structure. LUTs are a weighted count of the bits in its adders,
multiplexers, gates and registers; ``python -m benchmarks.resource_estimate`` fits and checks the weights.
"""

import json
import re
from collections import Counter
from functools import cache
from pathlib import Path

from amaranth.back import rtlil

from rtl import Core
from rtl.cells.dsp import operand_width
from synth.cli.request import UNTIMED_CLOCK_MHZ
from synth.flow.targets import Target
from synth.sizing.memories import place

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

_USUAL_CLOCK_MHZ = {"ecp5": 180.0, "ice40": 48.0, "portable": 70.0}
_CELL = re.compile(r"cell \$(\w+) \S+\n((?: +(?:parameter|connect) .*\n)+)")
_CONSTANT = re.compile(r"connect \\[AB] \d+'")
_WIDTH = re.compile(r"\\(\w*)WIDTH (\d+)")
_ADDERS = {"add", "sub", "neg", "lt", "le", "gt", "ge"}
_GATES = {"and", "or", "xor"}
_SHIFTERS = {"shl", "shr", "sshr", "shift"}


def estimate(core: Core, target: Target) -> dict[str, int]:
    """Return ``lut``, ``dsp`` and ``ram``. For a target that is not one chip, they are those on ECP5."""
    weights, counts = _weights()[fabric(target)], features(core, target)
    return {
        "lut": round(sum(weights[name] * counts[name] for name in FEATURES)),
        "dsp": core.multipliers if _has_dsp(target) else 0,
        "ram": sum(place(*memory, fabric(target)).blocks for memory in core.memories),
    }


def usual_clock_mhz(target: Target) -> float:
    """Return a clock at which most small cores close on the target."""
    return _USUAL_CLOCK_MHZ[target.dsp] if target.timed else UNTIMED_CLOCK_MHZ


def fabric(target: Target) -> str:
    """Return the family whose weights and RAM shapes apply."""
    return "ice40" if target.router == "nextpnr-ice40" else "ecp5"


def features(core: Core, target: Target) -> Counter[str]:
    """Count, in bits, what the core builds from the chip's fabric."""
    counts = Counter(base=1)
    for cell, body in _CELL.findall(rtlil.convert(core, emit_src=False)):
        width = Counter({port: int(bits) for port, bits in _WIDTH.findall(body)})
        if cell == "dff":
            counts["registers"] += width[""]
        elif cell == "mux":
            # A constant on one side often folds into a flip-flop's reset, and on both it is only wiring.
            counts[("multiplexers", "masks", "wiring")[len(_CONSTANT.findall(body))]] += width[""]
        elif cell in _SHIFTERS:
            # One bit from a constant is a table, and otherwise each bit of the distance is a stage.
            counts["multiplexers"] += width["A_"] // 16 if width["Y_"] == 1 else width["A_"] * width["B_"]
        elif cell in _ADDERS | _GATES:
            counts["adders" if cell in _ADDERS else "gates"] += max(width["A_"], width["B_"])
    counts["registers"] -= 4 * operand_width(core.dsp) * core.multipliers
    counts["product_bits"] = 0 if _has_dsp(target) else core.product_bits
    for memory in core.memories:
        placed = place(*memory, fabric(target))
        counts.update(
            lut_rams=placed.lut_rams, memory_joins=placed.multiplexed, stored_bits=placed.flip_flops
        )
    return counts


def _has_dsp(target: Target) -> bool:
    return target.capacity.get("dsp") != 0


@cache
def _weights() -> dict[str, dict[str, float]]:
    return json.loads(WEIGHTS_FILE.read_bytes())
