"""SPEC.toml: reading it, writing it, and laying typed options over it."""

import dataclasses
import os
import tomllib
from collections.abc import Collection
from pathlib import Path
from typing import Any

import tomli_w

from golden.catalogue import CATALOGUE
from golden.spec import RequestError, Spec
from synth.cli.options import OPTIONS, Option
from synth.cli.parser import suggestion
from synth.recordings.signals import Recording
from synth.request.loading import scenario_name
from synth.request.options import AUTO, FILE_NAMES, FILTER_NAMES, PIPELINE_NAMES, WIDTH_NAMES, Options
from synth.request.tuning import chosen_names, settled_options
from synth.support.progress import note

FORMAT = 1
MAX_BYTES = 1 << 20

_PATHS = ("x", "d", "out")
_WIDTHS = set(WIDTH_NAMES)

_RETUNING = {
    *("algorithm", "taps", "threshold", "forgetting", "gain", "order", "updates", "stride", "variable_step"),
    *("complex", "references", "block", "constellation", "level", "decimation", *PIPELINE_NAMES),
}
"""A change to one of these can make a chosen step unstable."""

_DISPLACES = {
    "x": ("scenario", "samples", "seed", "input_rms", "runs"),
    "d": ("scenario", "samples", "seed", "runs"),
    "scenario": ("x", "d", "input_rms", *FILE_NAMES),
    "input_rms": ("x", "d", "scenario", *FILE_NAMES),
    "lanes": ("sample_rate",),
    "sample_rate": ("lanes",),
    "train": ("blind",),
    "blind": ("train",),
    "delay": ("lookahead",),
    "lookahead": ("delay",),
    "board": ("target",),
    "target": ("board",),
}
"""The stored options that a typed one is an alternative to."""


def spec_text(options: Options, spec: Spec, recording: Recording, lanes: int) -> str:
    """Return the SPEC.toml that repeats this build from inside ``options.out``."""
    signals, hardware = options.signals, options.hardware
    values = {**vars(signals), **dataclasses.asdict(options.reading), **vars(hardware)}
    repeated = {name: value for name, value in values.items() if name in options.given}
    if "control" in repeated:
        repeated["control"] = "axi-lite" if hardware.control else "none"
    if recording.scale != 1:
        repeated["scale"] = recording.scale
    settled = {"lanes": lanes, "target": hardware.target.name, "name": hardware.name}
    others = repeated | settled | {"scenario": scenario_name(signals)}
    return dumps(spec, chosen=chosen_names(options, spec), folder=options.out, **others)


def dumps(spec: Spec, *, chosen: Collection[str] = (), folder: Path | None = None, **others: Any) -> str:
    """Return a complete SPEC.toml. ``others`` are further options; those that are None are left out.

    ``chosen`` names the values that the user did not set. Relative paths are rewritten to start from
    ``folder``, where the file will lie.
    """
    values = settled_options(spec) | {name: others[name] for name in OPTIONS if others.get(name) is not None}
    for name in values.keys() & _PATHS:
        paths = [_seen_from(folder, str(path)) for path in _as_list(values[name])]
        values[name] = paths[0] if len(paths) == 1 else paths
    text = "# The filter is given in full, so its bits are the same on any target and with any lanes.\n"
    text += tomli_w.dumps({"format": FORMAT, **values})
    if defaults := [f"{name} = {value!r}" for name, value in values.items() if name in chosen]:
        text += "# Chosen again when a typed option changes what they follow from, unless edited above.\n"
        text += f"chosen = {{ {', '.join(defaults)} }}\n"
    return text


def load(path: Path, command: str) -> tuple[dict[str, Any], set[str]]:
    """Return the stored options that ``command`` takes, and which of them the user did not set.

    One file serves every command, so the keys of the others are checked and then left out.
    """
    document = _read(path)
    if not document:
        raise RequestError(f"{path} holds no options; leave it out to use the defaults")
    version = document.pop("format", FORMAT)
    if type(version) is not int or version != FORMAT:
        raise RequestError(f"{path} has format = {version!r}; this release reads format = {FORMAT}")
    defaults = document.pop("chosen", {})
    if not isinstance(defaults, dict) or defaults.keys() - set(FILTER_NAMES):
        raise RequestError(f"{path}: chosen must be a table of filter options; it can be deleted")
    stored: dict[str, Any] = {}
    for key, value in document.items():
        name = key.replace("-", "_")
        if name not in OPTIONS:
            hint = "; options go at the top, outside any [table]" if isinstance(value, dict) else ""
            raise RequestError(f"{path}: unknown key {key!r}{hint or suggestion(name, list(OPTIONS))}")
        if name != key and name in document:
            raise RequestError(f"{path}: {key} and {name} are the same option")
        option = OPTIONS[name]
        try:
            value = _stored_value(option, value, command, path.parent)
        except RequestError as error:
            raise RequestError(f"{path}, key {key}: {error}") from None
        if command in option.commands:
            stored[name] = value
    chosen = {name for name, value in defaults.items() if stored.get(name) in (value, [value])}
    if (defaults.keys() - _WIDTHS - chosen) & stored.keys():
        # The tuning was edited, so the widths that followed from it are chosen again.
        stored = {name: value for name, value in stored.items() if name not in chosen & _WIDTHS}
    return stored, chosen & stored.keys()


def override(
    stored: dict[str, Any], chosen: set[str], typed: dict[str, Any]
) -> tuple[dict[str, Any], set[str]]:
    """Lay typed options over stored ones. Return the options, and which still hold a chosen value."""
    changed = {name for name, value in typed.items() if stored.get(name) != value}
    displaced = {other for name in changed if typed[name] for other in _DISPLACES.get(name, ())}
    kept = {name: value for name, value in stored.items() if name not in displaced}

    if changed & {"clock", "channels"} and "sample_rate" in kept:
        kept.pop("lanes", None)

    outdated = chosen & _following_from(changed)
    for name in outdated & kept.keys():
        if name in PIPELINE_NAMES:
            kept[name] = AUTO
        else:
            del kept[name]
    if "algorithm" in changed and isinstance(typed["algorithm"], str):
        _drop_inapplicable(kept, typed["algorithm"])
    if "taps" in changed and "lanes" in kept and isinstance(typed["taps"], int):
        kept["lanes"] = min(kept["lanes"], typed["taps"] * (kept | typed).get("references", 1))
    return kept | typed, (chosen & kept.keys()) - outdated - typed.keys()


def _following_from(changed: set[str]) -> set[str]:
    """Return the filter options whose chosen values are out of date after a change to these."""
    if changed & _RETUNING:
        return set(FILTER_NAMES)
    widths = _WIDTHS if changed & set(FILTER_NAMES) else set()
    return widths | {"step_window"} if "sample_rate" in changed else widths


def _stored_value(option: Option, value: Any, command: str, folder: Path) -> Any:
    def one(item: Any) -> Any:
        item = option.read(item)
        return str(folder / os.path.expanduser(item)) if option.name in _PATHS else item

    takes_list = option.repeats or (command == "report" and option.sweeps)
    return [one(item) for item in _as_list(value)] if takes_list else one(value)


def _as_list(value: Any) -> list[Any]:
    return list(value) if value and isinstance(value, list | tuple) else [value]


def _seen_from(folder: Path | None, path: str) -> str:
    if folder is None or os.path.isabs(path):
        return path
    try:
        return Path(os.path.relpath(os.path.realpath(path), folder.resolve())).as_posix()
    except ValueError:  # On Windows, no relative path leads to another drive.
        return os.path.realpath(path)


def _drop_inapplicable(stored: dict[str, Any], algorithm: str) -> None:
    particular = {name for row in CATALOGUE.values() for name in (*row.tuning, *row.extras)}
    for name in sorted(particular & stored.keys()):
        if not CATALOGUE[algorithm].takes(name) and (value := stored.pop(name)):
            note(f"The stored {name} = {value} is left out: it does not apply to {algorithm}")


def _read(path: Path) -> dict[str, Any]:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise RequestError(f"{path} is over {MAX_BYTES >> 20} MB, too large for a SPEC.toml")
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise RequestError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise RequestError(
            f"{path} is not UTF-8 text, as a SPEC.toml must be; recordings follow --x and --d"
        ) from None
    except tomllib.TOMLDecodeError as error:
        raise RequestError(f"{path} is not valid TOML: {error}") from None
