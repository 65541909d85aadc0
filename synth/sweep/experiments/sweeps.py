"""The clipped filters' steady misalignment against each setting, and against the input's colour."""

import copy
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure

from golden.scenarios import autoregressive
from golden.spec import Spec
from golden.theory import clipper, coloured, lms, moments, rls
from golden.theory.conditions import Values, decibels
from golden.tuning import tune
from synth.support import plots
from synth.sweep.experiments.measuring import (
    BASE,
    ENGINES,
    INPUT_RMS,
    NOISE_RMS,
    Row,
    Section,
    draw_measured,
    keyed_figure,
    largest_gap,
    rounded_db,
    steady_misalignment,
)

_THRESHOLD = clipper.BEST_DELTA * INPUT_RMS
_GAIN = 8.0


class _Panel(NamedTuple):
    """One filter length. ``spec`` and ``theory`` take the swept value, and ``theory`` the drift as well."""

    taps: int
    values: Sequence[float]
    drift_rms: float
    samples: int
    spec: Callable[[float], Spec]
    theory: Callable[[Values, float], Values]
    bound_share: Callable[[float], Values]


def against_step() -> Section:
    def panel(taps: int) -> _Panel:
        direction = moments.clipped(taps, INPUT_RMS)
        return _Panel(
            taps,
            [share / taps for share in (0.25, 0.5, 1, 2, 4, 8, 12, 20)],
            NOISE_RMS / taps,
            max(200_000, 500 * taps),
            lambda step: Spec(algorithm="clms", taps=taps, step=step, threshold=_THRESHOLD),
            lambda step, drift: lms.misalignment(direction, step, NOISE_RMS, drift),
            lambda step: step / lms.max_step(direction),
        )

    rows, figure = _sweep("step", [panel(32), panel(512)], log=True)
    share, alpha = clipper.active_share(clipper.BEST_DELTA), clipper.correlation(clipper.BEST_DELTA)
    for row in rows:
        published = lms.published_misalignment(row["step"] * row["taps"], INPUT_RMS, NOISE_RMS, share, alpha)
        row["eq. 51"] = None if row["drift"] else rounded_db(published)
    inside, outside = _split(rows, lms.VALID_SHARE)
    text = f"""
        Up to half of the stability bound, the published eq. 51 is within
        {largest_gap(inside, "eq. 51", "float"):.2f} dB of the float model, and the formula with drift within
        {largest_gap(inside, "theory", "float"):.2f} dB. Fixed point is within
        {largest_gap(inside, "fixed", "float"):.2f} dB of float. **Eq. 51 does not hold near the bound**: the
        filter bursts, and at {outside[0]["share of bound"]} of it the formula is up to
        {largest_gap(outside, "eq. 51", "float"):.1f} dB off."""
    return Section("Clipped LMS against the step", text, rows, figure)


def against_forgetting() -> Section:
    def panel(taps: int, shares: Sequence[float], memories: int) -> _Panel:
        direction = rls.clipped(taps, INPUT_RMS, gain=_GAIN)
        return _Panel(
            taps,
            [share / taps for share in shares],
            NOISE_RMS / taps,
            round(memories * taps / shares[0]),
            lambda nu: _clipped_rls(taps, nu),
            lambda nu, drift: lms.misalignment(direction, nu, NOISE_RMS, drift),
            lambda nu: nu / lms.max_step(direction),
        )

    shares = [1 / 32, 1 / 16, 1 / 8, 1 / 4, 1 / 2, 1]
    panels = [panel(32, shares, 100), panel(128, shares[1:], 16), panel(512, shares[2:5], 8)]
    rows, figure = _sweep("1 - forgetting", panels, log=True)
    for row in rows:
        refined = rls.refined(rls.clipped(row["taps"], INPUT_RMS, gain=_GAIN))
        row["refined"] = rounded_db(lms.misalignment(refined, row["1 - forgetting"], NOISE_RMS, row["drift"]))
    inside, outside = _split(rows, 0.15)
    text = f"""
        The gain is {_GAIN:g}, which at this level matches RLS; the published filter, whose gain is 1, acts so
        at an input rms of 0.8. Up to 0.15 of the bound the formula, which is eq. 51 for a fixed plant, is
        within {largest_gap(inside, "theory", "float"):.2f} dB of the float model. **With a short memory eq.
        51 is pessimistic**, here by up to {largest_gap(outside, "theory", "float"):.1f} dB. Fixed point is
        within {largest_gap(rows, "fixed", "float"):.2f} dB of float. The core stops at 128 taps, so 512 is in
        float only. The refined formula is within {largest_gap(inside, "refined", "float"):.2f} dB up to 0.15
        of the bound, and {largest_gap(outside, "refined", "float"):.2f} dB beyond."""
    return Section("Clipped RLS against the forgetting factor", text, rows, figure)


def against_threshold() -> Section:
    def panel(taps: int) -> _Panel:
        step = 2 / taps
        return _Panel(
            taps,
            [0.0, 0.3, 0.6, 1.0, 1.5, 2.0, 2.5],
            NOISE_RMS / taps,
            max(200_000, 600 * taps),
            lambda delta: Spec(algorithm="clms", taps=taps, step=step, threshold=delta * INPUT_RMS),
            lambda delta, drift: lms.misalignment(
                moments.clipped(taps, INPUT_RMS, delta), step, NOISE_RMS, drift
            ),
            lambda delta: step / lms.max_step(moments.clipped(taps, INPUT_RMS, delta)),
        )

    rows, figure = _sweep("threshold / rms", [panel(32), panel(512)], log=False)
    text = f"""
        The step is 2 / taps. On a fixed plant a higher threshold always lowers the misalignment, at the cost
        of speed; under drift there is a best one. The formula is within
        {largest_gap(rows, "theory", "float"):.2f} dB of the float model, and fixed point within
        {largest_gap(rows, "fixed", "float"):.2f} dB."""
    return Section("Clipped LMS against the threshold", text, rows, figure)


def against_colour() -> Section:
    taps, step, nu, poles = 16, 2.0**-5, 2.0**-9, [0.0, 0.3, 0.5, 0.7, 0.8, 0.9]
    specs = [Spec(algorithm="clms", taps=taps, step=step, threshold=_THRESHOLD), _clipped_rls(taps, nu)]
    white = [
        lms.misalignment(moments.clipped(taps, INPUT_RMS), step, NOISE_RMS),
        lms.misalignment(rls.clipped(taps, INPUT_RMS, gain=_GAIN), nu, NOISE_RMS),
    ]
    rows = []
    for pole in poles:
        update = coloured.clipped(
            coloured.autoregressive_covariance(taps, pole, INPUT_RMS), clipper.BEST_DELTA
        )
        covariances = [
            coloured.weight_covariance(update, step, NOISE_RMS),
            coloured.weight_covariance(update.decorrelated(), _GAIN * nu, NOISE_RMS),
        ]
        measured = steady_misalignment(
            specs, replace(BASE, process=autoregressive(pole)).generate(taps, 400_000)
        )
        rows += [
            {
                "algorithm": spec.algorithm,
                "pole": pole,
                "eq. 51": rounded_db(flat),
                "theory": rounded_db(np.trace(q)),
                **row,
            }
            for spec, flat, q, row in zip(specs, white, covariances, measured, strict=True)
        ]
    rows.sort(key=lambda row: row["algorithm"])
    figure, axes = keyed_figure()
    for spec, colour in zip(specs, plots.COLOURS, strict=False):
        own = [row for row in rows if row["algorithm"] == spec.algorithm]
        axes.plot(poles, [row["theory"] for row in own], color=colour, label=spec.algorithm)
        axes.plot(
            poles, [row["eq. 51"] for row in own], "--", color=colour, label=f"{spec.algorithm}, eq. 51"
        )
        draw_measured(axes, poles, own, colour)
    axes.set(xlabel="pole of the AR(1) input", ylabel="misalignment (dB)")
    axes.legend()
    text = f"""
        With {taps} taps, a step of 2^-5 and 1 - forgetting = 2^-9. **Eq. 51 holds only for white input**: it
        understates the misalignment by up to {largest_gap(rows, "eq. 51", "float"):.1f} dB here. The coloured
        formula is within {largest_gap(rows, "theory", "float"):.2f} dB."""
    return Section("The clipped forms against the input's colour", text, rows, figure)


def _clipped_rls(taps: int, nu: float) -> Spec:
    """P starts at its steady value, under a cap that it never meets."""
    regularization = float(clipper.active_share(clipper.BEST_DELTA)) / nu
    spec = tune(
        algorithm="crls", forgetting=1 - nu, gain=_GAIN, regularization=regularization, p_limit=32 * nu
    )
    if taps <= spec.kind.max_taps:
        options: dict[str, Any] = spec.options() | {"taps": taps}
        return tune(**options)
    # The limit on taps is the core's, and the float recursion has none.
    longer = copy.copy(spec)
    object.__setattr__(longer, "taps", taps)
    return longer


def _sweep(name: str, panels: Sequence[_Panel], *, log: bool) -> tuple[list[Row], Figure]:
    figure, all_axes = keyed_figure(1, len(panels), size=(10.5, 3.8))
    rows = []
    for panel, axes in zip(panels, all_axes, strict=True):
        specs = [panel.spec(value) for value in panel.values]
        # The forgetting factor that hardware realises differs a little from the one asked for.
        values = [
            1 - spec.forgetting if spec.forgetting else v for spec, v in zip(specs, panel.values, strict=True)
        ]
        engines = ENGINES if panel.taps <= specs[0].kind.max_taps else ("float",)
        fine = (np.geomspace if log else np.linspace)(values[0], values[-1], 100)
        for drift, colour in zip((0.0, panel.drift_rms), plots.COLOURS, strict=False):
            measured = steady_misalignment(
                specs, replace(BASE, drift_rms=drift).generate(panel.taps, panel.samples), engines
            )
            rows += [
                {
                    "taps": panel.taps,
                    "drift": drift,
                    name: value,
                    "share of bound": round(float(panel.bound_share(value)), 2),
                    "theory": rounded_db(panel.theory(value, drift)),
                    **row,
                }
                for value, row in zip(values, measured, strict=True)
            ]
            label = f"drift {drift:.1e}" if drift else "fixed plant"
            axes.plot(fine, decibels(panel.theory(fine, drift)), color=colour, label=label)
            draw_measured(axes, values, measured, colour)
        if log:
            axes.set_xscale("log", base=2)
        axes.set(title=f"{panel.taps} taps", xlabel=name, ylabel="misalignment (dB)")
        axes.legend()
    return rows, figure


def _split(rows: Sequence[Row], share: float) -> tuple[list[Row], list[Row]]:
    inside = [row for row in rows if row["share of bound"] <= share]
    return inside, [row for row in rows if row not in inside]
