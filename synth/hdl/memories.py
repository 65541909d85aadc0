"""Lower Yosys's ``$mem_v2`` to the statements from which synthesis tools infer a RAM or a ROM."""

from collections.abc import Mapping
from typing import NamedTuple

from synth.errors import CheckError
from synth.hdl.gates import Bits, Json, bits_of, constant, number
from synth.hdl.names import Scope, stem
from synth.hdl.netlist import Assign, If, Memory, Net, Process, Register, Statement, Word
from synth.hdl.values import Label, Values

_ATTRIBUTES = ("ram_style", "rom_style")


class MemoryPorts(NamedTuple):
    registers: list[Register]
    assigns: list[Assign]
    processes: list[Process]


class MemoryCell:
    """At most one write port, of whole words, and any read ports that are not transparent."""

    def __init__(self, cell: Json, scope: Scope, values: Values, labels: Mapping[Bits, Label]) -> None:
        self._cell, self._values = cell, values
        given = cell["parameters"]["MEMID"]
        name = scope.claim("lookup" if given.startswith("$") else stem(given))
        width, depth = number(cell, "WIDTH"), number(cell, "SIZE")
        image = cell["parameters"]["INIT"].replace("x", "0")
        words = range(len(image), 0, -width) if "1" in image else ()
        contents = tuple(int(image[end - width : end], 2) for end in words)
        attributes = tuple((key, cell["attributes"][key]) for key in _ATTRIBUTES if key in cell["attributes"])
        self.memory = Memory(
            name,
            scope.claim(f"{name}_type"),
            width,
            depth,
            contents,
            number(cell, "WR_PORTS") > 0,
            attributes,
        )
        self._check_mode()
        unnamed = Label(f"{name}_data")
        self._outputs = [
            values.add_source(bits, labels.get(bits, unnamed)) for bits in self._pins("RD", "DATA")
        ]

    def lower(self) -> MemoryPorts:
        memory, values, ports = self.memory, self._values, MemoryPorts([], [], [])
        reader = Net(memory.name, memory.width)

        def word(address: Bits) -> Word:
            width = max(1, (memory.depth - 1).bit_length())
            if constant(address[width:]) != 0:
                raise CheckError(
                    f"the HDL printers cannot print memory {memory.name}: its address is too wide"
                )
            return Word(memory, values.value((*address, *"0" * width)[:width], reader), memory.width)

        def on_edge(clock: Bits, enable: Bits, assign: Assign) -> None:
            body: Statement = assign if enable == ("1",) else If(values.value(enable, reader), (assign,))
            ports.processes.append(Process(values.value(clock, reader), (body,)))

        for clock, enable, address, data in self._ports("WR", "CLK", "EN", "ADDR", "DATA"):
            on_edge(clock, enable[:1], Assign(word(address), values.value(data, reader)))
        for index, (clock, enable, address) in enumerate(self._ports("RD", "CLK", "EN", "ADDR")):
            read = Assign(net := values.net(self._outputs[index]), word(address))
            if number(self._cell, "RD_CLK_ENABLE") >> index & 1:
                ports.registers.append(Register(net, None))
                on_edge(clock, enable, read)
            else:
                ports.assigns.append(read)
        return ports

    def _ports(self, side: str, *pins: str) -> list[tuple[Bits, ...]]:
        return list(zip(*(self._pins(side, pin) for pin in pins), strict=True))

    def _pins(self, side: str, pin: str) -> list[Bits]:
        bits, ports = bits_of(self._cell["connections"][f"{side}_{pin}"]), number(self._cell, f"{side}_PORTS")
        return [bits[len(bits) * port // ports : len(bits) * (port + 1) // ports] for port in range(ports)]

    def _check_mode(self) -> None:
        cell = self._cell
        resets = (*cell["connections"]["RD_ARST"], *cell["connections"]["RD_SRST"])
        falling = any(
            number(cell, f"{side}_CLK_ENABLE") & ~number(cell, f"{side}_CLK_POLARITY")
            for side in ("RD", "WR")
        )
        refused = {
            "more than one write port": number(cell, "WR_PORTS") > 1,
            "writes of part of a word": len(set(cell["connections"]["WR_EN"])) > 1,
            "a transparent read port": number(cell, "RD_TRANSPARENCY_MASK"),
            "a read port with a reset": set(resets) - {"0"},
            "a wide port": number(cell, "RD_WIDE_CONTINUATION") or number(cell, "WR_WIDE_CONTINUATION"),
            "a falling clock edge": falling,
        }
        for mode, present in refused.items():
            if present:
                raise CheckError(f"the HDL printers cannot print memory {self.memory.name}: it has {mode}")
