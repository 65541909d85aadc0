"""Compare what a core did with what its models say, and name the first difference."""

import numpy as np

from rtl import Core
from rtl.shell.layout import Beats, Codes
from synth.cosim.buses import Buses
from synth.cosim.reference import Reference
from synth.cosim.stimulus import Flags, Stimulus
from synth.cosim.transactor import Observation
from synth.errors import CheckError


class Scoreboard:
    """Each check raises a CheckError at a difference. ``first`` is the index of a stimulus's first sample."""

    def __init__(self, core: Core) -> None:
        self.reference = Reference(core.spec, core.channels)
        self._buses, self._block = Buses(core), core.spec.block

    def check_outputs(self, stimulus: Stimulus, seen: Observation, first: int) -> None:
        samples_since_reset = self.reference.samples
        expected = self._buses.output_words(stimulus, self.reference.respond(stimulus))
        if not np.array_equal(seen.words, expected):
            beat = int(np.argmax((seen.words != expected).any(axis=1)))
            offset, difference = self._name_difference(seen.words[[beat]], expected[[beat]])
            raise self._mismatch(stimulus, first, beat * self._block + offset, difference)
        if (is_wrong := self._is_saturated_wrong(seen, samples_since_reset)).any():
            beat = int(is_wrong.argmax())
            level = int(seen.saturated[beat])
            raise self._mismatch(stimulus, first, beat * self._block, _differs("saturated", level, 1 - level))

    def check_weights(self, channel: int, codes: Codes, samples: int) -> None:
        expected = self.reference.models[channel].weight_codes
        if len(wrong := np.argwhere(codes != expected)):
            index = tuple(wrong[0])
            weight = f"w[{', '.join(map(str, index))}]{self._on_channel(channel)}"
            raise CheckError(
                f"mismatch in the final weights, after sample {samples - 1}: "
                + _differs(weight, codes[index], expected[index])
            )

    def _name_difference(self, word: Beats, expected: Beats) -> tuple[int, str]:
        """Return the first sample of one beat that differs, and how. A wrong ``y`` explains a wrong ``e``."""
        in_rtl, in_model = self._buses.response(word), self._buses.response(expected)
        for offset in range(self._block):
            for name, given, wanted in (("y", in_rtl.y, in_model.y), ("e", in_rtl.e, in_model.e)):
                if not np.array_equal(given[offset], wanted[offset]):
                    return offset, _differs(name, given[offset].tolist(), wanted[offset].tolist())
        side, expected_side = self._buses.output.unpack(word)[1], self._buses.output.unpack(expected)[1]
        port = next(port for port in side if side[port] != expected_side[port])
        return 0, _differs(port, side[port].item(), expected_side[port].item())

    def _is_saturated_wrong(self, seen: Observation, samples_since_reset: int) -> Flags:
        """``saturated`` may rise once the first sample to saturate is in, and must by the time it is out."""
        may = must = np.zeros(len(seen.saturated), bool)
        if (first_saturation := self.reference.first_saturation) is not None:
            beat = max(first_saturation - samples_since_reset, 0) // self._block
            may, must = seen.given_at >= seen.taken_at[beat], np.arange(len(may)) >= beat
        return np.where(seen.saturated, ~may, must)

    def _mismatch(self, stimulus: Stimulus, first: int, index: int, difference: str) -> CheckError:
        channel = self._on_channel(stimulus.channel[index])
        return CheckError(f"mismatch at sample {first + index}{channel}: {difference}")

    def _on_channel(self, channel: int) -> str:
        return f" on channel {channel}" if len(self.reference.models) > 1 else ""


def _differs(signal: str, in_rtl: object, in_model: object) -> str:
    return f"{signal} is {in_rtl} in the RTL and {in_model} in the model"
