"""Every option, in one table behind both the command line and SPEC.toml."""

import contextlib
import math
import re
from dataclasses import dataclass
from typing import Any

from golden.catalogue import CATALOGUE
from golden.spec import RequestError, flag
from synth.flow.targets import TARGETS
from synth.recordings.options import DECIMAL_MARKS, DELIMITERS, MAX_SAMPLES, RADIXES, RAW_TYPES
from synth.request.options import AUTO, DEFAULT_NAME, DEFAULT_TARGET

COMMANDS = {
    "build": "generate a core, co-simulate it, export it, and place and route it",
    "simulate": "run a filter on recordings or on a built-in scenario",
    "predict": "what a filter will achieve, from closed forms",
    "design": "choose the cheapest filter for your recordings, goal and chip",
    "report": "compare algorithms and sizes; with no options, regenerate reports/",
}


@dataclass(frozen=True)
class Option:
    """``limits`` and ``choices`` are checked here; those of a filter option are checked by the Spec."""

    name: str
    kind: type
    metavar: str
    help: str
    commands: tuple[str, ...] = tuple(COMMANDS)
    limits: tuple[float, float] | None = None
    choices: tuple[str, ...] = ()
    auto: bool = False
    sweeps: bool = False
    """Whether ``report`` takes a list of values."""
    repeats: bool = False
    """Whether it may be given several times. Its value is then a list."""

    def read(self, value: Any) -> Any:
        """Return one value, typed or stored, as this option's own type, or refuse it."""
        if isinstance(value, str) and (self.choices or self.auto):
            value = value.strip().lower()
        if isinstance(value, str) and self.kind in (int, float):
            with contextlib.suppress(ValueError, ArithmeticError):
                value = _number(value) if self.kind is float else int(value)
        if self.auto and value == AUTO:
            return value
        if self.kind is float and type(value) is int and abs(value) < 1e300:
            value = float(value)
        low, high = self.limits or (-math.inf, math.inf)
        valid = type(value) is self.kind and value != "" and (not self.choices or value in self.choices)
        if not valid or (self.kind in (int, float) and not (low <= value <= high and abs(value) != math.inf)):
            raise RequestError(f"{flag(self.name)} must be {self._expected()}, not {value!r}")
        return value

    def _expected(self) -> str:
        if self.choices:
            return f"one of {', '.join(self.choices)}"
        noun = {int: "a whole number", float: "a number", bool: "true or false", str: "some text"}[self.kind]
        span = " from {:.10g} to {:.10g}".format(*self.limits) if self.limits else ""
        return noun + span + (" or auto" if self.auto else "")


def _number(text: str) -> float:
    """Read a number as engineers write a step: 0.0078125, 1/128 or 2^-7."""
    if power := re.fullmatch(r"2(?:\^|\*\*)([-+]?\d+)", text):
        return 2.0 ** int(power[1])
    numerator, slash, denominator = text.partition("/")
    return float(numerator) / float(denominator) if slash else float(text)


_RUNNING = ("build", "simulate", "design")
_READING = (*_RUNNING, "predict")
_WRITING = (*_RUNNING, "report")

# fmt: off
FILTER = (
    Option("algorithm", str, "NAME", "default nlms", choices=tuple(CATALOGUE), sweeps=True),
    Option("taps", int, "N", "length of the filter; default 32", limits=(1, 16384), sweeps=True),
    Option("data_width", int, "BITS", "bits of a sample; default 16", sweeps=True),
    Option("weight_width", int, "BITS", "bits of a stored weight", sweeps=True),
    Option("coefficient_width", int, "BITS", "bits of the part of a weight that filters", sweeps=True),
    Option("weight_range", int, "R", "weights span -R to R; a power of two; default 4"),
    Option("step", float, "MU", "step size, as in w += step e x; also as 1/128 or 2^-7"),
    Option("variable_step", bool, "", "the core sets its own step, and survives double talk"),
    Option("step_window", int, "N", "samples in the variable step's 32 ms window; follows the sample rate"),
    Option("threshold", float, "T", "clipping level, in full-scale units"),
    Option("forgetting", float, "LAMBDA", "forgetting factor of rls and crls"),
    Option("gain", float, "GAMMA", "gain of crls"),
    Option("order", int, "M", "past input vectors of apde, ap and pap"),
    Option("regularization", float, "DELTA", "added to a normalised divisor; 1 / P(0) for rls and crls"),
    Option("p_limit", float, "P", "the size at which P stops growing, in rls and crls"),
    Option("updates", int, "M", "taps that mmax updates each sample"),
    Option("stride", int, "S", "sequential and periodic update a tap once in this many samples"),
    Option("delay", int, "N|auto", "adaptation delay in samples; auto allows one sample a clock", auto=True),
    Option("lookahead", int, "N|auto", "samples of pipeline hidden by correcting the error", auto=True),
    Option("leakage", float, "SHARE", "decay of the weights each sample"),
    Option("dc_block", bool, "", "high-pass both inputs"),
    Option("x_delay", int, "N", "bulk delay on x, in samples"),
    Option("d_delay", int, "N", "bulk delay on d, for a d that comes before its cause"),
    Option("complex", bool, "", "I/Q data; complex files imply it"),
    Option("references", int, "R", "reference signals, each with --taps weights; repeating --x implies it",
           limits=(1, 8)),
    Option("block", int, "P", "samples in a beat, all filtered with the same weights; default 1"),
    Option("constellation", str, "NAME", "make an equaliser, which adapts on its own decisions",
           choices=("pam2", "pam4", "qpsk", "16qam", "64qam")),
    Option("level", float, "A", "the constellation's outermost point on each axis; default 0.5"),
    Option("decimation", int, "K", "samples of x for each of d; default 1", limits=(1, 4)),
    Option("initial_tap", int, "N", "the weight that is 1 after reset, for a blind start"),
)
GROUPS = {
    "filter (what is left out gets a safe value, which is printed)": FILTER,
    "signals": (
        Option("x", str, "FILE", "the reference: audio, a table, NPY, NPZ, MAT, SigMF or raw samples; FILE:2 "
               "or FILE:name picks a column, FILE:1+2 an I/Q pair; repeat it for several references",
               _READING, repeats=True),
        Option("d", str, "FILE", "the desired signal, likewise", _READING),
        Option("scale", float, "VALUE", "full scale in tables and arrays", _READING, (1e-100, 1e100)),
        Option("scenario", str, "NAME", "built-in signals in place of files: white (the default), ar, arma, "
               "sparse, drift, call, multipath or fixed-multipath"),
        Option("samples", int, "N", "length of the scenario", _RUNNING, (1, 10_000_000)),
        Option("seed", int, "N", "seed of the scenario; default 0", _RUNNING, (0, 2**32 - 1)),
        Option("train", int, "N", "an equaliser's first N symbols are known to it", _RUNNING,
               (0, MAX_SAMPLES)),
        Option("blind", int, "N", "an equaliser adapts its first N symbols to a constant modulus", _RUNNING,
               (0, MAX_SAMPLES)),
        Option("input_rms", float, "RMS", "level of a white input", ("predict",), (1e-12, 1e6)),
        Option("noise_rms", float, "RMS", "level of the noise in d", ("predict",), (0, 1e6)),
        Option("drift_rms", float, "RMS", "random walk of the plant, per tap and sample", ("predict",),
               (0, 1e6)),
    ),
    "files (needed only where a file is ambiguous)": (
        Option("delimiter", str, "NAME", "what separates the cells of a table", _READING,
               choices=tuple(DELIMITERS)),
        Option("decimal", str, "NAME", "the decimal mark of a table", _READING, choices=tuple(DECIMAL_MARKS)),
        Option("header_lines", int, "N", "lines of a table above its first sample", _READING, (0, 100_000)),
        Option("radix", str, "NAME", "the base of the codes in a table or dump", _READING,
               choices=tuple(RADIXES)),
        Option("code_width", int, "BITS", "read whole numbers as two's complement codes of this width",
               _READING, (2, 53)),
        Option("raw", str, "TYPE", "the sample type of a file with no header", _READING,
               choices=tuple(RAW_TYPES)),
        Option("raw_channels", int, "N", "channels interleaved in a raw file", _READING, (1, 1024)),
    ),
    "goal": (
        Option("erle", float, "DB", "the cancellation to reach", ("design",), (0, 200)),
        Option("evm", float, "DB", "an equaliser's error vector magnitude, such as -20", ("design",),
               (-200, 0)),
        Option("conditions", str, "KIND", "what the core must survive; default call for audio files, and "
               "recorded for others", ("design",), choices=("call", "recorded")),
        Option("tail", float, "MS", "cover every lag from 0 to this many milliseconds", ("design",),
               (1e-9, 1e9)),
        Option("convergence_time", float, "SECONDS", "the time in which to reach it", ("design",),
               (1e-9, 1e9)),
    ),
    "hardware": (
        Option("lanes", int, "K", "taps handled in one clock; default 1", _WRITING, (1, 16384), sweeps=True),
        Option("channels", int, "N", "independent filters that share one datapath; default 1", _WRITING,
               (1, 1024)),
        Option("sample_rate", float, "HZ", "of each channel: use the fewest lanes that keep up; an audio "
               "file supplies it", _RUNNING, (1e-3, 1e10)),
        Option("clock", float, "MHZ", "your clock; it sets the lanes, the constraints and the goal of place "
               "and route", _RUNNING, (1e-3, 2000)),
        Option("target", str, "CHIP", f"default {DEFAULT_TARGET}", _WRITING, choices=tuple(TARGETS),
               sweeps=True),
        Option("name", str, "NAME", f"the module's name and the files' stem; default {DEFAULT_NAME}",
               ("build", "design")),
        Option("control", str, "PORT", "add a register port", _RUNNING, choices=("axi-lite", "none")),
        Option("tlast", bool, "", "carry s_axis_tlast to m_axis_tlast, for a DMA", _RUNNING),
        Option("board", str, "BOARD", "also make a self-test bitstream: icebreaker, ulx3s-85f, ...",
               ("build",)),
        Option("place_seed", int, "N", "seed of the placer; default 1", ("build",), (1, 2**31 - 1)),
    ),
    "run": (
        Option("engine", str, "ENGINE", "default fixed", ("simulate",), choices=("float", "fixed", "rtl")),
        Option("runs", int, "N", "average this many seeded runs of the scenario", ("simulate",), (1, 10_000)),
        Option("json", bool, "", "print JSON, for scripts", ("predict",)),
        Option("jobs", int, "N", "local processes; default one a core", ("report",), (1, 1024)),
        Option("scheduler", str, "ADDRESS", "run the points on this Dask cluster", ("report",)),
        Option("timeout", float, "SECONDS", "limit on placing and routing one core", ("build", "report"),
               (1e-3, 1e6)),
        Option("out", str, "DIR", "where to write; default build/NAME, simulation, design or reports",
               _WRITING),
    ),
}
# fmt: on

OPTIONS = {option.name: option for group in GROUPS.values() for option in group}
