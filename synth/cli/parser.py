"""The command line: its grammar, its help, and the first check of what was typed."""

import argparse
import difflib
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn

from golden.spec import RequestError, flag
from synth.cli.options import COMMANDS, GROUPS, OPTIONS, Option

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
class CommandLine:
    command: str
    spec_path: Path | None
    typed: Mapping[str, Any]
    """The value of each option that was typed, by its name."""


def parse(arguments: Sequence[str]) -> CommandLine:
    namespace, strays = _parser().parse_known_args(arguments)
    words = vars(namespace)
    command, spec_path = words.pop("command"), words.pop("spec", None)
    if strays:
        raise RequestError(_unknown_option(strays[0].split("=")[0], command))
    typed = {name: _value(OPTIONS[name], given, command) for name, given in words.items()}
    return CommandLine(command, None if spec_path is None else Path(spec_path), typed)


def suggestion(word: str, known: Sequence[str]) -> str:
    return "".join(f"; did you mean {match}?" for match in difflib.get_close_matches(word, known, 1, 0.7))


def _value(option: Option, words: list[Any], command: str) -> Any:
    """Return an option's value from the word that followed each mention of it."""
    if command == "report" and option.sweeps:
        return [option.read(word) for word in " ".join(words).replace(",", " ").split() or [""]]
    if option.repeats:
        return [option.read(word) for word in words]
    if len(words) > 1:
        raise RequestError(f"{flag(option.name)} is given {len(words)} times; give it once")
    return option.read(words[0])


def _unknown_option(word: str, command: str) -> str:
    if not word.startswith("-"):
        return f"unexpected argument {word!r}: only SPEC.toml stands alone; recordings follow --x and --d"
    for option in OPTIONS.values():
        if flag(option.name) == word:
            return f"{word} does not apply to {command}; it is for {', '.join(option.commands)}"
    return f"unknown option {word}{suggestion(word, [flag(name) for name in OPTIONS])}"


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise RequestError(f"{message}; see `{self.prog} --help`")


class _AppendSwitch(argparse.BooleanOptionalAction):
    """Keeps every ``--flag`` and ``--no-flag``, as ``append`` does for the other options."""

    def __call__(self, parser: Any, namespace: Any, values: Any, option_string: str | None = None) -> None:
        earlier = getattr(namespace, self.dest, [])
        setattr(namespace, self.dest, [*earlier, option_string == flag(self.dest)])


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
        fate = "swept" if command == "report" else "searched"
        text = re.sub(r"default \w+", f"left out, it is {fate}", text)
    if option.kind is bool:
        group.add_argument(flag(option.name), action=_AppendSwitch, help=text)
    elif command == "report" and option.sweeps:
        plural = [flag(option.name) + "s"] if option.choices else []
        flags = [flag(option.name), *plural]
        group.add_argument(*flags, nargs="+", action="extend", metavar=option.metavar, help=text)
    else:
        group.add_argument(flag(option.name), action="append", metavar=option.metavar, help=text)
