"""SPEC.toml: reading it, writing it, and laying typed options over it."""

import os
import tomllib
from collections.abc import Collection
from pathlib import Path
from typing import Any

import tomli_w

from golden.catalogue import CATALOGUE
from golden.spec import RequestError, Spec
from synth.cli.options import AUTO, FILTER_NAMES, OPTIONS, suggestion
from synth.support.progress import note

FORMAT = 1
MAX_BYTES = 1 << 20

_PATHS = ("x", "d", "out")
_WIDTHS = {"weight_width", "coefficient_width"}
_PIPELINE = ("delay", "lookahead")

_RETUNING = {"algorithm", "taps", "threshold", "forgetting", "gain", "order", "updates", "stride", *_PIPELINE}
"""A change to one of these can make a chosen step unstable."""

_DISPLACES = {
    "x": ("scenario", "samples", "seed", "input_rms", "runs"),
    "d": ("scenario", "samples", "seed", "runs"),
    "scenario": ("x", "d", "scale", "input_rms"),
    "input_rms": ("x", "d", "scale", "scenario"),
    "lanes": ("sample_rate",),
    "sample_rate": ("lanes",),
    "delay": ("lookahead",),
    "lookahead": ("delay",),
    "board": ("target",),
    "target": ("board",),
}
"""The stored options that a typed one is an alternative to."""


def dumps(spec: Spec, *, chosen: Collection[str] = (), folder: Path | None = None, **others: Any) -> str:
    """Return a complete SPEC.toml. ``others`` are further options; those that are None are left out.

    ``chosen`` names the values that the user did not set. Relative paths are rewritten to start from
    ``folder``, where the file will lie.
    """
    values = spec.options() | {name: others[name] for name in OPTIONS if others.get(name) is not None}
    for name in values.keys() & _PATHS:
        values[name] = str(values[name])
        if folder is not None and not os.path.isabs(values[name]):
            values[name] = Path(os.path.relpath(os.path.realpath(values[name]), folder.resolve())).as_posix()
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
            if command == "report" and option.sweeps:
                value = [option.read(each) for each in (value if value and type(value) is list else [value])]
            else:
                value = option.read(value)
        except RequestError as error:
            raise RequestError(f"{path}, key {key}: {error}") from None
        if command in option.commands:
            stored[name] = str(path.parent / os.path.expanduser(value)) if name in _PATHS else value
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

    outdated = chosen if changed & _RETUNING else chosen & _WIDTHS if changed & set(FILTER_NAMES) else set()
    for name in outdated & kept.keys():
        if name in _PIPELINE:
            kept[name] = AUTO
        else:
            del kept[name]
    if "algorithm" in changed and isinstance(typed["algorithm"], str):
        _drop_inapplicable(kept, typed["algorithm"])
    if "taps" in changed and "lanes" in kept and isinstance(typed["taps"], int):
        kept["lanes"] = min(kept["lanes"], typed["taps"])
    return kept | typed, (chosen & kept.keys()) - outdated - typed.keys()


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
