import errno
import json
import math
import os
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path

import numpy as np
import pytest

from golden.spec import RequestError
from synth.support.output import MANIFEST, json_text, publish

OLD = {"a.v": "old a", "b.v": "old b", "report.json": "old report"}
NEW = {"a.v": "new a", "c.v": "new c", "report.json": "new report"}


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir() if path.name != MANIFEST}


@pytest.fixture
def out(tmp_path):
    publish(tmp_path / "out", OLD, command="build")
    return tmp_path / "out"


def test_only_the_same_commands_stale_files_go(out, capsys):
    (out / "notes.txt").write_text("mine")
    publish(out, {"e.csv": "0"}, command="simulate")
    publish(out, NEW, command="build")
    assert contents(out) == NEW | {"notes.txt": "mine", "e.csv": "0"}
    assert "b.v" in capsys.readouterr().err


def test_an_edited_file_is_kept(out):
    (out / "a.v").write_text("edited a")
    (out / "b.v").write_text("edited b")
    publish(out, NEW, command="build")
    assert contents(out) == NEW | {"a.v.~1~": "edited a", "b.v.~1~": "edited b"}


def test_another_programs_file_is_never_overwritten(out):
    (out / "c.v").write_text("mine")
    with pytest.raises(RequestError, match=r"c\.v was not written by this tool"):
        publish(out, NEW, command="build")
    assert contents(out) == OLD | {"c.v": "mine"}


def test_an_input_is_neither_overwritten_nor_removed(out, tmp_path):
    (tmp_path / "link").symlink_to(out / "a.v")
    with pytest.raises(RequestError, match="is an input"):
        publish(out, NEW, inputs=[tmp_path / "link"], command="build")
    publish(out, NEW, inputs=[out / "b.v"], command="build")
    assert contents(out) == NEW | {"b.v": "old b"}


def test_a_manifest_cannot_claim_a_file_outside_its_folder(out, tmp_path):
    (tmp_path / "mine.txt").write_text("old a")
    manifest = json.loads((out / MANIFEST).read_text())
    (out / MANIFEST).write_text(json.dumps(manifest | {"../mine.txt": manifest["a.v"]}))
    publish(out, NEW, command="build")
    assert (tmp_path / "mine.txt").exists()


@pytest.mark.parametrize("call", ["fsync", "replace"])
@pytest.mark.parametrize("failure", [OSError(errno.ENOSPC, "No space left on device"), KeyboardInterrupt()])
def test_a_failure_at_any_point_leaves_the_previous_output_whole(out, monkeypatch, call, failure):
    real, before = getattr(os, call), (out / MANIFEST).read_text()
    for failing in count():
        calls = count()

        def flaky(*arguments, calls=calls, failing=failing):
            if next(calls) == failing:
                raise failure
            return real(*arguments)

        monkeypatch.setattr(os, call, flaky)
        try:
            publish(out, NEW, command="build")
            break
        except type(failure):
            assert (contents(out), (out / MANIFEST).read_text()) == (OLD, before)
    assert failing > len(NEW) and contents(out) == NEW


def test_at_no_instant_does_a_report_lie_beside_other_hdl(out, monkeypatch):
    real, seen = os.replace, []

    def watched(*paths):
        real(*paths)
        seen.append({name: (out / name).read_text() for name in OLD | NEW if (out / name).exists()})

    monkeypatch.setattr(os, "replace", watched)
    publish(out, NEW, command="build")
    assert len(seen) > len(NEW)
    assert all(state in (OLD, NEW) for state in seen if "report.json" in state)


def test_two_writers_never_mix_their_files(out):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda files: publish(out, files, command="build"), [OLD, NEW] * 6))
    assert contents(out) in (OLD, NEW)


def test_out_must_be_a_folder(out):
    with pytest.raises(RequestError, match="is a file"):
        publish(Path(out, "a.v", "deeper"), NEW)


def test_json_is_strict():
    document = {"erle": [math.inf, np.float64("nan"), np.int64(3)]}
    assert json.loads(json_text(document)) == {"erle": [None, None, 3]}
