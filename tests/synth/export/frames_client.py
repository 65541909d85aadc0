"""A cocotb test: cocotbext-axi sends frames of random lengths under stalls, as a DMA would."""

import itertools
import json
import os
import random

import cocotb
import numpy as np
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles
from cocotbext.axi import AxiStreamBus, AxiStreamFrame, AxiStreamSink, AxiStreamSource

import golden
from rtl.shell.layout import BeatLayout

FRAMES = 24


@cocotb.test(timeout_time=5, timeout_unit="ms")
async def frames_come_back_whole(dut):
    spec, channels = golden.Spec(**json.loads(os.environ["SPEC"])), int(os.environ["CHANNELS"])
    layout, rng, noise = BeatLayout(spec), random.Random(1), np.random.default_rng(1)
    source = AxiStreamSource(AxiStreamBus.from_prefix(dut, "s_axis"), dut.clk, dut.rst)
    sink = AxiStreamSink(AxiStreamBus.from_prefix(dut, "m_axis"), dut.clk, dut.rst)
    for end in (source, sink):
        end.log.setLevel("WARNING")
        # Pauses of a clock, and pauses long enough to back up the core.
        stretches = ([rng.random() < 0.4] * rng.choice([1, 1, 2, 40]) for _ in itertools.count())
        end.set_pause_generator(itertools.chain.from_iterable(stretches))
    dut.freeze.value, dut.rst.value = 0, 1
    if channels > 1:
        dut.clear.value = 0
    Clock(dut.clk, 10, "ns").start()
    await ClockCycles(dut.clk, 2)
    dut.rst.value = 0

    models, expected = [golden.Filter(spec) for _ in range(channels)], []
    for beats in [1, 1, *(rng.randint(1, 12) for _ in range(FRAMES))]:
        channel = rng.randrange(channels)
        x, d = noise.integers(-4000, 4000, (2, beats * spec.block))
        source.send_nowait(AxiStreamFrame(layout.pack_input(x, d).tobytes(), tid=channel))
        expected.append((channel, layout.pack_output(*models[channel].process_codes(x, d)).tobytes()))
    for channel, data in expected:
        frame = await sink.recv()
        assert (frame.tid or 0, bytes(frame.tdata)) == (channel, data)
    await ClockCycles(dut.clk, 200)
    assert sink.empty() and sink.idle()
