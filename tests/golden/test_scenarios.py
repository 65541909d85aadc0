from dataclasses import replace

import numpy as np
import pytest

from golden import RequestError
from golden.scenarios import SCENARIOS


@pytest.mark.parametrize("name", SCENARIOS)
def test_a_seed_fixes_the_signals_and_their_level(name):
    first, again, other = (SCENARIOS[name].generate(16, 50_000, seed) for seed in (3, 3, 4))
    np.testing.assert_array_equal(first.d, again.d)
    assert abs(np.corrcoef(first.x, other.x)[0, 1]) < 0.1
    assert first.x.std() == pytest.approx(0.1, rel=0.05)


@pytest.mark.parametrize("name", SCENARIOS)
def test_d_is_the_recorded_plant_applied_to_x(name):
    x, d, plant, checkpoints, path = replace(SCENARIOS[name], noise_rms=0.0).generate(8, 2000)
    for n, h in zip(checkpoints[:-1], path, strict=False):
        assert d[n] == pytest.approx(h @ x[n : n - 8 : -1], abs=1e-12)
    np.testing.assert_array_equal(plant, path[-1])


def test_colour_sparsity_and_drift():
    x = SCENARIOS["ar"].generate(1, 100_000).x
    assert x[1:] @ x[:-1] / (x @ x) == pytest.approx(0.95, abs=0.005)
    assert np.count_nonzero(SCENARIOS["sparse"].generate(64).plant) == 8
    moves = np.diff(SCENARIOS["drift"].generate(64, 12_800).path, axis=0)
    assert moves.std() == pytest.approx(10 * SCENARIOS["drift"].drift_rms, rel=0.03)


@pytest.mark.parametrize("arguments", [(0, 10, 0), (4, 0, 0), (4, 10, -1)])
def test_refusals(arguments):
    with pytest.raises(RequestError):
        SCENARIOS["white"].generate(*arguments)
