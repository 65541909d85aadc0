"""The voices, echo paths and calls that the cancellers are tried on."""

import importlib.util
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile
from scipy import signal

from golden import voice
from golden.formats import Format
from golden.voice import Call, Samples

SAMPLE = Format(16, 15)

G168_GAINS = {"d2": 1.39e-5, "d3": 1.44e-5, "d5": 1.77e-5, "d8": 2.33e-5, "d9": 1.33e-5}
"""The factor that gives each echo path of G.168's Annex D a loss of 0 dB."""

_PROMPTS = Path("/usr/share/asterisk/sounds")
_SHORTEST_PROMPT_SECONDS = 4
_LONGEST_LINE_DELAY = 384
_LONGEST_ROOM_DELAY = 160
_ECHO_GAIN = 0.5
_SMALL_ROOM_RT60 = 0.28


class AbsentError(Exception):
    """A measurement needs a file or a library that is not here."""


def read(data: Path, name: str) -> Samples:
    """Return one of the public recordings or tables."""
    if not (path := data / name).exists():
        raise AbsentError(f"{name} is not in {data}")
    return np.loadtxt(path) if path.suffix == ".csv" else soundfile.read(path)[0]


def line_path(data: Path, name: str, loss_db: float = 6) -> Samples:
    return read(data, f"g168/{name}.csv") * G168_GAINS[name] * 10 ** (-loss_db / 20)


def recorded_talker(rng: np.random.Generator, language: str, sample_rate: int) -> Samples:
    """Return a call's length of Asterisk's longer prompts, in a random order."""
    kind = "wav" if sample_rate == 8000 else "g722"
    # The files whose names start with tt- are jokes, and some hold no speech.
    paths = [path for path in sorted(_PROMPTS.glob(f"{language}_*/*.{kind}")) if path.name[:3] != "tt-"]
    if not paths:
        raise AbsentError(f"Debian's asterisk-core-sounds-{language}-{kind} is not installed")
    speech = np.zeros(0)
    while len(speech) < voice.CALL_SECONDS * sample_rate:
        path = paths[rng.integers(len(paths))]
        prompt = soundfile.read(path)[0] if kind == "wav" else _decode_g722(path)
        if len(prompt) >= _SHORTEST_PROMPT_SECONDS * sample_rate:
            speech = np.concatenate([speech, prompt])
    return speech[: voice.CALL_SECONDS * sample_rate]


def _decode_g722(path: Path) -> Samples:
    if not importlib.util.find_spec("G722"):
        raise AbsentError("the Python package G722 is not installed")
    from G722 import G722

    return SAMPLE.decode(G722(16000, 64000).decode(path.read_bytes()))


def _line(rng: np.random.Generator, data: Path) -> Samples:
    return np.pad(line_path(data, rng.choice(list(G168_GAINS))), (rng.integers(_LONGEST_LINE_DELAY + 1), 0))


def _small_room(rng: np.random.Generator, data: Path) -> Samples:
    """A direct sound, and twice its energy in noise that dies away by 60 dB."""
    seconds = np.arange(round(_SMALL_ROOM_RT60 * 16000)) / 16000
    response = rng.standard_normal(len(seconds)) * 1e-3 ** (seconds / _SMALL_ROOM_RT60)
    response[0] = np.linalg.norm(response) / np.sqrt(2)
    return _placed(rng, response)


def _seminar_room(rng: np.random.Generator, data: Path, damping_db_per_second: float = 0) -> Samples:
    response = signal.resample_poly(read(data, "rir/seminar_clap.wav"), 160, 441)
    seconds = np.arange(len(response)) / 16000
    return _placed(rng, response * 10 ** (-damping_db_per_second * seconds / 20))


def _placed(rng: np.random.Generator, response: Samples) -> Samples:
    return np.pad(response * _ECHO_GAIN / np.linalg.norm(response), (rng.integers(_LONGEST_ROOM_DELAY), 0))


class Scene(NamedTuple):
    """With no ``make_path``, the talkers and the paths are synthetic."""

    taps: int
    sample_rate: int
    algorithms: tuple[str, ...]
    make_path: Callable[[np.random.Generator, Path], Samples] | None

    def call(self, seed: int, data: Path) -> Call:
        rng = np.random.default_rng(seed)
        far_rms = np.exp(rng.uniform(np.log(0.015), np.log(0.1)))
        if self.make_path is None:
            return voice.synthetic_call(self.taps, seed, self.sample_rate, far_rms)
        far, near = (recorded_talker(rng, each, self.sample_rate) for each in rng.permutation(["en", "fr"]))
        far = SAMPLE.decode(SAMPLE.encode(voice.at_level(far, far_rms)))
        paths = self.make_path(rng, data), self.make_path(rng, data)
        return voice.two_way_call(rng, far, near, paths, self.sample_rate)


ALGORITHMS = ("apde", "nlms", "nclms")
SCENES = {
    "line": Scene(512, 8000, ALGORITHMS, _line),
    "small-room": Scene(2048, 16000, ("apde",), _small_room),
    "damped-room": Scene(2048, 16000, ("apde",), partial(_seminar_room, damping_db_per_second=100)),
    "seminar-room": Scene(2048, 16000, ("apde",), _seminar_room),
    "synthetic": Scene(512, 8000, ALGORITHMS, None),
}
