import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from synth.sweep import processes
from synth.sweep.results import StepError

ROOT = Path(__file__).parents[3]
LINE = "report --algorithm lms sign-data --taps 3 --target none"


def test_two_workers_give_the_local_result_and_the_client_keeps_it(
    command, empty_cache, tmp_path, monkeypatch
):
    elsewhere = tmp_path / "workers"
    elsewhere.mkdir()
    (elsewhere / "numba").symlink_to((empty_cache / "numba").resolve())
    with subprocess.Popen(
        [sys.executable, Path(__file__).with_name("cluster.py")],
        cwd=elsewhere,
        env=os.environ | {"PYTHONPATH": str(ROOT), "ADAPTIVE_FIR_CACHE": str(elsewhere)},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as cluster:
        command(f"{LINE} --scheduler {cluster.stdout.readline()} --out remote")
        tasks, _ = cluster.communicate(timeout=60)
    assert tasks.split() == ["1", "1"]
    assert not (elsewhere / "points").exists()
    assert command(f"{LINE} --out kept").err.count("cached") == 2

    rows = json.loads(Path("remote/comparison.json").read_text())["points"]
    assert rows[0].items() >= processes.run_here("model", rows[0]["options"], 600).items()


def test_a_worker_of_another_release_gives_no_figures():
    with pytest.raises(StepError, match="another release"):
        processes.run_on_worker("older", "model", {}, 1)


def test_an_address_where_nothing_listens_is_refused(command, monkeypatch):
    monkeypatch.setattr(processes, "_CONNECT_SECONDS", 0.5)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = "tcp://{}:{}".format(*reserved.getsockname())
        assert "no Dask scheduler answers" in command(f"{LINE} --scheduler {address}", 2).err
