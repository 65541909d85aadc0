# amaranth: UnusedElaboratable=no
"""The printers on designs that are no filter, against Amaranth's own simulator."""

import operator
import random
import re

import pytest
from amaranth import Array, Cat, ClockDomain, Const, Instance, Module, Mux, Shape, Signal
from amaranth.lib import memory, wiring
from amaranth.lib.wiring import In, Out
from amaranth.sim import Simulator

from synth.errors import CheckError
from synth.export import export_hdl
from tests.synth.export.support import ghdl, icarus, run, write

INPUT_BITS, OUTPUT_BITS, CLOCKS = 40, 900, 48
AWKWARD_NAMES = ["signal", "Signal", "wire", "a__b", "_x_", "2nd", "resize", "out", "design", "é", "u_part0"]
BINARY_NAMES = ("add", "sub", "mul", "and", "or", "xor", "eq", "ne", "lt", "le", "gt", "ge")
BINARY = [getattr(operator, f"__{name}__") for name in BINARY_NAMES]


class Design(wiring.Component):
    i: In(INPUT_BITS)
    o: Out(OUTPUT_BITS)

    def __init__(self, describe):
        super().__init__()
        self._module = Module()
        describe(self._module, self.i, self.o)

    def elaborate(self, platform):
        return self._module


def random_logic(seed):
    """Every operator, at odd widths and signs, across submodules, registers, switches and memories."""
    rng = random.Random(seed)

    def describe(top, i, o):
        pool = [i[low : low + width] for low, width in ((0, 1), (1, 3), (4, 8), (12, 11), (23, 17))]
        pool += [value.as_signed() for value in pool]

        def shape():
            return Shape(rng.choice([1, 1, 2, 5, 9, 14, 35]), rng.random() < 0.5)

        def expression(depth):
            if depth == 0:
                return Const(rng.getrandbits(36), shape()) if rng.random() < 0.15 else rng.choice(pool)
            a, b, c = (expression(rng.randrange(depth)) for _ in range(3))
            count, low = b.as_unsigned()[:3], rng.randrange(len(a))
            options = [
                *(lambda op=op: op(a, b) for op in BINARY),
                *(a.__invert__, a.__neg__, a.__abs__, a.any, a.all, a.xor, a.as_signed, a.as_unsigned),
                lambda: Mux(c, a, b),
                lambda: Cat(a, b),
                lambda: a[low:],
                lambda: a << count,
                lambda: a >> count,
                lambda: a.as_unsigned().bit_select(count, 3),
                lambda: Array([a, b, c, ~a, 5, -b, a + c, 0])[count] + 0,
            ]
            value = rng.choice(options)()
            return value if len(value) <= 64 else value[:64]

        results = []
        for part in range(4):
            top.submodules[f"part{part}"] = m = Module()
            for _ in range(14):
                signal = Signal(shape(), name=rng.choice(AWKWARD_NAMES))
                domain = m.d[rng.choice(["comb", "sync"])]
                domain += signal.eq(expression(3))
                if rng.random() < 0.3:
                    with m.If(expression(1).bool()):
                        domain += signal.eq(expression(2))
                    with m.Elif(expression(1).bool()):
                        domain += signal[:2].eq(expression(1))
                pool.append(signal)
                results.append(signal)

            table, counter = Signal(9, name="table"), Signal(5, init=19)
            m.d.sync += counter.eq(counter + i[:2])
            with m.Switch(counter):
                for case in range(rng.choice([3, 20])):
                    with m.Case(case):
                        m.d.comb += table.eq(rng.getrandbits(9))
            word, depth = shape(), rng.choice([1, 5, 8, 300])
            m.submodules.ram = ram = memory.Memory(
                shape=word, depth=depth, init=[0, -word.signed][: depth * (part % 2)]
            )
            writer, reader = ram.write_port(), ram.read_port(domain=rng.choice(["comb", "sync"]))
            m.d.comb += [
                writer.addr.eq(i[5:8] + 1),
                writer.data.eq(expression(2)),
                writer.en.eq(expression(1)),
            ]
            m.d.comb += reader.addr.eq(i[9:12].as_signed())
            pool += [table, reader.data]
            results += [table, reader.data]
        top.d.comb += o.eq(Cat(results))

    return Design(describe)


def trace(design, inputs):
    outputs = []

    async def bench(context):
        for word in inputs:
            context.set(design.i, word)
            outputs.append(context.get(design.o))
            await context.tick()

    simulator = Simulator(design)
    simulator.add_clock(1e-6)
    simulator.add_testbench(bench)
    simulator.run()
    return outputs


def verilog_bench(pairs):
    steps = "".join(
        f"i = {INPUT_BITS}'h{i:x}; #1 if (o !== {OUTPUT_BITS}'h{o:x}) $fatal(1, \"clock {n}\"); "
        "clk = 1; #1 clk = 0;\n"
        for n, (i, o) in enumerate(pairs)
    )
    return f"""module tb; reg clk = 0; reg [{INPUT_BITS - 1}:0] i; wire [{OUTPUT_BITS - 1}:0] o;
        fuzz dut (.clk(clk), .rst(1'b0), .i(i), .o(o));
        initial begin {steps} $display("PASS"); end endmodule"""


def vhdl_bench(pairs):
    steps = "".join(
        f'i <= "{i:0{INPUT_BITS}b}"; wait for 1 ns; assert o = "{o:0{OUTPUT_BITS}b}" report "clock {n}" '
        "severity failure; clk <= '1'; wait for 1 ns; clk <= '0';\n"
        for n, (i, o) in enumerate(pairs)
    )
    return f"""library ieee; use ieee.std_logic_1164.all; entity tb is end;
        architecture a of tb is signal clk : std_logic := '0';
        signal i : std_logic_vector({INPUT_BITS - 1} downto 0) := (others => '0');
        signal o : std_logic_vector({OUTPUT_BITS - 1} downto 0);
        begin dut : entity work.fuzz port map (clk => clk, rst => '0', i => i, o => o);
        process begin {steps} report "PASS"; wait; end process; end;"""


@pytest.mark.parametrize("seed", range(6))
def test_random_logic_means_the_same_in_both_languages(seed, tmp_path):
    rng = random.Random(seed)
    inputs = [rng.getrandbits(INPUT_BITS) for _ in range(CLOCKS)]
    pairs = list(zip(inputs, trace(random_logic(seed), inputs), strict=True))
    hdl = export_hdl(random_logic(seed), "fuzz")
    write(
        tmp_path,
        {
            "fuzz.v": hdl.verilog,
            "fuzz.vhd": hdl.vhdl,
            "tb.v": verilog_bench(pairs),
            "tb.vhd": vhdl_bench(pairs),
        },
    )
    assert "PASS" in icarus(tmp_path, "-g2012", "tb.v", "fuzz.v").stdout
    assert "PASS" in ghdl(tmp_path, "tb", "fuzz.vhd", "tb.vhd").stdout
    assert "WIDTH" not in run(tmp_path, "verilator", "--lint-only", "-Wall", "-Wno-fatal", "fuzz.v").stderr


def divider(m, i, o):
    m.d.sync += o.eq(i[:8] // i[8:16])


def black_box(m, i, o):
    m.submodules.box = Instance("MYSTERY", i_a=i, o_y=o)


def falling_edge(m, i, o):
    m.domains.fall = fall = ClockDomain(clk_edge="neg", reset_less=True)
    m.d.comb += fall.clk.eq(i[0])
    m.d.fall += o.eq(i)


def ram_with(granularity=None, transparent=False):
    def describe(m, i, o):
        m.submodules.ram = ram = memory.Memory(shape=8, depth=4, init=[])
        writer = ram.write_port(granularity=granularity)
        reader = ram.read_port(transparent_for=[writer] * transparent)
        m.d.comb += [Cat(writer.addr, writer.data, writer.en, reader.addr).eq(i), o.eq(reader.data)]

    return describe


@pytest.mark.parametrize(
    ("describe", "message"),
    [
        (divider, r"\$divfloor"),
        (black_box, "MYSTERY"),
        (falling_edge, "falling"),
        (ram_with(granularity=4), "part of a word"),
        (ram_with(transparent=True), "transparent"),
    ],
)
def test_what_cannot_be_printed_is_refused(describe, message):
    with pytest.raises(CheckError, match=message):
        export_hdl(Design(describe), "refused")


def test_hierarchy_and_names_survive_and_like_modules_are_printed_once():
    class Stage(wiring.Component):
        sample: In(8)
        total: Out(8)

        def elaborate(self, platform):
            m = Module()
            running_sum = Signal(8)
            m.d.sync += running_sum.eq(running_sum + self.sample)
            m.d.comb += self.total.eq(running_sum)
            return m

    def describe(m, i, o):
        for index in range(3):
            m.submodules[f"stage{index}"] = stage = Stage()
            m.d.comb += [
                stage.sample.eq(i[index : index + 4].as_signed()),
                o.word_select(index, 8).eq(stage.total),
            ]

    verilog, vhdl = export_hdl(Design(describe), "chain")
    assert re.findall(r"^module (\w+)", verilog, re.M) == ["chain", "chain_private_stage"]
    assert re.findall(r"^entity (\w+)", vhdl, re.M) == ["chain_private_stage", "chain"]
    assert re.findall(r"chain_private_stage (\w+) \(\n +\.clk", verilog) == [
        "u_stage0",
        "u_stage1",
        "u_stage2",
    ]
    assert "running_sum <= running_sum + sample;" in verilog
    assert "running_sum <= running_sum + sample;" in vhdl


def test_the_header_stays_a_comment():
    hdl = export_hdl(
        Design(lambda m, i, o: m.d.sync.__iadd__(o.eq(i))), "plain", "one\nendmodule\rtwo é\x0cthree"
    )
    for text, comment in zip(hdl, ("//", "--"), strict=True):
        assert text.isascii()
        assert text.splitlines()[:3] == [f"{comment} one", rf"{comment} endmodule\rtwo \xe9\x0cthree", ""]
