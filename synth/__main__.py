"""``python -m synth COMMAND``: arguments, printing and the exit status."""

import gc
import importlib
import os
import signal
import sys
from collections.abc import Sequence

from golden.spec import RequestError
from synth.cli.parser import parse
from synth.errors import CheckError
from synth.support.progress import note


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status."""
    try:
        line = parse(sys.argv[1:] if arguments is None else arguments)
        # Imported only now, and one command at a time, so that --help does not wait for numpy or numba.
        from synth.cli.merge import merge

        options = merge(line)
        return importlib.import_module(f"synth.commands.{line.command}").run(options)
    except RequestError as error:
        note(f"error: {error}")
        return 2
    except CheckError as error:
        note(f"error: {error}")
        return 1
    except OSError as error:
        note(f"error: {error} (files are written under --out, TMPDIR and ADAPTIVE_FIR_CACHE)")
        return 1
    except MemoryError:
        note("error: out of memory")
        return 1
    except KeyboardInterrupt:
        note("interrupted")
        return 130


if __name__ == "__main__":
    # A polite kill unwinds like Ctrl-C, so that tools are stopped and half-written files removed.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # A path that the terminal's encoding cannot spell must not end the run.
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    # The vectors here are short. On a busy machine, threads that wait for each other cost ten times the work.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # numba and matplotlib create a million objects that live to the end. Sweeping them as they load, and
    # again on the way out, would take a fifth of a short run.
    gc.set_threshold(200_000)
    status = main()
    gc.freeze()
    sys.exit(status)
