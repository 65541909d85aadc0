"""Tests in the manner of ITU-T G.168, which are no claim of compliance.

The limits are those that the test suite of OSLEC reads from the Recommendation. Each test adapts, freezes,
and then measures the echo that is left of the far signal alone.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy import signal

import golden
from benchmarks.calls.material import read
from golden.metrics import decibels
from golden.voice import Samples

RATE = 8000
TAPS = 256
LOSSES_DB = (6, 20)
FAR_LEVELS_DBM0 = (-30, -20, -10, -3)

_TONE_HERTZ = ((697,), (941,), (1336,), (1633,), (697, 1209), (770, 1336), (852, 1477), (941, 1633))
_METER_SAMPLES = 280
_FULL_SCALE_DBM0 = 6.16


def level_dbm0(samples: Samples) -> float:
    """Return the peak of the power's average over 35 ms."""
    power = np.convolve(samples**2, np.full(_METER_SAMPLES, 1 / _METER_SAMPLES), "valid")
    return decibels(power.max()) + _FULL_SCALE_DBM0


def _repeated(period: Samples, seconds: float, dbm0: float) -> Samples:
    return np.resize(period, round(seconds * RATE)) * 10 ** ((dbm0 - level_dbm0(period)) / 20)


class _Line:
    """A canceller on one echo path, from reset."""

    def __init__(self, algorithm: str, path: Samples) -> None:
        spec = golden.tune(algorithm=algorithm, taps=TAPS, variable_step=True, sample_rate=RATE)
        self._filter, self._path, self._memory = golden.Filter(spec), path, np.zeros(len(path) - 1)

    def play(self, far: Samples, near: Samples | float = 0.0, freeze: bool = False) -> Samples:
        far = np.clip(far, -1, 1)
        echo, self._memory = signal.lfilter(self._path, 1, far, zi=self._memory)
        return self._filter.process(far, np.clip(echo + near, -1, 1), freeze).e


def margins_db(algorithm: str, path: Samples, far_dbm0: float, data: Path) -> Iterator[tuple[str, float]]:
    """Yield the name of each test, and by how much the echo that is left is under its limit."""
    far_period, near_period = (read(data, f"g168/css_{name}_talk.wav") for name in ("single", "double"))
    converged_dbm0 = 25 * far_dbm0 / 30 - 30

    def far(seconds: float) -> Samples:
        return _repeated(far_period, seconds, far_dbm0)

    def left_dbm0(*passages: tuple[Samples, Samples | float]) -> float:
        line = _Line(algorithm, path)
        for passage in passages:
            line.play(*passage)
        return level_dbm0(line.play(far(1), freeze=True))

    def near(under_far_db: float) -> Samples:
        return _repeated(near_period, 5, far_dbm0 - under_far_db)

    angle = 2 * np.pi * np.arange(RATE) / RATE
    tones = [_repeated(np.sin(np.outer(hertz, angle)).sum(axis=0), 5, far_dbm0) for hertz in _TONE_HERTZ]
    yield "2B, 1 s", far_dbm0 - 20 - left_dbm0((far(1), 0))
    yield "2B, 10 s", converged_dbm0 - left_dbm0((far(10), 0))
    yield "3A", far_dbm0 - 15 - left_dbm0((far(5), near(15)))
    yield "3B, 0 dB", converged_dbm0 + 10 - left_dbm0((far(5), 0), (far(5), near(0)))
    yield "3B, -6 dB", converged_dbm0 + 3 - left_dbm0((far(5), 0), (far(5), near(6)))
    yield "6", converged_dbm0 + 10 - left_dbm0((far(5), 0), *((tone, 0) for tone in tones))
