"""The simulator that needs no compiler: Amaranth's own, about a thousand times slower."""

from amaranth.sim import Simulator, SimulatorContext

from rtl import Core
from rtl.shell.layout import as_integers
from synth.cosim.transactor import Command, Commands, Observation, Transactor


class AmaranthSimulator:
    """One core from power-up, interpreted."""

    def __init__(self, core: Core) -> None:
        self._transactor = Transactor(core)
        self._pending: tuple[Commands, Observation] | None = None
        self._rows: list[int] = []
        self._simulator = Simulator(self._transactor)
        self._simulator.add_testbench(self._serve)

    def run(self, commands: Commands) -> Observation:
        seen = Observation.blank(commands, len(self._transactor.result))
        self._pending = commands, seen
        while self._pending is not None:
            self._simulator.advance()
        return seen

    def weight_rows(self) -> list[int]:
        return self._rows

    async def _serve(self, ctx: SimulatorContext) -> None:
        memories = self._transactor.core.weight_store.memories.values()
        rows = [memory[row] for memory in memories for row in range(memory.depth)]
        rows = rows or [self._transactor.weight_register]
        while True:
            if self._pending is not None:
                self._clock(ctx, *self._pending)
                self._rows = [ctx.get(row.as_unsigned()) for row in rows]
                self._pending = None
            await ctx.delay(1e-6)

    def _clock(self, ctx: SimulatorContext, commands: Commands, seen: Observation) -> None:
        top, count, wanted = self._transactor, len(commands.kinds), len(commands.holds)
        # One more of each, to present when the others are spent.
        kinds, words = [*commands.kinds.tolist(), Command.NONE], [*as_integers(commands.words), 0]
        gaps, holds = [*commands.gaps.tolist(), 0], [*commands.holds.tolist(), 0]
        taken = given = clock = 0
        while (taken < count or given < wanted) and not ctx.get(top.violation):
            ctx.set(top.command, kinds[taken])
            ctx.set(top.word, words[taken])
            ctx.set(top.gap, gaps[taken])
            ctx.set(top.hold, holds[given])
            ctx.set(top.domain.clk, 1)
            ctx.set(top.domain.clk, 0)
            if ctx.get(top.took):
                seen.taken_at[taken] = clock
                taken += 1
            if ctx.get(top.gave) and given < wanted:
                seen.words[given] = list(ctx.get(top.result).to_bytes(seen.words.shape[1], "little"))
                seen.saturated[given], seen.given_at[given] = ctx.get(top.saturated), clock
                given += 1
            clock += 1
        seen.arrived, seen.violation = given, ctx.get(top.violation)
