"""What a core must answer, from one bit-exact model for each of its channels."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

import golden
from golden.spec import Spec
from rtl.shell.layout import Codes
from synth.cosim.stimulus import Stimulus, code_shape


@dataclass(frozen=True)
class Response:
    """A row for each sample. ``decisions`` are an equaliser's point indices, and otherwise zeros."""

    e: Codes
    y: Codes
    decisions: Codes


class Reference:
    """The models of a core's channels, from power-up.

    ``first_saturation`` is the index of the first sample since reset at which any channel clamped.
    """

    def __init__(self, spec: Spec, channels: int = 1) -> None:
        self._spec = spec
        self.models = [golden.Filter(spec, engine="fixed") for _ in range(channels)]
        self.samples = 0
        self.first_saturation: int | None = None

    def reset(self) -> None:
        for model in self.models:
            model.reset()
        self.samples, self.first_saturation = 0, None

    @property
    def has_saturated(self) -> bool:
        """A model can also clamp between two samples, when the register port makes it settle."""
        return self.first_saturation is not None or any(model.saturations for model in self.models)

    def respond(self, stimulus: Stimulus) -> Response:
        spec = self._spec
        e, y = np.empty((2, *stimulus.d.shape), np.int64)
        decisions = np.zeros(len(stimulus), np.int64)
        for model, indices in self._calls(stimulus):
            call = stimulus[indices]
            if call.clear[0]:
                model.clear()
            earlier_samples, was_saturated = model.samples, model.first_saturation is not None
            modes = {"train": call.train, "blind": call.blind} if spec.constellation else {}
            e[indices], y[indices] = model.process_codes(call.x_for_model(spec), call.d, call.freeze, **modes)
            if spec.constellation:
                decisions[indices] = model.decisions
            if model.first_saturation is not None and not was_saturated:
                self._note_saturation(self.samples + int(indices[model.first_saturation - earlier_samples]))
        self.samples += len(stimulus)
        return Response(e, y, decisions)

    def _calls(self, stimulus: Stimulus) -> Iterator[tuple[golden.Filter, NDArray[np.intp]]]:
        """Gather each channel's samples, up to its next clear, so that a model takes them all at once."""
        order = np.argsort(stimulus.channel, kind="stable")
        is_new_channel = np.diff(stimulus.channel[order], prepend=-1) != 0
        for indices in np.split(order, np.flatnonzero(is_new_channel | stimulus.clear[order]))[1:]:
            if (channel := stimulus.channel[indices[0]]) < len(self.models):
                yield self.models[channel], indices
            else:
                # A number past the last channel meets a fresh filter, which is not kept.
                yield from (
                    (golden.Filter(self._spec), beat) for beat in indices.reshape(-1, self._spec.block)
                )

    def _note_saturation(self, sample: int) -> None:
        if self.first_saturation is None or sample < self.first_saturation:
            self.first_saturation = sample


def in_core_order(spec: Spec, weights: Codes) -> list[int]:
    """A model keeps the taps of one reference together, and a core the references of one tap."""
    return weights.reshape(spec.references, spec.taps, spec.parts).swapaxes(0, 1).ravel().tolist()


def in_model_order(spec: Spec, weights: list[int]) -> Codes:
    by_reference = np.array(weights, np.int64).reshape(spec.taps, spec.references, spec.parts).swapaxes(0, 1)
    references = (spec.references,) if spec.references > 1 else ()
    return by_reference.reshape(*references, *code_shape(spec, spec.taps))
