"""The settings of the variable step, and the constants that were chosen once, on calls."""

from dataclasses import dataclass
from typing import Self

from golden.factors import realise
from golden.families.options import required
from golden.spec import Spec

FIXED_PREDICTOR = 3 / 4
"""The ``a`` of ``nlms`` and ``nclms``: one subtraction. 7/8 suits speech, but starves a white input."""

PREDICTOR_RISE = 2.0**-9
PREDICTOR_LIMIT = 63 / 64
"""How ``apde`` raises its ``a``. Nearer to 1, a hum would all but vanish from ``phi``."""

LOUDEST_ERROR = 3 / 2
"""The most that the error may be of ``d``, both as mean magnitudes: 3.5 dB."""

LONGEST_LINE = 1024
"""The most taps for a telephone line or a hum. A longer filter is taken to be for a room."""

CERTAINTY_OCTAVES = 32
"""How far ``p`` can fall below its first value."""

DOUBT_OCTAVES = 2.0**-10
"""How far ``p`` rises in each block with a signal on ``x``, so that the step never dies out."""

BLOCKS_OF_PROOF = 3
"""With fewer blocks running, a long vowel at the near end can pass for a new path."""

BASS_BITS = 4
"""log2 of the samples over which an error is averaged to find its low frequencies."""


@dataclass(frozen=True)
class VariableStepOptions:
    """``step`` is that of the shadow filter, and the greatest that the main filter takes."""

    step: float
    regularization: float
    is_for_room: bool
    weights: int
    window: int
    clips: bool
    predicts: bool

    @classmethod
    def of(cls, spec: Spec) -> Self:
        return cls(
            step=required(spec, "step", spec.step),
            regularization=required(spec, "regularization", spec.regularization),
            is_for_room=spec.taps > LONGEST_LINE,
            weights=spec.weight_count,
            window=required(spec, "step_window", spec.step_window),
            clips=spec.kind.ternary,
            predicts=spec.order is not None,
        )

    @property
    def first_predictor(self) -> float:
        return 0.0 if self.predicts else FIXED_PREDICTOR

    @property
    def predictor_fall(self) -> float:
        """In a room ``a`` must outlast a fricative, or near speech spoils the low frequencies."""
        return PREDICTOR_RISE / 32 if self.is_for_room else PREDICTOR_RISE

    @property
    def plain_error_share(self) -> float:
        """This much of the error with no whitening counts as noise, as whitening hides a voice's bass.

        It gains about 3 dB in double talk. A short ``apde`` does without, because its ``a`` can hide a hum
        so well that the hum itself would count as noise.
        """
        if self.is_for_room:
            return 3 / 4
        return 0 if self.predicts else 1 / 2

    @property
    def first_p(self) -> float:
        """The variance of each weight's error at the start, and its greatest: an echo of -3 or +6 dB."""
        return (4 if self.predicts else 0.5) / self.weights

    @property
    def learning_rate(self) -> float:
        """The octaves by which a step of 1 lowers ``p``. White input would earn twice as much as speech."""
        return (0.5 if self.clips else 0.72) / self.weights

    @property
    def wary_step(self) -> float:
        """Above this step the error is taken to be echo, not near speech, and is guarded strictly."""
        return 2.0**-8 if self.clips else 2.0**-6

    @property
    def clip_factor(self) -> float:
        """Times the sum of ``|phi|``, this is the clipping level: one and a half times the mean."""
        return realise(1.5 / self.weights)

    @property
    def clipped_energy_factor(self) -> float:
        """Times the square of ``clip(phi)'phi``, this stands for ``phi'phi``."""
        return 2 / self.weights

    @property
    def guard_bits(self) -> int:
        """log2 of the samples over which the output's level is averaged: a quarter of a block, or a half.

        A room's echo never stops at once, so its guard can be slower, and disturb double talk less.
        """
        return self._block_bits - (1 if self.is_for_room else 2)

    @property
    def strict_guard_bits(self) -> int:
        """The same for the strict guard: 1/32 of a block, but enough to bridge a zero crossing of ``d``."""
        return max(self._block_bits - 5, 3)

    @property
    def noise_bits(self) -> int:
        """log2 of the samples over which the error's level is averaged: a sixteenth of a block."""
        return self._block_bits - 4

    @property
    def _block_bits(self) -> int:
        return self.window.bit_length() - 1
