# amaranth: UnusedElaboratable=no
"""Proofs by the solvers in Yosys. Each is also run on a claim just past the truth, which it must refute."""

import re

import pytest
from amaranth import Cat, Const, Module, Mux, Signal, signed
from amaranth.back import rtlil

from golden.formats import Format
from rtl.blocks.arith import multiply
from rtl.blocks.conditioning import clip
from rtl.blocks.numbers import Number, Ternary
from rtl.blocks.products import product, selected_sum
from rtl.blocks.reciprocal import reciprocal
from rtl.cells.adder import ClampingAdder, as_sum, has_overflowed, value_of
from rtl.schedule import memory
from rtl.schedule.pipeline import Pipeline
from rtl.schedule.timed import Scalar
from rtl.shell.streams import Streams, queue_clocks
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
    return Scalar(pipe, Signal(signed(width), name=name), fraction)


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
def test_a_product_of_two_bits_is_exact_for_every_input(tmp_path, true):
    """Two bits are not taken for a ternary value: -2 times 5 is -10."""
    pipe = Pipeline(1, "portable")
    narrow, value = operand(pipe, "narrow", 2, 0), operand(pipe, "value", 8, 0)
    with pipe.combinational():
        products = [multiply(narrow, value, "product").value, multiply(value, narrow, "product").value]
        by_constant = multiply(value, pipe.constant(-2), "product").truncated(0).value
    # The false claim differs only where the narrow operand is -2.
    expected = narrow.value * value.value if true else Mux(narrow.value == -2, 0, narrow.value * value.value)
    claim = Cat(by_constant == -2 * value.value, *(each == expected for each in products)).all()
    assert holds(tmp_path, pipe.top, [narrow.value, value.value], claim) == true


def ternary(pipe, name):
    """Return a part of a ``Ternary`` and the free input behind it, which has no way to say -2."""
    free = Signal(2, name=name)
    return Scalar(pipe, Cat(free.any(), free[1]).as_signed()), free


@pytest.mark.parametrize("true", [True, False])
def test_a_clipped_product_is_exact_even_for_the_most_negative_value(tmp_path, true):
    pipe = Pipeline(1, "portable")
    (clipped, free), value = ternary(pipe, "ternary"), operand(pipe, "value", 18, 0)
    with pipe.combinational():
        exact = product(Ternary.of(clipped), Number.of(value), "product").real.value
    kept = exact if true else exact[:18].as_signed()
    assert holds(tmp_path, pipe.top, [free, value.value], kept == clipped.value * value.value) == true


@pytest.mark.parametrize("true", [True, False])
def test_complex_products_are_exact_by_three_multipliers_by_four_and_by_selection(tmp_path, true):
    pipe = Pipeline(1, "portable")
    a, b, c, d = parts = [operand(pipe, name, 3, 0) for name in "abcd"]
    (g_re, g_im), free = zip(ternary(pipe, "g_re"), ternary(pipe, "g_im"), strict=True)

    def is_product(result, real, imaginary):
        expected = a.value * real - b.value * imaginary, b.value * real + a.value * imaginary
        return Cat(part.value == each for part, each in zip(result.parts, expected, strict=True)).all()

    with pipe.combinational():
        first, second, clipped = Number.of(a, b), Number.of(c, d), Ternary.of(g_re, g_im)
        by_three = product(first, second, "by_three")
        assert pipe.multipliers == 3
        selected = selected_sum([(first, clipped)], 2, "selected").rounded(2).truncated(0)
        claim = Cat(
            is_product(by_three, c.value, d.value),
            is_product(product(first, second, "by_four", conjugate=true), c.value, -d.value),
            is_product(selected, g_re.value, -g_im.value),
        ).all()
    assert holds(tmp_path, pipe.top, [*(part.value for part in parts), *free], claim) == true


@pytest.mark.parametrize("true", [True, False])
def test_the_clipper_passes_only_magnitudes_above_its_threshold(tmp_path, true):
    pipe = Pipeline(1, "portable")
    x, variable = operand(pipe, "x", 16, 15), operand(pipe, "threshold", 16, 15)
    thresholds = [(variable, variable.value)]
    thresholds += [(pipe.constant(code, 15), code) for code in (0, 1, 2, 2005, 4096, 21845, 32767)]
    claims = []
    for threshold, code in thresholds:
        with pipe.combinational():
            clipped = clip(Number.of(x), threshold).real.value
        expected = Mux(abs(x.value) + (not true) > code, Mux(x.value < 0, -1, 1), 0)
        claims.append((code < 0) | (clipped == expected))
    assert holds(tmp_path, pipe.top, [x.value, variable.value], Cat(claims).all()) == true


@pytest.mark.parametrize("true", [True, False])
@pytest.mark.parametrize("width", [9, 30])
def test_an_accumulator_that_clamps_late_clamps_the_same_sum(tmp_path, width, true):
    m, adder, number = Module(), ClampingAdder(width), Format(width, 0)
    m.submodules.adder, value = adder, Signal(signed(width))
    exact = value_of(adder.last) + (adder.addend + true >> 1)
    clamped = Mux(exact < number.low, number.low, Mux(exact > number.high, number.high, exact))
    claim = Cat(
        value_of(adder.total) == clamped,
        has_overflowed(adder.total) == (clamped != exact),
        value_of((as_sum(0, width) + value)[: len(adder.last)]) == value,
    ).all()
    assert holds(tmp_path, m, [adder.last, adder.addend, value], claim) == true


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
@pytest.mark.parametrize(
    ("period", "latency", "is_deep"), [(1, 2, 0), (2, 3, 0), (2, 2, 1), (5, 4, 0), (7, 2, 0)]
)
def test_the_streams_never_lose_repeat_or_change_a_sample(
    tmp_path, monkeypatch, period, latency, is_deep, true
):
    """Samples are numbered, and pass through a delay line. Any stall, pause or reset may come at any time."""
    if is_deep:
        # A queue that is truly deep enough for a RAM's output register is too large to prove.
        monkeypatch.setattr(memory, "_DEEPEST_IN_LUTS", 2)
    m, pipe, port = Module(), Pipeline(period, "portable"), Streams(3, period, latency, "portable")
    m.submodules += [pipe.top, port]
    taken, given = Signal(3), Signal(3)
    takes, gives = port.in_valid & port.in_ready, port.out_valid & port.out_ready
    m.d.comb += [
        pipe.start.eq(takes),
        port.result.eq(Scalar(pipe, taken).at(latency).value),
        port.arrives.eq(pipe.strobe(latency)),
        port.period_ends.eq(pipe.strobe(period - 1)),
    ]

    was_stalled, waited, since_taken = Signal(), Signal(4), Signal(range(period + 1), init=period)
    m.d.sync += [
        taken.eq(taken + takes),
        given.eq(given + gives),
        was_stalled.eq(port.out_valid & ~port.out_ready),
        waited.eq(Mux(port.out_valid | (taken == given), 0, waited + 1)),
        since_taken.eq(Mux(takes, 1, since_taken + (since_taken < period))),
    ]
    claim = Cat(
        ~port.out_valid | ((port.out_word == given) & (taken != given)),
        port.out_valid | ~was_stalled,
        waited < latency + 2 + is_deep - (not true),
        ~takes | (since_taken == period),
    ).all()
    assert queue_clocks(pipe, period, latency) == 2 + is_deep
    inputs = [port.in_valid, port.out_ready, port.pause]
    assert always_holds(tmp_path, m, inputs, claim) == true
