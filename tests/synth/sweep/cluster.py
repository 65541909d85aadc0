"""A Dask scheduler and two workers on loopback. Prints its address, and when its input ends their tasks."""

import asyncio
import sys

from distributed import Scheduler, Worker

LOOPBACK = {"host": "127.0.0.1", "dashboard": False, "dashboard_address": "127.0.0.1:0"}


def stay_on_loopback(event, arguments):
    if event == "socket.connect" and arguments[1][0] != LOOPBACK["host"]:
        raise RuntimeError(f"the test's cluster tried to reach {arguments[1]}")


async def serve():
    async with (
        Scheduler(port=0, **LOOPBACK) as scheduler,
        Worker(scheduler.address, nthreads=1, **LOOPBACK) as first,
        Worker(scheduler.address, nthreads=1, **LOOPBACK) as second,
    ):
        print(scheduler.address, flush=True)
        await asyncio.to_thread(sys.stdin.read)
        print(first.state.executed_count, second.state.executed_count)


if __name__ == "__main__":
    sys.addaudithook(stay_on_loopback)
    asyncio.run(serve())
