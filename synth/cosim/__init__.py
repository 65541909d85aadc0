"""Co-simulation: run a core's RTL and require the bits of its model.

In a pytest file of your own::

    def test_my_canceller():
        core = rtl.Core(golden.tune(algorithm="nlms", taps=64), lanes=4)
        assert synth.cosim.verify(core, x, d, stall=0.2).mismatches == 0
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from golden.formats import Formats
from golden.spec import RequestError
from rtl import Core
from synth.cosim.session import Session

__all__ = ["Session", "Verification", "run", "verify"]


@dataclass(frozen=True)
class Verification:
    """What the RTL did. ``e`` and ``y`` are in full-scale units."""

    samples: int
    mismatches: int | None
    """0 from ``verify``, which raises on the first; None from ``run``."""
    simulator: str
    e: NDArray[np.float64]
    y: NDArray[np.float64]
    weight_codes: NDArray[np.int64]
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
    stall: float = 0.0,
    seed: int = 0,
    resets: Iterable[int] = (),
    simulator: str | None = None,
    compare: bool = True,
    progress: Callable[[float], None] | None = None,
) -> Verification:
    """Run ``core`` on ``x`` and ``d``, in full-scale units, beside the bit-exact model.

    Raises a CheckError that names the first sample and signal at which ``e``, ``y``, ``saturated`` or
    the final weights differ, or at which the core breaks a rule of AXI4-Stream or deadlocks.

    ``freeze`` gives that port's value for each sample. ``stall`` is the share of inputs that come late
    and of outputs that are left waiting, drawn from ``seed``. Before each sample index in ``resets``
    the core is reset while busy, and what follows must equal a run from power-up. ``simulator`` is
    "cxxrtl" or "amaranth"; left out, it is CXXRTL, or with no C++ compiler Amaranth on a shorter run.
    """
    x, d = np.asarray(x), np.asarray(d)
    frozen = np.zeros(x.shape, bool) if freeze is None else np.asarray(freeze, bool)
    if x.ndim != 1 or not x.shape == d.shape == frozen.shape:
        raise RequestError("x, d and freeze must be one-dimensional and of one length")
    for name, signal in (("x", x), ("d", d)):
        _check_units(name, signal)
    resets = set(resets)
    if not all(0 <= index <= len(x) for index in resets):
        raise RequestError(f"resets must be sample indices from 0 to {len(x)}")

    sample = Formats(core.spec).sample
    session = Session(core, stall=stall, seed=seed, simulator=simulator, compare=compare)
    count = session.affordable(len(x))
    e, y = np.empty(count), np.empty(count)
    edges = {*range(0, count, session.block), *(index for index in resets if index < count), count}
    for start, stop in pairwise([*sorted(edges), count]):
        if start in resets:
            session.reset()
        block = slice(start, stop)
        codes = session.process(sample.encode(x[block]), sample.encode(d[block]), frozen[block])
        e[block], y[block] = map(sample.decode, codes)
        if progress:
            progress(stop / max(count, 1))
    weight_codes = session.finish()
    return Verification(
        samples=count,
        mismatches=0 if compare else None,
        simulator=session.simulator,
        e=e,
        y=y,
        weight_codes=weight_codes,
        saturated=session.saturated,
        cycles_per_sample=session.cycles_per_sample,
        latency_cycles=session.latency_cycles,
    )


def _check_units(name: str, signal: NDArray[Any]) -> None:
    if signal.dtype.kind not in "iuf" or not np.isfinite(signal.sum(dtype=np.float64)):
        raise RequestError(f"{name} must hold finite real numbers")
    # Codes would all clamp to the rails, and the check would pass without testing the user's signal.
    if signal.dtype.kind != "f" and ((signal > 1) | (signal < -1)).any():
        raise RequestError(f"{name} holds integer codes; give full-scale units, as in codes / 32768")


def run(core: Core, x: ArrayLike, d: ArrayLike, **options: Any) -> Verification:
    """Do as ``verify`` does, with its options, but without the model."""
    return verify(core, x, d, compare=False, **options)
