from tests.mutation import Bug


def cosim(file, keyword):
    return f"tests/synth/cosim/test_{file}.py", "-k", keyword


def export(file, keyword):
    return f"tests/synth/export/test_{file}.py", "-k", keyword


# fmt: off
BUGS = [
    Bug("benches: side outputs go unchecked", "synth/cosim/buses.py",
        '["m_axis_tdata", *_SIDE_OUTPUTS]', '["m_axis_tdata"]', cosim("shapes", "side_port")),
    Bug("benches: the reference ignores clear", "synth/cosim/reference.py",
        "if call.clear[0]:", "if False:", cosim("shapes", "own_since")),
    Bug("benches: a part beat adapts", "synth/cosim/stimulus.py",
        'side["freeze"][whole:] = True', "pass", cosim("shapes", "part_beat")),
    Bug("benches: every channel gets the same signal", "synth/cosim/traffic.py",
        "starts[channel] + ", "", cosim("shapes", "every_kind_of_order")),
    Bug("benches: the vectors never leave training", "synth/export/vectors.py",
        "train=train, blind=blind", "train=train | True, blind=blind", export("options", "every_side_input")),
    Bug("benches: the constraints ignore the clock", "synth/export/files.py",
        "clock_mhz or DEFAULT_CLOCK_MHZ", "DEFAULT_CLOCK_MHZ", export("files", "users_clock")),
    Bug("benches: CXX loses its backslashes", "synth/cosim/compiler.py",
        'True, "", ""', 'True, "\\\\", ""', cosim("compiler", "backslashes")),
]
# fmt: on
