"""Bitstreams of a self-test, for boards that amaranth-boards describes."""

from synth.board.bitstream import build_bitstream
from synth.board.boards import BOARDS, Board

__all__ = ["BOARDS", "Board", "build_bitstream"]
