"""The speed and size of the cores, placed and routed, against their goals.

    python -m benchmarks.hardware [PART ...] [--only TEXT] [--seeds N] [--stock-placer] [--paths]

With no part named every part runs, which takes several hours of one processor; routes are cached. Fmax is
the median of the seeds. A core counts only if it reaches the noise floor. A missed goal exits with 1.
"""

import argparse
import statistics
import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

import golden
from benchmarks.hardware_goals import PARTS, Goal
from benchmarks.textbook import TextbookLms
from golden.arrays import Array
from golden.formats import Format
from golden.metrics import decibels
from golden.scenarios import Scenario
from golden.spec import Spec
from rtl import Core
from synth import cosim
from synth.cli.merge import read_command_line
from synth.export import export_hdl
from synth.flow import Implementation, implement
from synth.flow.targets import Placer, Target, target_named
from synth.request.sizing import choose_core, hardware_of
from synth.request.tuning import choose_spec
from synth.support import markdown

_FLOOR_DB = -60.0
_FLOOR_MARGIN_DB = 1.5
_EXPERIMENT = Scenario(noise_rms=10 ** (_FLOOR_DB / 20))
_RUN_LENGTHS = (20_000, 80_000, 320_000, 1_280_000, 5_120_000)
"""The default step is safe and so slow. A core gets the first of these lengths in which it settles."""
_TAIL = 2000
_MOST_LANE_CLOCKS = 3e7
"""Longer runs check the start in RTL, and take the final error from the bit-exact model."""

_TEXTBOOK = "textbook LMS, 32 taps"
_HEADINGS = ("core", "delay", "LUT", "FF", "DSP", "RAM", "MHz", "clocks", "MS/s", "error dB", "goal", "met")


@dataclass(frozen=True)
class Figures:
    """``routes`` has one result for each seed. The core takes ``block`` samples every ``clocks``."""

    routes: Sequence[Implementation]
    error_db: float
    clocks: int = 1
    block: int = 1
    delay: int = 0

    @property
    def mhz(self) -> float:
        return statistics.median(route.fmax_mhz or 0.0 for route in self.routes)

    @property
    def msps(self) -> float:
        return self.mhz * self.block / self.clocks

    def meets(self, goal: Goal) -> bool:
        is_fast = self.mhz >= goal.mhz and self.msps >= goal.msps
        is_small = goal.dsp is None or self.routes[0].resources["dsp"] <= goal.dsp
        return is_fast and is_small and _is_at_floor(self.error_db)

    def cells(self) -> list[str]:
        counts = [str(self.routes[0].resources[kind]) for kind in ("lut", "ff", "dsp", "ram")]
        speed = [f"{self.mhz:.1f}", str(self.clocks), f"{self.msps:.4g}"]
        return [str(self.delay), *counts, *speed, f"{self.error_db:.1f}"]


def _final_error_db(e: Array) -> float:
    return float(decibels(np.mean(np.abs(e[-_TAIL:]) ** 2)))


def _is_at_floor(error_db: float) -> bool:
    return error_db <= _FLOOR_DB + _FLOOR_MARGIN_DB


def _experiment(spec: Spec, samples: int) -> tuple[Array, Array, Array | None]:
    """Return ``x``, ``d`` and ``train``. An equaliser stays in training, and its ``d`` comes early."""
    plain = golden.tune(taps=spec.taps, complex=spec.complex, references=spec.references)
    x, d, *_ = _EXPERIMENT.for_spec(plain, samples + spec.d_delay)
    return x[:samples], d[spec.d_delay :], np.ones(samples, bool) if spec.constellation else None


def _identify(core: Core) -> tuple[float, int]:
    """Return the error at which the core settles, and the clocks that its RTL takes for a beat."""
    for samples in _RUN_LENGTHS:
        x, d, train = _experiment(core.spec, samples)
        error_db = _final_error_db(golden.run(core.spec, x, d, train=train).e)
        if _is_at_floor(error_db):
            break
    start = slice(int(_MOST_LANE_CLOCKS / (core.cycles_per_sample * core.lanes)))
    run = cosim.verify(core, x[start], d[start], train=train if train is None else train[start])
    assert run.cycles_per_sample is not None
    return error_db, run.cycles_per_sample


def _routed(design: Core | TextbookLms, target: Target, seeds: int) -> list[Implementation]:
    verilog = export_hdl(design, "core").verilog
    return [implement(verilog, "core", target, seed=seed) for seed in range(1, seeds + 1)]


def _measure(goal: Goal, seeds: int, stock_placer: bool) -> Figures:
    options = read_command_line(["build", "--algorithm", *goal.options.split(), "--target", goal.target])
    core, target = choose_core(choose_spec(options), hardware_of(options)), options.hardware.target
    routes = _routed(core, replace(target, placers={}) if stock_placer else target, seeds)
    return Figures(routes, *_identify(core), core.spec.block, core.spec.lag)


def _textbook() -> Figures:
    """It takes minutes to place and route, and far longer with the default placer, so it gets one seed."""
    target = replace(target_named("ecp5-85k"), placers={0: Placer(("--placer", "static"))})
    design, sample = TextbookLms(32), Format(16, 15)
    x, d, *_ = _EXPERIMENT.generate(32, 3000 + _TAIL)
    e = sample.decode(design.errors(sample.encode(x), sample.encode(d)))
    return Figures(_routed(design, target, 1), _final_error_db(e))


def _rows(part: str, arguments: argparse.Namespace) -> list[list[str]]:
    rows = []
    for goal in (goal for goal in PARTS[part] if arguments.only in goal.options):
        figures = _measure(goal, arguments.seeds, arguments.stock_placer)
        rows.append([goal.options, *figures.cells(), str(goal), "yes" if figures.meets(goal) else "NO"])
        for route in figures.routes if arguments.paths else ():
            print(f"{goal.options}: {route.fmax_mhz} MHz, {route.critical_path}", file=sys.stderr)
    if part == "headline" and arguments.only in _TEXTBOOK:
        rows.append([_TEXTBOOK, *_textbook().cells(), "", ""])
    return rows


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    parser.add_argument("--only", default="", metavar="TEXT", help="only rows with this in their options")
    parser.add_argument("--seeds", type=int, default=3, choices=range(1, 10), metavar="N")
    parser.add_argument("--stock-placer", action="store_true", help="use nextpnr's default placer")
    parser.add_argument("--paths", action="store_true", help="print each seed's slowest path")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - PARTS.keys():
        parser.error(f"unknown part {unknown.pop()!r}")
    verdicts = []
    for part in arguments.parts or PARTS:
        if rows := _rows(part, arguments):
            print(f"## {part}\n\n{markdown.table(_HEADINGS, rows)}\n", flush=True)
            verdicts += [row[-1] for row in rows]
    if not verdicts:
        parser.error(f"no row holds {arguments.only!r}")
    return int("NO" in verdicts)


if __name__ == "__main__":
    sys.exit(main())
