"""The cores that ``benchmarks.hardware`` measures, and what each must reach."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Goal:
    """What follows ``build --algorithm``, and the least speed and most DSP blocks that will do."""

    options: str
    msps: float = 0.0
    mhz: float = 0.0
    dsp: int | None = None
    target: str = "ecp5-85k"

    def __str__(self) -> str:
        parts = {"{:g} MS/s": self.msps, "{:g} MHz": self.mhz, "{} DSP": self.dsp}
        return ", ".join(text.format(value) for text, value in parts.items() if value)


def _folded(algorithm: str, taps: int, lanes: int) -> str:
    return f"{algorithm} --taps {taps} --lanes {lanes}"


def _full_rate(algorithm: str, taps: int) -> str:
    return f"{_folded(algorithm, taps, taps)} --delay auto"


PARTS = {
    "headline": [
        Goal(_full_rate("lms", 32), msps=187, dsp=64),
        Goal(_full_rate("clms", 32), msps=186, dsp=32),
        Goal(f"{_folded('clms', 32, 32)} --lookahead auto", msps=60, dsp=48),
        Goal(_folded("lms", 32, 1), msps=3.95, dsp=2),
        Goal(_folded("clms", 32, 1), msps=3.95, dsp=1),
        Goal(_folded("clms", 32, 8), msps=10.6, dsp=8),
        Goal(_folded("rls", 16, 4), msps=0.6, dsp=28),
    ],
    "block": [
        Goal(_full_rate("clms --block 8", 16), msps=1200, dsp=128),
        Goal(_full_rate("lms --block 8", 8), msps=1200),
        Goal(_full_rate("clms --complex --block 2", 7), msps=300, dsp=56),
        Goal(_full_rate("clms --block 3", 11), mhz=150),
        Goal(_full_rate("lms --block 4", 5), mhz=150),
    ],
    "complex": [
        Goal(_full_rate("clms --complex", 7), msps=170, dsp=28),
        Goal(_full_rate("lms --complex", 7), msps=170, dsp=56),
        Goal(_full_rate("clms --complex --constellation 16qam", 7), msps=160, dsp=36),
    ],
    "parallel": [
        Goal(_full_rate("lms", 8), msps=140),
        Goal(_full_rate("clms", 9), msps=140),
        Goal(_full_rate("lms", 21), msps=140),
        Goal(_full_rate("clms", 47), msps=140),
        Goal(_full_rate("lms", 64), msps=140),
        Goal(_full_rate("clms", 64), msps=140),
    ],
    "ram": [
        Goal(_folded(algorithm, taps, lanes), mhz=170)
        for algorithm in ("lms", "clms", "nlms")
        for taps, lanes in ((200, 3), (1024, 4), (4096, 1))
    ],
    "others": [
        Goal(_folded("nclms", 4096, 8), mhz=130),
        Goal(_folded("apde", 512, 1), mhz=130),
        Goal(_folded("apde", 4096, 2), mhz=130),
        Goal(_folded("crls", 16, 4), mhz=100),
        Goal(_folded("rls", 64, 1), msps=0.04),
    ],
    "ice40": [
        Goal(_folded("clms", 32, 1), mhz=40, target="ice40-up5k"),
        Goal(_folded("nlms", 1024, 1), msps=0.016, target="ice40-up5k"),
        Goal(_folded("apde", 512, 1), msps=0.016, target="ice40-up5k"),
    ],
}
