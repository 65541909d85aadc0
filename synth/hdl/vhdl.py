"""Print the netlist as VHDL that analyses as -93 and -2008.

A single bit is ``std_logic``. Wider nets are ``signed`` or ``unsigned``, but ``std_logic_vector`` on the
core's ports.
"""

from collections.abc import Iterable, Iterator, Sequence

from synth.hdl.buses import by_bus
from synth.hdl.lines import commented, filled, indented, listed, note, paragraphs, with_binary_point, wrapped
from synth.hdl.names import package_name
from synth.hdl.netlist import (
    Assign,
    Const,
    Constant,
    If,
    Instance,
    Memory,
    Module,
    Net,
    Port,
    Process,
    Statement,
    Value,
    Word,
    may_miss,
)
from synth.hdl.vhdl_expressions import Expressions, Kind, literal, numeric

_PACKAGE = """\
library ieee;
use ieee.std_logic_1164.all;
use ieee.numeric_std.all;

package {package} is
  function to_logic(condition : boolean) return std_logic;
  function parity(word : unsigned) return std_logic;
  -- Keeps simulation inside a memory. Always true in synthesis, so that it costs nothing.
  function in_range(address : unsigned; depth : positive) return boolean;
end package;

package body {package} is
  function to_logic(condition : boolean) return std_logic is
  begin
    if condition then
      return '1';
    end if;
    return '0';
  end function;

  function parity(word : unsigned) return std_logic is
    variable result : std_logic := '0';
  begin
    for index in word'range loop
      result := result xor word(index);
    end loop;
    return result;
  end function;

  function in_range(address : unsigned; depth : positive) return boolean is
    variable result : boolean := true;
  begin
    -- pragma translate_off
    result := address < depth;
    -- pragma translate_on
    return result;
  end function;
end package body;"""


def print_vhdl(modules: Sequence[Module], header: str) -> str:
    """Return the file, with the core's own entity last, after those that it uses."""
    core = modules[-1].name
    package = package_name(core)
    parts = [commented(header, "--"), _PACKAGE.format(package=package).splitlines()]
    parts += [_Entity(module, is_core=module.name == core).lines(package) for module in modules]
    return "\n".join(wrapped(paragraphs(parts), "--")) + "\n"


def _attributes(uses: Sequence[tuple[str, str, str]]) -> list[str]:
    """Declare and set string attributes, each given as its name, what it is set on, and its value."""
    declared = [f"attribute {key} : string;" for key in dict.fromkeys(key for key, _, _ in uses)]
    return declared + [f'attribute {key} of {item} is "{value}";' for key, item, value in uses]


def _object_class(memory: Memory) -> str:
    return "signal" if memory.writable else "constant"


class _Entity:
    def __init__(self, module: Module, is_core: bool) -> None:
        self._module = module
        self._vhdl = Expressions(port.net for port in module.ports if is_core)

    def lines(self, package: str) -> list[str]:
        module = self._module
        signals = [self._signal(register.net, register.initial) for register in module.registers]
        signals += [self._signal(net) for net in module.wires]
        constants = list(map(self._constant, module.constants))
        declarations = [constants, signals, *map(self._memory, module.memories), self._synthesis_attributes()]
        body = [
            [self._assign(assign) for assign in module.assigns],
            *map(self._instance, module.instances),
            *map(self._process, module.processes),
        ]
        return [
            "library ieee;",
            "use ieee.std_logic_1164.all;",
            "use ieee.numeric_std.all;",
            f"use work.{package}.all;",
            "",
            *note(module.note, "--"),
            f"entity {module.name} is",
            *indented(self._interface()),
            "end entity;",
            "",
            f"architecture rtl of {module.name} is",
            *indented(paragraphs(declarations)),
            "begin",
            *indented(paragraphs(body)),
            "end architecture;",
        ]

    def _interface(self) -> list[str]:
        ports = self._module.ports
        lines = paragraphs(
            [line for port in bus for line in self._port(port, is_last=port == ports[-1])]
            for bus in by_bus(ports)
        )
        uses = [(key, f"{port.net.name} : signal", value) for port in ports for key, value in port.attributes]
        return paragraphs([["port (", *indented(lines), ");"], _attributes(uses)]) if ports else []

    def _port(self, port: Port, is_last: bool) -> list[str]:
        net = port.net
        mode = f"in {self._type(net)}" if port.is_input else f"out {self._starting_at(net)}"
        declaration = f"{net.name} : {mode}{'' if is_last else ';'}"
        return [*note(port.note, "--"), with_binary_point(declaration, net.fraction, "--")]

    def _type(self, net: Net) -> str:
        return self._vhdl.kind(net) + f"({net.width - 1} downto 0)" * (net.width > 1)

    def _starting_at(self, net: Net, initial: Value | None = None) -> str:
        """Outputs and wires start at zero too, or numeric_std would warn of their 'U' at time zero."""
        return (
            f"{self._type(net)} := {self._vhdl.whole(initial or Const(0, net.width), self._vhdl.kind(net))}"
        )

    def _constant(self, constant: Constant) -> str:
        return f"constant {constant.net.name} : {self._starting_at(constant.net, constant.literal)};"

    def _signal(self, net: Net, initial: Value | None = None) -> str:
        return with_binary_point(
            f"signal {net.name} : {self._starting_at(net, initial)};", net.fraction, "--"
        )

    def _memory(self, memory: Memory) -> list[str]:
        words = [
            f"{row} => {literal(Const(word, memory.width), 'unsigned')}"
            for row, word in enumerate(memory.contents)
        ]
        opening = f"{_object_class(memory)} {memory.name} : {memory.type_name} := ("
        table = [opening, *indented(filled(listed(words))), ");"]
        word = f"unsigned({memory.width - 1} downto 0)"
        return [
            f"type {memory.type_name} is array (0 to {memory.depth - 1}) of {word};",
            *(table if words else [f"{opening}others => (others => '0'));"]),
        ]

    def _synthesis_attributes(self) -> list[str]:
        uses = [("keep", f"{r.net.name} : signal", "true") for r in self._module.registers if r.keep]
        uses += [
            (key, f"{memory.name} : {_object_class(memory)}", value)
            for memory in self._module.memories
            for key, value in memory.attributes
        ]
        return _attributes(uses)

    def _instance(self, instance: Instance) -> list[str]:
        pins = []
        for port, value in instance.connections:
            formal = port.net.name
            kind: Kind = "std_logic" if port.net.width == 1 else numeric(port.net.signed)
            if port.is_input:
                pins.append(f"{formal} => {self._vhdl.text(value, kind)}")
            elif isinstance(value, Net):
                wanted = self._vhdl.kind(value)
                pins.append(f"{formal if wanted == kind else f'{wanted}({formal})'} => {value.name}")
        opening = f"{instance.name} : entity work.{instance.module}"
        return (
            [opening, *indented(["port map (", *indented(listed(pins)), ");"])] if pins else [f"{opening};"]
        )

    def _process(self, process: Process) -> list[str]:
        clock = self._vhdl.text(process.clock, "std_logic")
        edge = [f"if rising_edge({clock}) then", *indented(self._statements(process.body)), "end if;"]
        return [f"process ({clock})", "begin", *indented(edge), "end process;"]

    def _statements(self, body: Iterable[Statement]) -> Iterator[str]:
        for statement in body:
            if isinstance(statement, If):
                for index, (condition, branch) in enumerate(statement.branches()):
                    yield (
                        f"{'els' * (index > 0)}if {self._vhdl.condition(condition)} then"
                        if condition
                        else "else"
                    )
                    yield from indented(self._statements(branch))
                yield "end if;"
                continue
            target, value = statement.target, statement.value
            line = self._assign(statement, guard=False)
            if isinstance(target, Word) and may_miss(target):
                yield from (f"if {self._in_range(target)} then", f"  {line}", "end if;")
            elif isinstance(value, Word) and may_miss(value):
                zero = self._assign(Assign(target, Const(0, value.width)))
                yield from (f"if {self._in_range(value)} then", f"  {line}", "else", f"  {zero}", "end if;")
            else:
                yield line

    def _in_range(self, word: Word) -> str:
        return f"in_range({self._vhdl.text(word.address, 'unsigned')}, {word.memory.depth})"

    def _assign(self, assign: Assign, guard: bool = True) -> str:
        target, value = assign.target, assign.value
        kind = self._vhdl.kind(target) if isinstance(target, Net) else "unsigned"
        text = self._vhdl.whole(value, kind)
        if guard and isinstance(value, Word) and may_miss(value):
            text += f" when {self._in_range(value)} else {self._vhdl.whole(Const(0, value.width), kind)}"
        return f"{self._vhdl.text(target, kind)} <= {text};"
