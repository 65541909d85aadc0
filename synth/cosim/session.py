"""A core in a simulator, fed block after block beside its bit-exact models."""

import functools
import math
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from golden.spec import RequestError
from rtl import Core
from rtl.shell.layout import Beats, Codes
from synth.cosim.buses import Buses
from synth.cosim.compiler import find_compiler
from synth.cosim.cxxrtl import CxxrtlSimulator
from synth.cosim.pysim import AmaranthSimulator
from synth.cosim.reference import Response, in_model_order
from synth.cosim.scoreboard import Scoreboard
from synth.cosim.stimulus import Stimulus, code_shape, flushing_stimulus, random_stimulus
from synth.cosim.transactor import VIOLATIONS, Command, Commands, Integers, Observation, Simulator
from synth.errors import CheckError
from synth.support.progress import warn

SIMULATORS: dict[str, Callable[[Core], Simulator]] = {
    "cxxrtl": CxxrtlSimulator,
    "cxxrtl-stock": functools.partial(CxxrtlSimulator, stock=True),
    "amaranth": AmaranthSimulator,
}

_CLOCKS_A_BLOCK = 1 << 22
"""Python regains control this often, to show progress and to notice Ctrl-C."""

_LANE_CLOCKS_WITHOUT_COMPILER = 60_000


class Session:
    """Run ``core`` from power-up. Unless ``compare`` is false, any difference raises a CheckError.

    ``stall`` is the share of inputs that arrive after a gap, and of outputs that are left waiting.
    ``block`` is a good number of samples for each call of ``process``, and ``model`` is that of channel 0.
    """

    def __init__(
        self,
        core: Core,
        *,
        stall: float = 0.0,
        seed: int = 0,
        simulator: str | None = None,
        compare: bool = True,
    ) -> None:
        if not 0 <= stall <= 1:
            raise RequestError(f"stall is a share of the samples, from 0 to 1, not {stall}")
        if simulator not in (None, *SIMULATORS):
            raise RequestError(f"unknown simulator {simulator!r}; choose from {', '.join(SIMULATORS)}")
        self.core = core
        self.simulator = simulator or ("cxxrtl" if find_compiler() else "amaranth")
        self.block = min(max(_CLOCKS_A_BLOCK // core.cycles_per_sample, 64), 1 << 16) * core.spec.block
        self.samples = self.compared_outputs = self.compared_weights = 0
        self.saturated = False
        self.decisions = np.zeros(0, np.int64)
        self.cycles_per_sample: int | None = None
        self.latency_cycles: int | None = None
        self._buses, self._scoreboard = Buses(core), Scoreboard(core)
        self.model = self._scoreboard.reference.models[0]
        self._compare = compare
        self._fell_back = simulator is None and self.simulator == "amaranth"
        self._stall = stall
        self._random = np.random.default_rng(seed)
        self._ended_in_part_beat = False
        self._round_trip = core.cycles_per_sample + core.latency_cycles
        self._backend = SIMULATORS[self.simulator](core)

    def affordable(self, samples: int) -> int:
        """Return how many of ``samples`` to run: all, unless there is no compiler, and then say so."""
        if not self._fell_back:
            return samples
        core = self.core
        lane_clocks_a_sample = core.cycles_per_sample * core.lanes * core.spec.block
        count = min(samples, max(_LANE_CLOCKS_WITHOUT_COMPILER // lane_clocks_a_sample, 16))
        warn(
            f"no C++ compiler was found, so Amaranth's simulator runs the first {count} of {samples} "
            "samples; install g++ or clang++ for a full and fast run"
        )
        return count

    def process(
        self,
        x: ArrayLike,
        d: ArrayLike,
        freeze: ArrayLike | None = None,
        *,
        channel: ArrayLike | None = None,
        clear: ArrayLike | None = None,
        last: ArrayLike | None = None,
        train: ArrayLike | None = None,
        blind: ArrayLike | None = None,
    ) -> tuple[Codes, Codes]:
        """Return the core's ``e`` and ``y`` for these input codes. ``decisions`` then holds ``m_axis_tuser``.

        With ``block`` in the Spec, only the last call before a reset or ``finish`` may end within a beat.
        """
        stimulus = Stimulus.of(
            self.core, x, d, freeze=freeze, channel=channel, clear=clear, last=last, train=train, blind=blind
        )
        response = self.play(stimulus)
        self.decisions = response.decisions
        return response.e, response.y

    def play(self, stimulus: Stimulus) -> Response:
        """As ``process``, for a stimulus in codes."""
        count, spec = len(stimulus), self.core.spec
        if stimulus.d.shape != code_shape(spec, count):
            raise RequestError(f"d must have the shape {code_shape(spec, count)}, not {stimulus.d.shape}")
        if not count:
            return Response(stimulus.d, stimulus.d, np.zeros(0, np.int64))
        if self._ended_in_part_beat:
            raise RequestError(f"only the last call may end within a beat of {spec.block} samples")
        response = self._stream(stimulus.in_whole_beats(spec.block))
        self._ended_in_part_beat = count % spec.block != 0
        self.samples += count
        self.compared_outputs += count if self._compare else 0
        return Response(response.e[:count], response.y[:count], response.decisions[:count])

    def reset(self) -> None:
        """Pulse ``rst`` for one clock, at a random moment when the core is busy with other samples."""
        core = self.core
        most_in_flight = math.ceil(core.latency_cycles / core.cycles_per_sample)
        beats = int(self._random.integers(1, most_in_flight + 2))
        words = self._buses.input_words(random_stimulus(core, beats * core.spec.block, self._random))
        self._run(Command.SEND, words, gaps=np.zeros(beats, np.int64))
        self._run(Command.RESET, words[:1], gaps=self._random.integers(core.cycles_per_sample + 1, size=1))
        self._scoreboard.reference.reset()
        self._ended_in_part_beat = False

    def finish(self) -> Codes:
        """Let pending updates land, and return the weights' codes from the simulator's memories.

        They have the shape of the model's. With several channels, there is a first axis for the channel.
        """
        core, silence = self.core, flushing_stimulus(self.core)
        self._stream(silence)
        any_word = self._buses.input_words(silence)[:1]
        self._run(Command.WAIT, any_word, gaps=np.array([2 * self._round_trip]))
        rows = self._backend.weight_rows()
        stored = (core.weight_store.decode(rows, channel) for channel in range(core.channels))
        weights = [in_model_order(core.spec, codes) for codes in stored]
        if self._compare:
            for channel, codes in enumerate(weights):
                self._scoreboard.check_weights(channel, codes, self.samples)
            self.compared_weights += core.channels * core.spec.weight_count
        return np.array(weights) if core.channels > 1 else weights[0]

    def _stream(self, stimulus: Stimulus) -> Response:
        words = self._buses.input_words(stimulus)
        seen = self._run(Command.SEND, words, gaps=self._pauses(len(words)), holds=self._pauses(len(words)))
        if self._compare:
            self._scoreboard.check_outputs(stimulus, seen, self.samples)
        self._measure(seen)
        self.saturated = bool(seen.saturated[-1])
        return self._buses.response(seen.words)

    def _run(self, kind: Command, words: Beats, gaps: Integers, holds: Integers | None = None) -> Observation:
        """Without ``holds``, no output is awaited."""
        kinds = np.full(len(words), kind, np.int64)
        seen = self._backend.run(Commands(kinds, words, gaps, gaps[:0] if holds is None else holds))
        if seen.violation:
            sample = self.samples + seen.arrived * self.core.spec.block
            raise CheckError(f"at sample {sample}, {VIOLATIONS[seen.violation]}")
        return seen

    def _pauses(self, count: int) -> Integers:
        """Draw pauses of a clock or two, of about a sample, and long enough to back up the whole core."""
        pauses, paused = np.zeros(count, np.int64), np.flatnonzero(self._random.random(count) < self._stall)
        kinds = 2, self._round_trip, 4 * self._round_trip
        longest = self._random.choice(kinds, len(paused), p=[0.5, 0.4, 0.1])
        pauses[paused] = self._random.integers(1, longest + 1)
        return pauses

    def _measure(self, seen: Observation) -> None:
        quickest = int(np.min(seen.given_at - seen.taken_at))
        self.latency_cycles = min(quickest, self.latency_cycles or quickest)
        if not self._stall and len(seen.taken_at) > 2:
            # The first interval may still hold the tail of the block before.
            slowest = int(np.max(np.diff(seen.taken_at[1:])))
            self.cycles_per_sample = max(slowest, self.cycles_per_sample or slowest)
