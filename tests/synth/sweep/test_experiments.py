import json
from pathlib import Path

import pytest

from synth.sweep import experiments

REPORTS = Path(__file__).parents[3] / "reports"
COMMITTED = json.loads((REPORTS / "experiments.json").read_text())
QUICK = ("colour", "rivals", "apde-step")


def test_every_experiment_is_committed_with_its_plot():
    assert list(COMMITTED) == list(experiments.EXPERIMENTS)
    assert all((REPORTS / f"experiment-{name}.png").is_file() for name in COMMITTED)


def test_the_quick_experiments_regenerate_to_the_committed_numbers(monkeypatch):
    monkeypatch.setattr(experiments, "EXPERIMENTS", {name: experiments.EXPERIMENTS[name] for name in QUICK})
    files = experiments.experiment_files()
    fresh, page = json.loads(files["experiments.json"]), files["experiments.md"]
    for name in QUICK:
        # Another processor may order a float sum differently, and so round a last digit the other way.
        assert fresh[name] == [pytest.approx(row, abs=0.021) for row in COMMITTED[name]]
        assert f"(experiment-{name}.png)" in page
        assert files[f"experiment-{name}.png"].startswith(b"\x89PNG")
