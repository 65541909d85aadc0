# amaranth: UnusedElaboratable=no
"""A pipelined reciprocal that never overestimates, so that no step is ever larger than intended."""

from typing import Any, NamedTuple

from amaranth import Cat, Const, Mux
from amaranth.lib.memory import Memory

from golden.formats import RETUNE_BITS, Format
from rtl.blocks.arith import multiply
from rtl.schedule.timed import Timed

_LARGEST_TABLE_BITS = 7


class Reciprocal(NamedTuple):
    """``mantissa * 2**-exponent``."""

    mantissa: Timed
    exponent: Timed

    def gain(self, factor: Timed, gain: Format) -> Timed:
        """Return the mantissa times the step."""
        product = multiply(self.mantissa, factor, "scaled_mantissa").rounded(gain.fraction)
        return product.fitted(gain.magnitude_bits + spare_bits(factor)).reg("gain")


def spare_bits(factor: Timed) -> int:
    """How many bits a factor that is set at run time can add to a product."""
    return 0 if factor.is_constant else RETUNE_BITS


def exponent_width(divisor_width: int, least: int) -> int:
    return max(divisor_width - 1 - least.bit_length(), 1).bit_length()


def reciprocal(divisor: Timed, least: int, bits: int) -> Reciprocal:
    """Find ``1 / divisor`` as a mantissa and an exponent.

    It is too low by less than one part in ``2**(bits - 1)``.

    The divisor's code must be ``least`` or more. The exponent counts its octaves above that.
    """
    stages = exponent_width(len(divisor), least)
    magnitude = divisor.with_bits(divisor.value[:-1], 0)
    with divisor.pipe.block(divisor.pipe.unique("reciprocal"), reciprocal):
        leading, exponent = normalise(magnitude, least.bit_length(), stages, bits)
        quotient = (
            _look_up(leading, bits, f"{divisor.name}_inverse")
            if bits <= _LARGEST_TABLE_BITS
            else _divide(leading, bits)
        )
    fraction = bits + least.bit_length() - divisor.fraction
    return Reciprocal(quotient.with_bits(Cat(quotient.value, 1, 0).as_signed(), fraction), exponent)


def normalise(value: Timed, least_length: int, stages: int, bits: int) -> tuple[Timed, Timed]:
    """Return the ``bits`` bits behind the leading one, and how far above ``least_length`` that one is."""
    # With this much padding the greatest shift is all ones, so the exponent is the shift inverted.
    above = least_length + (1 << stages) - 1 - len(value)
    window = value.map(lambda raw: Cat(Const(0, bits + 1), raw, Const(0, above))[-bits - (1 << stages) :])
    exponent = value.with_bits(Cat())
    for stride in (1 << stage for stage in reversed(range(stages))):
        occupied = window.with_bits(window.value[-stride:].any()).wire(f"in_top{stride}")
        shifted = Mux(occupied.value, window.value[stride:], window.value[:-stride])
        window = window.with_bits(shifted).reg(f"normalised_by{stride}")
        name = f"exponent_to{stride}" if stride > 1 else f"{value.name}_octaves"
        exponent = occupied.map(Cat, exponent).reg(name)
    return window.with_bits(window.value[:bits]), exponent


def _look_up(leading: Timed, bits: int, name: str) -> Timed:
    table = [(2 << 2 * bits) // ((1 << bits) + index + 1) for index in range(1 << bits)]
    pipe = leading.pipe
    # Every entry has the same top bit, which is put back by the caller.
    rom = Memory(shape=bits, depth=len(table), init=[entry % (1 << bits) for entry in table])
    pipe.m.submodules[pipe.unique("reciprocals")] = rom
    port = rom.read_port(domain="comb")
    pipe.m.d.comb += port.addr.eq(leading.value)
    return leading.with_bits(port.data).reg(name)


def _divide(leading: Timed, bits: int) -> Timed:
    """Restoring division, one bit a clock, by the leading bits plus one."""

    def trial(remainder: Any, low_bits: Any) -> Any:
        return (Cat(0, remainder, 0).as_signed() + ~Cat(low_bits, 1, 0).as_signed())[: bits + 3]

    remainder, quotient = leading.with_bits(Cat(~leading.value, 0)), leading.with_bits(Cat())
    for place in reversed(range(bits)):
        difference = remainder.map(trial, leading).wire(f"difference{place}")
        fits = difference.with_bits(~difference.value[-1])
        kept = fits.map(lambda ok, less, same: Mux(ok, less, Cat(0, same))[: bits + 1], difference, remainder)
        remainder = kept.reg(f"remainder{place}")
        quotient = fits.map(Cat, quotient).reg(f"quotient_to{place}")
    return quotient
