"""The integer model's choice of step, in logarithms with ``LOG_BITS`` of fraction."""

from typing import Any, NamedTuple

from golden.families.variable_step.formats import LOG_BITS, VariableStepFormats, log_code
from golden.families.variable_step.options import CERTAINTY_OCTAVES, DOUBT_OCTAVES
from golden.families.variable_step.referee import Verdict
from golden.kernels.integer import rescale
from golden.kernels.jit import inline
from golden.kernels.wide import bit_length

_OCTAVE = 1 << LOG_BITS


class StepLaw(NamedTuple):
    """The constants of the choice."""

    clips: bool
    error_fraction: int
    energy_fraction: int
    step_fraction: int
    noise_bits: int
    certainty_fraction: int
    greatest_scalar_bits: int
    least_log_energy: int
    log_clipped_energy_factor: int
    log_first_p: int
    log_learning_rate: int
    log_wary_step: int
    doubt: int

    @classmethod
    def of(cls, f: VariableStepFormats) -> StepLaw:
        options = f.options
        return cls(
            clips=options.clips,
            error_fraction=f.whitened.fraction,
            energy_fraction=f.energy_fraction,
            step_fraction=f.factor.fraction,
            noise_bits=options.noise_bits,
            certainty_fraction=f.certainty.fraction,
            greatest_scalar_bits=-f.scalar.fraction,
            least_log_energy=f.least_log_energy,
            log_clipped_energy_factor=log_code(options.clipped_energy_factor),
            log_first_p=log_code(options.first_p),
            log_learning_rate=log_code(options.learning_rate),
            log_wary_step=log_code(options.wary_step),
            doubt=f.certainty.code(DOUBT_OCTAVES),
        )


class Steps(NamedTuple):
    """The logarithms that one sample's updates are made from."""

    main: int
    shadow: int
    energy: int
    input_to_noise: int


@inline
def logarithm(code: int, fraction: int) -> int:
    """Mitchell's logarithm: the place of the leading one, then the bits behind it. 0 counts as 1."""
    place = bit_length(code | 1) - 1
    leading = code >> place - LOG_BITS if place > LOG_BITS else code << LOG_BITS - place
    return (place - fraction) * _OCTAVE + leading % _OCTAVE


@inline
def antilogarithm(log: int, fraction: int) -> int:
    """Return the code whose Mitchell's logarithm this is, rounded down."""
    place = log // _OCTAVE + fraction
    return (_OCTAVE + log % _OCTAVE) << place >> LOG_BITS if place >= 0 else 0


@inline
def choose_steps(scalars: Any, error_size: int, energy: int, step: int, law: StepLaw) -> Steps:
    scalars.noise += error_size - (scalars.noise >> law.noise_bits)
    log_energy = logarithm(energy, law.energy_fraction)
    log_input = 2 * log_energy + law.log_clipped_energy_factor if law.clips else log_energy
    input_to_noise = log_input - 2 * logarithm(scalars.noise, law.error_fraction + law.noise_bits)
    log_p = law.log_first_p - (scalars.certainty >> law.certainty_fraction - LOG_BITS)
    ceiling = logarithm(step, law.step_fraction) + min(log_energy - law.least_log_energy, 0)
    return Steps(min(log_p + input_to_noise, ceiling), ceiling, log_energy, input_to_noise)


@inline
def power_of_two(error: int, log_gain: int, last_exponent: int, law: StepLaw) -> tuple[int, int]:
    """Return the sign of ``error * 2**log_gain``, and its octaves under the greatest scalar."""
    octaves = rescale(logarithm(abs(error), law.error_fraction) + log_gain, LOG_BITS)
    exponent = max(law.greatest_scalar_bits - octaves, 0)
    if error == 0 or exponent > last_exponent:
        return 0, 0
    return (1 if error > 0 else -1), exponent


@inline
def next_certainty(certainty: int, steps: Steps, verdict: Verdict, law: StepLaw) -> int:
    if certainty < CERTAINTY_OCTAVES << law.certainty_fraction:
        certainty += antilogarithm(steps.main + law.log_learning_rate, law.certainty_fraction)
    if verdict.block_ends and steps.energy > law.least_log_energy:
        certainty -= law.doubt
    if verdict.doubts_main:
        at_full_step = law.log_first_p + steps.input_to_noise
        certainty = min(certainty, at_full_step << law.certainty_fraction - LOG_BITS)
    return max(certainty, 0)
