"""The measurements on calls and recordings. Every core is bit-exact, and is built with no recordings."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from scipy import signal

import golden
from benchmarks.calls import speex
from benchmarks.calls.material import SAMPLE, read
from golden.metrics import decibels
from golden.voice import Call, Passage, Samples, at_level

SPEEX = "SpeexDSP"

WINDOWS = tuple(
    Passage(*seconds)
    for seconds in ((1, 2), (5, 8), (14, 20), (20, 21), (25, 26), (28, 30), (30, 36), (36, 37))
)

_LOUDNESS_SECONDS = 0.1
_AEC_LAG = 502


def cancel(canceller: str, x: Samples, d: Samples, taps: int, sample_rate: float) -> Samples:
    """Return ``e`` from Speex, or from the algorithm of this name with a variable step."""
    if canceller == SPEEX:
        return speex.cancel(x, d, taps, sample_rate)
    spec = golden.tune(algorithm=canceller, taps=taps, variable_step=True, sample_rate=sample_rate)
    return golden.run(spec, x, d).e


def loudest_db(d: Samples, e: Samples, sample_rate: float) -> float:
    """Return the most by which ``e`` is louder than ``d`` over any 100 ms."""
    length = round(_LOUDNESS_SECONDS * sample_rate)
    e_energy, d_energy = (np.cumsum(SAMPLE.encode(samples) ** 2) for samples in (e, d))
    ratios = (e_energy[length:] - e_energy[:-length]) / np.maximum(d_energy[length:] - d_energy[:-length], 1)
    return decibels(ratios.max())


def on_call(canceller: str, call: Call, taps: int) -> tuple[list[float], float]:
    """Return the echo's true attenuation in each of ``WINDOWS``, and ``loudest_db``."""
    e = cancel(canceller, call.x, call.d, taps, call.sample_rate)
    known = speex.as_heard(call) if canceller == SPEEX else call
    return [known.attenuation_db(e, window) for window in WINDOWS], loudest_db(call.d, e, call.sample_rate)


def drifting_erle_db(canceller: str, data: Path) -> float:
    x, d = (read(data, f"echo/aec_farend_{name}.wav") for name in "xd")
    length = min(len(x), len(d))
    x, d = np.pad(x, (_AEC_LAG, 0))[:length], d[:length]
    return golden.erle_db(d, cancel(canceller, x, d, 1024, 16000))


def double_talk_db(canceller: str, data: Path) -> float:
    x, d, near = read(data, "echo/double_talk_known.flac").T
    return _voice_over_rest_db(canceller, x, d, near, 2048, 16000)


def hum_db(canceller: str, data: Path, harmonics: tuple[float, ...]) -> float:
    """Read speech at rms 0.05, under 50 Hz and its odd harmonics. These are their amplitudes in ``x``."""
    parts = [read(data, f"speech/arctic_aew_a000{number}.wav") for number in (1, 2, 3)]
    speech = at_level(signal.resample_poly(np.concatenate(parts), 1, 2), 0.05)
    phase = 2 * np.pi * 50 * np.arange(len(speech)) / 8000

    def mains(lag: float) -> Samples:
        return np.sum(
            [size * np.sin((2 * k + 1) * (phase - lag)) for k, size in enumerate(harmonics)], axis=0
        )

    return _voice_over_rest_db(canceller, mains(0), speech + 0.6 * mains(0.5), speech, 32, 8000)


def _voice_over_rest_db(
    canceller: str, x: Samples, d: Samples, wanted: Samples, taps: int, sample_rate: float
) -> float:
    """Return the wanted voice's power over that of all else in ``e``, over the second half."""
    e = cancel(canceller, x, d, taps, sample_rate)
    if canceller == SPEEX:
        wanted = speex.passed_through(wanted, sample_rate)
    return golden.erle_db(wanted, e - wanted)


RECORDINGS: dict[str, Callable[[str, Path], float]] = {
    "drifting clocks: ERLE": drifting_erle_db,
    "double talk: voice over the rest": double_talk_db,
    "hum: voice over the rest": partial(hum_db, harmonics=(0.3,)),
    "hum with harmonics: the same": partial(hum_db, harmonics=(0.2, 0.05, 0.03)),
}
