"""Complex signals, several references, equalisers, and rates that call for channels or blocks."""

import json
from pathlib import Path

import numpy as np
import pytest
from scipy import signal

import golden
from golden.constellations import CONSTELLATIONS
from golden.spec import Spec
from tests.synth.search.signals import PLANT, X, covers, echo_of, late, noise

pytestmark = pytest.mark.usefixtures("no_tools")


def test_a_cubic_reference_of_a_complex_signal_is_used(command):
    x = noise(0.1, 2, 8000) + 1j * noise(0.1, 3, 8000)
    cubic = 20 * x * np.abs(x) ** 2
    d = echo_of(x, 5, PLANT * np.exp(1j * np.arange(8))) + signal.lfilter([0] * 7 + [0.05j], 1, cubic)
    for name, values in {"x": x, "cubic": cubic / 4, "d": d}.items():
        np.save(name, values)
    command("design --x x.npy --x cubic.npy --d d.npy --scale 1 --erle 35 --algorithm nlms")
    summary = json.loads(Path("design/design.json").read_text())
    spec = Spec(**summary["spec"])
    assert (spec.complex, spec.references) == (True, 2)
    assert covers(summary, 5, 12)
    assert golden.held_erle_db(spec, np.column_stack([x, cubic / 4]), d) >= 35


@pytest.mark.parametrize(("name", "decimation"), [("pam4", 1), ("16qam", 2)])
def test_an_equaliser_reaches_its_evm_on_other_symbols(design, name, decimation):
    def received(seed):
        symbols = np.random.default_rng(seed).choice(CONSTELLATIONS[name].points(0.5), 8000)
        channel = np.pad([0.08, 0.5, 0.12, 0.04], (3 * decimation, 0))
        x = signal.lfilter(channel, 1, np.repeat(symbols, decimation))
        return x + noise(2e-3, seed, len(x)), symbols

    options = f"--constellation {name} --decimation {decimation} --train 3000 --evm -25 --algorithm nlms"
    summary = design(*received(0), options)
    assert summary["goal"]["evm_db"] == -25 >= summary["evm_db"]
    spec, (x, symbols) = Spec(**summary["spec"]), received(1)
    y = golden.run(spec, x, symbols, train=np.arange(len(symbols)) < 3000).y
    sent = np.roll(symbols, spec.d_delay)
    assert np.mean(np.abs(late(y - sent)) ** 2) < 10**-2.4 * sent.var()


def test_a_sample_rate_above_the_clock_gets_a_block(design):
    x = noise(0.1, samples=16000)
    summary = design(x, echo_of(x, 0), "--erle 20 --algorithm clms --sample-rate 500e6")
    assert (summary["spec"]["block"], summary["cycles_per_sample"]) == (3, 1)
    assert summary["required_mhz"] == pytest.approx(500 / 3)


def test_channels_and_the_users_clock_set_the_lanes(design):
    d, options = echo_of(X, 0, np.tile(PLANT, 8) / 4), "--erle 20 --algorithm nlms --sample-rate 8000"
    summary = design(X, d, f"{options} --channels 64 --clock 25 --tlast")
    assert summary["lanes"] > 1
    assert summary["required_mhz"] == pytest.approx(64 * 8e-3 * summary["cycles_per_sample"])
    assert summary["required_mhz"] <= 25
    assert {"channels = 64", "tlast = true"} <= set(Path("design/spec.toml").read_text().splitlines())


def test_an_equaliser_is_judged_only_where_its_symbols_are_known(design, command):
    symbols = np.random.default_rng(0).choice([-0.5, 0.5], 4000)
    x = signal.lfilter([0.6, 0.1], 1, symbols) + noise(2e-3)
    summary = design(x, symbols[:3000], "--constellation pam2 --evm -20 --algorithm nlms")
    assert summary["samples"] == 3000
    wrong_level = "design --x x.npy --d d.npy --scale 1 --constellation pam2 --level 0.25"
    assert "not those of pam2" in command(wrong_level, 2).err
