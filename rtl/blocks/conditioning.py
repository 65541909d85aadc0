"""What happens to a sample on its way in, and to the error on its way out."""

from amaranth import Cat, Const, Value, signed

from golden.formats import DC_BLOCK_BITS, Format
from rtl.context import Context
from rtl.schedule.state import delayed
from rtl.schedule.timed import Timed


def condition_inputs(context: Context) -> None:
    """Apply the DC blockers and the bulk delay."""
    spec, sample = context.spec, context.formats.sample
    if not (spec.dc_block or spec.x_delay):
        return
    with context.pipe.block("conditioning"):
        if spec.dc_block:
            context.x, context.d = _block_dc(context.x, sample, "x"), _block_dc(context.d, sample, "d")
        if spec.x_delay:
            context.x = delayed(context.x, spec.x_delay, "x_delayed")


def _block_dc(value: Timed, sample: Format, name: str) -> Timed:
    pipe = value.pipe
    # Starting at a half makes the slice below round to nearest.
    level = pipe.signal(
        signed(sample.width + DC_BLOCK_BITS), f"{name}_dc", resets=True, init=1 << DC_BLOCK_BITS - 1
    )
    exact = value.map(lambda raw: raw - level[DC_BLOCK_BITS:].as_signed()).wire(f"{name}_less_dc")
    pipe.store(level, level + exact.value, pipe.commit(value.cycle))
    return saturate(exact.element(0).reg(f"{name}_ac"), sample, f"{name}_blocked")


def saturate(exact: Timed, target: Format, name: str, staged: bool = False) -> Timed:
    """Clamp and register a scalar, and raise ``saturated`` if it did not fit."""
    value, overflow = exact.clamped(target, name, staged)
    exact.pipe.alarm(overflow)
    return value.reg(name)


def clip(x: Timed, threshold: Timed) -> Timed:
    """Return the sign of ``x`` where its magnitude is above ``threshold``, else 0."""
    if threshold.is_constant:
        code = threshold.value.value << x.fraction - threshold.fraction
        above = x.flag(lambda raw: ~raw[-1] & _exceeds(raw[:-1], code))
        below = x.flag(lambda raw: raw[-1] & _exceeds(~raw[:-1], code - 1))
    else:
        limit = threshold.truncated(x.fraction).value
        above, below = x.flag(lambda raw: raw > limit), x.flag(lambda raw: raw < -limit)
    above, below = above.reg("above"), below.reg("below")
    return above.flag(lambda up, down: Cat(up | down, down).as_signed(), below).reg("clipped")


def _exceeds(bits: Value, code: int) -> Value:
    """Compare with a constant in gates, which take a third of the LUTs of a carry chain."""
    result = Const(code < 0)
    for place, bit in enumerate(bits if code >= 0 else ()):
        result = bit & result if code >> place & 1 else bit | result
    return result


def regressor(context: Context) -> Timed:
    """Return the input, its sign or its clip at a set threshold."""
    if not context.spec.kind.ternary:
        return context.x
    with context.pipe.block("conditioning"):
        return clip(context.x, context.threshold)


def exact_error(context: Context, output: Timed) -> Timed:
    """Return ``d`` less the rounded output, before either is clamped."""
    with context.pipe.block("error"):
        return context.d.minus_rounded(output).reg("exact_error")


def outputs(context: Context, error: Timed) -> tuple[Timed, Timed]:
    """Return ``e`` and ``y`` from the exact error. ``e`` is ``d`` less the clamped ``y``."""
    sample = context.formats.sample
    with context.pipe.block("error"):
        y = saturate((context.d - error).reg("exact_y"), sample, "y", staged=True)
        return saturate((context.d - y).reg("exact_e"), sample, "e"), y
