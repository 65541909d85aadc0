"""Bitstreams of a self-test, for boards that amaranth-boards describes."""

from synth.board.bitstream import build_selftest
from synth.board.boards import BOARDS, Board
from synth.board.experiment import check_supported

__all__ = ["BOARDS", "Board", "build_selftest", "check_supported"]
