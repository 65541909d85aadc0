"""Lanes whose update direction is a history of samples, as in the LMS family and AP-DE."""

from functools import partial

from amaranth import Cat, Const, Shape

from rtl.blocks.arith import multiply
from rtl.blocks.lanes import Lanes
from rtl.blocks.storage import History
from rtl.context import Context
from rtl.schedule.state import Relay
from rtl.schedule.timed import Timed


class Transversal:
    """Filters with weights that lack the updates of the last ``delay`` samples.

    ``output`` and ``departed()`` can be used at once. The loop is closed afterwards, by ``send``, with an
    update of ``scalar * 2**-exponent`` times the regressor vector that is ``age`` samples old.
    A constant ``direction_factor`` multiplies that vector in each lane.
    """

    def __init__(
        self,
        context: Context,
        scalar_shape: Shape,
        scalar_fraction: int,
        *,
        delay: int = 0,
        age: int = 0,
        exponent_width: int = 0,
        direction_factor: Timed | None = None,
    ) -> None:
        self._context, pipe, formats = context, context.pipe, context.formats
        lanes = Lanes(context, context.x.cycle + 2, context.lanes)
        sweep = lanes.sweep
        # Then the direction is the input vector as the last pass left it, and one memory serves both.
        shared = sweep.count > 1 and delay + age == 0 and not context.spec.kind.ternary
        self._regressor: Relay | None = None
        if shared:
            self._inputs = self._input_history(lanes, lanes.cycle, keep_previous=True)
            directions = self._inputs.previous
        else:
            with pipe.block("directions"):
                width = formats.regressor.width
                tagged = width + (context.access is not None)
                self._regressor = Relay(
                    pipe, "regressor", tagged, cycle=lanes.cycle - 2, passes=delay + age + 1
                )
                word = self._regressor.output
                sample = word.holding(word.value[:width].as_signed(), formats.regressor.fraction)
                advances = word.holding(word.value[-1]) if context.access else Timed(pipe, Const(1))
                directions = History(sweep, "direction", sample, advances, lanes.cycle).current
        if direction_factor is not None:
            with pipe.block("directions"):
                directions = [
                    multiply(direction, direction_factor, "scaled_direction") for direction in directions
                ]

        relay = partial(Relay, pipe, cycle=directions[0].cycle, span=sweep.count, passes=delay + 1)
        self._scalar = relay("scalar", scalar_shape, scalar_fraction, lanes=sweep.lanes)
        self._exponent = relay("scalar_exponent", exponent_width) if exponent_width else None
        self._leaks = relay("leaks", 1)
        exponent = self._exponent.output if self._exponent else None
        coefficients = lanes.update(self._scalar.outputs, directions, self._leaks.output, exponent)
        if not shared:
            self._inputs = self._input_history(lanes, coefficients[0].cycle)
        self.output = lanes.filter(coefficients, self._inputs.current)

    def _input_history(self, lanes: Lanes, cycle: int, keep_previous: bool = False) -> History:
        pipe = self._context.pipe
        with pipe.block("inputs"):
            return History(lanes.sweep, "input", self._context.x, pipe.is_sample, cycle, keep_previous)

    def departed(self) -> Timed:
        """Return the input that has just left the filter."""
        with self._context.pipe.block("inputs"):
            return self._inputs.departed()

    def send(self, regressor: Timed, scalar: Timed, leaks: Timed, exponent: Timed | None = None) -> None:
        pipe = self._context.pipe
        if self._regressor:
            with pipe.block("directions"):
                self._regressor.send(regressor.flag(Cat, pipe.is_sample))
        with pipe.block("feedback"):
            self._scalar.send(scalar)
            if self._exponent and exponent is not None:
                self._exponent.send(exponent)
            if self._context.spec.leakage:
                self._leaks.send(leaks)
