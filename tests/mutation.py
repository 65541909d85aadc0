"""Plant bugs in a copy of the source, one at a time, and require that the tests catch each.

    python -m tests.mutation [WORD ...]

With words, only the bugs whose file or name has one of them are planted. All take about ten minutes.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[1]


class Bug(NamedTuple):
    """``tests`` are pytest's arguments: a quick part of the suite that must fail."""

    name: str
    file: str
    right: str
    wrong: str
    tests: tuple[str, ...]


def cores(keyword):
    return "tests/rtl/test_cores.py", "-k", keyword


def models(file, keyword=""):
    return f"tests/golden/test_{file}.py", "-k", keyword


PROOFS, CONTROL = ("tests/rtl/test_proofs.py",), ("tests/rtl/test_control.py", "-k", "clms or apde")
LMS, RLS, APDE = (cores(f"random and {name}") for name in ("lms", "rls", "apde"))

# fmt: off
BUGS = [
    Bug("rounding truncates", "rtl/timed.py", "whole + half, fraction", "whole, fraction", PROOFS),
    Bug("subtraction loses its borrow", "rtl/timed.py", "Cat(0, a.value)", "Cat(1, a.value)", PROOFS),
    Bug("overflow misses a bit", "rtl/timed.py", "max(magnitude_bits + self.fraction, 0) :]",
        "max(magnitude_bits + self.fraction + 1, 0) :]", PROOFS),
    Bug("clamps to the wrong rail", "rtl/timed.py", "Mux(exact.value[-1],", "Mux(exact.value[-2],", PROOFS),
    Bug("reciprocal overestimates", "rtl/reciprocal.py", "index + 1)", "index + 0)", PROOFS),
    Bug("output queue overflows", "rtl/streams.py", "reserved < places -", "reserved <= 1 + places -",
        PROOFS),
    Bug("stalled word is overwritten", "rtl/streams.py", "waiting, moves)\n    shell.store(core",
        "waiting, 1)\n    shell.store(core", PROOFS),
    Bug("reset leaves weights in RAM", "rtl/storage.py", '_written", resets=True', '_written"', LMS),
    Bug("reset leaves weights in registers", "rtl/storage.py", "self.init, clear.value", "self.init, 0", LMS),
    Bug("spare lanes adapt", "rtl/storage.py", "if spare else None", "if False else None", LMS),
    Bug("freeze is ignored", "rtl/core.py", "if port else ~self.freeze", "if port else Const(1)", LMS),
    Bug("outputs are not sign-extended", "rtl/core.py", "Cat(e | half, y | half)",
        "Cat(e.as_unsigned() | half.as_unsigned(), y | half)", LMS),
    Bug("threshold is inclusive", "rtl/conditioning.py", "raw > limit", "raw >= limit", PROOFS),
    Bug("fixed threshold is lopsided", "rtl/conditioning.py", "code - 1))", "code))",
        cores("random and sign")),
    Bug("DC blocker truncates", "rtl/conditioning.py", "init=1 << DC_BLOCK_BITS - 1", "init=0", LMS),
    Bug("a clamped weight is not flagged", "rtl/lanes.py", "(clamped & self.sweep.active)",
        "(clamped & ~clamped & self.sweep.active)", cores("flag")),
    Bug("the offset leaks", "rtl/lanes.py", '"loss") - offset_loss)', '"loss") + offset_loss)', LMS),
    Bug("stale updates land after reset", "rtl/relay.py", '_filled", resets=True', '_filled"', LMS),
    Bug("banks are swapped", "rtl/memory.py", "Mux(is_upper, high, low)", "Mux(is_upper, low, high)",
        cores("banked")),
    Bug("energy never falls", "rtl/lms.py", "(g - departed)", "(g + departed)", LMS),
    Bug("look-ahead races", "rtl/lookahead.py", "and pipe.period == 1", "and False",
        cores("auto and lookahead")),
    Bug("look-ahead clamps late", "rtl/lookahead.py", "sample.high + 1", "sample.high + 2", cores("limits")),
    Bug("P forgets past its limit", "rtl/rls.py", "adapted & ~self._at_limit", "adapted", RLS),
    Bug("broken P goes unseen", "rtl/rls.py", "(matrix.broken | indefinite)", "(indefinite | indefinite)",
        cores("rls and not banked")),
    Bug("serial sums lose a sign", "rtl/serial.py", "Cat(carry, term)", "Cat(0, term)", APDE),
    Bug("AP-DE adapts too soon after an access", "rtl/apde.py", "wanted & ~rest[0]", "wanted", CONTROL),
    Bug("FREEZE is ignored", "rtl/control.py", "self.freeze.eq(freeze)", "self.freeze.eq(0)", CONTROL),
    Bug("weights are read with their offset", "rtl/control.py", "read - self._formats.weight_offset", "read",
        CONTROL),
    Bug("factors are 6 % off", "golden/factors.py", "TOLERANCE = 0.029", "TOLERANCE = 0.06", models("spec")),
    Bug("samples truncate", "golden/formats.py", "np.floor(scaled + 0.5)", "np.floor(scaled)",
        models("spec")),
    Bug("default weights are too short", "golden/spec.py", "max(step_bits + 5,", "min(0,",
        models("faults", "stall")),
    Bug("weights span only -1 to 1", "golden/spec.py", "INTEGER_BITS = 3", "INTEGER_BITS = 1",
        models("faults")),
    Bug("weights come out reversed", "golden/filter.py", "w = self.model.landed()[::-1]",
        "w = self.model.landed()", models("oracles")),
    Bug("ERLE covers the whole run", "golden/filter.py", "error[len(error) // 2 :]", "error",
        models("filter", "erle")),
    Bug("blocks forget their past", "golden/algorithms/base.py", "joined[len(block) :]",
        "joined[len(block) :] * False", models("filter", "blocks")),
    Bug("updates truncate", "golden/algorithms/integer.py", "direction[i] + half)", "direction[i])",
        models("faults", "unbiased")),
    Bug("regularisation is dropped", "golden/algorithms/lms.py", "scalar / (energy + regularization)",
        "scalar / (energy + 1e-12)", models("oracles", "nlms")),
    Bug("nclms clips too low", "golden/algorithms/conditioning.py", "> 3 * (", "> 2 * (",
        models("oracles", "nclms")),
    Bug("float P winds up", "golden/algorithms/rls.py", "largest < limit and not", "not",
        models("faults", "wind")),
    Bug("AP-DE ignores past d", "golden/algorithms/apde.py", "error -= weight * d[n + order - k]", "pass",
        models("oracles", "apde")),
]
# fmt: on


def is_caught(bug, copy):
    source = copy / bug.file
    original = source.read_text()
    source.write_text(original.replace(bug.right, bug.wrong))
    environment = os.environ | {"PYTHONPATH": str(copy), "PYTHONDONTWRITEBYTECODE": "1"}
    command = [sys.executable, "-m", "pytest", "-x", "-q", *bug.tests]
    status = subprocess.run(command, cwd=copy, env=environment, capture_output=True).returncode
    source.write_text(original)
    return status == 1  # Not 2 or more, which would mean that the tests did not run.


def main(words):
    bugs = [bug for bug in BUGS if not words or any(word in f"{bug.file} {bug.name}" for word in words)]
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(scratch, "project")
        for folder in ("golden", "rtl", "synth", "tests"):
            shutil.copytree(ROOT / folder, copy / folder, ignore=shutil.ignore_patterns("__pycache__"))
        shutil.copy(ROOT / "pyproject.toml", copy)
        survivors = 0
        for bug in bugs:
            caught = is_caught(bug, copy)
            survivors += not caught
            print("caught  " if caught else "SURVIVED", f"{bug.file}: {bug.name}", flush=True)
    print(f"{len(bugs) - survivors} of {len(bugs)} caught")
    return int(survivors > 0)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
