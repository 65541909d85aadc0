# amaranth: UnusedElaboratable=no
"""The adder of a saturating accumulator: an ECP5 carry chain that also clamps, and its portable twin.

A clamp after the adder costs a LUT a bit, and a trip through the fabric inside the loop. Put off until the
next addition, it fits the two inputs that each bit of the chain has to spare. Yosys never uses those.
"""

from amaranth import Cat, Const, Module, Mux, Signal, Value, signed
from amaranth.build import Platform
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from golden.factors import ceil_div
from rtl.cells.vendor import Cell, family_of, instantiate

ZONE_BITS = 2
"""A sum is in offset binary, under a zone: 0 if it is below the range, 1 within it, and 2 above."""

WITHIN = 1


class ClampingAdder(wiring.Component):
    """An accumulator's adder: ``total`` is ``last`` clamped, plus ``addend`` with its lowest bit rounded off.
    Both sums are in offset binary, and their top two bits are 0 below the range, 1 within it and 2 above.

    The range is that of ``width`` signed bits. With the ``family`` of an ECP5 this is that chip's carry
    cells on an Amaranth platform, and the Verilog export offers them beside the twin.
    """

    def __init__(self, width: int, family: str = "portable") -> None:
        self.width, self.has_cells = width, family == "ecp5"
        total = width + ZONE_BITS
        super().__init__({"last": In(total), "addend": In(signed(width + 2)), "total": Out(total)})

    def elaborate(self, platform: Platform | None) -> Module:
        return self._chain() if self.has_cells and family_of(platform) == "ecp5" else self._twin()

    def _twin(self) -> Module:
        m, clamped, (bits, is_within, is_above) = Module(), Signal(self.width), _fields(self.last)
        m.d.comb += [
            clamped.eq(Mux(is_within, bits, is_above.replicate(self.width))),
            self.total.eq((Cat(1, clamped, Const(WITHIN, ZONE_BITS)) + self.addend)[1:]),
        ]
        return m

    def _chain(self) -> Module:
        m, bits = Module(), chain_bits(self.width)
        spare = bits - self.width
        carry, *addend = Cat(self.addend, self.addend[-1].replicate(spare - 1))
        last = Cat(self.last[: self.width], Const(WITHIN, spare))
        zones = [self.last[self.width :]] * self.width + [Const(WITHIN, ZONE_BITS)] * spare
        sums, carries = Signal(bits), [carry, *Signal(bits // 2, name="carries")]
        for pair, low in enumerate(range(0, bits, 2)):
            operands = [(addend[bit], last[bit], *zones[bit]) for bit in (low, low + 1)]
            cell = carry_cell(operands, carries[pair], [sums[low], sums[low + 1]], carries[pair + 1])
            m.submodules[f"pair{pair}"] = instantiate(cell)
        m.d.comb += self.total.eq(sums)
        return m


def as_sum(code: int, width: int) -> int:
    """Return the sum that stands for this signed code."""
    return (WITHIN << width) + (1 << width - 1) + code


def value_of(total: Value) -> Value:
    """Return a sum, clamped, as a signed number."""
    bits, is_within, is_above = _fields(total)
    rail = Cat(is_above.replicate(len(bits) - 1), ~is_above)
    return Mux(is_within, Cat(bits[:-1], ~bits[-1]), rail).as_signed()


def has_overflowed(total: Value) -> Value:
    return ~total[-ZONE_BITS]


def _fields(total: Value) -> tuple[Value, Value, Value]:
    """Return the bits under the zone, and whether that is within the range, and above it."""
    return total[:-ZONE_BITS], total[-2], total[-1]


def chain_bits(width: int) -> int:
    """Return the length of the chain, whose cells have two bits each."""
    return 2 * ceil_div(width + ZONE_BITS, 2)


def carry_cell[Bit](
    operands: list[tuple[Bit, ...]], carry_in: Bit, sums: list[Bit], carry_out: Bit
) -> Cell[Bit]:
    """Return a CCU2C. Each of its two bits takes that of the addend, that of the last sum, and the zone."""
    # The table says whether a carry propagates. Its first four entries also give the carry where it does
    # not, and must equal the addend. They do, because zone 0 clamps the last sum to zeros.
    table = sum(_propagates(*(entry >> pin & 1 for pin in range(4))) << entry for entry in range(16))
    inputs = {
        f"{pin}{half}": [bit] for half in (0, 1) for pin, bit in zip("ABCD", operands[half], strict=True)
    }
    return Cell(
        "CCU2C",
        {"INIT0": table, "INIT1": table, "INJECT1_0": "NO", "INJECT1_1": "NO"},
        {"CIN": [carry_in], **inputs},
        {"S0": sums[:1], "S1": sums[1:], "COUT": [carry_out]},
    )


def _propagates(addend: int, last: int, is_within: int, is_above: int) -> int:
    return addend ^ (last if is_within else is_above)
