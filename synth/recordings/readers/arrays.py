"""NumPy and MATLAB files. In a matrix, time runs along the longer axis."""

import functools
import operator
import warnings
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

import numpy as np

from golden.spec import RequestError
from synth.recordings.contents import Column, Contents, Kind, Origin, Series, Source
from synth.recordings.options import ReadOptions

_NUMBER_KINDS = "iufc"


def read_npy(source: Source, options: ReadOptions) -> Contents:
    path = source.path

    def mapped() -> np.ndarray:
        # Mapped afresh for each block, so that the pages already read do not stay in memory.
        return _upright(np.lib.format.open_memmap(path, "r"))

    try:
        array = mapped()
    except (ValueError, EOFError) as error:
        raise RequestError(f"cannot read {path} as an NPY array of numbers: {error}") from None
    if not array.size:
        raise RequestError(f"{path} holds no samples")
    if array.ndim > (1 if array.dtype.names else 2):
        raise RequestError(f"{path} has shape {array.shape}; a signal is one row or one column")
    columns = list(_columns(path, mapped))
    if not any(column.is_numeric for column in columns):
        raise RequestError(f"{path} holds {array.dtype} values; a signal is numbers")
    return Contents(Origin(Kind.NPY), columns)


def read_npz(source: Source, options: ReadOptions) -> Contents:
    try:
        with source.path.open("rb") as file, np.lib.npyio.NpzFile(file) as archive:
            variables = dict(_numpy_members(archive))
    except Exception as error:  # From zipfile, zlib or NumPy, by where the damage is.
        raise RequestError(f"cannot read {source.path} as an NPZ archive: {error}") from None
    return _contents(source.path, Kind.NPZ, variables)


def read_mat(source: Source, options: ReadOptions) -> Contents:
    import pymatreader

    try:
        with warnings.catch_warnings(action="ignore"):  # Of objects, which are not signals anyway.
            variables = pymatreader.read_mat(source.path)
    except Exception as error:  # From SciPy, zlib or HDF5, by the version and where the damage is.
        raise RequestError(f"cannot read {source.path} as a MATLAB file: {error}") from None
    return _contents(source.path, Kind.MAT, dict(_flattened(variables)))


def _numpy_members(archive: np.lib.npyio.NpzFile) -> Iterator[tuple[str, object]]:
    for name in archive:
        try:
            yield name, archive[name]
        except ValueError as error:
            # Pickled objects, such as a dictionary of settings, are never loaded.
            if "allow_pickle" not in str(error):
                raise


def _flattened(variables: Mapping[str, object], prefix: str = "") -> Iterator[tuple[str, object]]:
    """Name the fields of structures as MATLAB does: ``run.x``."""
    for name, value in variables.items():
        if isinstance(value, Mapping):
            yield from _flattened(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value


def _contents(path: Path, kind: Kind, variables: Mapping[str, object]) -> Contents:
    """Return the columns of every vector and matrix. Scalars and text are not signals."""
    columns: list[Column] = []
    for name, value in variables.items():
        if isinstance(value, np.ndarray) and value.size > 1 and _upright(value).ndim <= 2:
            found = _columns(path, functools.partial(_upright, value), name)
            columns += [column for column in found if column.is_numeric]
    if not columns:
        raise RequestError(f"{path} holds no vector or matrix of numbers")
    return Contents(Origin(kind), columns)


def _upright(array: np.ndarray) -> np.ndarray:
    array = np.atleast_1d(np.squeeze(array))
    return array.T if array.ndim == 2 and array.shape[0] < array.shape[1] else array


def _columns(path: Path, get_array: Callable[[], np.ndarray], variable: str = "") -> Iterator[Column]:
    """Yield a vector, or each column of a matrix, or each field of an array of records."""

    def column(pick: Callable[[np.ndarray], np.ndarray], *names: str) -> Column:
        values = pick(array)
        length, is_numeric = len(values), values.ndim == 1 and values.dtype.kind in _NUMBER_KINDS

        def load() -> Series:
            if not is_numeric:
                raise RequestError(f"{path}: {names[0]} is not a column of numbers")
            return Series.sliced(length, lambda stretch: pick(get_array())[stretch])

        is_complex = values.dtype.kind == "c"
        return Column(load, tuple(filter(None, names)), is_numeric=is_numeric, is_complex=is_complex)

    array = get_array()
    field_name = variable.rpartition(".")[2]
    if array.dtype.names:
        for name in array.dtype.names:
            yield column(operator.itemgetter(name), name)
    elif array.ndim == 1:
        yield column(np.asarray, variable, field_name)
    else:
        for index in range(array.shape[1]):
            numbered = f"{variable}:{index + 1}" if variable else ""
            yield column(operator.itemgetter(np.s_[:, index]), numbered, variable, field_name)
