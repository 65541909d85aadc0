"""Other libraries' filters behind one call: ``peer(spec, x, d)`` returns the error signal.

Each is driven in the fastest way that its library offers. liquid-dsp is Debian's ``libliquid-dev``.
"""

import ctypes
import ctypes.util
import functools
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
import padasip
import pydaptivefiltering
from apytypes import APyFixed, APyFixedArray, OverflowMode, QuantizationMode
from numpy.lib.stride_tricks import sliding_window_view
from pyroomacoustics import adaptive

from golden.formats import Formats
from golden.spec import Spec

Peer = Callable[[Spec, np.ndarray, np.ndarray], np.ndarray]


def _regressors(spec: Spec, x: np.ndarray) -> np.ndarray:
    return sliding_window_view(np.pad(x, (spec.taps - 1, 0)), spec.taps)[:, ::-1]


def _padasip(make: Callable[[Any], Any]) -> Peer:
    return lambda spec, x, d: make(spec).run(d, _regressors(spec, x))[1]


def _pydaptivefiltering(make: Callable[[Any], Any]) -> Peer:
    return lambda spec, x, d: np.real(make(spec).optimize(x, d).errors)


def _pyroomacoustics(make: Callable[[Any], Any]) -> Peer:
    def run(spec: Spec, x: np.ndarray, d: np.ndarray) -> np.ndarray:
        model = make(spec)
        for pair in zip(x, d, strict=True):
            model.update(*pair)
        # It does not return its error, so this is the error of its final weights.
        return d - np.convolve(x, model.w)[: len(x)]

    return run


_pad, _pyd = padasip.filters, pydaptivefiltering

PYTHON: dict[str, dict[str, Peer]] = {
    "lms": {
        "padasip": _padasip(lambda s: _pad.FilterLMS(s.taps, mu=s.step, w="zeros")),
        "pydaptivefiltering": _pydaptivefiltering(lambda s: _pyd.LMS(s.taps - 1, s.step)),
        "pyroomacoustics": _pyroomacoustics(lambda s: adaptive.BlockLMS(s.taps, s.step)),
    },
    "nlms": {
        "padasip": _padasip(lambda s: _pad.FilterNLMS(s.taps, mu=s.step, eps=s.regularization, w="zeros")),
        "pydaptivefiltering": _pydaptivefiltering(lambda s: _pyd.NLMS(s.taps - 1, s.step, s.regularization)),
        "pyroomacoustics": _pyroomacoustics(lambda s: adaptive.NLMS(s.taps, s.step)),
    },
    "sign-data": {"pydaptivefiltering": _pydaptivefiltering(lambda s: _pyd.SignData(s.taps - 1, s.step / 2))},
    "sign-error": {"pydaptivefiltering": _pydaptivefiltering(lambda s: _pyd.SignError(s.taps - 1, s.step))},
    "sign-sign": {"padasip": _padasip(lambda s: _pad.FilterSSLMS(s.taps, mu=s.step, w="zeros"))},
    "rls": {
        "padasip": _padasip(
            lambda s: _pad.FilterRLS(s.taps, mu=s.forgetting, eps=s.regularization, w="zeros")
        ),
        "pydaptivefiltering": _pydaptivefiltering(
            lambda s: _pyd.RLS(s.taps - 1, s.regularization, s.forgetting)
        ),
        "pyroomacoustics": _pyroomacoustics(lambda s: adaptive.RLS(s.taps, s.forgetting, s.regularization)),
    },
    "ap": {
        "padasip": _padasip(
            lambda s: _pad.FilterAP(s.taps, mu=s.step, order=s.order + 1, ifc=s.regularization, w="zeros")
        ),
        "pydaptivefiltering": _pydaptivefiltering(
            lambda s: _pyd.AffineProjection(s.taps - 1, s.step, s.regularization, s.order)
        ),
    },
}


@functools.cache
def _liquid_loop() -> Callable[..., None]:
    """Return a compiled loop over liquid-dsp's calls, so that Python costs it nothing."""
    if (path := ctypes.util.find_library("liquid")) is None:
        raise SystemExit("liquid-dsp is not installed: on Debian it is libliquid-dev")
    library, pointer, real = ctypes.CDLL(path), ctypes.c_void_p, ctypes.c_float

    def function(name: str, result: Any, *arguments: Any) -> Any:
        return ctypes.CFUNCTYPE(result, *arguments)((f"eqlms_rrrf_{name}", library))

    create = function("create", pointer, pointer, ctypes.c_uint)
    set_step = function("set_bw", ctypes.c_int, pointer, real)
    push = function("push", ctypes.c_int, pointer, real)
    execute = function("execute", ctypes.c_int, pointer, pointer)
    adapt = function("step", ctypes.c_int, pointer, real, real)
    destroy = function("destroy", ctypes.c_int, pointer)

    @numba.njit
    def loop(weights: np.ndarray, step: float, x: np.ndarray, d: np.ndarray, e: np.ndarray) -> None:
        equaliser, y = create(weights.ctypes, len(weights)), np.zeros(1, np.float32)
        set_step(equaliser, step)
        for n in range(len(x)):
            push(equaliser, x[n])
            execute(equaliser, y.ctypes)
            adapt(equaliser, d[n], y[0])
            e[n] = d[n] - y[0]
        destroy(equaliser)

    return loop


def liquid_nlms(spec: Spec, x: np.ndarray, d: np.ndarray) -> np.ndarray:
    """``eqlms``, which is NLMS in single precision and without regularisation."""
    e = np.empty(len(x))
    _liquid_loop()(np.zeros(spec.taps, np.float32), spec.step, x, d, e)
    return e


def apytypes_lms(spec: Spec, x: np.ndarray, d: np.ndarray) -> np.ndarray:
    """LMS in the Spec's formats, with one array operation for each step of a sample."""
    formats = Formats(spec)
    sample, weight, coefficient, factor = (
        {"bits": number.width, "frac_bits": number.fraction}
        for number in (formats.sample, formats.weight, formats.coefficient, formats.factor)
    )
    nearest: dict[str, Any] = {"quantization": QuantizationMode.RND, "overflow": OverflowMode.SAT}
    history = APyFixedArray.from_float(np.pad(x, (spec.taps - 1, 0)), **sample)
    desired = APyFixedArray.from_float(d, **sample)
    w, step = APyFixedArray.zeros(spec.taps, **weight), APyFixed.from_float(spec.factor, **factor)
    e = np.empty(len(x))
    for n in range(len(x)):
        window = history[n : n + spec.taps]
        error = (desired[n] - w.cast(**coefficient, **nearest) @ window).cast(**sample, **nearest)
        w = (w + window * (step * error)).cast(**weight, **nearest)
        e[n] = float(error)
    return e
