"""The scalars that the parts of the variable step hand to each other."""

from typing import NamedTuple

from rtl.schedule.timed import Timed


class Error(NamedTuple):
    """The whitened d less a filter's output on the whitened input, and its magnitude."""

    value: Timed
    size: Timed


class Errors(NamedTuple):
    main: Error
    shadow: Error
    snapshot: Error


class Verdict(NamedTuple):
    """The flags of ``golden.families.variable_step.referee.Verdict``. A frozen sample ends no block."""

    suspects_main: Timed
    block_ends: Timed
    doubts_main: Timed
    adopts_snapshot: Timed
    restarts_shadow: Timed


class PowerOfTwo(NamedTuple):
    """An update's scalar: a ternary ``sign``, times the greatest scalar, times ``2**-exponent``."""

    sign: Timed
    exponent: Timed
