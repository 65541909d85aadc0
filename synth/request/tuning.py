"""From the options to a Spec, with a safe value for each that was left out and a number for ``auto``."""

import functools
from collections.abc import Callable
from typing import Any

import golden
from golden.constellations import CONSTELLATIONS
from golden.spec import Spec, flag
from synth.recordings.signals import Recording
from synth.request.loading import has_own_input, load_recording
from synth.request.options import FILTER_NAMES, WIDTH_NAMES, Options
from synth.support.progress import step

_EQUALISER_NAMES = ("d_delay", "weight_range")
"""Left out, these are chosen for an equaliser, and have their plain defaults in any other filter."""


def draft_spec(options: Options) -> Spec:
    """Return the Spec as tuned with no signals. It refuses a wrong option before a long file is read."""
    given: dict[str, Any] = options.filter.given() | dict.fromkeys(options.filter.automatic, 1)
    if options.signals.x and options.filter.constellation:
        # Whether the signals are complex is not known until they are read.
        given.setdefault("complex", CONSTELLATIONS[options.filter.constellation].complex)
    return golden.tune(**given)


def choose_spec(options: Options, recording: Recording | None = None) -> Spec:
    """Return the Spec, tuned to the recording unless that is the white noise that the defaults assume."""
    known: dict[str, Any] = {"input_rms": options.signals.input_rms}
    if recording is not None and has_own_input(options.signals):
        known = {"x": recording.x, "d": recording.d}
    known["sample_rate"] = options.sample_rate(recording) if recording else options.hardware.sample_rate
    if options.signals.blind and not options.signals.train:
        known["blind"] = True
    tune: Callable[..., Spec] = functools.partial(golden.tune, **known, **options.filter.given())
    if not options.filter.automatic:
        return tune()
    import rtl  # Loading Amaranth takes longer than a short simulation.

    name = options.filter.automatic[0]
    with step(f"Finding the least {flag(name)} for one sample a clock"):
        return rtl.fill_pipeline(lambda depth: tune(**{name: depth}))


def load_and_tune(options: Options) -> tuple[Recording, Spec]:
    """Tuning follows the signals, except that the length of a white scenario follows the tuning."""
    if has_own_input(options.signals):
        recording = load_recording(options)
        return recording, choose_spec(options, recording)
    spec = choose_spec(options)
    return load_recording(options, spec), spec


def chosen_names(options: Options, spec: Spec) -> list[str]:
    """Return the tuning and the widths that the user did not set."""
    given = options.filter.given()
    open_to_choice = {*spec.kind.tuning, *WIDTH_NAMES, "step_window", "initial_tap"}
    if spec.constellation:
        open_to_choice.update(_EQUALISER_NAMES)
    left_open = (open_to_choice & settled_options(spec).keys()) - given.keys()
    if left_open & {"step", "gain"} and "leakage" not in given:
        # Tuning adds leakage where a clipped update would otherwise drift away.
        left_open.add("leakage")
    chosen = left_open | {*options.filter.automatic, *options.stored_choices}
    return [name for name in FILTER_NAMES if name in chosen]


def settled_options(spec: Spec) -> dict[str, Any]:
    """Return options that leave nothing to be chosen again, and so give this Spec on any signals."""
    equaliser = {name: getattr(spec, name) for name in _EQUALISER_NAMES if spec.constellation}
    return spec.options() | equaliser
