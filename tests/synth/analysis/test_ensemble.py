import os

import numpy as np
import pytest

from golden import RequestError, run, tune
from golden.scenarios import SCENARIOS
from golden.theory.conditions import decibels
from synth.analysis.ensemble import run_ensemble

WHITE = SCENARIOS["white"]


def test_one_run_is_the_scenario_itself():
    spec = tune(taps=8)
    x, d, plant, *_ = WHITE.generate(8, 500, seed=3)
    alone, ensemble = run(spec, x, d), run_ensemble(spec, WHITE, runs=1, samples=500, seed=3)
    np.testing.assert_array_equal(ensemble.mse, alone.e**2)
    assert ensemble.misalignment[0] == pytest.approx(plant @ plant)


def test_the_result_does_not_depend_on_the_number_of_cores(monkeypatch):
    results = []
    for cores in (1, 3):
        monkeypatch.setattr(os, "cpu_count", lambda cores=cores: cores)
        results.append(run_ensemble(tune(taps=8), SCENARIOS["drift"], runs=7, samples=500))
    np.testing.assert_array_equal(results[0].mse, results[1].mse)
    np.testing.assert_array_equal(results[0].misalignment, results[1].misalignment)


@pytest.mark.parametrize(("algorithm", "scenario"), [("clms", "drift"), ("lms", "arma"), ("apde", "ar")])
def test_the_predicted_error_ends_on_the_measured_one(algorithm, scenario):
    spec = tune(SCENARIOS[scenario].generate(8).x, algorithm=algorithm, taps=16)
    ensemble = run_ensemble(spec, SCENARIOS[scenario], runs=8, samples=40_000)
    assert abs(decibels(ensemble.predicted_mse[-1] / ensemble.mse[-5000:].mean())) < 0.5


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("engine", ["float", "fixed"])
def test_divergence_is_counted_and_gets_no_prediction(engine):
    ensemble = run_ensemble(tune(algorithm="lms", step=50.0), WHITE, runs=3, samples=2000, engine=engine)
    assert (ensemble.diverged, ensemble.predicted_mse) == (3, None)
    assert "diverges" in ensemble.notes[0]


def test_no_runs_is_refused():
    with pytest.raises(RequestError, match="--runs"):
        run_ensemble(tune(), WHITE, runs=0)
