"""The steady state of any update ``w += step g e``: the white formulas, with the penalties of colour."""

import math
from dataclasses import dataclass, replace

import numpy as np

from golden.spec import Spec
from golden.theory import clipper, coloured, lms, records
from golden.theory.conditions import Conditions
from golden.theory.forecast import Forecast
from golden.theory.moments import Moments

_FEWEST_ACTIVE = 0.01
_EVEN_LEVELS = 1.5
"""The clipper's formulas need one ``delta``: the powers of the references must agree to this factor."""


@dataclass(frozen=True)
class Gradient:
    """``moments`` describe one update, which serves ``block`` samples and lands ``delay`` updates late."""

    moments: Moments
    step: float
    delay: int = 0
    block: int = 1
    penalties: coloured.Penalties | None = None

    @property
    def white_bound(self) -> float:
        return float(lms.max_step(self.moments, self.delay))

    def misalignment(self, conditions: Conditions) -> float:
        return self._settled(conditions, self._colour.misalignment)

    def fill(self, result: Forecast, conditions: Conditions) -> None:
        """Enter the steady state, the speed and the best step. The bound must have been entered before."""
        if math.isfinite(misalignment := self.misalignment(conditions)):
            excess = self._settled(conditions, self._colour.excess_error)
            result.misalignment = misalignment
            result.mse = float(lms.mse(self.moments, excess, conditions.noise_rms))
            per_update = np.clip(self._colour.rates * lms.decay(self.moments, self.step, self.delay), 0, 1)
            result.decays = per_update if self.block == 1 else 1 - (1 - per_update) ** (1 / self.block)
            result.mode_powers = self._colour.mode_powers
        if conditions.drift_rms:
            noise_rms, drift_rms = self._levels(conditions, self._colour.misalignment)
            best = float(lms.best_step(self.moments, noise_rms, drift_rms, self.delay))
            result.best_step = min(best, (result.max_step or self.white_bound) / 2)

    def on(self, result: Forecast, spec: Spec, update: coloured.Update | None, white: Moments) -> Gradient:
        """Return this gradient on the forecast's input, where it makes ``update``; None if no formula does.

        ``white`` holds the moments of that update on white input, as a real filter.
        """
        rows = result.input.rows
        if rows is None:
            return self
        if update is None or not records.spans_whole_taps(rows.shape[1], spec.references * spec.parts):
            result.limits.append(f"the formulas for this {spec.algorithm} hold only for white Gaussian input")
            return self
        penalties = coloured.penalties(update, white, rows)
        # A complex mode meets the power of both parts.
        return replace(self, penalties=penalties._replace(mode_powers=spec.parts * penalties.mode_powers))

    @property
    def _colour(self) -> coloured.Penalties:
        white_power = np.full(1, self.moments.input_rms**2)
        return self.penalties or coloured.Penalties(np.ones(2), np.ones(2), np.ones(1), white_power)

    def _levels(self, conditions: Conditions, scales: np.ndarray) -> np.ndarray:
        return scales * (conditions.noise_rms, conditions.drift_rms * math.sqrt(self.block))

    def _settled(self, conditions: Conditions, scales: np.ndarray) -> float:
        levels, retention = self._levels(conditions, scales), conditions.retention**self.block
        return float(
            lms.misalignment(self.moments, self.step, *levels, delay=self.delay, retention=retention)
        )


def clipped_update(rows: np.ndarray, delta: float) -> coloured.Update | None:
    """Return the clipped update on these input vectors, unless their columns differ in level."""
    covariance = records.covariance(rows)
    powers = covariance.diagonal()
    return coloured.clipped(covariance, delta) if powers.max() < _EVEN_LEVELS * powers.min() else None


def check_threshold(result: Forecast, delta: float) -> None:
    if clipper.active_share(delta) < _FEWEST_ACTIVE:
        result.limits.append(
            "under 1 % of the samples pass the threshold; set it near 0.6 of the input's rms"
        )
