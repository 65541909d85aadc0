"""The example design, built by its own script and simulated from its I2S pins."""

import json
import os
import re
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from amaranth_boards.icebreaker import ICEBreakerPlatform
from numpy.testing import assert_array_equal
from scipy import signal

import golden
from tests.synth.export.support import run, verilator

ROOT = Path(__file__).parents[2]
EXAMPLE = ROOT / "examples" / "i2s-canceller"
FRAMES_OF_LATENCY = 2


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("example") / "copy"
    shutil.copytree(EXAMPLE, folder, ignore=shutil.ignore_patterns("build"))
    scripts = Path(sys.executable).parent
    env = os.environ | {"PATH": f"{scripts}{os.pathsep}{os.environ['PATH']}", "PYTHONPATH": str(ROOT)}
    # It routes a nearly full chip twice, which takes minutes beside other tests.
    run(folder, "sh", "build.sh", env=env, timeout=1200)
    return folder / "build"


def test_the_script_makes_a_bitstream_that_meets_the_boards_clock(built):
    assert b"\x7e\xaa\x99\x7e" in (built / "top.bin").read_bytes()[:100]
    clocks = json.loads((built / "top_routed.json").read_bytes())["fmax"]
    assert min(clock["achieved"] for clock in clocks.values()) > 12
    core = json.loads((built / "report.json").read_bytes())
    assert core["fmax_mhz"] > 12
    assert max(core["cycles_per_sample"], core["latency_cycles"] + 2) <= 1024


def test_line_out_is_the_models_answer_to_line_in(built):
    rng = np.random.default_rng(0)
    x = signal.lfilter([1], [1, -0.9], rng.normal(0, 0.04, 3000))  # Low-pass, as a voice is.
    d = 0.5 * np.pad(x, (3, 0))[:-3] - 0.2 * np.pad(x, (200, 0))[:-200] + rng.normal(0, 1e-4, len(x))
    left, right = np.round(np.array([x, d]) * 2**23).astype(np.int64)
    frames = (left & 0xFFFFFF) << 24 | right & 0xFFFFFF
    np.savetxt(built / "line_in.hex", frames, "%012x")

    sources = "../top_tb.v", "../top.v", "../i2s.v", "canceller.v"
    assert "DONE: the red LED is dark" in run(built, verilator(built, "top_tb", *sources)).stdout

    heard = np.array([int(line, 16) for line in (built / "line_out.hex").read_text().split()])
    e, y = (heard >> 32).astype(np.int16), (heard >> 8).astype(np.int16)
    spec = golden.Spec(**json.loads((built / "report.json").read_bytes())["spec"])
    expected = golden.Filter(spec).process_codes(left >> 8, right >> 8)
    assert_array_equal([e, y], np.pad(expected, ((0, 0), (FRAMES_OF_LATENCY, 0)))[:, : len(x)])
    assert golden.erle_db(d, e / 2**15) > 25


def test_the_pins_are_those_that_amaranth_boards_gives_the_pmod():
    pins = dict(re.findall(r"set_io (\w+) (\d+)", (EXAMPLE / "icebreaker.pcf").read_text()))
    pmod = ICEBreakerPlatform().connectors["pmod", 0].mapping
    for converter, first_pin in (("dac", 1), ("adc", 7)):
        for pin, role in enumerate(("mclk", "lrck", "sclk", "data"), first_pin):
            assert pins[f"{converter}_{role}"] == pmod[str(pin)]
