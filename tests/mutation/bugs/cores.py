from tests.mutation import Bug


def cores(keyword):
    return "tests/rtl/test_cores.py", "-k", keyword


PROOFS, CONTROL = ("tests/rtl/test_proofs.py",), ("tests/rtl/test_control.py", "-k", "clms or apde")
LMS, RLS, APDE = (cores(f"random and {name}") for name in ("lms", "rls", "apde"))

# fmt: off
BUGS = [
    Bug("rounding truncates", "rtl/schedule/timed.py",
        "whole + half, fraction", "whole, fraction", PROOFS),
    Bug("subtraction loses its borrow", "rtl/schedule/timed.py",
        "Cat(0, a.value)", "Cat(1, a.value)", PROOFS),
    Bug("overflow misses a bit", "rtl/schedule/timed.py",
        "max(magnitude_bits + self.fraction, 0) :]", "max(magnitude_bits + self.fraction + 1, 0) :]", PROOFS),
    Bug("clamps to the wrong rail", "rtl/schedule/timed.py",
        "Mux(exact.value[-1],", "Mux(exact.value[-2],", PROOFS),
    Bug("reciprocal overestimates", "rtl/blocks/reciprocal.py",
        "index + 1)", "index + 0)", PROOFS),
    Bug("output queue overflows", "rtl/shell/streams.py",
        "reserved < places -", "reserved <= 1 + places -", PROOFS),
    Bug("stalled word is overwritten", "rtl/shell/streams.py",
        "waiting, moves)\n    shell.store(core", "waiting, 1)\n    shell.store(core", PROOFS),
    Bug("reset leaves weights in RAM", "rtl/blocks/storage.py",
        '_written", resets=True', '_written"', LMS),
    Bug("reset leaves weights in registers", "rtl/blocks/storage.py",
        "self.init, clear.value", "self.init, 0", LMS),
    Bug("spare lanes adapt", "rtl/blocks/storage.py",
        "if spare else None", "if False else None", LMS),
    Bug("freeze is ignored", "rtl/core.py",
        "if port else ~self.freeze", "if port else Const(1)", LMS),
    Bug("outputs are not sign-extended", "rtl/core.py",
        "Cat(e | half, y | half)", "Cat(e.as_unsigned() | half.as_unsigned(), y | half)", LMS),
    Bug("threshold is inclusive", "rtl/blocks/conditioning.py",
        "raw > limit", "raw >= limit", PROOFS),
    Bug("fixed threshold is lopsided", "rtl/blocks/conditioning.py",
        "code - 1))", "code))", cores("random and sign")),
    Bug("DC blocker truncates", "rtl/blocks/conditioning.py",
        "init=1 << DC_BLOCK_BITS - 1", "init=0", LMS),
    Bug("a clamped weight is not flagged", "rtl/blocks/lanes.py",
        "(clamped & self.sweep.active)", "(clamped & ~clamped & self.sweep.active)", cores("flag")),
    Bug("the offset leaks", "rtl/blocks/lanes.py",
        '"loss") - offset_loss)', '"loss") + offset_loss)', LMS),
    Bug("stale updates land after reset", "rtl/schedule/state.py",
        '_filled", resets=True', '_filled"', LMS),
    Bug("banks are swapped", "rtl/schedule/memory.py",
        "Mux(is_upper, high, low)", "Mux(is_upper, low, high)", cores("banked")),
    Bug("energy never falls", "rtl/families/lms.py",
        "(g - departed)", "(g + departed)", LMS),
    Bug("look-ahead races", "rtl/families/lookahead.py",
        "and pipe.period == 1", "and False", cores("auto and lookahead")),
    Bug("look-ahead clamps late", "rtl/families/lookahead.py",
        "sample.high + 1", "sample.high + 2", cores("limits")),
    Bug("P forgets past its limit", "rtl/families/rls.py",
        "adapted & ~self._at_limit", "adapted", RLS),
    Bug("broken P goes unseen", "rtl/families/rls.py",
        "(matrix.broken | indefinite)", "(indefinite | indefinite)", cores("rls and not banked")),
    Bug("serial sums lose a sign", "rtl/blocks/serial.py",
        "Cat(carry, term)", "Cat(0, term)", APDE),
    Bug("AP-DE adapts too soon after an access", "rtl/families/apde.py",
        "wanted & ~rest[0]", "wanted", CONTROL),
    Bug("FREEZE is ignored", "rtl/shell/control.py",
        "self.freeze.eq(freeze)", "self.freeze.eq(0)", CONTROL),
    Bug("weights are read with their offset", "rtl/shell/control.py",
        "read - self._formats.weight_offset", "read", CONTROL),
]
# fmt: on
