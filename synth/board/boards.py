"""The boards, as data."""

from dataclasses import dataclass

from amaranth.build import Platform
from amaranth_boards.ice40_hx8k_b_evn import ICE40HX8KBEVNPlatform
from amaranth_boards.icebreaker import ICEBreakerPlatform
from amaranth_boards.ulx3s import ULX3S_25F_Platform, ULX3S_45F_Platform, ULX3S_85F_Platform

Led = tuple[str, int]
"""A resource's name and number in the platform."""


@dataclass(frozen=True)
class Board:
    """``target`` is the chip that it carries, in the same package. ``loader`` is a command, less the file."""

    target: str
    platform: type[Platform]
    loader: str
    pass_led: Led = ("led", 0)
    fail_led: Led = ("led", 1)
    leds: str = "LED 0 lights on a pass, and LED 1 on a failure."

    @property
    def clock_mhz(self) -> float:
        return float(self.platform().default_clk_frequency) / 1e6


_ULX3S_LOADER = "openFPGALoader -b ulx3s"

BOARDS: dict[str, Board] = {
    "icebreaker": Board(
        "ice40-up5k",
        ICEBreakerPlatform,
        "iceprog",
        ("led_g", 0),
        ("led_r", 0),
        "The green LED lights on a pass, and the red one on a failure.",
    ),
    # -S loads the chip's SRAM, as amaranth-boards does for this board, and leaves its flash alone.
    "ice40-hx8k-evn": Board("ice40-hx8k", ICE40HX8KBEVNPlatform, "iceprog -S"),
    "ulx3s-25f": Board("ecp5-25k", ULX3S_25F_Platform, _ULX3S_LOADER),
    "ulx3s-45f": Board("ecp5-45k", ULX3S_45F_Platform, _ULX3S_LOADER),
    "ulx3s-85f": Board("ecp5-85k", ULX3S_85F_Platform, _ULX3S_LOADER),
}
