"""The filters that a search may choose from: where it starts, and the moves from one to the next."""

import math
from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any

import golden
import rtl
from golden.catalogue import CATALOGUE, HARDWARE
from golden.spec import LIMITS, RequestError, Spec
from synth.analysis.diagnosis import Diagnosis
from synth.cli.options import AUTO

Options = dict[str, Any]
"""Spec fields. Widths that are absent follow the tuning."""

TUNING = ("step", "forgetting", "gain", "threshold", "regularization")
EXTRAS = ("coefficient_width", "x_delay", "dc_block", "step", "gain", "forgetting")
"""What costs a block of its own: a second multiplier, a delay line, a filter, an adder in a factor."""

_ORDERS = (1, 2, 4)
_SCAN = (4, -4, 8, -8, 12, -12, 16, -16)
_TRACKING_TAPS = 256
_SHORT_TAPS = 32
"""Up to this length, taps that stand in for a delay line may be the cheaper of the two."""
_PARTICULAR = {name for row in CATALOGUE.values() for name in (*row.tuning, *row.extras)}


class Space:
    """``held`` is what the user set, which no move changes."""

    def __init__(
        self,
        diagnosis: Diagnosis,
        held: Mapping[str, Any],
        erle_db: float,
        *,
        multiplier_width: int,
        fewest_taps: int = 1,
    ) -> None:
        self._diagnosis, self.held, self._multiplier_width = diagnosis, dict(held), multiplier_width
        self._best_delay = cache(diagnosis.steady.best_delay)
        slip = math.ceil(abs(diagnosis.drift) * len(diagnosis.x))
        self.longest = diagnosis.shortest(diagnosis.ceiling_db - 0.2).taps + slip
        if erle_db > diagnosis.ceiling_db - 1:
            # Such a goal takes tracking, and a fixed filter says little of how many taps that needs.
            self.longest = max(2 * self.longest, _TRACKING_TAPS)
        needed = min(diagnosis.shortest(erle_db + 3).taps, diagnosis.response.taps) + slip
        self._fewest_taps, self._first_taps = fewest_taps, max(needed, fewest_taps)

    def variants(self) -> list[Options]:
        """Return each algorithm, at each order, that takes every option that the user set."""
        particular = [
            name for name in self.held if name in _PARTICULAR and self.held[name] != getattr(Spec, name)
        ]
        names = [self.held["algorithm"]] if "algorithm" in self.held else list(HARDWARE)
        variants: list[Options] = []
        for kind in (CATALOGUE[name] for name in names):
            if "algorithm" in self.held or all(map(kind.takes, particular)):
                orders = _ORDERS if kind.takes("order") and "order" not in self.held else [None]
                variants += [{"algorithm": kind.name} | ({"order": n} if n else {}) for n in orders]
        if not variants:
            raise RequestError(f"no algorithm takes all of {', '.join(particular)}")
        return variants

    def start(self, variant: Options) -> Options:
        """Return a first try: as long as a fixed filter needs, with the safe tuning that theory gives."""
        kind = CATALOGUE[variant["algorithm"]]
        taps = self.held.get("taps", min(self._first_taps, kind.max_taps))
        # Even an offset that the response carries over slows the adaptation, once it outweighs the signal.
        x = self._diagnosis.levels["x"]
        dc_block = self._diagnosis.has_offset or abs(x.offset) > x.rms
        options = {"taps": taps, "x_delay": self._best_delay(taps), "dc_block": dc_block}
        options = options | variant | self.held
        if automatic := [name for name, value in options.items() if value == AUTO]:
            filled = rtl.fill_pipeline(lambda lag: self.spec(options | dict.fromkeys(automatic, lag)))
            options |= dict.fromkeys(automatic, filled.lag)
        spec = self.spec(options)
        for name in TUNING:
            if name not in self.held and name in kind.tuning:
                options[name] = _turned(name, getattr(spec, name), 0, whole=True)
        return options

    def length_limit_db(self, algorithm: str) -> float:
        """Return what a fixed filter of this algorithm's greatest length cancels, if that is too short."""
        taps = CATALOGUE[algorithm].max_taps
        is_short = taps < self._first_taps and "taps" not in self.held
        return self._diagnosis.steady.fit(taps).erle_db if is_short else math.inf

    def spec(self, options: Options) -> Spec:
        """Return the Spec for these options. Raises RequestError if there is none."""
        return golden.tune(self._diagnosis.x, self._diagnosis.d, **options)

    def scan(self, options: Options) -> Iterator[Options]:
        """Yield the options at speeds of adaptation up to eight octaves either way, the nearest first."""
        for name in ("step", "forgetting"):
            if name in options and name not in self.held:
                yield from (options | {name: _turned(name, options[name], turn)} for turn in _SCAN)

    def neighbours(self, options: Options, stride: int, keep: str = "") -> Iterator[tuple[str, Options]]:
        """Yield the name and result of each move of ``stride`` half octaves that leaves ``keep`` alone."""
        free = {*options} - {*self.held, keep}
        for turn in (stride, -stride):
            for name in TUNING:
                if name in free:
                    yield f"{name}{turn}", options | {name: _turned(name, options[name], turn)}
            if "taps" in free:
                change = max(1, round(options["taps"] * (2 ** (stride / 8) - 1)))
                yield f"taps{turn}", self._resized(options, options["taps"] + change * turn // stride, keep)
            if "x_delay" in free:
                shift = max(1, options["taps"] * stride // 64) * turn // stride
                yield f"x_delay{turn}", options | {"x_delay": max(options["x_delay"] + shift, 0)}
            # Stability and speed pull along a ridge on which these rise together.
            for partner in free & {"regularization", "threshold"} if "step" in free else ():
                both = {name: _turned(name, options[name], turn) for name in ("step", partner)}
                yield f"step and {partner}{turn}", options | both

    def changed(self, options: Options, name: str, value: int) -> Options:
        """Return the options at another length or width. A coefficient is never wider than its weight."""
        if name == "taps":
            return self._resized(options, value)
        if name == "weight_width" and options.get("coefficient_width", 0) > value:
            return options | {name: value, "coefficient_width": value}
        return options | {name: value}

    def least(self, name: str) -> int:
        """Return the least value that the length or a width may take."""
        return (
            self._fewest_taps if name == "taps" else self.held.get("coefficient_width", int(LIMITS[name][0]))
        )

    def skeleton(self, options: Options) -> Options:
        """Return a filter that costs no more than any useful one of this algorithm."""
        widths = {name: self.least(name) for name in ("weight_width", "coefficient_width")}
        undelayed = {"x_delay": 0} if options["x_delay"] < max(self.longest, _SHORT_TAPS) else {}
        least = {"taps": max(self._fewest_taps, options["taps"] // 4), "dc_block": False} | widths | undelayed
        return options | {name: value for name, value in least.items() if name not in self.held}

    def without(self, options: Options, extra: str) -> Iterator[Options]:
        """Yield each way to do without one of the EXTRAS."""
        if extra in self.held:
            return
        value = getattr(self.spec(options), extra)
        if extra == "coefficient_width":
            if value > self._multiplier_width:
                yield options | {extra: self._multiplier_width}
        elif extra == "x_delay":
            if value:
                room = 0 if "taps" in self.held else max(self.longest, _SHORT_TAPS) - options["taps"]
                yield options | {extra: 0, "taps": options["taps"] + (value if value <= room else 0)}
        elif extra == "dc_block":
            if value:
                yield options | {extra: False}
        elif value and not math.isclose(_turned(extra, value, 0, whole=True), value, rel_tol=1e-12):
            yield from (options | {extra: _turned(extra, value, turn)} for turn in (1, -1))

    def _resized(self, options: Options, taps: int, keep: str = "") -> Options:
        if "taps" in self.held:
            return options
        taps = max(self._fewest_taps, min(taps, max(self.longest, options["taps"])))
        # Once the delay line is gone, a change of length does not bring it back.
        if taps == options["taps"] or "x_delay" in {*self.held, keep} or not options["x_delay"]:
            return options | {"taps": taps}
        return options | {"taps": taps, "x_delay": self._best_delay(taps)}


def _turned(name: str, value: float, half_octaves: int, *, whole: bool = False) -> float:
    """Scale a tuning value. Factors stay at 1 or 1.5 times a power of two, which cost at most one adder."""
    if name == "forgetting":
        return 1 / (1 + _turned("step", 1 / value - 1, half_octaves, whole=whole))
    if name in ("threshold", "regularization"):
        return float(f"{value * 2 ** (half_octaves / (1 if name == 'regularization' else 2)):.3g}")
    octave, half = divmod(round(2 * math.log2(value)) + half_octaves, 2)
    return 2.0**octave * (1.5 if half and not whole else 1.0)
