"""Putting a command's files into the user's folder: all of them or none, and losing nothing."""

import dataclasses
import itertools
import json
import math
import os
import shutil
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Any

from golden.spec import RequestError
from synth.support import cache
from synth.support.progress import note

MANIFEST = ".adaptive-fir.json"
"""Lists each file that this package wrote into a folder, with its command and checksum."""

_STAGING = ".adaptive-fir.staging"

Content = str | bytes | Path
Manifest = dict[str, dict[str, str]]


def json_text(document: Any) -> str:
    """Return strict JSON, in which a number that is not finite is null.

    A dataclass becomes an object. Its optional fields, which default to None, are left out while they are.
    """

    def finite(text: str) -> float | None:
        return float(text) if math.isfinite(float(text)) else None

    lenient = json.dumps(document, default=_plain)
    return json.dumps(json.loads(lenient, parse_constant=finite), indent=2) + "\n"


def _plain(value: Any) -> Any:
    if not dataclasses.is_dataclass(value):
        return value.tolist()
    fields = ((field, getattr(value, field.name)) for field in dataclasses.fields(value))
    return {field.name: held for field, held in fields if held is not None or field.default is not None}


def is_input(path: Path, inputs: Iterable[Path]) -> bool:
    return path.exists() and any(Path(source).exists() and path.samefile(source) for source in inputs)


def check_destination(out: Path, names: Iterable[str] = (), *, inputs: Collection[Path] = ()) -> None:
    """Refuse unless these files can go into ``out``. Slow commands ask before they start."""
    nearest = next(path for path in (out, *out.absolute().parents) if path.exists())
    if not nearest.is_dir():
        raise RequestError(f"--out {out} must be a folder, but {nearest} is a file")
    if not os.access(nearest, os.W_OK):
        raise RequestError(f"--out {out}: no permission to write in {nearest}")
    written = _read_manifest(out)
    for name in names:
        path = out / name
        if is_input(path, inputs):
            raise RequestError(f"{path} is an input and would be overwritten; choose another --out")
        if path.is_dir() or (os.path.lexists(path) and name not in written):
            raise RequestError(
                f"{path} was not written by this tool and would be overwritten; "
                "move it or choose another --out"
            )


def publish(
    out: Path, files: Mapping[str, Content], *, inputs: Collection[Path] = (), command: str = ""
) -> None:
    """Write ``files`` under ``out``, or on any failure leave ``out`` as it was. A Path is copied.

    With ``command``, files that an earlier run of that command wrote and this one does not are removed.
    Inputs and other people's files are never touched. One of ours that was edited is kept as a backup.
    """
    check_destination(out)
    with cache.lock("output", [str(out.resolve())]):
        staging = out / _STAGING
        shutil.rmtree(staging, ignore_errors=True)
        try:
            fresh = {
                name: {"command": command, "sha256": _stage(staging / "new" / name, content)}
                for name, content in files.items()
            }
            changed = [name for name in fresh if not _holds(out / name, fresh[name])]
            check_destination(out, changed, inputs=inputs)
            _swap(out, fresh, inputs, command)
        except OSError as error:
            raise OSError(f"cannot write to {out}, which is left as it was: {error}") from error
        finally:
            shutil.rmtree(staging, ignore_errors=True)


def _swap(out: Path, fresh: Manifest, inputs: Collection[Path], command: str) -> None:
    new, old = out / _STAGING / "new", out / _STAGING / "old"
    earlier = _read_manifest(out)
    stale = [name for name, entry in earlier.items() if command and entry["command"] == command]
    # Reports leave first and arrive last, so even a kill between two renames cannot leave a report
    # beside files that it does not describe.
    names = sorted({*fresh, *stale}, key=lambda name: (name.endswith((".json", ".md")), name))
    names = [name for name in names if not is_input(out / name, inputs)]
    leaving = [name for name in reversed(names) if (out / name).is_file()]
    backups = {
        name: _backup_path(out / name)
        for name in leaving
        if not _holds(out / name, earlier.get(name) or fresh[name])
    }
    kept = {name: entry for name, entry in earlier.items() if name not in names}
    arriving = {name: fresh[name] for name in names if name in fresh}
    _stage(new / MANIFEST, json.dumps(kept | arriving, indent=2, sort_keys=True) + "\n")

    moves = [(out / name, backups.get(name, old / name)) for name in leaving]
    moves += [(out / MANIFEST, old / MANIFEST)] if (out / MANIFEST).exists() else []
    moves += [(new / name, out / name) for name in (MANIFEST, *arriving)]
    _move_all(moves)
    if removed := [name for name in sorted(leaving) if name not in fresh and name not in backups]:
        note(f"Removed what the previous {command} left in {out}: {', '.join(removed)}")
    for name, backup in backups.items():
        note(f"{out / name} had been edited; that version is now {backup.name}")


def _move_all(moves: list[tuple[Path, Path]]) -> None:
    begun = []
    try:
        for source, destination in moves:
            destination.parent.mkdir(parents=True, exist_ok=True)
            begun.append((source, destination))
            source.replace(destination)
    except BaseException:
        for source, destination in reversed(begun):
            if not os.path.lexists(source):
                destination.replace(source)
        raise


def _stage(path: Path, content: Content) -> str:
    """Write a file through to the disk, so that a full one is noticed now. Return its checksum."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        if isinstance(content, Path):
            with content.open("rb") as source:
                shutil.copyfileobj(source, file)
        else:
            file.write(content.encode(errors="replace") if isinstance(content, str) else content)
        file.flush()
        os.fsync(file.fileno())
    return cache.checksum(path)


def _holds(path: Path, entry: dict[str, str]) -> bool:
    return path.is_file() and cache.checksum(path) == entry["sha256"]


def _backup_path(path: Path) -> Path:
    candidates = (path.with_name(f"{path.name}.~{number}~") for number in itertools.count(1))
    return next(candidate for candidate in candidates if not os.path.lexists(candidate))


def _read_manifest(out: Path) -> Manifest:
    """Return what we wrote inside ``out``. Without a readable manifest, nothing there counts as ours."""
    try:
        return {
            name: {"command": entry["command"], "sha256": entry["sha256"]}
            for name, entry in json.loads((out / MANIFEST).read_bytes()).items()
            if (out / name).parent.resolve().is_relative_to(out.resolve())
        }
    except FileNotFoundError, ValueError, KeyError, TypeError, AttributeError:
        return {}
