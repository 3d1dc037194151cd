"""The keywords that several functions share, and the values that the native module takes for them."""

import inspect
import json
from collections.abc import Callable, Hashable, Iterable, Mapping
from datetime import timedelta
from decimal import Decimal
from fractions import Fraction
from typing import Any, TypeAlias, TypedDict, TypeVar

import numpy as np

from ._messages import SWITCHES, InputError

Number: TypeAlias = float | np.number[Any] | Fraction | Decimal | str
Keywords: TypeAlias = dict[str, Any]
_Function = TypeVar("_Function", bound=Callable[..., object])
#: The keywords for which False is as good as leaving them out.
_OFF = SWITCHES | {"rest"}


class Resources(TypedDict, total=False):
    """`max_memory`, in bytes or as in "2G", and `threads` limit what a computation may use."""

    max_memory: int | str | None
    threads: int | None


class Planning(TypedDict, total=False):
    """`explain` gives the answer a `plan`: each route that was considered, and what became of it."""

    explain: bool


class Accuracy(Planning, Resources, total=False):
    """`method` is "auto", "direct", "iterative" or another of the manual's; `exact` gives fractions.
    `tolerance` is the widest that bounds may be, 1e-6 of the value; `seed` is that of a simulation.
    """

    method: str | None
    exact: bool
    tolerance: float | None
    seed: int | None


class Form(Resources, total=False):
    """`normalize` divides each row by its sum, and `weights` does so whatever the numbers look like.
    `transpose` reads columns as rows, `rates` reads or fits rates in continuous time, and `rest`
    names an ending for what each row lacks. For a table, `layout` is such as "edges", "paths" or
    "log", `columns` picks its columns, `ignore` leaves out states, and `sheet` picks a sheet. `step`
    is a turn of a log: "event", or a span such as "7d". `keep`, `match`, `decimal` and `dates`
    settle a doubt that an error has named. `weight` is the attribute that weighs a graph's edges.
    `const` gives values to the constants of a PRISM model, as in `{"N": 5}`.
    """

    normalize: bool
    weights: bool
    transpose: bool
    rates: bool
    rest: str | None
    layout: str | None
    columns: Iterable[Hashable] | None
    ignore: Hashable | Iterable[Hashable] | None
    keep: Hashable | Iterable[Hashable] | None
    match: str | None
    decimal: str | None
    dates: str | None
    step: Number | timedelta | None
    sheet: str | None
    weight: Hashable | None
    const: Mapping[str, Number | bool] | None


class Reading(Form, total=False):
    """`start` is a state, `{state: weight}` or a vector of weights. `targets` lists the states or
    labels that end the walk. `minimize` or `maximize` names the objective of a player's choices.
    `format` is that of a file, and `set` changes the keys of a board.
    """

    format: str | None
    set: Mapping[str, object] | None
    start: Any
    targets: Hashable | Iterable[Hashable] | None
    minimize: Hashable | None
    maximize: Hashable | None


class Asking(Reading, Planning, total=False):
    """The keywords of a question that has no choice of method."""


class Solving(Reading, Accuracy, total=False):
    """How to read a model, and how to compute."""


def documented(*kinds: type) -> Callable[[_Function], _Function]:
    """Adds to a function's docstring the keywords of these `kinds`."""

    def add(function: _Function) -> _Function:
        parts = (function, *kinds)
        function.__doc__ = "\n\n".join(inspect.cleandoc(part.__doc__ or "") for part in parts)
        return function

    return add


def checked(function: str, shared: Mapping[str, Any], kind: Any, **own: object) -> Keywords:
    """The keywords of a call to `function`: those of the TypedDict `kind`, and its `own`.

    Those that are left at their defaults are dropped. `Labels.named` reads the start and the targets.
    """
    for name in shared:
        if name not in kind.__optional_keys__:
            raise TypeError(f"{function}() got an unexpected keyword argument {name!r}")
    keywords: Keywords = {}
    for name, value in {**shared, **own}.items():
        # For a graph, weight=None says to count each edge once.
        if (value is None and name != "weight") or (value is False and name in _OFF):
            continue
        if name == "reward":
            keywords |= _reward_names(value)
        elif name not in SWITCHES:
            keywords[name] = _converted(name, value)
        elif not is_single(value) or value not in (True, False):
            raise InputError(f"or {name}=False is expected, not {value!r}", option=name)
        elif value:
            keywords[name] = True
    if keywords.get("more_rewards") == [] and "rewards" in keywords.get("only", ()):
        # The library lists rewards by name only if there are several.
        keywords["only"].append("reward")
    return keywords


def is_single(value: Any) -> bool:
    """Whether `value` is one thing, and no collection."""
    return value is None or isinstance(value, str | bytes) or not np.iterable(value)


def listed(values: Any) -> list[Any]:
    """The items of any collection as Python's own objects, with None for those that are masked."""
    if is_single(values):
        return [values]
    for method in ("to_pylist", "to_list", "tolist"):
        # NumPy would turn some dates into integers.
        if hasattr(values, method) and not (method == "tolist" and values.dtype.kind in "mM"):
            return list(getattr(values, method)())
    return list(values)


def in_order(values: Any, option: str) -> list[Any]:
    """The items of a collection that `option` takes by their positions."""
    is_unordered = isinstance(values, set | frozenset)
    if is_unordered or (
        isinstance(values, Mapping) and [*values.values()] != [*range(len(values))]
    ):
        raise InputError(f"takes a list, not a {type(values).__name__}", option=option)
    return listed(values)


def _reward_names(value: Any) -> Keywords:
    """The first name, and any others."""
    if is_single(value):
        return {"reward": str(value)}
    names = [] if hasattr(value, "items") or hasattr(value, "tocsr") else listed(value)
    if not names or not all(isinstance(name, str) for name in names):
        fault = "takes a name, or several; give the amounts as Chain(P, rewards={name: ...})"
        raise InputError(fault, option="reward")
    return {"reward": names[0], "more_rewards": names[1:]}


def _converted(name: str, value: Any) -> Any:
    match name:
        case "set" | "vary" | "const" if not hasattr(value, "items"):
            raise InputError(f"takes a dict, not {type(value).__name__}", option=name)
        case "set":
            return [(str(key), _setting(setting)) for key, setting in value.items()]
        case "const":
            return [(str(key), _constant(one)) for key, one in value.items()]
        case "vary":
            return [(str(key), _varied(values)) for key, values in value.items()]
        case "columns" if isinstance(value, str):
            return [column.strip() for column in value.split(",")]
        case "columns":
            return ["-" if column is None else column for column in listed(value)]
        case "only":
            if keys := listed(value):
                return keys
            raise InputError("is empty; leave it out for all figures", option=name)
        case "ignore" | "keep":
            return [str(state) for state in listed(value)]
        case "step" if isinstance(value, timedelta):
            return f"{value.total_seconds()}s"
        case "step" if isinstance(value, np.timedelta64):
            return str(value).replace(" ", "")
        case "rest" | "minimize" | "maximize" | "step" | "sheet":
            return str(value)
    return value


def _constant(value: object) -> str:
    return str(value).lower() if isinstance(value, bool | np.bool_) else str(value)


def _varied(values: Any) -> str | list[str]:
    """One text is read as `--vary` reads it, and may be a range. Listed values are taken whole."""
    return values if isinstance(values, str) else [*map(_setting, listed(values))]


def _setting(value: object) -> str:
    """A value as a board file has it, but for the quotes of a text. None removes a key."""
    if value is None:
        return ""
    return str(value) if isinstance(value, str | Fraction) else _toml(value)


def _toml(value: Any) -> str:
    if isinstance(value, Mapping):
        return (
            "{" + ", ".join(f"{_toml(str(key))} = {_toml(one)}" for key, one in value.items()) + "}"
        )
    if isinstance(value, str | Fraction):
        return json.dumps(str(value), ensure_ascii=False)
    if np.iterable(value):
        return "[" + ", ".join(map(_toml, value)) + "]"
    return str(value).lower()
