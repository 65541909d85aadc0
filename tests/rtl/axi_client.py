"""A cocotb test: cocotbext-axi streams samples through a core while it works the register port.

Each access is logged with the number of samples that the core had accepted by its response. The model
then takes the same accesses at the same places.
"""

import itertools
import json
import os
import random

import cocotb
import numpy as np
from cocotb.clock import Clock
from cocotb.simtime import get_sim_time
from cocotb.triggers import ClockCycles, RisingEdge
from cocotbext.axi import (
    AxiLiteBus,
    AxiLiteMaster,
    AxiResp,
    AxiStreamBus,
    AxiStreamFrame,
    AxiStreamSink,
    AxiStreamSource,
)

import golden
from golden.formats import Formats
from rtl.registers import register_map, weight_words
from rtl.shell.layout import BeatLayout, as_integers
from synth.cosim.reference import in_core_order, in_model_order
from tests.rtl.cases import signals_for

BEATS, BEATS_A_ROUND = 128, 32


class Client:
    def __init__(self, dut, spec, channels):
        self.dut, self.spec, self.formats = dut, spec, Formats(spec)
        self.registers = {register.name: register for register in register_map(spec, channels)}
        self.channels, self.weights = channels, spec.weight_count * spec.parts
        self.rng = random.Random(1)
        self.accepted = self.accepted_at_response = 0
        self.log = []
        self.bus = AxiLiteMaster(AxiLiteBus.from_prefix(dut, "s_axil"), dut.clk, dut.rst)
        self.source = AxiStreamSource(AxiStreamBus.from_prefix(dut, "s_axis"), dut.clk, dut.rst, byte_lanes=1)
        self.sink = AxiStreamSink(AxiStreamBus.from_prefix(dut, "m_axis"), dut.clk, dut.rst, byte_lanes=1)
        writes, reads = self.bus.write_if, self.bus.read_if
        channels = writes.aw_channel, writes.w_channel, writes.b_channel, reads.ar_channel, reads.r_channel
        for end in (self.source, self.sink, *channels):
            end.set_pause_generator(self.rng.random() < 0.3 for _ in itertools.count())
        for end in (self.source, self.sink, writes, reads):
            end.log.setLevel("WARNING")

    async def watch(self):
        dut, was_responding = self.dut, False
        while True:
            await RisingEdge(dut.clk)
            is_responding = bool(dut.s_axil_bvalid.value or dut.s_axil_rvalid.value)
            if is_responding and not was_responding:
                self.accepted_at_response = self.accepted
            was_responding = is_responding
            self.accepted += bool(dut.s_axis_tvalid.value and dut.s_axis_tready.value)

    def address(self, name, word=0):
        return self.registers[name].offset + 4 * word

    async def write(self, name, value, word=0, expect=AxiResp.OKAY):
        result = await self.bus.write(self.address(name, word), (value % 2**32).to_bytes(4, "little"))
        assert result.resp == expect, name

    async def read(self, name, word=0, expect=AxiResp.OKAY):
        result = await self.bus.read(self.address(name, word), 4)
        assert result.resp == expect, name
        return int.from_bytes(result.data, "little")

    def note(self, action, *details):
        self.log.append((self.accepted_at_response, action, *details))

    async def retune(self, name):
        register = self.registers[name]
        code = self.rng.randint(register.reset // 3 + 1, 3 * register.reset)
        await self.write(name, code)
        value = code * 2.0**-register.fraction
        option = {"GAIN": "step"}.get(name, name.lower())
        self.note("retune", {option: 1 / (1 + value) if name == "FORGETTING" else value})
        assert await self.read(name) == code

    async def read_weight(self, tap):
        words = weight_words(self.spec)
        for word in range(words):
            value = await self.read("WEIGHTS", tap * words + word)
            self.note("read", tap, word, value)

    async def write_weight(self, tap):
        words = weight_words(self.spec)
        code = self.rng.randint(self.formats.weight.low // 8, self.formats.weight.high // 8)
        for word in range(words):
            await self.write("WEIGHTS", code >> 32 * word, tap * words + word)
        self.note("write", tap, code)

    async def control(self, value):
        await self.write("CONTROL", value)
        self.note("control", value)

    async def select(self, channel):
        if self.channels > 1:
            await self.write("CHANNEL", channel)
            self.note("select", channel)
            assert await self.read("CHANNEL") == channel

    async def after(self, samples):
        while self.accepted < samples:
            await RisingEdge(self.dut.clk)

    async def refusals(self):
        words = weight_words(self.spec)
        await self.write("TAPS", 1, expect=AxiResp.SLVERR)
        await self.read("CONTROL", 15, expect=AxiResp.SLVERR)
        await self.read("WEIGHTS", words * self.weights, expect=AxiResp.SLVERR)
        await self.write("WEIGHTS", 2**31 - 1, words - 1, expect=AxiResp.SLVERR)
        if self.channels > 1:
            await self.write("CHANNEL", self.channels, expect=AxiResp.SLVERR)
        for name in self.settings:
            await self.write(name, 2**30, expect=AxiResp.SLVERR)
            assert await self.read(name) == self.registers[name].reset

    @property
    def settings(self):
        return [name for name in ("STEP", "GAIN", "THRESHOLD", "FORGETTING") if name in self.registers]


def with_weight(model, index, code):
    """Return the model's weights, with one part of one replaced."""
    spec, weight = model.spec, Formats(model.spec).weight
    listed = in_core_order(spec, model.weight_codes)
    listed[index] = code
    return (weight.decode_complex if spec.complex else weight.decode)(in_model_order(spec, listed))


def replay(spec, log, beats, channels):
    """Return a model for each channel, and the output words, after the logged accesses."""
    models, layout = [golden.Filter(spec) for _ in range(channels)], BeatLayout(spec)
    words, start, frozen, selected = [], 0, False, models[0]
    for stop, action, *details in log:
        for channel, x, d in beats[start:stop]:
            words += as_integers(layout.pack_output(*models[channel].process_codes(x, d, frozen)))
        start = stop
        if action == "select":
            selected = models[details[0]]
        elif action == "retune":
            for model in models:
                model.retune(**details[0])
        elif action == "control":
            frozen = bool(details[0] & 1)
            for model in models if details[0] & 2 else ():
                model.clear()
        elif action == "read":
            index, word, value = details
            selected.settle()
            code = in_core_order(spec, selected.weight_codes)[index]
            assert (code >> 32 * word) % 2**32 == value, f"w[{index}] at beat {stop}"
        else:
            selected.load_weights(with_weight(selected, *details))
    return models, words


def codes(spec, signal):
    parts = np.stack([signal.real, signal.imag], axis=-1) if spec.complex else signal
    return np.split(Formats(spec).sample.encode(parts), BEATS)


async def start(dut):
    spec, channels = golden.Spec(**json.loads(os.environ["SPEC"])), int(os.environ["CHANNELS"])
    Clock(dut.clk, 10, "ns").start()
    dut.freeze.value, dut.rst.value = 0, 1
    if channels > 1:
        dut.clear.value = 0
    client = Client(dut, spec, channels)
    await ClockCycles(dut.clk, 2)
    dut.rst.value = 0
    cocotb.start_soon(client.watch())
    return spec, channels, client


@cocotb.test(timeout_time=4, timeout_unit="ms")
async def streams_and_registers(dut):
    spec, channels, client = await start(dut)
    x, d, _ = signals_for(spec, BEATS * spec.block, 3)
    order = [client.rng.randrange(channels) for _ in range(BEATS)]
    beats, layout = list(zip(order, codes(spec, x), codes(spec, d), strict=True)), BeatLayout(spec)
    assert await client.read("TAPS") == spec.weight_count
    await client.refusals()
    await client.write_weight(0)  # Before any sample, when the RAMs hold nothing.
    for first, control in zip(range(0, BEATS, BEATS_A_ROUND), (1, 2, 0, 0), strict=True):
        for channel, *pair in beats[first : first + BEATS_A_ROUND]:
            client.source.send_nowait(AxiStreamFrame(as_integers(layout.pack_input(*pair)), tid=channel))
        await client.after(first + 8)
        await client.select(client.rng.randrange(channels))
        await client.read_weight(client.rng.randrange(client.weights))
        for name in client.settings:
            await client.retune(name)
        await client.write_weight(client.rng.randrange(client.weights))
        await client.after(first + 20)
        await client.control(control)
    outputs = [(await client.sink.recv()).tdata[0] for _ in range(BEATS)]
    statuses, steps = [], []
    for channel in range(channels):
        await client.select(channel)
        for index in range(client.weights):
            await client.read_weight(index)
        statuses.append(await client.read("STATUS"))
        if spec.variable_step:
            steps.append(await client.read("PRESENT_STEP"))

    models, expected = replay(spec, client.log, beats, channels)
    assert outputs == expected
    assert await client.read("SAMPLES") == sum(model.samples for model in models) < BEATS * spec.block
    assert statuses == [bool(model.saturations) for model in models]
    if spec.variable_step:
        assert steps == [client.formats.present_step.code(model.present_step) for model in models]
    await client.control(2)
    assert [await client.read(name) for name in ("STATUS", "SAMPLES", "WEIGHTS")] == [0, 0, 0]


@cocotb.test(timeout_time=4, timeout_unit="ms")
async def weights_are_read_in_a_few_clocks(dut):
    spec, _, client = await start(dut)
    for channel in (client.bus.read_if.ar_channel, client.bus.read_if.r_channel):
        channel.clear_pause_generator()
        channel.pause = False
    await client.write_weight(spec.taps - 2)
    began = get_sim_time("ns")
    values = [await client.read("WEIGHTS", tap) for tap in range(spec.taps - 64, spec.taps)]
    assert (get_sim_time("ns") - began) / 10 / 64 <= 16
    assert values == [0] * 62 + [client.log[0][-1] % 2**32, 0]
