import os
import subprocess
import sys
from pathlib import Path

import pytest

from synth.support.cache import cached


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("ADAPTIVE_FIR_CACHE", str(tmp_path))
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)


def python(code):
    return subprocess.Popen(
        [sys.executable, "-c", code], cwd=Path(__file__).parents[3], stdout=subprocess.PIPE
    )


class Builder:
    calls = 0

    def __call__(self, folder):
        self.calls += 1
        (folder / "result").write_text("whole")


def test_each_key_is_built_once():
    build = Builder()
    assert len({cached("test", key, build) for key in (["ab", "c"], ["a", "bc"], ["ab", "c"])}) == 2
    assert build.calls == 2


@pytest.mark.parametrize("name", ["result", ".checksums"])
@pytest.mark.parametrize("damage", [os.unlink, lambda path: path.write_bytes(b"wh\xffle")])
def test_a_damaged_entry_is_rebuilt(name, damage):
    build = Builder()
    damage(cached("test", ["key"], build) / name)
    assert (cached("test", ["key"], build) / "result").read_text() == "whole"
    assert build.calls == 2


_BUILD = """
import os, time
from synth.support.cache import cached
def build(folder):
    print("built", flush=True)
    (folder / "result").write_text("half")
    {}
    (folder / "result").write_text("whole")
print((cached("test", ["key"], build) / "result").read_text())
"""


def test_processes_that_race_share_one_whole_entry():
    racers = [python(_BUILD.format("time.sleep(0.5)")) for _ in range(3)]
    assert sorted(b"".join(racer.communicate()[0] for racer in racers).split()) == [b"built"] + [b"whole"] * 3


def test_a_process_that_dies_leaves_no_entry_and_no_lock():
    assert python(_BUILD.format("os._exit(9)")).communicate()[0] == b"built\n"
    assert (cached("test", ["key"], Builder()) / "result").read_text() == "whole"


def test_damaged_machine_code_of_a_model_is_rebuilt(tmp_path):
    code = "import golden; print(golden.run(golden.tune(taps=2), [.5] * 9, [.25] * 9, engine='float').e)"
    first = python(code).communicate()[0]
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    for path in files:
        os.truncate(path, path.stat().st_size // 2)
    assert files and first and python(code).communicate()[0] == first
