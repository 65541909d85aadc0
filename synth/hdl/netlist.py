"""The netlist that both printers read. Every operand already has the width that its operator needs."""

from dataclasses import dataclass
from typing import Literal

Operator = Literal[
    "add", "sub", "neg", "mul", "and", "or", "xor", "not", "parity",
    "eq", "ne", "lt", "le", "gt", "ge", "shl", "shr",
]  # fmt: skip
ORDERINGS = ("lt", "le", "gt", "ge")
COMPARISONS = ("eq", "ne", *ORDERINGS)
BITWISE = ("and", "or", "xor")
Attributes = tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class Net:
    """``fraction`` is the number of bits after the binary point, where the designer gave one."""

    name: str
    width: int
    signed: bool = False
    fraction: int | None = None


@dataclass(frozen=True)
class Slice:
    net: Net
    low: int
    width: int


@dataclass(frozen=True)
class Const:
    value: int
    width: int

    def as_signed(self) -> int:
        return self.value - (self.value >> self.width - 1 << self.width)


@dataclass(frozen=True)
class Concat:
    """``parts`` run from the most significant down."""

    parts: tuple[Value, ...]
    width: int


@dataclass(frozen=True)
class Extend:
    """``value`` widened by zeros, or by copies of its top bit."""

    value: Value
    width: int
    signed: bool


@dataclass(frozen=True)
class Operation:
    """``signed`` matters to comparisons, ``mul`` and ``shr``. Only ``mul`` is wider than its operands."""

    operator: Operator
    operands: tuple[Value, ...]
    width: int
    signed: bool = False


@dataclass(frozen=True)
class Choice:
    """Stands only at the top of an assignment or in another's ``otherwise``, as VHDL-93 requires."""

    condition: Value
    then: Value
    otherwise: Value
    width: int


@dataclass(frozen=True)
class Word:
    """A word of a memory. Stands only as a whole side of an assignment."""

    memory: Memory
    address: Value
    width: int


Value = Net | Slice | Const | Concat | Extend | Operation | Choice | Word


@dataclass(frozen=True)
class Assign:
    target: Net | Word
    value: Value


@dataclass(frozen=True)
class If:
    condition: Value
    then: tuple[Statement, ...]
    otherwise: tuple[Statement, ...] = ()

    def branches(self) -> list[tuple[Value | None, tuple[Statement, ...]]]:
        """Flatten into if, else-if and else, whose condition is None."""
        if not self.then:
            return [(Operation("not", (self.condition,), 1), self.otherwise)]
        if len(self.otherwise) == 1 and isinstance(self.otherwise[0], If):
            return [(self.condition, self.then), *self.otherwise[0].branches()]
        return [(self.condition, self.then)] + [(None, self.otherwise)] * bool(self.otherwise)


Statement = Assign | If


@dataclass(frozen=True)
class Process:
    """What happens on a rising edge of ``clock``. With ``keep``, synthesis must not merge its registers."""

    clock: Value
    body: tuple[Statement, ...]
    keep: bool = False


@dataclass(frozen=True)
class Register:
    """``initial`` is None for the output of a RAM, which no chip need initialise."""

    net: Net
    initial: Value | None
    keep: bool = False


@dataclass(frozen=True)
class Constant:
    """A named constant. Expressions read it as ``net``."""

    net: Net
    literal: Const


@dataclass(frozen=True)
class Memory:
    """``contents`` is empty if every word starts at zero."""

    name: str
    type_name: str
    width: int
    depth: int
    contents: tuple[int, ...]
    writable: bool
    attributes: Attributes


@dataclass(frozen=True)
class Port:
    net: Net
    is_input: bool
    note: str = ""
    attributes: Attributes = ()


@dataclass(frozen=True)
class Instance:
    name: str
    module: str
    connections: tuple[tuple[Port, Value], ...]


@dataclass(frozen=True)
class DspCell:
    """Says that a whole module equals ``family``'s multiplier."""

    family: str


@dataclass(frozen=True)
class RamCells:
    """Says that a whole module equals ECP5 RAM blocks side by side, each ``block_width`` bits wide."""

    address_width: int
    width: int
    block_width: int
    has_enable: bool


@dataclass(frozen=True)
class CarryCells:
    """Says that a whole module equals an ECP5 carry chain that clamps to ``width`` bits and adds."""

    width: int


type VendorCell = DspCell | RamCells | CarryCells


@dataclass(frozen=True)
class Module:
    """``wires`` and ``registers`` leave out the ports. An output is never read inside its module."""

    name: str
    note: str
    ports: tuple[Port, ...]
    wires: tuple[Net, ...]
    registers: tuple[Register, ...]
    memories: tuple[Memory, ...]
    assigns: tuple[Assign, ...]
    processes: tuple[Process, ...]
    instances: tuple[Instance, ...]
    vendor_cell: VendorCell | None = None
    constants: tuple[Constant, ...] = ()


def chained(operation: Operation) -> list[Value]:
    """Return the operands, with those of ``(a | b) | c`` as one list: it needs no parentheses."""
    first, *rest = operation.operands
    if (
        operation.operator in BITWISE
        and isinstance(first, Operation)
        and first.operator == operation.operator
    ):
        return [*chained(first), *rest]
    return [first, *rest]


def may_miss(word: Word) -> bool:
    """Whether the address can point past the memory's end. Such a read gives zero."""
    return 1 << word.address.width > word.memory.depth
