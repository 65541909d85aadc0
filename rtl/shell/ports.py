"""The one signature of every core, and how samples sit in its words."""

from typing import Any

import numpy as np
from amaranth.lib.wiring import In, Out
from numpy.typing import ArrayLike, NDArray

from golden.spec import Spec
from rtl.registers import address_width

Codes = NDArray[np.int64]


def half_width(spec: Spec) -> int:
    """Bits of one sample in a stream word: the data width, padded to whole bytes."""
    return -(-spec.data_width // 8) * 8


def members(spec: Spec, control: bool) -> dict[str, Any]:
    word = 2 * half_width(spec)
    streams = {
        "s_axis_tdata": In(word),
        "s_axis_tvalid": In(1),
        "s_axis_tready": Out(1),
        "m_axis_tdata": Out(word),
        "m_axis_tvalid": Out(1),
        "m_axis_tready": In(1),
        "freeze": In(1),
        "saturated": Out(1),
    }
    if not control:
        return streams
    address = address_width(spec)
    inputs = {"awaddr": address, "awprot": 3, "awvalid": 1, "wdata": 32, "wstrb": 4, "wvalid": 1, "bready": 1}
    inputs |= {"araddr": address, "arprot": 3, "arvalid": 1, "rready": 1}
    outputs = {
        "awready": 1,
        "wready": 1,
        "bresp": 2,
        "bvalid": 1,
        "arready": 1,
        "rdata": 32,
        "rresp": 2,
        "rvalid": 1,
    }
    flows = {name: In(width) for name, width in inputs.items()} | {
        name: Out(width) for name, width in outputs.items()
    }
    channels = "aw", "w", "b", "ar", "r"
    return streams | {
        f"s_axil_{name}": flows[name] for channel in channels for name in flows if name.startswith(channel)
    }


def _pack(spec: Spec, low: ArrayLike, high: ArrayLike) -> Codes:
    half = half_width(spec)
    mask = (1 << half) - 1
    return np.asarray(low, np.int64) & mask | (np.asarray(high, np.int64) & mask) << half


def pack_input(spec: Spec, x: ArrayLike, d: ArrayLike) -> Codes:
    return _pack(spec, x, d)


def pack_output(spec: Spec, e: ArrayLike, y: ArrayLike) -> Codes:
    return _pack(spec, e, y)


def unpack_output(spec: Spec, words: ArrayLike) -> tuple[Codes, Codes]:
    """Return ``e`` and ``y``, each from its whole half, so that wrong padding shows."""
    half, packed = half_width(spec), np.asarray(words).astype(np.int64)
    return packed << 64 - half >> 64 - half, packed << 64 - 2 * half >> 64 - half
