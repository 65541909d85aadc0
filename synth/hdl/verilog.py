"""Print the netlist as Verilog-2005, with every width exact."""

from collections.abc import Iterable, Iterator, Sequence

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
    Process,
    Register,
    Slice,
    Statement,
    Value,
    Word,
    may_miss,
)
from synth.hdl.primitives import yosys_form

_INFIX = {
    "add": "+", "sub": "-", "mul": "*", "and": "&", "or": "|", "xor": "^", "shl": "<<", "shr": ">>",
    "eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">=",
}  # fmt: skip
_PREFIX = {"neg": "-", "not": "~", "parity": "^"}
_WORDS_A_LOOP = 128
"""Yosys takes quadratic time over one long initial loop, and Quartus stops at 5,000 turns."""


def print_verilog(modules: Sequence[Module], header: str) -> str:
    comment = [f"// {line}".rstrip() for line in header.splitlines()]
    parts = [comment, ["`default_nettype none"], *map(_module, modules), ["`default_nettype wire"]]
    return "\n".join(wrapped(paragraphs(parts), "//")) + "\n"


def _module(module: Module) -> list[str]:
    ports = [f"{'input ' if port.is_input else 'output'} wire {_declared(port.net)}" for port in module.ports]
    outputs = {port.net for port in module.ports}
    wires = [f"wire {_declared(net)};" for net in module.wires]
    body = [
        [*map(_register, module.registers), *wires],
        *(_memory(memory) for memory in module.memories),
        _unset_in_hardware(module.registers),
        [_assign(assign) for assign in module.assigns if assign.target not in outputs],
        *map(_instance, module.instances),
        *map(_process, module.processes),
    ]
    lines = paragraphs(body)
    if module.dsp:
        lines = ["`ifdef YOSYS", *yosys_form(module.dsp), "`else", *lines, "`endif"]
    driven = [_assign(assign) for assign in module.assigns if assign.target in outputs]
    inside = indented(paragraphs([lines, driven]))
    return [f"module {module.name} (", *indented(listed(ports)), ");", *inside, "endmodule"]


def _declared(net: Net) -> str:
    return f"{'signed ' * net.signed}{f'[{net.width - 1}:0] ' * (net.width > 1)}{net.name}"


def _register(register: Register) -> str:
    net = register.net
    initial = "" if register.initial is None else f" = {_text(Const(register.initial, net.width))}"
    return f"{'(* keep *) ' * register.keep}reg {_declared(net)}{initial};"


def _unset_in_hardware(registers: Iterable[Register]) -> list[str]:
    """Spare simulators an X without costing a RAM block the logic that an initial output would."""
    lines = [
        f"initial {r.net.name} = {_text(Const(0, r.net.width))};" for r in registers if r.initial is None
    ]
    return ["`ifndef SYNTHESIS", *lines, "`endif"] if lines else []


def _memory(memory: Memory) -> list[str]:
    name, zero = memory.name, _text(Const(0, memory.width))
    attributes = ["no_rw_check"] * memory.writable + [
        f'{key} = "{value}"' for key, value in memory.attributes
    ]
    lines = [f"(* {', '.join(attributes)} *)"] if attributes else []
    lines.append(f"reg [{memory.width - 1}:0] {name} [0:{memory.depth - 1}];")
    if memory.contents:
        words = (
            f"{name}[{i}] = {_text(Const(word, memory.width))};" for i, word in enumerate(memory.contents)
        )
        return [*lines, "initial begin", *indented(words), "end"]
    first, index = f"{name}__first", f"{name}__index"

    def clear(start: int | str, test: str) -> list[str]:
        loop = f"initial for ({index} = {start}; {test}; {index} = {index} + 1)"
        return [f"integer {index};", loop, f"  {name}[{index}] = {zero};"]

    if memory.depth <= _WORDS_A_LOOP:
        return [*lines, *clear(0, f"{index} < {memory.depth}")]
    stretches = [
        f"for ({first} = 0; {first} < {memory.depth}; {first} = {first} + {_WORDS_A_LOOP})",
        f"begin : {name}__clear",
        *indented(clear(first, f"{index} < {first} + {_WORDS_A_LOOP} && {index} < {memory.depth}")),
        "end",
    ]
    return [*lines, f"genvar {first};", "generate", *indented(stretches), "endgenerate"]


def _assign(assign: Assign) -> str:
    value = assign.value
    if isinstance(value, Word) and may_miss(value):
        return f"assign {_text(assign.target)} = {_past_the_end(value)} ? {value.width}'d0 : {_text(value)};"
    return f"assign {_text(assign.target)} = {_text(value)};"


def _past_the_end(word: Word) -> str:
    return _text(Operation("ge", (word.address, Const(word.memory.depth, word.address.width)), 1))


def _instance(instance: Instance) -> list[str]:
    pins = [f".{port.net.name}({_text(value)})" for port, value in instance.connections]
    return [f"{instance.module} {instance.name} (", *indented(listed(pins)), ");"]


def _process(process: Process) -> list[str]:
    opening = f"{'(* keep *) ' * process.keep}always @(posedge {_text(process.clock)}) begin"
    return [opening, *indented(_statements(process.body)), "end"]


def _statements(body: Iterable[Statement]) -> Iterator[str]:
    for statement in body:
        if isinstance(statement, If):
            for index, (condition, branch) in enumerate(statement.branches()):
                test = f"if ({_text(condition)}) " if condition else ""
                yield f"{'end else ' * (index > 0)}{test}begin"
                yield from indented(_statements(branch))
            yield "end"
            continue
        target, value = _text(statement.target), statement.value
        yield f"{target} <= {_text(value)};"
        if isinstance(value, Word) and may_miss(value):
            yield from (
                "`ifndef SYNTHESIS",
                f"if ({_past_the_end(value)}) {target} <= {value.width}'d0;",
                "`endif",
            )


def _text(value: Value) -> str:
    match value:
        case Net(name):
            return name
        case Slice(net, low, width):
            return f"{net.name}[{low}]" if width == 1 else f"{net.name}[{low + width - 1}:{low}]"
        case Const(number, width):
            return (
                f"1'b{number}"
                if width == 1
                else f"{width}'d{number}"
                if number < 1024
                else f"{width}'h{number:x}"
            )
        case Concat() | Extend():
            parts = list(_parts(value))
            return parts[0] if len(parts) == 1 else f"{{{', '.join(parts)}}}"
        case Choice(condition, then, otherwise):
            rest = _text(otherwise) if isinstance(otherwise, Choice) else _operand(otherwise)
            return f"{_operand(condition)} ? {_operand(then)} : {rest}"
        case Word(memory, address):
            # An index is an integer expression: a sum would not wrap, and a signed net would go negative.
            plain = isinstance(address, Slice | Const | Concat | Extend) or _is_unsigned_net(address)
            return f"{memory.name}[{_text(address) if plain else f'{{{_text(address)}}}'}]"
        case Operation():
            return _operation(value)


def _is_unsigned_net(value: Value) -> bool:
    return isinstance(value, Net) and not value.signed


def _parts(value: Value) -> Iterator[str]:
    match value:
        case Concat(parts):
            for part in parts:
                yield from _parts(part)
        case Extend(inner, width, False):
            yield _text(Const(0, width - inner.width))
            yield from _parts(inner)
        case Extend(inner, width, True) if inner.width == 1:
            yield f"{{{width}{{{_text(inner)}}}}}"
        case Extend(inner, width, True):
            sign, copies = _text(_top_bit(inner)), width - inner.width
            yield sign if copies == 1 else f"{{{copies}{{{sign}}}}}"
            yield from _parts(inner)
        case _:
            yield _text(value)


def _top_bit(value: Value) -> Value:
    match value:
        case Concat(parts):
            return _top_bit(parts[0])
        case Extend(inner, _, signed):
            return _top_bit(inner) if signed else Const(0, 1)
        case Slice(net, low, width):
            return Slice(net, low + width - 1, 1)
        case Net(_, width) if width > 1:
            return Slice(value, width - 1, 1)
    return value


def _operation(operation: Operation) -> str:
    operator, operands = operation.operator, operation.operands
    if operator in _PREFIX:
        return _PREFIX[operator] + _operand(operands[0], nested=True)
    left, right = operands
    if operator == "shr" and operation.signed:
        return f"{_as_signed(left)} >>> {_operand(right)}"
    if operation.signed and (operator == "mul" or operator in COMPARISONS[2:]):
        return f"{_as_signed(left)} {_INFIX[operator]} {_as_signed(right)}"
    if operator == "mul" or operator in COMPARISONS[2:]:
        return f"{_as_unsigned(left)} {_INFIX[operator]} {_as_unsigned(right)}"
    return f"{_operand(left)} {_INFIX[operator]} {_operand(right)}"


def _operand(value: Value, nested: bool = False) -> str:
    bare = not isinstance(value, Operation) or (value.operator == "not" and not nested)
    return _text(value) if bare else f"({_text(value)})"


def _as_signed(value: Value) -> str:
    # The most negative value has no positive literal of its own width to negate.
    if isinstance(value, Const) and value.value != 1 << value.width - 1:
        return f"{'-' * (value.as_signed() < 0)}{value.width}'sd{abs(value.as_signed())}"
    return value.name if isinstance(value, Net) and value.signed else f"$signed({_text(value)})"


def _as_unsigned(value: Value) -> str:
    may_be_signed = isinstance(value, Operation) or (isinstance(value, Net) and value.signed)
    return f"$unsigned({_text(value)})" if may_be_signed else _text(value)
