"""What a core is given: the samples, and the side inputs that are taken with each."""

import dataclasses
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from golden.formats import Format
from golden.spec import RequestError, Spec
from rtl import Core

Flags = NDArray[np.bool_]

SIDE_PORTS = {
    "freeze": "freeze",
    "channel": "s_axis_tid",
    "clear": "clear",
    "last": "s_axis_tlast",
    "train": "train",
    "blind": "blind",
}
"""The port that takes each side input."""


@dataclass(frozen=True)
class Stimulus:
    """Every field has a row for each sample of ``d``. A row of ``x`` holds all that come with that sample.

    ``x`` and ``d`` are codes, or full-scale values until they are ``encoded``.
    """

    x: NDArray[Any]
    d: NDArray[Any]
    freeze: Flags
    channel: NDArray[np.int64]
    clear: Flags
    last: Flags
    train: Flags
    blind: Flags

    @classmethod
    def of(cls, core: Core, x: ArrayLike, d: ArrayLike, **side: ArrayLike | None) -> Self:
        """Check ``x`` and ``d``, shaped as ``golden.Filter`` takes them. A side input left out is 0."""
        x, d = np.asarray(x), np.atleast_1d(d)
        if x.shape != (shape := _model_shape(core.spec, d)):
            raise RequestError(f"with {len(d)} samples of d, x must have the shape {shape}, not {x.shape}")
        return cls.of_rows(core, x, d, **side)

    @classmethod
    def of_rows(cls, core: Core, x: NDArray[Any], d: NDArray[Any], **side: ArrayLike | None) -> Self:
        """As ``of``, for an ``x`` of any shape that has its numbers in the order of the beats."""
        rows = x.reshape(len(d), core.spec.inputs, *d.shape[1:])
        return cls(rows, d, **{name: _side_input(core, name, side.get(name), len(d)) for name in SIDE_PORTS})

    def __len__(self) -> int:
        return len(self.d)

    def __getitem__(self, index: slice | NDArray[np.intp]) -> Self:
        return type(self)(**{name: values[index] for name, values in vars(self).items()})

    def x_for_model(self, spec: Spec) -> NDArray[Any]:
        return self.x.reshape(_model_shape(spec, self.d))

    def encoded(self, sample: Format) -> Self:
        return dataclasses.replace(self, x=sample.encode(self.x), d=sample.encode(self.d))

    def in_whole_beats(self, block: int) -> Self:
        """Return what a core of ``block`` samples a beat is given, still with a row for each sample.

        A beat has the side inputs of its first sample, and ends a frame if any of its samples does.
        A part beat at the end is filled with silence and frozen, so that the filling teaches nothing.
        """
        if block == 1:
            return self
        whole = len(self) - len(self) % block
        filling = -len(self) % block

        def filled(values: NDArray[Any]) -> NDArray[Any]:
            return np.concatenate([values, np.zeros_like(values, shape=(filling, *values.shape[1:]))])

        side = {name: getattr(self, name)[::block].repeat(block) for name in SIDE_PORTS}
        side["last"] = filled(self.last).reshape(-1, block).any(axis=1).repeat(block)
        side["freeze"][whole:] = True
        side["clear"] &= np.arange(len(self) + filling) % block == 0
        return type(self)(filled(self.x), filled(self.d), **side)


def code_shape(spec: Spec, samples: int) -> tuple[int, ...]:
    """Return the shape of that many codes of ``d``, ``e`` or ``y``."""
    return (samples, 2) if spec.complex else (samples,)


def has_side_input(core: Core, name: str) -> bool:
    return SIDE_PORTS[name] in core.signature.members


def channel_numbers(core: Core) -> int:
    """Return how many numbers ``s_axis_tid`` can carry, which may be more than there are channels."""
    return 1 << len(core.s_axis_tid) if has_side_input(core, "channel") else 1


def random_stimulus(core: Core, samples: int, random: np.random.Generator) -> Stimulus:
    """Return codes of any size on any channel, none of them frozen."""
    loudest = 1 << core.spec.data_width - 1
    d = random.integers(-loudest, loudest, code_shape(core.spec, samples))
    x = random.integers(-loudest, loudest, _model_shape(core.spec, d))
    return Stimulus.of(core, x, d, channel=random.integers(core.channels, size=samples))


def flushing_stimulus(core: Core) -> Stimulus:
    """Return the frozen silence after which every channel's updates have landed in its stored weights."""
    channel = np.tile(np.arange(core.channels), max(core.flush_samples, 1)).repeat(core.spec.block)
    d = np.zeros(code_shape(core.spec, len(channel)), np.int64)
    return Stimulus.of(core, np.zeros(_model_shape(core.spec, d), np.int64), d, freeze=True, channel=channel)


def _model_shape(spec: Spec, d: NDArray[Any]) -> tuple[int, ...]:
    """Return the shape of the ``x`` that ``golden.Filter`` takes with this ``d``."""
    references = (spec.references,) if spec.references > 1 else ()
    return (len(d) * spec.decimation, *references, *d.shape[1:])


def _side_input(core: Core, name: str, given: ArrayLike | None, samples: int) -> NDArray[Any]:
    values = np.asarray(0 if given is None else given)
    if values.shape not in ((), (samples,)):
        raise RequestError(f"{name} must be one value, or one for each of the {samples} samples")
    if not has_side_input(core, name) and values.any():
        raise RequestError(f"{name} was given, but this core has no port {SIDE_PORTS[name]}")
    if name != "channel":
        return np.broadcast_to(values.astype(bool), samples)
    numbers = channel_numbers(core)
    if values.size and (values.dtype.kind not in "iu" or values.min() < 0 or values.max() >= numbers):
        raise RequestError(f"channel must hold whole numbers from 0 to {numbers - 1}")
    return np.broadcast_to(values.astype(np.int64), samples)
