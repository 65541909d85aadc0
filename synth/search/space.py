"""The filters that a search may choose from: where it starts, and the moves from one to the next."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import golden
import rtl
from golden.catalogue import CATALOGUE, HARDWARE
from golden.spec import LIMITS, RequestError, Spec, flag
from rtl.cells.dsp import operand_width
from synth.analysis.diagnosis import Diagnosis
from synth.analysis.problems import weight_range_for
from synth.request.options import FilterOptions
from synth.search.brief import Brief, may_vary_step, takes_all
from synth.search.span import Span
from synth.search.take import converted

TUNING = ("step", "forgetting", "gain", "threshold", "regularization")
SPEEDS = ("step", "forgetting")
"""The tuning that sets how fast a filter adapts."""
EXTRAS = ("weight_range", "coefficient_width", "x_delay", "step", "gain", "forgetting")
"""What costs a block of its own: a second multiplier, a delay line, an adder in a factor."""

_ORDERS = (1, 2, 4)
_SHORT_TAPS = 32
"""Up to this length, taps that stand in for a delay line may be the cheaper of the two."""


class Space:
    """Each point is a FilterOptions with all of its tuning. Widths that are None follow that tuning."""

    def __init__(self, brief: Brief, diagnosis: Diagnosis, span: Span) -> None:
        self._brief, self._diagnosis, self._span = brief, diagnosis, span
        self._x = converted(diagnosis.x, brief.data_width)
        self.held = set(brief.held.given())
        self._phases = phases = brief.decimation
        for_lanes = math.ceil((brief.hardware.lanes or 1) / (brief.held.references or 1))
        self._fewest_taps = max(phases * span.fewest, for_lanes)
        self._first_taps = max(phases * span.first, self._fewest_taps)
        self._most_taps = max(phases * span.most, self._first_taps)

    def variants(self) -> list[FilterOptions]:
        """Return each algorithm that takes the user's options: at each order, and with each kind of step."""
        held, variants = self._brief.held, []
        for name in [held.algorithm] if held.algorithm else [n for n in HARDWARE if takes_all(held, n)]:
            plain = replace(held, algorithm=name)
            is_ordered = CATALOGUE[name].takes("order") and held.order is None
            forms = [replace(plain, order=order) for order in _ORDERS] if is_ordered else [plain]
            variants += forms
            if self._brief.is_call and held.variable_step is None and may_vary_step(held, name):
                variants.append(replace(forms[0], variable_step=True))
        if not variants:
            raise RequestError(f"no algorithm takes all of {', '.join(map(flag, sorted(self.held)))}")
        return variants

    def outline(self, variant: FilterOptions) -> FilterOptions:
        """Return a variant with the length, the delays and the weight range that the response calls for."""
        most = CATALOGUE[variant.algorithm or Spec.algorithm].max_taps // (variant.references or 1)
        if self._brief.tail and self._fewest_taps > most:
            raise RequestError(f"{variant.algorithm} has at most {most} taps, too few for --tail")
        taps = variant.taps or min(self._first_taps, most)
        length = math.ceil(taps / self._phases)
        start = self._span.best_start(length)
        options = self._placed(replace(variant, taps=taps), start)
        if variant.dc_block is None:
            options = replace(options, dc_block=self._wants_dc_block and (variant.block or 1) == 1)
        if variant.weight_range is None:
            options = replace(options, weight_range=weight_range_for(self._diagnosis.response))
        if automatic := options.automatic:
            filled = rtl.fill_pipeline(lambda lag: self.spec(_with(options, automatic[0], lag)))
            options = _with(options, automatic[0], filled.lag)
        return options

    def tuned(self, outline: FilterOptions) -> FilterOptions:
        """Return a first try, with the safe tuning that theory gives for the recording."""
        x = None if outline.variable_step else self._x
        spec = golden.tune(x, sample_rate=self._brief.hardware.sample_rate, **outline.given())
        options = replace(outline, step_window=spec.step_window, order=spec.order)
        for name in {*TUNING} & {*spec.kind.tuning} - self.held:
            value = getattr(spec, name)
            options = _with(options, name, value if spec.variable_step else _turned(name, value, whole=True))
        return options

    def spec(self, options: FilterOptions) -> Spec:
        """Return the Spec for these options. Raises RequestError if there is none."""
        level = min(level.rms for name, level in self._diagnosis.levels.items() if name != "d")
        return golden.tune(input_rms=level, **options.given())

    def length_limit_db(self, spec: Spec) -> float:
        """Return what a fixed filter of this algorithm's greatest length cancels, if that is too short."""
        taps = spec.kind.max_taps // spec.references
        is_short = taps < self._first_taps and "taps" not in self.held
        return self._diagnosis.steady.fit(taps).erle_db if is_short else math.inf

    def faster(self, options: FilterOptions, half_octaves: int) -> FilterOptions | None:
        """Return the options at another speed of adaptation, or None if that is not the search's to set."""
        name = next((name for name in SPEEDS if name in self._tunable(options)), None)
        return _with(options, name, _turned(name, getattr(options, name), half_octaves)) if name else None

    def neighbours(self, options: FilterOptions, stride: int, keep: str = "") -> dict[str, FilterOptions]:
        """Return, by name, each move of ``stride`` half octaves that leaves the option ``keep`` alone."""
        tunable = [name for name in self._tunable(options) if name != keep]
        taps = options.taps or 1
        moves: dict[str, FilterOptions] = {}
        for sign in (1, -1):
            turned = {name: _turned(name, getattr(options, name), sign * stride) for name in tunable}
            moves |= {f"{name}{sign}": _with(options, name, value) for name, value in turned.items()}
            if keep != "taps":
                change = max(self._phases, round(taps * (2 ** (stride / 8) - 1)))
                moves[f"taps{sign}"] = self._resized(options, taps + sign * change, keep)
            if keep != "x_delay":
                shift = max(1, taps * stride // 64)
                moves[f"start{sign}"] = self._placed(options, self._start(options) + sign * shift)
            # Stability and speed pull along a ridge on which these rise together.
            for partner in ("regularization", "threshold"):
                if {"step", partner} <= turned.keys():
                    both = _with(moves[f"step{sign}"], partner, turned[partner])
                    moves[f"step and {partner}{sign}"] = both
        return {name: moved for name, moved in moves.items() if moved != options}

    def changed(self, options: FilterOptions, name: str, value: int) -> FilterOptions:
        """Return the options at another length or width. A coefficient is never wider than its weight."""
        if name == "taps":
            return self._resized(options, value)
        if name == "weight_width" and (options.coefficient_width or 0) > value:
            return replace(options, weight_width=value, coefficient_width=value)
        return _with(options, name, value)

    def narrowed(self, options: FilterOptions) -> FilterOptions:
        """Return the options with the weights two bits narrower, if they may be."""
        width = self.spec(options).weight_width - 2
        is_free = "weight_width" not in self.held and width >= self.least("weight_width", options)
        return self.changed(options, "weight_width", width) if is_free else options

    def least(self, name: str, options: FilterOptions) -> int:
        """Return the least value that the length or a width may take."""
        if name == "taps":
            return self._fewest_taps
        integer_bits = (options.weight_range or Spec.weight_range).bit_length()
        least = self._brief.held.coefficient_width or max(int(LIMITS[name][0]), integer_bits + 1)
        if name == "weight_width" and options.variable_step:
            # Such a step gets very small. Weights coarser than the samples stall where chance leaves them.
            return max(least, integer_bits + self._brief.data_width - 1)
        return least

    def skeleton(self, options: FilterOptions) -> FilterOptions:
        """Return a filter that costs no more than any useful one of this variant."""
        taps = options.taps or 1
        least = {name: self.least(name, options) for name in ("weight_width", "coefficient_width")}
        least["taps"] = min(max(self._fewest_taps, taps // 4), taps)
        if (options.x_delay or 0) < max(self._most_taps, _SHORT_TAPS):
            least["x_delay"] = 0
        for name in least.keys() - self.held:
            options = _with(options, name, least[name])
        return options

    def without(self, options: FilterOptions, extra: str) -> Iterator[FilterOptions]:
        """Yield each way to do without one of the EXTRAS."""
        if extra in self.held:
            return
        value = getattr(self.spec(options), extra)
        if extra == "weight_range":
            if value > Spec.weight_range:
                yield replace(options, weight_range=Spec.weight_range)
        elif extra == "coefficient_width":
            if value > (width := operand_width(self._brief.hardware.target.dsp)):
                yield replace(options, coefficient_width=width)
        elif extra == "x_delay":
            taps = options.taps or 1
            if value and "taps" not in self.held and taps + value <= max(self._most_taps, _SHORT_TAPS):
                yield replace(options, x_delay=0, taps=taps + value)
            elif value and (undelayed := self._placed(options, 0)).x_delay == 0:
                yield undelayed
        elif extra in self._tunable(options) and not math.isclose(_turned(extra, value, whole=True), value):
            yield from (_with(options, extra, _turned(extra, value, turn)) for turn in (1, -1))

    @property
    def _wants_dc_block(self) -> bool:
        # Even an offset that the response carries over slows the adaptation, once it outweighs the signal.
        references = [level for name, level in self._diagnosis.levels.items() if name != "d"]
        is_swamped = any(abs(level.offset) > level.rms for level in references)
        return not self._brief.is_equaliser and (self._diagnosis.has_offset or is_swamped)

    def _tunable(self, options: FilterOptions) -> list[str]:
        """A variable step keeps its defaults, which must suit calls that this recording does not show."""
        present = [name for name in TUNING if getattr(options, name) is not None]
        return [] if options.variable_step else [name for name in present if name not in self.held]

    def _start(self, options: FilterOptions) -> int:
        return (options.x_delay or 0) // self._phases - (options.d_delay or 0)

    def _placed(self, options: FilterOptions, start: int) -> FilterOptions:
        """Return the options with the delays that put the first tap at this lag, or as near as is allowed."""
        held = self._brief.held
        start = self._span.allowed_start(start, math.ceil((options.taps or 1) / self._phases))
        d_delay = held.d_delay
        if d_delay is None:
            d_delay = max((held.x_delay or 0) // self._phases - start, 0)
        x_delay = (start + d_delay) * self._phases if held.x_delay is None else held.x_delay
        return replace(options, x_delay=x_delay, d_delay=d_delay)

    def _resized(self, options: FilterOptions, taps: int, keep: str = "") -> FilterOptions:
        taps = max(self._fewest_taps, min(taps, max(self._most_taps, options.taps or 1)))
        if "taps" in self.held or taps == options.taps:
            return options
        # Once the delay line is gone, a change of length does not bring it back.
        stays = keep == "x_delay" or self._start(options) == 0
        start = self._start(options) if stays else self._span.best_start(math.ceil(taps / self._phases))
        return self._placed(replace(options, taps=taps), start)


def _with(options: FilterOptions, name: str, value: Any) -> FilterOptions:
    return replace(options, **{name: value})


def _turned(name: str, value: float, half_octaves: int = 0, *, whole: bool = False) -> float:
    """Scale a tuning value. Factors stay at 1 or 1.5 times a power of two, which cost at most one adder."""
    if name == "forgetting":
        return 1 / (1 + _turned("step", 1 / value - 1, half_octaves, whole=whole))
    if name in ("threshold", "regularization"):
        # The regularisation is a power, so it moves twice as far.
        octaves = half_octaves if name == "regularization" else half_octaves / 2
        return float(f"{value * 2**octaves:.3g}")
    octave, half = divmod(round(2 * math.log2(value)) + half_octaves, 2)
    return 2.0**octave * (1.5 if half and not whole else 1.0)
