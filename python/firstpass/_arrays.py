"""Arrays and sparse matrices, in the forms that the native module takes.

SciPy is recognized by what its objects can do, and never imported.
"""

from collections.abc import Hashable, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ._frames import is_pandas
from ._messages import InputError, LimitError

Rows: TypeAlias = tuple[NDArray[Any], NDArray[Any], NDArray[Any] | list[str]]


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
            # Repeated entries add up, which a small type could not hold.
            if getattr(data, "format", "") == "coo" and data.dtype.itemsize < 8:
                wide = data.data.astype(np.result_type(data.dtype, np.int64))
                data = type(data)((wide, (data.row, data.col)[-data.ndim :]), shape=data.shape)
            data = data.tocsr()
        except ValueError as error:
            raise InputError(f"{what} is no valid sparse matrix: {error}") from None
        starts, columns, values = data.indptr, data.indices, data.data
    else:
        if np.ma.is_masked(data):
            raise InputError(f"{what} has masked entries; fill them in")
        dense = np.atleast_2d(np.asarray(data))
        # NumPy rounds a large integer that is listed beside a float.
        if isinstance(data, Sequence) and dense.dtype.kind == "f" and (abs(dense) >= 2**53).any():
            dense = np.atleast_2d(np.array(data, object))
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
