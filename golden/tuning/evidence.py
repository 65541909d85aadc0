"""What is known of the signals that a filter will meet."""

import math
from functools import cached_property

import numpy as np

from golden.spec import Spec
from golden.theory import passages
from golden.theory.conditions import NOMINAL_INPUT_RMS
from golden.theory.passages import Load, Passages

LOUDER = 4.0
"""A default stays stable when the recordings are this much louder: 12 dB."""

_LOUDER_THAN_ASSUMED = 2.0
"""With no recording, a default stays stable on any colour at this many times the assumed level."""

_ANY_COLOUR = (
    (math.sqrt(2), math.inf, 1.0),  # The crest of hum that is slow beside the filter.
    (3.5, math.inf, 0.3),  # A loud vowel.
    (5.0, 20, 0.0),  # A heartbeat or a click.
)
"""The worst passages of ordinary signals: amplitude over the signal's rms, samples, and tonal share."""

_ABOVE_QUIETEST = 1.25


class Evidence:
    """The user's signals, if any, and their levels. Without ``x`` the level is ``assumed_rms``, or 0.1.

    It serves every Spec that differs from ``spec`` only in its tuning.
    """

    assumed_signals = "speech, tones and noise of any colour"

    steady = False
    """Whether x is known to be noise of even level, on which a clipped update behaves as the theory says."""

    noise_share = 0.015
    """The rms of the noise over that of d, for the tunings that must assume one."""

    def __init__(
        self,
        spec: Spec,
        x: np.ndarray | None = None,
        d: np.ndarray | None = None,
        assumed_rms: float | None = None,
    ) -> None:
        self._spec = spec
        heard_rms = self._active_rms(x)
        self.x, self.d = (x, d) if heard_rms else (None, None)
        self.active_rms = heard_rms or assumed_rms or NOMINAL_INPUT_RMS
        """The rms of x outside pauses."""
        self._passages: dict[tuple[Load, float], Passages] = {}

    @cached_property
    def input_rms(self) -> float:
        """The level to tune for."""
        return self._working_rms(self.x, self.active_rms)

    @property
    def part_rms(self) -> float:
        """That level in each part of a complex value."""
        return self.input_rms / math.sqrt(self._spec.parts)

    @cached_property
    def active_desired_rms(self) -> float:
        """The rms of d outside pauses."""
        return self._active_rms(self.d) or self.active_rms

    @cached_property
    def desired_rms(self) -> float:
        """The level of d that goes with ``input_rms``."""
        in_proportion = self.active_desired_rms * self.input_rms / self.active_rms
        if self.d is None:
            return in_proportion
        return max(in_proportion, self._working_rms(self.d, self.active_desired_rms))

    @property
    def description(self) -> str:
        return self.assumed_signals if self.x is None else "signals like the recording"

    @property
    def misadjustment(self) -> float:
        """The excess error that a default aims at before any trial, as a share of the noise."""
        return 0.1

    @property
    def headroom(self) -> float:
        """The gain on the signals that a default must survive."""
        return _LOUDER_THAN_ASSUMED if self.x is None else LOUDER

    def passages(self, load: Load, gain: float) -> Passages:
        """Return the passages of x at this gain; without x, the worst that such a level ordinarily has."""
        if self.x is None:
            crests, lengths, tonal_shares = np.transpose(_ANY_COLOUR)
            values = np.minimum(self._spec.taps, lengths) * self._spec.references * self._spec.parts
            return Passages(values * (gain * crests * self.part_rms) ** load, tonal_shares)
        if (load, gain) not in self._passages:
            self._passages[load, gain] = passages.measure(self._spec, self.x, load, gain)
        return self._passages[load, gain]

    def _active_rms(self, signal: np.ndarray | None) -> float:
        """Return 0 for a signal that is absent or silent, which says nothing of the level to come."""
        rms = 0.0 if signal is None else passages.active_rms(signal, without_dc=self._spec.dc_block)
        return rms if rms >= 2.0 ** (1 - self._spec.data_width) else 0.0

    def _working_rms(self, signal: np.ndarray | None, active_rms: float) -> float:
        """Tuned to the loud passages alone, a filter would all but stop adapting in the quiet ones."""
        if signal is None:
            return active_rms
        quietest = passages.quietest_steady_rms(signal, without_dc=self._spec.dc_block)
        return min(active_rms, _ABOVE_QUIETEST * quietest)
