"""RLS and clipped RLS. Each sample makes two sweeps, and each first finishes the sample before.

The vector sweep takes one tap a clock: it scales ``u`` into the direction ``v``, updates the weights and
filters. The matrix sweep of ``rtl.families.covariance`` then downdates P and forms the next ``u``.
"""

from golden.families.rls.formats import RlsFormats
from golden.families.rls.options import RlsOptions
from golden.formats import Format
from golden.spec import RequestError
from rtl.blocks.arith import shift_right
from rtl.blocks.conditioning import clip
from rtl.blocks.history import History
from rtl.blocks.lanes import Lanes, Update, tap_sweep
from rtl.blocks.numbers import Number
from rtl.blocks.reciprocal import Reciprocal, exponent_width, reciprocal, spare_bits
from rtl.context import Context, Datapath
from rtl.families.covariance import Covariance, power_format
from rtl.schedule.memory import Ram
from rtl.schedule.state import State
from rtl.schedule.timed import Timed
from rtl.stages.error import difference
from rtl.stages.step import Step


def build(context: Context) -> Datapath:
    if context.pipe.channel:
        raise RequestError("--channels is for the LMS family and apde: the RLS forms keep one matrix P")
    return _Rls(context).build()


class _Rls:
    """``1 / (1 + g'u)`` is a mantissa and an exponent. Half of the exponent scales ``v``, half the scalar."""

    def __init__(self, context: Context) -> None:
        self._context, self._pipe = context, context.pipe
        self._formats, self._options = RlsFormats(context.spec), RlsOptions.of(context.spec)
        formats = self._formats
        self._factor = context.setting("GAIN", formats.factor, formats.factor.code(self._options.gain))
        self._sweep, self._cycle = tap_sweep(context, lanes=1)
        self._exponent_width = exponent_width(power_format(formats).width + 1, formats.least_divisor)

    def build(self) -> Datapath:
        """Scale the error by the gain, and leave it and the downdate of P for the next pass."""
        context, pipe, formats, count = self._context, self._pipe, self._formats, self._sweep.count
        v, u_store, v_exponent = self._direction()
        magnitude_bits = formats.scalar.magnitude_bits + spare_bits(self._factor)
        scalar_type = context.type_of(Format.spanning(magnitude_bits, formats.scalar.fraction))
        scalar = State(pipe, "scalar", *scalar_type.word(), cycle=v.cycle, span=count)
        exponent = State(pipe, "scalar_exponent", max(self._exponent_width - 1, 1), cycle=v.cycle, span=count)
        leaks = State(pipe, "leaks", 1, cycle=v.cycle, span=count)

        lanes = Lanes(context, self._sweep)
        update = Update(scalar_type.unpack(scalar.old, 1), [v])
        weights = lanes.update(lanes.increments([update], exponent.old, conjugate=False), leaks.old)
        x, g = self._histories(weights[0].cycle, v.cycle)
        outcome = difference(context, context.d[0], lanes.filter(weights, [x]))

        covariance = Covariance(context, self._sweep, v, g, u_store)
        inverse, gain, restarts, adapted = self._normalise(covariance)
        with pipe.block("feedback", _Rls.build):
            error = outcome.error.clamped(formats.sample, "error")[0].reg("error")
            scaled_error = Step(gain).times(error, formats.scalar.fraction).masked(adapted)
            scalar.write(scalar_type.pack([scaled_error]), when=pipe.always)
            exponent.write(inverse.exponent.map(lambda octaves: octaves >> 1), when=pipe.always)
            v_exponent.write(inverse.exponent.map(lambda octaves: (octaves + 1) >> 1))
            leaks.write(adapted, when=pipe.always)
            # An odd exponent was rounded up for v, and v enters the downdate twice.
            mantissa = inverse.mantissa.map(lambda bits, octaves: bits << octaves[0], inverse.exponent)
            covariance.send(mantissa.masked(adapted), restarts, adapted)
        return Datapath([outcome], lanes.store)

    def _direction(self) -> tuple[Number, Ram, State]:
        """Scale u = P g of the last sample by about the root of its divisor, to give the direction v."""
        pipe, formats, count = self._pipe, self._formats, self._sweep.count
        u_type, fraction = self._context.type_of(formats.p_product), formats.direction.fraction
        with pipe.block("direction", self._direction):
            u_store = Ram(pipe, "u", count, u_type.width, output_register=True)
            (u,) = u_type.unpack(u_store.read(self._sweep.index.at(self._cycle - 2)), 1)
            exponent = State(pipe, "root_exponent", self._exponent_width, cycle=u.cycle, span=count)
            shift = exponent.old.spread(u.cycle, count)
            shifted = u.each(lambda part: shift_right(part, shift, fraction, "u_shifted"))
            v, _ = shifted.rounded(fraction).reg("v_rounded").clamped(formats.direction, "v")
            return v.reg("v"), u_store, exponent

    def _histories(self, filter_cycle: int, matrix_cycle: int) -> tuple[Number, Number]:
        """Return the input vector, for the filter, and the regressor vector, for the matrix."""
        context, pipe, formats = self._context, self._pipe, self._formats

        def history(name: str, arriving: list[Number], cycle: int) -> Number:
            return History(self._sweep, name, arriving, pipe.is_sample, cycle).current[0]

        with pipe.block("inputs", History):
            if not self._options.direction.ternary:
                x = history("input", list(context.x), matrix_cycle)
                return x, x
            code = formats.threshold_code(self._options.threshold)
            threshold = context.setting("THRESHOLD", formats.sample, code)
            x = history("input", list(context.x), filter_cycle)
            return x, history("clipped", [clip(each, threshold) for each in context.x], matrix_cycle)

    def _normalise(self, covariance: Covariance) -> tuple[Reciprocal, Timed, Timed, Timed]:
        """Invert 1 + g'P g, and start P again if it is no longer positive definite."""
        formats, adapts = self._formats, self._context.adapts
        with self._pipe.block("normaliser", self._normalise):
            divisor = (covariance.power + self._pipe.constant(1)).reg("divisor")
            inverse = reciprocal(divisor, formats.least_divisor, formats.reciprocal_bits)
            is_indefinite = covariance.power.flag(lambda power, adapting: power[-1] & adapting, adapts)
            restarts = (covariance.is_broken | is_indefinite).reg("restarts")
            adapted = (adapts & ~restarts).reg("adapted")
            return inverse, inverse.gain(self._factor, formats.gain), restarts, adapted
