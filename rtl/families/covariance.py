"""The matrix sweep of the RLS forms: ``lanes`` elements of P a clock, row after row.

Each element loses ``v[row] conj(v[column])`` times the reciprocal's mantissa, and then forgets. That
product is exact until its one rounding, so P stays symmetric, or Hermitian, to the last bit.
"""

from typing import NamedTuple

from amaranth import Cat, Const, Mux, signed

from golden.factors import ceil_div
from golden.families.rls.formats import RlsFormats
from golden.families.rls.options import RlsOptions
from golden.formats import Format
from rtl.blocks.arith import any_of
from rtl.blocks.numbers import Number
from rtl.blocks.products import product, real_product, scaled, sum_of
from rtl.context import Context
from rtl.schedule.memory import BankedRam, Ram
from rtl.schedule.sequencer import Sweep, accumulate
from rtl.schedule.state import State
from rtl.schedule.timed import Timed


class _Elements(NamedTuple):
    """The elements of ``v`` and ``g`` at one index, as streams."""

    v: Number
    g: Number


class _Lane(NamedTuple):
    """One lane's streams: its column's elements, and where that column lies from the diagonal."""

    column: _Elements
    is_on_diagonal: Timed
    is_below_diagonal: Timed


def power_format(formats: RlsFormats) -> Format:
    """Return the format that holds ``g'u`` exactly."""
    terms = formats.spec.weight_count * formats.spec.parts
    return Format.spanning(formats.p_product.magnitude_bits + terms.bit_length(), formats.divisor_fraction)


class Covariance:
    """Downdate P for the last sample and let it forget, then multiply it by the new regressor.

    It takes the streams ``v`` and ``g`` of ``vector_sweep``, and starts when they end. It writes
    ``u = P conj(g)`` to ``u_store``. The scalar ``power`` is ``g'u``, and ``is_broken`` says that P has
    left its format or has a negative diagonal element.
    """

    def __init__(self, context: Context, vector_sweep: Sweep, v: Number, g: Number, u_store: Ram) -> None:
        self._context, self._pipe = context, context.pipe
        self._formats, self._options = RlsFormats(context.spec), RlsOptions.of(context.spec)
        size = vector_sweep.count
        self._words = ceil_div(size, context.lanes)
        self._sweep = Sweep(self._pipe, "matrix", v.cycle + size, size * self._words)
        self._rows = self._sweep.rows(self._words)
        with self._pipe.block("operands", self._operands):
            row, lanes = self._operands(vector_sweep, _Elements(v, g))
        with self._pipe.block("matrix", Covariance):
            self.power = self._multiply(self._update(row, lanes), row, lanes, u_store)

    def send(self, mantissa: Timed, restarts: Timed, adapted: Timed) -> None:
        """Leave this sample's downdate for the next sweep."""
        self._mantissa.write(mantissa)
        self._restart.write(restarts)
        self._forgets.write(adapted & ~self._is_at_limit)

    def _operands(self, vector_sweep: Sweep, vectors: _Elements) -> tuple[_Elements, list[_Lane]]:
        """Store v and g once to be read by row, and once to be read a word of columns at a time."""
        pipe, rows, size, lanes = self._pipe, self._rows, vector_sweep.count, self._context.lanes
        v_type, g_type, place = vectors.v.type, vectors.g.type, vector_sweep.rows(lanes)
        word, lane, index, active = (
            stream.at(vectors.v.cycle).value
            for stream in (place.row, place.column, vector_sweep.index, vector_sweep.active)
        )
        pair = Cat(v_type.pack([vectors.v]).value, g_type.pack([vectors.g]).value)

        def split(stored: Timed) -> _Elements:
            upper = stored.with_bits(stored.value[v_type.width :])
            return _Elements(*v_type.unpack(stored, 1), *g_type.unpack(upper, 1))

        # A row's own word and lane ride along, to say where it crosses the diagonal.
        by_row = Ram(pipe, "by_row", size, len(Cat(pair, word, lane)), output_register=True)
        by_row.write(index, Cat(pair, word, lane), active)
        row = by_row.read(rows.row)
        diagonal_word, diagonal_lane = row.value[len(pair) : len(pair) + len(word)], row.value[-len(lane) :]
        column_word = rows.column.at(row.cycle)

        def operands_of(k: int) -> _Lane:
            by_column = BankedRam(pipe, f"column{k}", self._words, len(pair))
            by_column.write(word, pair, active & (lane == k))
            stored = by_column.read(rows.column.at(row.cycle + 1 - by_column.clocks))
            is_spare = k > (size - 1) % lanes
            is_on = column_word.map(lambda at: (at == diagonal_word) & (diagonal_lane == k))
            is_below = column_word.map(lambda at: at < diagonal_word + (diagonal_lane > k))
            column = split((stored.masked(~rows.last) if is_spare else stored).reg(f"column{k}"))
            return _Lane(column, is_on.reg("on_diagonal"), is_below)

        return split(row), [operands_of(k) for k in range(lanes)]

    def _for_whole_sweep(self, state: State) -> Timed:
        return state.old.spread(state.old.cycle, self._sweep.count)

    def _update(self, row: _Elements, lanes: list[_Lane]) -> list[Number]:
        """Return the new elements of P, and write them back."""
        pipe, formats, sweep, count = self._pipe, self._formats, self._sweep, self._sweep.count
        shape, fraction = signed(formats.mantissa.width + 1), formats.mantissa.fraction
        self._mantissa = State(pipe, "mantissa", shape, fraction, cycle=row.v.cycle, span=count)
        scaled_v = scaled(row.v, self._for_whole_sweep(self._mantissa), "scaled_v")
        downdates = [
            self._mirrored(
                product(scaled_v, lane.column.v, f"downdate{k}", conjugate=True), lane, f"downdate{k}"
            )
            for k, lane in enumerate(lanes)
        ]
        cycle = downdates[0].cycle
        self._restart = State(pipe, "restart", 1, cycle=cycle - 1, span=count, init=1)
        self._forgets = State(pipe, "forgets", 1, cycle=cycle + 1, span=count)

        p_type = self._context.type_of(formats.p)
        ram = BankedRam(pipe, "p", count, p_type.width * len(lanes))
        stored = p_type.unpack(ram.read(sweep.index.at(cycle - 2 - ram.clocks)).reg("p_word"), len(lanes))
        exact = [
            self._forget(self._or_first(old, lane, f"p{k}").minus_rounded(downdate), lane, f"p{k}")
            for k, (old, downdate, lane) in enumerate(zip(stored, downdates, lanes, strict=True))
        ]
        elements = [element.fitted(formats.p.magnitude_bits) for element in exact]
        word = p_type.pack(elements)
        ram.write(
            sweep.index.at(word.cycle).value, word.value, sweep.enable(word.cycle, pipe.is_sample).value
        )
        self._watch(exact, lanes)
        return elements

    def _or_first(self, old: Number, lane: _Lane, name: str) -> Number:
        """Return an element as stored, or as it is after reset if P starts again."""
        formats, restarts = self._formats, self._for_whole_sweep(self._restart)
        first = Const(formats.p.code(self._options.first_p), signed(formats.p.width))
        real = old.real.map(
            lambda own, again, on: Mux(again, Mux(on, first, 0), own), restarts, lane.is_on_diagonal
        )
        return Number.of(real, *(part.masked(~restarts) for part in old.parts[1:])).reg(f"{name}_old")

    def _forget(self, downdated: Number, lane: _Lane, name: str) -> Number:
        """Divide by the forgetting factor, which is to grow by a small share."""
        number = self._formats.inflation
        share = self._context.setting("FORGETTING", number, number.code(self._options.inflation))
        element = downdated.reg(f"{name}_downdated")
        growth = self._mirrored(scaled(element, share, f"{name}_growth"), lane, f"{name}_growth")
        wanted = growth.masked(self._for_whole_sweep(self._forgets)).reg(f"{name}_forgotten")
        return element.plus_rounded(wanted).reg(f"{name}_new")

    def _mirrored(self, change: Number, lane: _Lane, name: str) -> Number:
        """Below the diagonal an imaginary part must round its ties downward, to mirror the one above."""
        if len(change.parts) == 1 or change.real.fraction <= self._formats.p.fraction:
            return change
        real, imaginary = change.parts
        lowered = imaginary.map(lambda bits, is_below: bits - is_below, lane.is_below_diagonal)
        return Number.of(real, lowered).reg(f"{name}_mirrored")

    def _watch(self, elements: list[Number], lanes: list[_Lane]) -> None:
        formats = self._formats
        limit_bit = formats.p.code(self._options.p_limit).bit_length() - 1
        faults, limits = [], []
        for element, lane in zip(elements, lanes, strict=True):
            fault = element.real.flag(lambda bits, on: on & bits[-1], lane.is_on_diagonal)
            for part in element.parts:
                fault |= part.exceeds(formats.p.magnitude_bits)
            faults.append(fault.reg("p_fault"))
            real = element.real.fitted(formats.p.magnitude_bits)
            limits.append(
                real.flag(lambda bits, on: on & bits[limit_bit:].any(), lane.is_on_diagonal).reg("p_large")
            )
        self.is_broken = self._sweep.any(any_of(faults, "p_faults"), "p_broken")
        self._is_at_limit = self._sweep.any(any_of(limits, "p_limits"), "p_at_limit")

    def _multiply(self, p: list[Number], row: _Elements, lanes: list[_Lane], u_store: Ram) -> Timed:
        """Store ``u``, and return ``g'u``."""
        pipe, formats, rows = self._pipe, self._formats, self._rows
        terms = [
            product(element, lane.column.g, f"p_times_g{k}", conjugate=True)
            for k, (element, lane) in enumerate(zip(p, lanes, strict=True))
        ]
        exact = sum_of(terms, "row_part").each(
            lambda part: accumulate(part, rows.first, self._words, "row_sum")
        )
        rounded = exact.rounded(formats.p_product.fraction).truncated(formats.p_product.fraction)
        u = rounded.fitted(formats.p_product.magnitude_bits).reg("u_next")
        is_complete = self._sweep.enable(u.cycle, pipe.is_sample) & rows.last
        word = self._context.type_of(formats.p_product).pack([u])
        u_store.write(rows.row.at(u.cycle).value, word.value, is_complete.value)
        share = real_product(u, row.g.masked(rows.last).reg("g_at_row_end"), "g_times_u")
        return self._sweep.total(share, "power").resized(power_format(formats))
