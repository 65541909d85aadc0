"""Where the taps lie: which lags they must cover, and where a filter of each length starts.

A lag counts samples of ``d``. A positive start becomes ``x_delay``, and a negative one ``d_delay``.
"""

import math
from functools import cache
from typing import NamedTuple

from synth.analysis.diagnosis import Diagnosis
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

    With ``is_whole`` the taps cover the response even if fewer would meet the goal.
    """

    def __init__(self, brief: Brief, diagnosis: Diagnosis, erle_db: float, *, is_whole: bool = False) -> None:
        moves, held = expected_moves(brief, diagnosis), brief.held
        slip = math.ceil(abs(diagnosis.drift) * len(diagnosis.d) / 2)
        self._before, self._after = moves.sooner + slip, moves.later + slip
        self._best_start = cache(diagnosis.steady.best_start)

        self._earliest, self._latest = _earliest(brief, diagnosis), math.inf
        if diagnosis.lateness and held.d_delay is None:
            self._earliest -= self._before
        elif held.x_delay is not None:
            self._latest = self._earliest
        if held.x_delay is not None:
            self._latest = min(self._latest, held.x_delay // brief.decimation)

        self._required: list[int] = [0, brief.tail - 1] if brief.tail else []
        if not held.taps:
            self._required += self._essential_lags(diagnosis, moves, is_whole)

        whole, enough = diagnosis.whole_response, diagnosis.shortest(erle_db + _SPARE_DB)
        needed = min(enough, diagnosis.response, key=lambda fit: fit.taps)
        self.fewest = self._length(self._required) if self._required else 1
        self.first = self._length([needed.start - self._before, needed.stop - 1 + self._after])
        self.most = max(self._length([whole.start - self._before, whole.stop - 1 + self._after]), self.first)
        if brief.tail:
            # The user has said how long a response may be, so only the recording itself can ask for more.
            self.first, self.most = (self._length([fit.start, fit.stop - 1]) for fit in (needed, whole))
        elif erle_db > diagnosis.ceiling_db - 1:
            # Such a goal may take tracking, and a fixed filter says little of how many taps that needs.
            self.most = max(2 * self.most, _TRACKING_TAPS)

    def best_start(self, length: int) -> int:
        """Return the start at which that many lags explain most of ``d``, wherever the response moves."""
        room = self._before + self._after
        if length > room:
            return self.allowed_start(self._best_start(length - room) - self._before, length)
        return self.allowed_start(self._best_start(1) - length * self._before // room, length)

    def allowed_start(self, start: int, length: int) -> int:
        """Return the nearest start that covers the required lags and that the user's delays allow."""
        if self._required:
            start = min(max(start, max(self._required) + 1 - length), min(self._required))
        return int(min(max(start, self._earliest), self._latest))

    def _essential_lags(self, diagnosis: Diagnosis, moves: Moves, is_whole: bool) -> list[int]:
        lag, response = diagnosis.lag_samples, diagnosis.response
        lags = [response.start - self._before, response.stop - 1 + self._after] if is_whole else []
        if lag is None:
            # One tap may suit the phase that a tone had in the recording. It takes two to suit any.
            return [*lags, self._earliest, self._earliest + 1]
        return [*lags, lag - moves.sooner, lag + moves.later] if is_whole or any(moves) else []

    def _length(self, lags: list[int]) -> int:
        """Return the length that covers these lags and the required ones, as far as the delays allow."""
        lags = lags + self._required
        start = min(max(min(lags), self._earliest), self._latest)
        return max(int(max(lags) + 1 - start), 1)
