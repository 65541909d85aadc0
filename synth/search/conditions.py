"""What a product meets beyond its one recording: other levels, a response that moves, and a near talker.

Each condition is made from the recording, and says how much of the goal a filter must keep under it.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

import golden
from golden.spec import Spec
from synth.analysis.correlation import busiest_stretch, delayed, energy
from synth.analysis.diagnosis import Diagnosis
from synth.analysis.levels import offset, ratio_db
from synth.search.brief import Brief
from synth.search.span import expected_moves
from synth.search.take import Take

LOUDER_DB, QUIETER_DB = 12, -20
EQUALISER_SWING_DB = 3
"""An equaliser stands behind a gain control, and its symbols have one level, so only ``x`` varies by this."""

_KEPT_SHARE = 1 / 2
_SCATTER_DB = 0.25
"""Two runs that differ only by chance may differ by this much."""
_MOVE_ALLOWANCE_DB = 1.0
_DOUBLE_TALK_ALLOWANCE_DB = 6.0


@dataclass(frozen=True)
class Demand:
    """A filter must keep half of the goal's decibels, and lose no more than ``allowance_db`` of them.

    A goal above ``attainable_db`` counts as that much.
    """

    allowance_db: float = math.inf
    attainable_db: float = math.inf

    def needed_db(self, goal_db: float) -> float:
        goal_db = min(goal_db, self.attainable_db)
        return max(_KEPT_SHARE * goal_db, goal_db - self.allowance_db) - _SCATTER_DB

    def highest_goal_db(self, erle_db: float) -> float:
        """Return a goal for which this result is enough."""
        return min(erle_db / _KEPT_SHARE, erle_db + self.allowance_db)


@dataclass(frozen=True)
class Reading:
    """How a filter did ``when`` a condition held. ``when`` completes a sentence: "in double talk"."""

    when: str
    erle_db: float
    burst_db: float
    demand: Demand


class Condition(Protocol):
    @property
    def take(self) -> Take: ...

    def read(self, spec: Spec) -> list[Reading]: ...


@dataclass(frozen=True)
class Replay:
    """The recording, altered in some way, and run from reset."""

    when: str
    take: Take
    demand: Demand

    def read(self, spec: Spec) -> list[Reading]:
        run = self.take.run(spec)
        return [Reading(self.when, run.held_erle_db, run.burst_db, self.demand)]


class DoubleTalk:
    """A short call on the recording's response, whose parts are known.

    The far end speaks alone, then the near end alone, then both: the near end as loud as the echo, and
    6 dB louder. The figure is the true attenuation of the echo, so eating the near voice earns nothing.
    """

    NEAR_OVER_ECHO_DB = (0, 6)

    _LEARNING_SECONDS = (3.0, 10.0)
    _ALONE_SECONDS = 1.0
    _TOGETHER_SECONDS = 2.0
    _IDLE_LINE = 10 ** (-50 / 20)
    """What is left of ``x`` while the far end is silent. With nothing at all, no filter could go wrong."""

    def __init__(self, brief: Brief, diagnosis: Diagnosis) -> None:
        from golden import voice  # It loads scipy.signal, which is slow, and only a call needs it.

        self.sample_rate = rate = brief.hardware.sample_rate or 0
        x, self.alone, self.together = self._far_end(diagnosis.steady_x.T, rate)
        echo = diagnosis.whole_response.output(x.T)
        rng = np.random.default_rng(0)
        near = np.zeros(len(echo))
        near[self.alone] = voice.talker(rng, len(near[self.alone]), rate, echo.std())
        for during, over_db in zip(self.together, self.NEAR_OVER_ECHO_DB, strict=True):
            level = echo[during].std() * 10 ** (over_db / 20)
            near[during] = voice.talker(rng, len(near[during]), rate, level)
        rest = near + rng.normal(0, _noise_floor(diagnosis.unexplained), len(echo))

        gain = min(1.0, 0.99 / np.abs(echo + rest).max())
        self.echo, self.near, self._rest = gain * echo, gain * near, gain * rest
        references = gain * x.reshape(-1, *diagnosis.x.shape[1:])
        self.take = Take(references, self.echo + self._rest, brief.data_width)

    def read(self, spec: Spec) -> list[Reading]:
        run = self.take.run(spec)
        echo, left = delayed(self.echo, spec.d_delay), self.echo_left(spec, run.e)
        return [
            Reading(
                "in double talk" + (f" with the near end {over_db} dB louder" if over_db else ""),
                ratio_db(energy(echo[during]), energy(left[during])),
                run.burst_db,
                Demand(_DOUBLE_TALK_ALLOWANCE_DB + over_db),
            )
            for during, over_db in zip(self.together, self.NEAR_OVER_ECHO_DB, strict=True)
        ]

    def echo_left(self, spec: Spec, e: np.ndarray) -> np.ndarray:
        """Return all in ``e`` that is neither the near voice nor the noise."""
        return e - delayed(self._blocked_rest if spec.dc_block else self._rest, spec.d_delay)

    @cached_property
    def _blocked_rest(self) -> np.ndarray:
        blocker = Spec(algorithm="lms", step=1.0, taps=1, dc_block=True)
        return golden.run(blocker, np.zeros(len(self._rest)), self._rest, engine="float").e

    def _far_end(self, x: np.ndarray, rate: float) -> tuple[np.ndarray, slice, list[slice]]:
        """Return ``x`` for the whole call, when it is silent, and when both ends speak."""
        learning = round(np.clip(len(x) / rate, *self._LEARNING_SECONDS) * rate)
        alone, together = round(self._ALONE_SECONDS * rate), round(self._TOGETHER_SECONDS * rate)
        busy = x[busiest_stretch(x, 2 * together)]
        pieces = [_looped(x, learning), self._IDLE_LINE * _looped(busy, alone), _looped(busy, 2 * together)]
        starts = learning + alone, learning + alone + together
        passages = [slice(start, start + together) for start in starts]
        return np.concatenate(pieces), slice(learning, learning + alone), passages


@dataclass(frozen=True)
class Conditions:
    """A filter should keep its goal ``louder`` and ``quieter``, and must under each of ``required``."""

    louder: Replay
    quieter: Replay
    moves: tuple[Replay, ...]
    double_talk: DoubleTalk | None

    @property
    def required(self) -> tuple[Condition, ...]:
        """Double talk comes first, because most filters fail there."""
        return (self.double_talk, *self.moves) if self.double_talk else self.moves

    @property
    def every(self) -> tuple[Condition, ...]:
        return self.louder, self.quieter, *self.required


def conditions_for(brief: Brief, diagnosis: Diagnosis) -> Conditions:
    gains_db = (EQUALISER_SWING_DB, -EQUALISER_SWING_DB) if brief.is_equaliser else (LOUDER_DB, QUIETER_DB)
    louder, quieter = (_at_level(brief, diagnosis, gain_db) for gain_db in gains_db)
    moves = expected_moves(brief, diagnosis)
    moved = tuple(_moved(brief, diagnosis, shift) for shift in (-moves.sooner, moves.later) if shift)
    return Conditions(louder, quieter, moved, DoubleTalk(brief, diagnosis) if brief.is_call else None)


def _at_level(brief: Brief, diagnosis: Diagnosis, gain_db: int) -> Replay:
    def scaled(signal: np.ndarray) -> np.ndarray:
        # An offset belongs to the converter, and does not grow with the signal.
        offsets = np.array([offset(column) for column in signal.reshape(len(signal), -1).T])
        return offsets + (signal - offsets) * 10 ** (gain_db / 20)

    d = diagnosis.d if brief.is_equaliser else scaled(diagnosis.d)
    take = Take(scaled(diagnosis.x), d, brief.data_width, brief.training)
    when = f"with the input {abs(gain_db)} dB {'louder' if gain_db > 0 else 'quieter'}"
    return Replay(when, take, Demand(attainable_db=take.fidelity_db))


def _moved(brief: Brief, diagnosis: Diagnosis, shift: int) -> Replay:
    """Return the recording with ``d`` that many samples later, less the end that one of the two lacks."""
    x = diagnosis.x.reshape(len(diagnosis.d), -1)
    if diagnosis.jump:
        x = diagnosis.jump.undone(x.T).T
    kept = slice(0, len(x) + min(shift, 0))
    references = x[kept].reshape(-1, *diagnosis.x.shape[1:])
    d = np.pad(diagnosis.d, (shift, 0), "edge")[kept] if shift > 0 else diagnosis.d[-shift:]
    when = f"with the echo {abs(shift)} samples {'later' if shift > 0 else 'sooner'}"
    return Replay(when, Take(references, d, brief.data_width, brief.training), Demand(_MOVE_ALLOWANCE_DB))


def _looped(x: np.ndarray, samples: int) -> np.ndarray:
    return x[np.arange(samples) % len(x)]


def _noise_floor(unexplained: np.ndarray) -> float:
    """Return the rms of the quietest tenth, which leaves out any talker."""
    return float(np.quantile([block.std() for block in np.array_split(unexplained, 32)], 0.1))
