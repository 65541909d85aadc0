"""Keeps the output from being much louder than ``d``."""

from golden.families.variable_step.formats import LOG_BITS, VariableStepFormats, log_code
from golden.families.variable_step.options import LOUDEST_ERROR
from golden.formats import Format
from rtl.blocks.arith import magnitude
from rtl.blocks.numbers import Number
from rtl.context import Context, Outcome
from rtl.families.variable_step.scalars import averaged, either, greater, is_less, scaled, state_in
from rtl.schedule.state import State
from rtl.schedule.timed import Timed
from rtl.stages.error import from_exact_error


class Guard:
    """Passes d through, with y = 0, while the error's mean magnitude is well over that of d.

    In double talk the echo and the near voice can cancel in ``d`` for a while, so the means are slow.
    Only while the filter adapts and is wary, as ``send`` tells it, does a quick mean count too.
    ``error_size`` is the magnitude of the error before the guard.
    """

    def __init__(self, context: Context, formats: VariableStepFormats, output: Number, adapts: Timed) -> None:
        self._pipe, self._formats, self._adapts = context.pipe, formats, adapts
        with self._pipe.block("guard", Guard):
            d = context.d[0].real.at(output.cycle)
            exact = d.minus_rounded(output.real).reg("unguarded_error")
            d_size = magnitude(d).reg("d_size")
            e_size = magnitude(exact.clamped(formats.sample, "error")[0].reg("error")).reg("error_size")
            has_excess = self._has_excess(e_size, d_size)
            self._is_wary = State(self._pipe, "is_wary", 1, cycle=has_excess.cycle, span=1)
            is_too_loud = self._is_loud(e_size, d_size) | (has_excess & self._is_wary.old & adapts)
            error = either(is_too_loud, d, exact).reg("exact_error")
        self.error_size = e_size
        self.outcome: Outcome = from_exact_error(context, Number.of(d), Number.of(error))

    def send(self, log_step: Timed, suspects_main: Timed) -> None:
        with self._pipe.block("guard"):
            wary_step = self._pipe.constant(log_code(self._formats.options.wary_step), LOG_BITS)
            is_learning = is_less(wary_step, log_step, "is_learning")
            self._is_wary.write(is_learning | suspects_main, when=self._adapts)

    def _mean(self, name: str, like: Timed, bits: int) -> State:
        return state_in(Format.spanning(1, self._formats.sample.fraction + bits), name, like)

    def _is_loud(self, e_size: Timed, d_size: Timed) -> Timed:
        """The error's level never counts as under that of ``d``, so a quiet past excuses no burst."""
        bits = self._formats.options.guard_bits
        d_mean, e_mean = self._mean("d_level", d_size, bits), self._mean("e_level", e_size, bits)
        d_level = d_mean.write(averaged(d_mean.old, d_size, "next_d_level"))
        e_level = averaged(e_mean.old, e_size, "averaged_e_level")
        e_mean.write(greater(e_level, d_level, "next_e_level"))
        return is_less(scaled(d_level, LOUDEST_ERROR), e_level, "is_loud")

    def _has_excess(self, e_size: Timed, d_size: Timed) -> Timed:
        allowed = scaled(d_size, LOUDEST_ERROR).truncated(d_size.fraction)
        excess = (e_size - allowed).reg("excess")
        mean = self._mean("mean_excess", excess, self._formats.options.strict_guard_bits)
        level = mean.write(averaged(mean.old, excess, "next_mean_excess")).truncated(excess.fraction)
        return level.flag(lambda code: code > 0).reg("has_excess")
