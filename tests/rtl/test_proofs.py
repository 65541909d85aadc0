# amaranth: UnusedElaboratable=no
"""Proofs by the solvers in Yosys. Each is also run on a claim just past the truth, which it must refute."""

import re
from types import SimpleNamespace

import pytest
from amaranth import Cat, Const, Module, Mux, Signal, signed
from amaranth.back import rtlil

from golden.formats import Format
from rtl.blocks.arith import multiply
from rtl.blocks.conditioning import clip
from rtl.blocks.reciprocal import reciprocal
from rtl.schedule.pipeline import Pipeline
from rtl.schedule.timed import Timed
from rtl.shell.streams import QUEUE_CLOCKS, build_streams
from synth.flow.tools import run_tool


def solve(solver, folder, module, inputs, claim):
    """Return the verdict that ``solver`` writes, after it has looked for a way to raise ``broken``."""
    broken = Signal(name="broken")
    module.d.comb += broken.eq(~claim)
    design = rtlil.convert(module, name="top", ports=[*inputs, broken], emit_src=False)
    (folder / "top.il").write_text(design)
    prepare = "read_rtlil top.il\nhierarchy -top top; proc; flatten; memory; opt -fast; techmap; opt -fast"
    (folder / "proof.ys").write_text(f"{prepare}\n{solver}\n")
    run_tool("yosys", ["-q", "proof.ys"], cwd=folder, timeout=300)
    return (folder / "verdict").read_text()


def holds(*problem):
    """Return whether a claim about logic without registers is true for all inputs."""
    verdict = solve("tee -o verdict sat -prove broken 0", *problem)
    return {"SUCCESS": True, "FAIL": False}[re.search(r"model found: (\w+)!", verdict)[1]]


def always_holds(*problem):
    """Return whether a claim is true in every state that can ever be reached, by ABC's PDR."""
    verdict = solve("dffunmap; abc -dff -script +strash;zero;dc2;scorr;pdr;write_status,verdict", *problem)
    return {"snl_UNSAT": True, "snl_SAT": False}[verdict.split()[0]]


def operand(pipe, name, width, fraction):
    return Timed(pipe, Signal(signed(width), name=name), fraction, cycle=0, hold=1)


def is_nearest(result, exact, shift, ties_upward=True):
    """Whether ``result`` is ``exact / 2**shift`` rounded to nearest."""
    twice_error = 2 * (result.shift_left(shift) - exact)
    unit = 1 << shift
    return (-unit < twice_error) & (twice_error <= unit) if ties_upward else abs(twice_error) < unit


@pytest.mark.parametrize("true", [True, False])
@pytest.mark.parametrize("shift", [1, 7, 16])
def test_rounding_is_to_nearest_with_ties_upward(tmp_path, shift, true):
    pipe = Pipeline(1, "portable")
    a, b = operand(pipe, "a", 12, 0), operand(pipe, "b", 16, shift)
    rounded = b.rounded(0).value
    claim = Cat(
        is_nearest(rounded, b.value, shift, ties_upward=true),
        a.plus_rounded(b).value == a.value + rounded,
        a.minus_rounded(b).value == a.value - rounded,
    ).all()
    assert holds(tmp_path, pipe.top, [a.value, b.value], claim) == true


@pytest.mark.parametrize("true", [True, False])
@pytest.mark.parametrize(("width", "kept"), [(9, 8), (26, 16), (58, 56)])
def test_saturation_clamps_and_never_wraps(tmp_path, width, kept, true):
    pipe, target = Pipeline(1, "portable"), Format(kept, 3)
    exact = operand(pipe, "exact", width, 3)
    result, overflow = exact.clamped(target, "result")
    low = target.low + (not true)
    expected = Mux(exact.value < low, low, Mux(exact.value > target.high, target.high, exact.value))
    claim = (result.value == expected) & (overflow.value == (expected != exact.value))
    assert holds(tmp_path, pipe.top, [exact.value], claim) == true


@pytest.mark.parametrize("true", [True, False])
def test_a_clipped_product_is_exact_even_for_the_most_negative_value(tmp_path, true):
    pipe = Pipeline(1, "portable")
    ternary, value = operand(pipe, "ternary", 2, 0), operand(pipe, "value", 18, 0)
    with pipe.combinational():
        product = multiply(ternary, value, "product").value
    kept = product if true else product[:18].as_signed()
    claim = (ternary.value == -2) | (kept == ternary.value * value.value)
    assert holds(tmp_path, pipe.top, [ternary.value, value.value], claim) == true


@pytest.mark.parametrize("true", [True, False])
def test_the_clipper_passes_only_magnitudes_above_its_threshold(tmp_path, true):
    pipe = Pipeline(1, "portable")
    x, variable = operand(pipe, "x", 16, 15), operand(pipe, "threshold", 16, 15)
    thresholds = [(variable, variable.value)]
    thresholds += [(pipe.constant(code, 15), code) for code in (0, 1, 2, 2005, 4096, 21845, 32767)]
    claims = []
    for threshold, code in thresholds:
        with pipe.combinational():
            clipped = clip(x, threshold).value
        expected = Mux(abs(x.value) + (not true) > code, Mux(x.value < 0, -1, 1), 0)
        claims.append((code < 0) | (clipped == expected))
    assert holds(tmp_path, pipe.top, [x.value, variable.value], Cat(claims).all()) == true


@pytest.mark.parametrize("true", [True, False])
@pytest.mark.parametrize(("bits", "width", "least"), [(7, 14, 1), (7, 16, 300), (8, 13, 16)])
def test_the_reciprocal_is_never_too_large_and_within_its_bound(tmp_path, bits, width, least, true):
    """Seven bits are looked up, as in NLMS. More are divided out, as in RLS."""
    pipe = Pipeline(1, "portable")
    divisor = operand(pipe, "divisor", width, 0)
    with pipe.combinational():
        mantissa, exponent = reciprocal(divisor, least, bits)
    product, one = mantissa.value * divisor.value, Const(1 << mantissa.fraction) << exponent.value
    bound = bits - 1 if true else bits
    claim = (divisor.value < least) | ((product <= one) & ((one - product).shift_left(bound) < one))
    assert holds(tmp_path, pipe.top, [divisor.value], claim) == true


@pytest.mark.parametrize("true", [True, False])
@pytest.mark.parametrize(("period", "latency"), [(1, 2), (2, 3), (5, 4), (7, 2)])
def test_the_streams_never_lose_repeat_or_change_a_sample(tmp_path, period, latency, true):
    """Samples are numbered, and pass through a delay line. Any stall, pause or reset may come at any time."""
    m, pipe, shell = Module(), Pipeline(period, "portable"), Pipeline(1, "portable")
    m.submodules += [pipe.top, shell.top]
    handshakes = ("s_axis_tvalid", "s_axis_tready", "m_axis_tvalid", "m_axis_tready")
    port = SimpleNamespace(m_axis_tdata=Signal(3), **{name: Signal(name=name) for name in handshakes})
    pause, taken, given = Signal(), Signal(3), Signal(3)
    takes, gives = port.s_axis_tvalid & port.s_axis_tready, port.m_axis_tvalid & port.m_axis_tready
    pipe.m.d.comb += pipe.start.eq(takes)
    result = Timed(pipe, taken, cycle=0, hold=1).at(latency)
    build_streams(shell, port, result, pause)

    was_stalled, waited, since_taken = Signal(), Signal(4), Signal(range(period + 1), init=period)
    m.d.sync += [
        taken.eq(taken + takes),
        given.eq(given + gives),
        was_stalled.eq(port.m_axis_tvalid & ~port.m_axis_tready),
        waited.eq(Mux(port.m_axis_tvalid | (taken == given), 0, waited + 1)),
        since_taken.eq(Mux(takes, 1, since_taken + (since_taken < period))),
    ]
    claim = Cat(
        ~port.m_axis_tvalid | ((port.m_axis_tdata == given) & (taken != given)),
        port.m_axis_tvalid | ~was_stalled,
        waited < latency + QUEUE_CLOCKS - (not true),
        ~takes | (since_taken == period),
    ).all()
    inputs = [port.s_axis_tvalid, port.m_axis_tready, pause]
    assert always_holds(tmp_path, m, inputs, claim) == true
