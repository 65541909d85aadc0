"""From a brief to a proved choice: search, check the winner with the tools, and repeat if it fails."""

import math
from dataclasses import dataclass, replace

from golden.spec import Spec
from rtl import Core
from synth import cosim
from synth.analysis.diagnosis import Diagnosis
from synth.errors import CheckError
from synth.export import export_hdl
from synth.flow import Implementation, implement
from synth.recordings.signals import Recording
from synth.search.bench import Bench
from synth.search.brief import Brief
from synth.search.default_goal import Contest, default_contest, rounded_goal
from synth.search.search import Candidate, Search, entrants_of
from synth.search.space import Space
from synth.search.span import Span
from synth.search.take import Erle, whole_erle
from synth.sizing.sizer import Sizer
from synth.support.progress import note, step

_ATTEMPTS = 4
_COSIM_LUT_CLOCKS = 30_000_000_000
"""Simulation time goes with the clocks and the core's size. This many take up to twenty seconds."""
_SHARE_FOR_A_MISS = 0.2
_LUT_DOUBT = 1.5
"""A tool's failure is put down to the estimate if the chip has fewer than this many times its LUTs."""


class _SetbackError(CheckError):
    """The winner does not fit or keep up after all, and another may."""


@dataclass(frozen=True)
class Proof:
    """What the winner did: on the whole recording, in RTL on the stretch studied, and on the chip."""

    whole: Erle
    verification: cosim.Verification
    implementation: Implementation


@dataclass(frozen=True)
class Choice:
    """``candidates`` is best first. ``proof`` is None if the chip holds none of them."""

    brief: Brief
    diagnosis: Diagnosis
    bench: Bench
    goal_db: float
    candidates: list[Candidate]
    proof: Proof | None

    @property
    def best(self) -> Candidate:
        return self.candidates[0]

    @property
    def meets_goal(self) -> bool:
        return bool(self.proof and self.best.meets_goal and self.proof.whole.held_erle_db >= self.goal_db)


def choose(brief: Brief, recording: Recording, diagnosis: Diagnosis, name: str) -> Choice:
    """Return the cheapest filter that meets the brief's goal, or else the best that there is."""
    bench, sizer = Bench(brief, diagnosis), Sizer(brief.hardware)
    # By how much the stretch that is searched must beat the goal, for the whole recording to meet it.
    allowance_db = 0.0
    for attempts_left in reversed(range(_ATTEMPTS)):
        contest = contest_for(brief, diagnosis, bench, sizer)
        with step(
            f"Searching for the cheapest filter that gives {brief.figure(contest.goal_db + allowance_db)}"
        ):
            search = Search(contest.space, bench, sizer, contest.goal_db + allowance_db)
            choice = Choice(brief, diagnosis, bench, contest.goal_db, search.run(contest.entrants), None)
        best = choice.best
        if best.grade is None:
            return choice

        whole = _on_the_whole(best.spec, brief, recording, bench)
        loss_db = bench.outcome(best.spec).held_erle_db - whole.held_erle_db
        if brief.erle_db is None and loss_db > 0:
            choice = replace(choice, goal_db=rounded_goal(choice.goal_db - loss_db))
        elif best.meets_goal and whole.held_erle_db < choice.goal_db and attempts_left:
            note(f"  it gives only {whole.held_erle_db:.1f} dB there, so the stretch searched must do better")
            allowance_db = loss_db + 0.5
            continue

        try:
            implementation = _implemented(best, sizer, name)
        except _SetbackError as setback:
            if not attempts_left:
                raise
            note(f"  {setback}")
        else:
            break
    core = brief.hardware.core(best.spec, best.size.lanes)
    return replace(choice, proof=Proof(whole, _cosimulated(core, best, bench), implementation))


def contest_for(brief: Brief, diagnosis: Diagnosis, bench: Bench, sizer: Sizer) -> Contest:
    if brief.erle_db is None:
        return default_contest(brief, diagnosis, bench, sizer)
    space = Space(brief, diagnosis, Span(brief, diagnosis, brief.erle_db))
    return Contest(brief.erle_db, space, entrants_of(space, sizer))


def _on_the_whole(spec: Spec, brief: Brief, recording: Recording, bench: Bench) -> Erle:
    if len(recording.d) == len(bench.take.d):
        outcome = bench.outcome(spec)
        return Erle(outcome.erle_db, outcome.held_erle_db)
    with step("Running the whole recording") as advance:
        return whole_erle(spec, recording.x, recording.d, brief.training, advance)


def _implemented(best: Candidate, sizer: Sizer, name: str) -> Implementation:
    """Place and route. If the core does not fit or keep up, tell the sizer so before raising."""
    hardware = sizer.hardware
    core, target = hardware.core(best.spec, best.size.lanes), hardware.target
    verilog = export_hdl(core, name).verilog if target.synthesis else ""
    try:
        implementation = implement(verilog, name, target, clock_mhz=hardware.clock_mhz)
    except CheckError as failure:
        room = target.capacity.get("lut", math.inf) / best.size.resources["lut"]
        if room > _LUT_DOUBT:
            raise
        sizer.learn_luts(1.1 * room)
        raise _SetbackError(failure) from None
    fmax_mhz, needed_mhz = implementation.fmax_mhz, hardware.clock_mhz or hardware.required_mhz(core)
    if fmax_mhz and fmax_mhz < needed_mhz:
        sizer.learn_clock(best.spec, fmax_mhz)
        raise _SetbackError(f"{best.label} closes at {fmax_mhz:.1f} MHz, and needs {needed_mhz:.1f}")
    return implementation


def _cosimulated(core: Core, best: Candidate, bench: Bench) -> cosim.Verification:
    spec, take = core.spec, bench.take
    effort = _COSIM_LUT_CLOCKS * (1 if best.meets_goal else _SHARE_FOR_A_MISS)
    beats = math.ceil(effort / core.cycles_per_sample / best.size.resources["lut"])
    count = min(len(take.d), beats * spec.block)
    train = take.training.ports(slice(0, count))["train"] if take.training else None
    with step(f"Co-simulating {count} samples") as advance:
        x, d = take.x[: count * spec.decimation], take.d[:count]
        return cosim.verify(core, x, d, train=train, progress=advance)
