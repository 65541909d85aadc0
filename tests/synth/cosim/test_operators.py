"""The quick C++ operators against Python's integers, at the widths where words and chunks end."""

import ctypes
import operator
import random
from itertools import product

from synth.cosim.compiler import load_library
from tests.support import require

WIDTHS = (1, 17, 32, 33, 64, 70)


def low(number, bits, signed=False):
    return number % 2**bits - (2**bits if signed and number >> bits - 1 & 1 else 0)


def arithmetic(name, signed, y_bits, a_bits):
    call = f"{name}_{'ss' if signed else 'uu'}<{y_bits}>(a.trunc<{a_bits}>(), b.trunc<18>())"
    function = getattr(operator, name)
    return f"a = {call}.zext<128>();", lambda a, b: low(
        function(low(a, a_bits, signed), low(b, 18, signed)), y_bits
    )


def slices(bits, start):
    field = f"a.slice<{start + bits - 1}, {start}>()"
    yield f"a = {field}.val().zext<128>();", lambda a, b: low(a >> start, bits)
    yield f"{field} = b.trunc<{bits}>();", lambda a, b: a + (low(b, bits) - low(a >> start, bits) << start)


def test_slices_and_arithmetic_equal_pythons():
    require("c++")
    cases = [arithmetic(*case) for case in product(("add", "sub", "mul"), (True, False), WIDTHS, (1, 33, 70))]
    cases += [case for place in product(WIDTHS, (0, 15, 32, 57)) for case in slices(*place)]
    body = "\n".join(f"case {number}: {code} break;" for number, (code, _) in enumerate(cases))
    driver = f"""#include "operators.h"
        namespace cxxrtl_design {{ using namespace cxxrtl;
        extern "C" void run(int number, value<128> &a, const value<128> &b) {{
            switch (number) {{ {body} }}
        }} }}"""
    library, rng = load_library("", {"driver.cc": driver}), random.Random(0)
    for (number, (code, expected)), _ in product(enumerate(cases), range(30)):
        a, b = rng.getrandbits(128), rng.getrandbits(128)
        words = [ctypes.create_string_buffer(value.to_bytes(16, "little")) for value in (a, b)]
        library.run(number, *words)
        assert int.from_bytes(words[0].raw[:16], "little") == expected(a, b), code
