"""A two-way telephone call between synthetic talkers."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from golden.scenarios.identification import Scenario, Seed, Shape, Signals, checkpoints_of
from golden.spec import RequestError, Spec

if TYPE_CHECKING:
    from golden.voice import Call

_SAMPLE_RATES = (8000, 192_000)


@dataclass(frozen=True)
class CallScenario(Scenario):
    """The test call of ``golden.voice``, at ``sample_rate`` unless a run is given another.

    A shorter run is the start of the call, and a longer one repeats it. ``input_rms`` is the far voice's.
    """

    input_rms: float = 0.05
    noise_rms: float = 10 ** (-65 / 20)
    sample_rate: float = 8000

    @property
    def has_own_input(self) -> bool:
        return True

    def call(self, spec: Spec, seed: Seed = 0, sample_rate: float | None = None) -> Call:
        """Return the run that ``for_spec`` gives, with the echo, the near voice and the noise apart."""
        return self._call(Shape.of(spec, sample_rate), seed)

    def _call(self, shape: Shape, seed: Seed) -> Call:
        from golden import voice  # It loads SciPy, which the other scenarios need not wait for.

        if shape.complex or shape.constellation or shape.references * shape.decimation > 1:
            raise RequestError(
                "the call scenario has one real far end, so it suits only a filter with one real x"
            )
        call = voice.synthetic_call(shape.taps, seed, self._rate(shape), self.input_rms)
        return replace(call, noise=call.noise * (self.noise_rms / voice.NOISE_RMS))

    def _rate(self, shape: Shape) -> float:
        rate, (lowest, highest) = shape.sample_rate or self.sample_rate, _SAMPLE_RATES
        if not lowest <= rate <= highest:
            raise RequestError(
                f"the call scenario needs a --sample-rate from {lowest} to {highest}, not {rate:g}"
            )
        return rate

    def _usual_length(self, shape: Shape) -> int:
        from golden.voice import CALL_SECONDS

        return round(CALL_SECONDS * self._rate(shape))

    def _signals(self, shape: Shape, samples: int, seed: Seed) -> Signals:
        from golden.voice import PATH_CHANGE_SECONDS

        call, checkpoints = self._call(shape, seed), checkpoints_of(samples)
        changed = (checkpoints - 1) % len(call.x) >= PATH_CHANGE_SECONDS * call.sample_rate
        path = np.array(call.paths)[changed.astype(int)]
        return Signals(np.resize(call.x, samples), np.resize(call.d, samples), path[-1], checkpoints, path)

    def _input(self, rng: np.random.Generator, shape: Shape, samples: int) -> np.ndarray:
        from golden.voice import talker

        return talker(rng, samples, self._rate(shape), self.input_rms)
