"""Plant bugs in a copy of the source, one at a time, and require that the tests catch each.

    python -m tests.mutation [WORD ...]

With words, only the bugs whose file or name has one of them are planted. All take about twenty minutes.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.mutation import ROOT, all_bugs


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
    bugs = [bug for bug in all_bugs() if not words or any(word in f"{bug.file} {bug.name}" for word in words)]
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
