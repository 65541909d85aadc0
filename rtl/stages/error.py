"""The error stage: from the filter's sum to ``e``, ``y`` and the error to adapt on."""

from collections.abc import Callable

from golden.spec import Spec
from rtl.blocks.conditioning import saturate_parts
from rtl.blocks.numbers import Number
from rtl.context import Context, Outcome
from rtl.stages.decisions import equalise

ErrorStage = Callable[[Context, Number, Number], Outcome]
"""Takes a sample's ``d`` and the filter's sum, a scalar in ``formats.partial``."""


def error_stage(spec: Spec) -> ErrorStage:
    return equalise if spec.constellation else difference


def difference(context: Context, d: Number, output: Number) -> Outcome:
    """Round the filter's sum to y, and take it from d. Both y and e clamp at full scale.

    The error to adapt on is ready a clock after the sum.
    """
    with context.pipe.block("error", difference):
        return from_exact_error(context, d, d.minus_rounded(output).reg("exact_error"))


def from_exact_error(context: Context, d: Number, error: Number) -> Outcome:
    """Work back from ``d`` less the rounded sum. ``e`` is ``d`` less the clamped ``y``."""
    sample = context.formats.sample
    with context.pipe.block("error", difference):
        y = saturate_parts((d - error).reg("exact_y"), sample, "y", staged=True)
        return Outcome(error, saturate_parts((d - y).reg("exact_e"), sample, "e"), y)
