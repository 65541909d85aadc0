"""The register port's way to one weight: written by a pass, and read straight from the bank."""

from collections.abc import Sequence

from amaranth import Cat, Mux

from golden.factors import ceil_div, ceil_log2
from rtl.blocks.arith import any_of, multiply
from rtl.blocks.numbers import Number
from rtl.blocks.storage import RamBank, RegisterBank
from rtl.context import WeightAccess
from rtl.schedule.sequencer import Sweep
from rtl.schedule.timed import Setting, Stream, Timed


class WeightPort:
    """Finds the word and the field of the weight that ``access`` names.

    The request is steady, so this logic runs freely. ``clocks`` after it, ``access.read`` is right.
    """

    def __init__(self, access: WeightAccess, sweep: Sweep, bank: RamBank | RegisterBank) -> None:
        self._access, self._sweep, self._bank, pipe = access, sweep, bank, sweep.pipe
        self._fields = sweep.lanes * bank.element.parts
        word, field = _divided(Stream(pipe, Cat(access.index, 0).as_signed()), self._fields)
        self._word, self._field = Setting(pipe, word.value), Setting(pipe, field.value)
        self.clocks = field.cycle
        if isinstance(bank, RamBank):
            address = word
            if pipe.channel:
                first = multiply(word, pipe.constant(pipe.channels), "access_first").truncated(0)
                address = (first + Setting(pipe, access.channel)).reg("access_address")
            bank.lend_read_port(access.reads, address.value[: ceil_log2(sweep.depth)])
            self.clocks = max(self.clocks, address.cycle) + bank.ram.clocks

    def serve(self, weights: Sequence[Number]) -> list[Number]:
        """Return the weights that a pass should store. Call it once the bank has been read."""
        self._read()
        pipe, sweep, access = self._sweep.pipe, self._sweep, self._access
        is_writing = ~pipe.is_sample & Setting(pipe, access.writes)
        in_word = sweep.enable(weights[0].cycle - 1, is_writing).flag(
            lambda active, index, word: active & (index == word), sweep.index, self._word
        )
        hits = iter(self._is_field(field, in_word).reg("hit") for field in range(self._fields))

        def replaced(own: Timed) -> Timed:
            return own.map(lambda bits, hit: Mux(hit, access.written, bits), next(hits))

        return [weight.each(replaced) for weight in weights]

    def _read(self) -> None:
        pipe = self._sweep.pipe
        stored = [Stream(pipe, part.value) for number in self._bank.stored for part in number.parts]
        chosen = [part.masked(self._is_field(k, pipe.always)).reg("chosen") for k, part in enumerate(stored)]
        found = any_of(chosen, "found")
        pipe.m.d.comb += self._access.read.eq(found.value)
        self.clocks += found.cycle

    def _is_field(self, field: int, condition: Timed) -> Timed:
        return condition.flag(lambda holds, sought: holds & (sought == field), self._field)


def _divided(index: Timed, divisor: int) -> tuple[Timed, Timed]:
    """Return the quotient and the remainder. A power of two takes no logic."""
    pipe, fraction = index.pipe, len(index) + ceil_log2(divisor)
    # With this many bits, the reciprocal's excess never reaches the next whole number.
    inverse = pipe.constant(ceil_div(1 << fraction, divisor), fraction)
    quotient = multiply(index, inverse, "access_quotient").truncated(0).wire("access_word")
    remainder = index - multiply(quotient, pipe.constant(divisor), "access_base")
    return quotient, remainder.map(lambda bits: bits[: max(ceil_log2(divisor), 1)]).reg("access_field")
