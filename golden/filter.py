"""Run a Spec on signals, whole or block after block."""

import importlib
import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from golden.algorithms.base import Array, Recursion, Tail
from golden.formats import DC_BLOCK_BITS, Format, Formats
from golden.signals import checked_signal
from golden.spec import RequestError, Spec, checked_option, flag

_BLOCK = 1 << 15
"""Samples given to a kernel at once, which bounds its working memory."""


class Outputs(NamedTuple):
    e: Array
    y: Array


class Run(NamedTuple):
    e: Array
    y: Array
    weights: Array
    saturations: int


class Filter:
    """An adaptive filter that keeps its state between calls.

    The ``fixed`` engine gives the bits of the hardware. The ``float`` engine is the textbook recursion
    in double precision, at any signal level. ``saturations`` counts the samples at which some value
    clamped, and ``first_saturation`` is the index of the first.
    """

    def __init__(self, spec: Spec, engine: str = "fixed") -> None:
        if engine not in ("fixed", "float"):
            raise RequestError(f"unknown engine {engine!r}; choose fixed or float")
        if spec.complex or spec.inputs * spec.block > 1 or spec.constellation or spec.variable_step:
            raise RequestError("this mix of options has no model yet")
        self.spec, self.engine = spec, engine
        self._formats = Formats(spec) if engine == "fixed" else None
        self.reset()

    def reset(self) -> None:
        """Return to the state at power-up, tuning included."""
        family = importlib.import_module(f"golden.algorithms.{self.spec.kind.family}")
        self.model: Recursion = (family.FixedModel if self._formats else family.FloatModel)(self.spec)
        self.samples = self.saturations = 0
        self.first_saturation: int | None = None
        self._x_line = Tail(self.spec.x_delay, self.model.dtype)
        self._d_line = Tail(self.spec.d_delay, self.model.dtype)
        self._dc_states: Array = np.zeros((2, 1), self.model.dtype)

    def clear(self) -> None:
        """Forget every sample and keep the tuning, as the register port's CLEAR does."""
        tuning = self.model.step, self.model.threshold, self.model.inflation
        self.reset()
        self.model.step, self.model.threshold, self.model.inflation = tuning

    def process(self, x: ArrayLike, d: ArrayLike, freeze: ArrayLike | None = None) -> Outputs:
        """Filter the next samples, in full-scale units. Where ``freeze`` is true a sample adapts nothing."""
        any_level = self._formats is None
        x, d = _real_row("x", x, any_level), _real_row("d", d, any_level)
        if self._formats is None:
            return self._process(x, d, freeze)
        sample = self._formats.sample
        e, y = self._process(sample.encode(x), sample.encode(d), freeze)
        return Outputs(sample.decode(e), sample.decode(y))

    def process_codes(self, x: ArrayLike, d: ArrayLike, freeze: ArrayLike | None = None) -> Outputs:
        """As ``process``, on the integers that the hardware sees."""
        sample = self._fixed_formats().sample
        return self._process(_codes("x", x, sample), _codes("d", d, sample), freeze)

    @property
    def weights(self) -> Array:
        """The weights with every update in flight landed. The first multiplies the newest sample."""
        w = self.model.landed()[::-1]
        return self._formats.weight.decode(w) if self._formats else w

    @property
    def weight_codes(self) -> Array:
        self._fixed_formats()
        return self.model.landed()[::-1]

    def settle(self) -> None:
        """Land the updates in flight now, as any access to the weights through the register port does."""
        self._count_saturations(np.array([self.model.land(self.model.w)]))
        self.model.forget_updates()

    def load_weights(self, weights: ArrayLike) -> None:
        """Settle, then replace the weights."""
        w = _real_row("weights", np.multiply(weights, 1.0), any_level=True)
        if len(w) != self.spec.taps:
            raise RequestError(f"{len(w)} weights were given for {self.spec.taps} taps")
        if f := self._formats:
            if np.abs(w).max() > 2**f.weight.magnitude_bits + 2.0**-f.coefficient.fraction:
                span = f"-{self.spec.weight_range} to {self.spec.weight_range}"
                raise RequestError(f"a weight of size {np.abs(w).max():g} is outside the range {span}")
            codes = np.floor(w * 2.0**f.weight.fraction + 0.5).astype(np.int64)
            w = np.clip(codes, f.weight.low - f.weight_offset, f.weight.high - f.weight_offset)
        self.settle()
        self.model.w = w[::-1].copy()

    def retune(
        self, *, step: float | None = None, threshold: float | None = None, forgetting: float | None = None
    ) -> None:
        """Change the tuning from the next sample on, as a write to the register port does.

        For ``crls``, ``step`` sets the gain. The formats stay those of the Spec, so the fixed engine
        rounds each value to its register and refuses one that the register cannot hold.
        """
        spec, f, model = self.spec, self._formats, self.model
        new_step, new_threshold, new_inflation = model.step, model.threshold, model.inflation
        if step is not None:
            new_step = self._checked("gain" if spec.gain else "step", step)
            new_step = _in_register("step", new_step, f.factor) if f else new_step
        if threshold is not None:
            new_threshold = self._checked("threshold", threshold)
            if f and new_threshold >= 1:
                raise RequestError(f"a threshold of {threshold:g} is at or above full scale")
        if forgetting is not None:
            new_inflation = 1 / self._checked("forgetting", forgetting) - 1
            new_inflation = (
                _in_register("1 / forgetting - 1", new_inflation, f.inflation) if f else new_inflation
            )
        model.step, model.threshold, model.inflation = new_step, new_threshold, new_inflation

    def _checked(self, name: str, value: float) -> float:
        if getattr(self.spec, name) is None:
            raise RequestError(f"this {self.spec.algorithm} filter has no {flag(name)} to change")
        return checked_option(name, value, self.spec.kind, self.spec.taps)

    def _fixed_formats(self) -> Formats:
        if self._formats is None:
            raise RequestError("only the fixed engine works on integer codes")
        return self._formats

    def _process(self, x: Array, d: Array, freeze: ArrayLike | None) -> Outputs:
        if len(x) != len(d):
            raise RequestError(f"x has {len(x)} samples and d has {len(d)}")
        frozen = np.asarray(False if freeze is None else freeze, dtype=np.bool_)
        if frozen.shape not in ((), x.shape):
            raise RequestError(f"freeze must be one value, or one for each of the {len(x)} samples")
        frozen = np.full(len(x), frozen)
        e, y = np.empty_like(x), np.empty_like(x)
        for start in range(0, len(x), _BLOCK):
            block = slice(start, start + _BLOCK)
            self._process_block(x[block], d[block], frozen[block], e[block], y[block])
        return Outputs(e, y)

    def _process_block(self, x: Array, d: Array, freeze: Array, e: Array, y: Array) -> None:
        saturated = np.zeros(len(x), np.bool_)
        if self.spec.dc_block:
            x, d = (self._block_dc(*pair, saturated) for pair in zip((x, d), self._dc_states, strict=True))
        if self.spec.x_delay:
            x = self._x_line.extend(x)[: len(x)]
        if self.spec.d_delay:
            d = self._d_line.extend(d)[: len(d)]
        self.model.run(x, d, freeze, e, y, saturated)
        self._count_saturations(saturated)
        self.samples += len(x)

    def _count_saturations(self, saturated: Array) -> None:
        if count := int(np.count_nonzero(saturated)):
            self.saturations += count
            if self.first_saturation is None:
                self.first_saturation = self.samples + int(saturated.argmax())

    def _block_dc(self, samples: Array, state: Array, saturated: Array) -> Array:
        from golden.algorithms import conditioning  # Importing numba is slow, and erle_db does not need it.

        if self._formats is None:
            return conditioning.block_dc_float(samples, state, DC_BLOCK_BITS)
        return conditioning.block_dc_fixed(
            samples, state, DC_BLOCK_BITS, self._formats.sample.high, saturated
        )


def run(
    spec: Spec, x: ArrayLike, d: ArrayLike, *, engine: str = "fixed", freeze: ArrayLike | None = None
) -> Run:
    """Filter a whole signal from power-up."""
    model = Filter(spec, engine)
    return Run(*model.process(x, d, freeze), model.weights, model.saturations)


def erle_db(d: ArrayLike, e: ArrayLike) -> float:
    """Return ``10 log10(sum d^2 / sum e^2)`` over the second half of a run."""
    desired, error = (np.asarray(signal, np.float64) for signal in (d, e))
    desired, error = desired[len(desired) // 2 :], error[len(error) // 2 :]
    with np.errstate(all="ignore"):
        return float(10 * np.log10(desired @ desired / (error @ error)))


def _one_dimensional(name: str, values: ArrayLike) -> Array:
    array = np.atleast_1d(values)
    if array.ndim != 1 or array.dtype.kind not in "iuf":
        raise RequestError(
            f"{name} must be one row of real numbers, not {array.dtype} of shape {array.shape}"
        )
    return array


def _real_row(name: str, values: ArrayLike, any_level: bool) -> Array:
    signal = checked_signal(name, values, any_level=any_level)
    return np.require(_one_dimensional(name, signal), np.float64, ("C", "W"))


def _codes(name: str, values: ArrayLike, sample: Format) -> Array:
    array = _one_dimensional(name, values)
    if len(array) and (array.dtype.kind == "f" or array.min() < sample.low or array.max() > sample.high):
        raise RequestError(f"{name} must hold integers from {sample.low} to {sample.high}")
    return np.require(array, np.int64, ("C", "W"))


def _in_register(name: str, value: float, register: Format) -> float:
    code, unit = register.code(value), math.ldexp(1, -register.fraction)
    if value and not 1 <= code <= register.high:
        raise RequestError(f"{name} = {value:g} is outside this core's {unit:g} to {register.high * unit:g}")
    return code * unit
