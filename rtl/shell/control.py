# amaranth: UnusedElaboratable=no
"""The AXI4-Lite register port."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from golden.factors import ceil_log2
from golden.formats import Formats
from rtl.context import WeightAccess
from rtl.registers import Register, register_map, weight_words
from rtl.shell.ports import register_bus

_OKAY, _SLVERR = 0, 2


class RegisterPort(wiring.Component):
    """Answer AXI4-Lite accesses. One that could disturb a pass first waits for the passes to finish.

    So each beat sees one set of settings, and a change holds for every beat accepted after its response.
    Before a weight is touched, ``serve`` starts ``flush_passes`` passes that carry no sample, to apply the
    updates in flight. A read needs none if no beat has come since the last of those.

    The datapath is built on ``settings`` and ``access``. Its timing is then given to ``set_timing``.
    """

    def __init__(self, formats: Formats, channels: int, flush_passes: int) -> None:
        self._formats, self._channels, self._flush_passes = formats, channels, flush_passes
        self._map = {register.name: register for register in register_map(formats.spec, channels)}
        self._words = weight_words(formats.spec)
        bus = {port.name: port.member for port in register_bus(formats.spec)}
        status = dict.fromkeys(("is_ready", "accepted", "is_wiping", "saturated"), In(1))
        commands = dict.fromkeys(("freeze", "clear", "pause", "serve"), Out(1))
        super().__init__({**bus, **status, "present_step": In(32), **commands})
        self.settings = {
            name: Signal(register.fields[0].width, name=name.lower(), init=register.reset)
            for name, register in self._map.items()
            if register.access == "rw" and register.fields and register.fraction is not None
        }
        weight, fields = signed(formats.weight.width), formats.spec.weight_count * formats.spec.parts
        self.access = WeightAccess(
            channel=Signal(max(ceil_log2(channels), 1), name="selected_channel"),
            index=_data(range(max(fields, 2)), "access_index"),
            writes=Signal(name="access_writes"),
            written=_data(weight, "access_written"),
            reads=Signal(name="access_reads"),
            read=Signal(weight, name="access_read"),
        )
        self._address = _data(len(self.s_axil_awaddr) - 2, "word_address")
        self._data, self._byte_enables = _data(32, "write_data"), _data(4, "byte_enables")
        self._low_word, self._is_writing = Signal(32, name="low_word"), Signal(name="writing")
        self._chosen = {name: _data(1, f"at_{name.lower()}") for name in self._map}
        # With two words to a weight, writing the low one only latches it.
        self._is_high_word = self._address[0] if self._words == 2 else 1

    def set_timing(self, pass_clocks: int, access_clocks: int) -> None:
        """Give the clocks until a pass has left the datapath, and those that it takes to fetch a weight."""
        self._pass_clocks, self._access_clocks = max(pass_clocks, access_clocks), access_clocks

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.d.sync += [self._chosen[name].eq(self._addresses(register)) for name, register in self._map.items()]
        is_allowed = _data(1, "allowed")
        is_mapped = Cat(self._chosen.values()).any()
        m.d.sync += is_allowed.eq(Mux(self._is_writing, self._write_allowed(m), is_mapped))
        self._sequence(m, is_allowed, self._read_value(m))
        return m

    def _sequence(self, m: Module, is_allowed: Signal, read_value: Any) -> None:
        chosen, is_writing = self._chosen, self._is_writing
        clocks_left = Signal(range(self._pass_clocks + 1), name="clocks_left")
        passes_left = _data(range(self._flush_passes + 1), "passes_left")
        is_flushed = Signal(name="flushed")
        m.d.sync += [self.clear.eq(0), self.serve.eq(0)]
        with m.If(self.accepted | self.serve):
            m.d.sync += [clocks_left.eq(self._pass_clocks), passes_left.eq(passes_left - self.serve)]
        with m.Elif(clocks_left != 0):
            m.d.sync += clocks_left.eq(clocks_left - 1)
        with m.If(self.accepted | self.clear):
            m.d.sync += is_flushed.eq(0)
        is_idle = (clocks_left == 0) & ~(self.is_ready | self.accepted | self.serve)
        touches_weight = chosen["WEIGHTS"] & (~is_writing | self._is_high_word)
        # A channel's status lies in a RAM, which must not be read while a pass writes it.
        reads_table = Cat(chosen[name] for name in ("STATUS", "PRESENT_STEP") if name in chosen).any()
        must_pause = is_writing | touches_weight | (reads_table if self._channels > 1 else 0)

        with m.FSM(name="state"):
            with m.State("IDLE"), m.If(~self.is_wiping):
                self._accept(m)
            with m.State("ACCEPT"):
                m.d.sync += [self.s_axil_awready.eq(0), self.s_axil_wready.eq(0), self.s_axil_arready.eq(0)]
                m.next = "DECODE"
            with m.State("DECODE"):
                m.next = "CHECK"
            with m.State("CHECK"):
                m.d.sync += passes_left.eq(self._flush_passes)
                with m.If(is_allowed & must_pause):
                    m.d.sync += [self.pause.eq(1), self.access.writes.eq(is_writing)]
                    with m.If(is_writing & touches_weight):
                        # The wait also lets the weight's place be worked out before the first pass.
                        m.d.sync += [clocks_left.eq(self._pass_clocks), is_flushed.eq(0)]
                    m.next = "DRAIN"
                with m.Else():
                    m.next = "RESPOND"
            with m.State("DRAIN"), m.If(is_idle):
                with m.If(touches_weight & ~is_flushed & (passes_left != 0)):
                    m.d.sync += self.serve.eq(1)
                with m.Else():
                    with m.If(touches_weight):
                        m.d.sync += [is_flushed.eq(1), clocks_left.eq(self._access_clocks)]
                    m.d.sync += self.access.reads.eq(1)
                    m.next = "APPLY"
            with m.State("APPLY"), m.If(clocks_left == 0):
                with m.If(is_writing):
                    self._apply(m, is_flushed)
                m.next = "RESPOND"
            with m.State("RESPOND"):
                m.d.sync += [self.pause.eq(0), self.access.reads.eq(0), self.s_axil_rdata.eq(read_value)]
                m.d.sync += [self.s_axil_bvalid.eq(is_writing), self.s_axil_rvalid.eq(~is_writing)]
                response = Mux(is_allowed, _OKAY, _SLVERR)
                m.d.sync += [self.s_axil_bresp.eq(response), self.s_axil_rresp.eq(response)]
                m.next = "FINISH"
            with m.State("FINISH"), m.If(Mux(is_writing, self.s_axil_bready, self.s_axil_rready)):
                m.d.sync += [self.s_axil_bvalid.eq(0), self.s_axil_rvalid.eq(0)]
                m.next = "IDLE"

    def _accept(self, m: Module) -> None:
        # Reads and writes take turns when both are waiting.
        with m.If(self.s_axil_awvalid & self.s_axil_wvalid & ~(self.s_axil_arvalid & self._is_writing)):
            m.d.sync += [
                self._is_writing.eq(1),
                self._address.eq(self.s_axil_awaddr[2:]),
                self._data.eq(self.s_axil_wdata & _byte_mask(self.s_axil_wstrb)),
                self._byte_enables.eq(self.s_axil_wstrb),
                self.s_axil_awready.eq(1),
                self.s_axil_wready.eq(1),
            ]
            m.next = "ACCEPT"
        with m.Elif(self.s_axil_arvalid):
            m.d.sync += [self._is_writing.eq(0), self._address.eq(self.s_axil_araddr[2:])]
            m.d.sync += self.s_axil_arready.eq(1)
            m.next = "ACCEPT"

    def _addresses(self, register: Register) -> Any:
        first = register.offset // 4
        if register.count == 1:
            return self._address == first
        return (self._address >= first) & (self._address < first + register.count)

    def _write_allowed(self, m: Module) -> Any:
        chosen, is_whole_word = self._chosen, self._byte_enables.all()
        allowed = [chosen[name] & ~self._data[len(value) :].any() for name, value in self.settings.items()]
        allowed.append(chosen["WEIGHTS"] & is_whole_word & (self._weight_fits(m) | (self._is_high_word == 0)))
        if "CHANNEL" in chosen:
            allowed.append(chosen["CHANNEL"] & is_whole_word & (self._data < self._channels))
        return Cat(chosen["CONTROL"], *allowed).any()

    def _weight_fits(self, m: Module) -> Any:
        """Put the request in the form in which weights are stored, and return whether it fits."""
        code = (self._data if self._words == 1 else Cat(self._low_word, self._data)).as_signed()
        stored = _data(signed(len(code) + 1), "stored_form")
        m.d.sync += [stored.eq(code + self._formats.weight_offset), self.access.written.eq(stored)]
        with m.If(self._chosen["WEIGHTS"]):
            m.d.sync += self.access.index.eq(self._address[self._words - 1 : -1])
        top = stored[self._formats.weight.width - 1 :]
        return top.all() | ~top.any()

    def _apply(self, m: Module, is_flushed: Signal) -> None:
        chosen, data = self._chosen, self._data
        freeze, clear = (data[field.bit] for field in self._map["CONTROL"].fields)
        with m.If(chosen["CONTROL"] & self._byte_enables[0]):
            m.d.sync += [self.freeze.eq(freeze), self.clear.eq(clear)]
        for name, value in self.settings.items():
            with m.If(chosen[name]):
                m.d.sync += value.eq(value & ~_byte_mask(self._byte_enables) | data)
        with m.If(chosen["WEIGHTS"]):
            m.d.sync += self._low_word.eq(data)
        if "CHANNEL" in chosen:
            with m.If(chosen["CHANNEL"]):
                m.d.sync += [self.access.channel.eq(data), is_flushed.eq(0)]

    def _read_value(self, m: Module) -> Any:
        samples = Signal(32, name="samples")
        m.d.sync += samples.eq(Mux(self.clear, 0, samples + Mux(self.accepted, self._formats.spec.block, 0)))
        code = Signal(signed(32 * self._words), name="weight_code")
        m.d.comb += code.eq(self.access.read - self._formats.weight_offset)
        values = self.settings | {
            "CONTROL": self.freeze,
            "STATUS": self.saturated,
            "TAPS": self._map["TAPS"].reset,
            "SAMPLES": samples,
            "CHANNEL": self.access.channel,
            "PRESENT_STEP": self.present_step,
            "WEIGHTS": code.as_unsigned()
            if self._words == 1
            else Mux(self._address[0], code[32:], code[:32]),
        }
        result = 0
        for name, is_chosen in self._chosen.items():
            result = Mux(is_chosen, values[name], 0) | result
        return result


def _data(shape: Any, name: str) -> Signal:
    """Return a register that is always written before it is used, and so needs no reset."""
    return Signal(shape, name=name, reset_less=True)


def _byte_mask(strobes: Any) -> Any:
    return Cat(strobe.replicate(8) for strobe in strobes)
