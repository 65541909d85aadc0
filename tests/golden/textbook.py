"""The equations of the LMS family and the RLS forms, transcribed plainly, and signals of every shape."""

import numpy as np

from golden import Spec

FULL_SCALE = 1 << 15
TUNING = {
    "lms": {"step": 2**-3},
    "clms": {"step": 2**-5, "threshold": 0.06},
    "nlms": {"step": 2**-3, "regularization": 0.01},
    "nclms": {"step": 2**-3, "regularization": 0.1},
    "sign-data": {"step": 2**-6},
    "sign-error": {"step": 2**-10},
    "sign-sign": {"step": 2**-13},
    "rls": {"forgetting": 0.995, "regularization": 0.1, "p_limit": 64},
    "crls": {"forgetting": 0.995, "regularization": 8, "p_limit": 1, "threshold": 0.06, "gain": 4},
}
"""Tuning for a few taps on the inputs below, so that these tests do not depend on the defaults."""


def spec_of(algorithm, **options):
    return Spec(**{"algorithm": algorithm, "taps": 5} | TUNING[algorithm] | options)


def on_parts(function, values):
    if np.iscomplexobj(values):
        return function(values.real) + 1j * function(values.imag)
    return function(values)


def noise(spec, rng, shape, rms):
    values = rng.normal(0, rms, shape)
    return values + 1j * rng.normal(0, rms, shape) if spec.complex else values


def on_grid(values):
    return on_parts(lambda part: np.round(part * FULL_SCALE) / FULL_SCALE, values)


def windows(spec, x):
    """For each sample of d, the values that meet the weights: by reference, then from the newest."""
    columns = x.reshape(len(x), -1).T
    padded = np.pad(columns, ((0, 0), (spec.taps - 1, 0)))
    sliding = np.lib.stride_tricks.sliding_window_view(padded, spec.taps, axis=1)[:, :, ::-1]
    return sliding[:, spec.decimation - 1 :: spec.decimation].swapaxes(0, 1).reshape(-1, spec.weight_count)


def identification(spec, samples, seed=0):
    """``x``, ``d`` and the plant in this Spec's shapes. The inputs differ in level."""
    rng = np.random.default_rng(seed)
    x = noise(spec, rng, (samples, spec.inputs), 0.1) * np.linspace(1, 0.7, spec.inputs)
    x = on_grid(x if spec.references > 1 else x.reshape(-1))
    plant = noise(spec, rng, spec.weight_count, 0.5 / np.sqrt(spec.weight_count * spec.parts))
    d = on_grid(windows(spec, x) @ plant + noise(spec, rng, samples, 1e-3))
    return x, d, plant.reshape(spec.references, -1) if spec.references > 1 else plant


def following_clip(spec, part):
    """Each input against three quarters of its own mean magnitude over the taps that it fills."""
    columns = part.reshape(-1, spec.inputs)
    clipped = np.zeros_like(columns)
    for index, column in enumerate(columns.T):
        length = len(range(spec.decimation - 1 - index % spec.decimation, spec.taps, spec.decimation))
        sums = np.convolve(np.abs(column), np.ones(length))[: len(column)]
        clipped[:, index] = np.sign(column) * (4 * length * np.abs(column) > 3 * sums)
    return clipped.reshape(part.shape)


def direction(spec, x):
    if spec.algorithm == "nclms" and spec.threshold is None:
        return on_parts(lambda part: following_clip(spec, part), x)
    if spec.kind.ternary:
        return on_parts(lambda part: np.sign(part) * (np.abs(part) > (spec.threshold or 0)), x)
    return x


def equaliser_errors(spec, y, d, mode):
    levels = {"pam2": 2, "pam4": 4, "qpsk": 2, "16qam": 4, "64qam": 8}[spec.constellation]
    axis = np.linspace(spec.level, -spec.level, levels)
    e = (d if mode == "train" else on_parts(lambda part: axis[np.abs(axis - part).argmin()], y)) - y
    modulus = np.mean(axis**4) / np.mean(axis**2)
    scale = 1 / 2 ** np.ceil(np.log2(3 * np.mean(axis**2) - modulus))
    blind = on_parts(lambda part: part * np.clip(scale * (modulus - part**2), -1, 1), y)
    return e, blind if mode == "blind" else e


def lms(spec, x, d, freeze=None, modes=None):
    """Return ``e``, and the weights once every update has landed."""
    kind, vectors, directions = spec.kind, windows(spec, x), windows(spec, direction(spec, x)).conj()
    w, errors, pending = np.zeros(spec.weight_count, vectors.dtype), [], [None] * spec.delay
    if spec.initial_tap is not None:
        w[spec.initial_tap] = 1
    for first in range(0, len(d), spec.block):
        update = 0
        for n in range(first, min(first + spec.block, len(d))):
            y = w @ vectors[n]
            e, error = equaliser_errors(spec, y, d[n], modes[n]) if spec.constellation else (d[n] - y,) * 2
            errors.append(e)
            divisor = (directions[n] @ vectors[n]).real + spec.regularization if kind.normalised else 1
            error = on_parts(np.sign, error) if kind.signed_error else error
            update += spec.step * error * directions[n] / divisor
        pending.append(None if freeze is not None and freeze[first] else update)
        if (landing := pending.pop(0)) is not None:
            w = (1 - spec.leakage) * w + landing
    for landing in pending:
        w = w if landing is None else (1 - spec.leakage) * w + landing
    return np.array(errors), w


def rls(spec, x, d):
    vectors, directions = windows(spec, x), windows(spec, direction(spec, x))
    w, p, errors = np.zeros(spec.weight_count), np.eye(spec.weight_count) / spec.regularization, []
    for vector, c, desired in zip(vectors, directions, d, strict=True):
        errors.append(desired - w @ vector)
        k = p @ c.conj() / (spec.forgetting + c @ p @ c.conj())
        w = (1 - spec.leakage) * w + spec.factor * k * errors[-1]
        p = (p - np.outer(k, c @ p)) / spec.forgetting
    return np.array(errors), w
