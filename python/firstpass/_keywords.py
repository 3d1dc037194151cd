"""The keywords that several functions share, and the text that the native module reads them from."""

import inspect
import json
from collections.abc import Callable, Hashable, Iterable, Mapping, Sized
from datetime import timedelta
from decimal import Decimal
from fractions import Fraction
from typing import Any, Self, TypeAlias, TypedDict, TypeVar

import numpy as np

from ._messages import InputError

Number: TypeAlias = float | np.number[Any] | Fraction | Decimal | str
Texts: TypeAlias = dict[str, list[str]]
_Function = TypeVar("_Function", bound=Callable[..., object])


class Resources(TypedDict, total=False):
    """`max_memory`, in bytes or as in "2G", and `threads` limit what a computation may use."""

    max_memory: int | str | None
    threads: int | None


class Accuracy(Resources, total=False):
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
    settle a doubt that an error has named.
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


class Solving(Reading, Accuracy, total=False):
    """How to read a model, and how to compute."""


def documented(*kinds: type) -> Callable[[_Function], _Function]:
    """Adds to a function's docstring the keywords of these `kinds`."""

    def add(function: _Function) -> _Function:
        parts = (function, *kinds)
        function.__doc__ = "\n\n".join(inspect.cleandoc(part.__doc__ or "") for part in parts)
        return function

    return add


class Given(str):
    """The text of a keyword, with the `value` that it stands for and what follows that in the text."""

    value: Any
    suffix: str

    def __new__(cls, value: Any, suffix: str = "") -> Self:
        text = super().__new__(cls, f"{value}{suffix}")
        text.value, text.suffix = value, suffix
        return text


def texts(function: str, shared: Mapping[str, Any], kind: Any, **own: object) -> Texts:
    """The keywords of a call to `function`: those of the TypedDict `kind`, and its `own`."""
    for name in shared.keys() - kind.__optional_keys__:
        raise TypeError(f"{function}() got an unexpected keyword argument {name!r}")
    given: dict[str, Any] = {
        name: value for name, value in {**shared, **own}.items() if value is not None
    }
    if hasattr(given.get("start"), "items"):
        given["starts"] = given.pop("start")
    if np.ndim(given.get("reward", "")) > 0:
        raise InputError("reward= takes a name; give the amounts as Chain(P, rewards={name: ...})")
    return {name: _texts(name, value) for name, value in given.items()}


def _texts(name: str, value: Any) -> list[str]:
    if name in ("set", "vary", "starts") and not hasattr(value, "items"):
        raise InputError(f"{name}= takes a dict, not {type(value).__name__}")
    if name == "set":
        return [f"{key}={_setting(setting)}" for key, setting in value.items()]
    if name == "vary":
        for key in (key for key, all in value.items() if isinstance(all, Sized) and len(all) == 0):
            raise InputError(f"vary= has no values for {key!r}")
        return [f"{key}={','.join(map(_setting, _several(all)))}" for key, all in value.items()]
    listed: list[str]
    if name == "starts":
        listed = [Given(state, f"={weight}") for state, weight in value.items()]
    elif name == "columns" and isinstance(value, str):
        listed = [column.strip() for column in value.split(",")]
    elif name == "start" or (name == "targets" and getattr(value, "dtype", None) == np.bool_):
        return [Given(value)]
    elif name == "columns":
        listed = [Given("-" if one is None else one) for one in _several(value)]
    elif name in ("targets", "ignore", "keep"):
        listed = [Given(one) for one in _several(value)]
    elif name == "step" and isinstance(value, timedelta):
        return [f"{value.total_seconds()}s"]
    else:
        return [str(value)]
    # Left empty, these would silently stand for the default.
    if not listed and name in ("starts", "targets"):
        raise InputError(
            f"{name.replace('starts', 'start')}= is empty; leave it out for the default"
        )
    return listed


def _several(value: Any) -> Iterable[Any]:
    is_single = isinstance(value, str) or not np.iterable(value)
    return [value] if is_single else value


def _setting(value: object) -> str:
    """A value as `--set` takes it: text as it is, and anything else as TOML."""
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
