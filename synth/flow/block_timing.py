"""The delays of DSP and RAM blocks that nextpnr leaves out."""

from collections.abc import Iterable, Mapping

from synth.flow.harness import Json
from synth.flow.sdf import Pin, TimingGraph

# SB_MAC16, in ns: the slowest corner and mode in IceStorm's timings_up5k.txt.
_MULTIPLY = 9.05
_ADD = 5.27
_MULTIPLY_SETUP = 6.51
_ADD_SETUP = 2.77
_REGISTER_SETUP = 0.46
_CLOCK_TO_OUT = 2.12
_CARRY_OUT = 2.2
_CLOCK_TO_CARRY = 8.48

_MAC16_PERIOD = 20.0
"""Lattice's iCE40 UltraPlus data sheet rates a 16 x 16 multiply without the pipeline register at 50 MHz."""
_MULT18_PERIOD = 3.93
"""nextpnr's delay through an unregistered MULT18X18D at speed grade 6."""
_DP16KD_PERIOD = 2 * 2.359
"""Project Trellis gives this block's clock a least pulse width, high and low, at speed grade 6."""

_PARTIAL_REGISTERS = ("TOP_8x8_MULT_REG", "BOT_8x8_MULT_REG", "PIPELINE_16x16_MULT_REG1")
_FROM_ADDER, _FROM_ACCUMULATOR = 0, 1


def period_inside(cell: Json) -> float:
    """Return the shortest clock period, in ns, that the inside of a mapped cell allows."""
    if cell["type"] == "SB_MAC16":
        return _MAC16_PERIOD
    if cell["type"] == "DP16KD":
        return _DP16KD_PERIOD
    if cell["type"] == "MULT18X18D" and cell["parameters"].get("REG_OUTPUT_CLK", "NONE") != "NONE":
        return _MULT18_PERIOD
    return 0.0


def retime_mac16(graph: TimingGraph, pins: Iterable[Pin], parameters: Mapping[str, str]) -> None:
    """Give one SB_MAC16 the arcs of its mode. nextpnr takes each of its pins for a register, in any mode."""

    def setting(name: str) -> int:
        return int(parameters.get(name, "0"), 2)

    selects = {setting("TOPOUTPUT_SELECT"), setting("BOTOUTPUT_SELECT")}
    accumulated = selects == {_FROM_ACCUMULATOR}
    adder = _ADD if _FROM_ADDER in selects else 0.0
    product_held = accumulated or setting("PIPELINE_16x16_MULT_REG2")
    pipelined = product_held or all(map(setting, _PARTIAL_REGISTERS))

    pins = [pin for pin in pins if pin.name != "CLK"]
    outputs = [pin for pin in pins if pin not in graph.wires]
    through: dict[Pin, float] = {}
    for pin in (pin for pin in pins if pin in graph.wires):
        port = pin.name.partition("_")[0]
        graph.setup[pin] = _REGISTER_SETUP
        if setting(f"{port}_REG"):
            continue
        if port in ("A", "B") and not pipelined:
            through[pin] = _MULTIPLY + adder
        elif port in ("A", "B"):
            graph.setup[pin] = _MULTIPLY_SETUP
        elif adder:
            through[pin] = adder
        elif _FROM_ACCUMULATOR in selects:
            graph.setup[pin] = _ADD_SETUP

    multiplies_after_register = not product_held and (pipelined or setting("A_REG") or setting("B_REG"))
    launch = _CLOCK_TO_OUT + (_MULTIPLY if multiplies_after_register else 0.0) + adder
    for output in outputs:
        carry = 0.0 if output.name.startswith("O_") else _CARRY_OUT
        graph.clock_to_out[output] = max(launch + carry, _CLOCK_TO_CARRY) if carry else launch
        graph.arcs[output] = {pin: delay + carry for pin, delay in through.items()}
