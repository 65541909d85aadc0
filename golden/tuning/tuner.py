"""What a family provides so that its options can be left out, and the rules that the families share."""

import dataclasses
import math
from collections.abc import Collection
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from golden.spec import Spec
from golden.theory import clipper
from golden.theory.conditions import NOMINAL_INPUT_RMS, Values
from golden.theory.runaway import Modes
from golden.tuning.evidence import Evidence

STABILITY_MARGIN = 2.0

LEAST_FLOOR = 0.1
"""A normaliser damps the updates wherever x falls under this share of its level, or a higher one."""

_DELTAS = (clipper.BEST_DELTA, 0.8, 0.45, 1.0, 0.3, 1.2, 0.15)
"""Thresholds over the input's rms, best first."""

_LEAST_LEAKAGE = 2.0**-24


@dataclass(frozen=True)
class Aim:
    """What trials on the recordings have shown.

    ``pace`` scales the speed of adaptation, as far as stability allows. Where x is under ``floor_rms``, an
    update learns more from the part of d that x does not explain than from the echo.
    """

    pace: float = 1.0
    floor_rms: float = 0.0
    tried_loud: bool = False
    """Whether a trial at the loud level covers the whole recording, and so may overrule the formulas."""

    def paced(self, nominal: Values, ceiling: Values, loud_bound: float = math.inf) -> float:
        """Return a cheap factor for this pace, under the ceiling and the bound at the loud level."""
        start = np.minimum(nominal, np.minimum(ceiling, loud_bound))
        # That bound takes every passage at its peak, so the true one can be several times higher.
        overruled = self.tried_loud and self.pace > 1
        return cheap_factor(start * self.pace, ceiling if overruled else np.minimum(ceiling, loud_bound))


class Tuner:
    """Chooses one family's options for the signals that ``evidence`` describes.

    Each name in ``ORDER`` is a field of the Spec and a method that returns its default. The method gets a
    Spec that holds the options before it, and those that the user gave: the ones not in ``left_out``.
    """

    ORDER: ClassVar[tuple[str, ...]]

    def __init__(self, evidence: Evidence, left_out: Collection[str] = ()) -> None:
        self.evidence, self.left_out = evidence, left_out
        self._modes: dict[float | None, Modes | None] = {}

    def is_stable(self, spec: Spec, gain: float) -> bool:
        """Whether the step is known to be stable on x, made this much louder."""
        return True

    def quietest_rms(self, spec: Spec) -> float | None:
        """Return the rms of x under which adaptation fades out, if the tuning sets one."""
        return None

    def unstable_inputs(self, spec: Spec) -> tuple[str, ...]:
        """Name the kinds of input on which it can be that no step is stable."""
        return ()

    def growth(self, spec: Spec) -> float:
        """Return the share by which the worst mode of the weights grows in an update, before any leakage."""
        return 0.0

    def trial_samples(self, spec: Spec) -> int:
        """Return how much of a recording a trial can afford, or 0 if the tuning takes none."""
        return 1 << 18

    def find_modes(self, spec: Spec, x: np.ndarray) -> Modes | None:
        """Return the modes of the mean update, if it is one that can have a growing mode."""
        return None

    def modes(self, spec: Spec) -> Modes | None:
        """Return the modes on x, if there is an x. They are slow to find, and change with the threshold."""
        if self.evidence.x is not None and spec.threshold not in self._modes:
            self._modes[spec.threshold] = self.find_modes(spec, self.evidence.x)
        return self._modes.get(spec.threshold)

    def threshold(self, spec: Spec, aim: Aim) -> float:
        """Whether a periodic input makes a mode grow depends on where its waveform is cut."""
        if self.evidence.x is None:
            return rounded(_DELTAS[0] * self.evidence.part_rms)
        growths = {}
        for delta in _DELTAS:
            level = rounded(delta * self.evidence.part_rms)
            modes = self.modes(dataclasses.replace(spec, threshold=level))
            if modes is None or (modes.whole.any() and not modes.growth):
                return level
            growths[level] = modes.growth or math.inf
        return min(growths, key=growths.__getitem__)

    def leakage(self, spec: Spec, aim: Aim) -> float:
        """Hold a growing mode, which no step can."""
        growth = self.growth(spec)
        return growth and 2.0 ** math.ceil(math.log2(max(STABILITY_MARGIN * growth, _LEAST_LEAKAGE)))

    def floor_rms(self, aim: Aim) -> float:
        """Return the level of x at which a normaliser halves the step."""
        level = self.evidence.input_rms
        if self.evidence.x is None:
            level = min(level, NOMINAL_INPUT_RMS)
        return max(LEAST_FLOOR * level, aim.floor_rms)


def cheap_factor(wanted: Values, ceiling: Values = math.inf) -> float:
    """Return a power of two near ``wanted``, or 1.5 times one if none is near; never above ``ceiling``."""
    wanted = float(np.minimum(wanted, ceiling))
    below = 2.0 ** math.floor(math.log2(wanted))
    if wanted >= 1.5 * below and 2 * below <= ceiling:
        return 2 * below
    return 1.5 * below if wanted > 4 / 3 * below and 1.5 * below <= ceiling else below


def rounded(value: Values) -> float:
    """Return three significant digits, which is all that a threshold or a regularisation needs."""
    return float(f"{value:.3g}")
