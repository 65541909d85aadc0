"""The main filter, its shadow and the shadow's snapshot, on one sweep."""

from dataclasses import replace
from typing import NamedTuple

from amaranth import Cat, Const, Mux, signed

from golden.families.variable_step.formats import VariableStepFormats
from golden.formats import Formats
from rtl.blocks.arith import magnitude, shift_right
from rtl.blocks.lanes import Lanes, Update, Vector, narrowed
from rtl.blocks.numbers import Number
from rtl.blocks.storage import bank
from rtl.context import Context, WeightStore
from rtl.families.variable_step.records import Error, Errors, PowerOfTwo, Verdict
from rtl.families.variable_step.scalars import either, times_power
from rtl.families.variable_step.whitening import Whitened
from rtl.schedule.sequencer import Sweep
from rtl.schedule.state import State
from rtl.schedule.timed import Timed


class _ShiftedUpdate:
    """Carries a filter's power of two to the next pass, and there makes the increments by shifts alone."""

    def __init__(self, formats: VariableStepFormats, sweep: Sweep, cycle: int, prefix: str) -> None:
        self._formats, self._sweep, self._prefix = formats, sweep, prefix
        pipe, timing = sweep.pipe, {"cycle": cycle, "span": sweep.count}
        self._exponent: State | None = None
        if formats.options.clips:
            # The direction only adds or subtracts the scalar, so one shift serves all lanes.
            shape, fraction = signed(formats.weight.width), formats.weight.fraction
        else:
            shape, fraction = signed(2), 0
            self._exponent = State(pipe, f"{prefix}exponent", formats.last_exponent.bit_length(), **timing)
        self._scalar = State(pipe, f"{prefix}scalar", shape, fraction, lanes=sweep.lanes, **timing)

    def increments(self, lanes: Lanes, directions: Vector) -> Vector:
        if self._exponent is None:
            return lanes.increments([Update([Number.of(copy) for copy in self._scalar.copies], directions)])
        cycle, count = directions[0].cycle, self._sweep.count
        exponent = self._exponent.old.spread(cycle, count)
        with self._sweep.pipe.block(f"{self._prefix}update", self._increment):
            pairs = zip(self._scalar.copies, directions, strict=True)
            return [self._increment(sign.spread(cycle, count), g.real, exponent) for sign, g in pairs]

    def _increment(self, sign: Timed, direction: Timed, exponent: Timed) -> Number:
        """Shift each tap's direction by the exponent of an earlier sample, to give the weight's increment.

        It is negated by its complement. The weight's adder completes that as it rounds.
        """
        weight, name = self._formats.weight, f"{self._prefix}increment"
        greatest = self._greatest(direction).truncated(weight.fraction + 1)
        signed_greatest = greatest.map(lambda bits, by: Mux(by[0], Mux(by[1], ~bits, bits), 0), sign)
        shifted = shift_right(signed_greatest.reg(name), exponent, weight.fraction, f"{name}_shifted")
        return Number.of(narrowed(shifted, weight, weight.fraction + 1, name))

    def send(self, update: PowerOfTwo) -> None:
        always, scalar = update.sign.pipe.always, update.sign
        if self._exponent is None:
            fraction, name = self._formats.weight.fraction, f"{self._prefix}next_scalar"
            scalar = shift_right(self._greatest(scalar), update.exponent, fraction - 1, name)
        else:
            self._exponent.write(update.exponent, when=always)
        self._scalar.write(scalar, when=always)

    def _greatest(self, value: Timed) -> Timed:
        return times_power(value, -self._formats.scalar.fraction)


class _Copies(NamedTuple):
    """The copies that the last sample's verdict asked for: a flag each, held through the sweep."""

    adopts_snapshot: State
    restarts_shadow: State
    takes_snapshot: State


class Filters:
    """Lands the updates and copies of the sample before. The new weights are there from ``cycle``.

    ``output`` and ``errors`` filter with them, and ``send`` closes the loop.
    """

    def __init__(self, context: Context, formats: VariableStepFormats, sweep: Sweep, cycle: int) -> None:
        pipe = context.pipe
        self._pipe, self._formats, self._sweep = pipe, formats, sweep
        self._main = Lanes(context, sweep)
        self._shadow = Lanes(replace(context, formats=formats.shadow), sweep, "shadow_")
        with pipe.block("directions"):
            self._directions = bank(
                sweep, "direction", context.type_of(formats.direction, formats.options.clips)
            )
            directions = self._directions.read(cycle)
        with pipe.block("snapshot"):
            self._snapshot = bank(sweep, "snapshot", context.type_of(formats.shadow.coefficient))
        with pipe.block("feedback", self.send):
            self._main_update = _ShiftedUpdate(formats, sweep, cycle, "")
            self._shadow_update = _ShiftedUpdate(formats.shadow, sweep, cycle, "shadow_")
            self._copies = _Copies(*(State(pipe, name, 1, cycle=cycle) for name in _Copies._fields))
        self._land(
            self._main_update.increments(self._main, directions),
            self._shadow_update.increments(self._shadow, directions),
        )

    @property
    def cycle(self) -> int:
        return self._weights[0].cycle

    @property
    def store(self) -> WeightStore:
        return self._main.store

    def output(self, x: Vector) -> Number:
        return self._main.filter(self._weights, x)

    def errors(self, whitened: Whitened) -> Errors:
        def error(lanes: Lanes, weights: Vector, name: str) -> Error:
            output = lanes.filter(weights, whitened.phi).real
            with self._pipe.block("whitened_errors", Error):
                exact = whitened.d.minus_rounded(output).reg(f"exact_{name}")
                value = exact.clamped(self._formats.whitened, name)[0].reg(name)
                return Error(value, magnitude(value).reg(f"{name}_size"))

        return Errors(
            error(self._main, self._weights, "main_error"),
            error(self._shadow, self._shadow_weights, "shadow_error"),
            error(self._shadow, self._snapshot_weights, "snapshot_error"),
        )

    def send(self, directions: Vector, main: PowerOfTwo, shadow: PowerOfTwo, verdict: Verdict) -> None:
        """Carry a sample's updates and copies to the next pass, which applies them to the weights."""
        pipe, copies = self._pipe, self._copies
        with pipe.block("directions"):
            self._directions.replace(directions, pipe.always)
        with pipe.block("feedback"):
            self._main_update.send(main)
            self._shadow_update.send(shadow)
            copies.adopts_snapshot.write(verdict.adopts_snapshot, when=pipe.always)
            copies.restarts_shadow.write(verdict.restarts_shadow, when=pipe.always)
            copies.takes_snapshot.write(verdict.block_ends, when=pipe.always)

    def _land(self, main_increments: Vector, shadow_increments: Vector) -> None:
        pipe, formats, copies = self._pipe, self._formats, self._copies
        with pipe.block("snapshot"):
            snapshot = self._snapshot.read(main_increments[0].cycle)
        main_sums: list[Number] = []

        def adopt(sums: Vector) -> Vector:
            main_sums.extend(each.wire("updated_weight") for each in sums)
            return self._copied(copies.adopts_snapshot, _as_stored(snapshot, formats), main_sums)

        def restart(sums: Vector) -> Vector:
            coefficients = [each.truncated(formats.shadow.coefficient.fraction) for each in main_sums]
            return self._copied(copies.restarts_shadow, _as_stored(coefficients, formats.shadow), sums)

        self._weights = self._main.update(main_increments, pipe.always, adopt)
        self._shadow_weights = self._shadow.update(shadow_increments, pipe.always, restart)
        with pipe.block("snapshot"):
            fresh = [each.truncated(formats.shadow.coefficient.fraction) for each in self._shadow_weights]
            kept = self._copied(copies.takes_snapshot, fresh, snapshot)
            self._snapshot_weights = self._snapshot.replace(kept, pipe.always)

    def _copied(self, is_due: State, source: Vector, own: Vector) -> Vector:
        chooses = is_due.old.spread(max(source[0].cycle, own[0].cycle), self._sweep.count)
        return [Number.of(either(chooses, new.real, old.real)) for new, old in zip(source, own, strict=True)]


def _as_stored(coefficients: Vector, formats: Formats) -> Vector:
    """Return these values as the lanes of ``formats`` keep weights: with their offset added."""
    fraction = formats.weight.fraction
    offset = Const(formats.weight_offset, fraction - coefficients[0].real.fraction)
    return [
        Number.of(each.real.map(lambda bits: Cat(offset, bits).as_signed(), fraction=fraction))
        for each in coefficients
    ]
