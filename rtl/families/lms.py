"""The LMS family: ``w += s conj(g)``, with the scalar ``s`` and the regressor ``g`` chosen at elaboration."""

from amaranth import signed

from golden.catalogue import Direction
from golden.factors import ceil_log2
from golden.families.lms.formats import NormalisedLmsFormats
from golden.families.lms.options import LmsOptions
from golden.formats import Format
from rtl.blocks.arith import total
from rtl.blocks.conditioning import clip
from rtl.blocks.energy import clipped_change, energy_change, windows
from rtl.blocks.numbers import Number, NumberType, Ternary
from rtl.blocks.reciprocal import exponent_width, reciprocal, spare_bits
from rtl.blocks.transversal import Taps, Transversal
from rtl.context import Context, Datapath
from rtl.families.lookahead import LookAhead
from rtl.schedule.memory import read_clocks
from rtl.schedule.state import running_total
from rtl.stages.error import error_stage, from_exact_error
from rtl.stages.step import Step


def build(context: Context) -> Datapath:
    return _Lms(context).build()


class _Lms:
    def __init__(self, context: Context) -> None:
        self._context, self._pipe, self._formats = context, context.pipe, context.formats
        self._options = options = LmsOptions.of(context.spec)
        formats = context.formats
        self._factor = context.setting("STEP", formats.factor, formats.factor.code(options.step))
        self._threshold = context.setting(
            "THRESHOLD", formats.sample, formats.threshold_code(options.threshold)
        )
        self._is_ternary = options.direction.ternary
        self._is_normalised, self._takes_sign = options.normalised, options.signed_error
        # A constant step times the error's sign needs no multiplier if the step scales the input instead.
        self._step_in_lanes = self._takes_sign and not self._is_ternary and self._factor.is_constant
        self._scalar_type = self._choose_scalar_type()

    def build(self) -> Datapath:
        context, spec = self._context, self._context.spec
        direction_factor = self._factor if self._step_in_lanes else None
        regressor_type = context.type_of(self._formats.regressor, self._is_ternary)
        taps = Taps(context, regressor_type, delay=spec.lag, direction_factor=direction_factor)
        fir = Transversal(context, taps, self._scalar_type, exponent_width=self._lane_exponent_width())
        regressors, step = (
            self._normalise(taps) if self._is_normalised else (self._regressors(), Step(self._factor))
        )

        # Beside RAM blocks with their own register, the error's clamp would be the slowest path.
        favours_speed = read_clocks(self._pipe, taps.sweep.depth) > 1
        if spec.lookahead:
            ahead = LookAhead(context, regressors[0], self._scalar_type, fir.outputs[0], direction_factor)
            with self._pipe.combinational():
                error = ahead.sign() if self._takes_sign else ahead.clamped_error()
                scalar = self._scalar(error, step, favours_speed)
            scalars = [ahead.send(scalar)]
            outcomes = [from_exact_error(context, context.d[0], ahead.error.reg("exact_error"))]
        else:
            pairs = zip(context.d, fir.outputs, strict=True)
            outcomes = [error_stage(spec)(context, d, output) for d, output in pairs]
            scalars = [self._scalar(outcome.error, step, favours_speed) for outcome in outcomes]
        taps.send(regressors)
        fir.send(scalars, context.adapts, step.exponent)
        return Datapath(outcomes, fir.lanes.store)

    def _regressors(self) -> list[Number]:
        """Clip the input to -1, 0 or 1, which is all that the update needs of it."""
        if not self._is_ternary:
            return list(self._context.x)
        with self._pipe.block("clipper", self._regressors):
            return [clip(x, self._threshold) for x in self._context.x]

    def _normalise(self, taps: Taps) -> tuple[list[Number], Step]:
        """Keep g'x as an exact sliding sum, and divide the step by it while the pass runs."""
        context, formats = self._context, NormalisedLmsFormats(self._context.spec)
        inputs = windows(context.x, taps.departed(), context.spec.weight_count)
        with self._pipe.block("normaliser", self._normalise):
            if self._is_ternary:
                threshold = None if self._options.direction is Direction.FOLLOWING_CLIP else self._threshold
                regressors, changes = zip(*(clipped_change(each, threshold) for each in inputs), strict=True)
            else:
                regressors, changes = context.x, tuple(energy_change(each) for each in inputs)
            shape, least = signed(_divisor_width(formats)), formats.least_divisor
            divisor = running_total(total(changes, "window_changes"), shape, "divisor", start=least)
            inverse = reciprocal(divisor, least, formats.reciprocal_bits)
            return list(regressors), Step(inverse.gain(self._factor, formats.gain), inverse.exponent)

    def _scalar(self, exact: Number, step: Step, favours_speed: bool) -> Number:
        """Clamp the error, scale it by the step, and carry it to the later pass that applies it.

        It is zero for a frozen sample.
        """
        formats, pipe = self._formats, self._pipe
        with pipe.block("feedback", self._scalar):
            scalar: Number
            if self._step_in_lanes:
                scalar = Ternary.sign_of(exact)
            else:
                error = (
                    step.hold(Ternary.sign_of(exact))
                    if self._takes_sign
                    else step.clamp(exact, formats.sample, favours_speed)
                )
                if self._is_ternary:
                    scalar = step.applied_to(error, formats.scalar.fraction, formats.weight)
                else:
                    scalar = step.times(error, formats.scalar.fraction)
            fitted = self._scalar_type.of(scalar.fitted(self._scalar_type.format.magnitude_bits).parts)
            return fitted.masked(self._context.adapts).wire("next_scalar")

    def _choose_scalar_type(self) -> NumberType:
        """Keep only the bits of the scalar that can differ from zero and from the sign."""
        context, formats = self._context, self._formats
        if self._step_in_lanes:
            return context.type_of(Format(2, 0), is_ternary=True)
        magnitude_bits, fraction = (
            formats.scalar.magnitude_bits + spare_bits(self._factor),
            formats.scalar.fraction,
        )
        if self._is_normalised and self._is_ternary:
            magnitude_bits = formats.weight.magnitude_bits + 1
        elif not self._is_normalised:
            error_fraction = 0 if self._takes_sign else formats.sample.fraction
            # Rounding to fewer bits than the error has can carry into one more, and a sign can be +1.
            rounding_carries = fraction < error_fraction - ceil_log2(self._options.step)
            magnitude_bits += rounding_carries + self._takes_sign
            fraction = min(fraction, error_fraction + self._factor.fraction)
        return context.type_of(Format.spanning(magnitude_bits, fraction))

    def _lane_exponent_width(self) -> int:
        """A ternary update is shifted once for all taps. Any other is shifted in each lane, to keep bits."""
        if not self._is_normalised or self._is_ternary:
            return 0
        formats = NormalisedLmsFormats(self._context.spec)
        return exponent_width(_divisor_width(formats), formats.least_divisor)


def _divisor_width(formats: NormalisedLmsFormats) -> int:
    terms = formats.spec.weight_count * formats.spec.parts
    return ((terms << formats.divisor_fraction) + formats.least_divisor).bit_length() + 1
