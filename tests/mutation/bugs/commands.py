from tests.mutation import Bug


def commands(file, keyword):
    return f"tests/synth/{file}.py", "-k", keyword


# fmt: off
BUGS = [
    Bug("commands: an option given twice is taken", "synth/cli/parser.py",
        "if len(words) > 1:", "if False:", commands("cli/test_options", "dc-block")),
    Bug("commands: only the second half counts as the end", "synth/analysis/measure.py",
        "_ENDING_SHARE = 0.1", "_ENDING_SHARE = 0.5", commands("commands/test_harm", "very_end")),
    Bug("commands: a failure on defaults exits 0", "synth/runs/harm.py",
        "keys() - options.stored_choices)", "keys())", commands("commands/test_harm", "run_on_defaults")),
    Bug("commands: a missed clock passes", "synth/runs/routing.py",
        "if fmax_mhz < hardware.clock_mhz:", "if False:", commands("commands/test_build", "closes")),
    Bug("commands: the symbols ignore the delay of d", "synth/runs/equaliser.py",
        "trace.samples) - spec.d_delay", "trace.samples)", commands("commands/test_features", "drifting")),
]
# fmt: on
