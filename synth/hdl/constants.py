"""Give names to a module's constants: the designer's own, or else one after what the constant is for."""

from collections.abc import Mapping
from dataclasses import replace

from synth.hdl.names import Scope
from synth.hdl.netlist import (
    ORDERINGS,
    Assign,
    Choice,
    Concat,
    Const,
    Constant,
    If,
    Module,
    Net,
    Operation,
    Register,
    Statement,
    Value,
)

_SMALLEST_NAMED = 16
"""A smaller number says more than a name that was made up for it."""
_ROLES = {"add": "offset", "sub": "offset", "mul": "factor", **dict.fromkeys(ORDERINGS, "bound")}
"""Other operators keep their literals, such as the count at which a counter wraps."""


def name_constants(module: Module, scope: Scope, given: Mapping[int, str]) -> Module:
    """Return ``module`` with named constants for literals. ``given`` has the designer's names by value."""
    namer = _Namer(scope, given)
    registers = tuple(map(namer.register, module.registers))
    assigns = tuple(map(namer.assign, module.assigns))
    processes = tuple(replace(each, body=namer.statements(each.body)) for each in module.processes)
    return replace(
        module, constants=namer.constants, registers=registers, assigns=assigns, processes=processes
    )


class _Namer:
    def __init__(self, scope: Scope, given: Mapping[int, str]) -> None:
        self._scope, self._given = scope, given
        self._named: dict[tuple[str, Const], Net] = {}
        self._initial_values: dict[tuple[Net, Const], Value] = {}

    @property
    def constants(self) -> tuple[Constant, ...]:
        return tuple(Constant(net, literal) for (_, literal), net in self._named.items())

    def register(self, register: Register) -> Register:
        net, initial = register.net, register.initial
        if not isinstance(initial, Const):
            return register
        self._initial_values[net, initial] = named = self._constant(initial, net, "initial")
        return replace(register, initial=named)

    def statements(self, body: tuple[Statement, ...]) -> tuple[Statement, ...]:
        return tuple(
            If(self._value(each.condition, None), self.statements(each.then), self.statements(each.otherwise))
            if isinstance(each, If)
            else self.assign(each)
            for each in body
        )

    def assign(self, assign: Assign) -> Assign:
        target, value = assign.target, assign.value
        if not isinstance(target, Net):
            return assign
        if isinstance(value, Const) and (target, value) in self._initial_values:
            return Assign(target, self._initial_values[target, value])
        return Assign(target, self._value(value, target))

    def _value(self, value: Value, target: Net | None) -> Value:
        match value:
            case Const() if target:
                return self._constant(value, target, "preset")
            case Choice(condition, then, otherwise):
                arms = self._value(then, target), self._value(otherwise, target)
                return Choice(self._value(condition, None), *arms, value.width)
            case Concat(parts):
                # A literal part is padding, but a sum among the parts may hold a constant.
                named_parts = (
                    part if isinstance(part, Const) else self._value(part, target) for part in parts
                )
                return Concat(tuple(named_parts), value.width)
            case Operation(_, operands):
                return replace(value, operands=tuple(self._operand(each, value, target) for each in operands))
        return value

    def _operand(self, operand: Value, operation: Operation, target: Net | None) -> Value:
        if not isinstance(operand, Const):
            return self._value(operand, target)
        owner = next((each for each in operation.operands if isinstance(each, Net)), target)
        return self._constant(operand, owner, _ROLES.get(operation.operator), operation.signed)

    def _constant(self, literal: Const, owner: Net | None, role: str | None, signed: bool = False) -> Value:
        signed = signed or bool(owner and owner.signed)
        number = literal.as_signed() if signed else literal.value
        if min(literal.value, abs(literal.as_signed())) < _SMALLEST_NAMED:
            return literal
        if number in self._given:
            name = self._given[number]
        elif not (owner and role):
            return literal
        elif signed and role == "preset" and (limit := _limit_name(literal)):
            name = limit
        else:
            name = f"{owner.name.removesuffix('_reg')}_{role}".upper()
        if (name, literal) not in self._named:
            self._named[name, literal] = Net(self._scope.claim(name), literal.width, signed)
        return self._named[name, literal]


def _limit_name(literal: Const) -> str | None:
    most_negative = 1 << literal.width - 1
    limit = {most_negative: "MIN", most_negative - 1: "MAX"}.get(literal.value)
    return limit and f"INT{literal.width}_{limit}"
