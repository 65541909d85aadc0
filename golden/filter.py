"""Run a Spec on signals, whole or a piece at a time."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from golden import families, shapes
from golden.arrays import Array, Tail, as_numbers, as_parts
from golden.constellations import CONSTELLATIONS
from golden.families.recursion import Recursion
from golden.formats import DC_BLOCK_BITS, Format, Formats
from golden.kernels.records import Batch, Mode
from golden.spec import RequestError, Spec, checked_option, flag

_BATCH = 1 << 14
"""Samples given to a kernel at once, which bounds its working memory."""


class Outputs(NamedTuple):
    e: Array
    y: Array


class Run(NamedTuple):
    e: Array
    y: Array
    weights: Array
    saturations: int


class _Input:
    """What ``x`` or ``d`` passes on its way in: a DC blocker on each input and part, then a delay."""

    def __init__(self, spec: Spec, inputs: int, delay: int, part_type: type, sample: Format | None) -> None:
        self._blocks_dc, self._sample = spec.dc_block, sample
        self._levels: Array = np.zeros(inputs * spec.parts, part_type)
        self._line = Tail(delay, part_type, (inputs, spec.parts))

    def __call__(self, parts: Array, saturated: Array) -> Array:
        """Take an array of samples by inputs by parts, and return one row of interleaved numbers."""
        if self._blocks_dc:
            parts = self._without_dc(parts.reshape(len(parts), -1), saturated).reshape(parts.shape)
        if len(self._line.values):
            parts = self._line.delay(parts)
        return as_numbers(parts).reshape(-1)

    def _without_dc(self, columns: Array, saturated: Array) -> Array:
        from golden.kernels import conditioning  # Importing numba is slow, and golden.metrics needs none.

        if self._sample is None:
            return conditioning.block_dc_float(columns, self._levels, DC_BLOCK_BITS)
        return conditioning.block_dc_fixed(columns, self._levels, DC_BLOCK_BITS, self._sample.high, saturated)


class Filter:
    """An adaptive filter that keeps its state between calls.

    The ``fixed`` engine gives the bits of the hardware. The ``float`` engine is the textbook recursion
    in double precision, at any signal level. ``saturations`` counts the samples at which some value
    clamped, and ``first_saturation`` is the index of the first. With a constellation, ``decisions`` holds
    the index of the point nearest each ``y`` of the last call.
    """

    def __init__(self, spec: Spec, engine: str = "fixed") -> None:
        if engine not in ("fixed", "float"):
            raise RequestError(f"unknown engine {engine!r}; choose fixed or float")
        self.spec, self.engine = spec, engine
        self._formats = Formats(spec) if engine == "fixed" else None
        self.reset()

    def reset(self) -> None:
        """Return to the state at power-up, tuning included."""
        spec, sample = self.spec, self._formats.sample if self._formats else None
        self.model: Recursion = families.part(spec, "fixed" if sample else "floating").Model(spec)
        self.samples = self.saturations = 0
        self.first_saturation: int | None = None
        self.decisions: Array = np.zeros(0, np.int64)
        self._x_input = _Input(spec, spec.inputs, spec.x_delay, self.model.part_type, sample)
        self._d_input = _Input(spec, 1, spec.d_delay, self.model.part_type, sample)

    def clear(self) -> None:
        """Forget every sample and keep the tuning, as the register port's CLEAR does."""
        tuning = self.model.step, self.model.threshold, self.model.inflation
        self.reset()
        self.model.step, self.model.threshold, self.model.inflation = tuning

    def process(
        self,
        x: ArrayLike,
        d: ArrayLike,
        freeze: ArrayLike | None = None,
        *,
        train: ArrayLike | None = None,
        blind: ArrayLike | None = None,
    ) -> Outputs:
        """Filter the next samples, in full-scale units.

        ``freeze``, ``train`` and ``blind`` are the ports of those names: one flag, or one for each sample.
        """
        f = self._formats
        x, d = (shapes.signal_parts(self.spec, *named, any_level=not f) for named in (("x", x), ("d", d)))
        if f is None:
            e, y = self._process(x, d, freeze, train, blind)
        else:
            codes = self._process(f.sample.encode(x), f.sample.encode(d), freeze, train, blind)
            e, y = map(f.sample.decode, codes)
        return Outputs(as_numbers(e), as_numbers(y))

    def process_codes(
        self,
        x: ArrayLike,
        d: ArrayLike,
        freeze: ArrayLike | None = None,
        *,
        train: ArrayLike | None = None,
        blind: ArrayLike | None = None,
    ) -> Outputs:
        """As ``process``, on the integers that the hardware sees. Complex ones have a last axis of 2."""
        sample = self._fixed_formats().sample
        x, d = shapes.code_parts(self.spec, "x", x, sample), shapes.code_parts(self.spec, "d", d, sample)
        return Outputs(*map(shapes.user_codes, self._process(x, d, freeze, train, blind)))

    @property
    def weights(self) -> Array:
        """The weights with every update in flight landed. The first multiplies the newest sample."""
        parts = shapes.user_weights(self.spec, self.model.landed())
        return as_numbers(self._formats.weight.decode(parts) if self._formats else parts)

    @property
    def weight_codes(self) -> Array:
        self._fixed_formats()
        return shapes.user_codes(shapes.user_weights(self.spec, self.model.landed()))

    @property
    def present_step(self) -> float:
        """The step that the last sample used, which with ``variable_step`` the filter chose itself."""
        return self.model.present_step

    def settle(self) -> None:
        """Land the updates in flight now, as any access to the weights through the register port does."""
        self._count_saturations(np.array([self.model.land(self.model.w)]))
        self.model.forget_updates()

    def load_weights(self, weights: ArrayLike) -> None:
        """Settle, then replace the weights."""
        parts = shapes.stored_weights(self.spec, weights)
        if f := self._formats:
            largest, span = np.abs(parts).max(), self.spec.weight_range
            if largest > span + 2.0**-f.coefficient.fraction:
                raise RequestError(f"a weight of size {largest:g} is outside the range -{span} to {span}")
            codes = np.floor(parts * 2.0**f.weight.fraction + 0.5).astype(np.int64)
            parts = np.clip(codes, f.weight.low - f.weight_offset, f.weight.high - f.weight_offset)
        self.settle()
        as_parts(self.model.w)[:] = parts

    def retune(
        self, *, step: float | None = None, threshold: float | None = None, forgetting: float | None = None
    ) -> None:
        """Change the tuning from the next sample on, as a write to the register port does.

        For ``crls``, ``step`` sets the gain. The formats stay those of the Spec, so the fixed engine
        rounds each value to its register and refuses one that the register cannot hold.
        """
        model = self.model
        new_step, new_threshold, new_inflation = model.step, model.threshold, model.inflation
        if step is not None:
            new_step = self._checked("gain" if self.spec.gain else "step", step)
            new_step = self._in_register("factor", "step", new_step)
        if threshold is not None:
            new_threshold = self._checked("threshold", threshold)
            if self._formats and new_threshold >= 1:
                raise RequestError(f"a threshold of {threshold:g} is at or above full scale")
        if forgetting is not None:
            new_inflation = 1 / self._checked("forgetting", forgetting) - 1
            new_inflation = self._in_register("inflation", "1 / forgetting - 1", new_inflation)
        model.step, model.threshold, model.inflation = new_step, new_threshold, new_inflation

    def _checked(self, name: str, value: float) -> float:
        if getattr(self.spec, name) is None:
            raise RequestError(f"this {self.spec.algorithm} filter has no {flag(name)} to change")
        return checked_option(name, value, self.spec.kind, self.spec.taps)

    def _in_register(self, format_name: str, name: str, value: float) -> float:
        if self._formats is None:
            return value
        register = self._formats.table()[format_name]
        code, unit = register.code(value), math.ldexp(1, -register.fraction)
        if value and not 1 <= code <= register.high:
            limits = f"{unit:g} to {register.high * unit:g}"
            raise RequestError(f"{name} = {value:g} is outside this core's {limits}")
        return code * unit

    def _fixed_formats(self) -> Formats:
        if self._formats is None:
            raise RequestError("only the fixed engine works on integer codes")
        return self._formats

    def _process(
        self, x: Array, d: Array, freeze: ArrayLike | None, train: ArrayLike | None, blind: ArrayLike | None
    ) -> Outputs:
        """Filter signals that have a last axis of parts, and return ``e`` and ``y`` likewise."""
        x, d = shapes.by_sample(self.spec, x, d)
        samples = len(d)
        frozen, modes = shapes.flags("freeze", freeze, samples), self._modes(train, blind, samples)
        e, y = np.empty(samples, self.model.dtype), np.empty(samples, self.model.dtype)
        for start in range(0, samples, _BATCH):
            part = slice(start, start + _BATCH)
            saturated = np.zeros(len(e[part]), np.bool_)
            inputs = self._x_input(x[part], saturated), self._d_input(d[part], saturated)
            self.model.run(Batch(*inputs, frozen[part], modes[part], e[part], y[part], saturated))
            self._count_saturations(saturated)
            self.samples += len(saturated)
        self._decide(as_parts(y))
        return Outputs(as_parts(e), as_parts(y))

    def _modes(self, train: ArrayLike | None, blind: ArrayLike | None, samples: int) -> Array:
        if not self.spec.constellation:
            if train is not None or blind is not None:
                raise RequestError("train and blind are for an equaliser: give the Spec a constellation")
            return np.full(samples, Mode.TRAIN.value, np.uint8)
        modes = np.full(samples, Mode.DECIDE.value, np.uint8)
        modes[shapes.flags("blind", blind, samples)] = Mode.BLIND
        modes[shapes.flags("train", train, samples)] = Mode.TRAIN
        return modes

    def _decide(self, y: Array) -> None:
        if self.spec.constellation and self.spec.level:
            constellation = CONSTELLATIONS[self.spec.constellation]
            values = self._formats.sample.decode(y) if self._formats else y
            on_axes = np.searchsorted(constellation.thresholds(self.spec.level), values, side="right")
            self.decisions = on_axes @ constellation.levels ** np.arange(self.spec.parts)

    def _count_saturations(self, saturated: Array) -> None:
        if count := int(np.count_nonzero(saturated)):
            self.saturations += count
            if self.first_saturation is None:
                self.first_saturation = self.samples + int(saturated.argmax())


def run(
    spec: Spec,
    x: ArrayLike,
    d: ArrayLike,
    *,
    engine: str = "fixed",
    freeze: ArrayLike | None = None,
    train: ArrayLike | None = None,
    blind: ArrayLike | None = None,
) -> Run:
    """Filter a whole signal from power-up."""
    model = Filter(spec, engine)
    return Run(*model.process(x, d, freeze, train=train, blind=blind), model.weights, model.saturations)
