from tests.mutation import Bug


def search(file, keyword):
    return f"tests/synth/search/test_{file}.py", "-k", keyword


def diagnosis(keyword):
    return "tests/synth/analysis/test_diagnosis.py", "-k", keyword


# fmt: off
BUGS = [
    Bug("design: goals use the live ERLE", "synth/search/bench.py",
        "self.outcome(spec).held_erle_db - goal_db", "self.outcome(spec).erle_db - goal_db",
        search("honesty", "by_following")),
    Bug("design: quiet input is not tried", "synth/search/conditions.py",
        "QUIETER_DB = 12, -20", "QUIETER_DB = 12, -2", search("search", "other_levels")),
    Bug("design: double talk has no near talker", "synth/search/conditions.py",
        "rest = near + rng", "rest = rng", search("call", "fixed_step_fails")),
    Bug("design: a tail is not covered", "synth/search/span.py",
        "[0, brief.tail - 1] if brief.tail else []", "[]", search("call", "tail and recorded")),
    Bug("design: a jump goes unseen", "synth/analysis/alignment.py",
        "before == after", "before != after", diagnosis("jump_in_the_lag")),
    Bug("design: complex correlation is not conjugated", "synth/analysis/wiener.py",
        "auto[s, r].conj()", "auto[s, r]", diagnosis("several_references")),
    Bug("design: channels need no time", "synth/sizing/lanes.py",
        "* self.channels / spec.block", "/ spec.block", search("shapes", "channels")),
]
# fmt: on
