"""Figures that tell the truth, defaults that do no harm, and advice that works, through the commands."""

import re
from pathlib import Path

import numpy as np
import pytest
import soundfile

import golden
from golden.voice import talker
from tests.golden.signals import coloured, echo, on_grid, power_db, random_plant, under_hum


@pytest.fixture
def rng():
    return np.random.default_rng(7)


@pytest.fixture
def line(rng):
    """``(x, d)``: a synthetic voice and its short echo."""
    x = talker(rng, 60_000, rms=0.04)
    return x, echo(x, random_plant(rng, 24), rng)


def save(x, d):
    np.save("pair.npy", np.column_stack([x, d]))
    return "--x pair.npy:1 --d pair.npy:2"


def output():
    return np.loadtxt("run/e.csv")


def store(summary):
    """Keep a run's filter as a user's own SPEC.toml."""
    lines = (
        f"{name} = {str(value).lower() if type(value) is bool else repr(value)}"
        for name, value in summary["spec"].items()
    )
    Path("kept.toml").write_text("\n".join(lines))
    return "kept.toml"


def follow(options, message):
    """Return the options after doing as the last line of this message says."""
    advice = message.splitlines()[-1].partition("; use ")[2]
    added = advice.partition(", without ")[0]
    assert added.startswith("--"), message
    for name in re.findall(r"--[\w-]+", advice):
        options = re.sub(rf"{name} [^ ]+", "", options)
    return f"{options} {added}"


@pytest.mark.parametrize(("options", "removed_db"), [("--step 0.02", 10), ("--dc-block", 35)])
def test_an_offset_is_not_counted_as_echo(simulate, line, options, removed_db):
    x, d = (np.round(2048 * signal) + 2048 for signal in line)
    summary = simulate(f"{save(x, d)} {options}")
    late = slice(len(d) // 2, None)
    assert summary["erle_db"] == pytest.approx(10 * np.log10(d[late].var() / output()[late].var()), abs=0.01)
    assert summary["erle_db"] < removed_db + 10


def test_following_the_wanted_signal_earns_no_held_erle(simulate, rng):
    x, wanted = coloured(rng, 30_000, 0.99, 0.1), coloured(rng, 30_000, 0.995, 0.05)
    d = 0.5 * x + wanted
    summary = simulate(f"{save(x, d)} --step 1 --regularization 0.001")
    true_db = power_db(d) - power_db(wanted)
    assert summary["erle_db"] > true_db + 4 and summary["held_erle_db"] < true_db


def test_speech_under_hum_is_spared(simulate, rng):
    speech = talker(rng, 80_000)
    files = save(*under_hum(speech, 8000))

    def speech_db(options):
        simulate(f"{files} {options}")
        return power_db(speech[40_000:]) - power_db((output() - speech)[40_000:])

    assert speech_db("") > max(speech_db(f"--step 2^-{bits}") for bits in (7, 9, 11)) - 5 > 15


@pytest.fixture(params=["recorded", "synthetic"])
def near_end_only(request, rng):
    if request.param == "recorded":
        return soundfile.read(request.getfixturevalue("shared_data") / "echo" / "near_only.flac")[0].T
    return on_grid(rng.normal(0, 3e-4, 64_000)), talker(rng, 64_000, 16_000) + rng.normal(0, 1e-3, 64_000)


def test_with_no_echo_the_output_never_bursts(simulate, near_end_only):
    x, d = near_end_only
    simulate(f"{save(x, d)} --taps 2048")
    e_energy, d_energy = (np.convolve(each**2, np.ones(1600), "valid")[::100] for each in (output(), d))
    assert (e_energy <= 2 * d_energy).all()


@pytest.mark.parametrize("algorithm", ["lms", "nlms"])
def test_a_pipelined_filter_tuned_on_nothing_holds_on_speech_and_hum(simulate, rng, algorithm):
    kept = store(simulate(f"--algorithm {algorithm} --taps 16 --delay auto"))
    for x in (talker(rng, 40_000, rms=0.1), under_hum(np.zeros(40_000), 8000, 0.14)[0]):
        summary = simulate(f"{kept} {save(x, echo(x, random_plant(rng, 16), rng))}")
        assert summary["erle_db"] > 10 and not summary["diverged"]


@pytest.mark.parametrize("algorithm", ["lms", "clms", "sign-data", "crls"])
def test_a_tuning_holds_12_db_louder(simulate, line, algorithm):
    x, d = (0.5 * signal for signal in line)
    kept = store(simulate(f"--algorithm {algorithm} --taps 24 {save(x, d)}"))
    assert simulate(f"{kept} {save(on_grid(4 * x), on_grid(4 * d))}")["erle_db"] > 10


def test_rls_on_clicks_is_not_louder_than_d(simulate, rng):
    x = rng.normal(0, 1e-3, 60_000) + 0.5 * (np.arange(60_000) % 2000 == 0)
    assert simulate(f"--algorithm rls {save(x, echo(x, random_plant(rng, 32), rng, 0.01))}")["erle_db"] > -0.1


@pytest.mark.parametrize(
    "options",
    [
        "--algorithm lms --step 8",
        "--algorithm nlms --step 2.5 --regularization 0.001",
        "--algorithm lms --step 1 --delay 16",
        "--algorithm sign-sign --step 0.25",
    ],
)
def test_build_refuses_a_harmful_core_and_its_remedy_works(command, simulate, rng, options):
    x = coloured(rng, 60_000, 0.9, 0.1)
    options += f" --taps 16 {save(x, echo(x, random_plant(rng, 16), rng))}"
    Path("out").mkdir()
    Path("out/notes.txt").write_text("earlier")
    refusal = command(f"build --target none {options} --out out", 1).err
    assert "Verilog" not in refusal and [path.name for path in Path("out").iterdir()] == ["notes.txt"]
    summary = simulate(follow(options, refusal))
    assert summary["erle_db"] > 10 and not summary["warnings"]


def test_build_refuses_a_core_that_would_diverge_later(command, simulate, rng):
    x = np.resize([0.6, -0.2, -0.2], 100_000)
    d = echo(x, [0.3, 0.25, 0.2], rng)
    options = "--algorithm sign-data --taps 3 --step 2^-9"
    short = save(x[:4000], d[:4000])
    assert simulate(f"{options} {short}")["erle_db"] > 0
    refusal = command(f"build --target none {options} {short}", 1).err
    assert "longer run" in refusal
    long = save(x, d)
    assert simulate(f"{options} {long}")["diverged"]
    assert simulate(f"{follow(options, refusal)} {long}")["erle_db"] > 3


def test_a_core_that_is_louder_only_at_the_very_end_is_refused(command, simulate, rng):
    x = rng.normal(0, 0.1, 40_000)
    d = echo(x, random_plant(rng, 16), rng)
    d[-4000:] *= -1
    options = f"--algorithm lms --taps 16 --step 2^-5 {save(x, d)}"
    assert simulate(options)["erle_db"] > 1
    assert "louder than d" in command(f"build --target none {options}", 1).err


def test_with_no_recordings_only_a_step_that_suits_no_level_is_refused(command, build):
    assert "diverged" in command("build --target none --step 2.5", 1).err
    (warning,) = build("--algorithm lms --taps 4 --step 64 --samples 2000")["warnings"]
    assert "suits only quieter signals" in warning


def test_a_run_on_defaults_that_does_harm_fails_with_advice_that_works(command, simulate, rng):
    """The stored tuning was chosen for far quieter signals."""
    x = rng.normal(0, 0.3, 20_000)
    files = save(on_grid(x), echo(on_grid(x), random_plant(rng, 32), rng))
    Path("spec.toml").write_text('algorithm = "lms"\nstep = 4.0\nchosen = { step = 4.0 }\n')
    assert simulate(f"spec.toml {files}", status=1)["diverged"]
    failure = command(f"simulate spec.toml {files} --out run", 1).err
    assert simulate(follow(f"spec.toml {files}", failure))["erle_db"] > 30


@pytest.mark.parametrize(
    "x", [0.3 * np.sin(0.3 * np.arange(20_000)), 0.4 * (np.arange(20_000) % 37 < 3)], ids=["tone", "pulses"]
)
def test_a_clean_periodic_reference_gets_no_warning(simulate, rng, x):
    summary = simulate(save(x, echo(x, random_plant(rng, 8), rng)))
    assert summary["erle_db"] > 30 and not summary["warnings"]


def test_a_lag_that_jumps_is_named(simulate, rng):
    x = rng.normal(0, 0.1, 40_000)
    d = 0.5 * np.where(np.arange(len(x)) < 18_000, np.roll(x, 200), np.roll(x, 10))
    assert "jump" in " ".join(simulate(save(x, d + rng.normal(0, 1e-3, len(x))))["warnings"])


@pytest.mark.parametrize(
    ("option", "spoil"),
    [("--d-delay", lambda x, d: (x, np.roll(d, -30))), ("--weight-range", lambda x, d: (x / 64, d))],
)
def test_a_response_out_of_reach_gets_the_option_that_reaches_it(simulate, build, rng, option, spoil):
    x = rng.normal(0, 0.2, 8000)
    x, d = spoil(x, echo(x, [0.5, -0.25], rng))
    files = f"--taps 8 {save(x, d)}"
    poor = simulate(files)
    advised = re.findall(rf"{option} \d+", " ".join(poor["warnings"]))[-1]
    built = build(f"{files} {advised}")
    assert built["erle_db"] > 30 > 10 > poor["erle_db"]
    assert built["held_erle_db"] == pytest.approx(golden.held_erle_db(golden.Spec(**built["spec"]), x, d))
    assert simulate("out/spec.toml")["erle_db"] == built["erle_db"]
