"""What all answers share: they are built from the command's JSON, as their annotations say."""

import html
import json
from collections.abc import Callable, Hashable, Sequence
from functools import cache
from types import UnionType
from typing import TYPE_CHECKING, Any, Self, TypeVar, cast, get_args, get_origin, get_type_hints

import numpy as np

from ._messages import error_of, warn
from ._quantities import Quantities, Quantity

if TYPE_CHECKING:
    import pandas

    from ._native import _Answer

_Value = TypeVar("_Value")
_ROWS_SHOWN = 20
_COLUMNS_SHOWN = 12


class Named(dict[Any, _Value]):
    """A dict by name. A key such as `5` or `0.5` also finds the name that it prints as."""

    def __missing__(self, key: Hashable) -> _Value:
        if isinstance(key, str) or key not in self:
            raise KeyError(key)
        return self[str(key)]

    def __contains__(self, key: object) -> bool:
        return super().__contains__(str(key))

    def get(self, key: Hashable, default: Any = None) -> Any:
        return super().get(str(key), default)


class Record:
    """An object of the JSON, with its keys as attributes. One that is absent is None, or empty.

    Each is converted when it is first read, since converting all takes longer than a small solve.
    """

    def __init__(self, data: dict[str, Any]) -> None:
        self._data = data

    if not TYPE_CHECKING:

        def __getattr__(self, name):
            if name == "_data" or not (name == "_text" or name in _annotations(type(self))):
                raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
            value = vars(self)[name] = self._attribute(name)
            return value

    else:
        #: What the command prints.
        _text: str

    def _attribute(self, name: str) -> Any:
        if name == "_text":
            return self._data.get("_write", str)()
        return _converter(_annotations(cast(type, type(self)))[name])(self._data.get(name))

    def _attributes(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in _annotations(cast(type, type(self)))}

    def __dir__(self) -> list[str]:
        return sorted({*super().__dir__(), *_annotations(cast(type, type(self)))})

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | self._attributes() | {"_text": self._text, "_data": {}}

    def __setstate__(self, state: dict[str, Any]) -> None:
        # The pickle of an earlier release lacks the attributes that have been added since.
        vars(self).update({"_data": {}} | state)

    @classmethod
    def _from_native(cls, answer: "_Answer", states: Sequence[Hashable] | None = None) -> Self:
        """`states` are the user's objects, which take the place of their names."""
        data, columns, write, warnings, errors = answer
        warn(warnings)
        if isinstance(data, str):
            data = json.loads(data)
        data["_write"] = write
        for position, parts in enumerate(errors):
            if parts:
                (data.get("variants") or data["results"])[position]["error"] = str(error_of(parts))
        for (*path, key), column in columns:
            place = data
            for step in path:
                place[step] = place.get(step) or {}
                place = place[step]
            is_states = key in ("state", "states") and path[-1:] not in (["endings"], ["counters"])
            place[key] = _array(column, states if is_states else None)
        return cls(data)

    def __repr__(self) -> str:
        if self._text:
            notes = [f"note: {note}" for note in getattr(self, "notes", [])]
            return "\n".join([self._text.rstrip(), *notes])
        given = (
            f"{name}={value!r}" for name, value in self._attributes().items() if value is not None
        )
        return f"{type(self).__name__}({', '.join(given)})"

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(repr(self))}</pre>"


class Table(Record):
    """An answer with rows."""

    def _columns(self) -> list[tuple[Hashable, Any]]:
        """Each heading with its array or list. The first names the rows."""
        raise NotImplementedError

    def to_pandas(self, *, bounds: bool = False) -> "pandas.DataFrame":
        """The table as a DataFrame; with `bounds`, each value has a column for either bound."""
        import pandas

        (name, index), *columns = self._columns()
        parts: list[tuple[Hashable, Any]] = []
        for heading, column in columns:
            column = _gathered(column)
            parts.append((heading, np.asarray(column)))
            if bounds and isinstance(column, Quantities):
                parts += [(f"{heading}_lower", column.lower), (f"{heading}_upper", column.upper)]
        frame = pandas.DataFrame(
            {at: column for at, (_, column) in enumerate(parts)},
            index=pandas.Index(index, name=name, tupleize_cols=False),
        )
        return frame.set_axis(
            pandas.Index([part[0] for part in parts], tupleize_cols=False), axis=1
        )

    def __repr__(self) -> str:
        if self._text:
            return super().__repr__()
        columns = self._columns()
        shown = [
            [str(heading), *map(_cell, column[:_ROWS_SHOWN])]
            for heading, column in columns[:_COLUMNS_SHOWN]
        ]
        padded = [[cell.rjust(max(map(len, column))) for cell in column] for column in shown]
        lines = ["  ".join(row) for row in zip(*padded, strict=True)]
        if len(columns[0][1]) > _ROWS_SHOWN or len(columns) > _COLUMNS_SHOWN:
            lines.append(f"[{len(columns[0][1])} rows and {len(columns) - 1} columns in all]")
        return "\n".join(lines + [f"note: {note}" for note in getattr(self, "notes", [])])


class Route(Record):
    """A way to an answer that was considered, and what became of it."""

    route: str
    forecast_seconds: float
    outcome: str


class Planned(Record):
    """What a call returns."""

    #: With `explain=True`, the routes that were considered.
    plan: list[Route] | None


class Answer(Planned):
    """The answer to a question about one model."""

    #: How a file or a DataFrame was read.
    read_as: str | None
    #: "continuous" if turns mean time.
    time: str | None
    #: What to know about this answer.
    notes: list[str]


@cache
def _annotations(kind: type) -> dict[str, Any]:
    return get_type_hints(kind)


@cache
def _converter(kind: Any) -> Callable[[Any], Any]:
    """What makes an attribute of this `kind` from its JSON. Switches and arrays stay as they are."""
    origin = get_origin(kind) or kind
    if kind is Quantity:
        return lambda value: Quantity._from_json(value or {"value": "nan"})
    if isinstance(kind, UnionType) or type(None) in get_args(kind):
        inner = _converter(get_args(kind)[0])
        return lambda value: value if value is None or isinstance(value, bool) else inner(value)
    if origin is list:
        item = _converter(get_args(kind)[0])
        return lambda value: (
            value if isinstance(value, np.ndarray) else list(map(item, value or []))
        )
    if origin is Named:
        item = _converter(get_args(kind)[0])
        return lambda value: Named((key, item(one)) for key, one in (value or {}).items())
    if isinstance(origin, type) and issubclass(origin, Record):
        return lambda value: origin(value or {})
    return lambda value: np.array(value) if isinstance(value, list) else value


def _array(column: Any, states: Sequence[Hashable] | None) -> Any:
    if isinstance(column, dict):
        return Quantities._from_native(**column)
    is_words = isinstance(column, list)
    array = np.array(column, object) if is_words else np.frombuffer(column[1], column[0]).copy()
    if states is None:
        return array
    named = {str(state): state for state in states}
    if len(named) < len(states):
        return array
    return np.fromiter((named.get(str(name), name) for name in array), object, len(array))


def _gathered(column: Any) -> Any:
    """A list of quantities as an array of them. Anything else is left as it is."""
    if not isinstance(column, list) or not any(isinstance(one, Quantity) for one in column):
        return column
    parts = ([getattr(one, part, None) for one in column] for part in ("value", "lower", "upper"))
    values, lower, upper = (np.array(part, float) for part in parts)
    return Quantities._new(values, lower, upper, None)


def _cell(value: object) -> str:
    is_number = isinstance(value, float | Quantity)
    return f"{value:.6g}" if is_number else "" if value is None else str(value)
