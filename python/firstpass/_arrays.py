"""Arrays and sparse matrices, in the forms that the native module takes.

SciPy is recognized by what its objects can do, and never imported.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ._keywords import Keywords
from ._messages import InputError, LimitError


@dataclass(frozen=True)
class Rows:
    """Compressed sparse rows. The entries of a row may be in any order, and repeats add up."""

    starts: NDArray[np.uintp]
    columns: NDArray[np.uint32]
    #: Doubles, or numbers that those cannot hold as text.
    values: NDArray[np.float64] | list[str]

    @classmethod
    def of(cls, starts: Any, columns: Any, values: NDArray[Any], what: str) -> "Rows":
        columns = np.require(columns, np.int32, ["C", "A"]).view(np.uint32)
        return cls(np.require(starts, np.uintp, ["C", "A"]), columns, numbers(values, what))

    def copy(self) -> "Rows":
        return Rows(self.starts.copy(), self.columns.copy(), self.values.copy())

    def owners(self) -> NDArray[np.intp]:
        """The row of each entry."""
        return np.repeat(np.arange(len(self.starts) - 1), np.diff(self.starts).astype(np.intp))

    def marks(self, number: float) -> NDArray[np.bool_]:
        """Whether each entry is this `number`."""
        if isinstance(self.values, list):
            return np.isin(self.values, [str(number), str(float(number))])
        return np.asarray(self.values == number)

    def where(self, is_kept: NDArray[np.bool_]) -> "Rows":
        """The same rows with only some of the entries."""
        if is_kept.all():
            return self
        kept = np.flatnonzero(is_kept)
        return self._picked(np.searchsorted(kept, self.starts.astype(np.intp)), kept)

    def taken(self, rows: NDArray[np.intp]) -> "Rows":
        """These of the `rows`, in that order."""
        if len(rows) == len(self.starts) - 1 and (rows[:-1] < rows[1:]).all():
            return self
        old = self.starts.view(np.intp)
        lengths = old[rows + 1] - old[rows]
        starts = np.concatenate([[0], lengths.cumsum()])
        shifts = np.repeat(old[rows] - starts[:-1], lengths)
        return self._picked(starts, np.arange(starts[-1]) + shifts)

    def _picked(self, starts: NDArray[np.intp], entries: NDArray[np.intp]) -> "Rows":
        return Rows.of(starts, self.columns[entries], np.asarray(self.values)[entries], "a matrix")


#: A matrix as the native module takes it.
Entries: TypeAlias = Rows | NDArray[np.float64]


def is_doubles(data: object) -> bool:
    """Whether `data` is an array that the native module can read as it is."""
    return type(data) is np.ndarray and data.dtype == np.float64 and data.flags.aligned


def is_pandas(data: object) -> bool:
    return hasattr(data, "iloc")


def is_frame(data: object) -> bool:
    """Whether `data` is a table of pandas, polars or Arrow."""
    return hasattr(data, "collect_schema") or hasattr(data, "columns")


def axes_of(frame: Any) -> list[list[str] | None]:
    """The labels on each side of a Series or a frame, as text; None where they only count from 0."""
    if is_pandas(frame):
        axes = [[str(label) for label in axis] for axis in frame.axes]
    else:
        headings = frame.column_names if hasattr(frame, "column_names") else frame.columns
        axes = [[], [heading.removeprefix("column_") for heading in headings]]
    return [None if axis == list(map(str, range(len(axis)))) else axis for axis in axes]


def shape_of(data: Any, what: str) -> tuple[int, ...]:
    try:
        return tuple(np.shape(data))
    except ValueError:
        raise InputError(f"the rows of {what} differ in length") from None


def compressed(data: Any, what: str) -> Rows:
    """The compressed sparse rows of a matrix, or of a vector as one row."""
    if max(np.shape(data)) >= 2**31:
        raise LimitError(f"{what} has more than 2^31 rows")
    if hasattr(data, "tocsr"):
        sparse = _as_csr(data, what)
        return Rows.of(sparse.indptr, sparse.indices, sparse.data, what)
    parts = data if isinstance(data, list | tuple) else [data]
    if any(map(np.ma.is_masked, parts)):
        raise InputError(f"{what} has masked entries; fill them in")
    dense = np.atleast_2d(unrounded(data))
    rows, columns = np.nonzero(dense != 0)
    starts = np.searchsorted(rows, np.arange(len(dense) + 1))
    return Rows.of(starts, columns, dense[rows, columns], what)


def unrounded(data: Any) -> NDArray[Any]:
    """`data` as an array. NumPy by itself rounds a large integer that is listed beside a float."""
    array = np.asarray(data)
    if not isinstance(data, Sequence):
        return array
    if array.ndim > 1 and any(is_pandas(row) and any(axes_of(row)) for row in data):
        raise InputError("the labels in a list of Series would be lost; make it a DataFrame")
    if array.dtype.kind == "f" and (abs(array) >= np.float64(2**53)).any():
        return np.array(data, object)
    return array


def coarse_epsilon(data: Any) -> Keywords:
    """The keyword for the machine epsilon of `data`, if any of it has floats coarser than doubles."""

    def epsilon(part: Any) -> float:
        if isinstance(part, list | tuple):
            return max((epsilon(item) for item in part if type(item) is not float), default=0.0)
        if is_pandas(part) and part.ndim == 2:
            return epsilon([series for _, series in part.items()])
        kind = part.dtype if hasattr(part, "tocsr") else np.asarray(part).dtype
        return float(np.finfo(kind).eps) if kind.kind == "f" and kind.itemsize < 8 else 0.0

    coarsest = epsilon(data)
    return {"epsilon": coarsest} if coarsest else {}


def _as_csr(sparse: Any, what: str) -> Any:
    try:
        # SciPy's conversions trust their input, and so does the native module.
        if hasattr(sparse, "check_format"):
            sparse.check_format()
        # Repeated entries add up, which a small type could not hold.
        if getattr(sparse, "format", "") == "coo" and sparse.dtype.itemsize < 8:
            wide = sparse.data.astype(np.result_type(sparse.dtype, np.int64))
            places = (sparse.row, sparse.col)[-sparse.ndim :]
            sparse = type(sparse)((wide, places), shape=sparse.shape)
        return sparse.tocsr()
    except ValueError as error:
        raise InputError(f"{what} is no valid sparse matrix: {error}") from None


def numbers(values: NDArray[Any], what: str) -> NDArray[np.float64] | list[str]:
    """Doubles where they hold the values exactly, and otherwise text."""
    kind = values.dtype.kind
    if kind not in "biufOU":
        raise InputError(f"{what} holds {values.dtype}, not real numbers")
    is_small = kind in "iu" and -(2**53) < values.min(initial=0) <= values.max(initial=0) < 2**53
    if is_small or kind == "b" or (kind == "f" and values.itemsize <= 8):
        return np.require(values, np.float64, ["C", "A"])
    return [str(value) for value in values]
