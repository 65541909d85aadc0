"""How the samples of one beat sit in ``s_axis_tdata`` and ``m_axis_tdata``."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from amaranth import signed
from amaranth.lib import data
from numpy.typing import ArrayLike, NDArray

from golden.spec import Spec

Codes = NDArray[np.int64]
Beats = NDArray[np.uint8]
"""A row for each beat, which holds the bytes of its ``tdata``, lowest first."""


class Field(NamedTuple):
    """One real number in a ``tdata``, in ``width`` bits from bit ``offset``."""

    name: str
    offset: int
    width: int


class BeatLayout:
    """A beat holds ``block`` samples, the oldest first. Each real number is padded to whole bytes.

    ``input[sample].x[reference][part]`` and ``input[sample].d[part]`` go in. ``output[sample].e[part]``
    and ``output[sample].y[part]`` come out, sign-extended. The real part is first.

    Codes have the shapes that ``golden.Filter.process_codes`` takes and returns.
    """

    def __init__(self, spec: Spec) -> None:
        self.block, self.parts = spec.block, spec.parts
        self.field_bytes = (spec.data_width + 7) // 8
        self.field_width = 8 * self.field_bytes
        number = data.ArrayLayout(signed(self.field_width), self.parts)
        inputs = data.ArrayLayout(number, spec.inputs)
        self.input = data.ArrayLayout(data.StructLayout({"x": inputs, "d": number}), spec.block)
        self.output = data.ArrayLayout(data.StructLayout({"e": number, "y": number}), spec.block)
        self._x_names = ["x"] if spec.inputs == 1 else [f"x{index}" for index in range(spec.inputs)]

    @property
    def input_fields(self) -> list[Field]:
        """The fields of ``s_axis_tdata`` from bit 0, with names such as ``x``, ``x1.re`` or ``d[3]``."""
        return list(self._fields([*self._x_names, "d"]))

    @property
    def output_fields(self) -> list[Field]:
        return list(self._fields(["e", "y"]))

    def pack_input(self, x: ArrayLike, d: ArrayLike) -> Beats:
        """Return the beats that carry these codes. Zeros fill the last beat."""
        return self._pack(x, d, len(self._x_names))

    def pack_output(self, e: ArrayLike, y: ArrayLike) -> Beats:
        return self._pack(e, y, 1)

    def unpack_output(self, beats: Beats) -> tuple[Codes, Codes]:
        """Return ``e`` and ``y``, each from its whole field, so that wrong padding shows."""
        widened = np.zeros((beats.size // self.field_bytes, 8), np.uint8)
        widened[:, -self.field_bytes :] = beats.reshape(-1, self.field_bytes)
        codes = widened.view("<i8") >> 64 - self.field_width
        samples = codes.reshape(-1, 2, self.parts) if self.parts > 1 else codes.reshape(-1, 2)
        return samples[:, 0], samples[:, 1]

    def _fields(self, signals: list[str]) -> Iterator[Field]:
        places = [f"[{sample}]" for sample in range(self.block)] if self.block > 1 else [""]
        parts = [".re", ".im"] if self.parts > 1 else [""]
        names = (signal + place + part for place in places for signal in signals for part in parts)
        for index, name in enumerate(names):
            yield Field(name, index * self.field_width, self.field_width)

    def _pack(self, first: ArrayLike, last: ArrayLike, numbers_in_first: int) -> Beats:
        columns = np.reshape(first, (-1, numbers_in_first * self.parts)), np.reshape(last, (-1, self.parts))
        samples = np.hstack(columns).astype("<i8")
        whole_beats = np.pad(samples, ((0, -len(samples) % self.block), (0, 0)))
        fields = np.ascontiguousarray(whole_beats).reshape(-1, 1).view(np.uint8)[:, : self.field_bytes]
        return np.ascontiguousarray(fields).reshape(-1, self.block * samples.shape[1] * self.field_bytes)


def as_integers(beats: Beats) -> list[int]:
    """Return each beat's ``tdata`` as one unsigned number."""
    return [int.from_bytes(beat.tobytes(), "little") for beat in beats]
