"""numba, with a cache that cannot go stale and that heals when it is damaged.

A kernel may call compiled code of its own package and of ``golden.kernels``. Constants from elsewhere
must reach it as arguments, or the cache would keep their old values.
"""

import functools
import hashlib
import inspect
import pickle
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import FunctionCache
from numba.core.serialize import dumps
from numba.extending import overload, register_jitable

from golden.cache import cache_root

_HERE = Path(__file__).parent
_DIGEST_BYTES = 32


@functools.cache
def _cache_folder(home: Path) -> str:
    """Return the folder for the kernels of one package, named after all the code that they can inline.

    numba checks only a kernel's own file, and would keep code inlined from an edited neighbour.
    """
    shared, own = ([path.read_bytes() for path in sorted(folder.glob("*.py"))] for folder in (_HERE, home))
    compiled = [source for source in own if b"golden.kernels" in source]
    digest = hashlib.sha256(b"".join([*shared, *compiled, numba.__version__.encode()])).hexdigest()
    return str(Path(numba.config.CACHE_DIR or cache_root() / "numba").absolute() / digest[:16])


_OPTIONS: dict[str, Any] = {"error_model": "numpy", "fastmath": {"reassoc", "contract"}}


class _CheckedFiles:
    """One file for each signature, led by its checksum.

    It replaces a private part of numba, whose own store has no lock and no checksum. With that store, a
    file that a full disk cut short stops every later run with an UnpicklingError, and two processes that
    save different signatures of one kernel can cross the entries of its index.
    """

    def __init__(self, stem: Path) -> None:
        self._stem = stem

    def load(self, key: Any) -> Any:
        path = self._path(key)
        stored = path.read_bytes() if path.exists() else b""
        digest, data = stored[:_DIGEST_BYTES], stored[_DIGEST_BYTES:]
        return pickle.loads(data) if hashlib.sha256(data).digest() == digest else None

    def save(self, key: Any, compiled: Any) -> None:
        data = dumps(compiled)
        self._path(key).write_bytes(hashlib.sha256(data).digest() + data)

    def _path(self, key: Any) -> Path:
        return Path(f"{self._stem}.{hashlib.sha256(repr(key).encode()).hexdigest()[:16]}")


def kernel(function: Callable[..., Any], *, allocates: bool = False) -> Callable[..., Any]:
    """Compile ``function`` on first use. Float sums may be reordered, so that they vectorise.

    Unless it ``allocates`` arrays it counts no references, which took two thirds of a short filter's time.
    """
    folder = _cache_folder(Path(inspect.getfile(function)).parent)
    users_folder, numba.config.CACHE_DIR = numba.config.CACHE_DIR, folder
    try:
        cache = FunctionCache(function)
    finally:
        numba.config.CACHE_DIR = users_folder
    cache._cache_file = _CheckedFiles(Path(cache.cache_path, f"{function.__module__}.{function.__name__}"))
    compiled = numba.njit(nogil=True, forceinline=True, _nrt=allocates, **_OPTIONS)(function)
    compiled._cache = cache
    return compiled


allocating_kernel = functools.partial(kernel, allocates=True)


def inline(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile ``function`` into the kernels that call it. Unlike a kernel, it may take wide integers."""
    return register_jitable(forceinline=True, **_OPTIONS)(function)


def implements(function: Callable[..., Any]) -> Callable[..., Any]:
    """Decorate a chooser: given the types of the arguments, it returns the code for ``function``, or None."""
    return overload(function, jit_options={"forceinline": True, **_OPTIONS}, strict=False)


def by_type(chooser: Callable[..., Any]) -> Callable[..., Any]:
    """Make a function for kernels from a chooser, which returns its code for the given argument types."""
    return implements(chooser)(chooser)
