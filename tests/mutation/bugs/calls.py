from tests.mutation import Bug

MODELS, CORES = "golden/families/variable_step", "rtl/families/variable_step"


def models(keyword):
    return "tests/golden/test_variable_step.py", "-k", keyword


def cores(keyword):
    return "tests/rtl/test_variable_step.py", "-k", keyword


# fmt: off
BUGS = [
    Bug("variable step: a new path is never proven", f"{MODELS}/referee.py",
        "== BLOCKS_OF_PROOF - 1", "== BLOCKS_OF_PROOF", models("step_falls and fixed")),
    Bug("variable step: the bass is not compared", f"{MODELS}/referee.py",
        "wins_overall or wins_in_bass", "wins_overall", models("hostile and nlms")),
    Bug("variable step: near speech does not lower it", f"{MODELS}/stepping.py",
        "min(log_p + input_to_noise, ceiling)", "ceiling", models("step_falls and fixed")),
    Bug("variable step: the guard never acts", f"{MODELS}/fixed.py",
        "e, y, overdriven = batch.d[n], 0, False", "pass", models("echo_that_stops and fixed")),
    Bug("variable step: the core does not hear the plain error", f"{CORES}/stepping.py",
        "plain_size, share", "plain_size, share / 2", cores("for_a_room")),
    Bug("variable step: the core's predictor falls as fast as it rises", f"{CORES}/whitening.py",
        "Mux(sign == 1, rise, sign)", "sign * rise", cores("for_a_room")),
    Bug("variable step: a frozen core guards strictly", f"{CORES}/guard.py",
        "self._is_wary.old & adapts", "self._is_wary.old", cores("copies and apde")),
    Bug("variable step: the core never restarts its shadow", f"{CORES}/referee.py",
        "main, 1 / 4, snapshot", "main, 0, snapshot", cores("copies and apde")),
]
# fmt: on
