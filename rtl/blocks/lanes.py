"""The lanes that every algorithm shares: one sweep applies an earlier update and filters the new sample."""

from collections.abc import Sequence
from dataclasses import dataclass

from amaranth import Cat, Const, Mux, Value
from amaranth.hdl import MemoryData

from golden.formats import Format, Formats
from rtl.blocks.arith import any_of, is_ternary, multiply, select, shift_right, total
from rtl.blocks.storage import RamBank, RegisterBank
from rtl.context import Context
from rtl.schedule.memory import read_clocks
from rtl.schedule.sequencer import Sweep
from rtl.schedule.timed import Timed

_LEAKAGE_CLOCKS = 3
_ACCESS_CLOCKS = 6


@dataclass(frozen=True)
class WeightStore:
    """Where a simulator finds the weights: the rows of ``memories`` in order, or else ``register``.

    ``memories`` is keyed by the path of submodules to each.
    """

    memories: dict[tuple[str, str, str], MemoryData]
    register: Value
    formats: Formats
    lanes: int

    def decode(self, rows: Sequence[int], channel: int = 0) -> list[int]:
        """Return the codes of the weights, given the stored words."""
        weight = self.formats.weight
        fields = (row >> lane * weight.width for row in rows for lane in range(self.lanes))
        stored = [(field - weight.low) % (1 << weight.width) + weight.low for field in fields]
        return [code - self.formats.weight_offset for code in stored[: self.formats.spec.taps]]


class Lanes:
    """The weights, their update and the filter. ``cycle`` is the earliest at which an update may arrive."""

    def __init__(self, context: Context, cycle: int, lanes: int) -> None:
        self._context, self._formats, pipe = context, context.formats, context.pipe
        self.sweep = Sweep(pipe, "tap", cycle, context.spec.taps, lanes)
        lead = max(_LEAKAGE_CLOCKS * bool(context.spec.leakage), _ACCESS_CLOCKS * bool(context.access))
        self.cycle = cycle + read_clocks(pipe, self.sweep.count) + 1 + lead
        with pipe.block("weights"):
            kind = RamBank if self.sweep.count > 1 else RegisterBank
            self._bank = kind(self.sweep, "weight", self._formats.weight, self._formats.weight_offset)
        rams, registers = (
            (self._bank.ram.banks, []) if isinstance(self._bank, RamBank) else ([], self._bank.registers)
        )
        memories = {("datapath", "weights", ram.name): ram.memory.data for ram in rams}
        context.weight_store = WeightStore(memories, Cat(registers), self._formats, lanes)

    def update(
        self,
        scalars: Sequence[Timed],
        directions: Sequence[Timed],
        leaks: Timed,
        exponent: Timed | None = None,
    ) -> list[Timed]:
        """Add ``scalar * direction * 2**-exponent`` to each weight, and return the coefficients."""
        pipe, formats, count = self._context.pipe, self._formats, self.sweep.count
        with pipe.block("update"):
            cycle = directions[0].cycle
            shift = None if exponent is None else exponent.spread(cycle, count)
            increments = [
                self._increment(scalar.spread(cycle, count), direction, shift, f"increment{lane}")
                for lane, (scalar, direction) in enumerate(zip(scalars, directions, strict=True))
            ]
        with pipe.block("weights"):
            sums = [
                old.plus_rounded(increment).clamped(formats.weight, f"weight{lane}")
                for lane, (old, increment) in enumerate(
                    zip(self._old(increments[0].cycle, leaks), increments, strict=True)
                )
            ]
            weights = self._store([weight for weight, _ in sums])
            clamped = any_of([overflow.reg("weight_clamped") for _, overflow in sums], "weights_clamped")
            pipe.alarms.append((clamped & self.sweep.active).reg("weight_alarm").element(count - 1))
        # The stored weights carry half a coefficient bit, so this rounds to nearest.
        return [weight.truncated(formats.coefficient.fraction) for weight in weights]

    def filter(self, coefficients: Sequence[Timed], inputs: Sequence[Timed]) -> Timed:
        with self._context.pipe.block("filter"):
            pairs = enumerate(zip(coefficients, inputs, strict=True))
            products = [multiply(coefficient, x, f"product{lane}") for lane, (coefficient, x) in pairs]
            terms = [product.truncated(self._formats.product.fraction) for product in products]
            exact = self.sweep.total(total(terms, "lane_sum"), "sum")
        partial = self._formats.partial
        return exact.truncated(partial.fraction).fitted(partial.magnitude_bits)

    def _increment(self, scalar: Timed, direction: Timed, exponent: Timed | None, name: str) -> Timed:
        weight = self._formats.weight
        if is_ternary(direction) and not is_ternary(scalar):
            bits, carry = select(direction, scalar.truncated(weight.fraction))
            # The carry takes the place of the rounding bit, so the weight's adder completes the negation.
            return carry.map(
                lambda low, high: Cat(low, high).as_signed(), bits, fraction=weight.fraction + 1
            ).reg(name)
        # The weight's adder takes most of a clock, so its operand must come from next door.
        increment = multiply(scalar, direction, name).reg_if_roomy(f"{name}_near")
        if exponent is not None:
            increment = shift_right(increment, exponent, weight.fraction, f"{name}_shifted")
        return narrowed(increment, weight, weight.fraction + 1, name)

    def _old(self, cycle: int, leaks: Timed) -> list[Timed]:
        pipe, formats = self._context.pipe, self._formats
        if not formats.spec.leakage:
            return self._bank.read(cycle)
        leakage = pipe.constant(formats.leakage.code(formats.spec.leakage), formats.leakage.fraction)
        offset = pipe.constant(formats.weight_offset, formats.weight.fraction)
        in_one_clock = self.sweep.count == 1
        stored = self._bank.read(cycle if in_one_clock else cycle - _LEAKAGE_CLOCKS)
        # The offset that is stored with each weight must not leak.
        offset_loss = pipe.constant(
            offset.value.value * leakage.value.value, offset.fraction + leakage.fraction
        )
        leaking = leaks.spread(leaks.cycle, self.sweep.count).at(cycle - (not in_one_clock))
        with pipe.combinational(in_one_clock):
            losses = [(multiply(weight, leakage, "loss") - offset_loss).masked(leaking) for weight in stored]
            pairs = zip(stored, losses, strict=True)
            return [
                weight.minus_rounded(loss).fitted(formats.weight.magnitude_bits).reg("leaked")
                for weight, loss in pairs
            ]

    def _store(self, weights: list[Timed]) -> list[Timed]:
        """Write the weights back. In a pass that serves the register port, read or replace one."""
        pipe, access, sweep = self._context.pipe, self._context.access, self.sweep
        every_pass = Timed(pipe, Const(1))
        if access is None:
            return self._bank.replace(weights, every_pass)
        word = sweep.index.holding(Cat(sweep.index.value, 0, 0).as_signed())
        first_tap = multiply(word, pipe.constant(sweep.lanes), "first_tap").truncated(0)
        lane_sought = first_tap.map(lambda tap: access.index - tap).reg("lane_sought")
        serving = sweep.enable(weights[0].cycle - 1, ~pipe.is_sample)
        hits = [
            serving.flag(lambda on, at, k=k: on & (at == k), lane_sought).reg("hit")
            for k in range(sweep.lanes)
        ]
        pairs = zip(weights, hits, strict=True)
        chosen = [
            weight.map(lambda own, hit: Mux(hit & access.writes, access.written, own), hit)
            for weight, hit in pairs
        ]
        stored = self._bank.replace(chosen, every_pass)
        pairs = zip(stored, hits, strict=True)
        tagged = [weight.flag(lambda bits: Cat(bits, 1)).masked(hit).reg("found") for weight, hit in pairs]
        found = any_of(tagged, "found").value
        pipe.store(access.read, found[:-1], found[-1])
        return stored


def narrowed(increment: Timed, weight: Format, fraction: int, name: str) -> Timed:
    """Clamp an increment at twice the weights' range. That changes no result and shortens their adder."""
    target = Format.spanning(weight.magnitude_bits + 1, min(fraction, increment.fraction))
    if len(increment) - increment.fraction <= target.width - target.fraction:
        return increment
    return increment.clamped(target, name)[0].reg(f"{name}_narrowed")
