"""Side inputs that exercise a core: a trunk's order of channels, frames, and an equaliser's modes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from golden.factors import ceil_div
from golden.spec import RequestError
from rtl import Core
from synth.cosim.stimulus import Flags, Stimulus, channel_numbers

_REPEATS = 0.1
"""The share of beats that are on the same channel as the beat before."""

_STRAYS = 0.01
"""The share that have a channel number past the last, where the port can carry one."""

_SHARE_CLEARED = 0.25
_MEAN_FRAME = 8
_MEAN_MODE = 6


@dataclass(frozen=True)
class Traffic:
    """The arguments of ``verify`` that have these names."""

    x: NDArray[Any]
    d: NDArray[Any]
    channel: NDArray[np.int64]
    clear: Flags


def trunk_traffic(
    core: Core,
    x: ArrayLike,
    d: ArrayLike,
    *,
    samples: int | None = None,
    among: Sequence[int] | None = None,
    seed: int = 0,
) -> Traffic:
    """Return ``samples`` in all, by default as many as ``d`` has, on all channels or ``among`` some.

    Each channel plays ``x`` and ``d`` in a loop from a place of its own, with a gain of its own on ``d``,
    so that no two learn the same weights. The order is random, with repeats. A quarter of the channels
    are cleared once. Integer codes stay codes.
    """
    source, random = Stimulus.of(core, x, d), np.random.default_rng(seed)
    if not len(source):
        raise RequestError("x and d hold no samples")
    used = np.arange(core.channels) if among is None else np.array(among)
    samples, block = len(source) if samples is None else samples, core.spec.block
    beats = ceil_div(samples, block)
    channel = _channel_order(core, used, beats, random).repeat(block)[:samples]
    numbers = channel_numbers(core)
    starts = np.arange(numbers) * len(source) // core.channels
    played = source[(starts[channel] + _earlier_on_channel(channel)) % len(source)]
    gains = random.uniform(0.5, 1, numbers) * random.choice([-1, 1], numbers)
    scaled_d = (played.d.T * gains[channel]).T.astype(played.d.dtype)
    clear = np.zeros(samples, bool)
    clear[::block] = _clears(len(used), beats, random)
    return Traffic(played.x_for_model(core.spec), scaled_d, channel, clear)


def frame_ends(samples: int, block: int, seed: int = 0) -> Flags:
    """Return ``last`` for frames of random lengths, down to one beat."""
    return np.random.default_rng(seed).random(samples) < 1 / (_MEAN_FRAME * block)


def equaliser_modes(samples: int, seed: int = 0) -> tuple[Flags, Flags]:
    """Return ``train`` and ``blind``: a third of the run is training, and then each changes at random."""
    toggles = np.random.default_rng(seed).random((2, samples)) < 1 / _MEAN_MODE
    train, blind = np.logical_xor.accumulate(toggles, axis=1)
    return train | (np.arange(samples) < samples // 3), blind


def _channel_order(
    core: Core, used: NDArray[np.int64], beats: int, random: np.random.Generator
) -> NDArray[np.int64]:
    """Shuffled rounds, so that no channel is left out, with repeats and strays put between."""
    rounds = np.tile(used, (beats // len(used) + 1, 1))
    order = random.permuted(rounds, axis=1).ravel()
    order = order.repeat(random.geometric(1 - _REPEATS, len(order)))
    if channel_numbers(core) > core.channels:
        places = np.flatnonzero(random.random(len(order)) < _STRAYS)
        order = np.insert(order, places, random.integers(core.channels, channel_numbers(core), len(places)))
    return order[:beats]


def _earlier_on_channel(channel: NDArray[np.int64]) -> NDArray[np.int64]:
    """Count for each sample those before it on the same channel."""
    order = np.argsort(channel, kind="stable")
    earlier = np.empty_like(channel)
    earlier[order] = np.arange(len(channel)) - np.searchsorted(channel[order], channel[order])
    return earlier


def _clears(channels: int, beats: int, random: np.random.Generator) -> Flags:
    """They fall in the second quarter of the run: there is something to forget, and time to learn again."""
    clear = np.zeros(beats, bool)
    if channels > 1 and beats >= 4:
        clear[random.integers(beats // 4, beats // 2, math.ceil(_SHARE_CLEARED * channels))] = True
    return clear
