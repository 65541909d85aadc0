"""Side inputs that exercise a core: a trunk's order of channels, and frames."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from golden.spec import RequestError
from rtl import Core
from synth.cosim.stimulus import Flags, Stimulus, channel_numbers, model_shape

_REPEATS = 0.1
"""The share of samples that are on the same channel as the sample before."""

_STRAYS = 0.01
"""The share that have a channel number past the last, where the port can carry one."""

_SHARE_CLEARED = 0.25
_MEAN_FRAME = 8


@dataclass(frozen=True)
class Traffic:
    """The arguments of ``verify`` that have these names."""

    x: NDArray[Any]
    d: NDArray[Any]
    channel: NDArray[np.int64]
    clear: Flags


def trunk_traffic(
    core: Core, x: ArrayLike, d: ArrayLike, *, samples: int | None = None, seed: int = 0
) -> Traffic:
    """Return ``samples`` for all of ``core``'s channels together, by default as many as ``d`` has.

    Each channel plays ``x`` and ``d`` in a loop from a place of its own, with a gain of its own on ``d``,
    so that no two learn the same weights. The order is random, with repeats. A quarter of the channels
    are cleared once. Integer codes stay codes.
    """
    source, random = Stimulus.of(core, x, d), np.random.default_rng(seed)
    if not len(source):
        raise RequestError("x and d hold no samples")
    channel = _channel_order(core, len(source) if samples is None else samples, random)
    numbers = channel_numbers(core)
    starts = np.arange(numbers) * len(source) // core.channels
    played = source[(starts[channel] + _earlier_on_channel(channel)) % len(source)]
    gains = random.uniform(0.5, 1, numbers) * random.choice([-1, 1], numbers)
    scaled_d = (played.d.T * gains[channel]).T.astype(played.d.dtype)
    clear = _clears(core, channel, random)
    return Traffic(played.x.reshape(model_shape(core.spec, scaled_d)), scaled_d, channel, clear)


def frame_ends(samples: int, block: int, seed: int = 0) -> Flags:
    """Return ``last`` for frames of random lengths, down to one beat."""
    return np.random.default_rng(seed).random(samples) < 1 / (_MEAN_FRAME * block)


def _channel_order(core: Core, samples: int, random: np.random.Generator) -> NDArray[np.int64]:
    """Shuffled rounds, so that no channel is left out, with repeats and strays put between."""
    rounds = np.tile(np.arange(core.channels), (samples // core.channels + 1, 1))
    order = random.permuted(rounds, axis=1).ravel()
    order = order.repeat(random.geometric(1 - _REPEATS, len(order)))
    if channel_numbers(core) > core.channels:
        places = np.flatnonzero(random.random(len(order)) < _STRAYS)
        order = np.insert(order, places, random.integers(core.channels, channel_numbers(core), len(places)))
    return order[:samples]


def _earlier_on_channel(channel: NDArray[np.int64]) -> NDArray[np.int64]:
    """Count for each sample those before it on the same channel."""
    order = np.argsort(channel, kind="stable")
    earlier = np.empty_like(channel)
    earlier[order] = np.arange(len(channel)) - np.searchsorted(channel[order], channel[order])
    return earlier


def _clears(core: Core, channel: NDArray[np.int64], random: np.random.Generator) -> Flags:
    """They fall in the second quarter of the run: there is something to forget, and time to learn again."""
    clear = np.zeros(len(channel), bool)
    if core.channels > 1 and len(channel) >= 4:
        count = max(round(_SHARE_CLEARED * core.channels), 1)
        clear[random.integers(len(channel) // 4, len(channel) // 2, count)] = True
    return clear
