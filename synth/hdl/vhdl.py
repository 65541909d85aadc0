"""Print the netlist as VHDL that analyses as -93 and -2008.

A single bit is ``std_logic``. Wider nets are ``signed`` or ``unsigned``, but ``std_logic_vector`` on the
core's ports.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import Literal

from synth.export.templates import render
from synth.hdl.layout import indented, listed, paragraphs, wrapped
from synth.hdl.netlist import (
    COMPARISONS,
    Assign,
    Choice,
    Concat,
    Const,
    Extend,
    If,
    Instance,
    Memory,
    Module,
    Net,
    Operation,
    Port,
    Process,
    Slice,
    Statement,
    Value,
    Word,
    may_miss,
)

Kind = Literal["std_logic", "signed", "unsigned", "std_logic_vector"]

_INFIX = {
    "add": "+", "sub": "-", "mul": "*", "and": "and", "or": "or", "xor": "xor",
    "eq": "=", "ne": "/=", "lt": "<", "le": "<=", "gt": ">", "ge": ">=",
}  # fmt: skip
_BITWISE = ("and", "or", "xor")
_LARGEST_INTEGER = 2**31 - 1


def print_vhdl(modules: Sequence[Module], header: str) -> str:
    core = modules[-1].name
    parts = [
        [f"-- {line}".rstrip() for line in header.splitlines()],
        render("package.vhd", name=core).splitlines(),
    ]
    parts += [_Entity(module, is_core=module.name == core).lines(core) for module in modules]
    return "\n".join(wrapped(paragraphs(parts), "--")) + "\n"


def _numeric(signed: bool) -> Kind:
    return "signed" if signed else "unsigned"


def _object_class(memory: Memory) -> str:
    return "signal" if memory.writable else "constant"


class _Entity:
    def __init__(self, module: Module, is_core: bool) -> None:
        self._module = module
        self._plain = {port.net for port in module.ports} if is_core else set()

    def lines(self, core: str) -> list[str]:
        module = self._module
        ports = list(map(self._port, module.ports))
        signals = [self._signal(register.net, register.initial or 0) for register in module.registers]
        signals += [self._signal(net, 0) for net in module.wires]
        declarations = [signals, *map(self._memory, module.memories), self._attributes()]
        body = [
            [self._assign(assign) for assign in module.assigns],
            *map(self._instance, module.instances),
            *map(self._process, module.processes),
        ]
        return [
            "library ieee;",
            "use ieee.std_logic_1164.all;",
            "use ieee.numeric_std.all;",
            f"use work.{core}_pkg.all;",
            "",
            f"entity {module.name} is",
            *indented(["port (", *indented(listed(ports, ";")), ");"] if ports else []),
            "end entity;",
            "",
            f"architecture rtl of {module.name} is",
            *indented(paragraphs(declarations)),
            "begin",
            *indented(paragraphs(body)),
            "end architecture;",
        ]

    def _kind(self, net: Net) -> Kind:
        return (
            "std_logic"
            if net.width == 1
            else "std_logic_vector"
            if net in self._plain
            else _numeric(net.signed)
        )

    def _type(self, net: Net) -> str:
        return self._kind(net) + f"({net.width - 1} downto 0)" * (net.width > 1)

    def _starting_at(self, net: Net, initial: int) -> str:
        """Outputs and wires start at zero too, or numeric_std would warn of their 'U' at time zero."""
        return f"{self._type(net)} := {self._whole(Const(initial, net.width), self._kind(net))}"

    def _port(self, port: Port) -> str:
        net = port.net
        return (
            f"{net.name} : in {self._type(net)}"
            if port.is_input
            else f"{net.name} : out {self._starting_at(net, 0)}"
        )

    def _signal(self, net: Net, initial: int) -> str:
        return f"signal {net.name} : {self._starting_at(net, initial)};"

    def _memory(self, memory: Memory) -> list[str]:
        words = (
            f"{i} => {_literal(Const(word, memory.width), 'unsigned')}"
            for i, word in enumerate(memory.contents)
        )
        contents = ", ".join(words) or "others => (others => '0')"
        word = f"unsigned({memory.width - 1} downto 0)"
        return [
            f"type {memory.type_name} is array (0 to {memory.depth - 1}) of {word};",
            f"{_object_class(memory)} {memory.name} : {memory.type_name} := ({contents});",
        ]

    def _attributes(self) -> list[str]:
        uses = [("keep", f"{r.net.name} : signal", "true") for r in self._module.registers if r.keep]
        uses += [
            (key, f"{memory.name} : {_object_class(memory)}", value)
            for memory in self._module.memories
            for key, value in memory.attributes
        ]
        declared = [f"attribute {key} : string;" for key in dict.fromkeys(key for key, _, _ in uses)]
        return declared + [f'attribute {key} of {item} is "{value}";' for key, item, value in uses]

    def _instance(self, instance: Instance) -> list[str]:
        pins = []
        for port, value in instance.connections:
            formal, kind = (
                port.net.name,
                self._kind(port.net) if port.net.width == 1 else _numeric(port.net.signed),
            )
            if port.is_input:
                pins.append(f"{formal} => {self._text(value, kind)}")
            elif isinstance(value, Net):
                wanted = self._kind(value)
                pins.append(f"{formal if wanted == kind else f'{wanted}({formal})'} => {value.name}")
        opening = f"{instance.name} : entity work.{instance.module}"
        return (
            [opening, *indented(["port map (", *indented(listed(pins)), ");"])] if pins else [f"{opening};"]
        )

    def _process(self, process: Process) -> list[str]:
        clock = self._text(process.clock, "std_logic")
        edge = [f"if rising_edge({clock}) then", *indented(self._statements(process.body)), "end if;"]
        return [f"process ({clock})", "begin", *indented(edge), "end process;"]

    def _statements(self, body: Iterable[Statement]) -> Iterator[str]:
        for statement in body:
            if isinstance(statement, If):
                for index, (condition, branch) in enumerate(statement.branches()):
                    yield (
                        f"{'els' * (index > 0)}if {self._condition(condition)} then" if condition else "else"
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
        return f"in_range({self._text(word.address, 'unsigned')}, {word.memory.depth})"

    def _assign(self, assign: Assign, guard: bool = True) -> str:
        target, value = assign.target, assign.value
        kind = self._kind(target) if isinstance(target, Net) else "unsigned"
        text = self._whole(value, kind)
        if guard and isinstance(value, Word) and may_miss(value):
            text += f" when {self._in_range(value)} else {self._whole(Const(0, value.width), kind)}"
        return f"{self._text(target, kind)} <= {text};"

    def _whole(self, value: Value, kind: Kind) -> str:
        """A right-hand side, where an aggregate and ``when`` may stand."""
        if isinstance(value, Choice):
            then, rest = self._whole(value.then, kind), self._whole(value.otherwise, kind)
            return f"{then} when {self._condition(value.condition)} else {rest}"
        if isinstance(value, Const) and kind != "std_logic" and value.value in (0, (1 << value.width) - 1):
            return f"(others => '{value.value & 1}')"
        return self._text(value, kind)

    def _condition(self, value: Value) -> str:
        if isinstance(value, Operation):
            operator, operands = value.operator, value.operands
            if operator in COMPARISONS:
                return self._comparison(value)
            if operator in _BITWISE:
                left, right = (
                    f"({self._condition(o)})" if _is_other_bitwise(o, operator) else self._condition(o)
                    for o in operands
                )
                return f"{left} {operator} {right}"
            if operator == "not":
                inner = operands[0]
                if isinstance(inner, Net | Slice):
                    return f"{self._text(inner, 'std_logic')} = '0'"
                return f"not ({self._condition(inner)})"
        if isinstance(value, Const):
            return "true" if value.value else "false"
        return f"{self._operand(value, 'std_logic')} = '1'"

    def _comparison(self, comparison: Operation) -> str:
        left, right = comparison.operands
        kind = _numeric(comparison.signed)
        if comparison.operator in ("eq", "ne") and isinstance(left, Net | Slice):
            kind = _numeric((left if isinstance(left, Net) else left.net).signed)
        if isinstance(right, Const) and (small := _small(right, kind)) is not None:
            return f"{self._operand(left, kind)} {_INFIX[comparison.operator]} {small}"
        return f"{self._operand(left, kind)} {_INFIX[comparison.operator]} {self._operand(right, kind)}"

    def _operand(self, value: Value, kind: Kind) -> str:
        text = self._text(value, kind)
        return text if _is_primary(text) else f"({text})"

    def _text(self, value: Value, kind: Kind) -> str:
        if isinstance(value, Const):
            return _literal(value, kind)
        text, actual = self._natural(value, "unsigned" if kind in ("std_logic", "std_logic_vector") else kind)
        if actual == kind:
            return text
        if actual == "std_logic":
            return f"{kind}'(0 => {text})"
        return f"parity({self._text(value, 'unsigned')})" if kind == "std_logic" else f"{kind}({text})"

    def _natural(self, value: Value, liked: Kind) -> tuple[str, Kind]:
        """Return the plainest text and its type, which is ``liked`` where there is a choice."""
        match value:
            case Net(name):
                return name, self._kind(value)
            case Slice(net, low, 1):
                return f"{net.name}({low})", "std_logic"
            case Slice(net, low, width):
                return f"{net.name}({low + width - 1} downto {low})", self._kind(net)
            case Word(memory, address):
                index = (
                    address.value
                    if isinstance(address, Const)
                    else f"to_integer({self._text(address, 'unsigned')})"
                )
                return f"{memory.name}({index})", "unsigned"
            case Extend(inner, width, signed):
                return f"resize({self._text(inner, _numeric(signed))}, {width})", _numeric(signed)
            case Concat(parts):
                texts = (self._operand(part, "std_logic" if part.width == 1 else liked) for part in parts)
                return f"{liked}'({' & '.join(texts)})", liked
            case Operation():
                return self._operation(value, liked)
        raise TypeError(f"{value} cannot stand inside a VHDL expression")

    def _operation(self, operation: Operation, liked: Kind) -> tuple[str, Kind]:
        operator, operands, width = operation.operator, operation.operands, operation.width
        if operator in COMPARISONS:
            return f"to_logic({self._comparison(operation)})", "std_logic"
        if operator == "parity":
            return f"parity({self._text(operands[0], 'unsigned')})", "std_logic"
        if operator in ("shl", "shr"):
            kind = liked if operator == "shl" else _numeric(operation.signed)
            shift, count = (
                "shift_left" if operator == "shl" else "shift_right",
                self._text(operands[1], "unsigned"),
            )
            return f"{shift}({self._text(operands[0], kind)}, to_integer({count}))", kind
        kind = _numeric(operation.signed) if operator == "mul" else "signed" if operator == "neg" else liked
        if width == 1 and operator in (*_BITWISE, "not"):
            kind = "std_logic"
        texts = [self._operand(operand, kind) for operand in operands]
        if operator in ("not", "neg"):
            return ("not " if operator == "not" else "-") + texts[0], kind
        if operator in ("add", "sub") and isinstance(right := operands[1], Const):
            small = _small(right, kind)
            texts[1] = texts[1] if small is None else f"({small})" if small < 0 else str(small)
        text = f" {_INFIX[operator]} ".join(texts)
        widened = operator == "mul" and width > sum(operand.width for operand in operands)
        return f"resize({text}, {width})" if widened else text, kind


def _is_other_bitwise(value: Value, operator: str) -> bool:
    return isinstance(value, Operation) and value.operator in _BITWISE and value.operator != operator


def _is_primary(text: str) -> bool:
    """Whether no operator stands outside all parentheses."""
    depth = 0
    for character in text:
        depth += (character == "(") - (character == ")")
        if depth == 0 and character in " -":
            return False
    return True


def _small(constant: Const, kind: Kind) -> int | None:
    """The constant as a VHDL integer, if it is one."""
    number = constant.as_signed() if kind == "signed" else constant.value
    return number if abs(number) <= _LARGEST_INTEGER else None


def _literal(constant: Const, kind: Kind) -> str:
    if kind == "std_logic":
        return f"'{constant.value}'"
    small = _small(constant, kind)
    if small is None or kind == "std_logic_vector":
        return f'{kind}\'("{constant.value:0{constant.width}b}")'
    return f"to_{kind}({small}, {constant.width})"
