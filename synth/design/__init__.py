"""``python -m synth design``: from two recordings and a chip to the cheapest filter that meets a goal."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from synth.request import Request


def run(request: "Request") -> int:
    """Run the command and return its exit status."""
    from synth.design import command  # Other commands use the diagnosis, and need none of the search.

    return command.run(request)
