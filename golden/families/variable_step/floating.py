"""The variable step in double precision, which is its definition.

Three filters share one history: the main filter ``w``, whose error is the output; a shadow ``s`` with a
fixed step; and a snapshot ``c`` of the shadow. All learn from ``phi = x(n) - a x(n-1)`` and from ``d``
whitened alike. With ``eps`` a filter's error on those, ``g`` either ``phi`` or its clip, and ``E = g'phi``:

    ceiling = step min(1, E / regularization)
    mu      = min(p phi'phi / mean|eps_w|^2, ceiling)
    w      += mu eps_w g / E
    s      += ceiling eps_s g / E

``mu`` is the step of a Kalman filter whose covariance is ``p`` times the identity. Near speech raises
``eps_w``, and so lowers the step at once. ``p`` falls as the filter learns, and ``referee`` raises it again.
A share of the plain error ``|e|`` stands for ``|eps_w|`` whenever it is the greater.
"""

from typing import Any, NamedTuple

import numpy as np

from golden.arrays import Array, Tail
from golden.families.recursion import Recursion
from golden.families.variable_step.options import (
    BASS_BITS,
    CERTAINTY_OCTAVES,
    DOUBT_OCTAVES,
    LOUDEST_ERROR,
    PREDICTOR_LIMIT,
    PREDICTOR_RISE,
    VariableStepOptions,
)
from golden.families.variable_step.referee import Errors, judge, new_tally
from golden.kernels.jit import inline, kernel
from golden.kernels.records import Batch
from golden.kernels.vectors import add_scaled, float_dot
from golden.spec import Spec

_SCALARS = ("predictor", "threshold", "noise", "p", "step", "main_bass", "snapshot_bass")
_GUARD = ("d_level", "e_level", "excess", "is_wary")
_TINY = 1e-100


class _State(NamedTuple):
    w: Array
    shadow: Array
    snapshot: Array
    phi: Array
    direction: Array
    scalars: Array
    tally: Array


class _Constants(NamedTuple):
    references: int
    window: int
    clips: bool
    predicts: bool
    predictor_fall: float
    plain_error_share: float
    regularization: float
    first_p: float
    learning_rate: float
    wary_step: float
    clip_factor: float
    clipped_energy_factor: float
    noise_rate: float
    guard_rate: float
    strict_guard_rate: float

    @classmethod
    def of(cls, spec: Spec) -> _Constants:
        options = VariableStepOptions.of(spec)
        return cls(
            spec.references,
            options.window,
            options.clips,
            options.predicts,
            options.predictor_fall,
            options.plain_error_share,
            max(options.regularization, _TINY),
            options.first_p,
            options.learning_rate,
            options.wary_step,
            options.clip_factor,
            options.clipped_energy_factor,
            noise_rate=2.0**-options.noise_bits,
            guard_rate=2.0**-options.guard_bits,
            strict_guard_rate=2.0**-options.strict_guard_bits,
        )


@inline
def _copy(target: Array, source: Array) -> None:
    for i in range(len(target)):
        target[i] = source[i]


@inline
def _whiten(state: _State, current: Array, previous: Array, c: _Constants) -> float:
    """Fill ``phi`` and the direction. Return a sum whose sign tells which way the best ``a`` lies."""
    scalars, phi, direction = state.scalars[0], state.phi, state.direction
    a, threshold, gradient, level = scalars.predictor, scalars.threshold, 0.0, 0.0
    for i in range(len(phi)):
        phi[i] = value = current[i] - a * previous[i]
        direction[i] = (value > threshold) - (value < -threshold) if c.clips else value
        gradient += value * ((previous[i] > 0) - (previous[i] < 0))
        level += abs(value)
    scalars.threshold = c.clip_factor * level
    return gradient


@inline
def _is_too_loud(scalars: Any, e: float, d: float, adapts: bool, c: _Constants) -> bool:
    """Return whether the output is to be ``d`` itself.

    In double talk the echo and the near voice can cancel in ``d`` for a while, so only a wary filter may
    react at once. A frozen one may not: double talk is the usual reason to freeze.
    The level of ``e`` never counts as under that of ``d``, so a quiet past excuses no burst.
    """
    scalars.d_level += c.guard_rate * (abs(d) - scalars.d_level)
    scalars.e_level = max(scalars.e_level + c.guard_rate * (abs(e) - scalars.e_level), scalars.d_level)
    scalars.excess += c.strict_guard_rate * (abs(e) - LOUDEST_ERROR * abs(d) - scalars.excess)
    is_loud = scalars.e_level > LOUDEST_ERROR * scalars.d_level
    return is_loud or (adapts and scalars.is_wary > 0 and scalars.excess > 0)


@inline
def _adapt(state: _State, desired: float, error: float, step: float, c: _Constants) -> None:
    scalars, phi = state.scalars[0], state.phi
    main_error = desired - float_dot(state.w, phi)
    shadow_error = desired - float_dot(state.shadow, phi)
    snapshot_error = desired - float_dot(state.snapshot, phi)
    energy = float_dot(state.direction, phi) + _TINY

    scalars.noise += c.noise_rate * (max(abs(main_error), c.plain_error_share * abs(error)) - scalars.noise)
    input_energy = c.clipped_energy_factor * energy**2 if c.clips else energy
    input_to_noise = input_energy / (scalars.noise**2 + _TINY)
    ceiling = step * min(1.0, energy / c.regularization)
    scalars.step = min(scalars.p * input_to_noise, ceiling)
    add_scaled(state.w, scalars.step * main_error / energy, state.direction)
    add_scaled(state.shadow, ceiling * shadow_error / energy, state.direction)
    scalars.p = max(scalars.p * 2 ** (-c.learning_rate * scalars.step), c.first_p / 2.0**CERTAINTY_OCTAVES)

    if not c.predicts:
        scalars.main_bass += (main_error - scalars.main_bass) / 2**BASS_BITS
        scalars.snapshot_bass += (snapshot_error - scalars.snapshot_bass) / 2**BASS_BITS
    errors = Errors(main_error, snapshot_error, scalars.main_bass, scalars.snapshot_bass)
    verdict = judge(state.tally[0], errors, desired, c.window)
    scalars.is_wary = scalars.step > c.wary_step or verdict.suspects_main
    if verdict.block_ends and energy > c.regularization:
        scalars.p = min(scalars.p * 2**DOUBT_OCTAVES, c.first_p)
    if verdict.doubts_main:
        scalars.p = min(max(scalars.p, 1 / input_to_noise), c.first_p)
    if verdict.adopts_snapshot:
        _copy(state.w, state.snapshot)
    if verdict.restarts_shadow:
        _copy(state.shadow, state.w)
    if verdict.block_ends:
        _copy(state.snapshot, state.shadow)


@kernel
def _run(state: _State, x: Array, d: Array, batch: Batch, step: float, c: _Constants) -> None:
    """``x`` starts a whole vector early, and ``d`` one sample."""
    scalars, weights = state.scalars[0], len(state.w)
    for n in range(len(batch.d)):
        previous = x[n * c.references : n * c.references + weights]
        current = x[(n + 1) * c.references : (n + 1) * c.references + weights]
        y = float_dot(state.w, current)
        error, adapts = batch.d[n] - y, not batch.freeze[n]
        batch.y[n] = 0.0 if _is_too_loud(scalars, error, batch.d[n], adapts, c) else y
        batch.e[n] = batch.d[n] - batch.y[n]

        gradient = _whiten(state, current, previous, c)
        if not adapts:
            continue
        _adapt(state, d[n + 1] - scalars.predictor * d[n], error, step, c)
        if c.predicts and gradient != 0:
            moved = scalars.predictor + (PREDICTOR_RISE if gradient > 0 else -c.predictor_fall)
            if abs(moved) <= PREDICTOR_LIMIT:
                scalars.predictor = moved


class Model(Recursion):
    def __init__(self, spec: Spec) -> None:
        super().__init__(spec)
        options = VariableStepOptions.of(spec)
        self._constants = _Constants.of(spec)
        self._x, self._d = Tail(spec.weight_count, np.float64), Tail(1, np.float64)
        shadow, snapshot, phi, direction = np.zeros((4, spec.weight_count))
        scalars = np.zeros(1, [(name, np.float64) for name in _SCALARS + _GUARD])
        scalars["predictor"], scalars["p"] = options.first_predictor, options.first_p
        self._state = _State(self.w, shadow, snapshot, phi, direction, scalars, new_tally(np.float64))

    @property
    def present_step(self) -> float:
        return float(self._state.scalars["step"][0])

    def run(self, batch: Batch) -> None:
        _run(self._state, self._x.extend(batch.x), self._d.extend(batch.d), batch, self.step, self._constants)
