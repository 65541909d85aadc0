"""From the ports of an accepted beat to the scalars that a family's datapath is given."""

from typing import Any

from amaranth import Mux

from golden.formats import Formats
from rtl.blocks.conditioning import Sample, block_dc, bulk_delay
from rtl.blocks.numbers import Number
from rtl.context import Context
from rtl.schedule.channels import LOOK_UP_CLOCKS, Wiper, identify
from rtl.schedule.pipeline import Pipeline
from rtl.schedule.timed import Scalar, Timed
from rtl.shell.control import RegisterPort

_CARRIED_FLAGS = ("s_axis_tid", "s_axis_tlast", "train", "blind")


class Intake:
    """Registers a beat, which is then valid from cycle 1, and starts its pass.

    ``core`` has the ports. ``wiper`` is None unless there are several channels.
    """

    def __init__(self, pipe: Pipeline, core: Any, formats: Formats, port: RegisterPort | None) -> None:
        self._pipe, self._core, self._formats = pipe, core, formats
        accepts = core.s_axis_tvalid & core.s_axis_tready
        pipe.m.d.comb += pipe.start.eq(accepts | port.serve if port else accepts)
        # Loading whenever the core is ready keeps tvalid out of a wide enable.
        self._loads = core.s_axis_tready | port.serve if port else core.s_axis_tready
        if port:
            pipe.is_sample = self._take("is_sample", ~port.serve)
        self.wiper = self._find_channel(port) if core.channels > 1 else None

        members = core.signature.members
        flags = {
            name: self._take(f"{name}_held", getattr(core, name))
            for name in _CARRIED_FLAGS
            if name in members
        }
        is_frozen = core.freeze | port.freeze | port.serve if port else core.freeze
        x, d = self._condition(*self._samples())
        # A symbol's samples arrive oldest first, but references are all equally new.
        order = -1 if formats.spec.decimation > 1 else 1
        self.context = Context(
            pipe,
            formats,
            core.lanes,
            x=tuple(value for sample in reversed(x) for value in sample[::order]),
            d=tuple(value for (value,) in d),
            adapts=self._take("adapts", ~is_frozen),
            flags=flags,
            registers=port.settings if port else {},
            access=port.access if port else None,
        )

    def _take(self, name: str, value: Any, fraction: int = 0) -> Timed:
        register = self._pipe.signal(value.shape(), name, fraction=fraction)
        self._pipe.store(register, value, self._loads)
        return Scalar(self._pipe, register, fraction, 1, name, hold=self._pipe.period)

    def _find_channel(self, port: RegisterPort | None) -> Wiper:
        core, pipe = self._core, self._pipe
        number, clear = core.s_axis_tid, core.clear
        if port:
            number, clear = Mux(port.serve, port.access.channel, number), clear & ~port.serve
        requested, cleared = self._take("requested_channel", number), self._take("clears", clear)
        with pipe.block("channels", identify):
            wiper = Wiper(pipe, core.channels)
            pipe.channel = identify(requested, cleared, wiper)
        return wiper

    def _samples(self) -> tuple[list[Sample], list[Sample]]:
        sample_format, layout = self._formats.sample, self._core.layout
        names = iter(field.name for field in layout.input_fields)
        cycle = 1 + LOOK_UP_CLOCKS * (self._pipe.channel is not None)

        def number(fields: Any) -> Number:
            bits = (field[: sample_format.width].as_signed() for field in fields)
            return Number.of(
                *(self._take(_identifier(next(names)), part, sample_format.fraction) for part in bits)
            )

        samples = [
            ([number(x).at(cycle) for x in sample.x], [number(sample.d).at(cycle)])
            for sample in layout.input(self._core.s_axis_tdata)
        ]
        return [x for x, _ in samples], [d for _, d in samples]

    def _condition(self, x: list[Sample], d: list[Sample]) -> tuple[list[Sample], list[Sample]]:
        """Remove the offsets of x and d, and then apply their bulk delays, where the Spec asks for them."""
        spec = self._formats.spec
        if not (spec.dc_block or spec.x_delay or spec.d_delay):
            return x, d
        with self._pipe.block("conditioning", self._condition):
            if spec.dc_block:
                x = [[block_dc(value, "x") for value in sample] for sample in x]
                d = [[block_dc(value, "d") for value in sample] for sample in d]
            return bulk_delay(x, spec.x_delay, "x_delayed"), bulk_delay(d, spec.d_delay, "d_delayed")


def _identifier(field_name: str) -> str:
    """Turn ``x[3].re`` into ``x_3_re``."""
    return field_name.replace("[", "_").replace("]", "").replace(".", "_")
