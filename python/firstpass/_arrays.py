"""Arrays, sparse matrices and DataFrames, in the forms that the native module takes.

SciPy and pandas are recognized by what their objects can do, and never imported.
"""

import csv
import re
from collections.abc import Hashable, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ._messages import InputError, LimitError

Rows: TypeAlias = tuple[NDArray[Any], NDArray[Any], NDArray[Any] | list[str]]


def is_pandas(data: object) -> bool:
    return hasattr(data, "to_csv")


def is_square(frame: Any) -> bool:
    """Whether a DataFrame has just the same names on both sides, and a number in each cell."""
    if frame.ndim != 2 or not (frame.index.is_unique and frame.columns.is_unique):
        return False
    return set(frame.index) == set(frame.columns) and not frame.isna().to_numpy().any()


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
        try:
            # SciPy's conversions trust their input, and so does the native module.
            if hasattr(data, "check_format"):
                data.check_format()
            data = data.tocsr()
        except ValueError as error:
            raise InputError(f"{what} is no valid sparse matrix: {error}") from None
        starts, columns, values = data.indptr, data.indices, data.data
    else:
        if np.ma.is_masked(data):
            raise InputError(f"{what} has masked entries; fill them in")
        dense = np.atleast_2d(np.asarray(data))
        rows, columns = np.nonzero(dense != 0)
        starts, values = np.searchsorted(rows, np.arange(len(dense) + 1)), dense[rows, columns]
    columns = np.asarray(columns, np.int32).view(np.uint32)
    return np.asarray(starts, np.uintp), columns, _numbers(values, what)


def _numbers(values: NDArray[Any], what: str) -> NDArray[np.float64] | list[str]:
    """Doubles where they hold the values exactly, and otherwise text."""
    kind = values.dtype.kind
    if kind not in "biufOU":
        raise InputError(f"{what} holds {values.dtype}, not real numbers")
    is_small = kind in "iu" and -(2**53) < values.min(initial=0) <= values.max(initial=0) < 2**53
    if is_small or kind == "b" or (kind == "f" and values.itemsize <= 8):
        return np.require(values, np.float64, ["C", "A"])
    return [str(value) for value in values]


def by_name(data: Any, states: Sequence[Hashable], what: str) -> Any:
    """A dict, Series or DataFrame as an array in the order of `states`, with 0 for those it lacks."""
    if not hasattr(data, "items") or hasattr(data, "tocsr"):
        return data
    is_matrix = getattr(data, "ndim", 1) == 2
    known = set(states)
    for labels in data.axes if is_pandas(data) else [list(data)]:
        for label in labels:
            if label not in known:
                raise InputError(f"{what} has {label!r}, which is no state")
        if len(set(labels)) < len(labels):
            raise InputError(f"{what} has a state twice")
    if is_matrix:
        return data.reindex(index=states, columns=states, fill_value=0).to_numpy()
    amounts = dict(data.items())
    return [amounts.get(state, 0) for state in states]


def table_text(frame: Any) -> str:
    """A DataFrame or Series as CSV. The index is left out if it only numbers the rows."""
    if frame.ndim == 2 and frame.columns.nlevels > 1:
        raise InputError("the DataFrame has several levels of columns; select or flatten them")
    index, columns = frame.index, getattr(frame, "columns", ())
    are_numbers = index.names == [None] and index.dtype.kind in "iu"
    is_kept = not are_numbers or index.isin(columns).any()
    return str(frame.to_csv(index=is_kept, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n"))


def in_frame(message: str) -> str:
    """A message about `table_text`, with positions from 0 in place of lines."""

    def position(line: re.Match[str]) -> str:
        return f"row {int(line[1]) - 2}" if int(line[1]) > 1 else "the headings"

    return re.sub(r"\bline (\d+)", position, message.replace("table.csv", "the DataFrame", 1))
