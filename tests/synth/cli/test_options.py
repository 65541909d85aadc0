import os
import subprocess
import sys
from pathlib import Path

import pytest

from synth.cli import options
from synth.cli.merge import read_command_line


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("", "required: COMMAND"),
        ("simulate --tap 4", "did you mean --taps?"),
        ("simulate --erle 30", "it is for design"),
        ("simulate far.wav mic.wav", "follow --x and --d"),
        ("simulate --x far.wav", "--x and --d go together"),
        ("simulate --x far.wav --d mic.wav", "cannot read far.wav"),
        ("simulate --x a --d b --scenario ar", "cannot be given with --x"),
        ("simulate --scenario pink", "choose from white"),
        ("simulate --scale 2", "for the files"),
        ("simulate --radix hex", "--radix is for the files"),
        ("simulate --taps 4 --taps 8", "--taps is given 2 times"),
        ("simulate --x a --d b --d c", "--d is given 2 times"),
        ("simulate --dc-block --no-dc-block", "--dc-block is given 2 times"),
        ("simulate --step 0", "--step must be a number from"),
        ("simulate --step 1/0", "--step must be a number"),
        ("simulate --step inf", "--step must be a number"),
        ("simulate --algorithm rls --step 0.1", "does not apply to rls"),
        ("simulate --algorithm ap --engine fixed", "only a float model"),
        ("simulate --algorithm ap --weight-width 20", "--weight-width does not apply"),
        ("simulate --algorithm ap --lanes 2", "--lanes does not apply"),
        ("simulate --engine rtl --runs 2", "--runs is for"),
        ("simulate --train 100", "give --constellation"),
        ("simulate --constellation pam4 --scenario white", "multipath"),
        ("simulate --scenario multipath", "--constellation"),
        ("simulate --scenario call --runs 2", "--runs"),
        ("simulate --constellation pam2 --runs 2", "--runs"),
        ("simulate --algorithm lms --variable-step", "does not apply to lms"),
        ("simulate --algorithm rls --channels 2", "--channels"),
        ("simulate --algorithm ap --tlast", "--tlast does not apply"),
        ("simulate --algorithm apde --x a --x b --d c", "--references"),
        ("build --algorithm lms --block 2 --board icebreaker", "--board does not go with --block"),
        ("build --algorithm pap", "only a float model"),
        ("build --target xc7 --place-seed 2", "not routed"),
        ("build --board icebreaker --target xc7", "carries ice40-up5k"),
        ("build --board breadboard", "choose from icebreaker"),
        # Limits.
        ("build --taps 0", "from 1 to 16384"),
        ("build --taps 16385", "from 1 to 16384"),
        ("build --algorithm rls --taps 129", "from 1 to 128"),
        ("build --algorithm apde --taps 4097", "from 1 to 4096"),
        ("build --data-width 25", "from 8 to 24"),
        ("build --weight-width 57", "from 8 to 56"),
        ("build --weight-width 20 --coefficient-width 21", "cannot exceed"),
        ("build --taps 8 --lanes 9", "from 1 to 8"),
        ("build --taps 4096 --lanes 1025", "from 1 to 1024"),
        ("build --x-delay 99999999999", "from 0 to 65536"),
        ("build --channels 1025", "from 1 to 1024"),
        ("build --references 9", "from 1 to 8"),
        ("build --algorithm lms --block 17", "from 1 to 16"),
        ("build --weight-range 3", "power of two"),
        ("simulate --samples 10000001", "from 1 to 10000000"),
        ("simulate --runs 10001", "from 1 to 10000"),
        ("report --taps " + ",".join(map(str, range(1, 2000))), "from 1 to 2000 points"),
        # Names.
        ("build --name module", "reserved"),
        ("build --name Entity", "reserved"),
        ("build --name a__b", "not legal"),
        ("build --name ../up", "not legal"),
    ],
    ids=lambda value: value[:44],
)
def test_a_wrong_request_gets_one_message_and_writes_nothing(command, line, message):
    (error,) = command(line, 2).err.splitlines()
    assert error.startswith("error: ") and message in error
    assert not os.listdir()


@pytest.mark.parametrize("text", ["0.0078125", "7.8125e-3", "1/128", "2^-7", "2**-7"])
def test_a_step_as_engineers_write_it(text):
    assert read_command_line(["simulate", "--step", text]).filter.step == 2.0**-7


@pytest.mark.parametrize("name", options.COMMANDS)
def test_help_loads_no_heavy_library(name):
    finished = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "synth", name, "--help"],
        cwd=Path(__file__).parents[3],
        capture_output=True,
        text=True,
        check=True,
    )
    assert "--taps" in finished.stdout
    assert not {"numpy", "amaranth"} & {line.split()[-1] for line in finished.stderr.splitlines()}


def test_the_manual_names_every_option():
    manual = (Path(__file__).parents[3] / "docs" / "commands.md").read_text()
    assert [name for name in options.OPTIONS if f"`{options.flag(name)}" not in manual] == []
