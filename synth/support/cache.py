"""Results of slow tools, kept between runs and shared between processes."""

import hashlib
import json
import os
import shutil
from collections.abc import Callable, Iterable
from pathlib import Path

from filelock import FileLock

from golden.cache import cache_root

_CHECKSUMS = ".checksums"


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def lock(kind: str, key_parts: Iterable[str | bytes]) -> FileLock:
    """Return the lock that every process takes for this key. The system frees it if its holder dies."""
    digest = hashlib.sha256()
    for part in key_parts:
        digest.update(hashlib.sha256(os.fsencode(part)).digest())
    folder = cache_root() / kind
    folder.mkdir(parents=True, exist_ok=True)
    return FileLock(folder / f"{digest.hexdigest()[:32]}.lock")


def cached(kind: str, key_parts: Iterable[str | bytes], build: Callable[[Path], None]) -> Path:
    """Return the folder for this key, calling ``build`` on an empty one if it is missing or damaged.

    The folder is renamed after ``build`` returns, so its files must not record its path. Only read it.
    """
    with lock(kind, key_parts) as held:
        entry = Path(held.lock_file).with_suffix("")
        if not _is_whole(entry):
            draft = entry.with_suffix(".draft")
            for folder in (entry, draft):
                shutil.rmtree(folder, ignore_errors=True)
            draft.mkdir()
            try:
                build(draft)
                (draft / _CHECKSUMS).write_bytes(_checksums(draft))
                draft.rename(entry)
            finally:
                shutil.rmtree(draft, ignore_errors=True)
    return entry


def _checksums(folder: Path) -> bytes:
    files = sorted(path for path in folder.rglob("*") if path.is_file() and path.name != _CHECKSUMS)
    return json.dumps({path.relative_to(folder).as_posix(): checksum(path) for path in files}).encode()


def _is_whole(entry: Path) -> bool:
    recorded = entry / _CHECKSUMS
    return recorded.is_file() and recorded.read_bytes() == _checksums(entry)
