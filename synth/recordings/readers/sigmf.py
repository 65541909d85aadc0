"""SigMF recordings: a pair of files, or an archive of them."""

import functools

import numpy as np

from golden.spec import RequestError
from synth.recordings.contents import Column, Contents, Kind, Origin, Series, Source
from synth.recordings.options import ReadOptions

PAIR = (".sigmf-meta", ".sigmf-data")
SUFFIXES = (*PAIR, ".sigmf")


def read(source: Source, options: ReadOptions) -> Contents:
    import sigmf

    try:
        recording = sigmf.fromfile(source.path)
        datatype = recording.get_global_field(sigmf.DATATYPE_KEY)
        has_samples = recording.sample_count and len(recording.read_samples(0, 1))
    except Exception as error:  # The library passes on whatever its parsers raise.
        raise RequestError(f"cannot read {source.path} as SigMF: {error}") from None
    if not has_samples:
        raise RequestError(f"{source.path} holds no samples; is its .sigmf-data file beside it?")

    def read_channel(index: int, stretch: slice) -> np.ndarray:
        count = stretch.stop - stretch.start
        return recording.read_samples(stretch.start, count).reshape(count, -1)[:, index]

    def load(index: int) -> Series:
        return Series.sliced(recording.sample_count, functools.partial(read_channel, index))

    # A datatype reads like cf32_le or ru8.
    is_complex, sample_type = datatype.startswith("c"), datatype[1:].partition("_")[0]
    channels = range(recording.num_channels)
    columns = [Column(functools.partial(load, index), is_complex=is_complex) for index in channels]
    sample_rate = recording.get_global_field(sigmf.SAMPLE_RATE_KEY)
    return Contents(Origin(Kind.SIGMF, sample_type), columns, sample_rate)
