"""The complex models against an outside library, and on I/Q signals: measured, and a synthetic twin."""

import numpy as np
import pydaptivefiltering
import pytest
from scipy.io import loadmat

import golden
from golden import Spec
from tests.golden.textbook import identification, spec_of

LEVEL = 2**-4
"""The rms of each signal. It leaves room for the peaks of the cubic reference."""

# Taps, first lag, and for one and two references the float result and step at unit power.
CAPTURES = {
    "full_duplex": (13, 7, {
        "rls": [(38.0, None), (43.1, None)],
        "nlms": [(36.7, 2**-2), (40.4, 2**-1)],
        "lms": [(36.3, 2**-6), (36.4, 2**-8)],
        "clms": [(35.7, 2**-7), (38.5, 2**-7)],
    }),
    "amplifier": (9, -4, {
        "rls": [(26.3, None), (29.7, None)],
        "nlms": [(25.2, 2**-4), (28.9, 2**-4)],
        "lms": [(25.6, 2**-9), (29.0, 2**-7)],
        "clms": [(25.7, 2**-9), (28.6, 2**-7)],
    }),
}  # fmt: skip


@pytest.mark.parametrize(
    ("algorithm", "outside"),
    [
        ("lms", lambda s: pydaptivefiltering.LMS(s.taps - 1, s.step)),
        ("nlms", lambda s: pydaptivefiltering.NLMS(s.taps - 1, s.step, s.regularization)),
        ("rls", lambda s: pydaptivefiltering.RLS(s.taps - 1, s.regularization, s.forgetting)),
    ],
    ids=["lms", "nlms", "rls"],
)
def test_complex_models_equal_pydaptivefiltering(algorithm, outside):
    spec = spec_of(algorithm, complex=True)
    x, d, _ = identification(spec, 1000)
    reference = outside(spec)
    errors, ours = reference.optimize(x, d).errors, golden.run(spec, x, d, engine="float")
    np.testing.assert_allclose(ours.e, errors, rtol=0, atol=1e-9)
    # That library filters with the conjugate of its weights.
    np.testing.assert_allclose(ours.weights, reference.w.conj(), rtol=0, atol=1e-9)


def at_level(signal):
    return LEVEL * signal / np.sqrt(np.mean(np.abs(signal) ** 2))


def cancellation_db(algorithm, step, x, d, references, taps, lag=0, engine="fixed"):
    """Adapt over nine tenths, and measure the last with the weights frozen."""
    tuning = {
        "rls": lambda: {"forgetting": 0.9999, "regularization": LEVEL**2 / 16, "p_limit": 2**14},
        "nlms": lambda: {"step": step, "regularization": 1e-4 * taps * LEVEL**2},
        "lms": lambda: {"step": step / LEVEL**2},
        "clms": lambda: {"step": step / LEVEL, "threshold": 0.612 * LEVEL / np.sqrt(2)},
    }[algorithm]()
    delays = {"x_delay": max(lag, 0), "d_delay": max(-lag, 0)}
    spec = Spec(algorithm=algorithm, taps=taps, complex=True, references=references, **delays, **tuning)
    x = np.stack([at_level(x), at_level(x * np.abs(x) ** 2)], axis=1) if references == 2 else at_level(x)
    d, frozen = at_level(d - d.mean()), np.arange(len(d)) >= 0.9 * len(d)
    e = golden.run(spec, x, d, engine=engine, freeze=frozen).e
    return 10 * np.log10(np.mean(np.abs(d[frozen]) ** 2) / np.mean(np.abs(e[frozen]) ** 2))


@pytest.mark.parametrize("references", [1, 2])
@pytest.mark.parametrize("algorithm", ["rls", "nlms", "lms", "clms"])
@pytest.mark.parametrize("capture", CAPTURES)
def test_measured_captures_are_cancelled_as_well_as_in_float(shared_data, capture, algorithm, references):
    if capture == "full_duplex":
        signals = loadmat(shared_data / "iq" / "full_duplex.mat", squeeze_me=True)
        x, d = signals["txSamples"], signals["analogResidual"]
    else:
        signals = np.load(shared_data / "iq" / "amplifier.npz")
        x, d = signals["x"], signals["d"]
    taps, lag, results = CAPTURES[capture]
    expected, step = results[algorithm][references - 1]
    case = algorithm, step, x, d, references, taps, lag
    fixed = cancellation_db(*case)
    assert fixed > expected - 1
    assert fixed == pytest.approx(cancellation_db(*case, engine="float"), abs=0.5)


@pytest.mark.parametrize(("algorithm", "step"), [("rls", None), ("nlms", 2**-2), ("clms", 2**-7)])
def test_a_cubic_reference_cancels_an_amplifiers_distortion(algorithm, step):
    rng = np.random.default_rng(0)
    x, noise = rng.normal(0, np.sqrt(0.5), (2, 20_000, 2)) @ [1, 1j]
    d = np.convolve(x - 0.03 * x * np.abs(x) ** 2, [0.2j, 0.9, -0.3 + 0.2j])[: len(x)] + 0.003 * noise
    linear, cubic = (cancellation_db(algorithm, step, x, d, references, taps=5) for references in (1, 2))
    assert 23 < linear < 30 and cubic > 43
