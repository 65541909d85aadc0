from pathlib import Path

import numpy as np
import pytest
import soundfile
from hypothesis import HealthCheck, settings
from scipy import signal

from tests.support import skip_outside_ci

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared_data():
    """Public recordings that cannot be redistributed, if they lie beside the checkout. CI needs them."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        skip_outside_ci("the public recordings are not beside this checkout, in ../shared/data")
    return folder


@pytest.fixture(scope="session")
def speech(shared_data):
    """Eleven seconds of CMU ARCTIC read speech at 8 kHz."""
    parts = [soundfile.read(path)[0] for path in sorted(shared_data.glob("speech/arctic_aew_*.wav"))]
    return signal.resample_poly(np.concatenate(parts), 1, 2)


@pytest.fixture(scope="session")
def echo_path(shared_data):
    """ITU-T G.168 echo path D.2 at an echo return loss of 6 dB."""
    return np.loadtxt(shared_data / "g168" / "d2.csv") * 1.39e-5 * 10 ** (-6 / 20)


@pytest.fixture(scope="session")
def line_case(speech, echo_path):
    """``(x, d)``: speech, and its line echo with white noise at -70 dBFS."""
    noise = np.random.default_rng(0).normal(0, 10 ** (-70 / 20), len(speech))
    return speech, signal.lfilter(echo_path, 1, speech) + noise
