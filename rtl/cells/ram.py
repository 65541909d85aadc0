# amaranth: UnusedElaboratable=no
"""One memory: the ECP5's RAM blocks with their output registers on, and their portable twin.

Yosys never uses that register. Without it a block's output takes 5.8 ns, and with it 1 ns.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from amaranth import Cat, ClockSignal, Const, Module, Signal
from amaranth.back.rtlil import Undef
from amaranth.build import Platform
from amaranth.lib import wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out

from golden.factors import ceil_div
from rtl.cells.placement import BLOCK_WIDTHS, place
from rtl.cells.vendor import Cell, Inputs, family_of, instantiate, numbered

_ADDRESS_PINS = 14
_PORT_WIDTH = 18
_BYTE = 9


class RamBlock(wiring.Component):
    """A memory with a registered read port. A word that is read while it is written is unknown.

    ``read_data`` comes ``latency`` clocks after ``read_address``. With ``output_register`` that is two,
    and otherwise one. With ``has_enable``, only the clocks in which ``read_enable`` is high count.
    ``memory`` has the words for a simulator.

    ``block_width`` is the width of each ECP5 block, if this is made of such blocks with their output
    registers on. They stand on an Amaranth platform of that family, and the Verilog export offers them
    beside the twin. Any other memory is left to synthesis.
    """

    memory_name = "words"

    def __init__(
        self,
        depth: int,
        width: int,
        family: str = "portable",
        output_register: bool = False,
        has_enable: bool = False,
    ) -> None:
        self.depth, self.width, self.output_register, self.has_enable = (
            depth,
            width,
            output_register,
            has_enable,
        )
        self.latency = 2 if output_register else 1
        self.block_width = _block_width(depth, width) if family == "ecp5" and output_register else None
        self.memory = Memory(shape=width, depth=depth, init=[], attrs={"no_rw_check": 1})
        self._writer, self._reader = self.memory.write_port(), self.memory.read_port(domain="comb")
        write = {"write_enable": In(1), "write_address": In(range(depth)), "write_data": In(width)}
        enable = {"read_enable": In(1)} if has_enable else {}
        super().__init__({**write, **enable, "read_address": In(range(depth)), "read_data": Out(width)})

    def elaborate(self, platform: Platform | None) -> Module:
        if self.block_width and family_of(platform) == "ecp5":
            return self._blocks(self.block_width)
        return self._twin()

    def _twin(self) -> Module:
        # Amaranth's own registered read port promises the old word on a collision, and a register promises
        # its first value. Synthesis would keep either promise with logic behind every bit of the RAM.
        m = Module()
        m.submodules[self.memory_name] = self.memory
        fetched = Signal(self.width, reset_less=True, attrs={"init": Undef(self.width)})
        m.d.comb += [
            self._writer.en.eq(self.write_enable),
            self._writer.addr.eq(self.write_address),
            self._writer.data.eq(self.write_data),
            self._reader.addr.eq(self.read_address),
        ]
        # With no reset, so that a vendor's tool can move it into the block.
        held = Signal(self.width, reset_less=True)
        with m.If(self._reads):
            m.d.sync += fetched.eq(self._reader.data)
            if self.output_register:
                m.d.sync += held.eq(fetched)
        m.d.comb += self.read_data.eq(held if self.output_register else fetched)
        return m

    @property
    def _reads(self) -> Signal | int:
        return self.read_enable if self.has_enable else 1

    def _blocks(self, block_width: int) -> Module:
        m = Module()
        count = ceil_div(self.width, block_width)
        written = Cat(self.write_data, Const(0, count * block_width - self.width))
        fetched = Signal(count * block_width)
        m.d.comb += self.read_data.eq(fetched)
        for block in range(count):
            bits = slice(block * block_width, (block + 1) * block_width)
            wires = BlockWires(
                ClockSignal(),
                self.write_enable,
                list(self.write_address),
                list(written[bits]),
                list(self.read_address),
                list(fetched[bits]),
                self._reads,
            )
            m.submodules[f"block{block}"] = instantiate(ram_cell(wires))
        return m


def _block_width(depth: int, width: int) -> int | None:
    """Return the width at which blocks side by side are deep enough, unless LUTs would be cheaper."""
    widths = [bits for words, bits in BLOCK_WIDTHS.items() if words >= depth]
    if not (widths and place(depth, width, "ecp5").blocks):
        return None
    return max(widths) if width > _PORT_WIDTH else min(max(widths), _PORT_WIDTH)


@dataclass(frozen=True)
class BlockWires[Bit]:
    """What one block connects to. The data has one of the block's own widths."""

    clk: Bit
    write_enable: Bit
    write_address: Sequence[Bit]
    write_data: Sequence[Bit]
    read_address: Sequence[Bit]
    read_data: Sequence[Bit]
    read_enable: Bit | int


def ram_cell[Bit](wires: BlockWires[Bit]) -> Cell[Bit]:
    """Return a DP16KD that writes through port A and reads through port B, wired as Yosys wires it."""
    width = len(wires.write_data)
    # A word of 36 bits takes the data pins of both ports, and only its bytes' enables say when to write.
    is_wide = width > _PORT_WIDTH
    byte_enables = [wires.write_enable] * (width // _BYTE) if width > _BYTE else []
    inputs: Inputs[Bit] = {
        "CLKA": [wires.clk],
        "CEA": [1],
        "OCEA": [0 if is_wide else 1],
        "WEA": [1 if is_wide else wires.write_enable],
        "RSTA": [0],
        **numbered("CSA", [0, 0, 0]),
        **numbered("ADA", _address_pins(wires.write_address, width, byte_enables)),
        "CLKB": [wires.clk],
        "CEB": [wires.read_enable],
        "OCEB": [wires.read_enable],
        "WEB": [0],
        "RSTB": [0],
        **numbered("CSB", [0, 0, 0]),
        **numbered("ADB", _address_pins(wires.read_address, width)),
        **numbered("DIA", _padded(wires.write_data[:_PORT_WIDTH], _PORT_WIDTH)),
        **numbered("DIB", _padded(wires.write_data[_PORT_WIDTH:], _PORT_WIDTH)),
    }
    outputs = numbered("DOA", wires.read_data[:-_PORT_WIDTH]) | numbered(
        "DOB", wires.read_data[-_PORT_WIDTH:]
    )
    parameters: dict[str, str | int] = {
        "DATA_WIDTH_A": width,
        "DATA_WIDTH_B": width,
        "REGMODE_A": "OUTREG",
        "REGMODE_B": "OUTREG",
        "RESETMODE": "ASYNC",
        "ASYNC_RESET_RELEASE": "ASYNC",
        "CLKAMUX": "CLKA",
        "CLKBMUX": "CLKB",
        "CSDECODE_A": "0b000",
        "CSDECODE_B": "0b000",
        "GSR": "DISABLED",
    }
    if not is_wide:
        parameters |= {"WRITEMODE_A": "READBEFOREWRITE", "WRITEMODE_B": "READBEFOREWRITE"}
    return Cell("DP16KD", parameters, inputs, outputs)


def _address_pins[Bit](
    address: Sequence[Bit], width: int, byte_enables: Sequence[Bit] = ()
) -> list[Bit | int]:
    """The pins count bits, so a word's address starts higher the wider it is. Byte enables go below it."""
    first_pin = width.bit_length() - 1
    return _padded([*_padded(byte_enables, first_pin), *address], _ADDRESS_PINS)


def _padded[Bit](bits: Sequence[Bit | int], count: int) -> list[Bit | int]:
    return [*bits, *[0] * (count - len(bits))]
