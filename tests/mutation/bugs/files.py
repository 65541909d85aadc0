from tests.mutation import Bug

READERS = "synth/recordings/readers"


def files(file, keyword=""):
    return f"tests/synth/recordings/test_{file}.py", "-k", keyword


# fmt: off
BUGS = [
    Bug("files: hex codes lose their sign", f"{READERS}/codes.py",
        "codes - 2.0**width", "codes", files("codes", "memory_images")),
    Bug("files: MP3 restarts at each block", f"{READERS}/audio.py",
        "leaves a click.\n        return False", "leaves a click.\n        return super().seekable()",
        files("kinds", "lossy")),
    Bug("files: a number picks a column though another has it as a heading", "synth/recordings/selection.py",
        "if named and counted not in named:", "if False:", files("instruments", "made")),
    Bug("files: Q is negated", "synth/recordings/selection.py",
        "blocks[0] + 1j * blocks[1]", "blocks[0] - 1j * blocks[1]", files("iq", "pairs")),
    Bug("files: a long signal stays in single precision", "synth/recordings/samples.py",
        "or np.array_equal(place, block)", "or True", files("signals", "stays_exact")),
    Bug("files: a stretch of x ignores decimation", "synth/recordings/signals.py",
        "x_start, x_stop = start * self.decimation,", "x_start, x_stop = start,", files("signals", "decim")),
    Bug("files: results stay in full-scale units", "synth/recordings/results.py",
        "block * recording.d_unit", "block", files("iq", "users_units")),
]
