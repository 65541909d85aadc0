# amaranth: UnusedElaboratable=no
"""Each option that changes a core's ports or its beat, through the exported benches and the C header."""

import functools

import numpy as np
import pytest

from synth.cosim.buses import Buses
from tests.synth.export.support import OPTION_CASES, export, flip, make_core, run, run_bench, write


@functools.cache
def exported(case):
    return export("core", samples=48, **OPTION_CASES[case])


@pytest.mark.parametrize("language", ["v", "vhd"])
@pytest.mark.parametrize("case", OPTION_CASES)
def test_the_bench_passes_until_the_top_bit_of_the_last_output_is_flipped(case, language, tmp_path):
    write(tmp_path, exported(case))
    output = run_bench(tmp_path, "core", language).stdout
    assert "PASS" in output and "warning" not in output

    last = Buses(make_core(**OPTION_CASES[case])).output.slots[-1]
    rows = exported(case)["core_vectors.hex"].splitlines()
    flip(8, 2, last.offset + last.width - 1)(rows)
    write(tmp_path, {"core_vectors.hex": "\n".join(rows) + "\n"})
    done = run_bench(tmp_path, "core", language, check=False)
    assert done.returncode != 0
    assert f"mismatch at output 7: {last.port} is" in done.stdout + done.stderr


@pytest.mark.parametrize(
    ("case", "ports"),
    [
        ("channels", {"freeze", "s_axis_tid", "clear", "s_axis_tlast"}),
        ("equaliser", {"freeze", "train", "blind"}),
    ],
)
def test_the_vectors_move_every_side_input(case, ports):
    rows = [line.split() for line in exported(case)["core_vectors.hex"].splitlines()]
    words = [int(given, 16) for action, given, _ in rows if action == "0"]
    slots = Buses(make_core(**OPTION_CASES[case])).input.slots[1:]
    assert {slot.port for slot in slots} == ports
    for slot in slots:
        values = [word >> slot.offset & (1 << slot.width) - 1 for word in words]
        assert np.count_nonzero(np.diff(values)) >= 2, slot.port


def test_a_trunks_c_header_selects_a_channel(tmp_path):
    write(tmp_path, exported("channels") | {"use.c": '#include "core.h"\nint at = CORE_CHANNEL_OFFSET;\n'})
    run(tmp_path, "cc", "-std=c11", "-Wall", "-Werror", "-fsyntax-only", "use.c")
