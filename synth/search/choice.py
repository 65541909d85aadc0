"""From a request to a proved choice: search, check the winner with the tools, and repeat if it fails."""

import dataclasses
import math
from dataclasses import dataclass
from typing import Any

import golden
from golden.spec import RequestError, Spec
from rtl.cells.dsp import operand_width
from synth import cosim
from synth.analysis.diagnosis import Diagnosis
from synth.analysis.measure import measure
from synth.cli.options import FILTER_NAMES
from synth.cli.request import Request
from synth.errors import CheckError
from synth.export import export_hdl
from synth.flow import Implementation, implement
from synth.search.bench import Bench, Goal
from synth.search.search import Candidate, search
from synth.search.space import Space
from synth.search.tuner import Tuner
from synth.sizing.sizing import Sizer
from synth.support.progress import note, step

_ATTEMPTS = 4
_COSIM_LUT_CLOCKS = 100_000_000_000
"""Simulation time goes with the clocks and the core's size. This many take up to a minute."""
_SHARE_FOR_A_MISS = 0.2
_UNDER_THE_BEST_DB = 1.0
_LUT_DOUBT = 1.5
"""A tool's failure is put down to the estimate if the chip has fewer than this many times its LUTs."""


class _SetbackError(CheckError):
    """The winner does not fit or keep up after all, and another may."""


@dataclass(frozen=True)
class Proof:
    """What the winner did: on the whole recording, in RTL on the stretch studied, and on the chip."""

    erle_db: float
    verification: cosim.Verification
    implementation: Implementation


@dataclass(frozen=True)
class Choice:
    """``candidates`` is best first. ``proof`` is None if the chip holds none of them."""

    goal: Goal
    diagnosis: Diagnosis
    bench: Bench
    candidates: list[Candidate]
    proof: Proof | None

    @property
    def best(self) -> Candidate:
        return self.candidates[0]

    @property
    def meets_goal(self) -> bool:
        return bool(self.proof and self.best.meets_goal and self.proof.erle_db >= self.goal.erle_db)


def choose(request: Request, diagnosis: Diagnosis) -> Choice:
    """Return the cheapest filter that meets the request's goal, or else the best that there is."""
    given, sizer = request.given, Sizer(request)
    erle_db = given["erle"] if "erle" in given else _modest_goal(request, diagnosis, sizer)
    goal = Goal(erle_db, _convergence_samples(request))
    space, bench = arena(request, diagnosis, goal)
    for attempts_left in reversed(range(_ATTEMPTS)):
        with step(f"Searching for the cheapest filter that gives {bench.goal.erle_db:.1f} dB"):
            candidates = search(space, bench, sizer)
        best = candidates[0]
        if best.size.shortage or not best.trial:
            return Choice(goal, diagnosis, bench, candidates, None)

        whole_db = best.trial.outcome.erle_db
        if len(request.recording.x) > len(diagnosis.x):
            with step("Running the whole recording") as advance:
                whole_db = measure(golden.Filter(best.spec), request.recording, progress=advance).erle_db
            if best.meets_goal and whole_db < goal.erle_db and attempts_left:
                note(
                    f"  it gives only {whole_db:.1f} dB there, so the stretch that is searched must do better"
                )
                raised = best.trial.outcome.erle_db + goal.erle_db - whole_db + 0.5
                space, bench = arena(request, diagnosis, dataclasses.replace(goal, erle_db=raised))
                continue

        try:
            implementation = _implemented(request, best, sizer)
        except _SetbackError as setback:
            if not attempts_left:
                raise
            note(f"  {setback}")
            continue
        break
    core = sizer.core(best.spec, best.size.lanes)
    effort = _COSIM_LUT_CLOCKS * (1 if best.meets_goal else _SHARE_FOR_A_MISS)
    count = min(len(diagnosis.x), math.ceil(effort / core.cycles_per_sample / best.size.resources["lut"]))
    with step(f"Co-simulating {count} samples") as advance:
        verification = cosim.verify(core, diagnosis.x[:count], diagnosis.d[:count], progress=advance)
    return Choice(goal, diagnosis, bench, candidates, Proof(whole_db, verification, implementation))


def held_options(request: Request) -> dict[str, Any]:
    return {name: request.given[name] for name in FILTER_NAMES if name in request.given}


def arena(request: Request, diagnosis: Diagnosis, goal: Goal) -> tuple[Space, Bench]:
    """Return the filters that the request leaves open, and the bench that judges them."""
    held, width = held_options(request), operand_width(request.target.dsp)
    fewest_taps = request.given.get("lanes", 1)
    space = Space(diagnosis, held, goal.erle_db, multiplier_width=width, fewest_taps=fewest_taps)
    return space, Bench(diagnosis.x, diagnosis.d, held.get("data_width", Spec.data_width), goal)


def _implemented(request: Request, best: Candidate, sizer: Sizer) -> Implementation:
    """Place and route. If the core does not fit or keep up, tell the sizer so before raising."""
    core, target = sizer.core(best.spec, best.size.lanes), request.target
    verilog = export_hdl(core, request.name).verilog if target.synthesis else ""
    try:
        implementation = implement(verilog, request.name, target)
    except CheckError as failure:
        room = target.capacity.get("lut", math.inf) / best.size.resources["lut"]
        if room > _LUT_DOUBT:
            raise
        sizer.correct(lut_factor=1.1 * room)
        raise _SetbackError(failure) from None
    needed_mhz = (request.sample_rate or 0) * core.cycles_per_sample / 1e6
    if implementation.fmax_mhz and implementation.fmax_mhz < needed_mhz:
        sizer.correct(fmax_mhz=implementation.fmax_mhz)
        raise _SetbackError(
            f"{best.label} closes at {implementation.fmax_mhz:.1f} MHz, and needs {needed_mhz:.1f} to keep up"
        )
    return implementation


def _convergence_samples(request: Request) -> int | None:
    if "convergence_time" not in request.given:
        return None
    if not request.sample_rate:
        raise RequestError("--convergence-time is in seconds, so it needs --sample-rate or WAV files")
    return max(1, round(request.given["convergence_time"] * request.sample_rate))


def _modest_goal(request: Request, diagnosis: Diagnosis, sizer: Sizer) -> float:
    """Return a goal a little under what the most robust algorithm on offer reaches when well tuned."""
    space, bench = arena(request, diagnosis, Goal(diagnosis.ceiling_db))
    variant = min(space.variants(), key=lambda variant: variant["algorithm"] != Spec.algorithm)
    with step(f"No --erle was given: finding what {variant['algorithm']} can reach"):
        tuner = Tuner(space, bench, sizer)
        best_db = tuner.excel(tuner.reach(space.start(variant))).outcome.erle_db
    return max(math.floor(10 * (best_db - min(_UNDER_THE_BEST_DB, best_db / 10))) / 10, 0.1)
