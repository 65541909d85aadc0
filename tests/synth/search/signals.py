"""Mixes whose parts are known, and measures of what a filter does to each part."""

import numpy as np
from scipy import signal

import golden
from golden.spec import Spec

PLANT = np.array([0.1, -0.2, 0.5, 0.3, -0.15, 0.1, -0.08, 0.05])


def noise(rms, seed=0, samples=4000):
    return np.random.default_rng(seed).normal(0, rms, samples)


def echo_of(x, delay=40, plant=PLANT):
    return signal.lfilter(np.pad(plant, (delay, 0)), 1, x) + noise(3e-4, 1, len(x))


X = noise(0.1)


def late(samples):
    return samples[len(samples) // 2 :]


def error_of(summary, x, d):
    return golden.run(Spec(**summary["spec"]), x, d).e


def kept_share(e, wanted):
    """The gain from the wanted signal to e."""
    return late(e) @ late(wanted) / (late(wanted) @ late(wanted))


def covers(summary, first, last):
    spec = Spec(**summary["spec"])
    start = spec.x_delay - spec.d_delay
    return start <= first and last < start + spec.taps
