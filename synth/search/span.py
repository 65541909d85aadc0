"""Where the taps lie: which lags they must cover, and where a filter of each length starts.

A lag counts samples of ``d``. A positive start becomes ``x_delay``, and a negative one ``d_delay``.
"""

import math
from functools import cache
from typing import NamedTuple

from golden.spec import LIMITS
from synth.analysis.diagnosis import Diagnosis
from synth.analysis.wiener import FixedFilter
from synth.search.brief import Brief

MOVE_SECONDS = 0.008
"""In a call, the echo may come this much sooner or later than it did in the recording."""

_TRACKING_TAPS = 64
_SPARE_DB = 3.0
"""A first try is as long as a fixed filter that beats the goal by this much."""


class Moves(NamedTuple):
    """By how many samples the response may come sooner, and later, than it does in the recording."""

    sooner: int = 0
    later: int = 0


def expected_moves(brief: Brief, diagnosis: Diagnosis) -> Moves:
    """Return the moves that a call or a jump in the recording makes likely, unless the user set the taps."""
    if diagnosis.lag_samples is None or (brief.held.taps and not brief.tail):
        return Moves()
    sooner = later = 0
    if brief.is_call:
        response = diagnosis.whole_response
        if brief.tail:
            sooner, later = response.start, brief.tail - response.stop
        else:
            sooner = later = round(MOVE_SECONDS * (brief.hardware.sample_rate or 0))
    if jump := diagnosis.jump:
        sooner, later = max(sooner, jump.after - jump.before), max(later, jump.before - jump.after)
    # An echo cannot come before its cause, unless the recording shows that x is late.
    room = diagnosis.whole_response.start - _earliest(brief, diagnosis) if sooner else 0
    if diagnosis.lateness and brief.held.d_delay is None:
        room = sooner
    return Moves(max(min(sooner, room), 0), max(later, 0))


def _earliest(brief: Brief, diagnosis: Diagnosis) -> int:
    """Return the first lag that the recording calls for and the user's delays allow."""
    held = brief.held
    x_delay = (held.x_delay or 0) // brief.decimation
    if held.d_delay is not None:
        return x_delay - held.d_delay
    return diagnosis.earliest if diagnosis.lateness else x_delay


class Span:
    """The lengths worth trying for a goal, from ``fewest`` to ``most`` lags, and where each starts.

    ``first`` is the length of a first try. With ``is_whole`` the taps cover the response even if fewer would
    meet the goal.
    """

    def __init__(self, brief: Brief, diagnosis: Diagnosis, erle_db: float, *, is_whole: bool = False) -> None:
        moves = expected_moves(brief, diagnosis)
        slip = math.ceil(abs(diagnosis.drift) * len(diagnosis.d) / 2)
        self._room = Moves(moves.sooner + slip, moves.later + slip)
        self._best_start = cache(diagnosis.steady.best_start)
        self._earliest, self._latest = _start_limits(brief, diagnosis, self._room)

        self._required = [0, brief.tail - 1] if brief.tail else []
        if not (brief.held.taps or brief.tail):
            self._required = self._essential_lags(diagnosis, erle_db, is_whole, may_move=any(moves))
        elif is_whole and not brief.held.taps:
            self._required += _ends(diagnosis.response, Moves())
        self.fewest = self._length([]) if self._required else 1

        # With a tail the user has said where a response may lie, so only the recording can ask for more.
        room = Moves() if brief.tail else self._room
        self.first = self._length(_ends(_enough(diagnosis, erle_db + _SPARE_DB), room))
        self.most = max(self._length(_ends(diagnosis.whole_response, room)), self.first)
        if erle_db > diagnosis.ceiling_db - 1 and not brief.tail:
            # Such a goal may take tracking, and a fixed filter says little of how many taps that needs.
            self.most = max(2 * self.most, _TRACKING_TAPS)

    def best_start(self, length: int) -> int:
        """Return the start at which that many lags explain most of ``d``, wherever the response moves."""
        sooner, spare = self._room.sooner, sum(self._room)
        if length > spare:
            return self.allowed_start(self._best_start(length - spare) - sooner, length)
        return self.allowed_start(self._best_start(1) - length * sooner // spare, length)

    def allowed_start(self, start: int, length: int) -> int:
        """Return the nearest start that covers the required lags and that the user's delays allow."""
        if self._required:
            start = min(max(start, max(self._required) + 1 - length), min(self._required))
        return min(max(start, self._earliest), self._latest)

    def _essential_lags(
        self, diagnosis: Diagnosis, erle_db: float, is_whole: bool, may_move: bool
    ) -> list[int]:
        lag = diagnosis.lag_samples
        lags = _ends(diagnosis.response, self._room) if is_whole else []
        if lag is None:
            # One tap may suit the phase that a tone had in the recording. It takes two to suit any.
            return [*lags, self._earliest, self._earliest + 1]
        if is_whole:
            return [*lags, lag]
        return _ends(_enough(diagnosis, erle_db - 1), self._room) if may_move else []

    def _length(self, lags: list[int]) -> int:
        """Return the length that covers these lags and the required ones, as far as the delays allow."""
        lags = lags + self._required
        start = min(max(min(lags), self._earliest), self._latest)
        return max(max(lags) + 1 - start, 1)


def _start_limits(brief: Brief, diagnosis: Diagnosis, room: Moves) -> tuple[int, int]:
    """Return the earliest and the latest lag of the first tap."""
    held, earliest = brief.held, _earliest(brief, diagnosis)
    latest = int(LIMITS["x_delay"][1] if held.x_delay is None else held.x_delay) // brief.decimation
    if diagnosis.lateness and held.d_delay is None:
        return earliest - room.sooner, latest
    return earliest, latest if held.x_delay is None else earliest


def _enough(diagnosis: Diagnosis, erle_db: float) -> FixedFilter:
    """Return the shortest fixed filter that reaches an ERLE, or the response if that is shorter."""
    return min(diagnosis.shortest(erle_db), diagnosis.response, key=lambda fit: fit.taps)


def _ends(fit: FixedFilter, room: Moves) -> list[int]:
    return [fit.start - room.sooner, fit.stop - 1 + room.later]
