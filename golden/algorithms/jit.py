"""numba, with a cache that cannot go stale."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
import platformdirs
from numba.extending import register_jitable


def _cache_folder() -> str:
    # numba checks only a kernel's own file, and would keep code inlined from an edited neighbour.
    sources = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
    root = numba.config.CACHE_DIR or platformdirs.user_cache_path("adaptive-fir-hdl") / "numba"
    return str(Path(root) / hashlib.sha256(sources).hexdigest()[:16])


_CACHE_FOLDER = _cache_folder()
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "fastmath": {"reassoc", "contract"}}


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile ``function`` on first use. Float sums may be reordered, so that they vectorise."""
    users_folder, numba.config.CACHE_DIR = numba.config.CACHE_DIR, _CACHE_FOLDER
    try:
        return numba.njit(cache=True, nogil=True, **_OPTIONS)(function)
    finally:
        numba.config.CACHE_DIR = users_folder


def inline(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile ``function`` into the kernels that call it. Unlike a kernel, it may take wide integers."""
    return register_jitable(forceinline=True, **_OPTIONS)(function)
