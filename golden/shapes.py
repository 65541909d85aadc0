"""Between the shapes of users' arrays and those of the models.

Users give ``x`` as ``(N,)``, as ``(N, references)`` or as ``(decimation * N,)``. Their weights are
``(taps,)`` or ``(references, taps)``. Here every array is real, with a last axis of parts: one, or the
real and the imaginary.
"""

import numpy as np
from numpy.typing import ArrayLike

from golden.arrays import Array, as_parts, number_type
from golden.formats import Format
from golden.signals import checked_signal
from golden.spec import RequestError, Spec


def signal_parts(spec: Spec, name: str, values: ArrayLike, *, any_level: bool) -> Array:
    """Check ``x`` or ``d`` in full-scale units, and return its parts."""
    signal = checked_signal(name, values, any_level=any_level)
    _check_shape(spec, name, signal, _row_shape(spec, name))
    return _float_parts(spec, signal)


def code_parts(spec: Spec, name: str, values: ArrayLike, sample: Format) -> Array:
    """Check ``x`` or ``d`` as integer codes, and return its parts."""
    codes = np.atleast_1d(values)
    fits = (
        codes.dtype.kind in "iu" and sample.low <= codes.min(initial=0) <= codes.max(initial=0) <= sample.high
    )
    if codes.size and not fits:
        raise RequestError(f"{name} must hold integers from {sample.low} to {sample.high}")
    _check_shape(spec, name, codes, _row_shape(spec, name) + ((2,) if spec.complex else ()))
    codes = np.require(codes, np.int64, ("C", "W"))
    return codes if spec.complex else codes[..., np.newaxis]


def user_codes(parts: Array) -> Array:
    """Only complex codes keep their axis of parts."""
    return parts[..., 0] if parts.shape[-1] == 1 else parts


def by_sample(spec: Spec, x: Array, d: Array) -> tuple[Array, Array]:
    """Return both as samples by inputs by parts, with the input that meets the first weight last."""
    if len(x) != spec.decimation * len(d):
        needed = f"; --decimation needs {spec.decimation} of x for each of d" if spec.decimation > 1 else ""
        raise RequestError(f"x has {len(x)} samples and d has {len(d)}{needed}")
    if spec.references > 1:
        x = np.ascontiguousarray(x[:, ::-1])
    return x.reshape(len(d), spec.inputs, spec.parts), d.reshape(len(d), 1, spec.parts)


def flags(name: str, values: ArrayLike | None, samples: int) -> Array:
    """Return the value of a one-bit port at each sample."""
    given = np.asarray(False if values is None else values, dtype=np.bool_)
    if given.shape not in ((), (samples,)):
        raise RequestError(f"{name} must be one value, or one for each of the {samples} samples")
    return np.full(samples, given)


def user_weights(spec: Spec, stored: Array) -> Array:
    """Return the parts of a model's weights, newest tap first and with a row for each reference."""
    newest_first = as_parts(stored)[::-1]
    if spec.references == 1:
        return newest_first
    return newest_first.reshape(spec.taps, spec.references, spec.parts).swapaxes(0, 1)


def stored_weights(spec: Spec, weights: ArrayLike) -> Array:
    """Check a user's weights, and return their parts in the order of a model's."""
    given = np.atleast_1d(weights)
    # Whole numbers are fair weights, though they are no fair signal.
    given = checked_signal("weights", given * 1.0 if given.dtype.kind in "iu" else given, any_level=True)
    _check_shape(spec, "weights", given, (spec.taps,) if spec.references > 1 else ())
    if given.size != spec.weight_count:
        each = f" of each of {spec.references} references" if spec.references > 1 else ""
        raise RequestError(f"{given.size} weights were given for {spec.taps} taps{each}")
    return _float_parts(spec, given.T.reshape(-1))[::-1]


def _row_shape(spec: Spec, name: str) -> tuple[int, ...]:
    return (spec.references,) if name == "x" and spec.references > 1 else ()


def _check_shape(spec: Spec, name: str, array: Array, row_shape: tuple[int, ...]) -> None:
    is_complex = array.dtype.kind == "c"
    if array.shape[1:] == row_shape and (spec.complex or not is_complex):
        return
    layout = f"an array of shape (N, {', '.join(map(str, row_shape))})" if row_shape else "one row"
    noun = "numbers" if spec.complex else "real numbers"
    remedy = "; a Spec with complex=True takes I/Q data" if is_complex and not spec.complex else ""
    raise RequestError(f"{name} must be {layout} of {noun}, not {array.dtype} of shape {array.shape}{remedy}")


def _float_parts(spec: Spec, values: Array) -> Array:
    return as_parts(np.require(values, number_type(np.float64, spec.complex), ("C", "W")))
