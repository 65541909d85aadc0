"""The variable step with the bits of the hardware.

As there, a sample's updates and copies land just before the next sample is filtered.
"""

from typing import Any, NamedTuple

import numpy as np

from golden.arrays import Array, Tail
from golden.families.recursion import FixedRecursion
from golden.families.variable_step.formats import VariableStepFormats, log_code
from golden.families.variable_step.options import BASS_BITS, LOUDEST_ERROR, PREDICTOR_LIMIT
from golden.families.variable_step.referee import Errors, judge, new_tally
from golden.families.variable_step.stepping import (
    StepLaw,
    antilogarithm,
    choose_steps,
    next_certainty,
    power_of_two,
)
from golden.kernels.integer import clamp, compare, filter_output, round_off
from golden.kernels.jit import inline, kernel
from golden.kernels.records import Batch, Fir
from golden.spec import Spec

_SCALARS = ("predictor", "threshold", "noise", "certainty", "log_step", "main_bass", "snapshot_bass")
_GUARD = ("d_level", "e_level", "excess", "is_wary")
_UPDATES = ("main_sign", "main_exponent", "shadow_sign", "shadow_exponent")
_COPIES = ("adopts_snapshot", "restarts_shadow", "takes_snapshot")


class _State(NamedTuple):
    w: Array
    shadow: Array
    snapshot: Array
    phi: Array
    direction: Array
    scalars: Array
    in_flight: Array
    tally: Array


class _Filters(NamedTuple):
    """The constants of the three filters on ``phi``."""

    main: Fir
    shadow: Fir
    snapshot: Fir
    last_main_exponent: int
    last_shadow_exponent: int

    @classmethod
    def of(cls, f: VariableStepFormats) -> _Filters:
        main, shadow = _on_phi(f), _on_phi(f.shadow)
        return cls(
            main, shadow, shadow._replace(coefficient_shift=0), f.last_exponent, f.shadow.last_exponent
        )


def _on_phi(f: VariableStepFormats) -> Fir:
    exact = f.coefficient.fraction + f.whitened.fraction
    kept = min(f.product.fraction, exact)
    return Fir.of(f)._replace(
        sample_high=f.whitened.high,
        product_shift=exact - kept,
        partial_shift=kept - f.partial.fraction,
        output_shift=f.partial.fraction - f.whitened.fraction,
    )


class _Constants(NamedTuple):
    references: int
    window: int
    clips: bool
    predicts: bool
    padding: int
    predictor_fraction: int
    predictor_shift: int
    """The bits that the kept ``a`` has below those that multiply."""
    predictor_limit: int
    plain_error_share: float
    clip_factor: int
    clip_shift: int
    guard_bits: int
    strict_guard_bits: int
    snapshot_shift: int
    """The bits that a main weight has below those of the snapshot."""

    @classmethod
    def of(cls, f: VariableStepFormats) -> _Constants:
        options = f.options
        return cls(
            references=f.spec.references,
            window=options.window,
            clips=options.clips,
            predicts=options.predicts,
            padding=f.whitened.fraction + 1 - f.sample.fraction,
            predictor_fraction=f.predictor.fraction,
            predictor_shift=f.held_predictor.fraction - f.predictor.fraction,
            predictor_limit=f.held_predictor.code(PREDICTOR_LIMIT),
            plain_error_share=options.plain_error_share,
            clip_factor=f.clip_factor.code(options.clip_factor),
            clip_shift=f.clip_factor.fraction,
            guard_bits=options.guard_bits,
            strict_guard_bits=options.strict_guard_bits,
            snapshot_shift=f.weight.fraction - f.shadow.coefficient.fraction,
        )


@inline
def _update(w: Array, direction: Array, sign: int, exponent: int, fir: Fir) -> bool:
    """Add or subtract the shifted direction, and return whether a weight clamped.

    It is rounded before it takes the sign. A short shift often ends in a tie, and rounding those upward
    in both cases would pull every weight up.
    """
    shift, clamped = fir.update_shift + exponent, False
    up, down = max(-shift, 0), max(shift, 0)
    for i in range(len(w)):
        exact = w[i] + sign * round_off(direction[i] << up, down)
        w[i] = kept = min(max(exact, fir.weight_low), fir.weight_high)
        clamped |= exact != kept
    return clamped


@kernel
def _land_main(w: Array, state: _State, filters: _Filters, c: _Constants) -> bool:
    """Return whether a weight clamped."""
    due = state.in_flight[0]
    clamped = _update(w, state.direction, due.main_sign, due.main_exponent, filters.main)
    if due.adopts_snapshot:
        for i in range(len(w)):
            w[i] = state.snapshot[i] << c.snapshot_shift
    return clamped


@kernel
def _land_shadow(state: _State, filters: _Filters, c: _Constants) -> None:
    """Follows ``_land_main``, and leaves nothing in flight."""
    due, shadow = state.in_flight[0], state.shadow
    main_shift, shadow_shift = filters.main.coefficient_shift, filters.shadow.coefficient_shift
    _update(shadow, state.direction, due.shadow_sign, due.shadow_exponent, filters.shadow)
    if due.restarts_shadow:
        for i in range(len(shadow)):
            shadow[i] = round_off(state.w[i], main_shift) >> c.snapshot_shift - main_shift << shadow_shift
    if due.takes_snapshot:
        for i in range(len(shadow)):
            state.snapshot[i] = round_off(shadow[i], shadow_shift)
    due.main_sign = due.shadow_sign = due.adopts_snapshot = due.restarts_shadow = due.takes_snapshot = 0


@inline
def _whitened(current: int, previous: int, predictor: int, c: _Constants) -> int:
    """The two cuts err in opposite directions, and so leave no offset."""
    a = predictor >> c.predictor_shift
    return (current << c.padding) - (a * previous << c.padding >> c.predictor_fraction) >> 1


@inline
def _whiten(state: _State, current: Array, previous: Array, c: _Constants) -> tuple[int, int]:
    """Fill ``phi`` and the direction. Return their product, and the sum whose sign moves ``a``."""
    scalars, phi, direction = state.scalars[0], state.phi, state.direction
    a, threshold, energy, gradient, level = scalars.predictor, scalars.threshold, 0, 0, 0
    for i in range(len(phi)):
        phi[i] = value = _whitened(current[i], previous[i], a, c)
        direction[i] = towards = (value > threshold) - (value < -threshold) if c.clips else value
        energy += towards * value
        gradient += value * ((previous[i] > 0) - (previous[i] < 0))
        level += abs(value)
    scalars.threshold = c.clip_factor * level >> c.clip_shift
    return energy, gradient


@inline
def _is_too_loud(scalars: Any, e: int, d: int, adapts: bool, c: _Constants) -> bool:
    scalars.d_level += abs(d) - (scalars.d_level >> c.guard_bits)
    scalars.e_level = max(scalars.e_level + abs(e) - (scalars.e_level >> c.guard_bits), scalars.d_level)
    scalars.excess += abs(e) - int(LOUDEST_ERROR * abs(d)) - (scalars.excess >> c.strict_guard_bits)
    has_excess = scalars.excess >> c.strict_guard_bits > 0
    is_loud = scalars.e_level > LOUDEST_ERROR * scalars.d_level
    return is_loud or (adapts and scalars.is_wary != 0 and has_excess)


@inline
def _whitened_error(weights: Array, phi: Array, desired: int, fir: Fir) -> int:
    return clamp(desired - filter_output(weights, phi, 0, fir), fir.sample_high)


@inline
def _adapt(
    state: _State,
    desired: int,
    error: int,
    energy: int,
    step: int,
    filters: _Filters,
    law: StepLaw,
    c: _Constants,
) -> None:
    scalars, due = state.scalars[0], state.in_flight[0]
    main_error = _whitened_error(state.w, state.phi, desired, filters.main)
    shadow_error = _whitened_error(state.shadow, state.phi, desired, filters.shadow)
    snapshot_error = _whitened_error(state.snapshot, state.phi, desired, filters.snapshot)

    plain_size = int(c.plain_error_share * (abs(error) << c.padding)) >> 1
    steps = choose_steps(scalars, max(abs(main_error), plain_size), energy, step, law)
    scalars.log_step = steps.main
    main_gain, shadow_gain = steps.main - steps.energy, steps.shadow - steps.energy
    due.main_sign, due.main_exponent = power_of_two(main_error, main_gain, filters.last_main_exponent, law)
    due.shadow_sign, due.shadow_exponent = power_of_two(
        shadow_error, shadow_gain, filters.last_shadow_exponent, law
    )

    if not c.predicts:
        scalars.main_bass += main_error - (scalars.main_bass >> BASS_BITS)
        scalars.snapshot_bass += snapshot_error - (scalars.snapshot_bass >> BASS_BITS)
    errors = Errors(main_error, snapshot_error, scalars.main_bass, scalars.snapshot_bass)
    verdict = judge(state.tally[0], errors, desired, c.window)
    scalars.certainty = next_certainty(scalars.certainty, steps, verdict, law)
    scalars.is_wary = steps.main > law.log_wary_step or verdict.suspects_main
    due.adopts_snapshot = verdict.adopts_snapshot
    due.restarts_shadow = verdict.restarts_shadow
    due.takes_snapshot = verdict.block_ends


@kernel
def _run(
    state: _State,
    x: Array,
    d: Array,
    batch: Batch,
    step: int,
    fir: Fir,
    filters: _Filters,
    law: StepLaw,
    c: _Constants,
) -> None:
    """``x`` starts a whole vector early, and ``d`` one sample."""
    scalars, weights = state.scalars[0], len(state.w)
    for n in range(len(batch.d)):
        batch.saturated[n] |= _land_main(state.w, state, filters, c)
        _land_shadow(state, filters, c)

        previous = x[n * c.references : n * c.references + weights]
        current = x[(n + 1) * c.references : (n + 1) * c.references + weights]
        e, y, error, overdriven = compare(filter_output(state.w, current, 0, fir), batch.d[n], fir)
        adapts = not batch.freeze[n] and step != 0
        if _is_too_loud(scalars, error, batch.d[n], adapts, c):
            e, y, overdriven = batch.d[n], 0, False
        batch.e[n], batch.y[n] = e, y
        batch.saturated[n] |= overdriven

        energy, gradient = _whiten(state, current, previous, c)
        if not adapts:
            continue
        desired = _whitened(d[n + 1], d[n], scalars.predictor, c)
        _adapt(state, desired, error, energy, step, filters, law, c)
        if c.predicts and gradient != 0:
            moved = scalars.predictor + (1 << c.predictor_shift if gradient > 0 else -1)
            if abs(moved) <= c.predictor_limit:
                scalars.predictor = moved


def _record(names: tuple[str, ...]) -> Array:
    return np.zeros(1, [(name, np.int64) for name in names])


class Model(FixedRecursion):
    formats: VariableStepFormats

    def __init__(self, spec: Spec) -> None:
        super().__init__(spec)
        f = self.formats
        self._filters, self._law, self._constants = _Filters.of(f), StepLaw.of(f), _Constants.of(f)
        self._x, self._d = Tail(spec.weight_count, np.int64), Tail(1, np.int64)
        shadow, snapshot, phi, direction = np.zeros((4, spec.weight_count), np.int64)
        scalars, in_flight = _record(_SCALARS + _GUARD), _record(_UPDATES + _COPIES)
        scalars["predictor"] = f.held_predictor.code(f.options.first_predictor)
        scalars["log_step"] = log_code(2.0 ** -(f.present_step.fraction + 1))
        self._state = _State(
            self.w, shadow, snapshot, phi, direction, scalars, in_flight, new_tally(np.int64)
        )

    @property
    def present_step(self) -> float:
        number = self.formats.present_step
        return float(number.decode(antilogarithm(int(self._state.scalars["log_step"][0]), number.fraction)))

    def run(self, batch: Batch) -> None:
        x, d, step = self._x.extend(batch.x), self._d.extend(batch.d), self.formats.factor.code(self.step)
        _run(self._state, x, d, batch, step, self.fir, self._filters, self._law, self._constants)

    def land(self, w: Array) -> bool:
        return _land_main(w, self._state, self._filters, self._constants)

    def forget_updates(self) -> None:
        """The main filter's update has landed by now. The shadow's follows it, as in the same pass."""
        _land_shadow(self._state, self._filters, self._constants)
