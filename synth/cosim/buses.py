"""A beat as one word: ``tdata`` from bit 0, and then each side port from a whole byte.

Co-simulation and the exported benches both play these words, so neither knows what a port means.
"""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from rtl import Core
from rtl.shell.layout import Beats, Codes
from synth.cosim.reference import Response
from synth.cosim.stimulus import SIDE_PORTS, Stimulus

_SIDE_OUTPUTS = ("m_axis_tid", "m_axis_tlast", "m_axis_tuser")


class Slot(NamedTuple):
    """Where a port sits in a word, in bits."""

    port: str
    offset: int
    width: int

    @property
    def bits(self) -> slice:
        return slice(self.offset, self.offset + self.width)

    @property
    def bytes(self) -> slice:
        return slice(self.offset // 8, (self.offset + self.width + 7) // 8)


class Bus:
    """Those of ``ports`` that ``core`` has. The first is a ``tdata``."""

    def __init__(self, core: Core, ports: Iterable[str]) -> None:
        self.slots: list[Slot] = []
        self.width = 0
        for port in ports:
            if port in core.signature.members:
                self.slots.append(Slot(port, self.width, len(getattr(core, port))))
                self.width = 8 * self.slots[-1].bytes.stop

    def pack(self, tdata: Beats, side: Mapping[str, Any]) -> Beats:
        """Return a word for each beat. ``side`` has each side port's value in each beat."""
        words = np.empty((len(tdata), self.width // 8), np.uint8)
        words[:, self.slots[0].bytes] = tdata
        for slot in self.slots[1:]:
            field = words[:, slot.bytes]
            field[:] = side[slot.port][:, np.newaxis].astype("<i8").view(np.uint8)[:, : field.shape[1]]
        return words

    def unpack(self, words: Beats) -> tuple[Beats, dict[str, Codes]]:
        fields = {slot.port: words[:, slot.bytes] for slot in self.slots[1:]}
        side = {port: field @ 256 ** np.arange(field.shape[1]) for port, field in fields.items()}
        return words[:, self.slots[0].bytes], side


class Buses:
    """The input and the output of ``core``. Every stimulus here is in whole beats."""

    def __init__(self, core: Core) -> None:
        self.layout = core.layout
        self.input = Bus(core, ["s_axis_tdata", *SIDE_PORTS.values()])
        self.output = Bus(core, ["m_axis_tdata", *_SIDE_OUTPUTS])

    def input_words(self, stimulus: Stimulus) -> Beats:
        beats = stimulus[:: self.layout.block]
        side = {port: getattr(beats, name) for name, port in SIDE_PORTS.items()}
        return self.input.pack(self.layout.pack_input(stimulus.x, stimulus.d), side)

    def output_words(self, stimulus: Stimulus, response: Response) -> Beats:
        beats = stimulus[:: self.layout.block]
        side = dict(zip(_SIDE_OUTPUTS, (beats.channel, beats.last, response.decisions), strict=True))
        return self.output.pack(self.layout.pack_output(response.e, response.y), side)

    def response(self, words: Beats) -> Response:
        tdata, side = self.output.unpack(words)
        e, y = self.layout.unpack_output(tdata)
        return Response(e, y, side.get("m_axis_tuser", np.zeros(len(e), np.int64)))
