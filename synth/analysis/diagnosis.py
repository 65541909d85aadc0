"""What two recordings allow, and what in them would spoil any adaptive filter."""

import math
from dataclasses import asdict, dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np

import golden
from golden.spec import RequestError, Spec
from synth.analysis.alignment import find_drift, find_lag, stretch, whiten
from synth.analysis.correlation import busiest_stretch
from synth.analysis.levels import Levels, colour
from synth.analysis.wiener import FixedFilter, Wiener

MIN_SAMPLES = 64
EXCERPT_SAMPLES = 1 << 18
"""Of a longer recording, only the stretch of this length with the strongest reference is studied."""

_LONGEST = max(row.max_taps for row in golden.CATALOGUE.values())
_PROBE_TAPS = 512
_CLEAR_GAIN_DB = 1.0
"""A cause is reported only if removing it lets a fixed filter cancel this much more."""
_LOW_LEVEL_BITS = 6


@dataclass(frozen=True)
class Problem:
    """``kind`` is late, lag, drift, offset, clipping, level, unrelated or the name of a limit."""

    kind: str
    message: str


class Diagnosis:
    """Measurements of a reference ``x`` and a desired signal ``d``. Each is made when first read."""

    def __init__(self, x: np.ndarray, d: np.ndarray) -> None:
        if len(x) < MIN_SAMPLES:
            raise RequestError(f"{len(x)} samples are too few to study: give at least {MIN_SAMPLES}")
        self.excerpt = busiest_stretch(x, EXCERPT_SAMPLES)
        self.x, self.d = x, d = x[self.excerpt].astype(float), d[self.excerpt].astype(float)
        for name, signal in (("x", x), ("d", d)):
            if signal.min() == signal.max():
                raise RequestError(f"{name} is constant, so there is nothing to adapt to")
        self.levels = {"x": Levels.of(x), "d": Levels.of(d)}
        self._x, self._d = x - self.levels["x"].offset, d - self.levels["d"].offset
        self._whitened = whiten(x - x.mean(), d - d.mean())
        self.lag_samples = find_lag(*self._whitened, x - x.mean())
        self._lag = self.lag_samples or 0

    @cached_property
    def drift(self) -> float:
        """The growth of the lag per sample, or zero if undoing it would gain nothing."""
        drift = find_drift(*self._whitened, self._lag)
        if abs(drift) * len(self._x) < 0.02:
            return 0.0
        steadied = self._probe(stretch(self._x, drift))
        return drift if steadied.erle_db > max(self._ideal.erle_db, 0) + _CLEAR_GAIN_DB / 2 else 0.0

    @cached_property
    def wiener(self) -> Wiener:
        """Fixed filters for the recordings as they are, but for their offsets."""
        return Wiener(self._x, self._d, self._lag, _LONGEST)

    @cached_property
    def steady(self) -> Wiener:
        """Fixed filters once the drift is undone. They show the response that an adaptive one must track."""
        return Wiener(self._steady_x, self._d, self._lag, _LONGEST) if self.drift else self.wiener

    @cached_property
    def curve(self) -> list[FixedFilter]:
        """The best steady filter at lengths from 1 up, until no greater length gains anything."""
        curve: list[FixedFilter] = []
        longest = cache(lambda: self.steady.fit(self.steady.max_taps).erle_db)
        for taps in sorted({min(round(2 ** (k / 2)), self.steady.max_taps) for k in range(29)}):
            curve.append(self.steady.fit(taps))
            # A second echo may lie far behind the first, beyond any plateau.
            is_level = taps >= 2 * _PROBE_TAPS and curve[-1].erle_db < curve[-5].erle_db + 0.2
            if is_level and longest() < curve[-1].erle_db + _CLEAR_GAIN_DB / 2:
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
    def lateness(self) -> int:
        """By how many samples ``d`` must be delayed for a causal filter to work; 0 if one does."""
        if self.lag_samples is None or self._lag >= _PROBE_TAPS:
            return 0
        ideal, causal = self._probe(self._steady_x), self._probe(self._steady_x, causal=True)
        if ideal.erle_db < causal.erle_db + _CLEAR_GAIN_DB * (1 if self._lag < 0 else 3):
            return 0
        fits = Wiener(self._steady_x, self._d, self._lag, _PROBE_TAPS, causal=False)
        advances = (max(-self._lag, 0) + (1 << bits) for bits in range(10))
        enough = (n for n in advances if fits.fit(_PROBE_TAPS, -n).erle_db > ideal.erle_db - _CLEAR_GAIN_DB)
        return next(enough, -ideal.x_delay)

    @property
    def has_offset(self) -> bool:
        """Whether an offset that the response does not carry over would be a large part of the error."""
        x, d = self.levels["x"], self.levels["d"]
        if not (x.offset or d.offset):
            return False
        fit = self._probe(self._steady_x)
        unexplained = d.offset - fit.weights.sum() * x.offset
        floor = d.rms * 10 ** (-fit.erle_db / 20)
        if abs(unexplained) <= max(0.4 * floor, 1e-3 * d.rms):
            return False
        # Where x has nothing near DC, the fit's gain there is arbitrary, and another may explain the offset.
        raw = Wiener(self._steady_x + x.offset, self.d, self._lag, _PROBE_TAPS).fit(_PROBE_TAPS)
        return not x.offset or math.hypot(d.rms, d.offset) * 10 ** (-raw.erle_db / 20) > 1.08 * floor

    def problems(self, data_width: int = 16, frozen_erle_db: float | None = None) -> list[Problem]:
        """Name what is wrong with the recordings. ``frozen_erle_db`` is that of a filter's final weights."""
        found = []
        if self.lateness:
            place = f"peaks {-self._lag} samples before it" if self._lag < 0 else "starts before it"
            advice = f"no causal filter cancels that: delay d by {self.lateness} samples, or swap x and d"
            found.append(Problem("late", f"the reference arrives late: its echo in d {place}; {advice}"))
        if self.drift:
            found.append(Problem("drift", self._drift_message(frozen_erle_db)))
        if self.has_offset:
            offsets = " and ".join(f"{v.offset:.2g} in {name}" for name, v in self.levels.items() if v.offset)
            message = f"a DC offset of {offsets} (full scale is 1) stays in the error; --dc-block removes it"
            found.append(Problem("offset", message))
        for name, level in self.levels.items():
            if level.clipped:
                message = f"{name} is clipped in {100 * level.clipped:.2g} % of its samples"
                found.append(Problem("clipping", f"{message}, which no linear filter can follow"))
            if level.rms < 2.0 ** (_LOW_LEVEL_BITS - data_width):
                message = f"{name} is at a low level, {level.rms_dbfs:.0f} dBFS, for {data_width}-bit samples"
                found.append(Problem("level", f"{message}; raise its gain or --data-width"))
        if self.lag_samples is None and self._ideal.erle_db < _CLEAR_GAIN_DB / 2:
            message = "d shows no trace of x at any lag: check the files, their order and their channels"
            found.append(Problem("unrelated", message))
        return found

    def summary(self) -> dict[str, Any]:
        """Return every measurement, as it stands in ``design.json``."""
        prediction_gain, spread = colour(self._x)
        return {
            "lag_samples": self.lag_samples,
            "drift_ppm": abs(self.drift) * 1e6,
            "lag_trend": "grows" if self.drift > 0 else "shrinks" if self.drift else "steady",
            "reference_late": bool(self.lateness),
            "dc_offset": self.has_offset,
            "levels": {name: asdict(v) | {"rms_dbfs": v.rms_dbfs} for name, v in self.levels.items()},
            "prediction_gain_db": prediction_gain,
            "eigenvalue_spread_db": spread,
            "response_start": self.response.x_delay,
            "response_taps": self.response.taps,
            "ceiling_db": self.ceiling_db,
            "fixed_filters": [
                {"taps": point.taps, "x_delay": point.x_delay, "erle_without_drift_db": point.erle_db}
                | {"erle_db": (self.wiener.fit(point.taps) if self.drift else point).erle_db}
                for point in self.curve
            ],
        }

    @cached_property
    def _steady_x(self) -> np.ndarray:
        return stretch(self._x, self.drift) if self.drift else self._x

    @cached_property
    def _ideal(self) -> FixedFilter:
        return self._probe(self._x)

    def _probe(self, x: np.ndarray, *, causal: bool = False) -> FixedFilter:
        return Wiener(x, self._d, self._lag, _PROBE_TAPS, causal=causal).fit(_PROBE_TAPS)

    def _drift_message(self, frozen_erle_db: float | None) -> str:
        if frozen_erle_db is None:
            held = f"the best fixed filter gives {self._ideal.erle_db:.1f} dB"
        else:
            held = f"with its final weights frozen the ERLE is {frozen_erle_db:.1f} dB"
        return (
            f"the clocks of x and d drift apart by {abs(self.drift) * 1e6:.0f} ppm, so a filter cancels only "
            f"while it adapts: {held}; take both signals from one clock, or resample one"
        )


def frozen_erle_db(spec: Spec, weights: np.ndarray, x: np.ndarray, d: np.ndarray) -> float:
    """Return the ERLE of these weights with adaptation off: what a filter has learnt, not what it tracks."""
    plain = Spec(algorithm="lms", step=1.0, taps=spec.taps, x_delay=spec.x_delay, dc_block=spec.dc_block)
    model = golden.Filter(plain, "float")
    model.load_weights(weights)
    return golden.erle_db(d, model.process(x, d, freeze=True).e)


def warnings_for(
    x: np.ndarray, d: np.ndarray, spec: Spec, erle_db: float | None, weights: np.ndarray | None = None
) -> list[str]:
    """Name what in the recordings holds back a filter that reached ``erle_db`` and ended at ``weights``."""
    try:
        diagnosis = Diagnosis(x, d)
    except RequestError:
        return []
    frozen = None
    if diagnosis.drift and weights is not None and np.isfinite(weights).all():
        frozen = frozen_erle_db(spec, weights, x[-2 * EXCERPT_SAMPLES :], d[-2 * EXCERPT_SAMPLES :])
    problems = diagnosis.problems(spec.data_width, frozen)
    lag = diagnosis.lag_samples or 0
    if lag > 0 and not spec.x_delay <= lag < spec.x_delay + spec.taps:
        better = diagnosis.steady.fit(spec.taps)
        if erle_db is None or math.isnan(erle_db) or better.erle_db > erle_db + _CLEAR_GAIN_DB / 2:
            span = f"the taps cover lags {spec.x_delay} to {spec.x_delay + spec.taps - 1}"
            advice = f"try --x-delay {better.x_delay}, or let `design` choose"
            problems.insert(0, Problem("lag", f"d follows x at a lag of {lag} samples, but {span}; {advice}"))
    return [problem.message for problem in problems if not (problem.kind == "offset" and spec.dc_block)]
