from pathlib import Path

import numpy as np
import pytest

from golden.spec import RequestError
from tests.synth.recordings.support import read_column

SINE = np.round(1900 * np.sin(0.05 * np.arange(2000))).astype(int)
NOISE = np.round(np.random.default_rng(0).normal(0, 400, 2000)).astype(int)


def read(name, text, selector=None, **options):
    Path(name).write_text(text)
    return read_column(name, selector, **options)


@pytest.mark.parametrize("codes", [SINE, NOISE], ids=["sine", "noise"])
@pytest.mark.parametrize(
    ("name", "style"),
    [
        ("a.hex", "{:03x}"),
        ("a.hex", "{:04X}"),
        ("a.mem", "{:x}"),
        ("a.mem", "{:012b}"),
        ("a.txt", "{:012b}"),
        ("a.txt", "0x{:03x}"),
        ("a.csv", "{}"),
    ],
)
def test_twelve_bit_codes_keep_their_meaning_in_any_notation(codes, name, style):
    def written(values):
        return read(name, "".join(style.format(value) + "\n" for value in values))

    assert written(codes % 4096) == list(codes)
    assert written(codes + 2048) == list(codes + 2048)


@pytest.mark.parametrize("values", [[0, 255] * 50, [0, 1, 1, 0] * 50, [*range(256)] * 20])
def test_logic_levels_and_counters_are_not_taken_for_wrapped_codes(values):
    assert read("a.csv", "\n".join(map(str, values))) == values


def test_a_wider_code_width_keeps_codes_unsigned():
    assert read("a.csv", "\n".join(map(str, SINE % 4096)), code_width=13) == list(SINE % 4096)


@pytest.mark.parametrize(
    ("name", "text", "selector", "values"),
    [
        ("a.mem", "// 0x00000000\n@0\n0067 ff_94 /* two\nmore */\n@2 020c // last\n", None, [103, -108, 524]),
        ("a.hex", "0067 0034\nff94 ffb5\n", "2", [52, -75]),
        ("a.hex", "0067 0034\nff94 ffb5\n", None, [103, 52, -108, -75]),
        ("a.coe", "; A filter\nradix = 16;\ncoefdata = 0067, ff94,\n020c;\n", None, [103, -108, 524]),
        ("a.coe", "radix=10; coefdata=0.5,-0.25;", None, [0.5, -0.25]),
    ],
)
def test_memory_images(name, text, selector, values):
    assert read(name, text, selector) == values


@pytest.mark.parametrize(
    ("name", "text", "options", "message"),
    [
        ("a.mem", "0067\n0034\n", {}, "does not show its radix"),
        ("a.hex", "0067\nxxxx\n", {}, "word 2: 'xxxx' is not a hexadecimal code"),
        ("a.hex", "0067\n@10\n0034\n", {}, "jumps to the address @10"),
        ("a.hex", ":020000040000FA\n", {}, "Intel HEX"),
        ("a.hex", "0123456789abcdef0\n", {}, "up to 53 bits"),
        ("a.hex", "// nothing\n", {}, "no samples"),
        ("a.hex", "ff94\n", {"code_width": 12}, "do not fit in --code-width 12"),
        ("a.coe", "1, 2, 3;", {}, "lacks memory_initialization_radix"),
    ],
)
def test_a_bad_image_gets_the_cause(name, text, options, message):
    with pytest.raises(RequestError, match=message):
        read(name, text, **options)
