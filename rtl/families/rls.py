"""RLS and clipped RLS. Each sample makes two sweeps, and each first finishes the sample before.

The vector sweep takes one tap a clock: it scales ``u`` into the direction ``v``, updates the weights and
filters. The matrix sweep takes ``lanes`` elements a clock: it takes ``v v'`` times the reciprocal's
mantissa from P, forgets, and forms the next ``u = P g``. That product is exact until its one rounding,
so both halves of P get the same bits.
"""

from typing import NamedTuple

from amaranth import Cat, Const, Mux, signed

from golden.formats import Format
from rtl.blocks.arith import any_of, multiply, shift_right, total
from rtl.blocks.conditioning import exact_error, regressor
from rtl.blocks.lanes import Lanes
from rtl.blocks.reciprocal import exponent_width, reciprocal, spare_bits
from rtl.blocks.storage import History, unpack
from rtl.context import Context
from rtl.schedule.memory import BankedRam, Ram
from rtl.schedule.sequencer import Rows, Sweep, accumulate
from rtl.schedule.state import Relay
from rtl.schedule.timed import Timed


class _Operands(NamedTuple):
    """Streams for the matrix sweep: the row's element of each vector, and each lane's column."""

    row_v: Timed
    row_g: Timed
    column_v: list[Timed]
    column_g: list[Timed]
    on_diagonal: list[Timed]


def build(context: Context) -> Timed:
    """Return the exact error."""
    pipe, formats, taps = context.pipe, context.formats, context.spec.taps
    lanes = Lanes(context, context.x.cycle + 2, 1)
    octaves = exponent_width(_power_width(context) + 1, formats.least_divisor)
    with pipe.block("direction"):
        products = Ram(pipe, "u", taps, formats.p_product.width)
        u = unpack(products.read(lanes.sweep.index.at(lanes.cycle - 2)), formats.p_product, 1)[0].reg("u")
        root = Relay(pipe, "root_exponent", octaves, cycle=u.cycle, span=taps, samples_only=True)
        shifted = shift_right(u, root.output.spread(u.cycle, taps), formats.direction.fraction, "u_shifted")
        v = (
            shifted.rounded(formats.direction.fraction)
            .reg("v_rounded")
            .clamped(formats.direction, "v")[0]
            .reg("v")
        )

    scalar_bits = formats.scalar.magnitude_bits + spare_bits(context.factor)
    scalar_shape = signed(Format.spanning(scalar_bits, formats.scalar.fraction).width)
    scalar = Relay(pipe, "scalar", scalar_shape, formats.scalar.fraction, cycle=v.cycle, span=taps)
    exponent = Relay(pipe, "scalar_exponent", max(octaves - 1, 1), cycle=v.cycle, span=taps)
    leaks = Relay(pipe, "leaks", 1, cycle=v.cycle, span=taps)
    coefficients = lanes.update([scalar.output], [v], leaks.output, exponent.output)
    with pipe.block("inputs"):
        ternary = context.spec.kind.ternary
        x_cycle = coefficients[0].cycle if ternary else v.cycle
        g = x = History(lanes.sweep, "input", context.x, pipe.is_sample, x_cycle).current[0]
        if ternary:
            g = History(lanes.sweep, "clipped", regressor(context), pipe.is_sample, v.cycle).current[0]
    error = exact_error(context, lanes.filter(coefficients, [x]))

    matrix = _Matrix(context, lanes.sweep, v, g, products)
    with pipe.block("normaliser"):
        divisor = (matrix.power + pipe.constant(1)).reg("divisor")
        inverse = reciprocal(divisor, formats.least_divisor, formats.reciprocal_bits)
        indefinite = matrix.power.flag(lambda power, adapts: power[-1] & adapts, context.adapts)
        restarts = (matrix.broken | indefinite).reg("restarts")
        adapted = (context.adapts & ~restarts).reg("adapted")
        gain = inverse.gain(context.factor, formats)
    with pipe.block("feedback"):
        product = multiply(error.clamped(formats.sample, "error")[0].reg("error"), gain, "scaled_error")
        scalar.send(product.rounded(formats.scalar.fraction).masked(adapted))
        exponent.send(inverse.exponent.map(lambda octave: octave >> 1))
        root.send(inverse.exponent.map(lambda octave: (octave + 1) >> 1))
        leaks.send(adapted)
        mantissa = inverse.mantissa.map(lambda bits, octave: bits << octave[0], inverse.exponent)
        matrix.send(mantissa.masked(adapted), restarts, adapted)
    return error


def _power_width(context: Context) -> int:
    formats = context.formats
    return formats.divisor_fraction + formats.p_product.magnitude_bits + context.spec.taps.bit_length() + 1


class _Matrix:
    """The matrix sweep. It writes ``u`` to ``products`` and gives ``power``, which is ``g'u``.

    ``broken`` is whether P has left its format or has a negative diagonal element.
    """

    def __init__(self, context: Context, vector_sweep: Sweep, v: Timed, g: Timed, products: Ram) -> None:
        self._context, pipe, formats = context, context.pipe, context.formats
        taps, lanes = context.spec.taps, context.lanes
        self._words = words = -(-taps // lanes)
        self._sweep = sweep = Sweep(pipe, "matrix", v.cycle + taps, taps * words)
        rows = sweep.rows(words)
        with pipe.block("operands"):
            operands = self._operands(vector_sweep, v, g, rows)
        with pipe.block("matrix"):
            p = self._update(operands)
            pairs = zip(p, operands.column_g, strict=True)
            terms = [multiply(element, g_j, f"p_times_g{lane}") for lane, (element, g_j) in enumerate(pairs)]
            exact = accumulate(total(terms, "row_part"), rows.first, words, "row_sum")
            product = formats.p_product
            u = (
                exact.rounded(product.fraction)
                .truncated(product.fraction)
                .fitted(product.magnitude_bits)
                .reg("u_next")
            )
            complete = sweep.enable(u.cycle, pipe.is_sample) & rows.last
            products.write(rows.row.at(u.cycle).value, u.value, complete.value)
            share = multiply(u, operands.row_g.masked(rows.last).reg("g_at_row_end"), "g_times_u")
            power = sweep.total(share, "power")
            self.power = power.map(
                lambda bits: (bits + Const(0, signed(_power_width(context))))[
                    : _power_width(context)
                ].as_signed()
            )

    def send(self, mantissa: Timed, restarts: Timed, adapted: Timed) -> None:
        """Leave this sample's downdate for the next sweep."""
        self._mantissa.send(mantissa)
        self._restart.send(restarts)
        self._forgets.send(adapted & ~self._at_limit)

    def _operands(self, vector_sweep: Sweep, v: Timed, g: Timed, rows: Rows) -> _Operands:
        """Store the two vectors once to be read by row, and once to be read a word of lanes at a time."""
        pipe, taps, lanes = self._context.pipe, self._context.spec.taps, self._context.lanes
        place = vector_sweep.rows(lanes)
        word, lane, index, active = (
            stream.at(v.cycle).value
            for stream in (place.row, place.column, vector_sweep.index, vector_sweep.active)
        )
        pair = Cat(v.value, g.value)

        def split(stored: Timed) -> tuple[Timed, Timed]:
            return (
                stored.holding(stored.value[: len(v)].as_signed(), v.fraction),
                stored.holding(stored.value[len(v) : len(pair)].as_signed(), g.fraction),
            )

        by_row = Ram(pipe, "by_row", taps, len(Cat(pair, word, lane)))
        by_row.write(index, Cat(pair, word, lane), active)
        row = by_row.read(rows.row).reg("row")
        diagonal_word, diagonal_lane = row.value[len(pair) : len(pair) + len(word)], row.value[-len(lane) :]
        in_word = row.flag(lambda _, column: column == diagonal_word, rows.column)
        on_diagonal = [
            in_word.map(lambda hit, k=k: hit & (diagonal_lane == k)).reg("on_diagonal") for k in range(lanes)
        ]
        columns = []
        for k in range(lanes):
            by_column = Ram(pipe, f"column{k}", self._words, len(pair))
            by_column.write(word, pair, active & (lane == k))
            stored = by_column.read(rows.column.at(rows.column.cycle + 2))
            spare = k > (taps - 1) % lanes
            columns.append(split((stored.masked(~rows.last) if spare else stored).reg(f"column{k}")))
        return _Operands(*split(row), [v_j for v_j, _ in columns], [g_j for _, g_j in columns], on_diagonal)

    def _relay(
        self, name: str, shape: object, cycle: int, fraction: int = 0, init: int = 0
    ) -> tuple[Relay, Timed]:
        count = self._sweep.count
        relay = Relay(
            self._context.pipe, name, shape, fraction, cycle=cycle, span=count, samples_only=True, init=init
        )
        return relay, relay.output.spread(cycle, count)

    def _update(self, operands: _Operands) -> list[Timed]:
        context, pipe, formats, sweep = self._context, self._context.pipe, self._context.formats, self._sweep
        shape, fraction = signed(formats.mantissa.width + 1), formats.mantissa.fraction
        self._mantissa, mantissa = self._relay("mantissa", shape, operands.row_v.cycle, fraction)
        scaled = multiply(operands.row_v, mantissa, "scaled_v")
        downdates = [multiply(scaled, v_j, f"downdate{lane}") for lane, v_j in enumerate(operands.column_v)]
        cycle = downdates[0].cycle
        self._restart, restart = self._relay("restart", 1, cycle - 1, init=1)
        self._forgets, forgets = self._relay("forgets", 1, cycle + 1)
        ram = BankedRam(pipe, "p", sweep.count, formats.p.width * context.lanes)
        word = ram.read(sweep.index.at(cycle - 2 - ram.clocks)).reg("p_word")
        stored = unpack(word, formats.p, context.lanes)
        first = Const(formats.p.code(formats.first_p), signed(formats.p.width))
        limit_bit = formats.p.code(context.spec.p_limit or 1.0).bit_length() - 1
        elements, faults, limits = [], [], []
        for lane, (old, downdate, diagonal) in enumerate(
            zip(stored, downdates, operands.on_diagonal, strict=True)
        ):
            old = old.map(lambda own, again, on: Mux(again, Mux(on, first, 0), own), restart, diagonal).reg(
                f"p{lane}_old"
            )
            less = old.minus_rounded(downdate).reg(f"p{lane}_downdated")
            growth = (
                multiply(less, context.inflation, f"p{lane}_growth").masked(forgets).reg(f"p{lane}_forgotten")
            )
            new = less.plus_rounded(growth).reg(f"p{lane}_new")
            negative = new.flag(lambda bits, on: on & bits[-1], diagonal)
            faults.append((new.exceeds(formats.p.magnitude_bits) | negative).reg("p_fault"))
            elements.append(new.fitted(formats.p.magnitude_bits))
            limits.append(
                elements[-1].flag(lambda bits, on: on & bits[limit_bit:].any(), diagonal).reg("p_large")
            )
        cycle = elements[0].cycle
        enable = sweep.enable(cycle, pipe.is_sample).value
        ram.write(sweep.index.at(cycle).value, Cat(element.value for element in elements), enable)
        self.broken = sweep.any(any_of(faults, "p_faults"), "p_broken")
        self._at_limit = sweep.any(any_of(limits, "p_limits"), "p_at_limit")
        return elements
