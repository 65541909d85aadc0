"""Where compiled models, and the results of slow tools, are kept between runs."""

import os
from pathlib import Path

import platformdirs


def cache_root() -> Path:
    """Return the cache folder. Deleting it is always safe when no command is running."""
    chosen = os.environ.get("ADAPTIVE_FIR_CACHE")
    return Path(chosen or platformdirs.user_cache_dir("adaptive-fir-hdl")).absolute()
