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
from rtl.dsp import operand_width
from synth.design.cost import REFERENCE
from synth.design.memories import place
from synth.flow.targets import Target
from synth.request import UNTIMED_CLOCK_MHZ

WEIGHTS_FILE = Path(__file__).with_name("lut_weights.json")
FEATURES = ("registers", "adders", "multiplexers", "gates", "stored_bits", "lut_rams", "multipliers", "base")

_USUAL_CLOCK_MHZ = {"ecp5": 140.0, "ice40": 45.0, "portable": 70.0}
_CELL = re.compile(r"cell \$(\w+) \S+\n((?: +parameter .*\n)+)")
_WIDTH = re.compile(r"\\(\w*)WIDTH (\d+)")
_ADDERS = {"add", "sub", "neg", "lt", "le", "gt", "ge"}
_SHIFTERS = {"shl", "shr", "sshr", "shift"}


def estimate(core: Core, target: Target) -> dict[str, int]:
    """Return ``lut``, ``dsp`` and ``ram``. For a target that is not one chip, they are those on ECP5."""
    weights, counts = _weights()[fabric(target)], features(core, target)
    return {
        "lut": round(sum(weights[name] * counts[name] for name in FEATURES)),
        "dsp": core.multipliers if _has_dsp(target) else 0,
        "ram": sum(place(*memory, _ram_family(target)).blocks for memory in core.memories),
    }


def usual_clock_mhz(target: Target) -> float:
    """Return a clock at which most cores close on the target."""
    return _USUAL_CLOCK_MHZ[target.dsp] if target.timed else UNTIMED_CLOCK_MHZ


def fabric(target: Target) -> str:
    """Return the name of the weights that apply: every ECP5 shares one set."""
    return target.name if target.router == "nextpnr-ice40" else REFERENCE.name


def features(core: Core, target: Target) -> Counter[str]:
    """Count, in bits, what the core builds from the chip's fabric."""
    counts = Counter(base=1)
    for cell, parameters in _CELL.findall(rtlil.convert(core, emit_src=False)):
        width = Counter({port: int(bits) for port, bits in _WIDTH.findall(parameters)})
        if cell == "dff":
            counts["registers"] += width[""]
        elif cell == "mux":
            counts["multiplexers"] += width[""]
        elif cell in _ADDERS:
            counts["adders"] += max(width["A_"], width["B_"])
        elif cell in _SHIFTERS:
            # One bit from a constant is a table, and otherwise each bit of the distance is a stage.
            counts["multiplexers"] += width["A_"] // 16 if width["Y_"] == 1 else width["A_"] * width["B_"]
        elif cell != "mul":
            counts["gates"] += max(width["A_"], width["B_"])
    if _has_dsp(target):
        counts["registers"] -= 4 * operand_width(core.dsp) * core.multipliers
    else:
        counts["multipliers"] = core.multipliers * min(core.spec.data_width, operand_width(core.dsp))
    for depth, bits in core.memories:
        placed = place(depth, bits, _ram_family(target))
        counts.update(
            lut_rams=placed.lut_rams, multiplexers=placed.multiplexed, stored_bits=placed.flip_flops
        )
    return counts


def _has_dsp(target: Target) -> bool:
    return target.capacity.get("dsp") != 0


def _ram_family(target: Target) -> str:
    return "ice40" if target.router == "nextpnr-ice40" else "ecp5"


@cache
def _weights() -> dict[str, dict[str, float]]:
    return json.loads(WEIGHTS_FILE.read_bytes())
