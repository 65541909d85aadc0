"""One run of a model on the user's signals, with every figure that applies to it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

import golden
from golden.filter import Outputs
from golden.spec import Spec
from synth.analysis.measure import Trace, measure
from synth.recordings.signals import Recording
from synth.request.loading import call_of
from synth.request.options import Options
from synth.request.training import training_of
from synth.runs import equaliser
from synth.runs.equaliser import Equalised
from synth.support.progress import step

if TYPE_CHECKING:
    from synth.runs.call import HeardCall

_SPECTRUM_SAMPLES = 1 << 18


@dataclass(frozen=True)
class Outcome:
    spec: Spec
    engine: str
    recording: Recording
    trace: Trace
    equalised: Equalised | None
    call: HeardCall | None

    @property
    def user_weights(self) -> np.ndarray:
        """The final weights, from the units of the user's ``x`` to those of their ``d``."""
        return self.trace.weights * (self.recording.d_unit / self.recording.x_unit)


def run_model(
    options: Options,
    spec: Spec,
    recording: Recording,
    engine: str = "fixed",
    write: Callable[[Outputs], None] = lambda outputs: None,
) -> Outcome:
    """Run from power-up. ``write`` is given the outputs, block after block."""
    samples = len(recording.d)
    training, call = training_of(options, samples), call_of(options, spec)
    if training:
        equaliser.check_training_symbols(spec, recording, training)
    keep = samples if call else equaliser.KEPT_SYMBOLS if training else _SPECTRUM_SAMPLES
    with step(f"Filtering {samples} samples") as advance:
        model = golden.Filter(spec, engine)
        trace = measure(model, recording, training=training, keep=keep, write=write, progress=advance)
    equalised = equaliser.assess(spec, recording, trace, training) if training else None
    heard = None
    if call:
        from synth.runs.call import HeardCall  # It loads SciPy, which takes longer than a short run.

        heard = HeardCall.of(call, spec, trace)
    return Outcome(spec, engine, recording, trace, equalised, heard)
