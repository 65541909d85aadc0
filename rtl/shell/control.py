# amaranth: UnusedElaboratable=no
"""The AXI4-Lite register port.

A write, or a read of a weight, first pauses the input and lets the samples in flight finish. So each
sample sees one set of settings, and a change holds for every sample accepted after its response.
"""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, signed

from golden.formats import Formats
from rtl.context import WeightAccess
from rtl.registers import Register, register_map, weight_words

_OKAY, _SLVERR = 0, 2


class RegisterPort:
    """The settings and requests that the datapath sees. ``build`` joins them to the core's ports."""

    def __init__(self, formats: Formats) -> None:
        self._formats = formats
        self._map = {register.name: register for register in register_map(formats.spec)}
        self.settings = {
            name: Signal(register.fields[0].width, name=name.lower(), init=register.reset)
            for name, register in self._map.items()
            if register.fields and register.fraction is not None
        }
        self.freeze, self.clear = Signal(name="frozen"), Signal(name="clear")
        self.pause, self.serve = Signal(name="pause"), Signal(name="serve")
        weight = signed(formats.weight.width)
        self.access = WeightAccess(
            index=Signal(range(max(formats.spec.taps, 2)), name="access_index", reset_less=True),
            writes=Signal(name="access_writes"),
            written=Signal(weight, name="access_written", reset_less=True),
            read=Signal(weight, name="access_read", reset_less=True),
        )

    def build(self, core: Any, accepted: Any, drain_clocks: int) -> Module:
        m = Module()
        address = Signal(len(core.s_axil_awaddr) - 2, name="word_address", reset_less=True)
        data, strobes = (
            Signal(32, name="write_data", reset_less=True),
            Signal(4, name="byte_enables", reset_less=True),
        )
        writing = Signal(name="writing")
        chosen = self._decode(m, address)
        high_word = address[0] if weight_words(self._formats.spec) == 2 else 1
        low_word = Signal(32, name="low_word")
        weight_fits = self._decode_weight(m, address, data, low_word)
        allowed = Signal(name="allowed", reset_less=True)
        m.d.sync += allowed.eq(
            Mux(
                writing,
                self._write_allowed(chosen, data, strobes, weight_fits | (high_word == 0)),
                Cat(chosen.values()).any(),
            )
        )
        samples = Signal(32, name="samples")
        m.d.sync += samples.eq(Mux(self.clear, 0, samples + accepted))
        clocks_left = Signal(range(drain_clocks + 1), name="clocks_left", reset_less=True)
        passes_left = Signal(range(core.flush_samples + 1), name="passes_left", reset_less=True)
        m.d.sync += [self.clear.eq(0), self.serve.eq(0), clocks_left.eq(clocks_left - 1)]
        read_value = self._read(m, chosen, address, samples, core.saturated)

        with m.FSM(name="state"):
            with m.State("IDLE"):
                # Reads and writes take turns when both are waiting.
                with m.If(core.s_axil_awvalid & core.s_axil_wvalid & ~(core.s_axil_arvalid & writing)):
                    m.d.sync += [writing.eq(1), address.eq(core.s_axil_awaddr[2:])]
                    m.d.sync += [
                        data.eq(core.s_axil_wdata & _byte_mask(core.s_axil_wstrb)),
                        strobes.eq(core.s_axil_wstrb),
                    ]
                    m.d.sync += [core.s_axil_awready.eq(1), core.s_axil_wready.eq(1)]
                    m.next = "ACCEPT"
                with m.Elif(core.s_axil_arvalid):
                    m.d.sync += [writing.eq(0), address.eq(core.s_axil_araddr[2:]), core.s_axil_arready.eq(1)]
                    m.next = "ACCEPT"
            with m.State("ACCEPT"):
                m.d.sync += [core.s_axil_awready.eq(0), core.s_axil_wready.eq(0), core.s_axil_arready.eq(0)]
                m.next = "DECODE"
            with m.State("DECODE"):
                m.next = "CHECK"
            with m.State("CHECK"):
                touches_weight = chosen["WEIGHTS"] & (~writing | high_word)
                m.d.sync += [
                    clocks_left.eq(drain_clocks),
                    passes_left.eq(Mux(touches_weight, core.flush_samples, 0)),
                ]
                with m.If(allowed & (writing | touches_weight)):
                    m.d.sync += [self.pause.eq(1), self.access.writes.eq(writing)]
                    m.next = "DRAIN"
                with m.Else():
                    m.next = "RESPOND"
            with m.State("DRAIN"), m.If(clocks_left == 0):
                with m.If(passes_left != 0):
                    m.d.sync += [
                        self.serve.eq(1),
                        passes_left.eq(passes_left - 1),
                        clocks_left.eq(drain_clocks),
                    ]
                with m.Else():
                    m.next = "APPLY"
            with m.State("APPLY"):
                with m.If(writing):
                    self._apply(m, chosen, data, strobes, low_word)
                m.next = "RESPOND"
            with m.State("RESPOND"):
                response = Mux(allowed, _OKAY, _SLVERR)
                m.d.sync += [
                    self.pause.eq(0),
                    core.s_axil_bvalid.eq(writing),
                    core.s_axil_rvalid.eq(~writing),
                ]
                m.d.sync += [core.s_axil_bresp.eq(response), core.s_axil_rresp.eq(response)]
                m.d.sync += core.s_axil_rdata.eq(read_value)
                m.next = "FINISH"
            with m.State("FINISH"), m.If(Mux(writing, core.s_axil_bready, core.s_axil_rready)):
                m.d.sync += [core.s_axil_bvalid.eq(0), core.s_axil_rvalid.eq(0)]
                m.next = "IDLE"
        return m

    def _decode(self, m: Module, address: Signal) -> dict[str, Signal]:
        def holds(register: Register) -> Any:
            first = register.offset // 4
            return (
                address == first
                if register.count == 1
                else (address >= first) & (address < first + register.count)
            )

        chosen = {name: Signal(name=f"at_{name.lower()}", reset_less=True) for name in self._map}
        m.d.sync += [chosen[name].eq(holds(register)) for name, register in self._map.items()]
        return chosen

    def _decode_weight(self, m: Module, address: Signal, data: Signal, low_word: Signal) -> Any:
        """Put the request in the form in which weights are stored, and return whether it fits."""
        words, width = weight_words(self._formats.spec), self._formats.weight.width
        code = (data if words == 1 else Cat(low_word, data)).as_signed()
        stored = Signal(signed(len(code) + 1), name="stored_form", reset_less=True)
        m.d.sync += [
            stored.eq(code + self._formats.weight_offset),
            self.access.index.eq(address[words - 1 : -1]),
            self.access.written.eq(stored),
        ]
        return stored[width - 1 :].all() | ~stored[width - 1 :].any()

    def _write_allowed(
        self, chosen: dict[str, Signal], data: Signal, strobes: Signal, weight_fits: Any
    ) -> Any:
        settings = [chosen[name] & ~data[len(value) :].any() for name, value in self.settings.items()]
        return Cat(chosen["CONTROL"], chosen["WEIGHTS"] & strobes.all() & weight_fits, *settings).any()

    def _apply(
        self, m: Module, chosen: dict[str, Signal], data: Signal, strobes: Signal, low_word: Signal
    ) -> None:
        freeze, clear = (data[field.bit] for field in self._map["CONTROL"].fields)
        with m.If(chosen["CONTROL"] & strobes[0]):
            m.d.sync += [self.freeze.eq(freeze), self.clear.eq(clear)]
        for name, value in self.settings.items():
            with m.If(chosen[name]):
                m.d.sync += value.eq(value & ~_byte_mask(strobes) | data)
        with m.If(chosen["WEIGHTS"]):
            m.d.sync += low_word.eq(data)

    def _read(
        self, m: Module, chosen: dict[str, Signal], address: Signal, samples: Signal, saturated: Any
    ) -> Any:
        words = weight_words(self._formats.spec)
        code = Signal(signed(32 * words), name="weight_code")
        m.d.comb += code.eq(self.access.read - self._formats.weight_offset)
        values = self.settings | {
            "CONTROL": self.freeze,
            "STATUS": saturated,
            "TAPS": self._map["TAPS"].reset,
            "SAMPLES": samples,
            "WEIGHTS": code.as_unsigned() if words == 1 else Mux(address[0], code[32:], code[:32]),
        }
        result = 0
        for name, value in values.items():
            result = Mux(chosen[name], value, 0) | result
        return result


def _byte_mask(strobes: Any) -> Any:
    return Cat(strobe.replicate(8) for strobe in strobes)
