"""``python -m synth report``: algorithms and sizes side by side, and the experiments behind the theory."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from synth.request import Request


def run(request: "Request") -> int:
    """Run the command and return its exit status."""
    from synth.report import command  # Each point's process imports this package, and needs no plots.

    return command.run(request)
