"""The netlist's values as Verilog-2005 expressions, with every width exact."""

from collections.abc import Iterator

from synth.hdl.netlist import (
    ORDERINGS,
    Choice,
    Concat,
    Const,
    Extend,
    Net,
    Operation,
    Slice,
    Value,
    Word,
    chained,
)

_INFIX = {
    "add": "+", "sub": "-", "mul": "*", "and": "&", "or": "|", "xor": "^", "shl": "<<", "shr": ">>",
    "eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">=",
}  # fmt: skip
_PREFIX = {"neg": "-", "not": "~", "parity": "^"}
_WIDEST_DECIMAL = 32
_WIDEST_COUNTED_ONES = 2
"""A wider word of ones is a pattern, and is written as one."""


def expression(value: Value) -> str:
    match value:
        case Net(name):
            return name
        case Slice(net, low, width):
            return f"{net.name}[{low}]" if width == 1 else f"{net.name}[{low + width - 1}:{low}]"
        case Const():
            return _literal(value)
        case Concat() | Extend():
            parts = list(_parts(value))
            return parts[0] if len(parts) == 1 else f"{{{', '.join(parts)}}}"
        case Choice(condition, then, otherwise):
            rest = expression(otherwise) if isinstance(otherwise, Choice) else _operand(otherwise)
            return f"{_operand(condition)} ? {_operand(then)} : {rest}"
        case Word(memory, address):
            # An index is an integer expression: a sum would not wrap, and a signed net would go negative.
            plain = isinstance(address, Slice | Const | Concat | Extend) or _is_unsigned_net(address)
            return f"{memory.name}[{expression(address) if plain else f'{{{expression(address)}}}'}]"
        case Operation():
            return _operation(value)


def signed_literal(constant: Const) -> str:
    # The most negative value has no positive literal of its own width to negate.
    if constant.value == 1 << constant.width - 1:
        return f"{constant.width}'sh{constant.value:x}"
    return f"{'-' * (constant.as_signed() < 0)}{constant.width}'sd{abs(constant.as_signed())}"


def _literal(constant: Const) -> str:
    number, width = constant.value, constant.width
    if width == 1:
        return f"1'b{number}"
    if number == (1 << width) - 1 and width > _WIDEST_COUNTED_ONES:
        return f"{{{width}{{1'b1}}}}"
    return f"{width}'d{number}" if number.bit_length() <= _WIDEST_DECIMAL else f"{width}'h{number:x}"


def _is_unsigned_net(value: Value) -> bool:
    return isinstance(value, Net) and not value.signed


def _parts(value: Value) -> Iterator[str]:
    match value:
        case Concat(parts):
            for part in parts:
                yield from _parts(part)
        case Extend(inner, width, False):
            yield expression(Const(0, width - inner.width))
            yield from _parts(inner)
        case Extend(inner, width, True) if inner.width == 1:
            yield f"{{{width}{{{expression(inner)}}}}}"
        case Extend(inner, width, True):
            sign, copies = expression(_top_bit(inner)), width - inner.width
            yield sign if copies == 1 else f"{{{copies}{{{sign}}}}}"
            yield from _parts(inner)
        case _:
            yield expression(value)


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
    if operation.signed and (operator == "mul" or operator in ORDERINGS):
        return f"{_as_signed(left)} {_INFIX[operator]} {_as_signed(right)}"
    if operator == "mul" or operator in ORDERINGS:
        return f"{_as_unsigned(left)} {_INFIX[operator]} {_as_unsigned(right)}"
    return f" {_INFIX[operator]} ".join(map(_operand, chained(operation)))


def _operand(value: Value, nested: bool = False) -> str:
    bare = not isinstance(value, Operation) or (value.operator == "not" and not nested)
    return expression(value) if bare else f"({expression(value)})"


def _as_signed(value: Value) -> str:
    if isinstance(value, Const):
        return signed_literal(value)
    return value.name if isinstance(value, Net) and value.signed else f"$signed({expression(value)})"


def _as_unsigned(value: Value) -> str:
    may_be_signed = isinstance(value, Operation) or (isinstance(value, Net) and value.signed)
    return f"$unsigned({expression(value)})" if may_be_signed else expression(value)
