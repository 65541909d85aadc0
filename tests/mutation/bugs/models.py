from tests.mutation import Bug


def models(file, keyword=""):
    return f"tests/golden/test_{file}.py", "-k", keyword


def format_constant(name, file, right, wrong, algorithm):
    """A stored spec must keep its bits, so a change to any of these must fail a pinned hash."""
    return Bug(f"format: {name}", f"golden/{file}.py", right, wrong, ("tests/released", "-k", algorithm))


# fmt: off
BUGS = [
    Bug("factors are 6 % off", "golden/factors.py",
        "TOLERANCE = 0.029", "TOLERANCE = 0.06", models("spec")),
    Bug("samples truncate", "golden/formats.py",
        "scaled += 0.5", "pass", models("spec")),
    Bug("default weights are too short", "golden/families/lms/options.py",
        "max(step_bits + 5,", "min(0,", models("faults", "stall")),
    Bug("weights span only -1 to 1", "golden/spec.py",
        "self.weight_range.bit_length()", "1", models("filter", "range")),
    Bug("weights come out reversed", "golden/shapes.py",
        "as_parts(stored)[::-1]", "as_parts(stored)", models("oracles")),
    Bug("batches forget their past", "golden/arrays.py",
        "joined[len(batch) :]", "np.zeros_like(joined[len(batch) :])", models("filter", "blocks")),
    Bug("volts pass for samples", "golden/signals.py",
        "SCALE = 1.5", "SCALE = 15", models("filter", "volts")),
    Bug("updates truncate", "golden/kernels/integer.py",
        "round_off(scalar * direction[i], shift)", "(scalar * direction[i] >> shift)",
        models("faults", "unbiased")),
    Bug("regularisation is dropped", "golden/families/lms/floating.py",
        "energy + settings.regularization", "energy + 1e-12", models("oracles", "nlms")),
    Bug("nclms clips too low", "golden/kernels/conditioning.py",
        "> 3 * window_sums", "> 2 * window_sums", models("oracles", "nclms")),
    Bug("float P winds up", "golden/families/rls/floating.py",
        "largest < settings.p_limit and not", "not", models("faults", "wind")),
    Bug("AP-DE ignores past d", "golden/families/apde/floating.py",
        "wanted -= a[k - 1] * d[newest - k]", "pass", models("oracles", "apde")),
    Bug("the regressor is not conjugated", "golden/kernels/conditioning.py",
        "parts[..., 1] *= -1", "pass", models("radio", "pydaptivefiltering")),
    Bug("complex P is not Hermitian", "golden/families/rls/state.py",
        "q[j, i] = conjugate(q[i, j])", "pass", models("shapes", "hermitian")),
    Bug("references swap places", "golden/shapes.py",
        "x[:, ::-1]", "x", models("shapes", "laid_out")),
    Bug("a part beat forgets its freeze", "golden/families/lms/history.py",
        "bool(firsts[-1])", "True", models("shapes", "pieces and block and float")),
    Bug("a beat drops its first update", "golden/families/lms/fixed.py",
        "for sample in range(start, stop)", "for sample in range(start + 1, stop)",
        models("pinned", "later")),
    Bug("blind is only decisions", "golden/families/lms/decisions.py",
        "mode == Mode.BLIND", "False", models("equaliser", "blind_start")),
    Bug("blind outranks train in a core", "rtl/stages/decisions.py",
        "blind & ~train", "blind", ("tests/rtl/test_equaliser.py", "-k", "random")),
    Bug("a point's axes swap in its index", "rtl/stages/decisions.py",
        "indices[0].flag(Cat, *indices[1:])", "indices[-1].flag(Cat, *indices[:-1])",
        ("tests/rtl/test_equaliser.py", "-k", "random")),
    Bug("normalised sign-error is let through", "golden/families/lms/options.py",
        "kind.normalised and kind.signed_error", "False", models("families", "refused")),

    format_constant("the DC blocker's pole", "formats", "DC_BLOCK_BITS = 9", "DC_BLOCK_BITS = 10", "nlms"),
    format_constant("a factor's bits", "formats", "FACTOR_BITS = 10", "FACTOR_BITS = 11", "nlms"),
    format_constant("the room to retune", "formats", "RETUNE_BITS = 4", "RETUNE_BITS = 5", "nlms"),
    format_constant("the gain's bits", "formats", "_GAIN_BITS = 15", "_GAIN_BITS = 16", "nlms"),
    format_constant("the reciprocal's bits", "formats", "[int] = 7", "[int] = 8", "nlms"),
    format_constant("the sum's guard bits", "formats", "fraction + 8", "fraction + 9", "nlms"),
    format_constant("a product's guard bits", "formats", "weight_count) + 3", "weight_count) + 4", "nlms"),
    format_constant("the scalar's guard bits", "formats", "fraction + 2 -", "fraction + 3 -", "nlms"),
    format_constant("a multiplier's width", "formats", "DSP_WIDTH = 18", "DSP_WIDTH = 19", "rls"),
    format_constant("P's reciprocal", "families/rls/formats", "[int] = 14", "[int] = 15", "rls"),
    format_constant("P's fraction", "families/rls/formats", "memory_bits + 6", "memory_bits + 7", "rls"),
    format_constant("the predictor", "families/apde/formats", "(2, 10)", "(2, 11)", "apde"),
    format_constant("a correlation's range", "families/lms/formats", "3 - ceil", "4 - ceil", "lookahead"),
]
# fmt: on
