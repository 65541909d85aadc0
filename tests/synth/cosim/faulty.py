# amaranth: UnusedElaboratable=no
"""A core with a planted fault."""

from amaranth import Module, Signal
from amaranth.lib import wiring


class Faulty(wiring.Component):
    """A right core behind wires, some of which ``fault(m, outer, inner, outputs_so_far)`` redrives."""

    def __init__(self, inner, fault):
        self._inner, self._fault = inner, fault
        super().__init__(self._inner.signature)

    def __getattr__(self, name):
        if name.startswith("_") or name in self._inner.signature.members:
            raise AttributeError(name)
        return getattr(self._inner, name)

    def elaborate(self, platform):
        m = Module()
        m.submodules.inner = self._inner
        wiring.connect(m, wiring.flipped(self), self._inner)
        outputs = Signal(8)
        m.d.sync += outputs.eq(outputs + (self.m_axis_tvalid & self.m_axis_tready))
        m.d.comb += self._fault(m, self, self._inner, outputs)
        return m
