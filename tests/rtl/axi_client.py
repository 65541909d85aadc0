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
from cocotb.triggers import ClockCycles, RisingEdge
from cocotbext.axi import AxiLiteBus, AxiLiteMaster, AxiResp, AxiStreamBus, AxiStreamSink, AxiStreamSource

import golden
from golden.formats import Formats
from rtl.registers import register_map, weight_words
from rtl.shell.ports import pack_input, pack_output
from tests.rtl.cases import rough_signals

ROUNDS, SAMPLES_A_ROUND = 4, 32
SAMPLES = ROUNDS * SAMPLES_A_ROUND


class Client:
    def __init__(self, dut, spec):
        self.dut, self.spec, self.formats = dut, spec, Formats(spec)
        self.registers = {register.name: register for register in register_map(spec)}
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

    async def after(self, samples):
        while self.accepted < samples:
            await RisingEdge(self.dut.clk)

    async def refusals(self):
        words = weight_words(self.spec)
        await self.write("TAPS", 1, expect=AxiResp.SLVERR)
        await self.read("CONTROL", 15, expect=AxiResp.SLVERR)
        await self.read("WEIGHTS", words * self.spec.taps, expect=AxiResp.SLVERR)
        await self.write("WEIGHTS", 2**31 - 1, words - 1, expect=AxiResp.SLVERR)
        for name in self.settings:
            await self.write(name, 2**30, expect=AxiResp.SLVERR)
            assert await self.read(name) == self.registers[name].reset

    @property
    def settings(self):
        return [name for name in ("STEP", "GAIN", "THRESHOLD", "FORGETTING") if name in self.registers]


def replay(spec, log, x, d):
    """Return the model, and its output words, after the logged accesses."""
    model, words, start, frozen = golden.Filter(spec), [], 0, False
    for stop, action, *details in log:
        words += pack_output(spec, *model.process_codes(x[start:stop], d[start:stop], frozen)).tolist()
        start = stop
        if action == "retune":
            model.retune(**details[0])
        elif action == "control":
            frozen = bool(details[0] & 1)
            if details[0] & 2:
                model.clear()
        elif action == "read":
            tap, word, value = details
            model.settle()
            assert (int(model.weight_codes[tap]) >> 32 * word) % 2**32 == value, f"w[{tap}] at sample {stop}"
        else:
            weights = model.weights
            weights[details[0]] = Formats(spec).weight.decode(details[1])
            model.load_weights(weights)
    return model, words


@cocotb.test(timeout_time=2, timeout_unit="ms")
async def streams_and_registers(dut):
    spec = golden.Spec(**json.loads(os.environ["SPEC"]))
    Clock(dut.clk, 10, "ns").start()
    dut.freeze.value, dut.rst.value = 0, 1
    client = Client(dut, spec)
    await ClockCycles(dut.clk, 2)
    dut.rst.value = 0
    cocotb.start_soon(client.watch())
    x, d = map(client.formats.sample.encode, rough_signals(SAMPLES, 3, spec.data_width)[:2])
    assert await client.read("TAPS") == spec.taps
    await client.refusals()
    for words, control in zip(np.split(pack_input(spec, x, d), ROUNDS), (1, 2, 0, 0), strict=True):
        end = client.accepted + client.source.count()
        for word in words.tolist():
            client.source.send_nowait([word])
        await client.after(end + 8)
        await client.read_weight(client.rng.randrange(spec.taps))
        for name in client.settings:
            await client.retune(name)
        await client.write_weight(client.rng.randrange(spec.taps))
        await client.after(end + 20)
        await client.control(control)
    outputs = [(await client.sink.recv()).tdata[0] for _ in range(SAMPLES)]
    for tap in range(spec.taps):
        await client.read_weight(tap)

    model, expected = replay(spec, client.log, x, d)
    np.testing.assert_array_equal(outputs, expected)
    assert await client.read("SAMPLES") == model.samples < SAMPLES
    assert await client.read("STATUS") == bool(model.saturations)
    await client.control(2)
    assert [await client.read(name) for name in ("STATUS", "SAMPLES", "WEIGHTS")] == [0, 0, 0]
