import json
import shlex
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest

from synth.__main__ import main


class Finished(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Run a command line in this process, in an empty folder, and require its exit status."""
    monkeypatch.chdir(tmp_path)

    def run(line, status=0):
        capsys.readouterr()
        finished = Finished(main(shlex.split(line)), *capsys.readouterr())
        assert finished.status == status, finished.err
        return finished

    return run


@pytest.fixture
def simulate(command, monkeypatch):
    """Run ``simulate`` without its plots, which take most of the time, and return the summary."""
    monkeypatch.setattr("synth.analysis.curves.draw", lambda *arguments: {})

    def run(options=""):
        command(f"simulate {options} --out run")
        return json.loads(Path("run/summary.json").read_text())

    return run


@pytest.fixture
def echo():
    """``(x, d)``: 4000 samples of noise and its short echo, each exact in 16 bits."""
    rng = np.random.default_rng(1)
    x = rng.normal(0, 0.1, 4000)
    d = np.convolve(x, [0.1, 0.5, -0.25])[: len(x)] + rng.normal(0, 3e-4, len(x))
    return np.round(x * 32768) / 32768, np.round(d * 32768) / 32768
