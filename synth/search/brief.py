"""What ``design`` was asked for, checked, and with times turned into samples."""

import dataclasses
import math
from dataclasses import dataclass

import numpy as np

from golden.catalogue import CATALOGUE, HARDWARE
from golden.spec import RequestError, Spec
from synth.analysis.problems import SAME_SIGNAL
from synth.recordings.signals import Recording
from synth.request.options import FilterOptions, Options
from synth.request.sizing import hardware_of
from synth.request.training import Training, training_of
from synth.sizing.lanes import Hardware
from synth.support.progress import note

_VOICE_RATES = (4e3, 96e3)
"""An audio file at any other sample rate holds some other kind of signal."""
_SHORTEST_CALL_SECONDS = 2.0


@dataclass(frozen=True)
class Brief:
    """``held`` has the filter options that the search may not change.

    ``erle_db`` is None if no goal was given; an equaliser's is minus its EVM. ``tail`` and ``deadline``
    are in samples of ``d``. A line enhancer, whose ``x`` is its ``d``, has no tap before ``least_lag``.
    """

    held: FilterOptions
    hardware: Hardware
    erle_db: float | None = None
    deadline: int | None = None
    is_call: bool = False
    tail: int | None = None
    training: Training | None = None
    least_lag: int | None = None

    @property
    def data_width(self) -> int:
        return self.held.data_width or Spec.data_width

    @property
    def decimation(self) -> int:
        return self.held.decimation or 1

    @property
    def is_equaliser(self) -> bool:
        return self.held.constellation is not None

    def figure(self, erle_db: float) -> str:
        """Return a goal in the user's terms."""
        return f"an EVM of {-erle_db:.4g} dB" if self.is_equaliser else f"{erle_db:.4g} dB"


def read_brief(options: Options, recording: Recording) -> Brief:
    """Return the brief, or refuse options that contradict each other or the recording."""
    goal, hardware = options.goal, hardware_of(options, recording)
    held = _shaped_for(options.filter, recording)
    if held.algorithm not in (None, *HARDWARE):
        raise RequestError(f"{held.algorithm} has no core; choose from {', '.join(HARDWARE)}")
    if options.signals.blind:
        raise RequestError("design judges an equaliser against the symbols in d: give --train, not --blind")
    seconds = goal.convergence_time
    brief = Brief(
        held,
        hardware,
        erle_db=_erle_db(options),
        deadline=_samples("--convergence-time", seconds, hardware) if seconds else None,
        tail=_samples("--tail", goal.tail / 1000, hardware) if goal.tail else None,
        training=training_of(options, len(recording.d)),
        least_lag=_least_lag(held, recording),
    )
    _check_tail(brief)
    return dataclasses.replace(brief, is_call=_is_call(brief, goal.conditions, recording))


def _shaped_for(held: FilterOptions, recording: Recording) -> FilterOptions:
    """Add the options that the shape of the signals implies."""
    if recording.is_complex:
        held = dataclasses.replace(held, complex=True)
    if recording.references > 1:
        held = dataclasses.replace(held, references=recording.references)
    return held


def _erle_db(options: Options) -> float | None:
    erle, evm = options.goal.erle, options.goal.evm
    if evm is None:
        return erle
    if erle is not None:
        raise RequestError("give one goal: --erle, or --evm for an equaliser")
    if options.filter.constellation is None:
        raise RequestError("--evm is an equaliser's goal, so it needs --constellation")
    return -evm


def _samples(option: str, seconds: float, hardware: Hardware) -> int:
    if not hardware.sample_rate:
        raise RequestError(f"{option} is a time, so it needs --sample-rate or audio files")
    return max(1, math.ceil(round(seconds * hardware.sample_rate, 6)))


def _least_lag(held: FilterOptions, recording: Recording) -> int | None:
    if not np.array_equal(recording.x, recording.d):
        return None
    lag = (held.x_delay or 0) - (held.d_delay or 0)
    if lag < 1:
        raise RequestError(
            f"{SAME_SIGNAL}. To pick two channels of one file, write FILE:1 and FILE:2. For a line enhancer, "
            "give --x-delay: 1 if the noise is white, else the lag beyond which it is uncorrelated"
        )
    return lag


def _check_tail(brief: Brief) -> None:
    if brief.tail is None:
        return
    taps, held = brief.tail * brief.decimation, brief.held
    most = held.taps or max(CATALOGUE[name].max_taps for name in HARDWARE if held.algorithm in (None, name))
    if held.x_delay:
        raise RequestError("--tail covers every lag from 0, so it cannot be given with --x-delay")
    if taps > most:
        limit = f"--taps is {most}" if held.taps else f"the longest core has {most}"
        raise RequestError(f"--tail takes {taps} taps at this sample rate, and {limit}")


def _is_call(brief: Brief, conditions: str | None, recording: Recording) -> bool:
    held, rate = brief.held, brief.hardware.sample_rate or 0
    is_echo = not (held.complex or held.constellation or brief.decimation > 1 or brief.least_lag)
    is_voice = _VOICE_RATES[0] <= rate <= _VOICE_RATES[1]
    if conditions == "call" and not is_echo:
        raise RequestError("--conditions call is for the echo of real signals; use --conditions recorded")
    if conditions == "call" and not is_voice:
        raise RequestError("--conditions call needs audio files, or a --sample-rate, of 4 to 96 kHz")
    if conditions or not (recording.is_audio and is_echo and is_voice):
        return conditions == "call"
    if not any(may_vary_step(held, name) for name in HARDWARE):
        obstacle = "The options given rule out --variable-step, which a call needs"
    elif len(recording.d) < _SHORTEST_CALL_SECONDS * rate:
        obstacle = f"A recording of under {_SHORTEST_CALL_SECONDS:g} s is too short to stand for a call"
    else:
        return True
    note(f"{obstacle}: using --conditions recorded")
    return False


def takes_all(held: FilterOptions, algorithm: str) -> bool:
    """Whether this algorithm has every option that the user set."""
    particular = {name for row in CATALOGUE.values() for name in (*row.tuning, *row.extras)}
    used = [name for name, value in held.given().items() if value != getattr(Spec, name)]
    return all(CATALOGUE[algorithm].takes(name) for name in used if name in particular)


def may_vary_step(held: FilterOptions, algorithm: str) -> bool:
    """Whether the user's options leave this algorithm free to set its own step."""
    if held.algorithm not in (None, algorithm):
        return False
    if held.variable_step is not None:
        return held.variable_step
    is_ruled_out = held.step is not None or held.delay or held.initial_tap is not None
    return not is_ruled_out and takes_all(dataclasses.replace(held, variable_step=True), algorithm)
