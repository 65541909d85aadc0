"""The chips that a core can be built for, as data."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from golden.spec import RequestError
from synth.errors import CheckError

DspFamily = Literal["portable", "ecp5", "ice40"]
Fabric = Literal["ecp5", "ice40"]


@dataclass(frozen=True)
class Placer:
    """Options for nextpnr, which runs again without them if it takes too long.

    ``patience`` is in seconds for each 1,000 cells of the netlist, which counts as at least that large.
    """

    options: tuple[str, ...] = ()
    patience: float = math.inf


@dataclass(frozen=True)
class Target:
    """One value of ``--target``.

    ``synthesis`` is the Yosys command and ``router`` the nextpnr tool, with the options ``device``.
    ``placers`` are keyed by the number of DSP blocks from which they apply.
    ``cells`` says what each resource counts: cell types, as regular expressions, and the weight of each.
    ``capacity`` is empty where the target is a family and not one chip.
    ``clock_mhz`` is a clock at which most small cores close; where nothing is timed, it is only assumed.
    ``fabric`` is the family whose LUTs and RAM blocks an estimate counts. ECP5 stands in for untimed ones.
    """

    name: str
    title: str
    dsp: DspFamily = "portable"
    capacity: Mapping[str, int] = field(default_factory=dict)
    synthesis: str = ""
    router: str = ""
    device: tuple[str, ...] = ()
    cells: Mapping[str, Mapping[str, int]] = field(default_factory=dict)
    units: str = ""
    placers: Mapping[int, Placer] = field(default_factory=dict)
    clock_mhz: float = 100.0
    fabric: Fabric = "ecp5"

    @property
    def has_dsp(self) -> bool:
        return self.capacity.get("dsp") != 0

    @property
    def timed(self) -> bool:
        """Whether a core is placed, routed and timed, and not only counted."""
        return bool(self.router)

    def placer_for(self, dsp_blocks: int) -> Placer:
        reached = [least for least in self.placers if least <= dsp_blocks]
        return self.placers[max(reached)] if reached else Placer()

    def placer(self, dsp_blocks: int) -> tuple[str, ...]:
        """Return the options with which a core of that many DSP blocks is placed."""
        return self.placer_for(dsp_blocks).options


# The static placer gains a small core about 4 %. It is slow on wide ones, and on a few never converges.
_ECP5_PLACERS = {
    0: Placer(("--placer", "static"), patience=45.0),
    16: Placer(("--placer-heap-timingweight", "100")),
}


def _ecp5(size: int, *, luts: int, dsps: int, rams: int) -> Target:
    return Target(
        f"ecp5-{size}k",
        f"Lattice ECP5 LFE5U-{size}F, speed grade 6",
        dsp="ecp5",
        capacity={"lut": luts, "ff": luts, "dsp": dsps, "ram": rams},
        synthesis="synth_ecp5",
        router="nextpnr-ecp5",
        device=(f"--{size}k", "--package", "CABGA381", "--speed", "6"),
        cells={
            "lut": {"TRELLIS_COMB": 1},
            "ff": {"TRELLIS_FF": 1},
            "dsp": {"MULT18X18D": 1},
            "ram": {"DP16KD": 1},
        },
        units="LUT is TRELLIS_COMB, which includes carry logic and distributed RAM; "
        "a RAM block holds 18 kbit.",
        placers=_ECP5_PLACERS,
        clock_mhz=180.0,
    )


def _ice40(device: str, package: str, *, cells: int, dsps: int, rams: int, clock_mhz: float) -> Target:
    return Target(
        f"ice40-{device}",
        f"Lattice iCE40 {device.upper()}",
        dsp="ice40" if dsps else "portable",
        capacity={"lut": cells, "ff": cells, "dsp": dsps, "ram": rams},
        synthesis="synth_ice40 -dsp" if dsps else "synth_ice40",
        router="nextpnr-ice40",
        device=(f"--{device}", "--package", package),
        cells={
            "lut": {"ICESTORM_LC": 1},
            "ff": {"SB_DFF.*": 1},
            "dsp": {"ICESTORM_DSP": 1},
            "ram": {"ICESTORM_RAM": 1},
        },
        units="LUT is logic cells, including those that hold only a flip-flop; a RAM block holds 4 kbit.",
        clock_mhz=clock_mhz,
        fabric="ice40",
    )


_XC7 = Target(
    "xc7",
    "AMD 7 series",
    synthesis="synth_xilinx -flatten",
    cells={
        "lut": {r"LUT\d|INV|SRL.*|RAM(32|64)X1S": 1, "RAM(32|64)X1D": 2, "RAM(32|64)M|RAM128X1D": 4},
        "ff": {"FD.E": 1},
        "dsp": {"DSP48E1": 1},
        "ram": {"RAMB18E1": 1, "RAMB36E1": 2},
    },
    units="LUT includes shift registers and distributed RAM; RAM is counted in 18 kbit halves.",
)
_CYCLONE_V = Target(
    "cyclonev",
    "Intel Cyclone V",
    synthesis="synth_intel_alm -family cyclonev",
    cells={
        "lut": {"MISTRAL_(ALUT.*|NOT|MLAB)": 1},
        "ff": {"MISTRAL_FF": 1},
        "dsp": {"MISTRAL_MUL.*": 1},
        "ram": {"MISTRAL_M10K": 1},
    },
    units="LUT is ALUTs, two to an ALM; DSP is multipliers of any size; a RAM block holds 10 kbit.",
)
_GOWIN = Target(
    "gowin",
    "Gowin LittleBee",
    synthesis="synth_gowin",
    cells={
        "lut": {r"LUT\d|ALU": 1, r"RAM16S(DP)?\d": 4},
        "ff": {"DFF.*": 1},
        "dsp": {r"MULT\d+X\d+": 1},
        "ram": {"(SP|SDP|DP)(X9)?B?": 1},
    },
    units="LUT includes carry logic and distributed RAM; DSP is multipliers of any size; "
    "a RAM block holds 18 kbit.",
)

TARGETS: dict[str, Target] = {
    target.name: target
    for target in (
        _ecp5(25, luts=24288, dsps=28, rams=56),
        _ecp5(45, luts=43848, dsps=72, rams=108),
        _ecp5(85, luts=83640, dsps=156, rams=208),
        _ice40("up5k", "sg48", cells=5280, dsps=8, rams=30, clock_mhz=48.0),
        _ice40("hx8k", "ct256", cells=7680, dsps=0, rams=32, clock_mhz=70.0),
        _XC7,
        _CYCLONE_V,
        _GOWIN,
        Target("none", "no chip"),
    )
}

_REMEDIES = {
    "dsp": ("DSP blocks", "fewer --lanes, a clipped algorithm, or narrower data and coefficients"),
    "ram": (
        "RAM blocks",
        "fewer --taps, --channels or --lanes, or a smaller --weight-width or --x-delay",
    ),
    "lut": ("LUTs", "fewer --lanes or narrower words"),
    "ff": ("flip-flops", "fewer --lanes or narrower words"),
}


def target_named(target: Target | str) -> Target:
    if isinstance(target, Target):
        return target
    if target not in TARGETS:
        raise RequestError(f"unknown target {target!r}; choose from {', '.join(TARGETS)}")
    return TARGETS[target]


def check_fit(resources: Mapping[str, int], target: Target) -> None:
    """Raise a CheckError that names each resource of which ``target`` has too few, and what to change."""
    shortages = [
        f"it needs {resources[kind]} {noun} and the chip has {target.capacity[kind]}: use {remedy}"
        for kind, (noun, remedy) in _REMEDIES.items()
        if kind in target.capacity and resources.get(kind, 0) > target.capacity[kind]
    ]
    if shortages:
        raise CheckError(f"the core does not fit {target.name}: {'; '.join(shortages)}; or a larger --target")
