"""A recording: the files of ``--x`` and ``--d``, read into full-scale units."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from golden.spec import RequestError
from synth.recordings import readers
from synth.recordings.contents import Kind, Origin, Series, Source
from synth.recordings.options import MAX_SAMPLES, ReadOptions
from synth.recordings.samples import Samples
from synth.recordings.scale import check_clipping, natural_scale
from synth.recordings.selection import select, split_source
from synth.support.progress import note

_NOTHING_SAID = ReadOptions()


@dataclass(frozen=True)
class Recording:
    """``x`` and ``d`` in full-scale units. Times ``x_unit`` or ``d_unit`` they are in the user's.

    ``x`` has a column for each reference if there are several, and ``decimation`` samples for each of
    ``d``. ``sample_rate`` and ``origin`` are those of ``d``, and ``scale`` is the ``--scale`` in effect.
    ``checkpoints`` and ``plant_path`` give the true response over time, which only a scenario knows.
    A long ``x`` or ``d`` is in single precision.
    """

    x: np.ndarray
    d: np.ndarray
    sample_rate: float | None = None
    scale: float = 1.0
    x_unit: float = 1.0
    d_unit: float = 1.0
    decimation: int = 1
    origin: Origin = field(default=Origin(Kind.TABLE))
    checkpoints: np.ndarray | None = field(default=None, repr=False)
    plant_path: np.ndarray | None = field(default=None, repr=False)
    sources: tuple[Samples, Samples] | None = field(default=None, repr=False)

    @property
    def is_audio(self) -> bool:
        return self.origin.kind is Kind.AUDIO

    @property
    def is_complex(self) -> bool:
        return np.iscomplexobj(self.x)

    @property
    def references(self) -> int:
        return 1 if self.x.ndim == 1 else self.x.shape[1]

    def head(self, count: int) -> Recording:
        """Return the first ``count`` samples of ``d``, with their ``x``."""
        return replace(self, x=self.x[: count * self.decimation], d=self.d[:count])

    def exact(self, stretch: slice) -> tuple[np.ndarray, np.ndarray]:
        """Return ``x`` and ``d`` over a stretch of ``d``, with all the precision that their files hold."""
        start, stop, _ = stretch.indices(len(self.d))
        x_start, x_stop = start * self.decimation, stop * self.decimation
        if self.sources is None:
            return self.x[x_start:x_stop], self.d[start:stop]
        return self.sources[0].exact(x_start, x_stop), self.sources[1].exact(start, stop)


@dataclass(frozen=True)
class _Signal:
    """One reference, or ``d``, still in its file. ``name`` is as the user typed it."""

    name: str
    series: Series
    origin: Origin
    sample_rate: float | None
    unit: str | None
    is_complex: bool


def read_recording(
    x: str | Sequence[str],
    d: str | None = None,
    scale: float | None = None,
    *,
    options: ReadOptions = _NOTHING_SAID,
    complex: bool = False,
    references: int | None = None,
    decimation: int = 1,
    pad_d: bool = False,
) -> Recording:
    """Read the references and ``d``, cut to the shortest. Without ``d``, it is the first reference again.

    ``complex`` takes a file's two columns as I and Q. ``references`` takes that many from a lone ``x``.
    ``pad_d`` is for an equaliser, whose symbols are known at first or not at all: zeros stand for the rest.
    """
    names = [x] if isinstance(x, str) else list(x)
    if len(names) > 1 and references not in (None, len(names)):
        raise RequestError(f"--references is {references}, but --x is given {len(names)} times")
    in_each = (references or 1) if len(names) == 1 else 1
    x_signals = [signal for name in names for signal in _open(name, "x", options, in_each, complex)]
    d_signals = _open(d, "d", options, 1, complex) if d else []
    signals = x_signals + d_signals
    for remark in dict.fromkeys(_remarks(signals)):
        note(remark)
    is_complex = _is_complex(signals, asked=complex)
    sample_rate = _sample_rate(x_signals, d_signals, decimation)

    if pad_d:
        length = min(signal.series.length for signal in x_signals) // decimation
        known = d_signals[0] if d_signals else replace(x_signals[0], series=Series.of(np.empty(0)))
        d_signals = [replace(known, series=known.series.padded(length))]

    groups = [group for group in (x_signals, d_signals) if group]
    held = [_hold(group, is_complex) for group in groups]
    _cut_to_shortest(held, decimation)
    scale, units = _bring_to_full_scale(groups, held, scale)
    x_values = held[0].values
    return Recording(
        x_values,
        held[1].values if d_signals else x_values.reshape(len(x_values), -1)[::decimation, 0],
        sample_rate=sample_rate,
        scale=scale,
        x_unit=units[0],
        d_unit=units[-1],
        decimation=decimation,
        origin=signals[-1].origin,
        sources=(held[0], held[1]) if d_signals else None,
    )


def files_of(source: str) -> list[Path]:
    """Return the files that reading ``source`` opens."""
    return readers.files_of(split_source(source)[0])


def has_own_scale(source: str, options: ReadOptions = _NOTHING_SAID) -> bool:
    """Whether the file's format says what full scale is, so that ``--scale`` does not apply."""
    return readers.origin_of(split_source(source)[0], options).has_own_scale


def _open(name: str, role: str, options: ReadOptions, count: int, pairs: bool) -> list[_Signal]:
    source = Source(*split_source(name), role)
    contents = readers.read(source, options)
    signals = []
    for column in select(source, contents.columns, count=count, pairs=pairs):
        series = _checked(source.path, column.load())
        series = replace(series, notes=contents.notes + series.notes)
        if not source.selector and (other := {"x": "d", "d": "x"}[role]) in column.names:
            note(f"--{role} is read from the only signal in {source.path}, which is headed {other}")
        signals.append(
            _Signal(name, series, contents.origin, contents.sample_rate, column.unit, column.is_complex)
        )
    return signals


def _checked(path: Path, series: Series) -> Series:
    """Refuse a wrong length now, and a sample that is not finite when it is read."""
    if not series.length:
        raise RequestError(f"{path} holds no samples")
    if series.length > MAX_SAMPLES:
        raise RequestError(f"{path} has {series.length:,} samples, over the limit of {MAX_SAMPLES:,}")

    def finite_blocks(start: int, stop: int) -> Iterator[np.ndarray]:
        for block in series.blocks(start, stop):
            if not (finite := np.isfinite(block)).all():
                at = int(finite.argmin())
                raise RequestError(f"{path}, sample {start + at + 1}: {block[at]} is not a finite number")
            start += len(block)
            yield block

    return replace(series, blocks=finite_blocks)


def _remarks(signals: Sequence[_Signal]) -> Iterator[str]:
    for signal in signals:
        yield from signal.series.notes
    with_units = [signal for signal in signals if signal.unit]
    if len({signal.unit for signal in with_units}) > 1:
        units = " and ".join(f"{signal.name} is in {signal.unit}" for signal in with_units)
        yield f"{units}; the numbers are used as they stand, on one scale"


def _is_complex(signals: Sequence[_Signal], *, asked: bool) -> bool:
    real = [signal.name for signal in signals if not signal.is_complex]
    if len(real) < len(signals):
        for name in real:
            note(f"{name} is real, so its imaginary part is taken as zero; FILE:1+2 reads a pair as I and Q")
        return True
    if asked:
        raise RequestError(
            f"--complex needs I/Q data, and {real[0]} is one real signal; FILE:1+2 reads a pair as I and Q"
        )
    return False


def _sample_rate(x_signals: list[_Signal], d_signals: list[_Signal], decimation: int) -> float | None:
    """Return the rate of ``d``, if any file gives one, and refuse files that disagree."""
    implied = [(signal, signal.sample_rate / decimation) for signal in x_signals if signal.sample_rate]
    implied += [(signal, signal.sample_rate) for signal in d_signals if signal.sample_rate]
    if not implied:
        return None
    first, rate = implied[0]
    for other, other_rate in implied:
        if abs(other_rate - rate) > 1e-9 * rate:
            rates = (
                f"{first.name} is at {first.sample_rate:.10g} Hz "
                f"and {other.name} at {other.sample_rate:.10g} Hz"
            )
            if decimation > 1:
                raise RequestError(f"--decimation {decimation} needs x at that multiple of d's rate: {rates}")
            raise RequestError(f"the sample rates differ: {rates}; resample one")
    return int(rate) if rate == int(rate) else rate


def _hold(signals: Sequence[_Signal], is_complex: bool) -> Samples:
    """Load one signal, or several side by side."""
    parts = [signal.series for signal in signals]
    lengths = [part.length for part in parts]
    if len(set(lengths)) > 1:
        note(f"the references have {', '.join(map(str, lengths))} samples: using the first {min(lengths)}")
    series = parts[0] if len(parts) == 1 else Series.joined(parts, np.column_stack)
    return Samples(series, references=len(parts), is_complex=is_complex)


def _cut_to_shortest(held: Sequence[Samples], decimation: int) -> None:
    x_length, d_length = len(held[0].values), len(held[-1].values)
    length = min(x_length // decimation, d_length)
    if not length:
        raise RequestError(f"x has {x_length} samples and d has {d_length}, which is too few")
    if len(held) > 1 and (x_length, d_length) != (length * decimation, length):
        of_d = f" of d, with {decimation} of x for each" if decimation > 1 else ""
        note(f"x has {x_length} samples and d has {d_length}: using the first {length}{of_d}")
    for samples, per_sample in zip(held, (decimation, 1), strict=False):
        samples.cut(length * per_sample)


def _bring_to_full_scale(
    groups: Sequence[Sequence[_Signal]], held: Sequence[Samples], scale: float | None
) -> tuple[float, list[float]]:
    """Rescale ``x`` and ``d``. Return the scale in effect, and what each was divided by."""
    peaks = [samples.peak for samples in held]
    scaled = [not all(signal.origin.has_own_scale for signal in group) for group in groups]
    # Floating-point audio may exceed its own full scale.
    if not any(scaled) and max(peaks) > 1:
        scaled = [True] * len(groups)
    if scale is not None and not any(scaled):
        raise RequestError("--scale is for tables and arrays; a WAV or PCM file has its own full scale")
    if scale is None:
        scale = natural_scale(max((peak for peak, on in zip(peaks, scaled, strict=True) if on), default=1))
    units = [scale if on else 1.0 for on in scaled]
    for group, samples, unit in zip(groups, held, units, strict=True):
        check_clipping(" or ".join(dict.fromkeys(signal.name for signal in group)), samples, unit)
        samples.rescale(unit)
    return scale, units
