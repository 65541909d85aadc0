"""Chooses the steps, in logarithms, so that products and quotients are sums and differences."""

from typing import NamedTuple

from golden.families.variable_step.formats import LOG_BITS, VariableStepFormats, log_code
from golden.families.variable_step.options import CERTAINTY_OCTAVES, DOUBT_OCTAVES
from golden.formats import Format
from rtl.blocks.numbers import Number, Ternary
from rtl.context import Context
from rtl.families.variable_step.records import Error, Errors, PowerOfTwo, Verdict
from rtl.families.variable_step.scalars import (
    antilogarithm,
    averaged,
    either,
    greater,
    is_less,
    lesser,
    logarithm,
    not_negative,
    scaled,
    state_in,
    times_power,
)
from rtl.schedule.timed import Scalar, Timed


class Updates(NamedTuple):
    main: PowerOfTwo
    shadow: PowerOfTwo
    log_step: Timed


class Stepper:
    """Sets the main filter's step from the input, the error and how certain the weights are.

    The step falls as soon as the error rises, so near speech needs no detector. Each filter's step times
    its error, over the input's energy, is rounded to a power of two.

    ``adapts`` is low for a frozen sample, and while the step's register holds 0.
    """

    def __init__(self, context: Context, formats: VariableStepFormats) -> None:
        self._pipe, self._formats, self._options = context.pipe, formats, formats.options
        pipe, self.adapts = context.pipe, context.adapts
        step: Timed = context.setting("STEP", formats.factor, formats.factor.code(formats.options.step))
        with pipe.block("step", Stepper):
            if not step.is_constant:
                # As a scalar, the register's logarithm may take clocks.
                step = Scalar(pipe, step.value, step.fraction, self.adapts.cycle, hold=pipe.period)
                self.adapts = self.adapts.flag(lambda on, code: on & code.any(), step).reg("adapts_with_step")
            self._log_greatest_step = logarithm(step, "log_greatest_step")

    def choose(self, errors: Errors, plain_size: Timed, energy: Timed, verdict: Verdict) -> Updates:
        """``plain_size`` is the magnitude of the main error with no whitening."""
        pipe, formats = self._pipe, self._formats
        with pipe.block("step"):
            log_energy = logarithm(energy, "log_energy")
            least = pipe.constant(formats.least_log_energy, LOG_BITS)
            shortfall = not_negative((least - log_energy).reg("under_least_energy"), "energy_shortfall")
            ceiling = (self._log_greatest_step - shortfall).reg("log_ceiling")

            error_size = errors.main.size
            if share := self._options.plain_error_share:
                counted = scaled(plain_size, share).truncated(formats.whitened.fraction)
                error_size = greater(error_size, counted, "noise_sample")
            input_to_noise = self._input_to_noise(log_energy, error_size)
            step_at_first_p = (input_to_noise + self._log(self._options.first_p)).reg("log_step_at_first_p")
            certainty = state_in(formats.certainty, "certainty", step_at_first_p)
            kalman = (step_at_first_p - certainty.old.truncated(LOG_BITS)).reg("log_kalman_step")
            log_step = lesser(kalman, ceiling, "log_step")

            ages = verdict.block_ends & is_less(least, log_energy, "has_input")
            learnt = self._learnt(certainty.old, log_step, ages)
            certainty.write(self._doubted(learnt, step_at_first_p, verdict.doubts_main), when=self.adapts)
            return Updates(
                self._power_of_two(errors.main, log_step - log_energy, formats.last_exponent, "main"),
                self._power_of_two(
                    errors.shadow, ceiling - log_energy, formats.shadow.last_exponent, "shadow"
                ),
                log_step,
            )

    def present_step(self, updates: Updates) -> Timed:
        """Return the main step of the last sample that adapted."""
        with self._pipe.block("step"):
            number = self._formats.present_step
            step = antilogarithm(updates.log_step, number, "step")
            held = state_in(number, "held_step", step)
            return held.write(either(self.adapts, step, held.old))

    def _log(self, constant: float) -> Timed:
        return self._pipe.constant(log_code(constant), LOG_BITS)

    def _input_to_noise(self, log_energy: Timed, error_size: Timed) -> Timed:
        """Return the logarithm of ``phi'phi`` over the square of the main error's mean magnitude."""
        whitened, options = self._formats.whitened, self._options
        number = Format.spanning(whitened.magnitude_bits + 1, whitened.fraction + options.noise_bits)
        noise = state_in(number, "noise", error_size)
        level = noise.write(averaged(noise.old, error_size, "next_noise"), when=self.adapts)
        log_input = log_energy
        if options.clips:
            log_input = (times_power(log_energy, 1) + self._log(options.clipped_energy_factor)).reg(
                "log_input"
            )
        return (log_input - times_power(logarithm(level, "log_noise"), 1)).reg("input_to_noise")

    def _learnt(self, certainty: Timed, log_step: Timed, ages: Timed) -> Timed:
        """Add what this step teaches. Take off a block's doubt, if it ``ages``."""
        number = self._formats.certainty
        log_lesson = (log_step + self._log(self._options.learning_rate)).reg("log_lesson")
        greatest = self._formats.present_step.magnitude_bits - self._formats.sum_bits
        lesson = antilogarithm(log_lesson, Format.spanning(greatest + 1, number.fraction), "lesson")
        has_room = certainty.flag(lambda code: code < number.code(CERTAINTY_OCTAVES))
        doubt = self._pipe.constant(number.code(DOUBT_OCTAVES), number.fraction).masked(ages)
        aged = (certainty - doubt).reg("aged_certainty")
        return (aged + lesson.masked(has_room)).resized(number).reg("learnt_certainty")

    def _doubted(self, certainty: Timed, step_at_first_p: Timed, doubts: Timed) -> Timed:
        """Where the referee ``doubts`` the main filter, lower the certainty until Kalman's step is 1."""
        is_lowered = doubts & is_less(step_at_first_p, certainty, "is_too_certain")
        return not_negative(either(is_lowered, step_at_first_p, certainty), "next_certainty")

    def _power_of_two(self, error: Error, log_gain: Timed, last_exponent: int, name: str) -> PowerOfTwo:
        pipe = self._pipe
        log_scalar = logarithm(error.size, f"log_{name}_error") + log_gain.reg(f"log_{name}_gain")
        greatest = pipe.constant(-self._formats.scalar.fraction).truncated(0)
        under_greatest = greatest.minus_rounded(log_scalar.reg(f"log_{name}_scalar")).reg(f"{name}_octaves")
        exponent = not_negative(under_greatest, f"{name}_exponent")
        counts = exponent.flag(lambda code, adapts: adapts & (code <= last_exponent), self.adapts)
        sign = Ternary.sign_of(Number.of(error.value)).real.masked(counts).reg(f"{name}_sign")
        return PowerOfTwo(sign, exponent.with_bits(exponent.value[: last_exponent.bit_length()]))
