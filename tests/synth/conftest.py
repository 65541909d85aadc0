import json
import shlex
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest

from synth.__main__ import main
from tests.support import require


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
    monkeypatch.setattr("synth.runs.plots.draw", lambda *arguments: {})

    def run(options="", status=0):
        command(f"simulate {options} --out run", status)
        return json.loads(Path("run/summary.json").read_text())

    return run


@pytest.fixture
def build(command):
    """Run ``build`` up to co-simulation, and return the report."""
    require("c++")

    def run(options=""):
        target = "" if "--target" in options else "--target none"
        command(f"build {options} {target} --out out")
        return json.loads(Path("out/report.json").read_text())

    return run


@pytest.fixture
def echo():
    """``(x, d)``: 4000 samples of noise and its short echo, each exact in 16 bits."""
    rng = np.random.default_rng(1)
    x = rng.normal(0, 0.1, 4000)
    d = np.convolve(x, [0.1, 0.5, -0.25])[: len(x)] + rng.normal(0, 3e-4, len(x))
    return np.round(x * 32768) / 32768, np.round(d * 32768) / 32768
