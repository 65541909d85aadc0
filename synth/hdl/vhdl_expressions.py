"""The netlist's values as VHDL expressions, on ``numeric_std``."""

from collections.abc import Iterable
from typing import Literal

from synth.hdl.netlist import (
    BITWISE,
    COMPARISONS,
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

Kind = Literal["std_logic", "signed", "unsigned", "std_logic_vector"]

_INFIX = {
    "add": "+", "sub": "-", "mul": "*", "and": "and", "or": "or", "xor": "xor",
    "eq": "=", "ne": "/=", "lt": "<", "le": "<=", "gt": ">", "ge": ">=",
}  # fmt: skip
_LARGEST_INTEGER = 2**31 - 1


def numeric(signed: bool) -> Kind:
    return "signed" if signed else "unsigned"


class Expressions:
    """The expressions of one entity, in which the nets ``vectors`` are ``std_logic_vector``."""

    def __init__(self, vectors: Iterable[Net]) -> None:
        self._vectors = set(vectors)

    def kind(self, net: Net) -> Kind:
        if net.width == 1:
            return "std_logic"
        return "std_logic_vector" if net in self._vectors else numeric(net.signed)

    def whole(self, value: Value, kind: Kind) -> str:
        """A right-hand side, where an aggregate and ``when`` may stand."""
        if isinstance(value, Choice):
            then, rest = self.whole(value.then, kind), self.whole(value.otherwise, kind)
            return f"{then} when {self.condition(value.condition)} else {rest}"
        if isinstance(value, Const) and kind != "std_logic" and value.value in (0, (1 << value.width) - 1):
            return f"(others => '{value.value & 1}')"
        return self.text(value, kind)

    def condition(self, value: Value) -> str:
        if isinstance(value, Operation):
            operator, operands = value.operator, value.operands
            if operator in COMPARISONS:
                return self._comparison(value)
            if operator in BITWISE:
                left, right = (
                    f"({self.condition(o)})" if _is_other_bitwise(o, operator) else self.condition(o)
                    for o in operands
                )
                return f"{left} {operator} {right}"
            if operator == "not":
                inner = operands[0]
                if isinstance(inner, Net | Slice):
                    return f"{self.text(inner, 'std_logic')} = '0'"
                return f"not ({self.condition(inner)})"
        if isinstance(value, Const):
            return "true" if value.value else "false"
        return f"{self._operand(value, 'std_logic')} = '1'"

    def _comparison(self, comparison: Operation) -> str:
        left, right = comparison.operands
        kind = numeric(comparison.signed)
        if comparison.operator in ("eq", "ne") and isinstance(left, Net | Slice):
            kind = numeric((left if isinstance(left, Net) else left.net).signed)
        if isinstance(right, Const) and (small := _small(right, kind)) is not None:
            return f"{self._operand(left, kind)} {_INFIX[comparison.operator]} {small}"
        return f"{self._operand(left, kind)} {_INFIX[comparison.operator]} {self._operand(right, kind)}"

    def _operand(self, value: Value, kind: Kind) -> str:
        text = self.text(value, kind)
        return text if _is_primary(text) else f"({text})"

    def text(self, value: Value, kind: Kind) -> str:
        if isinstance(value, Const):
            return literal(value, kind)
        text, actual = self._natural(value, "unsigned" if kind in ("std_logic", "std_logic_vector") else kind)
        if actual == kind:
            return text
        if actual == "std_logic":
            return f"{kind}'(0 => {text})"
        return f"parity({self.text(value, 'unsigned')})" if kind == "std_logic" else f"{kind}({text})"

    def _natural(self, value: Value, liked: Kind) -> tuple[str, Kind]:
        """Return the plainest text and its type, which is ``liked`` where there is a choice."""
        match value:
            case Net(name):
                return name, self.kind(value)
            case Slice(net, low, 1):
                return f"{net.name}({low})", "std_logic"
            case Slice(net, low, width):
                return f"{net.name}({low + width - 1} downto {low})", self.kind(net)
            case Word(memory, address):
                index = (
                    address.value
                    if isinstance(address, Const)
                    else f"to_integer({self.text(address, 'unsigned')})"
                )
                return f"{memory.name}({index})", "unsigned"
            case Extend(inner, width, signed):
                return f"resize({self.text(inner, numeric(signed))}, {width})", numeric(signed)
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
            return f"parity({self.text(operands[0], 'unsigned')})", "std_logic"
        if operator in ("shl", "shr"):
            kind = liked if operator == "shl" else numeric(operation.signed)
            shift, count = (
                "shift_left" if operator == "shl" else "shift_right",
                self.text(operands[1], "unsigned"),
            )
            return f"{shift}({self.text(operands[0], kind)}, to_integer({count}))", kind
        kind = numeric(operation.signed) if operator == "mul" else "signed" if operator == "neg" else liked
        if width == 1 and operator in (*BITWISE, "not"):
            kind = "std_logic"
        texts = [self._operand(operand, kind) for operand in chained(operation)]
        if operator in ("not", "neg"):
            return ("not " if operator == "not" else "-") + texts[0], kind
        if operator in ("add", "sub") and isinstance(right := operands[1], Const):
            small = _small(right, kind)
            texts[1] = texts[1] if small is None else f"({small})" if small < 0 else str(small)
        text = f" {_INFIX[operator]} ".join(texts)
        widened = operator == "mul" and width > sum(operand.width for operand in operands)
        return f"resize({text}, {width})" if widened else text, kind


def _is_other_bitwise(value: Value, operator: str) -> bool:
    return isinstance(value, Operation) and value.operator in BITWISE and value.operator != operator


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


def literal(constant: Const, kind: Kind) -> str:
    if kind == "std_logic":
        return f"'{constant.value}'"
    small = _small(constant, kind)
    if small is None or kind == "std_logic_vector":
        return f'{kind}\'("{constant.value:0{constant.width}b}")'
    return f"to_{kind}({small}, {constant.width})"
