# amaranth: UnusedElaboratable=no
"""Cores to export, and the simulators that run their benches."""

import functools
import re
import subprocess

import numpy as np

import golden
import rtl
from golden.catalogue import HARDWARE
from synth.export.files import bundle
from synth.flow.targets import target_named
from tests.support import require

CASES = {
    **{algorithm: {"algorithm": algorithm, "taps": 5, "lanes": 2} for algorithm in HARDWARE},
    "control": {"algorithm": "nclms", "taps": 7, "lanes": 3, "control": True, "threshold": 0.05},
    "control-wide": {"algorithm": "lms", "taps": 3, "weight_width": 40, "data_width": 24, "control": True},
    "delay": {
        "algorithm": "lms",
        "taps": 4,
        "lanes": 4,
        "delay": 24,
        "data_width": 12,
        "target": "ice40-up5k",
    },
    "lookahead": {"algorithm": "clms", "taps": 3, "lanes": 3, "lookahead": 6},
    "conditioned": {"algorithm": "nlms", "taps": 21, "leakage": 2**-8, "dc_block": True, "x_delay": 5},
    "one-tap": {"algorithm": "sign-sign", "taps": 1, "data_width": 8},
}

OPTION_CASES = {
    "channels": {"algorithm": "nlms", "taps": 3, "channels": 5, "tlast": True, "control": True, "x_delay": 2},
    "complex": {"algorithm": "lms", "taps": 2, "complex": True, "references": 2, "control": True},
    "block": {"algorithm": "clms", "taps": 2, "block": 3, "data_width": 20, "channels": 2},
    "equaliser": {
        "algorithm": "clms",
        "taps": 4,
        "complex": True,
        "constellation": "16qam",
        "decimation": 2,
        "initial_tap": 1,
    },
    "variable-step": {
        "algorithm": "nlms",
        "taps": 4,
        "variable_step": True,
        "step_window": 16,
        "control": True,
    },
    "d-delay": {"algorithm": "lms", "taps": 3, "d_delay": 3, "weight_range": 32, "control": True},
}


def make_core(lanes=1, control=False, target="ecp5-85k", channels=1, tlast=False, **options):
    return rtl.Core(golden.tune(**options), lanes, control, target_named(target).dsp, channels, tlast)


def core_of(case):
    return make_core(**CASES[case])


def stimulus(spec, count):
    """Noise through a short plant, with the extreme codes at the end and a frozen stretch."""
    rng, top = np.random.default_rng(1), 1 << spec.data_width - 1
    parts = (2,) if spec.complex else ()
    x = rng.integers(-top // 4, top // 4, (count, spec.inputs, *parts))
    d = x[:, -1] // 2 - np.roll(x[:, 0], 1, axis=0) // 4
    x[-8:], d[-8:] = (rng.choice([-top, top - 1], signal[-8:].shape) for signal in (x, d))
    return x if spec.references > 1 else x.reshape(-1, *parts), d, np.arange(count) % 16 == 11


def export(name, target="ecp5-85k", samples=40, clock_mhz=None, **options):
    core = make_core(target=target, **options)
    return bundle(
        core, name, target, "the command", *stimulus(core.spec, samples + core.spec.lag), clock_mhz=clock_mhz
    )


def name_of(case):
    return "core_" + case.replace("-", "_")


@functools.cache
def exported(case):
    return export(name_of(case), **CASES[case])


def with_colliding_reads_inverted(verilog):
    """A block RAM gives no sure answer when a word is read as it is written. Give a wrong one."""

    def spoil(module):
        text = module[0]
        for enable, ram, written in re.findall(r"if \((.+)\) begin\n +(\w+)\[(.+)\] <= ", text):
            collides = f"({enable}) && ({written}) == "
            text = re.sub(rf"<= ({ram}\[(.+)\]);", rf"<= {collides}(\2) ? ~\1 : \1;", text)
        return text

    spoilt = re.sub(r"(?s)\nmodule .*?endmodule", spoil, verilog)
    assert spoilt.count(" ? ~") - verilog.count(" ? ~") == verilog.count("no_rw_check")
    return spoilt


def flip(line, column, bit):
    def damage(rows):
        words = rows[line].split()
        words[column] = f"{int(words[column], 16) ^ 1 << bit:0{len(words[column])}x}"
        rows[line] = " ".join(words)

    return damage


def write(folder, files):
    for file, text in files.items():
        (folder / file).write_text(text)


def run(folder, *command, check=True, env=None, timeout=300):
    done = subprocess.run(
        [require(command[0]), *command[1:]],
        cwd=folder,
        capture_output=True,
        text=True,
        timeout=timeout,
        env=env,
    )
    assert not check or done.returncode == 0, done.stdout[-2000:] + done.stderr[-2000:]
    return done


def icarus(folder, *arguments, check=True):
    run(folder, "iverilog", "-o", "bench.vvp", *arguments)
    return run(folder, "vvp", "bench.vvp", check=check)


def ghdl(folder, top, *files, standard="93", check=True):
    run(folder, "ghdl", "-a", f"--std={standard}", "--warn-error", *files)
    return run(folder, "ghdl", "--elab-run", f"--std={standard}", top, check=check)


def run_bench(folder, name, language, check=True):
    sources = f"{name}.{language}", f"{name}_tb.{language}"
    if language == "v":
        return icarus(folder, *sources, check=check)
    return ghdl(folder, f"{name}_tb", *sources, check=check)


def verilator(folder, top, *arguments):
    """Build a simulation, for the least compile time, and return the command that runs it."""
    quick = ["-MAKEFLAGS", "OPT_FAST=-O0 OPT_GLOBAL=-O0", "--output-split", "0"]
    run(folder, "verilator", "--binary", *quick, "--top-module", top, *arguments)
    return str(folder / "obj_dir" / f"V{top}")
