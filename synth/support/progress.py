"""Progress and remarks, on standard error so that standard output holds only results."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_SECONDS_BETWEEN_UPDATES = 5.0


def note(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def warn(text: str) -> None:
    note(f"warning: {text}")


@contextmanager
def step(text: str) -> Iterator[Callable[[float], None]]:
    """Announce a step, and its duration if it was long.

    Yields a function that takes the share done so far, from 0 to 1, and prints it every few seconds.
    """
    note(f"{text} ...")
    started = shown = time.monotonic()

    def advance(share: float) -> None:
        nonlocal shown
        if share < 1 and time.monotonic() - shown >= _SECONDS_BETWEEN_UPDATES:
            shown = time.monotonic()
            note(f"  {share:.0%}")

    yield advance
    if (seconds := time.monotonic() - started) >= _SECONDS_BETWEEN_UPDATES:
        note(f"  done in {seconds:.0f} s")
