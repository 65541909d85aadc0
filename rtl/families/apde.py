"""AP-DE in the form that costs two multiplications a tap, like NLMS.

The direction is never formed. An update adds a multiple of each of the last ``order + 1`` input vectors,
so those multiples are kept as scalars, the *pending* terms. Only the oldest goes to the lanes each sample,
and the output is corrected for the others.
"""

from amaranth import Mux

from golden.families.apde.formats import ApdeFormats
from golden.families.apde.options import ApdeOptions
from rtl.blocks.arith import shift_right
from rtl.blocks.conditioning import saturate
from rtl.blocks.numbers import Number
from rtl.blocks.reciprocal import Reciprocal
from rtl.blocks.serial import SerialMultiplier, Term
from rtl.blocks.transversal import Taps, Transversal
from rtl.context import Context, Datapath, Outcome
from rtl.families.predictor import Predictor
from rtl.schedule.state import State
from rtl.schedule.timed import Timed
from rtl.stages.error import difference


def build(context: Context) -> Datapath:
    formats, order = context.formats, ApdeOptions.of(context.spec).order
    taps = Taps(context, context.type_of(formats.sample), age=order)
    fir = Transversal(context, taps, context.type_of(formats.scalar))
    (departed,) = taps.departed()
    with context.pipe.block("projection", _Projection):
        outcome = _Projection(context, departed.real).build(fir)
    taps.send(context.x)
    return Datapath([outcome], fir.lanes.store)


class _Projection:
    """Predict the input from its past, and find the step along what is left: on one serial multiplier.

    Element ``k`` of each list of states belongs to the input vector that is now ``k + 1`` samples old.
    """

    def __init__(self, context: Context, departed: Timed) -> None:
        self._context, self._pipe = context, context.pipe
        self._formats, self._options = ApdeFormats(context.spec), ApdeOptions.of(context.spec)
        formats, ages = self._formats, range(self._options.order)
        self._serial = SerialMultiplier(self._pipe, context.x_cycle + 2)
        self._predictor = Predictor(formats, len(ages), self._serial, context.x[0].real, departed)
        state = self._predictor.state
        self._last_step = state("step", formats.scalar)
        self._overlaps = [state(f"overlap{k}", self._predictor.overlap_format) for k in ages]
        self._errors = [state(f"past_error{k}", formats.past_error) for k in ages]
        self._pending = [state(f"pending{k}", formats.scalar) for k in ages]

    def build(self, fir: Transversal) -> Outcome:
        """The sums are asked for in the order in which their operands come ready."""
        formats, predictor, always = self._formats, self._predictor, self._pipe.always
        past_errors = [self._carried_error(*pair) for pair in zip(self._errors, self._overlaps, strict=True)]
        predictor.refine()
        correction = self._correction()
        *newer, oldest = predictor.overlaps()
        overlaps = [*(state.write(each) for state, each in zip(self._overlaps, newer, strict=True)), oldest]
        pairs = zip(past_errors, predictor.a, strict=True)
        predicted = self._serial.sum("error_part", [Term(error, a, negative=True) for error, a in pairs])
        inverse_energy = predictor.inverse_energy(overlaps)

        output = Number.of((fir.outputs[0].real + correction).reg("corrected_sum"))
        outcome = difference(self._context, self._context.d[0], output)
        error = outcome.error.real.clamped(formats.sample, "error")[0].reg("error")
        exact = (
            error.truncated(formats.past_error.fraction).plus_rounded(predicted).reg("exact_direction_error")
        )
        direction_error = exact.clamped(formats.past_error, "direction_error")[0].reg("direction_error")
        adapts = self._adapts()
        step = self._last_step.write(self._step(direction_error, inverse_energy, adapts), when=always)

        pending = self._with_update(step)
        fir.send([Number.of(pending[-1])], adapts)
        for state, term in zip(self._pending, [step, *pending], strict=False):
            state.write(term, after=pending[0].cycle, when=always)
        for state, newer_error in zip(self._errors, [error, *past_errors], strict=False):
            state.write(newer_error, after=step.cycle)
        self._serial.finish()
        return outcome

    def _carried_error(self, error: State, overlap: State) -> Timed:
        """Return an earlier sample's error as it is after the last update."""
        change = self._serial.sum("error_change", [Term(overlap.old, self._last_step.old, negative=True)])
        carried, _ = (
            error.old.plus_rounded(change).reg("carried").clamped(self._formats.past_error, "carried")
        )
        return carried.reg("carried_error")

    def _correction(self) -> Timed:
        """Return what the pending terms add to the filter's output."""
        pairs, partial = zip(self._predictor.gram[0][1:], self._pending, strict=True), self._formats.partial
        exact = self._serial.sum("correction", [Term(product, term.old) for product, term in pairs])
        return saturate(exact.truncated(partial.fraction), partial, "correction")

    def _adapts(self) -> Timed:
        """Once the register port has applied every pending term, the next ``order`` samples rest."""
        pipe, adapts, order = self._pipe, self._context.adapts, self._options.order
        if self._context.access is None:
            return adapts
        resting = State(pipe, "resting", order, cycle=self._serial.first_cycle)
        allowed = adapts.flag(lambda wanted, rest: wanted & ~rest[0], resting.old).element(0).reg("adapts")
        all_ones = (1 << order) - 1
        counted = resting.old.map(lambda rest, is_sample: Mux(is_sample, rest >> 1, all_ones), pipe.is_sample)
        resting.write(counted, when=pipe.always)
        return allowed

    def _step(self, direction_error: Timed, inverse_energy: Reciprocal, adapts: Timed) -> Timed:
        """Return the multiple of the direction that this sample adds to the weights."""
        formats, fraction = self._formats, self._formats.scalar.fraction
        factor = self._context.setting("STEP", formats.factor, formats.factor.code(self._options.step))
        gain = inverse_energy.gain(factor, formats.gain)
        product = self._serial.sum("scaled_error", [Term(direction_error, gain)])
        shifted = shift_right(product, inverse_energy.exponent, fraction, "shifted_error")
        step, overflow = (
            shifted.rounded(fraction).masked(adapts).reg("exact_step").clamped(formats.scalar, "step")
        )
        self._pipe.alarm(overflow)
        return step

    def _with_update(self, step: Timed) -> list[Timed]:
        """Return the pending terms with this update added. The oldest, for the lanes, goes first."""
        terms: list[Timed] = []
        for state, a in reversed(list(zip(self._pending, self._predictor.a, strict=True))):
            change = self._serial.sum("pending_change", [Term(step, a, negative=True)])
            exact = state.old.plus_rounded(change).reg("exact_pending")
            terms.insert(0, saturate(exact, self._formats.scalar, "next_pending"))
        return terms
