from tests.mutation import Bug


def golden(file, keyword):
    return f"tests/golden/{file}.py", "-k", keyword


# fmt: off
BUGS = [
    Bug("held weights are fresh", "golden/metrics.py",
        "HOLD_SAMPLES = 256", "HOLD_SAMPLES = 2", golden("test_metrics", "following and rumble")),
    Bug("an offset counts as echo", "golden/metrics.py",
        "block -= mean", "pass", golden("test_metrics", "offset")),
    Bug("tuning never slows down", "golden/tuning/search.py",
        "_STRIDES = (1 / 4, 2, 1 / 2)", "_STRIDES = (2,)", golden("test_tuning_harm", "kept_nearly")),
    Bug("tuning leaves no headroom", "golden/tuning/evidence.py",
        "LOUDER = 4.0", "LOUDER = 1.0", golden("test_tuning_harm", "with_recordings and lms-None")),
    Bug("tuning takes an unknown input as white", "golden/theory/passages.py",
        "2 * delay * self.tonal_shares", "0", golden("test_tuning_harm", "rms_of_a_fifth and nlms-20")),
    Bug("tuning lets a mode grow", "golden/tuning/tuner.py",
        "STABILITY_MARGIN * growth", "growth / 4", golden("test_tuning_harm", "leakage_is_added")),
    Bug("theory ignores that a block shares its weights", "golden/theory/moments.py",
        "block * (block - 1) * self.pull**2", "0", golden("theory/test_shapes", "test_blocks")),
    Bug("tuning ignores the channel's delay", "golden/tuning/equaliser.py",
        "round(arrival) +", "0 +", golden("test_tuning_shapes", "weak_and_late")),
]
# fmt: on
