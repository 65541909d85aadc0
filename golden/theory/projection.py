"""Tracking by AP-DE, which is NLMS along phi: the part of the input that its past does not predict.

All derived, from the assumptions of Zhi et al.: phi is independent over time and of the weights, and lies
along one eigenvector of its covariance. They hold to 0.7 dB if the order is enough to whiten the input.
Stable for steps between 0 and 2. The direction error is the error that drives the update, not the output.
"""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from golden.theory import records
from golden.theory.conditions import Values, where_stable

MAX_STEP = 2.0


class Statistics(NamedTuple):
    """What the formulas need to know of the input, with ``a`` the predictor's coefficients."""

    taps: int
    eigenvalues: np.ndarray  # Of E[phi phi'], or an even sample of them.
    input_powers: np.ndarray  # The power of x along each eigenvector.
    inverse_energy: float  # E[1 / phi'phi]
    noise_gain: float  # 1 + E|a|^2
    drift_gain: float  # How much of the drift since the older vectors reaches the direction error.
    kept: float = 1.0  # The share of the step that regularisation leaves.

    @property
    def energy(self) -> float:
        """``E[phi'phi]``."""
        return float(self.taps * self.eigenvalues.mean())

    @property
    def shares(self) -> np.ndarray:
        """How often phi lies along each eigenvector."""
        return self.eigenvalues / self.energy


def autoregressive(
    taps: int,
    order: int,
    innovation_rms: float,
    coefficients: tuple[float, ...] = (),
    regularization: float = 0.0,
) -> Statistics:
    """Return the statistics of white input, or AR input of at most this order, for ``taps > order + 2``.

    For AR input they give the direction error and the misalignment, but not ``mse``.
    """
    power, free = innovation_rms**2, taps - order
    return Statistics(
        taps,
        eigenvalues=np.array([power * free / taps]),
        input_powers=np.array([power]),
        inverse_energy=1 / ((free - 2) * power),
        noise_gain=1 + float(np.sum(np.square(coefficients))) if coefficients else 1 + order / (free - 1),
        drift_gain=power * order * (order + 1) / 2,
        kept=free * power / (free * power + regularization),
    )


def predictors(rows: np.ndarray, regularization: float) -> tuple[np.ndarray, np.ndarray]:
    """Return the Gram matrix and the predictor for each ``rows[n]``: an input vector, then its past ones."""
    gram = np.einsum("nit,njt->nij", rows, rows)
    past = gram[:, 1:, 1:] + regularization * np.eye(rows.shape[1] - 1)
    return gram, np.linalg.solve(past, gram[:, 1:, :1])[..., 0]


def measure(record: np.ndarray, taps: int, order: int, regularization: float = 0.0) -> Statistics:
    """Estimate the statistics from a sample of the input."""
    rows = sliding_window_view(records.vectors(record, taps + order), taps, axis=1)
    floor = max(regularization, 1e-12 * taps * float(np.mean(rows[:, 0] ** 2)), 1e-100)
    gram, a = predictors(rows, floor)
    past = gram[:, 1:, 1:]
    phi = rows[:, 0] - np.einsum("nk,nkt->nt", a, rows[:, 1:])
    energy = np.einsum("nt,nt->n", phi, phi)
    kept = energy / (energy + floor)
    eigenvalues, vectors = np.linalg.eigh(records.covariance(phi))
    # The drift of j samples ago is missing from every vector that is at least that old.
    ages = np.arange(1, order + 1)
    return Statistics(
        taps,
        eigenvalues,
        input_powers=np.einsum("ti,tu,ui->i", vectors, records.covariance(rows[:, 0]), vectors),
        inverse_energy=float(np.mean(kept / (energy + floor)) / kept.mean() ** 2),
        noise_gain=1 + float(np.vdot(a, a)) / len(a),
        drift_gain=float(np.einsum("ni,nij,nj,ij->", a, past, a, np.minimum.outer(ages, ages))) / len(a),
        kept=float(kept.mean()),
    )


def error_floor(statistics: Statistics, noise_rms: Values, drift_rms: Values = 0.0) -> Values:
    """Return the power of the direction error when the weights are exact."""
    return statistics.noise_gain * noise_rms**2 + statistics.drift_gain * drift_rms**2


def misalignment(statistics: Statistics, step: Values, noise_rms: Values, drift_rms: Values = 0.0) -> Values:
    """Return the steady misalignment."""
    return statistics.taps * _steady_modes(statistics, step, noise_rms, drift_rms).mean(axis=-1)


def direction_error(
    statistics: Statistics, step: Values, noise_rms: Values, drift_rms: Values = 0.0
) -> Values:
    """Return the steady power of the direction error. At a step of 1 it is also ``E e^2``."""
    modes = _steady_modes(statistics, step, noise_rms, drift_rms)
    floor = error_floor(statistics, noise_rms, drift_rms)
    return floor + statistics.taps * (modes * statistics.eigenvalues).mean(axis=-1)


def mse(statistics: Statistics, step: Values, noise_rms: Values, drift_rms: Values = 0.0) -> Values:
    """Return the steady ``E e^2`` at a small step: to 0.7 dB at 0.1, but 3 dB high at 0.5 in fast drift."""
    mu = statistics.kept * step
    lag = statistics.taps * np.mean(statistics.input_powers / statistics.shares)
    return where_stable(2 * noise_rms**2 + lag * drift_rms**2 / mu, 2 - mu)


def decay(statistics: Statistics, step: Values) -> np.ndarray:
    """Return the share of each mode's power that one sample removes, along a last axis."""
    mu = statistics.kept * step
    return np.multiply.outer(mu * (2 - mu), statistics.shares)


def mean_error(statistics: Statistics, step: float, samples: Values) -> np.ndarray:
    """Return the share of the mean weight error left along each eigenvector, along a last axis."""
    return (1 - statistics.kept * step * statistics.shares) ** np.expand_dims(samples, -1)


def learning_curve(
    statistics: Statistics,
    step: float,
    noise_rms: float,
    drift_rms: float = 0.0,
    *,
    samples: Values,
    initial: float = 1.0,
) -> tuple[Values, Values]:
    """Return the misalignment and the direction error after ``samples``, from an evenly spread error."""
    steady = _steady_modes(statistics, step, noise_rms, drift_rms) * statistics.taps
    modes = steady + (initial - steady) * (1 - decay(statistics, step)) ** np.expand_dims(samples, -1)
    floor = error_floor(statistics, noise_rms, drift_rms)
    return modes.mean(axis=-1), floor + (modes * statistics.eigenvalues).mean(axis=-1)


def best_step(statistics: Statistics, noise_rms: Values, drift_rms: Values) -> Values:
    """Return the step of least direction error, and of least misalignment if phi is white."""
    noise = error_floor(statistics, noise_rms, drift_rms) * statistics.inverse_energy
    return 2 / (1 + np.sqrt(1 + 4 * noise / (statistics.taps * drift_rms**2))) / statistics.kept


def _steady_modes(statistics: Statistics, step: Values, noise_rms: Values, drift_rms: Values) -> np.ndarray:
    noise = (statistics.kept * step) ** 2 * error_floor(statistics, noise_rms, drift_rms)
    excitation = np.multiply.outer(noise * statistics.inverse_energy, statistics.shares)
    return np.asarray(where_stable(excitation + np.expand_dims(drift_rms**2, -1), decay(statistics, step)))
