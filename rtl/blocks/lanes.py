"""The lanes that every algorithm shares: one sweep applies an earlier update and filters the new sample."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from amaranth import Cat

from golden.formats import Format
from rtl.blocks import fast_fir
from rtl.blocks.access import WeightPort
from rtl.blocks.accumulators import Accumulators
from rtl.blocks.arith import any_of, multiply, shift_right
from rtl.blocks.numbers import Number, Ternary
from rtl.blocks.products import product, selected_sum, sum_of
from rtl.blocks.storage import Initial, RamBank, RegisterBank, bank, clocks_to_read
from rtl.context import Context, WeightStore
from rtl.schedule.sequencer import Sweep
from rtl.schedule.timed import Timed

_LEAKAGE_CLOCKS = 3
"""A weight in RAM is read this much earlier if it leaks: two clocks to scale it, and one to subtract."""

Vector = Sequence[Number]
"""A stream for each lane."""


class Update(NamedTuple):
    """One sample's ``scalar * direction``. Each lane has its copy of the scalar."""

    scalars: Sequence[Number]
    directions: Vector


def tap_sweep(context: Context, lanes: int) -> tuple[Sweep, int]:
    """Return the sweep over the weights, and the earliest cycle at which an update may arrive for it."""
    sweep = Sweep(context.pipe, "tap", context.x_cycle + 2, context.spec.weight_count, lanes)
    return sweep, sweep.cycle + clocks_to_read(sweep) + _LEAKAGE_CLOCKS * bool(context.spec.leakage)


class Lanes:
    """The weights: each pass reads them, adds its increments, clamps them and writes them back.

    They are stored with half a coefficient bit added, so that cutting them rounds to nearest.
    A core may have several, told apart by ``prefix``, on one sweep. The one without is the main filter:
    the register port sees it, and only its clamps raise ``saturated``.
    """

    def __init__(self, context: Context, sweep: Sweep, prefix: str = "") -> None:
        self._context, self._formats, self._sweep, self._prefix = context, context.formats, sweep, prefix
        self._block, self._name, formats = f"{prefix}weights", f"{prefix}weight", context.formats
        element, tap = context.type_of(formats.weight), context.spec.initial_tap
        ones = {} if tap is None else {tap: formats.weight.code(1) + formats.weight_offset}
        initial = Initial(formats.weight_offset, ones)
        with context.pipe.block(self._block, Lanes):
            if formats.weight_offset > 1:
                context.pipe.name_constant("half_coefficient_bit", formats.weight_offset)
            self.bank: RamBank | RegisterBank | Accumulators
            self._port: WeightPort | None = None
            # A delay hides every other loop, which leaves that of the weights to set the clock.
            if sweep.depth == 1 and context.spec.delay and not (context.spec.leakage or context.access):
                self.bank = Accumulators(sweep, self._name, element, initial)
                return
            self.bank = bank(sweep, self._name, element, initial)
            if context.access and not prefix:
                self._port = WeightPort(context.access, sweep, self.bank)

    @property
    def store(self) -> WeightStore:
        """Ask after ``update``."""
        own, sweep = self.bank, self._sweep
        rams = own.ram.banks if isinstance(own, RamBank) else []
        return WeightStore(
            memories={("datapath", self._block, ram.name): ram.memory.data for ram in rams},
            register=Cat() if isinstance(own, RamBank) else own.bits,
            formats=self._formats,
            lanes=sweep.lanes,
            channels=sweep.pipe.channels,
            access_clocks=self._port.clocks if self._port else 0,
            has_clamping_adders=isinstance(own, Accumulators),
        )

    def increments(
        self, updates: Sequence[Update], exponent: Timed | None = None, *, conjugate: bool = True
    ) -> list[Number]:
        """Multiply the scalar of an earlier sample by each tap's direction, to give the weight's increment.

        It is the exact sum over ``updates`` of ``scalar * conj(direction) * 2**-exponent``, to be rounded
        by the weight's adder. The scalars must hold from the directions' cycle through the sweep.
        """
        cycle, count = updates[0].directions[0].cycle, self._sweep.count
        with self._context.pipe.block(f"{self._prefix}update", self.increments):
            shift = None if exponent is None else exponent.spread(cycle, count)
            return [
                self._increment(
                    [(each.scalars[lane].spread(cycle, count), each.directions[lane]) for each in updates],
                    shift,
                    conjugate,
                    f"{self._prefix}increment{lane}",
                )
                for lane in range(self._sweep.lanes)
            ]

    def update(
        self, increments: Vector, leaks: Timed, substitute: Callable[[Vector], Vector] | None = None
    ) -> list[Number]:
        """Add the increments, and return the new weights a clock later. They leak first if ``leaks``.

        ``substitute`` may put other weights in the place of the sums, to copy a filter.
        """
        pipe, bank = self._context.pipe, self.bank
        with pipe.block(self._block):
            if isinstance(bank, Accumulators):
                weights, overflows = bank.add(increments)
                self._alarm(overflows)
                return weights
            pairs = zip(self._old(bank, increments[0].cycle, leaks), increments, strict=True)
            sums = [old.plus_rounded(increment) for old, increment in pairs]
            if isinstance(bank, RamBank) and not (substitute or self._port):
                # No loop runs through this adder, so its register can stand before the clamp.
                weights = self._clamped(
                    [each.reg(f"{self._name}{lane}_sum") for lane, each in enumerate(sums)]
                )
                bank.write(weights, pipe.always)
                return weights
            chosen = substitute(self._clamped(sums)) if substitute else self._clamped(sums)
            return bank.replace(self._port.serve(chosen) if self._port else chosen, pipe.always)

    def filter(self, weights: Vector, inputs: Vector) -> Number:
        """Multiply each input by its coefficient, the weight's top bits, and add up the products.

        Each product is cut to ``formats.product``. The sum is a scalar in ``formats.partial``.
        """
        formats = self._formats
        with self._context.pipe.block(f"{self._prefix}filter", self.filter):
            coefficients = [weight.truncated(formats.coefficient.fraction) for weight in weights]
            pairs = enumerate(zip(coefficients, inputs, strict=True))
            products = [product(coefficient, x, f"product{lane}") for lane, (coefficient, x) in pairs]
            word_sum = sum_of([each.truncated(formats.product.fraction) for each in products], "lane_sum")
            return self._total(word_sum)

    def filter_block(self, weights: Vector, line: Vector) -> list[Number]:
        """As ``filter``, for each input vector in a history with an overhang: the newest sample's first."""
        formats, lanes = self._formats, len(weights)
        windows = [line[start : start + lanes] for start in range(len(line) - lanes + 1)]
        # Products that are cut cannot be regrouped.
        are_cut = formats.product.fraction < formats.coefficient.fraction + formats.sample.fraction
        if are_cut or len(windows) == 1:
            return [self.filter(weights, window) for window in windows]
        with self._context.pipe.block(f"{self._prefix}filter", fast_fir):
            coefficients = [weight.truncated(formats.coefficient.fraction) for weight in weights]
            return [self._total(word_sum) for word_sum in fast_fir.correlate(coefficients, line, "fir")]

    def _total(self, word_sum: Number) -> Number:
        partial, exact = self._formats.partial, word_sum.each(lambda part: self._sweep.total(part, "sum"))
        return exact.truncated(partial.fraction).fitted(partial.magnitude_bits)

    def _increment(
        self, pairs: list[tuple[Number, Number]], exponent: Timed | None, conjugate: bool, name: str
    ) -> Number:
        weight = self._formats.weight
        if selections := [(scalar, g) for scalar, g in pairs if isinstance(g, Ternary)]:
            return selected_sum(selections, weight.fraction, name)
        products = [product(scalar, direction, name, conjugate=conjugate) for scalar, direction in pairs]
        # The weight's adder takes most of a clock, so its operand must come from next door.
        increment = sum_of(products, f"{name}_sum").reg_if_spread_out(f"{name}_near")
        if exponent is not None:
            increment = increment.each(
                lambda part: shift_right(part, exponent, weight.fraction, f"{name}_shifted")
            )
        return increment.each(lambda part: narrowed(part, weight, weight.fraction + 1, name))

    def _old(self, bank: RamBank | RegisterBank, cycle: int, leaks: Timed) -> list[Number]:
        pipe, formats = self._context.pipe, self._formats
        if not formats.spec.leakage:
            return bank.read(cycle)
        in_one_clock = isinstance(bank, RegisterBank)
        stored = bank.read(cycle if in_one_clock else cycle - _LEAKAGE_CLOCKS)
        leakage = pipe.constant(formats.leakage.code(formats.spec.leakage), formats.leakage.fraction)
        # The offset that is stored with each weight must not leak.
        offset_loss = pipe.constant(
            formats.weight_offset * leakage.value.value, formats.weight.fraction + leakage.fraction
        )
        leaking = leaks.spread(leaks.cycle, self._sweep.count).at(cycle if in_one_clock else cycle - 1)

        def leak(weight: Timed) -> Timed:
            loss = (multiply(weight, leakage, "loss") - offset_loss).masked(leaking)
            return weight.minus_rounded(loss).fitted(formats.weight.magnitude_bits).reg("leaked")

        with pipe.combinational(in_one_clock):
            return [weight.each(leak) for weight in stored]

    def _clamped(self, sums: Vector) -> list[Number]:
        results = [
            each.clamped(self._formats.weight, f"{self._name}{lane}") for lane, each in enumerate(sums)
        ]
        if not self._prefix:
            self._alarm([overflow for _, overflows in results for overflow in overflows])
        return [weight.wire(f"{self._name}{lane}_limited") for lane, (weight, _) in enumerate(results)]

    def _alarm(self, overflows: list[Timed]) -> None:
        pipe, sweep = self._context.pipe, self._sweep
        clamped = any_of([overflow.reg("weight_clamped") for overflow in overflows], "weights_clamped")
        pulses = (clamped & sweep.active).reg("weight_alarm")
        if pipe.channel and self._context.access:
            # Each channel's own flag needs one verdict for the whole pass.
            in_this_pass = sweep.any(pulses, "weight_alarm_in_pass")
            pipe.alarms.append(pipe.pulse(in_this_pass.cycle, in_this_pass).element(0))
        else:
            pipe.alarms.append(pulses.element(sweep.count - 1))


def narrowed(increment: Timed, weight: Format, fraction: int, name: str) -> Timed:
    """Clamp an increment at twice the weights' range. That changes no result and shortens their adder."""
    target = Format.spanning(weight.magnitude_bits + 1, min(fraction, increment.fraction))
    if increment.format.magnitude_bits <= target.magnitude_bits:
        return increment
    return increment.clamped(target, name)[0].reg(f"{name}_narrowed")
