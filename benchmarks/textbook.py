"""The baseline: LMS as a textbook draws it, with the filter, the error and the update in one clock."""

from amaranth import Module, Mux, Signal, Value, signed
from amaranth.build import Platform
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out
from amaranth.sim import Simulator, SimulatorContext

from golden.arrays import Array

_SAMPLE, _WEIGHT, _COEFFICIENT = 16, 24, 18
_WEIGHT_FRACTION = 21


class TextbookLms(wiring.Component):
    """16-bit data and a step of 1/2. It rounds as the cores do, but clamps only the error."""

    x: In(signed(_SAMPLE))
    d: In(signed(_SAMPLE))
    e: Out(signed(_SAMPLE))

    def __init__(self, taps: int) -> None:
        self._taps = taps
        super().__init__()

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        history = [self.x, *(Signal(signed(_SAMPLE), name=f"x{k}") for k in range(1, self._taps))]
        weights = [Signal(signed(_WEIGHT), name=f"w{k}") for k in range(self._taps)]
        dropped = _WEIGHT - _COEFFICIENT
        terms = [w.shift_right(dropped) * x for w, x in zip(weights, history, strict=True)]
        while len(terms) > 1:
            terms = [sum(terms[k + 1 : k + 2], terms[k]) for k in range(0, len(terms), 2)]
        exact = Signal(signed(2 * _SAMPLE))
        high = (1 << _SAMPLE - 1) - 1
        m.d.comb += [
            exact.eq(self.d - _rounded(terms[0], _WEIGHT_FRACTION - dropped)),
            self.e.eq(Mux(exact > high, high, Mux(exact < ~high, ~high, exact))),
        ]
        shift = 2 * (_SAMPLE - 1) + 1 - _WEIGHT_FRACTION
        m.d.sync += [w.eq(w + _rounded(self.e * x, shift)) for w, x in zip(weights, history, strict=True)]
        m.d.sync += [older.eq(newer) for older, newer in zip(history[1:], history, strict=False)]
        return m

    def errors(self, x: Array, d: Array) -> list[int]:
        """Simulate it on these codes."""
        errors = []

        async def bench(ctx: SimulatorContext) -> None:
            for pair in zip(x.tolist(), d.tolist(), strict=True):
                for port, code in zip((self.x, self.d), pair, strict=True):
                    ctx.set(port, code)
                errors.append(ctx.get(self.e))
                await ctx.tick()

        simulator = Simulator(self)
        simulator.add_clock(1e-6)
        simulator.add_testbench(bench)
        simulator.run()
        return errors


def _rounded(value: Value, shift: int) -> Value:
    return (value + (1 << shift - 1)).shift_right(shift)
