"""Coloured Gaussian input, at steps well under the stability bound. All derived.

The white formulas understate the misalignment here, by 3 to 10 dB for AR(1) input with a pole at 0.9.
"""

from typing import NamedTuple

import numpy as np

from golden.theory import clipper, moments, records


class Update(NamedTuple):
    """For ``w += step shaping g e``: ``pull = E[g x']``, which is symmetric, and ``size = E[g g']``."""

    pull: np.ndarray
    size: np.ndarray
    shaping: np.ndarray

    def decorrelated(self) -> Update:
        """Return the RLS form of this update, whose step is ``gain (1 - forgetting)``."""
        powers, vectors = np.linalg.eigh(self.size)
        return self._replace(shaping=vectors / np.maximum(powers, 1e-9 * powers.max()) @ vectors.T)


class Penalties(NamedTuple):
    """The factors on the noise's and the drift's rms that make the white formulas give a coloured result."""

    misalignment: np.ndarray
    excess_error: np.ndarray
    rates: np.ndarray  # Each mode's speed over that of white input.
    mode_powers: np.ndarray


def autoregressive_covariance(taps: int, pole: float, input_rms: float = 1.0) -> np.ndarray:
    """Return R for AR(1) input."""
    return input_rms**2 * pole ** np.abs(np.subtract.outer(np.arange(taps), np.arange(taps)))


def plain(covariance: np.ndarray) -> Update:
    """LMS, for input of covariance R."""
    return Update(covariance, covariance, np.eye(len(covariance)))


def clipped(covariance: np.ndarray, delta: float) -> Update:
    """Clipped LMS. Its pull is eq. 45 of Bekrani et al., which needs Gaussian input."""
    levels = np.sqrt(np.diag(covariance))
    size = np.asarray(clipper.covariance(covariance / np.outer(levels, levels), delta))
    return Update(clipper.correlation(delta) / levels.mean() * covariance, size, np.eye(len(covariance)))


def normalised(rows: np.ndarray, regularization: float) -> Update:
    """NLMS, averaged over the input vectors in ``rows``."""
    divisors = np.maximum(np.einsum("nt,nt->n", rows, rows) + regularization, 1e-100)[:, None]
    pull = records.covariance(rows / np.sqrt(divisors))
    return Update(pull, records.covariance(rows / divisors), np.eye(len(pull)))


def modes(update: Update) -> tuple[np.ndarray, np.ndarray]:
    """Return the rate at which each mode of the mean weight error decays per unit step, and the modes."""
    root = np.linalg.cholesky(update.shaping)
    rates, vectors = np.linalg.eigh(root.T @ update.pull @ root)
    return rates, root @ vectors


def weight_covariance(update: Update, step: float, noise_rms: float, drift_rms: float = 0.0) -> np.ndarray:
    """Return the steady ``Q = E[(h - w)(h - w)']``: the misalignment is tr Q, and the excess error tr RQ.

    With ``Psi = step shaping`` and ``W = Psi pull``, it solves
    ``W Q + Q W' = noise^2 Psi size Psi + drift^2 I``.
    """
    rates, basis = modes(update)
    psi, inverse = step * update.shaping, np.linalg.inv(basis)
    excitation = noise_rms**2 * psi @ update.size @ psi + drift_rms**2 * np.eye(len(psi))
    return basis @ (inverse @ excitation @ inverse.T / (step * np.add.outer(rates, rates))) @ basis.T


def penalties(update: Update, white: moments.Moments, rows: np.ndarray) -> Penalties:
    """Compare this update on the input vectors in ``rows`` with the same update on ``white`` input."""
    covariance = records.covariance(rows)
    parts = weight_covariance(update, 1.0, 1.0, 0.0), weight_covariance(update, 1.0, 0.0, 1.0)
    if_white = len(covariance) * np.array([white.size, 1.0]) / (2 * white.pull)
    rates, basis = modes(update)
    return Penalties(
        misalignment=np.sqrt([np.trace(part) for part in parts] / if_white),
        excess_error=np.sqrt([np.vdot(covariance, part) for part in parts] / if_white) / white.input_rms,
        rates=rates / white.pull,
        mode_powers=np.sum(basis * (covariance @ basis), axis=0) / np.sum(basis**2, axis=0),
    )
