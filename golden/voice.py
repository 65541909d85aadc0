"""A synthetic talker, and a two-way telephone call whose parts are known.

A small ``e`` proves nothing in a call: a filter that eats the near voice has one too. So a ``Call`` keeps
the echo, the near voice and the noise apart, and scores a canceller by what it leaves of the echo.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import signal

Samples = NDArray[np.float64]


class Passage(NamedTuple):
    """A stretch of a call, in seconds."""

    start: float
    end: float

    def samples(self, sample_rate: float) -> slice:
        return slice(round(self.start * sample_rate), round(self.end * sample_rate))


CALL_SECONDS = 40
NEAR_ALONE = Passage(8, 11)
PATH_CHANGE_SECONDS = 24
DOUBLE_TALK = {Passage(14, 20): 0.0, Passage(30, 36): 6.0}
"""When both ends talk, and by how many decibels the near voice is then louder than the echo."""

NOISE_RMS = 10 ** (-65 / 20)

_FORMANT_HERTZ = ((300, 800), (900, 2200), (2300, 3100))
_FORMANT_BANDWIDTH_HERTZ = (90, 130, 200)
_TILT_HERTZ = 600
_LOWEST_HERTZ = 120
_BREATH = 0.1
_RAMP_SECONDS = 0.025


def talker(rng: np.random.Generator, samples: int, sample_rate: float = 8000, rms: float = 0.05) -> Samples:
    """Return what is hard about speech: pitched and coloured syllables of changing level, with pauses."""
    pitch = rng.uniform(95, 230)
    pieces: list[Samples] = []
    while sum(map(len, pieces)) < samples:
        for _ in range(rng.integers(2, 8)):
            if rng.random() < 0.4:
                pieces.append(_fricative(rng, sample_rate))
            pieces.append(_vowel(rng, sample_rate, pitch))
        pieces.append(np.zeros(round(rng.uniform(0.05, 0.3) * sample_rate)))
    return at_level(np.concatenate(pieces)[:samples], rms)


def _vowel(rng: np.random.Generator, sample_rate: float, pitch: float) -> Samples:
    """Glottal pulses of gliding pitch, with some breath, through the resonances of a mouth."""
    samples = round(rng.uniform(0.1, 0.28) * sample_rate)
    first_pitch, last_pitch = pitch * rng.uniform(0.8, 1.25, 2)
    cycles = np.cumsum(np.linspace(first_pitch, last_pitch, samples)) / sample_rate
    pulses = np.diff(np.floor(cycles), prepend=0.0)
    source = at_level(pulses, 1.0) + rng.normal(0, _BREATH, samples)
    sound = signal.lfilter([1], [1, -np.exp(-2 * np.pi * _TILT_HERTZ / sample_rate)], source)
    sound = signal.lfilter([1, -1], [1, -np.exp(-2 * np.pi * _LOWEST_HERTZ / sample_rate)], sound)
    for hertz, bandwidth in zip(_FORMANT_HERTZ, _FORMANT_BANDWIDTH_HERTZ, strict=True):
        sound = _resonate(sound, rng.uniform(*hertz) / sample_rate, bandwidth / sample_rate)
    return _enveloped(sound, sample_rate, level_db=rng.uniform(-10, 0))


def _fricative(rng: np.random.Generator, sample_rate: float) -> Samples:
    hiss = rng.standard_normal(round(rng.uniform(0.05, 0.12) * sample_rate))
    sound = _resonate(hiss, rng.uniform(0.25, 0.45), 0.15)
    return _enveloped(sound, sample_rate, level_db=rng.uniform(-24, -14))


def _resonate(sound: Samples, frequency: float, bandwidth: float) -> Samples:
    """Filter by a pair of poles. Both arguments are in cycles a sample."""
    radius = np.exp(-np.pi * bandwidth)
    return signal.lfilter([1], [1, -2 * radius * np.cos(2 * np.pi * frequency), radius**2], sound)


def _enveloped(sound: Samples, sample_rate: float, level_db: float) -> Samples:
    ramps = 2 * _RAMP_SECONDS * sample_rate / len(sound)
    return at_level(sound, 10 ** (level_db / 20)) * signal.windows.tukey(len(sound), ramps)


def at_level(sound: Samples, rms: float) -> Samples:
    """Scale to this rms. Silence stays silence."""
    return sound * (rms / (_rms(sound) or 1.0))


def _rms(sound: Samples) -> float:
    return float(np.sqrt(np.mean(sound**2)))


def echo_path(rng: np.random.Generator, taps: int, loss_db: float = 6.0) -> Samples:
    """Return a response that dies away within ``taps``, after a delay of up to half of them."""
    delay = rng.integers(taps // 2 + 1)
    ages = np.arange(taps - delay)
    response = rng.standard_normal(len(ages)) * np.exp(-ages / max(taps / 16, 1))
    return np.concatenate([np.zeros(delay), response * 10 ** (-loss_db / 20) / np.linalg.norm(response)])


@dataclass(frozen=True)
class Call:
    """The far voice ``x``, and the three parts of ``d``. The echo takes each of ``paths`` in turn."""

    sample_rate: float
    x: Samples
    echo: Samples
    near: Samples
    noise: Samples
    paths: tuple[Samples, Samples]

    @property
    def d(self) -> Samples:
        return self.echo + self.near + self.noise

    def attenuation_db(self, e: Samples, passage: Passage) -> float:
        """Return the echo's power over that of all in ``e`` that is neither the near voice nor the noise."""
        during = passage.samples(self.sample_rate)
        left = e[during] - self.near[during] - self.noise[during]
        with np.errstate(divide="ignore"):
            return float(20 * np.log10(np.divide(_rms(self.echo[during]), _rms(left))))


def two_way_call(
    rng: np.random.Generator,
    far: Samples,
    near: Samples,
    paths: tuple[Samples, Samples],
    sample_rate: float,
    noise_rms: float = NOISE_RMS,
) -> Call:
    """Stage the test call from two voices, each repeated for as long as it takes.

    The far end talks at the level given, except during ``NEAR_ALONE``. The near end talks then and in
    ``DOUBLE_TALK``, at levels that follow the echo's. The path changes at ``PATH_CHANGE_SECONDS``.
    """
    samples = round(CALL_SECONDS * sample_rate)
    x, near_voice = np.resize(far, samples), np.resize(near, samples)
    alone = NEAR_ALONE.samples(sample_rate)
    x[alone] = 0
    before, after = (signal.oaconvolve(x, path)[:samples] for path in paths)
    echo = np.where(np.arange(samples) < PATH_CHANGE_SECONDS * sample_rate, before, after)

    spoken = np.zeros(samples)
    spoken[alone] = at_level(near_voice[alone], _rms(echo))
    for passage, over_echo_db in DOUBLE_TALK.items():
        during = passage.samples(sample_rate)
        spoken[during] = at_level(near_voice[during], _rms(echo[during]) * 10 ** (over_echo_db / 20))
    return Call(sample_rate, x, echo, spoken, rng.normal(0, noise_rms, samples), paths)


def synthetic_call(
    taps: int, seed: int | Sequence[int] = 0, sample_rate: float = 8000, far_rms: float = 0.05
) -> Call:
    """Return the test call between two synthetic talkers. The same arguments give the same call."""
    far_rng, near_rng, path_rng, noise_rng = np.random.default_rng(seed).spawn(4)
    samples = round(CALL_SECONDS * sample_rate)
    far, near = talker(far_rng, samples, sample_rate, far_rms), talker(near_rng, samples, sample_rate)
    paths = echo_path(path_rng, taps), echo_path(path_rng, taps)
    return two_way_call(noise_rng, far, near, paths, sample_rate)
