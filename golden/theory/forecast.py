"""What a Spec settles at, and where the formulas do not hold. Each family's ``forecast`` applies its own."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from golden import families
from golden.spec import RequestError, Spec
from golden.theory import records
from golden.theory.conditions import Conditions
from golden.theory.runaway import Modes, growth_warning

Curves = tuple[np.ndarray, np.ndarray]
"""The misalignment and ``E e^2`` at each sample."""

_WHITE_FLATNESS = 0.97
_RECORD_LENGTHS = 20
"""A recording must be this many times as long as the filter."""

_WIDEST_SPREAD = 1e6
"""Past this ratio of eigenvalues, the weakest mode would take for ever to settle."""

_CLIPPING_RMS = 0.3
_CURVE_POINTS = 2000


@dataclass(frozen=True, eq=False)
class Input:
    """The kind of input. ``rows`` holds sampled input vectors, and is None for white Gaussian input."""

    rows: np.ndarray | None = None
    gaussian: bool = True
    excites_every_mode: bool = True


@dataclass
class Forecast:
    """The steady state as powers, which a family fills in. None means that no formula applies.

    ``limits`` gives the reasons why the figures cannot be trusted, and ``notes`` any lesser caveats. For the
    RLS forms, a step is ``1 - forgetting``. ``max_step`` is None for an algorithm that cannot diverge.
    """

    input: Input = Input()
    misalignment: float | None = None
    refined_misalignment: float | None = None
    mse: float | None = None
    direction_error: float | None = None
    fixed_misalignment: float | None = None
    fixed_mse: float | None = None
    stable: bool = True
    max_step: float | None = None
    best_step: float | None = None
    best_threshold: float | None = None
    decays: np.ndarray | None = None
    """The share of each mode's power that a sample removes."""
    mode_powers: np.ndarray | float = 0.0
    """The input power that each mode meets."""
    curves: Callable[[int, float], Curves] | None = None
    """Gives the learning curves for a length and an initial misalignment, where modes do not."""
    limits: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def valid(self) -> bool:
        return not self.limits

    @property
    def white(self) -> bool:
        return self.input.rows is None

    def check_step(self, name: str, step: float, bound: float, reach: float, *, certain: bool) -> None:
        """Hold a step against its stability ``bound``, and against the ``reach`` of the formulas."""
        self.max_step = bound if bound < np.inf else None
        if step >= bound:
            self.stable = False
            outcome = (
                "so the filter diverges"
                if certain
                else "the largest that is known to be stable on this input"
            )
            self.limits.append(f"{name} is past {bound:.3g}, {outcome}")
        elif step > reach:
            self.limits.append(f"the formulas hold only while {name} is at most {reach:.3g}")

    def check_modes(
        self, spec: Spec, conditions: Conditions, find: Callable[[Spec, np.ndarray], Modes | None]
    ) -> None:
        """Look for a growing mode in a recording. Gaussian input has none."""
        if conditions.record is None or self.input.gaussian or spec.leakage:
            return
        if (modes := find(spec, conditions.record)) and modes.growth:
            self.stable = False
            self.limits.append(f"{growth_warning(spec)}; use nlms, or add --leakage")

    def learning_curves(self, samples: int, initial: float) -> Curves | None:
        """Return the misalignment and ``E e^2`` at each sample, from a misalignment of ``initial``.

        They are flat where only the steady state has a formula, and None outside the formulas' range.
        """
        if not self.valid or self.misalignment is None or self.mse is None:
            return None
        if self.curves:
            return self.curves(samples, initial)
        if self.decays is None:
            return np.full(samples, self.misalignment), np.full(samples, self.mse)
        times = np.unique(np.geomspace(1, samples, _CURVE_POINTS).round()) - 1
        left = (initial - self.misalignment) * np.abs(1 - self.decays) ** times[:, None]
        return (
            np.interp(range(samples), times, self.misalignment + left.mean(axis=1)),
            np.interp(range(samples), times, self.mse + (left * self.mode_powers).mean(axis=1)),
        )

    def forget_weights(self) -> None:
        """Withdraw every figure for the weights, and keep those for the error."""
        self.misalignment = self.refined_misalignment = self.decays = None


def forecast(spec: Spec, conditions: Conditions) -> Forecast:
    """Return what ``spec`` settles at under these conditions."""
    result = Forecast(_examine(spec, conditions.record))
    if not result.input.gaussian:
        result.notes.append(
            "x is not steady Gaussian noise, so the figures are only a guide: check them with simulate"
        )
    if not result.input.excites_every_mode:
        result.notes.append("x leaves some frequencies all but unexcited, so the misalignment never settles")
    families.part(spec, "forecast").fill(result, spec, conditions)
    if spec.leakage:
        result.limits.append("--leakage adds a bias that depends on the plant, and the formulas leave it out")
    if spec.x_delay or spec.d_delay or spec.dc_block:
        result.notes.append(
            "the levels and the plant are taken as they are after any bulk delay and --dc-block"
        )
    if result.valid and result.misalignment == 0:
        result.notes.append("with no noise and no drift, the error in exact arithmetic falls without limit")
    if not result.stable:
        result.mse = result.direction_error = None
    if not (result.stable and result.input.excites_every_mode):
        result.forget_weights()
    return result


def would_clip(result: Forecast, spec: Spec, conditions: Conditions) -> bool:
    """Whether the input would clip in fixed point. If so, a note says it."""
    clips = result.input.gaussian and conditions.input_rms**2 > spec.parts * _CLIPPING_RMS**2
    if clips:
        result.notes.append("this input would clip in fixed point, where full scale is 1")
    return clips


def _examine(spec: Spec, record: np.ndarray | None) -> Input:
    if record is None:
        return Input()
    if len(record) < (needed := _RECORD_LENGTHS * max(spec.taps, 8)):
        raise RequestError(f"x has {len(record)} samples: the statistics of {spec.taps} taps need {needed}")
    rows = records.vectors(record, spec.taps)
    gaussian, covariance = records.looks_gaussian(rows), records.covariance(rows)
    # A short sample of white noise looks less flat than it is.
    if gaussian and records.flatness(covariance) > _WHITE_FLATNESS - 2 * len(covariance) / len(record):
        return Input()
    return Input(rows, gaussian, excites_every_mode=np.linalg.cond(covariance) <= _WIDEST_SPREAD)
