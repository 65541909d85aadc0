"""An equaliser's RTL equals its model in every mode, and across switches between them."""

import numpy as np
import pytest

import rtl
from golden.constellations import CONSTELLATIONS
from synth import cosim
from tests.golden.test_equaliser import LMS_FAMILY, equaliser, points, transmission
from tests.rtl.cases import compared_everything, random_core, signals_for

SAMPLES = 90


@pytest.mark.parametrize("seed", range(15))
def test_random_equalisers_equal_the_model(seed):
    rng = np.random.default_rng(seed)
    constellation = list(CONSTELLATIONS.values())[seed % len(CONSTELLATIONS)]
    core = random_core(
        LMS_FAMILY[seed % len(LMS_FAMILY)],
        seed,
        constellation=constellation.name,
        complex=constellation.complex,
        level=2 ** rng.uniform(-4, -0.2),
        decimation=int(rng.integers(1, 4)),
    )
    x, d, freeze = signals_for(core.spec, SAMPLES, seed)
    train, blind = rng.random((2, SAMPLES)) < [[0.35], [0.5]]
    result = cosim.verify(
        core, x, d, freeze=freeze, train=train, blind=blind, simulator="amaranth", stall=0.2
    )
    assert compared_everything(result, core, SAMPLES)


def test_a_full_rate_core_starts_blind_and_fits_36_multipliers():
    options = {"taps": 7, "step": 2**-6, "initial_tap": 3}
    spec = rtl.fill_pipeline(lambda delay: equaliser("clms", "16qam", delay=delay, **options))
    core = rtl.Core(spec, lanes=7, dsp="ecp5")
    assert core.cycles_per_sample == 1 and core.multipliers <= 36

    path = np.array([0.15, 1, 0.35j]) * np.exp(0.5j)
    x, sent = transmission(spec, path, path, 12_000)
    result = cosim.verify(core, x, np.zeros(len(sent)), blind=np.arange(len(sent)) < 8000)
    assert compared_everything(result, core, len(sent))
    np.testing.assert_allclose(result.y[-2000:], points(spec)[sent[-2004:-4]], rtol=0, atol=0.5 / 3)
