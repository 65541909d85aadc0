"""What a core must answer, from one bit-exact model for each of its channels."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

import golden
from golden.spec import Spec
from rtl.shell.layout import Codes
from synth.cosim.stimulus import Stimulus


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

    def respond(self, stimulus: Stimulus) -> Response:
        # A channel number past the last has no model, and keeps these values.
        e, y, decisions = stimulus.d.copy(), np.zeros_like(stimulus.d), np.zeros(len(stimulus), np.int64)
        for model, indices in self._calls(stimulus):
            call = stimulus[indices]
            if call.clear[0]:
                model.clear()
            earlier_samples, was_saturated = model.samples, model.first_saturation is not None
            x = call.x_for_model(self._spec)
            modes = {"train": call.train, "blind": call.blind} if self._spec.constellation else {}
            e[indices], y[indices] = model.process_codes(x, call.d, call.freeze, **modes)
            if self._spec.constellation:
                decisions[indices] = model.decisions
            if model.first_saturation is not None and not was_saturated:
                # The register port's settling can clamp between two calls.
                self._note_saturation(indices[max(model.first_saturation - earlier_samples, 0)])
        self.samples += len(stimulus)
        return Response(e, y, decisions)

    def _calls(self, stimulus: Stimulus) -> Iterator[tuple[golden.Filter, NDArray[np.intp]]]:
        """Gather each channel's samples, up to its next clear, so that a model takes them all at once."""
        order = np.argsort(stimulus.channel, kind="stable")
        is_new_channel = np.diff(stimulus.channel[order], prepend=-1) != 0
        for indices in np.split(order, np.flatnonzero(is_new_channel | stimulus.clear[order]))[1:]:
            if (channel := stimulus.channel[indices[0]]) < len(self.models):
                yield self.models[channel], indices

    def _note_saturation(self, index: np.intp) -> None:
        sample = self.samples + int(index)
        if self.first_saturation is None or sample < self.first_saturation:
            self.first_saturation = sample
