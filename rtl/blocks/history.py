"""The delay line of a filter, moved along in place by each pass."""

from collections.abc import Sequence

from amaranth import Mux

from rtl.blocks.numbers import Number
from rtl.blocks.storage import ZEROS, RamBank, RegisterBank
from rtl.schedule.sequencer import Sweep
from rtl.schedule.state import State
from rtl.schedule.timed import Timed


class History:
    """The newest values of a signal, newest first, moved along in place by each pass.

    It moves on by all of ``arriving``, newest first, in the passes for which ``advances`` holds. Both are
    needed two clocks before ``cycle``. Several references, the samples of a symbol and the samples of a
    block are all such a stride.

    ``current`` is the vector: a stream for each lane from ``cycle``, and then ``overhang`` more, which show
    the elements just past each word. They let the older samples of a block see their own vectors.

    In RAM, ``previous`` is what the vector was before. The lanes that the last word does not need are
    zero in ``previous`` with ``keep_previous``, or else in ``current`` unless there is an overhang.
    """

    def __init__(
        self,
        sweep: Sweep,
        name: str,
        arriving: Sequence[Number],
        advances: Timed,
        cycle: int,
        *,
        overhang: int = 0,
        keep_previous: bool = False,
    ) -> None:
        self._sweep, self._name, self._advances, self._stride = sweep, name, advances, len(arriving)
        element, shown = arriving[0].type, sweep.lanes + overhang
        newest = [value.spread(cycle - 1, 1) for value in arriving]
        if sweep.depth == 1:
            registers = RegisterBank(sweep, name, element, ZEROS, shown)
            self.current = registers.replace([*newest, *registers.read(cycle - 1)][:shown], advances)
            return

        spare = range(sweep.length, sweep.count * sweep.lanes)
        if not keep_previous:
            spare = range(0) if overhang else range(spare.start - self._stride, spare.stop - self._stride)
        bank = RamBank(sweep, name, element)
        self.previous = bank.read(cycle, blanked=spare)
        line = self._carry(newest, cycle) + self.previous
        self.current = line[:shown]
        bank.write(line[: sweep.lanes], advances)

    def departed(self) -> list[Number]:
        """Return the value that each of ``arriving`` pushes out, without waiting for the pass."""
        sweep, leaving = self._sweep, []
        for position in range(self._stride):
            word, lane = divmod(range(position, sweep.length, self._stride)[-1], sweep.lanes)
            oldest = self.current[lane]
            element = oldest.type
            state = State(
                sweep.pipe, f"{self._name}_departed", *element.word(), cycle=oldest.cycle, span=sweep.count
            )
            state.write(element.pack([oldest]).element(word), when=self._advances)
            leaving += element.unpack(state.old, 1)
        return leaving

    def _carry(self, newest: list[Number], cycle: int) -> list[Number]:
        """Return the registers for what moves on into the next word. They start with the new values."""
        pipe, element = self._sweep.pipe, newest[0].type
        carried = [element.new(pipe, f"{self._name}_carried", cycle) for _ in newest]
        pushed_out = (carried + self.previous)[self._sweep.lanes :]
        for target, first, later in zip(carried, newest, pushed_out, strict=True):
            for register, a, b in zip(target.parts, first.parts, later.parts, strict=True):
                pipe.m.d.sync += register.value.eq(Mux(pipe.strobe(cycle - 1), a.value, b.value))
        return carried
