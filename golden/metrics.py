"""How well a filter did.

ERLE is ``10 log10(var d / var e)`` over the second half of a run, so an offset is never counted as echo.
A large step raises it by following the wanted signal in ``d``, which damages that signal. The held ERLE
filters with weights that are too old to have followed anything, and so cannot be raised that way.
"""

import math
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from golden.constellations import CONSTELLATIONS
from golden.filter import Filter, Outputs
from golden.formats import DC_BLOCK_BITS, Formats
from golden.spec import RequestError, Spec
from golden.theory.conditions import decibels
from golden.theory.passages import rms

__all__ = [
    "Meter",
    "Variance",
    "aligned",
    "decibels",
    "erle_db",
    "evm_db",
    "held_erle_db",
    "nearest_points",
    "symbol_error_rate",
]

Array = NDArray[Any]

HOLD_SAMPLES = 256
"""Held weights are between this and twice this many samples old. ``docs/theory.md`` has the measurements."""

_FEWEST_HOLDS = 16
"""A run too short for this many holds gets shorter ones, or its second half would meet unlearnt weights."""

_BLOCK = 1 << 16
_ALIGNING_SYMBOLS = 8192


def erle_db(d: ArrayLike, e: ArrayLike) -> float:
    """Return ``10 log10(var d / var e)`` over the second half of a run, real or complex.

    It is infinite for a perfect filter, and NaN for a silent ``d`` or an overflow.
    """
    desired, error = _paired(d=d, e=e)
    half = len(desired) // 2
    return _ratio_db(Variance().add(desired[half:]), Variance().add(error[half:]))


def held_erle_db(spec: Spec, x: ArrayLike, d: ArrayLike, *, engine: str = "fixed") -> float:
    """Run ``spec`` from power-up, and return its ERLE with weights too old to have followed ``d``."""
    reference, desired = np.atleast_1d(x), np.atleast_1d(d)
    meter = Meter(Filter(spec, engine), len(desired))
    meter.process(reference, desired)
    return meter.held_erle_db


def evm_db(y: ArrayLike, symbols: ArrayLike) -> float:
    """Return the error vector's power over that of the symbols. Lower is better."""
    output, wanted = _paired(y=y, symbols=symbols)
    with np.errstate(all="ignore"):
        return float(decibels(np.divide(rms(output - wanted), rms(wanted)) ** 2))


def symbol_error_rate(spec: Spec, y: ArrayLike, symbols: ArrayLike) -> float:
    """Return the share of the outputs whose nearest point is not the symbol."""
    output, wanted = _paired(y=y, symbols=symbols)
    wrong = nearest_points(spec, output) != nearest_points(spec, wanted)
    return float(np.mean(wrong | ~np.isfinite(output))) if len(wrong) else math.nan


def nearest_points(spec: Spec, y: ArrayLike) -> Array:
    """Return the point of the Spec's constellation that is nearest to each output."""
    if spec.constellation is None or spec.level is None:
        raise RequestError("this filter has no constellation")
    constellation, output = CONSTELLATIONS[spec.constellation], np.asarray(y)
    axis, thresholds = np.array(constellation.axis(spec.level)), constellation.thresholds(spec.level)
    real, imaginary = (axis[np.digitize(part, thresholds)] for part in (output.real, output.imag))
    return real + 1j * imaginary if spec.complex else real


def aligned(y: ArrayLike, symbols: ArrayLike, max_delay: int) -> tuple[Array, Array]:
    """Undo what a blind equaliser cannot know: its delay, and a quarter turn or for real symbols a sign.

    Return the outputs, turned, and the symbols that they stand for, cut to where both exist.
    """
    output, wanted = _paired(y=y, symbols=symbols)
    turns = np.array([1, 1j, -1, -1j] if np.iscomplexobj(output) else [1, -1])
    reach = min(max_delay, len(output) // 2)
    late = slice(-max(_ALIGNING_SYMBOLS, 4 * reach), None)
    size = 2 * len(output[late]) + 1
    correlation = np.fft.ifft(np.fft.fft(output[late], size) * np.fft.fft(wanted[late], size).conj())
    delays = np.arange(-reach, reach + 1)
    agreement = np.outer(turns, correlation[delays]).real
    turn, index = np.unravel_index(agreement.argmax(), agreement.shape)
    early, behind = max(-delays[index], 0), max(delays[index], 0)
    return turns[turn] * output[behind : len(output) - early], wanted[early : len(wanted) - behind]


class Variance:
    """The variance of a real or complex signal that arrives in blocks."""

    def __init__(self) -> None:
        self._count, self._mean, self._squares = 0, 0j, 0.0

    def add(self, values: Array) -> Variance:
        for start in range(0, len(values), _BLOCK):
            block = values[start : start + _BLOCK].astype(np.result_type(values, np.float64))
            with np.errstate(all="ignore"):
                mean = block.mean()
                block -= mean
                # Chan's update: sums of squares about each block's own mean lose nothing to a large offset.
                shift, share = mean - self._mean, len(block) / (self._count + len(block))
                self._squares += np.vdot(block, block).real + abs(shift) ** 2 * self._count * share
                self._mean += shift * share
            self._count += len(block)
        return self

    @property
    def value(self) -> float:
        return float(self._squares / self._count) if self._count else math.nan


class Meter:
    """Stands in for a Filter's ``process`` over a run of known length, and measures it in bounded memory.

    The model must be at power-up. The figures are ready once all ``samples`` have passed.
    """

    def __init__(self, model: Filter, samples: int) -> None:
        self.model = model
        self._half = samples // 2
        self._hold = min(HOLD_SAMPLES, max(samples // _FEWEST_HOLDS, 1))
        self._position = 0
        self._frozen = _FrozenFilter(model.spec, rounded=model.engine == "fixed")
        self._held = self._next_held = model.weights
        self._desired, self._error, self._held_error = Variance(), Variance(), Variance()

    @property
    def erle_db(self) -> float:
        return _ratio_db(self._desired, self._error)

    @property
    def held_erle_db(self) -> float:
        """Never above the ERLE, which also pays for whatever clamped or was rounded."""
        return float(np.minimum(_ratio_db(self._desired, self._held_error), self.erle_db))

    def process(self, x: Array, d: Array, freeze: ArrayLike | None = None) -> Outputs:
        """Filter the next samples, exactly as ``Filter.process`` does."""
        if len(x) != self.model.spec.decimation * len(d):
            raise RequestError(f"x has {len(x)} samples and d has {len(d)}")
        frozen = np.broadcast_to(False if freeze is None else freeze, len(d))
        blocks = [slice(start, start + _BLOCK) for start in range(0, max(len(d), 1), _BLOCK)]
        return _joined([self._process_block(x[self._inputs(b)], d[b], frozen[b]) for b in blocks])

    def _process_block(self, x: Array, d: Array, freeze: Array) -> Outputs:
        # Positions count from the start of this block.
        half = self._half - self._position
        snapshots = range(half - self._hold, len(d), self._hold)
        cuts = [position for position in snapshots if position > 0]
        self._position += len(d)
        self._frozen.load(x, d)

        pieces, held_errors = [], []
        for start, stop in pairwise([0, *cuts, len(d)]):
            piece = slice(start, stop)
            if start in snapshots:
                self._held, self._next_held = self._next_held, self.model.weights
            pieces.append(self.model.process(x[self._inputs(piece)], d[piece], freeze[piece]))
            if half <= start < stop:
                held_errors.append(self._frozen.error(piece, self._held))

        outputs = _joined(pieces)
        if held_errors:
            counted = slice(max(half, 0), None)
            self._desired.add(d[counted])
            self._error.add(outputs.e[counted])
            self._held_error.add(np.concatenate(held_errors))
        return outputs

    def _inputs(self, samples: slice) -> slice:
        """Return the part of x that goes with this part of d."""
        decimation = self.model.spec.decimation
        return slice(decimation * samples.start, decimation * samples.stop)


class _FrozenFilter:
    """A Spec's DC blocker, delays and FIR filter, for weights that are given and do not adapt."""

    def __init__(self, spec: Spec, *, rounded: bool) -> None:
        self._spec = spec
        self._coefficient_unit = 2.0 ** -Formats(spec).coefficient.fraction if rounded else 0.0
        self._past = spec.x_delay * spec.decimation + spec.taps - 1
        self._x: Array = np.zeros((self._past, spec.references))
        self._d: Array = np.zeros((spec.d_delay, 1))
        self._dc_states = [np.zeros((1, spec.inputs)), np.zeros((1, 1))]

    def load(self, x: Array, d: Array) -> None:
        """Take the next block, behind as much of the past as the delays and the taps reach."""
        spec = self._spec
        x, d = x.reshape(-1, spec.inputs), d.reshape(-1, 1)
        if spec.dc_block:
            x, d = self._without_dc(x, 0), self._without_dc(d, 1)
        self._x = np.concatenate([self._x[len(self._x) - self._past :], x.reshape(-1, spec.references)])
        self._d = np.concatenate([self._d[len(self._d) - spec.d_delay :], d])

    def error(self, piece: slice, weights: Array) -> Array:
        """Return the error over this part of the block."""
        taps, decimation = self._spec.taps, self._spec.decimation
        window = self._x[decimation * piece.start : decimation * piece.stop + taps - 1]
        with np.errstate(all="ignore"):
            if self._coefficient_unit:
                weights = np.round(weights / self._coefficient_unit) * self._coefficient_unit
            pairs = zip(window.T, weights.reshape(-1, taps), strict=True)
            y = np.sum([np.convolve(reference, w, "valid") for reference, w in pairs], axis=0)
            return self._d[piece, 0] - y[decimation - 1 :: decimation]

    def _without_dc(self, samples: Array, signal: int) -> Array:
        from scipy.signal import lfilter  # Slow to import, and only this needs it.

        pole = 1 - 2.0**-DC_BLOCK_BITS
        blocked, self._dc_states[signal] = lfilter([1, -1], [1, -pole], samples, 0, self._dc_states[signal])
        return blocked


def _joined(pieces: list[Outputs]) -> Outputs:
    return Outputs(np.concatenate([p.e for p in pieces]), np.concatenate([p.y for p in pieces]))


def _ratio_db(numerator: Variance, denominator: Variance) -> float:
    with np.errstate(all="ignore"):
        return float(decibels(np.divide(numerator.value, denominator.value)))


def _paired(**signals: ArrayLike) -> list[Array]:
    """Return the signals as rows of equal length, or refuse them."""
    arrays = {name: np.asarray(values) for name, values in signals.items()}
    for name, array in arrays.items():
        if array.ndim != 1 or array.dtype.kind not in "iufc":
            raise RequestError(f"{name} must be one row of numbers, not {array.dtype} of shape {array.shape}")
    if len({len(array) for array in arrays.values()}) > 1:
        raise RequestError(" and ".join(f"{name} has {len(array)} samples" for name, array in arrays.items()))
    return list(arrays.values())
