import json
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import soundfile

import golden
from synth.flow import Implementation


@pytest.fixture
def design(command):
    """Run ``design`` on two signals, as WAV files if a sample rate is given, and return ``design.json``."""

    def run(x, d, options, status=0, *, rate=None):
        for name, signal in (("x", x), ("d", d)):
            if rate:
                soundfile.write(f"{name}.wav", signal, rate, "PCM_16")
            else:
                np.save(name, signal)
        files = "--x x.wav --d d.wav" if rate else "--x x.npy --d d.npy --scale 1"
        finished = command(f"design {files} {options}", status)
        return json.loads(Path("design/design.json").read_text()) | {"printed": finished.err}

    return run


@pytest.fixture
def no_tools(monkeypatch):
    """Leave out the proof, the plot and the count of LUTs, which take most of the time."""

    def model_only(core, x, d, train, progress):
        e = golden.run(core.spec, x, d, train=train).e
        return SimpleNamespace(samples=len(d), mismatches=0, simulator="model", e=e)

    def rough_estimate(core, target):
        luts = 300 + (8 * core.spec.weight_width + core.spec.weight_count) * core.lanes
        return {"lut": luts * (1 + core.spec.variable_step), "dsp": core.multipliers, "ram": 0}

    monkeypatch.setattr("synth.search.choice.cosim.verify", model_only)
    monkeypatch.setattr("synth.search.choice.implement", lambda *arguments, **options: Implementation({}))
    monkeypatch.setattr("synth.search.choice.export_hdl", lambda *arguments: SimpleNamespace(verilog=""))
    monkeypatch.setattr("synth.commands.design.overview", lambda *arguments: b"")
    monkeypatch.setattr("synth.sizing.sizer.estimate", rough_estimate)
