import pytest

from golden.cache import cache_root


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    """Forget the points, and keep the compiled models."""
    folder = tmp_path / "cache"
    folder.mkdir()
    compiled = cache_root() / "numba"
    compiled.mkdir(parents=True, exist_ok=True)
    (folder / "numba").symlink_to(compiled)
    monkeypatch.setenv("ADAPTIVE_FIR_CACHE", str(folder))
    return folder
