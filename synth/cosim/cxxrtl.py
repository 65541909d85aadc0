"""The fast simulator: Yosys turns the transactor into C++, which is called through ctypes."""

import ctypes
import re
import weakref

import numpy as np
from amaranth.back import rtlil

from rtl import Core
from synth.cosim.buses import Buses
from synth.cosim.compiler import load_library, source_text
from synth.cosim.transactor import Commands, Observation, Transactor

_SCRIPT = "read_rtlil design.il; hierarchy -top top; write_cxxrtl -g0 design.cc"

_libraries: weakref.WeakKeyDictionary[Core, dict[bool, ctypes.CDLL]] = weakref.WeakKeyDictionary()
"""Kept for each core, because converting it to find its place in the cache takes seconds."""


class CxxrtlSimulator:
    """One core from power-up, compiled. ``stock`` leaves CXXRTL's code as it comes, which is slower."""

    def __init__(self, core: Core, *, stock: bool = False) -> None:
        loaded = _libraries.setdefault(core, {})
        if stock not in loaded:
            loaded[stock] = _load(core, stock)
        self._library = loaded[stock]
        self._result_width = Buses(core).output.width
        self._rows = sum(memory.depth for memory in core.weight_store.memories.values()) or 1
        self._top = self._library.create()
        weakref.finalize(self, self._library.destroy, self._top)

    def run(self, commands: Commands) -> Observation:
        seen = Observation.blank(commands, self._result_width)
        inward = len(commands.kinds), commands.kinds, commands.words, commands.gaps, seen.taken_at
        outward = len(commands.holds), commands.holds, seen.words, seen.saturated, seen.given_at
        seen.arrived = self._library.run(self._top, *inward, *outward)
        seen.violation = self._library.violation(self._top)
        return seen

    def weight_rows(self) -> list[int]:
        return [self._weight_row(row) for row in range(self._rows)]

    def _weight_row(self, row: int) -> int:
        buffer = ctypes.create_string_buffer(self._library.weight_row(self._top, row, None))
        self._library.weight_row(self._top, row, buffer)
        return int.from_bytes(buffer.raw, "little")


def _load(core: Core, stock: bool) -> ctypes.CDLL:
    transactor = Transactor(core)
    files = {
        "design.il": rtlil.convert(transactor, name="top", ports=transactor.ports(), emit_src=False),
        "driver.cc": source_text("driver.cc"),
    }
    memories = [f"top->memory_p_{_mangle('.'.join(('core', *path)))}" for path in core.weight_store.memories]
    if memories:
        files["driver.cc"] = f"#define WEIGHT_MEMORIES {', '.join(memories)}\n{files['driver.cc']}"
    library = load_library(_SCRIPT, files, stock=stock)
    _declare_functions(library)
    return library


def _mangle(name: str) -> str:
    """Return the C++ spelling that CXXRTL gives a Yosys name."""
    return re.sub(r"[^A-Za-z0-9]", lambda m: "__" if m[0] == "_" else f"_{ord(m[0]):02x}_", name)


def _declare_functions(library: ctypes.CDLL) -> None:
    top, count = ctypes.c_void_p, ctypes.c_int64
    numbers, words = (np.ctypeslib.ndpointer(kind, flags="C_CONTIGUOUS") for kind in (np.int64, np.uint8))
    library.create.restype = top
    library.destroy.argtypes = library.violation.argtypes = [top]
    library.run.argtypes = [
        top,
        count,
        numbers,
        words,
        numbers,
        numbers,
        count,
        numbers,
        words,
        numbers,
        numbers,
    ]
    library.run.restype = library.violation.restype = count
    library.weight_row.argtypes = [top, ctypes.c_size_t, ctypes.c_void_p]
    library.weight_row.restype = ctypes.c_size_t
