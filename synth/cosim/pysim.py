"""The simulator that needs no compiler: Amaranth's own, about a thousand times slower."""

from amaranth.sim import Simulator, SimulatorContext

from rtl import Core
from synth.cosim.bench import Bench, Exchange


class AmaranthSimulator:
    """One core from power-up, interpreted."""

    def __init__(self, core: Core) -> None:
        self._bench = Bench(core)
        self._exchange: Exchange | None = None
        self._outcome = (0, 0)
        self._rows: list[int] = []
        self._simulator = Simulator(self._bench)
        self._simulator.add_testbench(self._serve)

    def run(self, exchange: Exchange) -> tuple[int, int]:
        self._exchange = exchange
        while self._exchange is not None:
            self._simulator.advance()
        return self._outcome

    def weight_rows(self) -> list[int]:
        return self._rows

    async def _serve(self, ctx: SimulatorContext) -> None:
        memories = self._bench.core.weight_store.memories.values()
        words = [memory[row] for memory in memories for row in range(memory.depth)]
        words = words or [self._bench.weight_register]
        while True:
            if self._exchange is not None:
                self._outcome = self._clock(ctx, self._exchange)
                self._rows = [ctx.get(word.as_unsigned()) for word in words]
                self._exchange = None
            await ctx.delay(1e-6)

    def _clock(self, ctx: SimulatorContext, exchange: Exchange) -> tuple[int, int]:
        bench, count, wanted = self._bench, len(exchange.commands), len(exchange.holds)
        commands, gaps, holds = ([*a.tolist(), 0] for a in (exchange.commands, exchange.gaps, exchange.holds))
        taken = given = clock = 0
        while (taken < count or given < wanted) and not ctx.get(bench.fault):
            ctx.set(bench.command, commands[taken])
            ctx.set(bench.gap, gaps[taken])
            ctx.set(bench.hold, holds[given])
            ctx.set(bench.domain.clk, 1)
            ctx.set(bench.domain.clk, 0)
            if ctx.get(bench.took):
                exchange.taken_at[taken] = clock
                taken += 1
            if ctx.get(bench.gave) and given < wanted:
                exchange.results[given], exchange.given_at[given] = ctx.get(bench.result), clock
                given += 1
            clock += 1
        return ctx.get(bench.fault), given
