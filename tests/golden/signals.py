"""Seeded experiments, and measures of how a filter did on them."""

import numpy as np
from scipy import signal

from golden.voice import talker

NOISE_RMS = 10 ** (-70 / 20)


def random_plant(rng, taps, norm=0.5):
    plant = rng.standard_normal(taps)
    return norm * plant / np.linalg.norm(plant)


def echo(x, plant, rng, noise_rms=NOISE_RMS):
    return signal.lfilter(plant, 1, x) + rng.normal(0, noise_rms, len(x))


def identification(taps, samples, *, pole=0.0, rms=0.1, seed=0, noise_rms=NOISE_RMS):
    """``x``, ``d`` and the plant, for white or AR(1) input."""
    rng = np.random.default_rng(seed)
    x = signal.lfilter([rms * np.sqrt(1 - pole**2)], [1, -pole], rng.standard_normal(samples))
    plant = random_plant(rng, taps)
    return x, echo(x, plant, rng, noise_rms), plant


def on_grid(values, bits=16):
    """The values as a converter delivers them, so that both engines see the same input."""
    full = 2 ** (bits - 1)
    return np.clip(np.round(values * full), -full, full - 1) / full


def power_db(values):
    return 10 * np.log10(np.mean(np.square(values)))


def hostile_passages(rng, length):
    """Inputs that starve, wind up or overdrive an adaptive filter, by name."""
    n = np.arange(length)
    loud_half = n // max(length // 6, 1) % 2
    return {
        "silence": np.zeros(length),
        "tone": 0.5 * np.sin(rng.uniform(0.01, 3) * n),
        "two tones": 0.3 * np.sin(rng.uniform(0.01, 3, (2, 1)) * n).sum(axis=0),
        "dc": np.full(length, rng.choice([-1, 0.02, 0.5])),
        "square": np.where(n // rng.integers(1, 60) % 2, 1.0, -1.0),
        "level steps": rng.normal(0, 0.3, length) * np.where(loud_half, 1, 1e-3),
    }


def hostile_mix(taps, passage, recovery, rounds, seed=0):
    """Yield the name, ``x`` and ``d`` of each passage followed by white noise. Each meets a new plant."""
    rng = np.random.default_rng(seed)
    past = np.zeros(taps)
    for _ in range(rounds):
        for name, hostile in hostile_passages(rng, passage).items():
            x = on_grid(np.concatenate([past, hostile, rng.normal(0, 0.1, recovery)]))
            past = x[-taps:]
            yield name, x[taps:], on_grid(echo(x, random_plant(rng, taps), rng))[taps:]


def coloured(rng, samples, pole, rms):
    return signal.lfilter([rms * np.sqrt(1 - pole**2)], [1, -pole], rng.standard_normal(samples))


def heartbeat(rng, samples, sample_rate=1000):
    """An ECG lead of irregular pulse, with its peaks near 0.5."""
    seconds = np.arange(samples) / sample_rate
    beats = np.cumsum(rng.normal(0.8, 0.04, int(seconds[-1] / 0.7) + 1))
    since = seconds[:, None] - beats
    waves = {
        -0.16: (0.06, 0.03),
        -0.025: (-0.07, 0.008),
        0: (0.5, 0.012),
        0.03: (-0.12, 0.01),
        0.25: (0.12, 0.06),
    }
    lead = sum(
        size * np.exp(-(((since - at) / width) ** 2)).sum(axis=1) for at, (size, width) in waves.items()
    )
    return lead - lead.mean()


def under_hum(wanted, sample_rate, amplitude=0.1):
    """``x`` and ``d``: mains hum, and the wanted signal under the same hum at another phase."""
    phase = 2 * np.pi * 50 * np.arange(len(wanted)) / sample_rate
    return amplitude * np.sin(phase), wanted + amplitude * np.sin(phase + 1)


def ordinary_inputs(samples, sample_rate=8000):
    """The kinds of signal that users bring, by name, each of rms 1."""
    rng, n = np.random.default_rng(3), np.arange(samples)

    def tones(*hertz):
        return sum(np.sin(2 * np.pi * f * n / sample_rate + k) for k, f in enumerate(hertz))

    keys = [tones(low, high) for low in (697, 770, 852, 941) for high in (1209, 1336, 1477)]
    inputs = {
        "speech": talker(rng, samples, sample_rate),
        "chord": tones(261.6, 329.6, 392.0, 523.3),
        "hum": tones(50),
        "hum with harmonics": tones(50) + 0.5 * tones(150) + 0.3 * tones(100, 250),
        "tone": tones(1004),
        "DTMF": np.choose(n // 1200 % len(keys), keys) * (n % 1200 < 700),
        "ECG": heartbeat(rng, samples, 500),
        "sweep": signal.chirp(n, 0.001, samples, 0.45, "logarithmic"),
        "level steps": coloured(rng, samples, 0.9, 1.0) * np.choose(n // 3000 % 3, [0.01, 1, 0.1]),
        "clicks": clicks(rng, samples),
    }
    return {name: x / np.sqrt(np.mean(x**2)) for name, x in inputs.items()}


def clicks(rng, samples, noise_rms=1e-3):
    return 0.5 * (np.arange(samples) % 2000 == 1000) + rng.normal(0, noise_rms, samples)
