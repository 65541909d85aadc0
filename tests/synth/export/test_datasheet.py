"""The datasheet that ``build`` writes says what each option does."""

import json

import pytest

from synth.__main__ import main

SAYINGS = {
    "--algorithm sign-sign --taps 2 --data-width 8 --target ice40-hx8k --clock 20": [
        "| Built for | 20 MHz |",
        "hold the first reset for 15 us",
        "## Safe signals",
    ],
    "--algorithm lms --taps 2 --channels 3 --tlast --d-delay 2 --weight-range 16": [
        "| Channels | 3 |",
        "Weights span -16 to 16",
        "`d` is delayed by 2 samples",
        "| `s_axis_tid` | in | 2 | The channel",
        "| `m_axis_tlast` | out | 1 | Ends a frame",
        "samples over all channels",
    ],
    "--algorithm clms --taps 2 --complex --block 2": [
        "| Clocks a beat |",
        "x[0].im [31:16]",
        "d[1].im [127:112]",
    ],
    "--algorithm lms --taps 4 --constellation pam4 --decimation 2 --initial-tap 1 --train 200": [
        "| EVM | -",
        "but `w[1]` is 1",
        "x1 [31:16], d [47:32]",
    ],
}


@pytest.mark.parametrize("options", SAYINGS)
def test_the_datasheet_describes_the_core_that_was_built(options, tmp_path):
    target = [] if "--target" in options else ["--target", "none"]
    assert main(["build", *options.split(), *target, "--samples", "2000", "--out", str(tmp_path)]) == 0
    text, report = (tmp_path / "report.md").read_text(), json.loads((tmp_path / "report.json").read_bytes())
    assert [saying for saying in SAYINGS[options] if saying not in text] == []
    assert ("15 us" in text) == ("ice40" in options)
    if "--constellation" not in options:
        assert f"| Held ERLE | {report['held_erle_db']:.1f} dB" in text
