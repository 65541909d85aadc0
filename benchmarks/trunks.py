"""How many channels of 8 kHz each chip can serve, for each length of tail.

    python -m benchmarks.trunks

Nothing is synthesised. A trunk fits if it keeps up at a cautious clock, and the resource estimate leaves a
fifth of the chip's LUTs free.
"""

from typing import Any

from tabulate import tabulate

import golden
from synth.flow.targets import TARGETS, Target
from synth.sizing.estimate import estimate, ram_blocks
from synth.sizing.lanes import Hardware, TooSlow, choose_lanes

SAMPLE_RATE = 8000
CLOCK_MHZ = 100
USABLE_LUTS = 0.8
RAM_BLOCK_BITS = 18 * 1024
CHANNELS = (4, 8, 16, 24, 32, 48, 64, 96, 128, 192, 256, 384, 512)
TAILS_MS = (32, 64, 128)
CHIPS = ("ecp5-25k", "ecp5-45k", "ecp5-85k")
FILTERS: dict[str, dict[str, Any]] = {
    "nlms": {"algorithm": "nlms"},
    "apde --variable-step": {"algorithm": "apde", "variable_step": True},
}


def fits(spec: golden.Spec, target: Target, channels: int) -> bool:
    """The quickest checks come first."""
    capacity = target.capacity
    if channels * spec.taps * (spec.weight_width + spec.data_width) > capacity["ram"] * RAM_BLOCK_BITS:
        return False
    core = choose_lanes(spec, Hardware(target, SAMPLE_RATE, CLOCK_MHZ, channels=channels))
    return (
        not isinstance(core, TooSlow)
        and core.multipliers <= capacity["dsp"]
        and ram_blocks(core, target) <= capacity["ram"]
        and estimate(core, target)["lut"] <= USABLE_LUTS * capacity["lut"]
    )


def most_channels(options: dict[str, Any], tail_ms: int, chip: str) -> int:
    spec = golden.tune(taps=tail_ms * SAMPLE_RATE // 1000, sample_rate=SAMPLE_RATE, **options)
    return next((count for count in reversed(CHANNELS) if fits(spec, TARGETS[chip], count)), 0)


def main() -> None:
    rows = [
        [f"`{name}`", f"`{chip}`", *(most_channels(options, tail, chip) for tail in TAILS_MS)]
        for name, options in FILTERS.items()
        for chip in CHIPS
    ]
    print(tabulate(rows, ["filter", "chip", *(f"{tail} ms" for tail in TAILS_MS)], "pipe"))


if __name__ == "__main__":
    main()
