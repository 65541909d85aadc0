"""The part of AP-DE that depends only on the input, and so runs during the pass.

``G[i][j] = x(n-i)'x(n-j)`` is the Gram matrix of the last input vectors. The predictor ``a`` fits the
newest vector from the others. With ``b`` for 1 followed by ``-a``, the direction is ``sum b[k] x(n-k)``.
"""

from collections.abc import Sequence
from dataclasses import replace

from amaranth import signed

from golden.families.apde.formats import ApdeFormats
from golden.formats import Format
from rtl.blocks.arith import shift_right
from rtl.blocks.reciprocal import Reciprocal, exponent_width, reciprocal
from rtl.blocks.serial import SerialMultiplier, Term
from rtl.schedule.state import State, recent
from rtl.schedule.timed import Timed


class Predictor:
    """Keeps ``gram``, exact, from the inputs that enter and leave the filter. All its values are scalars.

    Its sums run on ``serial`` in the order of the calls. ``a[k - 1]`` belongs to the vector of age ``k``.
    """

    def __init__(
        self, formats: ApdeFormats, order: int, serial: SerialMultiplier, entering: Timed, leaving: Timed
    ) -> None:
        self._pipe, self._formats, self._order, self._serial = entering.pipe, formats, order, serial
        fraction = formats.divisor_fraction
        self._regularization = replace(
            self._pipe.constant(formats.least_divisor, fraction), name="regularization"
        )
        self._gram_format = Format((formats.spec.taps << fraction).bit_length() + 1, fraction)
        # With each predictor coefficient at most 4, this bounds the sum of b's magnitudes.
        self._growth_bits = (4 * order).bit_length()
        self.overlap_format = Format.spanning(
            self._gram_format.magnitude_bits + self._growth_bits, fraction + formats.predictor.fraction
        )
        self._a_states = [self.state(f"a{age}", formats.predictor) for age in range(1, order + 1)]
        self.a: list[Timed] = [state.old for state in self._a_states]
        self.gram = self._slide_gram(recent(entering, order, "x"), recent(leaving, order, "x_out"))

    def state(self, name: str, number: Format) -> State:
        """Return a state that the serial multiplier can read from its first clock."""
        return State(self._pipe, name, signed(number.width), number.fraction, cycle=self._serial.first_cycle)

    def refine(self) -> None:
        """Make one Gauss-Seidel sweep over ``a``. Its divisors are earlier values of ``G[0][0]``."""
        formats, first_cycle = self._formats, self._serial.first_cycle
        divisor = (self.gram[0][0] + self._regularization).reg("diagonal")
        newest = reciprocal(divisor, formats.least_divisor, formats.reciprocal_bits)
        octaves, ages = exponent_width(len(divisor), formats.least_divisor), range(1, self._order + 1)
        mantissas = [self.state(f"diagonal_mantissa{age}", formats.mantissa) for age in ages]
        exponents = [State(self._pipe, f"diagonal_exponent{age}", octaves, cycle=first_cycle) for age in ages]
        for age, mantissa, exponent in zip(ages, mantissas, exponents, strict=True):
            self._refine_coefficient(age, Reciprocal(mantissa.old, exponent.old))
        done = max(self.a[-1].cycle, newest.mantissa.cycle)
        shift_in(mantissas, newest.mantissa, after=done)
        shift_in(exponents, newest.exponent, after=done)

    def overlaps(self) -> list[Timed]:
        """Return ``G b``: the product of the direction with each input vector."""
        return [self._times_b(row, "overlap").fitted(self.overlap_format.magnitude_bits) for row in self.gram]

    def inverse_energy(self, overlaps: Sequence[Timed]) -> Reciprocal:
        """Invert the direction's energy. As ``b'G b`` it is exact for any ``a``, and never negative."""
        formats, regularization = self._formats, self._regularization
        energy = self._times_b([*overlaps[:-1], overlaps[-1].reg("last_overlap")], "energy").reg("energy")
        energy_bits = self._gram_format.magnitude_bits + 2 * self._growth_bits
        magnitude_bits = max(energy_bits, regularization.format.magnitude_bits + 1) + 1
        divisor = regularization.truncated(formats.divisor_fraction).plus_rounded(energy)
        fitted = divisor.fitted(magnitude_bits).reg("divisor")
        return reciprocal(fitted, formats.least_divisor, formats.reciprocal_bits)

    def _slide_gram(self, entering: list[Timed], leaving: list[Timed]) -> list[list[Timed]]:
        """Row 0 is a sliding sum, and the other rows are its past. Only one triangle is stored."""
        ages = range(self._order + 1)
        states = {(i, j): self.state(f"gram{i}{j}", self._gram_format) for i in ages for j in ages[i:]}
        gram = {(i, j): state.write(states[i - 1, j - 1].old) for (i, j), state in states.items() if i}
        for age in ages:
            terms = [Term(entering[age], entering[0]), Term(leaving[age], leaving[0], negative=True)]
            state = states[0, age]
            gram[0, age] = state.write(state.old + self._serial.sum("gram_change", terms))
        return [[gram[min(i, j), max(i, j)] for j in ages] for i in ages]

    def _refine_coefficient(self, age: int, inverse: Reciprocal) -> None:
        formats, old = self._formats, self.a[age - 1]
        pull_to_zero = Term(self._regularization.truncated(formats.divisor_fraction), old, negative=True)
        residual = self._times_b(self.gram[age], "residual", pull_to_zero).reg("residual")
        scaled = self._serial.sum("scaled_residual", [Term(residual, inverse.mantissa)])
        change = shift_right(scaled, inverse.exponent, formats.predictor.fraction, "a_change")
        new, _ = old.plus_rounded(change).reg("exact_a").clamped(formats.predictor, "a")
        self.a[age - 1] = self._a_states[age - 1].write(new)

    def _times_b(self, row: Sequence[Timed], name: str, *more: Term) -> Timed:
        terms = [Term(element, a, negative=True) for element, a in zip(row[1:], self.a, strict=True)]
        return row[0] + self._serial.sum(f"{name}_part", [*terms, *more])


def shift_in(line: Sequence[State], newest: Timed, after: int) -> None:
    """Move each state's value on to the next, and give the first ``newest``."""
    for state, newer in zip(line, [newest, *(state.old for state in line)], strict=False):
        state.write(newer, after=after)
