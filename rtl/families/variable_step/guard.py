"""Keeps the output from being much louder than ``d``."""

from golden.families.variable_step.formats import VariableStepFormats
from golden.formats import Format
from rtl.blocks.arith import magnitude, multiply
from rtl.blocks.numbers import Number
from rtl.context import Context, Outcome
from rtl.families.variable_step.scalars import averaged, either, greater, is_less, state_in
from rtl.stages.error import from_exact_error


def guarded_outcome(context: Context, formats: VariableStepFormats, output: Number) -> Outcome:
    """Pass d through, with y = 0, while the error's mean magnitude is over one and a half times that of d.

    The error's level never counts as under that of ``d``, so a quiet past cannot excuse a burst.
    """
    pipe, sample = context.pipe, formats.sample
    number = Format.spanning(1, sample.fraction + formats.options.guard_bits)
    with pipe.block("guard", guarded_outcome):
        d = context.d[0].real.at(output.cycle)
        d_size = magnitude(d).reg("d_size")
        d_state = state_in(number, "d_level", d_size)
        d_level = d_state.write(averaged(d_state.old, d_size, "next_d_level"))

        exact = d.minus_rounded(output.real).reg("unguarded_error")
        e_size = magnitude(exact.clamped(sample, "error")[0].reg("error")).reg("error_size")
        e_state = state_in(number, "e_level", e_size)
        e_level = averaged(e_state.old, e_size, "averaged_e_level")
        e_state.write(greater(e_level, d_level, "next_e_level"))

        is_too_loud = is_less(multiply(d_level, pipe.constant(3, 1), "loudest"), e_level, "is_too_loud")
        error = either(is_too_loud, d, exact).reg("exact_error")
    return from_exact_error(context, Number.of(d), Number.of(error))
