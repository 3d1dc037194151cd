"""DataFrames and lists of walks, as the tables that the native module reads."""

from collections.abc import Hashable
from dataclasses import replace
from typing import Any

import numpy as np

from . import _native
from ._arrays import coarse_epsilon, is_frame, is_pandas
from ._columns import Cells, Column, word
from ._graphs import is_graph
from ._keywords import Keywords, is_single, listed
from ._messages import InputError, refusals
from ._sources import TableSource


def as_frame(data: Any) -> Any:
    """`data` as a frame of pandas, polars or Arrow; None if it has no named columns."""
    if hasattr(data, "collect_schema"):
        return data.lazy().collect()
    if hasattr(data, "column_names"):
        # Arrow keeps a range of pandas apart from its columns.
        indices = (getattr(data.schema, "pandas_metadata", None) or {}).get("index_columns", [])
        ranges = [(one["start"], one["step"]) for one in indices if isinstance(one, dict)]
        return data if ranges in ([], [(0, 1)]) else data.to_pandas()
    if is_pandas(data):
        return data
    if hasattr(data, "levels") and hasattr(data, "to_series"):
        # A MultiIndex is a frame with no columns of its own.
        return data.to_frame(allow_duplicates=True).iloc[:, :0]
    if hasattr(data, "dims") and hasattr(data, "to_pandas"):
        return data.to_pandas()
    if hasattr(data, "columns"):
        raise InputError(f"convert the {type(data).__name__} to a frame of pandas, polars or Arrow")
    return None


def is_square(frame: Any) -> bool:
    """Whether a DataFrame has just the same labels on both sides, and a value in each cell."""
    if not is_pandas(frame) or frame.ndim != 2:
        return False
    if not (frame.index.is_unique and frame.columns.is_unique):
        return False
    if len(frame.index) != len(frame.columns) or set(frame.index) != set(frame.columns):
        return False
    return not frame.isna().to_numpy().any()


def square_values(frame: Any) -> Any:
    """The array of a square frame, with its columns in the order of its rows."""
    position = {label: at for at, label in enumerate(frame.columns)}
    return frame.iloc[:, [position[label] for label in frame.index]].to_numpy()


def are_walks(data: Any, keywords: Keywords) -> bool:
    """Whether `data` is to be read as observed walks, and is no DataFrame."""
    if keywords.get("layout") != "paths" or is_frame(data) or is_single(data):
        return False
    return not _holds_walks(data) and not is_graph(data)


def walks_source(data: Any, keywords: Keywords) -> TableSource:
    """A sequence of walks, as a log without times. A sequence of states or of texts is one column."""
    for name in keywords.keys() & {"columns", "step", "dates", "rates"}:
        raise InputError("does not apply to a list of walks", option=name)
    items = listed(data.values() if isinstance(data, dict) else data)
    if all(map(is_single, items)):
        heading = getattr(data, "name", None) or "0"
        return _table([str(heading)], [[word(item) for item in items]], keywords)
    walks = [item for item in items if not is_single(item)]
    for item in items:
        if is_single(item) and word(item) is not None:
            raise InputError(f"each walk must be a list of states, and {item!r} is none")
    numbers: list[int] = []
    states: list[str | None] = []
    for number, walk in enumerate(walks):
        names = [word(state) for state in listed(walk)]
        # Walks of different lengths may be padded.
        while names and names[-1] is None:
            names.pop()
        numbers += [number] * len(names)
        states += names
    keywords = {**keywords, "layout": "log", "columns": ["walk", "-", "state"]}
    source = _table(["walk", "state"], [np.array(numbers, np.int64), states], keywords)
    return replace(source, is_frame=False)


def table_source(frame: Any, keywords: Keywords) -> TableSource:
    if is_pandas(frame):
        columns = _pandas_columns(frame, keywords)
    elif hasattr(frame, "column_names"):
        columns = list(map(Column.of, frame.column_names, frame.columns))
    else:
        columns = list(map(Column.of, frame.columns, frame.get_columns()))
    if _are_records(keywords):
        columns, keywords = _with_text_headings(columns, keywords)
    picked = _picked(columns, keywords)
    if _is_log(keywords):
        cells = _log_cells(columns, picked, keywords)
    elif keywords.get("layout") == "paths":
        cells = [column.as_walks() for column in columns]
    else:
        cells = [column.cells() for column in columns]
        others = [column for column in columns if column.heading != keywords.get("reward")]
        weights = [column for column in picked[2:] if column] if picked else others
        if keywords.get("rates") and any(column.is_duration for column in weights):
            raise InputError("a duration is no rate; give 1 over it, or leave it out by columns=")
        if "rest" in keywords:
            keywords = {**keywords, **coarse_epsilon([column.values for column in weights])}
    return _table([str(column.heading) for column in columns], cells, keywords)


def _table(headings: list[str], columns: list[Cells], keywords: Keywords) -> TableSource:
    if not columns or len(columns[0]) == 0:
        raise InputError("the table is empty")
    with refusals():
        text = _native.table_text(headings, columns, len(columns[0]))
    return TableSource(text, keywords=keywords)


def _is_log(keywords: Keywords) -> bool:
    if "layout" in keywords:
        return bool(keywords["layout"] == "log")
    return "step" in keywords or "dates" in keywords or "-" in keywords.get("columns", ())


def _are_records(keywords: Keywords) -> bool:
    """Whether the keywords say that each row is a transition, a walk or an observation."""
    is_listed = keywords.get("layout") in ("edges", "paths") or "columns" in keywords
    return is_listed or _is_log(keywords)


def _pandas_columns(frame: Any, keywords: Keywords) -> list[Column]:
    """The columns of a DataFrame or a Series, after those of its index if that says anything."""
    if frame.ndim == 1:
        frame = frame.to_frame()
    while frame.columns.nlevels > 1:
        # A pivot has the name of its values over all columns.
        if frame.columns.get_level_values(0).nunique() > 1:
            raise InputError("the DataFrame has several levels of columns; select or flatten them")
        frame = frame.droplevel(0, axis=1)
    index = frame.index
    labels = list(frame.columns)
    is_numbered = labels == list(range(len(labels))) and frame.columns.dtype.kind != "b"
    has_row_names = len(labels) == len(index) and index.nlevels == 1 and index.dtype.kind == "O"
    if is_numbered and has_row_names and "layout" not in keywords and "columns" not in keywords:
        # Only the rows of this matrix are named.
        frame = frame.set_axis(index, axis=1)
    columns = [Column.of(label, series) for label, series in frame.items()]

    if keywords.get("layout") == "paths":
        return [Column.of("path", index), *columns] if _holds_walks(frame) else columns
    may_be_matrix = index.nlevels == 1 and not _are_records(keywords)
    shares_labels = may_be_matrix and index.isin(labels).any()
    if index.names == [None] and index.dtype.kind in "iu" and not shares_labels:
        return columns
    names = ["" if name is None else name for name in index.names]
    if may_be_matrix and index.name and frame.columns.name:
        are_numbers = all(column.values.dtype.kind in "iuf" for column in columns)
        if shares_labels or (are_numbers and index.dtype.kind == "O"):
            # The corner of a matrix names both sides, which may say in which direction it goes.
            names = [f"{index.name}\\{frame.columns.name}"]
    elif len(names) == 2 and names[0] == names[1] and not _is_log(keywords):
        # As in `stack`, the first level holds the rows of a matrix, and the second its columns.
        names = ["from", "to"]
    return [Column.of(name, index.get_level_values(at)) for at, name in enumerate(names)] + columns


def _holds_walks(data: Any) -> bool:
    """Whether the index of a pandas object holds whole walks, as it does after `value_counts`."""
    if not is_pandas(data) or data.index.nlevels > 1 or data.index.dtype.kind != "O":
        return False
    if data.ndim == 1 and data.dtype.kind not in "iuf":
        return False
    return any(isinstance(label, tuple) or ">" in str(label) for label in data.index)


def _with_text_headings(columns: list[Column], keywords: Keywords) -> tuple[list[Column], Keywords]:
    """Puts a word before each heading that the reader would take for data or for a position."""
    labels = [column.heading for column in columns]
    renamed: dict[Hashable, str] = {
        label: f"column {label}" for label in labels if not isinstance(label, str)
    }
    given = keywords.get("columns", [])
    if not given and keywords.get("layout") == "paths" and labels == list(range(len(labels))):
        given = labels
    keywords = {**keywords, "columns": [renamed.get(label, str(label)) for label in given]}
    columns = [replace(one, heading=renamed.get(one.heading, one.heading)) for one in columns]
    return columns, keywords


def _picked(columns: list[Column], keywords: Keywords) -> list[Column | None]:
    """The column for each entry of `columns=`, found as the reader finds it."""

    def letters(heading: Hashable) -> str:
        return "".join(filter(str.isalnum, str(heading))).lower()

    def find(name: str) -> Column | None:
        exact = [column for column in columns if column.heading == name]
        near = [column for column in columns if letters(column.heading) == letters(name) != ""]
        placed = [column for at, column in enumerate(columns, 1) if str(at) == name]
        return next(iter(exact + near + placed), None)

    return [find(name) for name in keywords.get("columns", ())]


def _log_cells(
    columns: list[Column], picked: list[Column | None], keywords: Keywords
) -> list[Cells]:
    """The cells of a log, whose `picked` columns are TIME and STATE, or ID, TIME... and STATE."""
    times = picked[:1] if len(picked) == 2 else picked[1:-1]
    needs_lengths = bool(keywords.get("rates")) or keywords.get("step", "event") != "event"
    cells = []
    for column in columns:
        may_be_time = column in times if picked else column.heading != keywords.get("reward")
        if times == [column] or (may_be_time and column.is_duration):
            cells.append(column.as_times(needs_lengths))
        elif may_be_time and column.has_hidden_order():
            raise InputError(
                f"the categories of {column.heading!r} are in an order of their own;"
                " give columns=[ID, TIME, STATE], with one column for the time"
            )
        else:
            cells.append(column.cells())
    return cells
