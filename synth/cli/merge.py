"""From a command line and its SPEC.toml to one record of options."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any

from golden.scenarios import DEFAULT_SCENARIO, SCENARIOS
from golden.spec import RequestError, flag
from synth.cli import specfile
from synth.cli.parser import CommandLine, parse
from synth.recordings.selection import split_source
from synth.recordings.signals import files_of, has_own_scale
from synth.request.loading import has_own_input, scenario_name
from synth.request.options import FILE_NAMES, Options, RunOptions

_EQUALISER_SCENARIO = "multipath"
_SCENARIO_NAMES = ("scenario", "samples", "seed", "runs", "input_rms")


def read_command_line(arguments: Sequence[str]) -> Options:
    """Return the options of a command line, such as ``["build", "spec.toml", "--lanes", "4"]``."""
    return merge(parse(arguments))


def merge(line: CommandLine) -> Options:
    """Lay the typed options over the stored ones, and refuse those that contradict each other."""
    values: dict[str, Any] = dict(line.typed)
    if len(values.get("x", ())) > 1:
        values.setdefault("references", len(values["x"]))
    stored_choices: set[str] = set()
    if line.spec_path:
        stored, stored_choices = specfile.load(line.spec_path, line.command)
        values, stored_choices = specfile.override(stored, stored_choices, values)
        _check_stored_recordings(line, values)
    given = frozenset(values)
    if "constellation" in values and "x" not in values:
        values.setdefault("scenario", _EQUALISER_SCENARIO)
    if "board" in values:
        values["target"] = _board_target(values["board"], values.get("target"))
    options = _sweep(values) if line.command == "report" else Options.of(values, line.command)
    files = [path for source in options.signals.sources for path in files_of(source)]
    options = dataclasses.replace(
        options,
        inputs=(*files, line.spec_path) if line.spec_path else tuple(files),
        given=given,
        typed=frozenset(line.typed),
        stored_choices=frozenset(stored_choices),
    )
    options = _without_stale_scale(options)
    _check_signals(options)
    _check_training(options)
    return options


def _sweep(values: Mapping[str, Any]) -> Options:
    single = Options.of({name: value for name, value in values.items() if type(value) is not list}, "report")
    running = {option.name for option in dataclasses.fields(RunOptions)}
    return dataclasses.replace(single, sweep={name: values[name] for name in values if name not in running})


def _check_stored_recordings(line: CommandLine, values: Mapping[str, Any]) -> None:
    stored = Options.of({role: values.get(role) for role in "xd" if role not in line.typed})
    for source in stored.signals.sources:
        if not split_source(source)[0].exists():
            raise RequestError(
                f"{line.spec_path} names the recording {source}, which does not exist; give --x and --d, "
                f"or --scenario {DEFAULT_SCENARIO} to run the same filter without recordings"
            )


def _without_stale_scale(options: Options) -> Options:
    """A stored scale belongs to the stored tables, and not to audio files that are typed in their place."""
    signals = options.signals
    if signals.scale is None or "scale" in options.typed or "x" not in options.typed:
        return options
    if not all(has_own_scale(source, options.reading) for source in signals.sources):
        return options
    return dataclasses.replace(options, signals=dataclasses.replace(signals, scale=None))


def _board_target(board: str, target: str | None) -> str:
    from synth.board import BOARDS  # It loads Amaranth.

    if board not in BOARDS:
        raise RequestError(f"unknown board {board!r}; choose from {', '.join(BOARDS)}")
    carried = BOARDS[board].target
    if target not in (None, carried):
        raise RequestError(f"--board {board} carries {carried}, not --target {target}")
    return carried


def _check_training(options: Options) -> None:
    if options.filter.constellation is None and (idle := sorted({"train", "blind"} & options.typed)):
        raise RequestError(f"{flag(idle[0])} is for an equaliser: give --constellation")


def _check_signals(options: Options) -> None:
    signals = options.signals
    needs_d = options.command != "predict" and not (signals.blind and not signals.train)
    if (signals.d and not signals.x) or (signals.x and needs_d and not signals.d):
        raise RequestError("--x and --d go together: give both files, or neither to run a scenario")
    if signals.x:
        for name in _SCENARIO_NAMES:
            if name in options.given:
                raise RequestError(f"{flag(name)} is for built-in signals, and cannot be given with --x")
    elif idle := [name for name in FILE_NAMES if name in options.given]:
        raise RequestError(f"{flag(idle[0])} is for the files of --x and --d")
    elif scenario_name(signals) not in SCENARIOS:
        raise RequestError(f"unknown scenario {signals.scenario!r}; choose from {', '.join(SCENARIOS)}")
    elif signals.input_rms is not None and has_own_input(signals):
        raise RequestError(f"--input-rms is for white input, not --scenario {signals.scenario}")
