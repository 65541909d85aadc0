"""The variable step: three filters side by side in each lane, and a few scalars that steer them.

The recursion is defined in ``golden.families.variable_step.floating``. Each pass lands the last sample's
updates and copies, and forms every inner product. What follows the pass is additions and comparisons.
"""

from golden.families.variable_step.formats import VariableStepFormats
from rtl.blocks.lanes import tap_sweep
from rtl.context import Context, Datapath
from rtl.families.variable_step.filters import Filters
from rtl.families.variable_step.guard import Guard
from rtl.families.variable_step.referee import judge
from rtl.families.variable_step.stepping import Stepper
from rtl.families.variable_step.whitening import Whitener


def build(context: Context) -> Datapath:
    formats = VariableStepFormats(context.spec)
    sweep, cycle = tap_sweep(context, context.lanes)
    stepper = Stepper(context, formats)
    filters = Filters(context, formats, sweep, cycle)
    whitened = Whitener(context, formats, sweep, cycle, ready=filters.cycle).whiten(stepper.adapts)

    errors = filters.errors(whitened)
    guard = Guard(context, formats, filters.output(whitened.x), stepper.adapts)
    verdict = judge(formats, errors, whitened.d, stepper.adapts)
    updates = stepper.choose(errors, guard.error_size, whitened.energy, verdict)

    filters.send(whitened.directions, updates.main, updates.shadow, verdict)
    guard.send(updates.log_step, verdict.suspects_main)
    return Datapath([guard.outcome], filters.store, stepper.present_step(updates) if context.access else None)
