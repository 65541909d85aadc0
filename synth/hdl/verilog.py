"""Print the netlist as Verilog-2005, with every width exact."""

import math
from collections.abc import Iterable, Iterator, Sequence

from synth.hdl.buses import by_bus
from synth.hdl.lines import commented, filled, indented, listed, note, paragraphs, with_binary_point, wrapped
from synth.hdl.names import private_name
from synth.hdl.netlist import (
    Assign,
    Const,
    Constant,
    If,
    Instance,
    Memory,
    Module,
    Net,
    Operation,
    Port,
    Process,
    Register,
    Statement,
    Word,
    may_miss,
)
from synth.hdl.primitives import vendor_form
from synth.hdl.verilog_expressions import expression, signed_literal

PORTABLE_MACRO = "ADAPTIVE_FIR_PORTABLE"

_TIMESCALE = """\
// Nothing here has a delay, but simulators want a timescale on every module or on none.
`ifdef VERILATOR
/* verilator lint_save */
/* verilator lint_off TIMESCALEMOD */
`else
`timescale 1ns / 1ps
`endif
`default_nettype none"""
_RESTORE = """\
`default_nettype wire
`ifdef VERILATOR
/* verilator lint_restore */
`endif"""
_WORDS_A_LOOP = 128
"""Yosys takes quadratic time over one long initial loop."""

_GREATEST_LOOP_COUNT = 3999
"""Yosys refuses a loop whose variable passes 4,000, whatever it starts from. Quartus stops at 5,000 turns."""


def print_verilog(modules: Sequence[Module], header: str) -> str:
    """Return the file, with the core's own module first."""
    macro = private_name(modules[-1].name, "vendor_cells")
    parts = [_module(module, macro) for module in (modules[-1], *modules[:-1])]
    if any(module.vendor_cell for module in modules):
        parts = [_choice_of_cells(macro), *parts, [f"`ifdef {macro}", f"`undef {macro}", "`endif"]]
    parts = [commented(header, "//"), _TIMESCALE.splitlines(), *parts, _RESTORE.splitlines()]
    return "\n".join(wrapped(paragraphs(parts), "//")) + "\n"


def _choice_of_cells(macro: str) -> list[str]:
    return [
        "// Yosys gets the target's own cells where they are faster. Other tools get their portable twins,",
        f"// and so does Yosys, for any other chip, with read_verilog -D{PORTABLE_MACRO}.",
        "`ifdef YOSYS",
        f"`ifndef {PORTABLE_MACRO}",
        f"`define {macro}",
        "`endif",
        "`endif",
    ]


def _module(module: Module, vendor_macro: str) -> list[str]:
    outputs = {port.net for port in module.ports}
    wires = [with_binary_point(f"wire {_declared(net)};", net.fraction, "//") for net in module.wires]
    body = paragraphs(
        [
            list(map(_constant, module.constants)),
            [*map(_register, module.registers), *wires],
            *map(_memory, module.memories),
            _unset_in_hardware(module.registers),
            [_assign(assign) for assign in module.assigns if assign.target not in outputs],
            *map(_instance, module.instances),
            *map(_process, module.processes),
            [_assign(assign) for assign in module.assigns if assign.target in outputs],
        ]
    )
    if module.vendor_cell:
        body = [f"`ifdef {vendor_macro}", *vendor_form(module.vendor_cell), "`else", *body, "`endif"]
    ports = paragraphs(
        [line for port in bus for line in _port(port, is_last=port == module.ports[-1])]
        for bus in by_bus(module.ports)
    )
    opening = [*note(module.note, "//"), f"module {module.name} (", *indented(ports), ");"]
    return [*opening, *indented(body), "endmodule"]


def _port(port: Port, is_last: bool) -> list[str]:
    direction = "input " if port.is_input else "output"
    declaration = f"{direction} wire {_declared(port.net)}{'' if is_last else ','}"
    attributes = [f'(* {key} = "{value}" *)' for key, value in port.attributes]
    return [*note(port.note, "//"), *attributes, with_binary_point(declaration, port.net.fraction, "//")]


def _constant(constant: Constant) -> str:
    literal = signed_literal(constant.literal) if constant.net.signed else expression(constant.literal)
    return f"localparam {_declared(constant.net)} = {literal};"


def _declared(net: Net) -> str:
    return f"{'signed ' * net.signed}{f'[{net.width - 1}:0] ' * (net.width > 1)}{net.name}"


def _register(register: Register) -> str:
    net = register.net
    initial = "" if register.initial is None else f" = {expression(register.initial)}"
    declaration = f"{'(* keep *) ' * register.keep}reg {_declared(net)}{initial};"
    return with_binary_point(declaration, net.fraction, "//")


def _unset_in_hardware(registers: Iterable[Register]) -> list[str]:
    """Spare simulators an X without costing a RAM block the logic that an initial output would."""
    lines = [
        f"initial {r.net.name} = {expression(Const(0, r.net.width))};" for r in registers if r.initial is None
    ]
    return ["`ifndef SYNTHESIS", *lines, "`endif"] if lines else []


def _memory(memory: Memory) -> list[str]:
    attributes = ["no_rw_check"] if memory.writable else []
    attributes += [f'{key} = "{value}"' for key, value in memory.attributes]
    lines = [f"(* {', '.join(attributes)} *)"] if attributes else []
    lines.append(f"reg [{memory.width - 1}:0] {memory.name} [0:{memory.depth - 1}];")
    return lines + (_table(memory) if memory.contents else _cleared(memory))


def _table(memory: Memory) -> list[str]:
    words = [f"{memory.name}[{row}] = {memory.width}'d{word};" for row, word in enumerate(memory.contents)]
    return ["initial begin", *indented(filled(words)), "end"]


def _cleared(memory: Memory) -> list[str]:
    name, zero = memory.name, expression(Const(0, memory.width))
    stretch, index = f"{name}__stretch", f"{name}__index"

    def clear(address: str, test: str) -> list[str]:
        loop = f"initial for ({index} = 0; {test}; {index} = {index} + 1)"
        return [f"integer {index};", loop, f"  {name}[{address}] = {zero};"]

    if memory.depth <= _WORDS_A_LOOP:
        return clear(index, f"{index} < {memory.depth}")
    words = max(_WORDS_A_LOOP, math.ceil(memory.depth / _GREATEST_LOOP_COUNT))
    address = f"{words} * {stretch} + {index}"
    stretches = [
        f"for ({stretch} = 0; {stretch} < {math.ceil(memory.depth / words)}; {stretch} = {stretch} + 1)",
        f"begin : {name}__clear",
        *indented(clear(address, f"{index} < {words} && {address} < {memory.depth}")),
        "end",
    ]
    return [f"genvar {stretch};", "generate", *indented(stretches), "endgenerate"]


def _assign(assign: Assign) -> str:
    target, value = expression(assign.target), assign.value
    if isinstance(value, Word) and may_miss(value):
        return f"assign {target} = {_past_the_end(value)} ? {value.width}'d0 : {expression(value)};"
    return f"assign {target} = {expression(value)};"


def _past_the_end(word: Word) -> str:
    return expression(Operation("ge", (word.address, Const(word.memory.depth, word.address.width)), 1))


def _instance(instance: Instance) -> list[str]:
    pins = [f".{port.net.name}({expression(value)})" for port, value in instance.connections]
    return [f"{instance.module} {instance.name} (", *indented(listed(pins)), ");"]


def _process(process: Process) -> list[str]:
    opening = f"{'(* keep *) ' * process.keep}always @(posedge {expression(process.clock)}) begin"
    return [opening, *indented(_statements(process.body)), "end"]


def _statements(body: Iterable[Statement]) -> Iterator[str]:
    for statement in body:
        if isinstance(statement, If):
            for index, (condition, branch) in enumerate(statement.branches()):
                test = f"if ({expression(condition)}) " if condition else ""
                yield f"{'end else ' * (index > 0)}{test}begin"
                yield from indented(_statements(branch))
            yield "end"
            continue
        target, value = expression(statement.target), statement.value
        yield f"{target} <= {expression(value)};"
        if isinstance(value, Word) and may_miss(value):
            yield from (
                "`ifndef SYNTHESIS",
                f"if ({_past_the_end(value)}) {target} <= {value.width}'d0;",
                "`endif",
            )
