from tests.mutation import Bug


def models(file, keyword=""):
    return f"tests/golden/test_{file}.py", "-k", keyword


# fmt: off
BUGS = [
    Bug("factors are 6 % off", "golden/factors.py",
        "TOLERANCE = 0.029", "TOLERANCE = 0.06", models("spec")),
    Bug("samples truncate", "golden/formats.py",
        "np.floor(scaled + 0.5)", "np.floor(scaled)", models("spec")),
    Bug("default weights are too short", "golden/spec.py",
        "max(step_bits + 5,", "min(0,", models("faults", "stall")),
    Bug("weights span only -1 to 1", "golden/spec.py",
        "INTEGER_BITS = 3", "INTEGER_BITS = 1", models("faults")),
    Bug("weights come out reversed", "golden/filter.py",
        "w = self.model.landed()[::-1]", "w = self.model.landed()", models("oracles")),
    Bug("ERLE covers the whole run", "golden/filter.py",
        "error[len(error) // 2 :]", "error", models("filter", "erle")),
    Bug("blocks forget their past", "golden/algorithms/base.py",
        "joined[len(block) :]", "joined[len(block) :] * False", models("filter", "blocks")),
    Bug("updates truncate", "golden/algorithms/integer.py",
        "direction[i] + half)", "direction[i])", models("faults", "unbiased")),
    Bug("regularisation is dropped", "golden/algorithms/lms.py",
        "scalar / (energy + regularization)", "scalar / (energy + 1e-12)", models("oracles", "nlms")),
    Bug("nclms clips too low", "golden/algorithms/conditioning.py",
        "> 3 * (", "> 2 * (", models("oracles", "nclms")),
    Bug("float P winds up", "golden/algorithms/rls.py",
        "largest < limit and not", "not", models("faults", "wind")),
    Bug("AP-DE ignores past d", "golden/algorithms/apde.py",
        "error -= weight * d[n + order - k]", "pass", models("oracles", "apde")),
]
# fmt: on
