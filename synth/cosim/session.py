"""A core in a simulator, fed block after block beside its bit-exact model."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

import golden
from golden.spec import RequestError
from rtl import Core
from rtl.shell.ports import pack_input, pack_output, unpack_output
from synth.cosim import bench
from synth.cosim.cxxrtl import CxxrtlSimulator, compiler
from synth.cosim.pysim import AmaranthSimulator
from synth.errors import CheckError
from synth.support.progress import warn

Codes = NDArray[np.int64]

SIMULATORS: dict[str, Callable[[Core], bench.Simulator]] = {
    "cxxrtl": CxxrtlSimulator,
    "amaranth": AmaranthSimulator,
}

_CLOCKS_A_BLOCK = 1 << 22
"""Python regains control this often, to show progress and to notice Ctrl-C."""

_LANE_CLOCKS_WITHOUT_COMPILER = 60_000


class Session:
    """Run ``core`` from power-up. Unless ``compare`` is false, any difference raises a CheckError.

    ``stall`` is the share of inputs that arrive after a gap, and of outputs that are left waiting.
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
        self.simulator = simulator or ("cxxrtl" if compiler() else "amaranth")
        self.block = min(max(_CLOCKS_A_BLOCK // core.cycles_per_sample, 64), 1 << 16)
        self.samples = 0
        self.saturated = False
        self.cycles_per_sample: int | None = None
        self.latency_cycles: int | None = None
        self.model = golden.Filter(core.spec, engine="fixed")
        self._compare = compare
        self._fell_back = simulator is None and self.simulator == "amaranth"
        self._stall = stall
        self._random = np.random.default_rng(seed)
        self._since_reset = 0
        self._round_trip = core.cycles_per_sample + core.latency_cycles
        self._backend = SIMULATORS[self.simulator](core)

    def affordable(self, samples: int) -> int:
        """Return how many of ``samples`` to run: all, unless there is no compiler, and then say so."""
        if not self._fell_back:
            return samples
        limit = max(_LANE_CLOCKS_WITHOUT_COMPILER // (self.core.cycles_per_sample * self.core.lanes), 16)
        count = min(samples, limit)
        warn(
            f"no C++ compiler was found, so Amaranth's simulator runs the first {count} of {samples} "
            "samples; install g++ or clang++ for a full and fast run"
        )
        return count

    def process(self, x: Codes, d: Codes, freeze: NDArray[np.bool_] | None = None) -> tuple[Codes, Codes]:
        """Return the core's ``e`` and ``y`` for these input codes."""
        if not len(x):
            return x, d
        frozen = np.zeros(len(x), bool) if freeze is None else freeze
        outputs = self._stream(x, d, frozen)
        self.samples += len(x)
        return outputs

    def reset(self) -> None:
        """Pulse ``rst`` for one clock, at a random moment when the core is busy with other samples."""
        in_flight = -(-self.core.latency_cycles // self.core.cycles_per_sample)
        loudest = 1 << self.core.spec.data_width - 1
        x, d = self._random.integers(-loudest, loudest, (2, self._random.integers(1, in_flight + 2)))
        commands = np.append(pack_input(self.core.spec, x, d) | bench.SAMPLE, bench.RESET)
        gaps = np.append(np.zeros_like(x), self._random.integers(self.core.cycles_per_sample + 1))
        self._exchange(commands, gaps, gaps[:0])
        self._since_reset = 0
        self.model.reset()

    def finish(self) -> Codes:
        """Let pending updates land, and return the weights' codes from the simulator's memories."""
        silence = np.zeros(max(self.core.flush_samples, 1), np.int64)
        self._stream(silence, silence, np.ones(len(silence), bool))
        self._exchange(silence[:1], np.array([2 * self._round_trip]), silence[:0])
        weights = np.array(self.core.weight_store.decode(self._backend.weight_rows()), np.int64)
        if self._compare:
            wrong = np.flatnonzero(weights != self.model.weight_codes)
            if wrong.size:
                tap = wrong[0]
                raise CheckError(
                    f"mismatch in the final weights, after sample {self.samples - 1}: w[{tap}] is "
                    f"{weights[tap]} in the RTL and {self.model.weight_codes[tap]} in the model"
                )
        return weights

    def _stream(self, x: Codes, d: Codes, freeze: NDArray[np.bool_]) -> tuple[Codes, Codes]:
        count = len(x)
        commands = pack_input(self.core.spec, x, d) | bench.SAMPLE | freeze * bench.FREEZE
        exchange = self._exchange(commands, self._pauses(count), self._pauses(count))
        words = exchange.results & bench.DATA
        if self._compare:
            self._compare_outputs(words, *self.model.process_codes(x, d, freeze))
            self._compare_flag(exchange, self.model.first_saturation)
        self._measure(exchange)
        self.saturated = bool(exchange.results[-1] & bench.SATURATED)
        self._since_reset += count
        return unpack_output(self.core.spec, words)

    def _exchange(self, commands: Codes, gaps: Codes, holds: Codes) -> bench.Exchange:
        exchange = bench.Exchange(commands.astype(np.int64) | bench.PRESENT, gaps, holds)
        fault, arrived = self._backend.run(exchange)
        if fault:
            raise CheckError(f"at sample {self.samples + arrived}, {bench.FAULTS[fault]}")
        return exchange

    def _pauses(self, count: int) -> Codes:
        """Draw pauses of a clock or two, of about a sample, and long enough to back up the whole core."""
        pauses, paused = np.zeros(count, np.int64), np.flatnonzero(self._random.random(count) < self._stall)
        kinds = 2, self._round_trip, 4 * self._round_trip
        pauses[paused] = self._random.integers(
            1, self._random.choice(kinds, len(paused), p=[0.5, 0.4, 0.1]) + 1
        )
        return pauses

    def _measure(self, exchange: bench.Exchange) -> None:
        quickest = int(np.min(exchange.given_at - exchange.taken_at))
        self.latency_cycles = min(quickest, self.latency_cycles or quickest)
        if not self._stall and len(exchange.taken_at) > 2:
            # The first interval may still hold the tail of the block before.
            slowest = int(np.max(np.diff(exchange.taken_at[1:])))
            self.cycles_per_sample = max(slowest, self.cycles_per_sample or slowest)

    def _compare_outputs(self, words: Codes, e: Codes, y: Codes) -> None:
        expected = pack_output(self.core.spec, e, y)
        rtl_e, rtl_y = unpack_output(self.core.spec, words)
        for at in np.flatnonzero(words != expected)[:1]:
            signals = ("y", rtl_y, y), ("e", rtl_e, e), ("m_axis_tdata", words, expected)
            name, in_rtl, in_model = next(row for row in signals if row[1][at] != row[2][at])
            raise self._mismatch(at, name, in_rtl[at], in_model[at])

    def _compare_flag(self, exchange: bench.Exchange, first_saturation: int | None) -> None:
        """``saturated`` may rise once the first sample to saturate is in, and must by the time it is out."""
        flag = exchange.results & bench.SATURATED != 0
        may = must = np.zeros(len(flag), bool)
        if first_saturation is not None:
            first = max(first_saturation - self._since_reset, 0)
            may, must = exchange.given_at >= exchange.taken_at[first], np.arange(len(flag)) >= first
        for at in np.flatnonzero(np.where(flag, ~may, must))[:1]:
            raise self._mismatch(at, "saturated", int(flag[at]), int(not flag[at]))

    def _mismatch(
        self, offset: int | np.integer, signal: str, in_rtl: object, in_model: object
    ) -> CheckError:
        return CheckError(
            f"mismatch at sample {self.samples + offset}: {signal} is {in_rtl} in the RTL "
            f"and {in_model} in the model"
        )
