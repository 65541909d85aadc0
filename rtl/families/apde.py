"""AP-DE in the form that costs two multiplications a tap, like NLMS.

The lanes hold ``w`` less ``sum f[k] x(n-k)``, and land only the oldest of those terms each sample.
Everything else is a few wide scalars, worked out on one serial multiplier. Most of that depends only on
the input, so it runs during the pass.
"""

from amaranth import Mux, signed

from golden.families.apde.formats import ApdeFormats
from golden.families.apde.options import ApdeOptions
from golden.formats import Format
from rtl.blocks.arith import shift_right
from rtl.blocks.conditioning import saturate
from rtl.blocks.numbers import Number
from rtl.blocks.reciprocal import Reciprocal, exponent_width, reciprocal
from rtl.blocks.serial import SerialMultiplier, Term
from rtl.blocks.transversal import Taps, Transversal
from rtl.context import Context, Datapath, Outcome
from rtl.schedule.state import State, recent
from rtl.schedule.timed import Timed
from rtl.stages.error import difference


def build(context: Context) -> Datapath:
    formats, order = context.formats, ApdeOptions.of(context.spec).order
    taps = Taps(context, context.type_of(formats.sample), age=order)
    fir = Transversal(context, taps, context.type_of(formats.scalar))
    (departed,) = taps.departed()
    with context.pipe.block("projection", _Projection):
        outcome = _Projection(context, order).build(fir, departed.real)
    taps.send(context.x)
    return Datapath([outcome], fir.lanes.store)


class _Projection:
    """Predict the input from its past, and find the step along what is left: on one serial multiplier.

    Element ``k`` of each list belongs to the input vector that is ``k`` samples old.
    """

    def __init__(self, context: Context, order: int) -> None:
        self._context, self._pipe, self._formats = context, context.pipe, ApdeFormats(context.spec)
        self._order, self._past = order, range(1, order + 1)
        self._start = context.x_cycle + 2
        self._serial = SerialMultiplier(self._pipe, self._start)
        fraction, least = self._formats.divisor_fraction, self._formats.least_divisor
        self._rho = self._pipe.constant(least, fraction)
        self._gram_format = Format((context.spec.taps << fraction).bit_length() + 1, fraction)
        # With each predictor coefficient at most 4, this bounds the sum of b's magnitudes.
        self._growth_bits = (4 * order).bit_length()

    def build(self, fir: Transversal, departed: Timed) -> Outcome:
        formats, serial, order = self._formats, self._serial, self._order
        product_format = Format.spanning(
            self._gram_format.magnitude_bits + self._growth_bits,
            formats.divisor_fraction + formats.predictor.fraction,
        )
        last_step = self._state("step", formats.scalar)
        last_products, last_errors, last_f = (
            [self._state(f"{name}{k}", state_format) for k in range(order)]
            for name, state_format in (
                ("t", product_format),
                ("past_error", formats.past_error),
                ("f", formats.scalar),
            )
        )
        gram = self._gram(departed)
        errors = [
            self._carried_error(error.old, t.old, last_step.old)
            for error, t in zip(last_errors, last_products, strict=True)
        ]
        a = self._predictor(gram)
        exact = serial.sum("correction", [Term(gram[0][k], last_f[k - 1].old) for k in self._past])
        correction = saturate(exact.truncated(formats.partial.fraction), formats.partial, "correction")
        products = [
            self._residual(gram[k], a, "t").fitted(product_format.magnitude_bits) for k in range(order + 1)
        ]
        products[:order] = [state.write(t) for state, t in zip(last_products, products, strict=False)]
        error_part = serial.sum(
            "error_part", [Term(errors[k - 1], a[k - 1], negative=True) for k in self._past]
        )
        inverse = self._inverse_energy(products, a)

        output = Number.of((fir.outputs[0].real + correction).reg("corrected_sum"))
        outcome = difference(self._context, self._context.d[0], output)
        errors.insert(0, outcome.error.real.clamped(formats.sample, "error")[0].reg("error"))
        exact = errors[0].truncated(formats.past_error.fraction).plus_rounded(error_part)
        direction_error = exact.reg("exact_eps").clamped(formats.past_error, "eps")[0].reg("eps")
        adapts = self._adapts()
        step = last_step.write(self._step(direction_error, inverse, adapts), when=self._pipe.always)

        f = [self._next_f(last_f[k - 1].old, step, a[k - 1]) for k in reversed(self._past)][::-1]
        fir.send([Number.of(f[-1])], adapts)
        for state, value in zip(last_f, [step, *f], strict=False):
            state.write(value, after=f[0].cycle, when=self._pipe.always)
        for state, value in zip(last_errors, errors, strict=False):
            state.write(value, after=step.cycle)
        serial.finish()
        return outcome

    def _state(self, name: str, state_format: Format) -> State:
        return State(self._pipe, name, signed(state_format.width), state_format.fraction, cycle=self._start)

    def _gram(self, departed: Timed) -> list[list[Timed]]:
        """Return ``x(n-i)'x(n-j)``, exact. Row 0 slides, and the other rows are its past."""
        entering = recent(self._context.x[0].real, self._order, "x")
        leaving = recent(departed, self._order, "x_out")
        size = self._order + 1
        states = {
            (i, j): self._state(f"gram{i}{j}", self._gram_format) for i in range(size) for j in range(i, size)
        }
        gram = {(i, j): state.write(states[i - 1, j - 1].old) for (i, j), state in states.items() if i}
        for k in range(size):
            terms = [Term(entering[k], entering[0]), Term(leaving[k], leaving[0], negative=True)]
            gram[0, k] = states[0, k].write(states[0, k].old + self._serial.sum("gram_change", terms))
        return [[gram[min(i, j), max(i, j)] for j in range(size)] for i in range(size)]

    def _carried_error(self, error: Timed, product: Timed, step: Timed) -> Timed:
        """Return an earlier sample's error as it is after the last update."""
        change = self._serial.sum("error_change", [Term(product, step, negative=True)])
        return (
            error.plus_rounded(change)
            .reg("carried")
            .clamped(self._formats.past_error, "carried")[0]
            .reg("carried_error")
        )

    def _residual(
        self, row: list[Timed], a: list[Timed], name: str, extra: list[Term] | None = None
    ) -> Timed:
        """Return one element of ``G b``, where ``b`` is 1 followed by ``-a``."""
        terms = [Term(row[k], a[k - 1], negative=True) for k in self._past] + (extra or [])
        return row[0] + self._serial.sum(f"{name}_part", terms)

    def _predictor(self, gram: list[list[Timed]]) -> list[Timed]:
        """One Gauss-Seidel sweep from the last sample's ``a``. The divisors are the past of ``G00 + rho``."""
        formats, pipe = self._formats, self._pipe
        divisor = (gram[0][0] + self._rho).reg("diagonal")
        newest = reciprocal(divisor, formats.least_divisor, formats.reciprocal_bits)
        octaves = exponent_width(len(divisor), formats.least_divisor)
        mantissas = [self._state(f"diagonal_mantissa{k}", formats.mantissa) for k in self._past]
        exponents = [State(pipe, f"diagonal_exponent{k}", octaves, cycle=self._start) for k in self._past]
        states = [self._state(f"a{k}", formats.predictor) for k in self._past]
        a = [state.old for state in states]
        rho = self._rho.truncated(formats.divisor_fraction)
        for k, mantissa, exponent in zip(self._past, mantissas, exponents, strict=True):
            residual = self._residual(gram[k], a, "residual", [Term(rho, a[k - 1], negative=True)]).reg(
                "residual"
            )
            scaled = self._serial.sum("scaled_residual", [Term(residual, mantissa.old)])
            change = shift_right(scaled, exponent.old, formats.predictor.fraction, "a_change")
            exact = a[k - 1].plus_rounded(change).reg("exact_a")
            a[k - 1] = states[k - 1].write(exact.clamped(formats.predictor, "a")[0])
        done = max(a[-1].cycle, newest.mantissa.cycle)
        for line, value in ((mantissas, newest.mantissa), (exponents, newest.exponent)):
            for state, newer in zip(line, [value, *(state.old for state in line)], strict=False):
                state.write(newer, after=done)
        return a

    def _inverse_energy(self, products: list[Timed], a: list[Timed]) -> Reciprocal:
        """Return ``1 / (phi'phi + rho)``. As ``b'G b`` it is exact for any ``a``, and never negative."""
        formats = self._formats
        products[-1] = products[-1].reg("t_last")
        energy = self._residual(products, a, "energy").reg("energy")
        bits = max(
            self._gram_format.magnitude_bits + 2 * self._growth_bits, len(self._rho) - self._rho.fraction
        )
        divisor = (
            self._rho.truncated(formats.divisor_fraction).plus_rounded(energy).fitted(bits + 1).reg("divisor")
        )
        return reciprocal(divisor, formats.least_divisor, formats.reciprocal_bits)

    def _adapts(self) -> Timed:
        """After the register port has landed every term, the next ``order`` samples may not add to them."""
        pipe, adapts = self._pipe, self._context.adapts
        if self._context.access is None:
            return adapts
        resting = State(pipe, "resting", self._order, cycle=self._start)
        allowed = adapts.flag(lambda wanted, rest: wanted & ~rest[0], resting.old).element(0).reg("adapts")
        all_ones = (1 << self._order) - 1
        resting.write(
            resting.old.map(lambda rest, real: Mux(real, rest >> 1, all_ones), pipe.is_sample),
            when=self._pipe.always,
        )
        return allowed

    def _step(self, direction_error: Timed, inverse: Reciprocal, adapts: Timed) -> Timed:
        formats = self._formats
        factor = self._context.setting("STEP", formats.factor, formats.factor.code(formats.spec.factor))
        gain = inverse.gain(factor, formats.gain)
        product = self._serial.sum("scaled_eps", [Term(direction_error, gain)])
        shifted = shift_right(product, inverse.exponent, formats.scalar.fraction, "shifted_eps")
        exact = shifted.rounded(formats.scalar.fraction).masked(adapts).reg("exact_step")
        step, overflow = exact.clamped(formats.scalar, "step")
        self._pipe.alarm(overflow)
        return step

    def _next_f(self, f: Timed, step: Timed, a: Timed) -> Timed:
        change = self._serial.sum("f_change", [Term(step, a, negative=True)])
        return saturate(f.plus_rounded(change).reg("exact_f"), self._formats.scalar, "next_f")
