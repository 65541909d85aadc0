"""How a canceller did in the test call, whose echo, near voice and noise are known apart."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from golden.metrics import decibels
from golden.spec import Spec
from golden.voice import DOUBLE_TALK, Call, Passage
from synth.analysis.measure import Trace

_FAR_ALONE = Passage(5, 8)
"""The far end has talked alone for long enough to converge."""


@dataclass(frozen=True)
class CallScore:
    """All that is in ``e``, but for the near voice and the noise, counts against the canceller."""

    single_talk_db: float
    """The echo that is removed while only the far end talks."""
    double_talk_db: list[float]
    """The echo that is removed in each passage of double talk."""
    near_voice_db: list[float]
    """In each of those passages, the near voice over what has been added to it or taken from it."""


@dataclass(frozen=True)
class HeardCall:
    """A call, and what the far end heard of it. That is NaN where the run ended early."""

    call: Call
    e: np.ndarray

    @classmethod
    def of(cls, call: Call, spec: Spec, trace: Trace) -> Self:
        e = trace.last_outputs.e[spec.x_delay + spec.d_delay :][: len(call.x)]
        return cls(call, np.pad(e, (0, len(call.x) - len(e)), constant_values=np.nan))

    @property
    def damage(self) -> np.ndarray:
        """The echo that is left, and whatever was done to the near voice."""
        return self.e - self.call.near - self.call.noise

    def score(self) -> CallScore:
        with np.errstate(all="ignore"):
            return CallScore(
                single_talk_db=self.call.attenuation_db(self.e, _FAR_ALONE),
                double_talk_db=[self.call.attenuation_db(self.e, passage) for passage in DOUBLE_TALK],
                near_voice_db=[self._near_voice_db(passage) for passage in DOUBLE_TALK],
            )

    def _near_voice_db(self, passage: Passage) -> float:
        during = passage.samples(self.call.sample_rate)
        return float(decibels(np.mean(self.call.near[during] ** 2) / np.mean(self.damage[during] ** 2)))
