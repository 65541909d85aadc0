"""Identifiers that are legal in Verilog, SystemVerilog and VHDL at once."""

import re
from collections import Counter
from collections.abc import Collection, Iterable

from golden.spec import RequestError

LONGEST_NAME = 64

_PRIVATE = "private"
"""Stands between a core's name and that of each unit in it. No core's name may hold it, so none can clash."""

_VERILOG = """
accept_on alias always always_comb always_ff always_latch and assert assign assume automatic before begin
bind bins binsof bit bool break buf bufif0 bufif1 byte case casex casez cell chandle checker class clocking
cmos config const constraint context continue cover covergroup coverpoint cross deassign default defparam
design disable dist do edge else end endcase endchecker endclass endclocking endconfig endfunction
endgenerate endgroup endinterface endmodule endpackage endprimitive endprogram endproperty endsequence
endspecify endtable endtask enum event eventually expect export extends extern final first_match for force
foreach forever fork forkjoin function generate genvar global highz0 highz1 if iff ifnone ignore_bins
illegal_bins implements implies import incdir include initial inout input inside instance int integer
interconnect interface intersect join join_any join_none large let liblist library local localparam logic
longint macromodule mailbox matches medium modport module nand negedge nettype new nexttime nmos nor
noshowcancelled not notif0 notif1 null or output package packed parameter pmos posedge primitive priority
program property protected pull0 pull1 pulldown pullup pulsestyle_ondetect pulsestyle_onevent pure rand
randc randcase randsequence rcmos real realtime ref reg reject_on release repeat restrict return rnmos rpmos
rtran rtranif0 rtranif1 s_always s_eventually s_nexttime s_until s_until_with scalared semaphore sequence
shortint shortreal showcancelled signed small soft solve specify specparam static string strong strong0
strong1 struct super supply0 supply1 sync_accept_on sync_reject_on table tagged task this throughout time
timeprecision timeunit tran tranif0 tranif1 tri tri0 tri1 triand trior trireg type typedef union unique
unique0 unsigned until until_with untyped use uwire var vectored virtual void wait wait_order wand weak weak0
weak1 while wildcard wire with within wone wor wreal xnor xor
"""
_VHDL = """
abs access after all architecture array assume_guarantee attribute block body buffer bus component
configuration constant disconnect downto elsif entity exit fairness file generic group guarded impure in
inertial inherit is label linkage literal loop map mod next of on open others out port postponed private
procedure process range record register reject rem report restrict_guarantee rol ror select severity shared
signal sla sll sra srl subtype then to transport unaffected units variable view vmode vpkg vprop vunit when
"""
_USED_BY_THE_PRINTERS = """
boolean false ieee in_range keep natural numeric_std parity positive ram_style rom_style resize rising_edge
rtl shift_left shift_right std std_logic std_logic_1164 std_logic_vector string to_integer to_logic to_signed
to_unsigned true work x_interface_info x_interface_parameter
"""
RESERVED = frozenset((_VERILOG + _VHDL + _USED_BY_THE_PRINTERS).split())

_PORTS = re.compile(r"clk|rst|freeze|saturated|[sm]_axi[sl]_.*", re.IGNORECASE)
_PRIMITIVES = re.compile(
    r"(SB|TRELLIS|MISTRAL)_.*|LUT\d|MULT\d+X\d+.*|DSP48.*|DP16KD|CCU2C|PFUMX|ALU|INV|GND|VCC|GSR|DFF|[IO]BUF"
)


def check_name(name: str) -> None:
    """Refuse a core's name that is no identifier, or is too long to be the stem of its files and modules."""
    check_identifier(name)
    if len(name) > LONGEST_NAME:
        raise RequestError(f"--name may have at most {LONGEST_NAME} characters, not {len(name)}")


def check_identifier(name: str, ports: Collection[str] = ()) -> None:
    """Refuse a module's name that either language, or a tool that reads it, would. ``ports`` are its own."""
    if not isinstance(name, str) or not re.fullmatch(r"[A-Za-z](_?[A-Za-z0-9])*", name):
        raise RequestError(
            f"--name {name!r} is not legal in both Verilog and VHDL: start with a letter, and go on with "
            "letters, digits and single underscores, not ending in one"
        )
    if name.lower() in RESERVED:
        raise RequestError(f"--name {name!r} is reserved in Verilog or VHDL; try {name}_filter")
    if name.lower() in ports or _PORTS.fullmatch(name) or _PRIMITIVES.fullmatch(name):
        raise RequestError(f"--name {name!r} is reserved for a port or an FPGA primitive; try my_{name}")
    if _PRIVATE in name.lower().split("_")[1:]:
        raise RequestError(
            f"--name {name!r} has _{_PRIVATE} in it, which is kept for the modules inside a core"
        )


def private_name(core: str, unit: str) -> str:
    """Return the name of a module, entity, package or macro inside ``core``."""
    return f"{core}_{_PRIVATE}_{unit}"


def package_name(core: str) -> str:
    """Return the name of the VHDL package that holds ``core``'s helper functions."""
    return private_name(core, "pkg")


def stem(name: str) -> str:
    """Return an Amaranth name without the ``$7`` that tells it from a namesake."""
    return re.sub(r"(?<=.)\$\d+$", "", name)


class Scope:
    """Hands out legal names that differ in more than case, since VHDL ignores it."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self._taken = {name.lower() for name in taken}
        self._repeats: Counter[str] = Counter()

    def claim(self, wish: str) -> str:
        wish = "_".join(re.findall(r"[A-Za-z0-9]+", wish))
        if not wish[:1].isalpha():
            wish = f"n{wish}"
        name = wish = f"{wish}_sig" if wish.lower() in RESERVED else wish
        while name.lower() in self._taken:
            self._repeats[wish] += 1
            name = f"{wish}_{self._repeats[wish] + 1}"
        self._taken.add(name.lower())
        return name
