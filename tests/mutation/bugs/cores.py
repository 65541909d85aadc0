from tests.mutation import Bug


def cores(keyword):
    return "tests/rtl/test_cores.py", "-k", keyword


def shapes(keyword):
    return "tests/rtl/test_shapes.py", "-k", keyword


def channels(keyword):
    return "tests/rtl/test_channels.py", "-k", keyword


TRUNKS = channels("random and lms")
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
    Bug("an accumulator clamps to the wrong rail", "rtl/cells/adder.py",
        "len(bits) - 1), ~is_above)", "len(bits) - 1), is_above)", (*PROOFS, "-k", "accumulator")),
    Bug("the carry cells do not clamp", "rtl/cells/adder.py",
        "(last if is_within else is_above)", "(last & is_within)", ("tests/synth/flow/test_adder.py",)),
    Bug("a deep queue's word moves on in a stall", "rtl/cells/ram.py",
        "            if self.output_register:\n                m.d.sync += held",
        "        if self.output_register:\n            m.d.sync += held", (*PROOFS, "-k", "streams")),
    Bug("reciprocal overestimates", "rtl/blocks/reciprocal.py",
        "index + 1)", "index + 0)", PROOFS),
    Bug("output queue overflows", "rtl/shell/streams.py",
        "reserved < self._places -", "reserved <= 1 + self._places -", PROOFS),
    Bug("stalled word is overwritten", "rtl/shell/streams.py",
        "(offered, waiting, moves)", "(offered, waiting, 1)", PROOFS),
    Bug("reset leaves weights in RAM", "rtl/schedule/state.py",
        "resets=not pipe.channel", "resets=False", LMS),
    Bug("reset leaves weights in registers", "rtl/blocks/storage.py",
        "register.init, clear.value", "register.init, 0", LMS),
    Bug("spare lanes adapt", "rtl/blocks/history.py",
        "blanked=spare", "blanked=range(0)", LMS),
    Bug("freeze is ignored", "rtl/shell/intake.py",
        "if port else core.freeze", "if port else core.freeze & 0", LMS),
    Bug("outputs are not sign-extended", "rtl/schedule/timed.py",
        "exact[-1].replicate", "Const(0).replicate", LMS),
    Bug("threshold is inclusive", "rtl/blocks/conditioning.py",
        "raw > limit", "raw >= limit", PROOFS),
    Bug("fixed threshold is lopsided", "rtl/blocks/conditioning.py",
        "code - 1))", "code))", cores("random and sign")),
    Bug("DC blocker truncates", "rtl/blocks/conditioning.py",
        "init=half", "init=0", LMS),
    Bug("a clamped weight is not flagged", "rtl/blocks/lanes.py",
        "(clamped & sweep.active)", "(clamped & ~clamped & sweep.active)", cores("flag")),
    Bug("the offset leaks", "rtl/blocks/lanes.py",
        '"loss") - offset_loss)', '"loss") + offset_loss)', LMS),
    Bug("stale updates land after reset", "rtl/schedule/state.py",
        ".masked(filled.old.spread(read_cycle, 1))", "", LMS),
    Bug("banks are swapped", "rtl/schedule/memory.py",
        "Mux(is_upper, high, low)", "Mux(is_upper, low, high)", cores("banked")),
    Bug("energy never falls", "rtl/blocks/energy.py",
        "(window.entering - window.leaving)", "(window.entering + window.leaving)", LMS),
    Bug("look-ahead races", "rtl/families/lookahead.py",
        "and pipe.period == 1", "and False", cores("auto and lookahead")),
    Bug("look-ahead clamps late", "rtl/families/lookahead.py",
        "sample.high + 1", "sample.high + 2", cores("limits")),
    Bug("P forgets past its limit", "rtl/families/covariance.py",
        "adapted & ~self._is_at_limit", "adapted", RLS),
    Bug("broken P goes unseen", "rtl/families/rls.py",
        "covariance.is_broken | is_indefinite", "is_indefinite | is_indefinite", cores("broken_p")),
    Bug("serial sums lose a sign", "rtl/blocks/serial.py",
        "Cat(carry, term)", "Cat(0, term)", APDE),
    Bug("AP-DE adapts too soon after an access", "rtl/families/apde.py",
        "wanted & ~rest[0]", "wanted", CONTROL),
    Bug("FREEZE is ignored", "rtl/shell/control.py",
        "self.freeze.eq(freeze)", "self.freeze.eq(0)", CONTROL),
    Bug("weights are read with their offset", "rtl/shell/control.py",
        "read - self._formats.weight_offset", "read", CONTROL),
    Bug("a complex update is not conjugated", "rtl/blocks/products.py",
        "_expand(a, b, conjugate=True)", "_expand(a, b, conjugate=False)", shapes("clms-complex")),
    Bug("P's ties do not mirror", "rtl/families/covariance.py",
        "bits - is_below", "bits - 0 * is_below", shapes("long_runs and rls")),
    Bug("a symbol's samples are reversed", "rtl/shell/intake.py",
        "order = -1 if", "order = 1 if", shapes("lms-decimation")),
    Bug("a block's spare lanes adapt", "rtl/blocks/transversal.py",
        "if not self._overhang or used", "if True or used", shapes("random and block")),
    Bug("clear is ignored", "rtl/schedule/channels.py",
        "(clear | ~", "((clear & ~clear) | ~", TRUNKS),
    Bug("a stray channel is stored", "rtl/schedule/pipeline.py",
        "or self.channel.exists.is_constant", "or True", TRUNKS),
    Bug("a channel's state is read too soon", "rtl/schedule/state.py",
        "require_period(cycle + 2 - read_cycle)", "require_period(1)", channels("random and apde")),
    Bug("a read skips the flush", "rtl/shell/control.py",
        "self.accepted | self.clear", "self.clear", CONTROL),
]
# fmt: on
