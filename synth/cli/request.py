# amaranth: UnusedElaboratable=no
"""What the user asked for, and what follows from it: the signals, the Spec and the core."""

import bisect
import functools
import math
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

import golden
from golden.scenarios import DEFAULT_SCENARIO, SCENARIOS, WHITE, Scenario
from golden.spec import RequestError, Spec, flag
from synth.cli import parser, specfile
from synth.errors import CheckError
from synth.flow.targets import Target, target_named
from synth.recordings import signals
from synth.recordings.signals import Recording
from synth.request.options import AUTO, DEFAULT_NAME, DEFAULT_TARGET, FILTER_NAMES
from synth.support.progress import step

if TYPE_CHECKING:
    from rtl import Core

_FOLDERS = {"simulate": "simulation", "design": "design", "report": "reports"}
_PIPELINE = ("delay", "lookahead")

_BEST_CLOCK_MHZ = {"ice40-up5k": 70.0, "ice40-hx8k": 130.0}
_BEST_ECP5_CLOCK_MHZ = 230.0
UNTIMED_CLOCK_MHZ = 100.0
"""The clock assumed where the target cannot be timed."""


class Request:
    """The options of one command. ``given`` holds those that were set, by field name.

    Everything else is worked out when first read, so a command pays only for what it uses.
    """

    def __init__(
        self,
        given: dict[str, Any],
        command: str = "build",
        *,
        source: Path | None = None,
        chosen: Collection[str] = (),
        typed: Collection[str] | None = None,
    ) -> None:
        self.given = {name: value for name, value in given.items() if value is not None}
        self.command = command
        self.source = source
        # One SPEC.toml serves every command, so only a typed option is refused for having no effect.
        self.typed = set(self.given if typed is None else typed)
        self._stored_choices = set(chosen)
        self._check_signal_options()

    @classmethod
    def parse(cls, arguments: Sequence[str]) -> "Request":
        """Return the request of a command line, such as ``["build", "spec.toml", "--lanes", "4"]``."""
        line = parser.parse(arguments)
        return cls.merge(line.command, line.spec_path and str(line.spec_path), dict(line.typed))

    @classmethod
    def merge(cls, command: str, spec_path: str | None, typed: dict[str, Any]) -> "Request":
        if "x" in typed:
            typed["x"] = typed["x"][0]
        if spec_path is None:
            return cls(typed, command)
        stored, chosen = specfile.load(Path(spec_path), command)
        if "x" in stored:
            stored["x"] = stored["x"][0]
        given, chosen = specfile.override(stored, chosen, typed)
        for role in "xd":
            if role in given and role not in typed and not signals.split_source(given[role])[0].exists():
                raise RequestError(
                    f"{spec_path} names the recording {given[role]}, which does not exist; give --x and --d, "
                    f"or --scenario {DEFAULT_SCENARIO} to run the same filter without recordings"
                )
        files = [given[role] for role in "xd" if role in given]
        if "x" in typed and "scale" not in typed and all(map(signals.is_audio, files)):
            given.pop("scale", None)
        return cls(given, command, source=Path(spec_path), chosen=chosen, typed=typed)

    @property
    def name(self) -> str:
        return self.given.get("name", DEFAULT_NAME)

    @property
    def control(self) -> bool:
        return self.given.get("control") == "axi-lite"

    @property
    def out(self) -> Path:
        return Path(self.given.get("out") or _FOLDERS.get(self.command, Path("build", self.name)))

    @property
    def inputs(self) -> list[Path]:
        """The files that this request reads, which must never be overwritten."""
        files = [signals.split_source(self.given[role])[0] for role in "xd" if role in self.given]
        return files + ([self.source] if self.source else [])

    @functools.cached_property
    def target(self) -> Target:
        if "board" not in self.given:
            return target_named(self.given.get("target", DEFAULT_TARGET))
        from synth.board import BOARDS

        board = self.given["board"]
        if board not in BOARDS:
            raise RequestError(f"unknown board {board!r}; choose from {', '.join(BOARDS)}")
        target = target_named(BOARDS[board].target)
        if self.given.get("target", target.name) != target.name:
            raise RequestError(f"--board {board} carries {target.name}, not --target {self.given['target']}")
        return target

    @property
    def scenario_name(self) -> str | None:
        """The built-in scenario that runs, or None if the user gave files."""
        return None if "x" in self.given else self.given.get("scenario", DEFAULT_SCENARIO)

    @property
    def scenario(self) -> Scenario | None:
        return SCENARIOS[self.scenario_name] if self.scenario_name else None

    @property
    def has_own_input(self) -> bool:
        """Whether the input differs from the white noise that default tuning assumes."""
        return self.scenario is None or self.scenario.process != WHITE

    @functools.cached_property
    def recording(self) -> Recording:
        given = self.given
        if self.scenario is None:
            return signals.read_recording(given["x"], given.get("d"), given.get("scale"))
        run = self.scenario.generate(given.get("taps", Spec.taps), given.get("samples"), given.get("seed", 0))
        # The plant lies behind the bulk delay, where the filter looks for it.
        lead = np.random.default_rng(0).normal(0, self.scenario.input_rms, given.get("x_delay", 0))
        x, d = np.concatenate([run.x, lead]), np.concatenate([np.zeros_like(lead), run.d])
        return Recording(x, d, checkpoints=run.checkpoints + len(lead), plant_path=run.path)

    @property
    def sample_rate(self) -> float | None:
        return self.given.get("sample_rate") or self.recording.sample_rate

    @functools.cached_property
    def spec(self) -> Spec:
        """The filter, with a safe value for each option that was left out and a number for ``auto``."""
        fixed = {name: self.given[name] for name in FILTER_NAMES if name in self.given}
        automatic = [name for name in _PIPELINE if fixed.get(name) == AUTO]
        # Tuned without the signals first, so that a wrong option is refused before a long file is read.
        golden.tune(**fixed | dict.fromkeys(automatic, 1))
        levels: dict[str, Any] = {"input_rms": self.given.get("input_rms")}
        if self.has_own_input:
            levels = {"x": self.recording.x, "d": self.recording.d}
        if not automatic:
            return golden.tune(**levels, **fixed)
        import rtl

        with step(f"Finding the least {flag(automatic[0])} for one sample a clock"):
            return rtl.fill_pipeline(lambda lag: golden.tune(**levels, **fixed | {automatic[0]: lag}))

    @property
    def chosen(self) -> list[str]:
        """The tuning and widths that the user did not set."""
        open_choices = {*self.spec.kind.tuning, "weight_width", "coefficient_width"} - self.given.keys()
        automatic = {name for name in _PIPELINE if self.given.get(name) == AUTO}
        return [name for name in FILTER_NAMES if name in open_choices | automatic | self._stored_choices]

    def core(self, lanes: int | None = None) -> "Core":
        """Return the core with these lanes, or the user's, or the fewest that could keep up."""
        import rtl

        lanes = lanes or self.given.get("lanes")
        if lanes is None and self.sample_rate:
            best = _BEST_CLOCK_MHZ.get(self.target.name, _BEST_ECP5_CLOCK_MHZ)
            return self.core_for_clock(best if self.target.timed else UNTIMED_CLOCK_MHZ)
        return rtl.Core(self.spec, lanes or 1, control=self.control, dsp=self.target.dsp)

    def core_for_clock(self, clock_mhz: float, *, faster_than: float = math.inf) -> "Core":
        """Return the core of fewest lanes that keeps up at this clock, in under ``faster_than`` clocks."""
        from rtl.core import MAX_LANES

        taps, rate = self.spec.taps, self.sample_rate or 1.0
        allowed = min(clock_mhz * 1e6 / rate, faster_than - 1)
        core = functools.cache(self.core)

        def keeps_up(lanes: int) -> bool:
            return core(lanes).cycles_per_sample <= allowed

        # Only a number of lanes that shortens the pass over the taps can be the fewest.
        useful = sorted({min(-(-taps // rows), MAX_LANES) for rows in range(1, taps + 1)})
        # Wide cores are slow to lay out, so search upward in doubling strides before bisecting.
        low = 0
        for high in sorted({min(2**power, len(useful)) for power in range(len(useful).bit_length() + 1)}):
            if keeps_up(useful[high - 1]):
                return core(useful[bisect.bisect_left(useful, True, low, high, key=keeps_up)])
            low = high
        quickest = core(useful[-1]).cycles_per_sample
        advice = "fewer --taps or a faster --target"
        if self.spec.kind.takes("lookahead") and not self.spec.lag:
            advice = f"--delay auto, --lookahead auto, {advice}"
        raise CheckError(
            f"no number of lanes keeps up with {rate:.10g} Hz at {clock_mhz:.0f} MHz: the quickest takes "
            f"{quickest} clocks a sample; use {advice}, or give --lanes to build it regardless"
        )

    def spec_file(self, lanes: int) -> str:
        """Return the SPEC.toml that repeats this build from inside ``out``."""
        repeated = ("x", "d", "scale", "samples", "seed", "sample_rate", "control", "board", "place_seed")
        others = {name: self.given.get(name) for name in repeated}
        if self.recording.scale != 1:
            others["scale"] = self.recording.scale
        others |= {"scenario": self.scenario_name, "lanes": lanes, "target": self.target.name}
        return specfile.dumps(self.spec, chosen=self.chosen, folder=self.out, name=self.name, **others)

    def describe_filter(self) -> str:
        """Return the filter's options on one line, and on another which of them were chosen or rounded."""
        shown_at_zero = {*self.typed, *self.spec.kind.tuning}
        values = {
            name: value for name, value in self.spec.options().items() if value or name in shown_at_zero
        }
        picked = [name for name in self.chosen if self.given.get(name, AUTO) == AUTO]

        def shown(name: str) -> str:
            value, asked = values.get(name, 0), self.given.get(name)
            text = f"{flag(name)} {value:.8g}" if isinstance(value, float) else f"{flag(name)} {value}"
            if isinstance(value, bool):
                return flag(name if value else f"no_{name}")
            is_rounded = isinstance(asked, float) and not math.isclose(asked, value, rel_tol=1e-9)
            return f"{text} (as realised; {asked:.8g} was asked)" if is_rounded else text

        lines = ["Filter: " + " ".join(shown(name) for name in values if name not in picked)]
        return "\n".join(lines + (["Chosen: " + " ".join(map(shown, picked))] if picked else []))

    def _check_signal_options(self) -> None:
        given = self.given
        if ("x" in given) != ("d" in given) and (self.command != "predict" or "d" in given):
            raise RequestError("--x and --d go together: give both files, or neither to run a scenario")
        if "x" in given:
            for name in ("scenario", "samples", "seed", "runs", "input_rms"):
                if name in given:
                    raise RequestError(f"{flag(name)} is for built-in signals, and cannot be given with --x")
        elif "scale" in given:
            raise RequestError("--scale is for the files of --x and --d")
        elif self.scenario_name not in SCENARIOS:
            raise RequestError(f"unknown scenario {self.scenario_name!r}; choose from {', '.join(SCENARIOS)}")
        elif "input_rms" in given and self.has_own_input:
            raise RequestError(f"--input-rms is for white input, not --scenario {self.scenario_name}")
