"""The speed of the software: its models, its RTL simulation and its commands.

    python -m benchmarks.software [models] [shapes] [rtl] [commands] [hour]

With no argument every part runs. Filters are timed side by side in CPU seconds on one thread, as the best
of three runs; commands are timed by the clock, so give them a quiet machine. A missed goal exits with 1.
"""

import os

os.environ.update(dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1"))

import argparse
import functools
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import soundfile
from tabulate import tabulate

import golden
from golden.formats import Formats
from golden.scenarios import SCENARIOS
from golden.spec import Spec
from rtl import Core
from synth.cli.merge import read_command_line
from synth.cosim import Session
from synth.request.sizing import choose_core, hardware_of
from synth.request.tuning import choose_spec
from synth.support.progress import note

_RATE = 16_000
_SIZES = (32, 256)
_COMPILED_SAMPLES, _INTERPRETED_SAMPLES = 200_000, 12_000
_SAME_FILTER_DB = 3.0
_CORES = (
    "lms --taps 256",
    "nlms --taps 32",
    "rls --taps 16 --lanes 4",
    "lms --taps 16 --lanes 16",
    "lms --taps 32 --lanes 32 --delay auto",
)
_SHAPES: tuple[dict[str, Any], ...] = (
    {"complex": True},
    {"references": 2},
    {"decimation": 2},
    {"block": 8},
    {"block": 2, "complex": True},
    {"constellation": "pam4"},
    {"constellation": "16qam", "complex": True, "decimation": 2},
    {"algorithm": "nlms", "complex": True, "references": 2},
    {"algorithm": "rls", "complex": True},
)


class Result(NamedTuple):
    case: str
    measured: str
    goal: str
    met: bool


def _ratio(case: str, ours: float, peer: str, theirs: float, goal: float) -> Result:
    measured = f"{ours / 1e3:,.0f} k/s; {peer} {theirs / 1e3:,.1f} k/s: {ours / theirs:,.1f}x"
    return Result(case, measured, f"{goal:g}x", ours >= goal * theirs)


def _least_cpu_seconds(work: Callable[[], object]) -> float:
    def once() -> float:
        started = time.process_time()
        work()
        return time.process_time() - started

    return min(once() for _ in range(3))


def _samples_a_second(name: str, run: Callable[..., np.ndarray], spec: Spec, samples: int) -> float:
    x, d = SCENARIOS["white"].generate(spec.taps, samples)[:2]
    # The first run compiles, and shows that what is timed is the same filter.
    erle, expected = (
        golden.erle_db(d, run(spec, x, d)),
        golden.erle_db(d, golden.run(spec, x, d, engine="float").e),
    )
    if not abs(erle - expected) < _SAME_FILTER_DB:
        note(f"note: {name}'s {spec.algorithm} of {spec.taps} taps gives {erle:.1f} dB, not {expected:.1f}")
    return samples / _least_cpu_seconds(lambda: run(spec, x, d))


def _ours(spec: Spec, engine: str) -> float:
    return _samples_a_second(
        engine, lambda *case: golden.run(*case, engine=engine).e, spec, _COMPILED_SAMPLES
    )


def models() -> Iterator[Result]:
    from benchmarks import peers

    spec = golden.tune(algorithm="nlms", taps=256)
    liquid = _samples_a_second("liquid-dsp", peers.liquid_nlms, spec, _COMPILED_SAMPLES)
    yield _ratio("float nlms, 256 taps", _ours(spec, "float"), "liquid-dsp", liquid, 2)
    for algorithm, libraries in peers.PYTHON.items():
        for taps in _SIZES:
            if taps <= golden.CATALOGUE[algorithm].max_taps:
                spec = golden.tune(algorithm=algorithm, taps=taps)
                rates = {
                    name: _samples_a_second(name, p, spec, _INTERPRETED_SAMPLES)
                    for name, p in libraries.items()
                }
                best = max(rates, key=rates.__getitem__)
                yield _ratio(f"float {algorithm}, {taps} taps", _ours(spec, "float"), best, rates[best], 10)
    for taps in _SIZES:
        spec = golden.tune(algorithm="lms", taps=taps)
        loop = _samples_a_second("apytypes", peers.apytypes_lms, spec, _INTERPRETED_SAMPLES)
        yield _ratio(f"bit-exact lms, {taps} taps", _ours(spec, "fixed"), "apytypes", loop, 10)


def _multiplications_a_second(spec: Spec) -> float:
    samples = min(_COMPILED_SAMPLES, 200_000_000 // spec.multiplications)
    rng = np.random.default_rng(0)

    def noise(*shape: int) -> np.ndarray:
        return rng.normal(0, 0.1, (*shape, spec.parts)) @ np.array([1, 1j] if spec.complex else [1])

    x = noise(samples, spec.references) if spec.references > 1 else noise(samples * spec.decimation)
    d = noise(samples)
    return samples * spec.multiplications / _least_cpu_seconds(lambda: golden.run(spec, x, d))


def shapes() -> Iterator[Result]:
    """Hold the bit-exact model of each shape of signal to that of plain ``lms``, product for product."""
    for taps in _SIZES:
        plain = _multiplications_a_second(golden.tune(algorithm="lms", taps=taps))
        for shape in _SHAPES:
            options = {"algorithm": "lms", "taps": taps} | shape
            if taps <= golden.CATALOGUE[options["algorithm"]].max_taps:
                rate = _multiplications_a_second(golden.tune(**options))
                case = ", ".join(f"{name} {value}" for name, value in options.items())
                measured = f"{rate / 1e9:.1f} G/s; lms {plain / 1e9:.1f} G/s: {rate / plain:.2f}x"
                yield Result(case, measured, "0.5x", rate >= 0.5 * plain)


def _clocks_a_second(core: Core, simulator: str, clocks: int) -> float:
    """Time the RTL beside its model, without the compile step of either simulator."""
    samples = max(clocks // core.cycles_per_sample, 8)
    x, d = map(Formats(core.spec).sample.encode, SCENARIOS["white"].generate(core.spec.taps, samples)[:2])
    session = Session(core, simulator=simulator)
    return samples * core.cycles_per_sample / _least_cpu_seconds(lambda: session.process(x, d))


def rtl() -> Iterator[Result]:
    for options in _CORES:
        request = read_command_line(["simulate", "--algorithm", *options.split()])
        core = choose_core(choose_spec(request), hardware_of(request))
        fast, slow = _clocks_a_second(core, "cxxrtl", 2_000_000), _clocks_a_second(core, "amaranth", 2_000)
        yield _ratio(f"clocks of {options}", fast, "Amaranth", slow, 500)


class _Usage(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float

    def within(self, case: str, seconds: float) -> Result:
        measured = f"{self.seconds:.2f} s ({self.cpu_seconds:.2f} s of CPU)"
        return Result(case, measured, f"{seconds:g} s", self.seconds < seconds)


def _synth(folder: str, *arguments: str, cache: Path | None = None) -> _Usage:
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[1])}
    if cache:
        environment["ADAPTIVE_FIR_CACHE"] = str(cache)
    command, started = [sys.executable, "-m", "synth", *arguments], time.monotonic()
    with tempfile.TemporaryFile("w+") as log:
        child = subprocess.Popen(command, cwd=folder, env=environment, stdout=log, stderr=log)
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode:
            log.seek(0)
            raise SystemExit(f"{' '.join(arguments)} failed:\n{log.read()}")
    return _Usage(time.monotonic() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6)


def _record(folder: str, seconds: int) -> list[str]:
    """Write noise and its echo as 16-bit WAV files, a second at a time. Return the options that name them."""
    wav = functools.partial(soundfile.SoundFile, mode="w", samplerate=_RATE, channels=1)
    rng = np.random.default_rng(0)
    plant = rng.normal(0, 0.06, 64)
    with wav(Path(folder, "x.wav")) as far, wav(Path(folder, "d.wav")) as near:
        x = np.zeros(len(plant))
        for _ in range(seconds):
            x = np.concatenate([x[1 - len(plant) :], rng.normal(0, 0.1, _RATE)])
            far.write(x[-_RATE:])
            near.write(np.convolve(x, plant, "valid") + rng.normal(0, 1e-3, _RATE))
    return ["--x", "x.wav", "--d", "d.wav"]


def commands() -> Iterator[Result]:
    with tempfile.TemporaryDirectory() as folder:
        yield _synth(folder, "--help").within("--help", 0.5)
        _synth(folder, "simulate")
        yield _synth(folder, "simulate").within("a second simulate, with plots", 3)
        _synth(folder, "build")
        yield _synth(folder, "build").within("the default build, repeated", 45)
        fresh = Path(folder, "cache")
        yield _synth(folder, "build", cache=fresh).within("the same, with only YoWASP's cache warm", 45)
        run = ["simulate", "--engine", "rtl", "--taps", "1024", *_record(folder, 10)]
        yield _synth(folder, *run).within("1024-tap nlms in RTL, 10 s at 16 kHz", 60)


def hour() -> Iterator[Result]:
    with tempfile.TemporaryDirectory() as folder:
        _, short, long = (
            _synth(folder, "simulate", "--taps", "256", *_record(folder, seconds))
            for seconds in (1, 360, 3600)
        )
    memory, ratio = long.megabytes, long.seconds / short.seconds
    yield Result("an hour at 16 kHz, 256 taps: memory", f"{memory:.0f} MB", "1000 MB", memory < 1000)
    times = f"{long.seconds:.1f} s and {short.seconds:.1f} s: {ratio:.1f}x"
    in_cpu = f"({long.cpu_seconds:.1f} and {short.cpu_seconds:.1f} s of CPU)"
    yield Result("that hour against six minutes", f"{times} {in_cpu}", "12x at most", ratio <= 12)


def main() -> int:
    parts = {part.__name__: part for part in (models, shapes, rtl, commands, hour)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(parts))
    names = parser.parse_args().parts or list(parts)
    if unknown := set(names) - parts.keys():
        parser.error(f"unknown part {unknown.pop()!r}")
    missed = 0
    for name in names:
        results = list(parts[name]())
        rows = [(*result[:3], "met" if result.met else "MISSED") for result in results]
        print(tabulate(rows, (name, "measured", "goal", ""), "github"), end="\n\n", flush=True)
        missed += sum(not result.met for result in results)
    return int(missed > 0)


if __name__ == "__main__":
    sys.exit(main())
