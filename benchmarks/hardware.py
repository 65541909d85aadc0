"""The speed and size of the cores, placed and routed, against their goals.

    python -m benchmarks.hardware [--seeds N] [--stock-placer] [headline] [parallel] [folded] [rls] [ice40]

With no part named every part runs, which takes about an hour of one processor; routes are cached. Fmax is
the median of the seeds. A core counts only if its RTL reaches the noise floor. A missed goal exits with 1.
"""

import argparse
import dataclasses
import statistics
import sys
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

import golden
from benchmarks.textbook import TextbookLms
from golden.formats import Format
from golden.scenarios import Scenario
from rtl import Core
from synth import cosim
from synth.cli.request import Request
from synth.export import export_hdl
from synth.flow import implement
from synth.flow.targets import Target, target_named
from synth.support import markdown

_FLOOR_DB = -60.0
_FLOOR_MARGIN_DB = 1.5
_EXPERIMENT = Scenario(noise_rms=10 ** (_FLOOR_DB / 20))
_TAIL = 2000
_MOST_LANE_CLOCKS = 3e7
"""Longer runs check the start in RTL, and take the final error from the bit-exact model."""


class Goal(NamedTuple):
    """The options of ``build``, and the least speed and most DSP blocks that will do."""

    options: str
    msps: float = 0.0
    mhz: float = 0.0
    dsp: int | None = None

    def __str__(self) -> str:
        parts = {"{:g} MS/s": self.msps, "{:g} MHz": self.mhz, "{} DSP": self.dsp}
        return ", ".join(text.format(value) for text, value in parts.items() if value)


def _core(algorithm: str, taps: int, lanes: int, extra: str = "") -> str:
    return f"{algorithm} --taps {taps} --lanes {lanes} {extra}".strip()


_DELAYED, _UP5K = "--delay auto", "--target ice40-up5k"

PARTS = {
    "headline": [
        Goal(_core("lms", 32, 32, _DELAYED), msps=160, dsp=64),
        Goal(_core("clms", 32, 32, _DELAYED), msps=160, dsp=32),
        Goal(_core("clms", 32, 32, "--lookahead auto"), msps=60, dsp=48),
        Goal(_core("lms", 32, 1), msps=3.95, dsp=2),
        Goal(_core("clms", 32, 1), msps=3.95, dsp=1),
        Goal(_core("clms", 32, 8), msps=10.6, dsp=8),
        Goal(_core("rls", 16, 4), msps=0.6, dsp=28),
    ],
    "parallel": [
        Goal(_core(algorithm, taps, taps, _DELAYED), msps=140)
        for algorithm, taps in (("lms", 8), ("clms", 9), ("lms", 21), ("clms", 47), ("lms", 64), ("clms", 64))
    ],
    "folded": [
        Goal(_core(*size), mhz=130)
        for size in (
            *(
                (algorithm, *shape)
                for algorithm in ("lms", "clms", "nlms")
                for shape in ((200, 3), (1024, 4))
            ),
            *(("nlms", 128, 1), ("nlms", 3000, 1), ("nclms", 4096, 8), ("apde", 512, 1), ("apde", 4096, 2)),
            *(("apde", 4096, 4), ("clms", 3500, 3)),
        )
    ],
    "rls": [Goal(_core("crls", 16, 4), mhz=100), Goal(_core("rls", 64, 1), msps=0.016, mhz=100)],
    "ice40": [
        Goal(_core("clms", 32, 1, _UP5K), mhz=40),
        Goal(_core("nlms", 1024, 1, _UP5K), msps=0.016),
        Goal(_core("apde", 512, 1, _UP5K), msps=0.016),
    ],
}

_HEADINGS = ("core", "lag", "LUT", "FF", "DSP", "RAM", "MHz", "clocks", "MS/s", "error dB", "goal", "met")


class Figures(NamedTuple):
    resources: dict[str, int]
    mhz: float
    clocks: int
    error_db: float

    def meets(self, goal: Goal) -> bool:
        is_fast = self.mhz >= max(goal.mhz, goal.msps * self.clocks)
        is_small = goal.dsp is None or self.resources["dsp"] <= goal.dsp
        return is_fast and is_small and self.error_db <= _FLOOR_DB + _FLOOR_MARGIN_DB

    def cells(self) -> list[str]:
        counts = [str(self.resources[kind]) for kind in ("lut", "ff", "dsp", "ram")]
        speed = [f"{self.mhz:.1f}", str(self.clocks), f"{self.mhz / self.clocks:.4g}"]
        return [*counts, *speed, f"{self.error_db:.1f}"]


def _final_error_db(e: np.ndarray) -> float:
    return float(10 * np.log10(np.mean(np.square(e[-_TAIL:]))))


def _routed(design: Core | TextbookLms, target: Target, seeds: int) -> tuple[dict[str, int], float]:
    verilog = export_hdl(design, "core").verilog
    results = [implement(verilog, "core", target, seed=seed) for seed in range(1, seeds + 1)]
    return results[0].resources, statistics.median(result.fmax_mhz or 0.0 for result in results)


def _measure(core: Core, target: Target, seeds: int) -> Figures:
    x, d, *_ = _EXPERIMENT.generate(core.spec.taps, max(20_000, 150 * core.spec.taps))
    count = int(_MOST_LANE_CLOCKS / (core.cycles_per_sample * core.lanes))
    clocks = cosim.verify(core, x[:count], d[:count]).cycles_per_sample
    assert clocks is not None
    return Figures(*_routed(core, target, seeds), clocks, _final_error_db(golden.run(core.spec, x, d).e))


def _textbook() -> Figures:
    """It takes minutes to place and route, and far longer with the default placer, so it gets one seed."""
    chip = target_named("ecp5-85k")
    target = dataclasses.replace(chip, placers={0: chip.placer(0)})
    design, sample = TextbookLms(32), Format(16, 15)
    x, d, *_ = _EXPERIMENT.generate(32, 3000 + _TAIL)
    e = sample.decode(design.errors(sample.encode(x), sample.encode(d)))
    return Figures(*_routed(design, target, 1), 1, _final_error_db(e))


def _rows(part: str, seeds: int, stock_placer: bool) -> Iterator[list[str]]:
    for goal in PARTS[part]:
        request = Request.parse(["build", "--algorithm", *goal.options.split()])
        core = request.core()
        target = dataclasses.replace(request.target, placers={}) if stock_placer else request.target
        figures = _measure(core, target, seeds)
        name = goal.options.removesuffix(_UP5K).strip()
        yield [name, str(core.spec.lag), *figures.cells(), str(goal), "yes" if figures.meets(goal) else "NO"]
    if part == "headline":
        yield ["textbook LMS, 32 taps", "0", *_textbook().cells(), "", ""]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    parser.add_argument("--seeds", type=int, default=3, choices=range(1, 10), metavar="N")
    parser.add_argument("--stock-placer", action="store_true", help="use nextpnr's default placer")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - PARTS.keys():
        parser.error(f"unknown part {unknown.pop()!r}")
    missed = False
    for part in arguments.parts or PARTS:
        rows = list(_rows(part, arguments.seeds, arguments.stock_placer))
        print(f"## {part}\n\n{markdown.table(_HEADINGS, rows)}\n", flush=True)
        missed |= any(row[-1] == "NO" for row in rows)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
