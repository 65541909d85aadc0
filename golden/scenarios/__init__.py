"""Seeded experiments, which give any filter signals to run on."""

from golden.scenarios.call import CallScenario
from golden.scenarios.identification import Scenario, Signals, default_samples, sparse_plant
from golden.scenarios.multipath import MultipathScenario
from golden.scenarios.processes import ARMA, WHITE, Process, autoregressive

__all__ = [
    "ARMA",
    "DEFAULT_SCENARIO",
    "SCENARIOS",
    "WHITE",
    "CallScenario",
    "MultipathScenario",
    "Process",
    "Scenario",
    "Signals",
    "autoregressive",
    "default_samples",
]

SCENARIOS: dict[str, Scenario] = {
    "white": Scenario("white noise through a fixed random plant"),
    "ar": Scenario("AR(1) noise with a pole at 0.95 through a fixed random plant", autoregressive(0.95)),
    "arma": Scenario("ARMA(2,1) noise through a fixed random plant", ARMA),
    "sparse": Scenario("white noise through a plant with one tap in eight active", make_plant=sparse_plant),
    "drift": Scenario("white noise through a plant whose taps take a random walk", drift_rms=5e-5),
    "call": CallScenario("a two-way call with double talk and a change of echo path"),
    "multipath": MultipathScenario("symbols through a channel whose echoes drift"),
    "fixed-multipath": MultipathScenario(
        "symbols through a fixed channel that closes the eye", echo_gains=(0.2, 0.45, 0.2), drifts=False
    ),
}
DEFAULT_SCENARIO = "white"
