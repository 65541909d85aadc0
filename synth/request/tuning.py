"""From the options to a Spec, with a safe value for each that was left out and a number for ``auto``."""

import functools
from typing import Any

import golden
from golden.spec import Spec, flag
from synth.recordings.signals import Recording
from synth.request.loading import has_own_input
from synth.request.options import FILTER_NAMES, WIDTH_NAMES, Options
from synth.support.progress import step


def draft_spec(options: Options) -> Spec:
    """Return the Spec as tuned with no signals. It refuses a wrong option before a long file is read."""
    return golden.tune(**options.filter.given() | dict.fromkeys(options.filter.automatic, 1))


def choose_spec(options: Options, recording: Recording | None = None) -> Spec:
    """Return the Spec, tuned to the recording unless that is the white noise that the defaults assume."""
    levels: dict[str, Any] = {"input_rms": options.signals.input_rms}
    if recording is not None and has_own_input(options.signals):
        levels = {"x": recording.x, "d": recording.d}
    tune = functools.partial(golden.tune, **levels, **options.filter.given())
    if not options.filter.automatic:
        return tune()
    import rtl  # Loading Amaranth takes longer than a short simulation.

    name = options.filter.automatic[0]
    with step(f"Finding the least {flag(name)} for one sample a clock"):
        return rtl.fill_pipeline(lambda depth: tune(**{name: depth}))


def chosen_names(options: Options, spec: Spec) -> list[str]:
    """Return the tuning and the widths that the user did not set."""
    left_open = {*spec.kind.tuning, *WIDTH_NAMES} - options.filter.given().keys()
    chosen = left_open | {*options.filter.automatic, *options.stored_choices}
    return [name for name in FILTER_NAMES if name in chosen]
