"""What two recordings allow: how they line up in time, and what a fixed filter of each length cancels."""

import math
from functools import cache, cached_property

import numpy as np

import golden
from golden.spec import RequestError
from synth.analysis.alignment import Alignment, Jump, find_carrier_offset, stretch, turned
from synth.analysis.correlation import busiest_stretch
from synth.analysis.levels import Levels, is_clipped, offset
from synth.analysis.wiener import FixedFilter, Wiener

MIN_SAMPLES = 64
EXCERPT_SAMPLES = 1 << 18
"""Of a longer recording, only the stretch of this length with the strongest reference is studied."""
CLEAR_GAIN_DB = 1.0
"""A cause is reported only if removing it lets a fixed filter cancel this much more."""

_LONGEST = max(row.max_taps for row in golden.CATALOGUE.values())
_PROBE_WEIGHTS = 512
"""The size of the fixed filter that tests each suspected cause."""
_TONE_TAPS = 16
_LEAST_SLIP = 0.02
"""A drift that moves the lag by less than this many samples in all is not worth undoing."""
_TRACE_BLOCKS = 32
_TRACE_SIGNIFICANCE = 4.0


class Diagnosis:
    """Measurements of a reference ``x`` and a desired signal ``d``. Each is made when first read.

    The signals are shaped as a Filter takes them. Lags and taps count samples of ``d``: with decimation,
    each phase of ``x`` is studied as a reference of its own. No filter starts before ``least_lag``, if given.
    """

    def __init__(self, x: np.ndarray, d: np.ndarray, least_lag: int | None = None) -> None:
        if len(d) < MIN_SAMPLES:
            raise RequestError(f"{len(d)} samples are too few to study: give at least {MIN_SAMPLES}")
        columns, number = x.reshape(len(d), -1), np.result_type(x, d, float)
        self.excerpt = busiest_stretch(columns, EXCERPT_SAMPLES)
        columns = columns[self.excerpt].astype(number)
        self.x, self.d = columns.reshape(-1, *x.shape[1:]), d[self.excerpt].astype(number)

        names = ["x"] if x.ndim == 1 or x.shape[1] == 1 else [f"x{r + 1}" for r in range(x.shape[1])]
        signals = dict(zip(names, self.x.reshape(len(self.x), -1).T, strict=True)) | {"d": self.d}
        for name, signal in signals.items():
            if (signal == signal[0]).all():
                raise RequestError(f"{name} is constant, so there is nothing to adapt to")
        self.levels = {name: Levels.of(signal) for name, signal in signals.items()}

        self._x_offsets, self._d_offset = np.array([[offset(row)] for row in columns.T]), offset(self.d)
        self._recorded_x, self._d = columns.T - self._x_offsets, self.d - self._d_offset
        self._least_lag = least_lag
        self._x, self._alignment = self._recorded_x, _clearest_alignment(self._recorded_x, self.d)
        self.carrier_offset = self._undo_carrier_offset() if np.iscomplexobj(self.d) else 0.0

    @property
    def lag_samples(self) -> int | None:
        """By how many samples the response's peak follows ``x``, after any jump. None if none stands out."""
        return self.jump.after if self.jump else self._alignment.lag

    @cached_property
    def jump(self) -> Jump | None:
        """A sudden change of the lag, if undoing it gains more than undoing any drift does."""
        lag = self._alignment.lag
        if lag is None or not (jump := self._alignment.jump()):
            return None
        drift = self._alignment.drift(lag)
        others_db = max(self._probe(x, lag).erle_db for x in (self._x, stretch(self._x, drift)))
        undone = jump.undone(self._x)
        both = stretch(undone, self._alignment.drift(jump.after, jump))
        undone_db = max(self._probe(x, jump.after).erle_db for x in (undone, both))
        return jump if undone_db > others_db + CLEAR_GAIN_DB else None

    @cached_property
    def drift(self) -> float:
        """The growth of the lag per sample, or zero if undoing it would gain nothing."""
        drift = self._alignment.drift(self._lag, self.jump)
        if abs(drift) * len(self.d) < _LEAST_SLIP:
            return 0.0
        steadied = self._probe(stretch(self._unbroken_x, drift))
        return drift if steadied.erle_db > max(self.unsteadied.erle_db, 0) + CLEAR_GAIN_DB / 2 else 0.0

    @cached_property
    def unsteadied(self) -> FixedFilter:
        """A fixed filter around the lag, with any drift left in."""
        return self._probe(self._unbroken_x)

    @cached_property
    def steady_x(self) -> np.ndarray:
        """The references as rows, with no offsets, and any jump, drift and carrier offset undone."""
        return stretch(self._unbroken_x, self.drift) if self.drift else self._unbroken_x

    @property
    def is_steadied(self) -> bool:
        return bool(self.drift or self.jump or self.carrier_offset)

    @cached_property
    def lateness(self) -> int:
        """By how many samples ``d`` must be delayed for a causal filter to work; 0 if one does."""
        if self.lag_samples is None or self._lag >= _PROBE_WEIGHTS or self._least_lag is not None:
            return 0
        ideal, causal = self._steadied, self._probe(self.steady_x, earliest=0)
        if ideal.erle_db < causal.erle_db + CLEAR_GAIN_DB * (1 if self._lag < 0 else 3):
            return 0
        fits = Wiener(self.steady_x, self._d, self._lag, ideal.taps, -len(self.d))
        delays = (max(-self._lag, 0) + (1 << bits) for bits in range(10))
        enough = (n for n in delays if fits.fit(ideal.taps, -n).erle_db > ideal.erle_db - CLEAR_GAIN_DB)
        return next(enough, max(-ideal.start, 0))

    @property
    def earliest(self) -> int:
        """The first lag at which a tap may lie."""
        return -self.lateness if self._least_lag is None else self._least_lag

    @cached_property
    def is_related(self) -> bool:
        """Whether ``d`` holds any trace of ``x``, however far under the rest of it."""
        if self.lag_samples is not None or self.unsteadied.erle_db >= CLEAR_GAIN_DB / 2:
            return True
        # A weak hum has no lag and no ERLE to speak of. But what one half teaches still holds in the other.
        half = len(self.d) // 2
        learnt = Wiener(self._x[:, :half], self._d[:half], None, _TONE_TAPS).fit(_TONE_TAPS)
        products = (self._d * learnt.output(self._x).conj()).real[half:]
        agreement = np.array([block.mean() for block in np.array_split(products, _TRACE_BLOCKS)])
        return bool(agreement.mean() > _TRACE_SIGNIFICANCE * agreement.std() / math.sqrt(_TRACE_BLOCKS))

    @cached_property
    def as_recorded(self) -> Wiener:
        """Fixed filters for the recordings as they are, but for their offsets."""
        return Wiener(self._recorded_x, self._d, self.lag_samples, _LONGEST, self.earliest)

    @cached_property
    def steady(self) -> Wiener:
        """Fixed filters for ``steady_x``. They show the response that a core must track."""
        if not self.is_steadied:
            return self.as_recorded
        return Wiener(self.steady_x, self._d, self.lag_samples, _LONGEST, self.earliest)

    @cached_property
    def curve(self) -> list[FixedFilter]:
        """The best steady filter at lengths from 1 up, in half octaves, until no greater length gains."""
        curve: list[FixedFilter] = []
        most = self.steady.max_taps
        longest_db = cache(lambda: self.steady.fit(most).erle_db)
        for taps in sorted({min(round(2 ** (k / 2)), most) for k in range(2 * most.bit_length() + 1)}):
            curve.append(self.steady.fit(taps))
            # A second echo may lie far behind the first, beyond any plateau.
            is_level = taps >= 2 * _PROBE_WEIGHTS and curve[-1].erle_db < curve[-5].erle_db + 0.2
            if is_level and longest_db() < curve[-1].erle_db + CLEAR_GAIN_DB / 2:
                break
        return curve

    @property
    def ceiling_db(self) -> float:
        """What the best steady filter of any length cancels. The rest of ``d`` is noise to it."""
        return max(point.erle_db for point in self.curve)

    @cached_property
    def response(self) -> FixedFilter:
        """The shortest steady filter that comes close to the ceiling: within 1 dB, or a tenth of it."""
        return self.shortest(self.ceiling_db - min(1.0, abs(self.ceiling_db) / 10))

    @cached_property
    def whole_response(self) -> FixedFilter:
        """The response with its faint ends: five times as close to the ceiling."""
        return self.shortest(self.ceiling_db - min(0.2, abs(self.ceiling_db) / 50))

    def shortest(self, erle_db: float) -> FixedFilter:
        """Return the shortest steady filter that reaches an ERLE, or the ceiling if that is lower."""
        erle_db = min(erle_db, self.ceiling_db)
        enough = next(point for point in self.curve if point.erle_db >= erle_db)
        too_few = max((point.taps for point in self.curve if point.taps < enough.taps), default=0)
        while enough.taps - too_few > 1 + enough.taps // 100:
            middle = self.steady.fit((too_few + enough.taps) // 2)
            enough, too_few = (middle, too_few) if middle.erle_db >= erle_db else (enough, middle.taps)
        return enough

    @cached_property
    def unexplained(self) -> np.ndarray:
        """What a steady filter around the lag leaves of ``d``."""
        return self._d - self._steadied.output(self.steady_x)

    @cached_property
    def has_offset(self) -> bool:
        """Whether an offset that the response does not carry over would be a large part of the error."""
        if not (self._x_offsets.any() or self._d_offset):
            return False
        fit, rms = self._steadied, self.levels["d"].rms
        left_over = abs(self._d_offset - (fit.weights * self._x_offsets).sum())
        floor = rms * 10 ** (-fit.erle_db / 20)
        if left_over <= max(0.4 * floor, 1e-3 * rms):
            return False
        if not self._x_offsets.any():
            return True
        # Where x has nothing near DC, the fit's gain there is arbitrary, and another may explain the offset.
        raw = Wiener(self.steady_x + self._x_offsets, self.d, self.lag_samples, fit.taps).fit(fit.taps)
        raw_floor = math.hypot(rms, abs(self._d_offset)) * 10 ** (-raw.erle_db / 20)
        return bool(raw_floor > 1.08 * floor)

    @cached_property
    def is_flat_topped(self) -> bool:
        """Whether ``d`` follows ``x`` as well at the extremes of ``x`` as elsewhere, so that none was cut."""
        at_extreme = np.roll(np.any([is_clipped(row) for row in self._x], axis=0), self._lag)
        if self._steadied.erle_db < 20 or not 0 < at_extreme.mean() < 1:
            return False
        error = np.abs(self.unexplained) ** 2
        return bool(error[at_extreme].mean() < 1.5 * error[~at_extreme].mean())

    @property
    def _lag(self) -> int:
        return self.lag_samples or 0

    @cached_property
    def _unbroken_x(self) -> np.ndarray:
        return self.jump.undone(self._x) if self.jump else self._x

    @cached_property
    def _steadied(self) -> FixedFilter:
        return self._probe(self.steady_x) if self.drift else self.unsteadied

    def _undo_carrier_offset(self) -> float:
        """Turn the references along with ``d`` if that gains, and return the cycles a sample."""
        cycles = find_carrier_offset(self._x[0], self._d)
        x = turned(self._x, cycles)
        alignment = _clearest_alignment(x, self.d)
        as_recorded_db = self._probe(self._x, self._alignment.lag or 0).erle_db
        if self._probe(x, alignment.lag or 0).erle_db < max(as_recorded_db, 0) + CLEAR_GAIN_DB:
            return 0.0
        self._x, self._alignment = x, alignment
        return cycles

    def _probe(self, x: np.ndarray, lag: int | None = None, earliest: int | None = None) -> FixedFilter:
        """Return a fixed filter around the lag. It may look ahead, unless ``earliest`` says otherwise."""
        if earliest is None:
            earliest = -len(self.d) if self._least_lag is None else self._least_lag
        fits = Wiener(
            x, self._d, self.lag_samples if lag is None else lag, _PROBE_WEIGHTS // len(x), earliest
        )
        long = fits.fit(fits.max_taps)
        if self._alignment.lag is not None:
            return long
        # A tone leaves a long filter's equations all but singular, and needs only a short one.
        return max(long, fits.fit(_TONE_TAPS), key=lambda fit: fit.erle_db)


def _clearest_alignment(references: np.ndarray, d: np.ndarray) -> Alignment:
    return max((Alignment(x, d) for x in references), key=lambda alignment: alignment.distinctness)
