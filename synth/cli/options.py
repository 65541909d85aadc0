"""Every option, in one table behind both the command line and SPEC.toml."""

import argparse
import contextlib
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NoReturn

from golden.catalogue import CATALOGUE
from golden.spec import RequestError, flag
from synth.flow.targets import TARGETS

AUTO = "auto"
DEFAULT_NAME = "adaptive_fir"
DEFAULT_TARGET = "ecp5-85k"
MAX_SAMPLES = 1 << 28

COMMANDS = {
    "build": "generate a core, co-simulate it, export it, and place and route it",
    "simulate": "run a filter on recordings or on a built-in scenario",
    "predict": "what a filter will achieve, from closed forms",
    "design": "choose the cheapest filter for your recordings, goal and chip",
    "report": "compare algorithms and sizes; with no options, regenerate reports/",
}

_EXAMPLES = {
    "build": "--algorithm nlms --taps 256 --x far.wav --d mic.wav --target ice40-up5k",
    "simulate": "--taps 256 --x far.wav --d mic.wav",
    "predict": "--algorithm lms --taps 64 --step 2^-7 --noise-rms 0.001",
    "design": "--x far.wav --d mic.wav --erle 30 --target ice40-up5k",
    "report": "--algorithm lms clms --taps 32 128",
}
_OWN_DEFAULTS = {"design": ("algorithm", "taps", "lanes"), "report": ("algorithm",)}
"""Left out, these are searched or swept."""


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
    Option("step", float, "MU", "step size, as in w += step e x; also as 1/128 or 2^-7"),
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
)
GROUPS = {
    "filter (what is left out gets a safe value, which is printed)": FILTER,
    "signals": (
        Option("x", str, "FILE", "the reference: WAV, CSV or NPY; FILE:2 or FILE:name picks a column",
               _READING),
        Option("d", str, "FILE", "the desired signal, likewise", _READING),
        Option("scale", float, "VALUE", "full scale in CSV and NPY data", _READING, (1e-100, 1e100)),
        Option("scenario", str, "NAME", "built-in signals in place of files: white (the default), ar, arma, "
               "sparse or drift"),
        Option("samples", int, "N", "length of the scenario", _RUNNING, (1, 10_000_000)),
        Option("seed", int, "N", "seed of the scenario; default 0", _RUNNING, (0, 2**32 - 1)),
        Option("input_rms", float, "RMS", "level of a white input", ("predict",), (1e-12, 1e6)),
        Option("noise_rms", float, "RMS", "level of the noise in d", ("predict",), (0, 1e6)),
        Option("drift_rms", float, "RMS", "random walk of the plant, per tap and sample", ("predict",),
               (0, 1e6)),
    ),
    "goal": (
        Option("erle", float, "DB", "the cancellation to reach", ("design",), (0, 200)),
        Option("convergence_time", float, "SECONDS", "the time in which to reach it", ("design",),
               (1e-9, 1e9)),
    ),
    "hardware": (
        Option("lanes", int, "K", "taps handled in one clock; default 1", _WRITING, (1, 16384), sweeps=True),
        Option("sample_rate", float, "HZ", "use the fewest lanes that keep up; a WAV file supplies it",
               _RUNNING, (1e-3, 1e10)),
        Option("target", str, "CHIP", f"default {DEFAULT_TARGET}", _WRITING, choices=tuple(TARGETS),
               sweeps=True),
        Option("name", str, "NAME", f"the module's name and the files' stem; default {DEFAULT_NAME}",
               ("build", "design")),
        Option("control", str, "PORT", "add a register port", _RUNNING, choices=("axi-lite", "none")),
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
FILTER_NAMES = tuple(option.name for option in FILTER)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise RequestError(f"{message}; see `{self.prog} --help`")


def parse(arguments: Sequence[str]) -> tuple[str, str | None, dict[str, Any]]:
    """Return the command, the path of its SPEC.toml if there is one, and the options that were typed."""
    namespace, strays = _parser().parse_known_args(arguments)
    typed = vars(namespace)
    command, spec_path = typed.pop("command"), typed.pop("spec", None)
    if strays:
        raise RequestError(unknown_option(strays[0].split("=")[0], command))
    for name, text in typed.items():
        if isinstance(text, list):
            words = " ".join(text).replace(",", " ").split() or [""]
            typed[name] = [OPTIONS[name].read(word) for word in words]
        elif isinstance(text, str):
            typed[name] = OPTIONS[name].read(text)
    return command, spec_path, typed


def unknown_option(word: str, command: str) -> str:
    if not word.startswith("-"):
        return f"unexpected argument {word!r}: only SPEC.toml stands alone; recordings follow --x and --d"
    for option in OPTIONS.values():
        if flag(option.name) == word:
            return f"{word} does not apply to {command}; it is for {', '.join(option.commands)}"
    return f"unknown option {word}{suggestion(word, [flag(name) for name in OPTIONS])}"


def suggestion(word: str, known: Sequence[str]) -> str:
    import difflib

    return "".join(f"; did you mean {match}?" for match in difflib.get_close_matches(word, known, 1, 0.7))


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="python -m synth",
        description="Adaptive FIR filters for FPGAs: from two recordings and a chip to a verified core.",
        epilog="Exit status: 0 done; 1 a check failed or the design does not fit; 2 the request is wrong.",
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for command, summary in COMMANDS.items():
        subparser = commands.add_parser(
            command,
            help=summary,
            description=summary[0].upper() + summary[1:] + ".",
            epilog=f"Example: python -m synth {command} {_EXAMPLES[command]}",
            usage=f"python -m synth {command} [SPEC.toml] [options]",
            argument_default=argparse.SUPPRESS,
            allow_abbrev=False,
        )
        subparser.add_argument(
            "spec", nargs="?", metavar="SPEC.toml", help="stored options; those typed here override them"
        )
        for title, options in GROUPS.items():
            group = subparser.add_argument_group(title)
            for option in options:
                if command in option.commands:
                    _declare(group, option, command)
    return parser


def _declare(group: Any, option: Option, command: str) -> None:
    text = f"{', '.join(option.choices)}; {option.help}" if option.choices else option.help
    if option.name in _OWN_DEFAULTS.get(command, ()):
        text = re.sub(
            r"default \w+", "left out, it is " + ("swept" if command == "report" else "searched"), text
        )
    if option.kind is bool:
        group.add_argument(flag(option.name), action=argparse.BooleanOptionalAction, help=text)
    elif command == "report" and option.sweeps:
        flags = [flag(option.name), *([flag(option.name) + "s"] if option.choices else [])]
        group.add_argument(*flags, nargs="+", action="extend", metavar=option.metavar, help=text)
    else:
        group.add_argument(flag(option.name), metavar=option.metavar, help=text)
