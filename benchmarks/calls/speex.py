"""SpeexDSP's echo canceller, from Debian's ``libspeexdsp1``, without its preprocessor."""

import ctypes
import ctypes.util
from dataclasses import replace

import numpy as np

from benchmarks.calls.material import SAMPLE, AbsentError
from golden.voice import Call, Samples

_FRAME_SECONDS = 0.008
_SET_SAMPLING_RATE = 24


def cancel(x: Samples, d: Samples, taps: int, sample_rate: float) -> Samples:
    """Return ``e``. A last part frame is left as it is in ``d``."""
    if not (name := ctypes.util.find_library("speexdsp")):
        raise AbsentError("Debian's libspeexdsp1 is not installed")
    library, frame = ctypes.CDLL(name), round(_FRAME_SECONDS * sample_rate)
    library.speex_echo_state_init.restype = ctypes.c_void_p
    state = ctypes.c_void_p(library.speex_echo_state_init(frame, taps))
    library.speex_echo_ctl(state, _SET_SAMPLING_RATE, ctypes.byref(ctypes.c_int(round(sample_rate))))
    far, near = (SAMPLE.encode(samples).astype(np.int16) for samples in (x, d))
    out = near.copy()
    for start in range(0, len(out) - frame + 1, frame):
        library.speex_echo_cancellation(state, *(codes[start:].ctypes for codes in (near, far, out)))
    library.speex_echo_state_destroy(state)
    return SAMPLE.decode(out)


def passed_through(sound: Samples, sample_rate: float) -> Samples:
    """Return what Speex makes of ``d`` while ``x`` is silent: it notches out DC."""
    return cancel(np.zeros_like(sound), sound, round(_FRAME_SECONDS * sample_rate), sample_rate)


def as_heard(call: Call) -> Call:
    """Return the call with its parts notched too, so that the notch does not count against Speex."""
    echo, wanted = (passed_through(part, call.sample_rate) for part in (call.echo, call.near + call.noise))
    return replace(call, echo=echo, near=wanted, noise=np.zeros_like(wanted))
