"""Whole signals through a core, with stalls and resets."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from golden.formats import Formats
from golden.signals import checked_signal
from golden.spec import RequestError, Spec
from rtl import Core
from rtl.shell.layout import Codes
from synth.cosim.session import Session
from synth.cosim.stimulus import Stimulus
from synth.cosim.traffic import frame_ends


@dataclass(frozen=True)
class Verification:
    """What the RTL did. ``e`` and ``y`` are in full-scale units."""

    samples: int
    mismatches: int | None
    """0 from ``verify``, which raises on the first; None from ``run``."""
    compared_outputs: int
    """Samples whose outputs were found equal to the model's."""
    compared_weights: int
    """Final weights that were, over all channels."""
    simulator: str
    e: NDArray[Any]
    y: NDArray[Any]
    decisions: Codes | None
    """An equaliser's ``m_axis_tuser``."""
    weight_codes: Codes
    """Shaped as the model's, with a first axis for the channel if there are several."""
    saturated: bool
    cycles_per_sample: int | None
    """The longest interval between two inputs. It is measured only without stalls."""
    latency_cycles: int | None
    """The shortest time from an input to its output."""


def verify(
    core: Core,
    x: ArrayLike,
    d: ArrayLike,
    *,
    freeze: ArrayLike | None = None,
    channel: ArrayLike | None = None,
    clear: ArrayLike | None = None,
    last: ArrayLike | None = None,
    train: ArrayLike | None = None,
    blind: ArrayLike | None = None,
    stall: float = 0.0,
    seed: int = 0,
    resets: Iterable[int] = (),
    simulator: str | None = None,
    compare: bool = True,
    progress: Callable[[float], None] | None = None,
) -> Verification:
    """Run ``core`` on ``x`` and ``d``, in full-scale units, beside a bit-exact model for each channel.

    Raises a CheckError that names the first sample and signal at which an output, ``saturated`` or the
    final weights differ, or at which the core breaks a rule of AXI4-Stream or deadlocks.

    ``freeze``, ``channel``, ``clear``, ``last``, ``train`` and ``blind`` give their port's value for each
    sample of ``d``. Left out they are 0, but frames then have random lengths. ``stall`` is the share of
    inputs that come late and of outputs that are left waiting, drawn from ``seed``. Before each sample
    index in ``resets`` the core is reset while busy, and what follows must equal a run from power-up.
    ``simulator`` left out is "cxxrtl", or with no C++ compiler "amaranth" on a shorter run.
    """
    spec, sample = core.spec, Formats(core.spec).sample
    x, d = _checked(spec, "x", x), _checked(spec, "d", d)
    if d.ndim != 1:
        raise RequestError(f"d must be one-dimensional, not of shape {d.shape}")
    if last is None and core.tlast:
        last = frame_ends(len(d), spec.block, seed)
    stimulus = Stimulus.of(
        core, x, d, freeze=freeze, channel=channel, clear=clear, last=last, train=train, blind=blind
    )
    resets = set(resets)
    if not all(0 <= index <= len(d) for index in resets):
        raise RequestError(f"resets must be sample indices from 0 to {len(d)}")

    session = Session(core, stall=stall, seed=seed, simulator=simulator, compare=compare)
    count = session.affordable(len(d))
    e, y = np.empty((2, count), complex if spec.complex else float)
    decode = sample.decode_complex if spec.complex else sample.decode
    decisions = np.empty(count, np.int64)
    for block in _blocks(count, session.block, resets):
        if block.start in resets:
            session.reset()
        response = session.play(stimulus[block].encoded(sample))
        e[block], y[block] = decode(response.e), decode(response.y)
        decisions[block] = response.decisions
        if progress:
            progress(block.stop / max(count, 1))
    weight_codes = session.finish()
    return Verification(
        samples=count,
        mismatches=0 if compare else None,
        compared_outputs=session.compared_outputs,
        compared_weights=session.compared_weights,
        simulator=session.simulator,
        e=e,
        y=y,
        decisions=decisions if spec.constellation else None,
        weight_codes=weight_codes,
        saturated=session.saturated,
        cycles_per_sample=session.cycles_per_sample,
        latency_cycles=session.latency_cycles,
    )


def run(core: Core, x: ArrayLike, d: ArrayLike, **options: Any) -> Verification:
    """Do as ``verify`` does, with its options, but without the model."""
    return verify(core, x, d, compare=False, **options)


def _checked(spec: Spec, name: str, values: ArrayLike) -> NDArray[Any]:
    signal = checked_signal(name, values)
    if np.iscomplexobj(signal) and not spec.complex:
        raise RequestError(f"{name} is complex, and this core is real")
    return signal.astype(complex, copy=False) if spec.complex else signal


def _blocks(count: int, size: int, resets: set[int]) -> list[slice]:
    """Cut a run at each reset, and every ``size`` samples after it. An empty block stands for its end."""
    runs = pairwise(sorted({0, *(index for index in resets if index < count), count}))
    starts = [start for first, stop in runs for start in range(first, stop, size)]
    return [slice(start, stop) for start, stop in pairwise([*starts, count, count])]
