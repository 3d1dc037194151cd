"""DataFrames, as the text that the reader of tables takes.

pandas is recognized by what its objects can do, and never imported.
"""

import csv
import io
import re
from typing import Any

import numpy as np

from ._keywords import Texts
from ._messages import InputError


def is_pandas(data: object) -> bool:
    return hasattr(data, "to_csv")


def is_square(frame: Any) -> bool:
    """Whether a DataFrame has just the same names on both sides, and a number in each cell."""
    if frame.ndim != 2 or not (frame.index.is_unique and frame.columns.is_unique):
        return False
    return set(frame.index) == set(frame.columns) and not frame.isna().to_numpy().any()


def are_walks(data: Any, keywords: Texts) -> bool:
    """Whether `data` is a sequence of walks, each a sequence of states."""
    if keywords.get("layout") != ["paths"] or (is_pandas(data) and data.ndim == 2):
        return False
    return np.iterable(data) and all(
        np.iterable(walk) and not isinstance(walk, str) for walk in data
    )


def walks_text(walks: Any, keywords: Texts) -> tuple[str, Texts]:
    rows, text = [list(walk) for walk in walks], io.StringIO()
    columns = [f"step {step}" for step in range(max([2, *map(len, rows)]))]
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n").writerows([columns, *rows])
    return text.getvalue(), {**keywords, "columns": columns}


def table_text(frame: Any, keywords: Texts) -> tuple[str, Texts]:
    """A DataFrame or Series as CSV. The index is left out if it only numbers the rows."""
    while frame.ndim == 2 and frame.columns.nlevels > 1:
        # A pivot has the name of its values over all columns.
        if frame.columns.get_level_values(0).nunique() > 1:
            raise InputError("the DataFrame has several levels of columns; select or flatten them")
        frame = frame.droplevel(0, axis=1)
    if frame.ndim == 2 and frame.index.name and frame.columns.name:
        # The names of the two sides may say which is left.
        frame = frame.rename_axis(index=f"{frame.index.name}\\{frame.columns.name}")
    layout, labels = keywords.get("layout", [""])[0], getattr(frame, "columns", ())
    is_numbered = frame.ndim == 2 and list(labels) == list(range(len(labels)))
    is_kept = frame.index.names != [None] or frame.index.dtype.kind not in "iu"
    if frame.ndim == 2 and (layout in ("paths", "log") or {"columns", "step"} & keywords.keys()):
        # Each row is a record. A heading that is a number would be taken for data or for a position.
        headings = {label: f"column {label}" for label in labels if not isinstance(label, str)}
        given = keywords.get("columns", labels if layout == "paths" and is_numbered else [])
        columns = [str(headings.get(getattr(one, "value", one), one)) for one in given]
        frame = frame.rename(columns=headings)
        for label in frame.select_dtypes("timedelta"):
            frame[label] = frame[label] + np.datetime64("1970-01-01")
        keywords = {**keywords, "columns": columns} if columns else keywords
        is_kept &= layout != "paths"
    elif is_numbered and len(labels) == len(frame) and frame.index.dtype.kind == "O" and not layout:
        # Only the rows of a matrix are named.
        frame = frame.set_axis(frame.index, axis=1)
    else:
        is_kept |= frame.index.isin(labels).any()
    text = frame.to_csv(index=is_kept, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    return str(text), keywords


def in_frame(message: str) -> str:
    """A message about `table_text`, with positions from 0 in place of lines."""

    def position(line: re.Match[str]) -> str:
        return f"row {int(line[1]) - 2}" if int(line[1]) > 1 else "the headings"

    message = message.replace("table.csv", "the DataFrame", 1).replace("the file", "the table")
    return re.sub(r"\bline (\d+)", position, message)
