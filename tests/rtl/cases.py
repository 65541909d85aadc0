"""Seeded random cores and signals that reach the corners: odd sizes, odd widths, overdrive and silence."""

import numpy as np

import golden
import rtl


def random_core(algorithm, seed, channels=1, **shape):
    """``shape`` holds further filter options. Those that do not go with them are left out."""
    rng = np.random.default_rng([seed, golden.HARDWARE.index(algorithm)])
    kind = golden.CATALOGUE[algorithm]

    def sometimes(share=0.35):
        return rng.random() < share

    def between(low, high):
        return int(rng.integers(low, high + 1))

    references = shape.get("references", 1)
    taps = between(
        shape.get("decimation", 1), (6 if kind.family == "rls" else 13) // references + references - 1
    )
    options = {"algorithm": algorithm, "taps": taps, "data_width": int(rng.choice([8, 11, 16, 16, 19, 24]))}
    if sometimes():
        options["weight_width"] = between(8, 56)
        options["coefficient_width"] = between(8, min(48, options["weight_width"]))
    if kind.takes("lookahead") and not shape and channels == 1 and sometimes():
        options["lookahead"] = between(1, 15)
    else:
        if kind.takes("delay") and "variable_step" not in shape and sometimes(0.5):
            options["delay"] = between(1, 26)
        if sometimes():
            options["leakage"] = 2 ** rng.uniform(-14, -2)
    if sometimes():
        options["x_delay"] = between(1, 6)
    if sometimes() and "block" not in shape:
        options["dc_block"] = True
    if kind.takes("order"):
        options["order"] = between(1, 4)
    if kind.takes("threshold") and sometimes(0.5):
        options["threshold"] = rng.uniform(0, 0.3)
    if kind.takes("forgetting") and sometimes(0.7):
        options["forgetting"] = 1 - 2 ** rng.uniform(-16, -1) * sometimes(0.9)
    if kind.takes("regularization") and sometimes(0.5):
        options["regularization"] = 10 ** rng.uniform(-4 if kind.family == "rls" else -12, 2)
    for factor in ("step", "gain"):
        if kind.takes(factor) and sometimes(0.7):
            options[factor] = 2 ** rng.uniform(-9, 5)
    lanes = taps * references if sometimes() else between(1, taps * references)
    dsp = str(rng.choice(["portable", "ecp5", "ice40"]))
    control = sometimes(0.25)
    if sometimes():
        options["d_delay"] = between(1, 6)
    if sometimes() and "weight_width" not in options:
        options["weight_range"] = 1 << between(0, 8)
    if kind.takes("initial_tap") and references == 1 and "variable_step" not in shape and sometimes():
        options["initial_tap"] = between(0, taps - 1)
        options["weight_range"] = max(options.get("weight_range", 4), 2)
    spec = golden.tune(**options | shape)
    return rtl.Core(spec, lanes, control=control, dsp=dsp, channels=channels, tlast=sometimes())


def signals_for(spec, count, seed):
    """``rough_signals`` in the shape that ``spec`` takes, with other signals on each input and part."""

    def one(index):
        x, d, _ = rough_signals(count, seed + 100 * index, spec.data_width)
        if not spec.complex:
            return x, d
        imaginary = rough_signals(count, seed + 100 * index + 50, spec.data_width)
        return x + 1j * imaginary[0], d + 1j * imaginary[1]

    x = np.stack([one(index)[0] for index in range(spec.inputs)], axis=1)
    return x if spec.references > 1 else x.ravel(), one(0)[1], rough_signals(count, seed)[2]


def compared_everything(result, core, samples):
    """Whether a co-simulation, which raises at a mismatch, looked at every output and every weight."""
    weights = core.channels * core.spec.weight_count
    return result.compared_outputs == samples and result.compared_weights >= weights


def rough_signals(count, seed, data_width=16):
    """``x``, ``d`` and ``freeze``: passages of noise, silence, single bits, DC and both rails."""
    rng = np.random.default_rng(seed)
    bit = 2.0 ** (1 - data_width)

    def passage(length):
        return [
            rng.normal(0, 0.1, length),
            rng.normal(0, 0.1, length),
            rng.normal(0, 0.6, length),
            np.zeros(length),
            rng.integers(-1, 2, length) * bit,
            np.full(length, -1.0),
            rng.choice([-1.0, 1.0], length),
        ][rng.integers(7)]

    def mix():
        return np.concatenate([passage(rng.integers(4, 20)) for _ in range(count // 4)])[:count]

    x = np.concatenate([rng.normal(0, 0.1, count // 4), mix()])[:count]
    d = np.convolve(x, rng.normal(0, 0.5, 3))[:count]
    d[count // 2 :] += mix()[count // 2 :]
    return np.clip(x, -1, 1 - bit), np.clip(d, -1, 1 - bit), rng.random(count) < 0.1
