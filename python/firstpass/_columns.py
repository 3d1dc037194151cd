"""One column of a DataFrame, as the cells that the native module takes.

pandas, polars and Arrow are recognized by what their objects can do, and never imported.
"""

import re
from collections.abc import Hashable
from dataclasses import dataclass
from datetime import timedelta
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ._keywords import listed
from ._messages import InputError

#: An array of float64, float32 or int64, or words. A missing cell is NaN or None.
Cells: TypeAlias = NDArray[Any] | list[str | None]

#: What the reader of tables takes for the end of a state in a walk.
_SEPARATORS = frozenset(",>→⇒»")


@dataclass(frozen=True, eq=False)
class Column:
    heading: Hashable
    values: NDArray[Any]
    #: The values of an ordered categorical, from the first to the last.
    categories: list[Any] | None = None

    @classmethod
    def of(cls, heading: Hashable, series: Any) -> "Column":
        """A Series or an Index of pandas, a Series of polars, or an array of Arrow."""
        return cls(heading, _values(series), _categories(series))

    @property
    def is_duration(self) -> bool:
        return self.values.dtype.kind == "m"

    def cells(self) -> Cells:
        """The values. A duration counts days."""
        values = self.values
        kind = values.dtype.kind
        if kind == "f" and values.itemsize in (4, 8):
            return np.require(values, f"f{values.itemsize}", ["C", "A"])
        if kind in "iu" and np.can_cast(values.dtype, np.int64):
            return np.require(values, np.int64, ["C", "A"])
        if kind == "M":
            return _dates(values)
        if kind == "m":
            return _days(values)
        # Most cells of most columns are strings, which need no call.
        return [cell if type(cell) is str else word(cell) for cell in values]

    def as_times(self, needs_lengths: bool) -> Cells:
        """The values as the times of a log. Ranks will not do if the fit `needs_lengths` of time."""
        if self.categories is not None and not _rise(self.categories):
            if needs_lengths:
                raise InputError(
                    f"the categories of {self.heading!r} have an order but no lengths of time;"
                    " give numbers or dates"
                )
            rank = {word(category): at for at, category in enumerate(self.categories)}
            return np.array([rank.get(word(cell), np.nan) for cell in self.values], np.float64)
        return (
            _dates(np.datetime64("1970-01-01") + self.values) if self.is_duration else self.cells()
        )

    def as_walks(self) -> Cells:
        """The values, of which each list is a walk."""
        if self.values.dtype.kind != "O":
            return self.cells()
        are_walks = [isinstance(cell, list | tuple | np.ndarray) for cell in self.values]
        pairs = zip(self.values, are_walks, strict=True)
        return [_walk(cell) if is_walk else word(cell) for cell, is_walk in pairs]

    def has_hidden_order(self) -> bool:
        """Whether its values could be read as times, in another order than that of its categories."""
        categories = self.categories or []
        return any(map(_numbers_in, categories)) and not _rise(categories)


def word(cell: Any) -> str | None:
    """A cell as text, or None if it is missing."""
    if cell is None or cell is np.ma.masked or type(cell).__name__ == "NAType":
        return None
    if isinstance(cell, np.ndarray):
        return str(cell.tolist())
    is_missing = cell != cell  # noqa: PLR0124 (NaN and NaT are unequal to themselves.)
    return None if is_missing else str(cell)


def _values(series: Any) -> NDArray[Any]:
    """A NumPy array that loses nothing of the `series`; one of objects if no other will do."""
    if not _has_zone(series):
        values = np.asarray(series)
        # Integers beside a missing value come as floats, which may have rounded them.
        may_be_rounded = values.dtype.kind == "f" and (abs(values) >= np.float64(2**53)).any()
        if values.ndim == 1 and not may_be_rounded:
            return _with_durations(values)
    return np.fromiter(listed(series), object, len(series))


def _has_zone(series: Any) -> bool:
    kind = series.dtype if hasattr(series, "dtype") else series.type
    kind = getattr(kind, "pyarrow_dtype", kind)
    return bool(getattr(kind, "tz", None) or getattr(kind, "time_zone", None))


def _with_durations(values: NDArray[Any]) -> NDArray[Any]:
    """The `values`, as timedelta64 if they are objects that are all durations."""
    if values.dtype.kind != "O" or not len(values):
        return values
    if not all(isinstance(cell, timedelta) or word(cell) is None for cell in values):
        return values
    return np.array([cell if word(cell) else None for cell in values], "timedelta64[us]")


def _categories(series: Any) -> list[Any] | None:
    if hasattr(series, "dtype"):
        kind = series.dtype
        # The Enum of polars is always ordered, and does not say so.
        is_ordered = getattr(kind, "ordered", type(kind).__name__ == "Enum")
        if is_ordered:
            return listed(kind.categories)
        if not getattr(getattr(kind, "pyarrow_dtype", None), "ordered", False):
            return None
        series = series.array.__arrow_array__()
    if getattr(series.type, "ordered", False):
        whole = series.combine_chunks() if hasattr(series, "chunks") else series
        return listed(whole.dictionary)
    return None


def _numbers_in(category: Any) -> list[Any]:
    """What would put a `category` in order if it were read as a time."""
    if not isinstance(category, str):
        return [category]
    try:
        return [float(category)]
    except ValueError:
        return [int(digits) for digits in re.findall(r"\d+", category)]


def _rise(categories: list[Any]) -> bool:
    """Whether the `categories` are times that are in order by their own values."""
    keys = [_numbers_in(category) for category in categories]
    try:
        return all(keys) and all(early < late for early, late in pairwise(keys))
    except TypeError:
        return False


def _dates(values: NDArray[np.datetime64]) -> list[str | None]:
    texts = np.datetime_as_string(values, unit="auto").tolist()
    return [None if text == "NaT" else text for text in texts]


def _days(values: NDArray[np.timedelta64]) -> list[str | None]:
    """Each duration as an exact number of days."""
    day = int(np.timedelta64(1, "D").astype(values.dtype).astype(np.int64))
    ticks = values.astype(np.int64).tolist()
    pairs = zip(ticks, np.isnat(values), strict=True)
    return [None if is_missing else f"{count}/{day}" for count, is_missing in pairs]


def _walk(states: Any) -> str:
    names = [word(state) or "" for state in listed(states)]
    for name in names:
        if not _SEPARATORS.isdisjoint(name):
            raise InputError(
                f"the state {name!r} cannot be told from two; give the walks as a list of lists"
            )
    return "[" + ", ".join(f"'{name}'" for name in names) + "]"
