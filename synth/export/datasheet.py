"""A build's report to read: the core's datasheet, in Markdown."""

from collections import Counter

from golden.factors import ceil_div
from golden.formats import Formats
from rtl import Core
from rtl.cells.dsp import PRIMITIVES
from synth.export.files import registers_of
from synth.export.ports import hdl_ports
from synth.export.report import BuildReport
from synth.export.templates import render
from synth.flow.targets import target_named
from synth.hdl.verilog import PORTABLE_MACRO

_SAMPLES_DRAWN = 2


def datasheet(core: Core, name: str, report: BuildReport) -> str:
    """Return the datasheet of ``core``, whose ``report.json`` is ``report``."""
    spec = core.spec
    return render(
        "datasheet.md",
        name=name,
        core=core,
        spec=spec,
        report=report,
        target=target_named(report.target),
        formats=Formats(spec).table(),
        ports=hdl_ports(core),
        waveform=waveform(core.cycles_per_sample, core.latency_cycles),
        registers=registers_of(core),
        memories=Counter(core.memories),
        portable_macro=PORTABLE_MACRO,
        primitive=PRIMITIVES.get(core.dsp),
    )


def waveform(period: int, latency: int) -> str:
    """Draw the handshakes of the first samples, leaving out the clocks in which nothing changes."""
    events = [first + sample * period for first in (0, latency) for sample in range(_SAMPLES_DRAWN)]
    shown = {clock + nearby for clock in events for nearby in (-1, 0, 1)}

    def column(clock: int) -> tuple[str, ...]:
        if clock not in shown:
            return ("...",) * 6
        takes, gives = clock % period == 0, clock >= latency and (clock - latency) % period == 0
        offered, given = f"x{ceil_div(clock, period)}", f"e{(clock - latency) // period}" * gives
        return str(clock), "1", str(int(takes)), offered, str(int(gives)), given or "-"

    clocks = [clock for clock in range(max(events) + 1) if clock in shown or clock - 1 in shown]
    names = ("clock", "s_axis_tvalid", "s_axis_tready", "s_axis_tdata", "m_axis_tvalid", "m_axis_tdata")
    width = len(str(max(events))) + 3
    rows = zip(names, *map(column, clocks), strict=True)
    return "\n".join(name.ljust(14) + "".join(cell.rjust(width) for cell in cells) for name, *cells in rows)
